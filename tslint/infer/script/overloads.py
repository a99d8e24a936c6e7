"""Choosing an overload as the compiler does: first exactly, then with implicit conversions."""

from __future__ import annotations

from typing import NamedTuple

from tslint.infer import relations
from tslint.infer.script.values import Origin
from tslint.infer.types import FLOAT, INT, TENSOR, UNKNOWN, Type, list_of, parse_type
from tslint.tables import Signature

# A literal `[]` in a call, which takes the type of any list parameter.
EMPTY_LIST = Type("List", (TENSOR,), name="List[Tensor]")


class Formal(NamedTuple):
    name: str
    type: Type
    required: bool = True
    keyword_only: bool = False
    # The N of `int[N]`, a list that also takes a single element.
    size: int | None = None
    # What an int stands for: `dtype`, `layout` or `memory_format`.
    role: str | None = None
    origin: Origin | None = None


class Overload:
    """Compared by identity, which keeps the memo of `resolve` cheap."""

    __slots__ = ("formals", "is_operator", "memo", "result", "signature", "vararg")

    def __init__(
        self,
        formals: tuple[Formal, ...],
        result: Type,
        *,
        vararg: bool = False,
        signature: Signature | None = None,
        is_operator: bool = False,
    ) -> None:
        self.formals = formals
        self.result = result
        self.vararg = vararg
        self.signature = signature
        self.is_operator = is_operator
        # Kept here, it ends with the compiler. A global one would keep old snapshots alive.
        self.memo: dict[object, Match | None] = {}


class Given(NamedTuple):
    """The types that a call passes. The last `len(keywords)` of them go by keyword."""

    types: tuple[Type, ...]
    keywords: tuple[str, ...] = ()
    receiver: Type | None = None


class Match(NamedTuple):
    overload: Overload
    result: Type
    # For each argument its parameter, with type variables filled in; None for a vararg.
    formals: tuple[Formal | None, ...]


def from_table(signatures: tuple[Signature, ...], *, is_operator: bool) -> tuple[Overload, ...]:
    return tuple(_overload(signature, is_operator) for signature in signatures)


def _overload(signature: Signature, is_operator: bool) -> Overload:
    formals = tuple(
        Formal(p.name, parse_type(p.type), p.required, p.keyword_only, p.size, p.role)
        for p in signature.parameters
    )
    result = parse_type(signature.result)
    if len(signature.returns) > 1 and signature.fields:
        result = result._replace(fields=signature.fields)
    vararg = signature.vararg
    return Overload(formals, result, vararg=vararg, signature=signature, is_operator=is_operator)


def resolve(overloads: tuple[Overload, ...], given: Given) -> Match | None:
    memo, key = overloads[0].memo if overloads else {}, (overloads, given)
    if key not in memo:
        memo[key] = _resolve(overloads, given)
    return memo[key]


def _resolve(overloads: tuple[Overload, ...], given: Given) -> Match | None:
    known = all(each.known for each in given.types) and (given.receiver or TENSOR).known
    for implicit in (False, True) if len(overloads) > 1 else (True,):
        matches = filter(None, (_match(overload, given, implicit) for overload in overloads))
        if first := next(matches, None):
            # Unknown arguments fit several overloads, and the result is known if they agree.
            agreed = known or all(other.result == first.result for other in matches)
            return first if agreed else first._replace(result=UNKNOWN)
    return None


def _match(overload: Overload, given: Given, implicit: bool) -> Match | None:
    count = len(given.types) - len(given.keywords)
    chosen: list[Formal | None] = [None] * len(given.types)
    bound: dict[str, Type] = {}
    receiver, used = given.receiver, 0
    for position, formal in enumerate(overload.formals):
        if receiver and formal.name == "self":
            if not _accepts(formal, receiver, bound, implicit):
                return None
            receiver = None
            continue
        if used < count and not formal.keyword_only:
            indices = [used]
            if implicit and _gathers(overload, position, given.types[used:count]):
                formal, indices = formal._replace(type=formal.type.args[0]), [*range(used, count)]
            used = indices[-1] + 1
        elif (keyword := _keyword_for(formal, overload, given)) is not None:
            indices = [count + keyword]
        elif formal.required:
            return None
        else:
            continue
        for index in indices:
            chosen[index] = formal
            if not _accepts(formal, given.types[index], bound, implicit):
                return None
    if receiver or (used < count and not overload.vararg) or None in chosen[count:]:
        return None
    if bound:
        chosen = [f and f._replace(type=relations.substitute(f.type, bound)) for f in chosen]
    return Match(overload, relations.substitute(overload.result, bound), tuple(chosen))


def _keyword_for(formal: Formal, overload: Overload, given: Given) -> int | None:
    if formal.name in given.keywords:
        return given.keywords.index(formal.name)
    is_input = formal.name == "self" and overload.is_operator and "input" in given.keywords
    return given.keywords.index("input") if is_input else None


def _gathers(overload: Overload, position: int, rest: tuple[Type, ...]) -> bool:
    """Whether the remaining positional arguments make up a list, as in `x.view(2, 3)`."""
    formal, later = overload.formals[position], overload.formals[position + 1 :]
    if formal.type.kind != "List" or formal.size or relations.has_variables(formal.type):
        return False
    if (later and not later[0].keyword_only) or rest == (UNKNOWN,):
        return False
    return rest[0].kind != "List" and not relations.fits_as_list(rest[0], formal.type)


def _accepts(formal: Formal, actual: Type, bound: dict[str, Type], implicit: bool) -> bool:
    wanted = formal.type
    if actual is wanted:
        return True
    if formal.size and actual in (INT, FLOAT) and wanted.present == list_of(actual):
        return True
    is_empty = actual == EMPTY_LIST
    actual = list_of(TENSOR) if is_empty else actual
    if relations.has_variables(wanted):
        if not relations.bind_variables(wanted, actual, bound):
            return False
        wanted = relations.substitute(wanted, bound)
    if is_empty and wanted.present.kind == "List":
        return True
    return relations.is_subtype(relations.converted(actual, wanted, implicit=implicit), wanted)


def takes(formal: Formal, actual: Type) -> bool:
    return _accepts(formal, actual, {}, implicit=True)


def takes_receiver(overloads: tuple[Overload, ...], receiver: Type) -> bool:
    """Whether an operator counts as a method of this type."""
    selves = (f for overload in overloads for f in overload.formals if f.name == "self")
    return any(_is_receiver(formal.type, receiver) for formal in selves)


def _is_receiver(wanted: Type, actual: Type) -> bool:
    bound: dict[str, Type] = {}
    if not relations.bind_variables(wanted, actual, bound):
        return False
    return relations.is_subtype(actual, relations.substitute(wanted, bound))
