"""einops, whose own code keys its caches on shapes."""

from __future__ import annotations

import ast
import functools

import torch

from tslint import einops_lowering

from . import calls, expressions, fixing, prelude, tensors
from .errors import Raised
from .evaluation import Evaluation
from .frames import Frame
from .registry import handles
from .values import Value, is_tensor


@handles("einops.reduce")
def _reduce(
    ev: Evaluation, tensor: Value, pattern: Value, reduction: Value, **lengths: Value
) -> Value:
    pattern, reduction = fixing.static(ev, (pattern, reduction), "an einops pattern")
    if not is_tensor(tensor := ev.plain(tensor)):
        tensor = calls.call(ev, torch.stack, [tensor], {})
    rank = tensors.rank(ev, tensor)
    if "..." in pattern:
        rank = fixing.static(ev, rank, "an einops pattern with an ellipsis")
    names = {axis: f"{axis}_length" for axis in lengths}
    try:
        conditions, expression = _parsed(
            reduction, pattern, tuple(names.items()), rank if type(rank) is int else None
        )
    except einops_lowering.PatternError as error:
        raise Raised(RuntimeError(f"einops: {error}")) from None
    variables = {names[axis]: calls.call(ev, int, [value], {}) for axis, value in lengths.items()}
    frame = Frame(prelude.check, variables | {"tensor": tensor}, 0)  # type: ignore[arg-type]
    for condition in conditions:
        holds = expressions.evaluate(condition, ev, frame)
        calls.call(ev, prelude.check, [holds, f"the tensor does not fit the pattern {pattern}"], {})
    return expressions.evaluate(expression, ev, frame)


@handles("einops.rearrange")
def _rearrange(ev: Evaluation, tensor: Value, pattern: Value, **lengths: Value) -> Value:
    return _reduce(ev, tensor, pattern, "rearrange", **lengths)


@handles("einops.repeat")
def _repeat(ev: Evaluation, tensor: Value, pattern: Value, **lengths: Value) -> Value:
    return _reduce(ev, tensor, pattern, "repeat", **lengths)


@handles("einops.Rearrange.forward", "einops.Reduce.forward")
def _layer(ev: Evaluation, layer: Value, tensor: Value) -> Value:
    reduction = getattr(layer, "reduction", "rearrange")
    return _reduce(ev, tensor, layer.pattern, reduction, **layer.axes_lengths)


@handles("einops.einsum")
def _einsum(ev: Evaluation, *args: Value) -> Value:
    equation = einops_lowering.einsum_equation(fixing.static(ev, args[-1], "an einops pattern"))
    return calls.call(ev, torch.einsum, [equation, *args[:-1]], {})


@handles("einops.get_backend")
def _backend(ev: Evaluation, tensor: Value) -> Value:
    """For the functions that are followed, such as `pack`."""
    from einops._backends import get_backend

    return get_backend(torch.empty(0)) if is_tensor(ev.plain(tensor)) else NotImplemented


@functools.cache
def _parsed(
    reduction: str, pattern: str, names: tuple[tuple[str, str], ...], rank: int | None
) -> tuple[list[ast.expr], ast.expr]:
    lowering = einops_lowering.lower(reduction, pattern, "tensor", dict(names), rank)
    *conditions, expression = (
        ast.parse(text, mode="eval").body for text in (*lowering.conditions, lowering.expression)
    )
    return conditions, expression
