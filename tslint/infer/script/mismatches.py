"""Why no overload takes a call, found by trying it again with one thing changed at a time."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from tslint.infer import problems, types
from tslint.infer.problems import Problem
from tslint.infer.script import blame, signatures
from tslint.infer.script.overloads import Formal, Match, resolve, takes
from tslint.infer.script.values import UNKNOWN, Argument, Call, Origin, Typed
from tslint.infer.types import Type
from tslint.spelling import closest
from tslint.tables import Table

_LIKE_OPTIONS = ("dtype", "layout", "device")
_NUMBERS = {types.INT, types.FLOAT, types.NUMBER, types.BOOL}


def explain(call: Call, table: Table) -> tuple[list[Problem], Type]:
    """Why no overload fits, and the result that the call would have once that is mended."""
    known = {formal.name for overload in call.overloads for formal in overload.formals}
    known |= {"input"} if "self" in known and not call.receiver else set()
    if unknown := [a for a in call.arguments if a.name and a.name not in known]:
        found: list[Problem] = [_unknown_keyword(call, each, known, table) for each in unknown]
        rest = tuple(each for each in call.arguments if each not in unknown)
        match = resolve(call.overloads, blame.given(rest, call.receiver))
        results = {overload.result for overload in call.overloads}
        # A misspelled keyword leaves the result as it is; one that eager mode knows may not.
        is_typo = all(closest(each.name or "", known) for each in unknown)
        return found, results.pop() if match and is_typo and len(results) == 1 else types.UNKNOWN
    if partial := partial_like(call):
        return [partial._replace(rejected=True)], types.TENSOR
    misfits = _misfits(call)
    suspects = misfits or [each for each in (*call.arguments, call.receiver) if each]
    container = call.receiver or next(iter(call.arguments), None)
    origin = container and container.value.origin
    if (
        container
        and origin
        and origin.kind == "empty"
        and (filled := _filled_type(call, container))
    ):
        return [
            problems.UntypedContainer(origin.site, container.value.type, call.site, filled)
        ], types.UNKNOWN
    optional = [each for each in suspects if each.value.type.kind == "Optional"]
    present = [(each, each.value._replace(type=each.value.type.present)) for each in optional]
    if optional and (match := retry(call, present)):
        needed = [a for a in optional if not retry(call, (p for p in present if p[0] is not a))]
        return [_unchecked(call, each, match) for each in needed or optional], match.result
    if len(misfits) < 2 and (verdicts := [*_single_faults(call, suspects)]):
        _, problem, result = min(verdicts, key=lambda verdict: verdict[0])
        return [problem], result
    return _several_faults(call, suspects, misfits), types.UNKNOWN


def _misfits(call: Call) -> list[Argument]:
    """The arguments at fault, if the callee is the user's: then each stands for itself."""
    is_plain = len(call.overloads) == 1 and not call.overloads[0].signature and not call.receiver
    if is_plain and (match := retry(call, [(each, UNKNOWN) for each in call.arguments])):
        given = zip(call.arguments, blame.given_by(call).types, match.formals, strict=True)
        return [each for each, kind, formal in given if not (formal and takes(formal, kind))]
    return []


def retry(call: Call, changes: Iterable[tuple[Argument, Typed]]) -> Match | None:
    # By identity: a starred tuple gives several arguments that are equal.
    changed = {id(argument): value for argument, value in changes}

    def swapped(argument: Argument) -> Argument:
        return argument._replace(value=changed.get(id(argument), argument.value))

    receiver = call.receiver and swapped(call.receiver)
    return resolve(call.overloads, blame.given(tuple(map(swapped, call.arguments)), receiver))


def _formal_of(call: Call, argument: Argument, match: Match) -> Formal | None:
    pairs = zip(call.arguments, match.formals, strict=True)
    return next((formal for each, formal in pairs if each is argument), None)


def _unchecked(call: Call, argument: Argument, match: Match) -> Problem:
    site, formal = call.site.at(argument.node), _formal_of(call, argument, match)
    origin = formal.origin if formal and formal.origin and _expects_none(formal.origin) else None
    blamed = blame.of_parameter(origin, site, argument.value.type, "given")
    return blamed or problems.UncheckedOptional(site, argument.value, call.site)


def _expects_none(origin: Origin) -> bool:
    """Whether a parameter defaults to None, or its function compares it with None."""
    if not origin.function or not isinstance(origin.site.node, ast.arg):
        return False
    return signatures.defaults_to_none(origin) or bool(blame.none_test(origin))


def _single_faults(call: Call, suspects: list[Argument]) -> Iterator[tuple[int, Problem, Type]]:
    """Each argument that alone keeps the call from matching, with how telling its story is."""
    for argument in suspects:
        match = retry(call, [(argument, UNKNOWN)])
        if match is None:
            continue
        formal = _formal_of(call, argument, match)
        rank, problem = _fault(call, argument, formal)
        # With an operand unknown, an operator matches overloads that were never meant.
        yield rank, problem, match.result if isinstance(call.site.node, ast.Call) else types.UNKNOWN


def _fault(call: Call, argument: Argument, formal: Formal | None) -> tuple[int, Problem]:
    value, site = argument.value, call.site.at(argument.node)
    wanted = formal.type if formal else None
    if formal and (problem := blame.of_parameter(formal.origin, site, value.type, "given")):
        return 0, _stopping_at(problem, call)
    container = call.receiver or call.arguments[0]
    if (
        container is not argument
        and container.value.origin
        and container.value.origin.kind == "empty"
    ):
        evidence = _filled_type(call, container)
        return 1, problems.UntypedContainer(
            container.value.origin.site, container.value.type, call.site, evidence
        )
    if value.origin and value.origin.kind in ("empty", "mixed"):
        evidence = _filled_type(call, argument) if argument is container else None
        return 1, blame.of_origin(value, call.site, evidence or wanted) or _generic(
            call, argument, formal
        )
    if problem := _parameter_among(call, argument, wanted):
        return 2, problem
    for number in (types.FLOAT, types.INT):
        changed = _with_numbers(value.type, number)
        if changed != value.type and (match := retry(call, [(argument, Typed(changed))])):
            formal = _formal_of(call, argument, match)
            return 2, problems.NumberMismatch(site, value, changed, call, formal)
    if problem := blame.of_parameter(value.origin, call.site, wanted, "used"):
        return (3 if argument is not call.receiver else 6), problem
    return (4 if value.type != types.TENSOR else 5), _generic(call, argument, formal)


def _parameter_among(call: Call, argument: Argument, wanted: Type | None) -> Problem | None:
    """Blame an unannotated parameter that is written into a tuple or list of sizes."""
    if wanted is None or wanted.present != types.list_of(types.INT):
        return None
    origins = (item.origin for item in argument.items if item.type == types.TENSOR)
    blamed = (blame.of_parameter(origin, call.site, types.INT, "used") for origin in origins)
    return next(filter(None, blamed), None)


def _stopping_at(problem: Problem, call: Call) -> Problem:
    """The compiler names the line where a call starts, which its argument may be far below."""
    assert isinstance(problem, problems.TakenForTensor | problems.NoneDefault)
    return problem._replace(use=call.site)


def _generic(call: Call, argument: Argument, formal: Formal | None) -> Problem:
    return problems.ArgumentType(call.site.at(argument.node), call, argument, formal)


def _filled_type(call: Call, container: Argument) -> Type | None:
    """The type that an empty container would need for this call to fill it."""
    others = [each.value.type for each in call.arguments if each is not container]
    match container.value.type.kind, (call.symbol or "").removeprefix("aten::"), others:
        case ("List", "append", [item]) | ("List", "insert" | "_set_item", [_, item]):
            return types.list_of(item)
        case "List", "extend" | "add" | "add_", [Type("List") as more]:
            return more
        case "Dict", "_set_item" | "setdefault", [key, item]:
            return types.dict_of(key, item)
    return None


def _with_numbers(found: Type, number: Type) -> Type:
    """The type with each number in it replaced; a tensor among sizes counts as one."""
    if found in _NUMBERS:
        return number
    inner = found.args[0].members if found.kind == "List" else found.args
    if (
        found.kind in ("List", "Tuple")
        and set(inner) & _NUMBERS
        and set(inner) <= {*_NUMBERS, types.TENSOR}
    ):
        return found._replace(args=(number,) * len(found.args))
    return found


def _several_faults(call: Call, suspects: list[Argument], misfits: list[Argument]) -> list[Problem]:
    match = retry(call, [(each, UNKNOWN) for each in call.arguments])
    if match is None:
        fitting = retry(call, [(each, UNKNOWN) for each in suspects])
        return [problems.ArgumentType(call.site, call, None, None) if fitting else _count(call)]
    found, at_fault = [], set(map(id, misfits))
    for argument, formal in zip(call.arguments, match.formals, strict=True):
        alone = ((each, UNKNOWN) for each in call.arguments if each is not argument)
        if id(argument) in at_fault if misfits else not retry(call, alone):
            unchecked = formal and blame.of_value(
                argument.value, call.site, formal.type, call.site.at(argument.node)
            )
            _, fault = _fault(call, argument, formal)
            is_generic = isinstance(fault, problems.ArgumentType)
            if (
                is_generic
                and formal
                and _with_numbers(argument.value.type, types.FLOAT) == formal.type.present
            ):
                fault = problems.NumberMismatch(
                    fault.at, argument.value, formal.type.present, call, formal
                )
            found.append(
                unchecked if unchecked and isinstance(fault, problems.ArgumentType) else fault
            )
    return found or [problems.ArgumentType(call.site, call, None, None)]


def _count(call: Call) -> Problem:
    positional = sum(not argument.keyword for argument in call.arguments)
    named = {argument.name for argument in call.arguments} | ({"self"} if call.receiver else set())
    for overload in call.overloads:
        open_formals = [formal for formal in overload.formals if formal.name not in named]
        if positional <= sum(not formal.keyword_only for formal in open_formals):
            missing = [formal.name for formal in open_formals[positional:] if formal.required]
            if missing:
                return problems.ArgumentCount(call.site, call, missing[0])
    return problems.ArgumentCount(call.site, call, None)


def _unknown_keyword(call: Call, argument: Argument, known: set[str], table: Table) -> Problem:
    assert argument.keyword and argument.name
    name = argument.name
    positional = sum(not each.keyword for each in call.arguments) + bool(call.receiver)
    unused = (
        {
            formal.name
            for overload in call.overloads
            for index, formal in enumerate(overload.formals)
            if formal.keyword_only or index >= positional
        }
        - {each.name for each in call.arguments}
        - {"self"}
    )
    in_eager = None
    if call.symbol or call.callee.startswith("torch."):
        dotted = f"torch.{call.callee}" if call.receiver else call.callee
        accepted = table.eager_keywords(dotted) or ()
        alias = table.numpy_keywords.get(name)
        in_eager = name if name in accepted else alias if alias in known and call.symbol else None
    return problems.UnknownKeyword(
        call.site.at(argument.keyword), call, name, frozenset(unused), in_eager
    )


def partial_like(call: Call) -> problems.PartialLikeOptions | None:
    """Up to torch 1.4, a `*_like` factory takes all of dtype, layout and device, or none."""
    if not (call.symbol and call.symbol.endswith("_like")):
        return None
    given = {argument.name for argument in call.arguments}
    missing = tuple(option for option in _LIKE_OPTIONS if option not in given)
    if not 0 < len(missing) < len(_LIKE_OPTIONS):
        return None
    formals = (f for overload in call.overloads for f in overload.formals if f.name in missing)
    if call.match is None and not any(formal.required for formal in formals):
        return None
    return problems.PartialLikeOptions(call.site, call, missing, rejected=False)
