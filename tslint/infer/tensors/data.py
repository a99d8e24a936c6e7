"""Data that `torch.tensor` and its relatives read differently when compiled.

The compiled form goes by the static type of a list, and takes only nested lists of one number type.
"""

from __future__ import annotations

import ast
import struct
from collections.abc import Iterator

from tslint.infer import types
from tslint.infer.problems import Problem
from tslint.infer.tensors import problems
from tslint.infer.tensors.facts import Inferred, Invocation
from tslint.infer.tensors.promotion import INEXACT
from tslint.infer.tensors.ranges import misfit
from tslint.infer.tensors.results import LEGACY_DTYPES, leaves, stated_dtypes
from tslint.infer.types import Type
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import Function
from tslint.syntax.outline import outline

_NUMBERS = {"bool", "int", "float", "complex", "number"}
_LISTABLE = {"bool": {"bool"}, "int": {"int64"}, "float": INEXACT}


def odd_data(inferred: Inferred) -> Iterator[Problem]:
    for invocation in inferred.invocations:
        node, name, _ = invocation
        if name in ("tensor", "as_tensor"):
            data = invocation.argument("data", "t")
        else:
            data = node.args[0] if name in LEGACY_DTYPES and len(node.args) == 1 else None
        if data and (problem := _problem(inferred, invocation, data)):
            yield problem
    # The compiler makes a tensor of an assigned number in the same way.
    for target, value in inferred.item_assignments:
        is_float = inferred.compiled.type_of(value) == types.FLOAT
        if (
            is_float
            and inferred.tensor(target).dtype == "float64"
            and not _is_exact(inferred, value)
        ):
            yield problems.RoundedData(inferred.site(value), value)
    for call, owner in inferred.listings:
        kind, tensor = (
            min(_innermost(inferred.compiled.type_of(call)), default=""),
            inferred.tensor(owner),
        )
        if kind in _LISTABLE and tensor.dtypes.isdisjoint(_LISTABLE[kind]):
            yield problems.ListedAs(inferred.site(owner), tensor, kind)


def _innermost(found: Type) -> set[str]:
    if found.kind in ("List", "Tuple", "Union"):
        return {kind for each in found.args for kind in _innermost(each)}
    return {found.kind}


def _holds_tuples(found: Type) -> bool:
    return any(each.kind == "Tuple" or _holds_tuples(each) for each in found.args)


def _problem(inferred: Inferred, invocation: Invocation, data: ast.expr) -> Problem | None:
    node, name, _ = invocation
    typed, at = inferred.compiled.typed(data), inferred.site(node)
    if typed is None or not typed.type.known:
        return None
    found, kinds, legacy = typed.type, _innermost(typed.type), LEGACY_DTYPES.get(name)
    if found == types.TENSOR:
        is_scalar = inferred.tensor(data).form == "zero-dimensional"
        if name == "as_tensor" or (legacy and is_scalar):
            return None
        return problems.TensorFromTensors(at, data, "tensor", legacy=legacy)
    if found == types.NUMBER:
        return _item(inferred, invocation, data)
    if isinstance(data, ast.List) and not data.elts:
        return problems.UnreadableData(inferred.site(data), node, "empty")
    if "Tensor" in kinds:
        # Where an empty list got numbers, the mistake is that it has no annotation.
        origin = typed.origin.site if typed.origin else None
        if any(problem.at == origin for problem in inferred.compiled.problems):
            return None
        return problems.TensorFromTensors(at, data, "tensors", legacy=legacy)
    if not kinds <= _NUMBERS:
        return None
    display = _written(inferred, data)
    items = [*leaves(display)]
    if isinstance(display, ast.ListComp):
        items = [display.elt]
    typed_items = [(each, inferred.compiled.type_of(each).kind) for each in items]
    if results := [each for each, kind in typed_items if kind == "number"]:
        pairs = tuple((each, _python_type(inferred, each)) for each in results)
        return problems.TensorFromTensors(at, data, "items", pairs, legacy)
    seen = {kind for _, kind in typed_items} & _NUMBERS
    if len(kinds | seen) > 1 or "number" in kinds:
        narrower = tuple(each for each, kind in typed_items if kind in ("int", "bool"))
        place = inferred.site(display)
        return problems.UnreadableData(place, node, "mixed", narrower if "float" in seen else ())
    if _holds_tuples(found):
        return problems.UnreadableData(inferred.site(data), node, "tuples")
    if kinds == {"float"} and inferred.tensor(node).dtype == "float64":
        return (
            None
            if all(_is_exact(inferred, each) for each in items)
            else problems.RoundedData(at, data)
        )
    return None


def _written(inferred: Inferred, data: ast.expr) -> ast.expr:
    """The list that a variable stands for, if that is the only value that reaches it."""
    function = inferred.compiled.site.node
    assert isinstance(function, Function)
    definitions = use_def(function).definitions(data) if isinstance(data, ast.Name) else ()
    match [outline(inferred.compiled.site.source).parent(each) for each in definitions]:
        case [ast.Assign(value=ast.List([_, *_]) | ast.ListComp() as display)]:
            return display
    return data


def _python_type(inferred: Inferred, node: ast.expr) -> str | None:
    number = inferred.number(node)
    return min(number.kinds) if number and len(number.kinds) == 1 else None


def _item(inferred: Inferred, invocation: Invocation, data: ast.expr) -> Problem | None:
    """The compiler turns the result of `item()` into a float."""
    kind = _python_type(inferred, data)
    if (
        kind not in ("int", "bool")
        or invocation.call is None
        or stated_dtypes(inferred, invocation)
    ):
        return None
    return problems.TensorFromTensors(inferred.site(invocation.node), data, "item", ((data, kind),))


def _is_exact(inferred: Inferred, node: ast.expr) -> bool:
    """Whether it is a known number that float32 holds exactly."""
    number = inferred.number(node)
    if number is None or number.value is None or misfit(number.value, "float32"):
        return False
    return bool(struct.unpack("f", struct.pack("f", number.value))[0] == number.value)
