"""Indices and assigned values that the compiler reads in its own way."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import advice, evidence
from tslint.checks.semantics.updates import selecting
from tslint.infer import differences, types
from tslint.infer.script.units import Compiled
from tslint.infer.tensors.flow import infer, rank_of
from tslint.syntax.nodes import indices


@rule("TS833", "index-misread", "warning", on=ast.Subscript)
def index_misread(node: ast.Subscript, compiled: Compiled) -> Iterator[Finding]:
    selectors = selecting(compiled, node)
    for index in selectors:
        if compiled.type_of(index) != types.TENSOR:
            yield from _list(compiled, node, index)
        elif index is not node.slice:
            yield from _mask(compiled, node, index)
            yield from _single(compiled, node, index, selectors)


def _list(compiled: Compiled, node: ast.Subscript, index: ast.expr) -> Iterator[Finding]:
    """The compiler makes one tensor of any list."""
    typed, at = compiled.typed(index), compiled.site.at(index)
    if typed is None or (typed.origin and typed.origin.kind == "empty"):
        return
    item = typed.type.args[0]
    if item == types.BOOL:
        yield Finding(
            "When scripted, a list of bools is no mask: it selects the items 1 and 0",
            "Make a tensor of it",
            at=at,
            record=differences.MisreadIndex(at, node, "bools"),
        )
    elif item == types.TENSOR and evidence.sequence_kind(compiled, index):
        yield Finding(
            "When scripted, a sequence of tensors is not one index for each dimension, and raises",
            "Write the indices out, or index with the mask",
            at=at,
            severity=advice.severity(compiled, node),
            record=differences.MisreadIndex(
                at, node, "where-mask" if _is_of_a_mask(compiled, index) else "sequence"
            ),
        )
    elif index is node.slice and (
        item.kind == "List" or evidence.sequence_kind(compiled, index) is tuple
    ):
        yield Finding(
            "In Python this is one index for each dimension; when scripted, all are for the first",
            "Write the indices out",
            at=at,
            record=differences.MisreadIndex(at, node, "sequence"),
        )


def _is_of_a_mask(compiled: Compiled, index: ast.expr) -> bool:
    call = compiled.calls.get(index)
    return bool(
        call and call.arguments and infer(compiled).tensor(call.arguments[0].node).dtype == "bool"
    )


def _mask(compiled: Compiled, node: ast.Subscript, index: ast.expr) -> Iterator[Finding]:
    """The compiler counts each index as one dimension."""
    parts = indices(node)
    later = parts[parts.index(index) + 1 :]
    if infer(compiled).tensor(index).dtype != "bool" or all(_is_inert(compiled, e) for e in later):
        return
    if rank_of(compiled, index).more < 2:
        return
    at, is_alone = (
        compiled.site.at(index),
        index is parts[0] and selecting(compiled, node) == [index],
    )
    yield Finding(
        "When scripted, this mask counts as one dimension, so the indices after it go to others",
        "Apply the mask in a step of its own",
        at=at,
        record=differences.MisreadIndex(at, node, "mask") if is_alone else None,
    )


def _is_inert(compiled: Compiled, index: ast.expr) -> bool:
    match index:
        case ast.Slice(None, None, None):
            return True
        case ast.Constant(value):
            return value is Ellipsis
    return compiled.type_of(index).kind in ("Tensor", "List")


def _single(
    compiled: Compiled, node: ast.Subscript, index: ast.expr, selectors: list[ast.expr]
) -> Iterator[Finding]:
    """Selecting indices with a slice between them put their dimension first. An int is not one."""
    parts, others = indices(node), [each for each in selectors if each is not index]
    if len(others) != 1 or rank_of(compiled, index).exact != 0:
        return
    first, last = sorted(map(parts.index, selectors))
    is_sliced = [isinstance(each, ast.Slice) for each in parts]
    is_moved = any(is_sliced[first:last]) and any(is_sliced[: parts.index(others[0])])
    if is_moved and rank_of(compiled, others[0]).exact != 0:
        yield Finding(
            "When scripted, this index is a tensor and no int, which reorders the dimensions",
            "Convert it to an int",
            at=compiled.site.at(index),
            record=differences.TensorAsIndex(compiled.site.at(node), (index,)),
        )


@rule("TS834", "strict-assignment", on=Compiled)
def strict_assignment(compiled: Compiled) -> Iterator[Finding]:
    for target, value in infer(compiled).item_assignments:
        if compiled.type_of(target.value) == compiled.type_of(value) == types.TENSOR:
            yield from _extra_dimensions(compiled, target, value)
            yield from _other_dtype(compiled, target, value)


def _extra_dimensions(
    compiled: Compiled, target: ast.Subscript, value: ast.expr
) -> Iterator[Finding]:
    given, room = rank_of(compiled, value), rank_of(compiled, target)
    is_sure = given.base is room.base
    extra = given.more - room.more if is_sure else int(_is_batch_of_one(compiled, target, value))
    if extra > 0:
        yield Finding(
            "Only Python drops the leading dimensions of size 1 that a value has beyond its target",
            "Squeeze them out",
            at=compiled.site.at(value),
            severity=advice.severity(compiled, value, raises=is_sure),
            record=differences.ExtraDimensions(compiled.site.at(value), extra),
        )


def _is_batch_of_one(compiled: Compiled, target: ast.Subscript, value: ast.expr) -> bool:
    """Whether one row is given a value that was expressly made with a leading 1."""
    if compiled.type_of(target.slice) != types.INT:
        return False
    match value:
        case ast.Subscript(_, ast.Constant(None)):
            return True
        case ast.Call() if (call := compiled.calls.get(value)) and (dim := call.argument("dim")):
            keepdim = call.argument("keepdim")
            is_kept = call.symbol == "aten::unsqueeze" or bool(
                keepdim and keepdim.value.constant is True
            )
            return is_kept and dim.value.constant == 0
    return False


def _other_dtype(compiled: Compiled, target: ast.Subscript, value: ast.expr) -> Iterator[Finding]:
    selectors, inferred = selecting(compiled, target), infer(compiled)
    differ = inferred.tensor(target.value).dtypes.isdisjoint(inferred.tensor(value).dtypes)
    if differ and selectors and all(rank_of(compiled, each).exact == 0 for each in selectors):
        yield Finding(
            "When scripted, what is stored at a tensor index is not cast to the target's dtype",
            "Convert the index to an int",
            at=compiled.site.at(target),
            severity=advice.severity(compiled, value),
            record=differences.TensorAsIndex(compiled.site.at(target), tuple(selectors)),
        )
