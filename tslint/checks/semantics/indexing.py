"""Indices and assigned values that the compiler reads in its own way."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import advice, evidence, ranks
from tslint.checks.semantics.updates import selecting
from tslint.diagnostics import Fix
from tslint.infer import types
from tslint.infer.dtypes.flow import infer
from tslint.infer.script.units import Compiled
from tslint.intents import ref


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
        case ast.List(items) if 0 < len(items) < 32 and ast.Starred not in map(type, items):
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
    indices = ranks.indices(node)
    later = indices[indices.index(index) + 1 :]
    if infer(compiled).tensor(index).dtype != "bool" or all(_is_inert(compiled, e) for e in later):
        return
    if ranks.rank(compiled, index).more < 2:
        return
    fixes: tuple[Fix, ...] = ()
    if (
        index is indices[0]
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
    indices, others = ranks.indices(node), [each for each in selectors if each is not index]
    if len(others) != 1 or ranks.exact_rank(compiled, index) != 0:
        return
    first, last = sorted(map(indices.index, selectors))
    is_sliced = [isinstance(each, ast.Slice) for each in indices]
    if any(is_sliced[first:last]) and any(is_sliced[: indices.index(others[0])]):
        if ranks.exact_rank(compiled, others[0]) != 0:
            intent = advice.wrap(compiled, index, "builtins.int")
            yield Finding(
                "When scripted, this index is a tensor and no int, which reorders the dimensions",
                "Convert it to an int",
                at=compiled.site.at(index),
                fixes=advice.offer(compiled, "Index with an int", intent),
            )


@rule("TS834", "strict-assignment", on=Compiled)
def strict_assignment(compiled: Compiled) -> Iterator[Finding]:
    inferred = infer(compiled)
    for target, value in inferred.item_assignments:
        if not compiled.type_of(target.value) == compiled.type_of(value) == types.TENSOR:
            continue
        given, room = ranks.rank(compiled, value), ranks.rank(compiled, target)
        if given.base is room.base and given.more > room.more:
            code = advice.kept(compiled, value) + ".squeeze(0)" * (given.more - room.more)
            intent = advice.replace(compiled, value, code)
            yield Finding(
                "This has more dimensions than its target; only Python drops leading ones of size 1",
                "Squeeze them out",
                at=compiled.site.at(value),
                severity=advice.severity(compiled, value),
                fixes=advice.offer(compiled, "Squeeze them out", intent),
            )
        elif selectors := selecting(compiled, target):
            dtypes = inferred.tensor(target.value).dtypes, inferred.tensor(value).dtypes
            if dtypes[0].isdisjoint(dtypes[1]) and all(
                ranks.exact_rank(compiled, each) == 0 for each in selectors
            ):
                intents = (advice.wrap(compiled, each, "builtins.int") for each in selectors)
                yield Finding(
                    "When scripted, a value that is stored at a tensor index is not cast to the dtype",
                    "Convert the index to an int",
                    at=compiled.site.at(target),
                    severity=advice.severity(compiled, value),
                    fixes=advice.offer(compiled, "Index with an int", *intents),
                )
