"""Indices and assigned values that the compiler reads in its own way."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import advice, evidence
from tslint.checks.semantics.updates import selecting
from tslint.diagnostics import Fix
from tslint.infer import types
from tslint.infer.script.units import Compiled
from tslint.infer.tensors.flow import infer, rank_of
from tslint.intents import ref
from tslint.syntax.nodes import has_star, indices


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
        dtype = "" if isinstance(index, ast.List) else f", dtype={ref('torch.bool')}"
        code = f"{ref('torch.tensor')}({advice.kept(compiled, index)}{dtype})"
        yield Finding(
            "When scripted, a list of bools is no mask: it selects the items 1 and 0",
            "Make a tensor of it",
            at=at,
            fixes=advice.offer(
                compiled, "Make a tensor of it", advice.replace(compiled, index, code)
            ),
        )
    elif item == types.TENSOR and evidence.sequence_kind(compiled, index):
        yield Finding(
            "When scripted, a sequence of tensors is not one index for each dimension, and raises",
            "Write the indices out, or index with the mask",
            at=at,
            severity=advice.severity(compiled, node),
            fixes=_write_out(compiled, node) or _use_the_mask(compiled, node),
        )
    elif index is node.slice and (
        item.kind == "List" or evidence.sequence_kind(compiled, index) is tuple
    ):
        yield Finding(
            "In Python this is one index for each dimension; when scripted, all are for the first",
            "Write the indices out",
            at=at,
            fixes=_write_out(compiled, node),
        )


def _write_out(compiled: Compiled, node: ast.Subscript) -> tuple[Fix, ...]:
    match node.slice:
        # From 32 items on, Python too takes a list for one index.
        case ast.List(items) if 0 < len(items) < 32 and not has_star(items):
            code = ", ".join(advice.kept(compiled, each) for each in items)
            intent = advice.replace(compiled, node, f"{advice.kept(compiled, node.value)}[{code}]")
            return advice.offer(compiled, "Write the indices out", intent)
    return ()


def _use_the_mask(compiled: Compiled, node: ast.Subscript) -> tuple[Fix, ...]:
    call = compiled.calls.get(node.slice)
    if not call or call.symbol != "aten::where" or len(call.arguments) != 1:
        return ()
    mask = call.arguments[0].node
    code = advice.kept(compiled, mask) + " != 0" * (infer(compiled).tensor(mask).dtype != "bool")
    return advice.offer(
        compiled,
        "Index with the mask",
        advice.replace(compiled, node.slice, code),
        assuming="the mask has the sizes of the dimensions that it selects from",
    )


def _mask(compiled: Compiled, node: ast.Subscript, index: ast.expr) -> Iterator[Finding]:
    """The compiler counts each index as one dimension."""
    parts = indices(node)
    later = parts[parts.index(index) + 1 :]
    if infer(compiled).tensor(index).dtype != "bool" or all(_is_inert(compiled, e) for e in later):
        return
    if rank_of(compiled, index).more < 2:
        return
    fixes: tuple[Fix, ...] = ()
    if (
        index is parts[0]
        and isinstance(node.ctx, ast.Load)
        and selecting(compiled, node) == [index]
    ):
        rest = ", ".join(advice.kept(compiled, each) for each in later)
        code = f"{advice.kept(compiled, node.value)}[{advice.kept(compiled, index)}][:, {rest}]"
        fixes = advice.offer(compiled, "Apply the mask first", advice.replace(compiled, node, code))
    yield Finding(
        "When scripted, this mask counts as one dimension, so the indices after it go to others",
        "Apply the mask in a step of its own",
        at=compiled.site.at(index),
        fixes=fixes,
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
        intent = advice.wrap(compiled, index, "builtins.int")
        yield Finding(
            "When scripted, this index is a tensor and no int, which reorders the dimensions",
            "Convert it to an int",
            at=compiled.site.at(index),
            fixes=advice.offer(compiled, "Index with an int", intent),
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
        intent = advice.replace(
            compiled, value, advice.kept(compiled, value) + ".squeeze(0)" * extra
        )
        yield Finding(
            "Only Python drops the leading dimensions of size 1 that a value has beyond its target",
            "Squeeze them out",
            at=compiled.site.at(value),
            severity=advice.severity(compiled, value, raises=is_sure),
            fixes=advice.offer(compiled, "Squeeze them out", intent),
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
        intents = (advice.wrap(compiled, each, "builtins.int") for each in selectors)
        yield Finding(
            "When scripted, what is stored at a tensor index is not cast to the target's dtype",
            "Convert the index to an int",
            at=compiled.site.at(target),
            severity=advice.severity(compiled, value),
            fixes=advice.offer(compiled, "Index with an int", *intents),
        )
