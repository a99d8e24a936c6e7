"""The facts about what torch's operators, functions and methods give."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache

from tslint.infer import types
from tslint.infer.tensors import promotion
from tslint.infer.tensors.facts import (
    Application,
    Dtype,
    Fact,
    Inferred,
    Invocation,
    Items,
    Number,
    Parts,
    Size,
    dtypes_of,
    kinds_of,
)
from tslint.infer.tensors.promotion import ANY, Operand, exactly
from tslint.tables import Table
from tslint.tables.dtypes import NUMBERS, factory_outcome

LEGACY_DTYPES = {
    "BoolTensor": "bool",
    "ByteTensor": "uint8",
    "CharTensor": "int8",
    "ShortTensor": "int16",
    "IntTensor": "int32",
    "LongTensor": "int64",
    "HalfTensor": "float16",
    "BFloat16Tensor": "bfloat16",
    "FloatTensor": "float32",
    "DoubleTensor": "float64",
}
_WITH_INDICES = frozenset("max min median sort topk kthvalue cummax cummin".split())
# With more arguments than the tables were made with, these take more dtypes.
_LENIENT = frozenset({"bernoulli", "hardtanh"})
# What a random factory fills its tensor with, which decides the dtypes that it refuses.
_SAMPLERS = {"rand": "uniform_", "randn": "normal_"}


def applied(inferred: Inferred, node: ast.AST, name: str, *nodes: ast.expr) -> Operand | None:
    """Apply an operator of the tables to the values of one or two expressions."""
    operands = tuple(filter(None, map(inferred.operand, nodes)))
    if len(operands) != len(nodes):
        return None
    outcome = promotion.apply(inferred.table, name, *operands)
    inferred.applications.append(Application(node, name, nodes, operands, outcome))
    if (name.partition(".")[0].endswith("_") and name[:2] != "__") or name[:3] == "__i":
        return Operand(operands[0].dtypes)
    return Operand(outcome.dtypes)


def of_invocation(inferred: Inferred, invocation: Invocation) -> Fact | None:
    node, name, call = invocation
    if call is None:
        return exactly(LEGACY_DTYPES[name]) if name in LEGACY_DTYPES else None
    if call.match is None or any(keyword.arg == "out" for keyword in node.keywords):
        return None
    given = [each.node for each in (call.receiver, *call.arguments) if each]
    subject = invocation.argument("self", "input") or next(iter(given), None)
    tensor = inferred.tensor(subject)
    if call.symbol is None and name in inferred.table.tensor.casts:
        dtype = inferred.table.tensor.casts[name]
        return exactly(dtype) if dtype in ANY else None
    for parameter in _demands(inferred.table).get(name.rstrip("_"), ()):
        if argument := invocation.argument(parameter):
            applied(inferred, argument, f"{name.rstrip('_')}.{parameter}", argument)
    stated = stated_dtypes(inferred, invocation)
    if factory_outcome(inferred.table, name, "int") or name.endswith("_like") or name[:4] == "new_":
        return _made(inferred, invocation, tensor, stated)
    if name in ("to", "type", "type_as", "cuda"):
        return _converted(inferred, invocation, tensor, stated)
    if stated:
        return Operand(stated) if call.match.result == types.TENSOR else None
    if subject is None:
        return None
    match name:
        case "size" if len(given) == 1:
            return Size(node)
        case "item":
            return Number(kinds_of(tensor))
        case "split" | "chunk" | "unbind" if tensor.dtypes != ANY:
            return Parts(Operand(tensor.dtypes))
        case "cat" | "stack":
            return _joined(inferred, name, subject)
    return _computed(inferred, invocation, subject, [each for each in given if each is not subject])


@cache
def _demands(table: Table) -> dict[str, list[str]]:
    """For each operator, the parameters whose dtype matters though they are no operands."""
    found: dict[str, list[str]] = {}
    for key in table.keys("dtypes 1"):
        name, _, parameter = key.partition(".")
        if parameter not in ("", "dim"):
            found.setdefault(name, []).append(parameter)
    return found


def stated_dtypes(inferred: Inferred, invocation: Invocation) -> frozenset[str] | None:
    """What the call's `dtype` may be, or None if it has none."""
    argument = invocation.argument("dtype")
    if argument is None or inferred.compiled.type_of(argument) == types.NONE:
        return None
    return dtypes_of(inferred.facts.get(argument))


def _computed(
    inferred: Inferred, invocation: Invocation, subject: ast.expr, rest: list[ast.expr]
) -> Fact | None:
    node, name, _ = invocation
    table, result = inferred.table, inferred.compiled.type_of(node)
    other = invocation.argument("other", "exponent", "mat2", "tensor", "values", "vec2")
    if mode := invocation.argument("rounding_mode"):
        if inferred.compiled.type_of(mode) not in (types.STR, types.NONE):
            return None
        if inferred.compiled.type_of(mode) == types.STR:
            name = "div_.rounded" if name.endswith("_") else "div.rounded"
    if name in ("clamp", "clip"):
        return _clamped(inferred, subject, rest)
    if name in ("clamp_min", "clamp_max", "clamp_min_", "clamp_max_"):
        other = invocation.argument("min", "max")
    if other and result == types.TENSOR and promotion.covers(table, name, 2):
        return applied(inferred, node, name, subject, other)
    if inferred.compiled.type_of(subject) != types.TENSOR:
        return None
    if not promotion.covers(table, name, 1) or (rest and name in _LENIENT):
        is_in_place = name.endswith("_") and name[:2] != "__" and result == types.TENSOR
        return Operand(inferred.tensor(subject).dtypes) if is_in_place else None
    if name == "view" and any(isinstance(inferred.facts.get(each), Dtype) for each in rest):
        return None
    values = applied(inferred, node, name, subject)
    if name in _WITH_INDICES and result.kind == "Tuple":
        return Items((values, exactly("int64")))
    return values if result == types.TENSOR else None


def _clamped(inferred: Inferred, subject: ast.expr, bounds: list[ast.expr]) -> Operand | None:
    result = inferred.tensor(subject)
    for bound in bounds:
        if operand := inferred.operand(bound):
            outcome = promotion.apply(inferred.table, "clamp_min", result, operand)
            result = Operand(outcome.dtypes, result.form if operand.form == "number" else "tensor")
        elif inferred.compiled.type_of(bound) != types.NONE:
            return None
    return Operand(result.dtypes)


def _joined(inferred: Inferred, name: str, tensors: ast.expr) -> Operand:
    match inferred.facts.get(tensors):
        case Parts(each):
            return Operand(each.dtypes)
        case Items(items) if items:
            known = [each.dtypes if isinstance(each, Operand) else ANY for each in items]
            dtypes = known[0]
            for others in known[1:]:
                pair = Operand(dtypes, "dimensioned"), Operand(others, "dimensioned")
                dtypes = promotion.apply(inferred.table, name, *pair).dtypes
            return Operand(dtypes)
    return Operand()


def _converted(
    inferred: Inferred, invocation: Invocation, tensor: Operand, stated: frozenset[str] | None
) -> Operand | None:
    if other := invocation.argument("other"):
        stated = inferred.tensor(other).dtypes
    # An argument of unknown type matches the first overload, whatever it really is.
    arguments = invocation.call.arguments if invocation.call else ()
    is_known = all(each.value.type.known for each in arguments)
    if not is_known or (not stated and getattr(invocation.node.func, "attr", "") == "type"):
        return None
    return Operand(stated or tensor.dtypes)


def _made(
    inferred: Inferred, invocation: Invocation, model: Operand, stated: frozenset[str] | None
) -> Operand | None:
    node, name, _ = invocation
    if name.endswith("_like") or name.startswith("new_"):
        made = Operand(stated or model.dtypes)
    else:
        kinds = deciding_kinds(inferred, invocation)
        outcomes = [factory_outcome(inferred.table, name, kind) for kind in kinds]
        found = frozenset(each.eager or "" if each else "" for each in outcomes)
        usual = found if found and found <= ANY else ANY
        made = Operand(stated or usual)
    if sampler := _SAMPLERS.get(name.removesuffix("_like")):
        outcome = promotion.apply(inferred.table, sampler, made)
        inferred.applications.append(Application(node, sampler, (node,), (made,), outcome))
    return made


def leaves(data: ast.expr) -> Iterator[ast.expr]:
    """The innermost items of nested displays; of any other expression, itself."""
    if isinstance(data, ast.List | ast.Tuple):
        for item in data.elts:
            yield from leaves(item)
    else:
        yield data


def deciding_kinds(inferred: Inferred, invocation: Invocation) -> frozenset[str]:
    """The Python types that the widest of the numbers given to a factory may have."""
    match invocation.name:
        case "full":
            given = [invocation.argument("fill_value")]
        case "arange":
            given = [each for key in ("start", "end", "step") if (each := invocation.argument(key))]
        case "tensor" | "as_tensor" if data := invocation.argument("data", "t"):
            given = [*leaves(data)]
        case "tensor" | "as_tensor":
            return frozenset()
        case _:
            return frozenset({"int"})
    numbers = [inferred.number(each) for each in given]
    kinds = [number.kinds for number in numbers if number]
    if not kinds or len(kinds) < len(numbers):
        return frozenset()
    least = max(min(map(NUMBERS.index, each)) for each in kinds)
    return frozenset(kind for each in kinds for kind in each if NUMBERS.index(kind) >= least)
