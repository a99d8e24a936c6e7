"""Shapes for inputs: first guesses from a model's layers, and better ones from its errors."""

from __future__ import annotations

import re
from typing import Any, Iterator

import torch
from torch import nn

from .calls import RandomTensor

# Where nothing is known, equal sizes satisfy the most constraints.
_PLAIN = [(4, 4, 4, 4), (4, 4, 4), (4, 4), (4,), (4, 4, 4, 4, 4), (2, 3, 32, 32)]


def likely_tensors(target: Any) -> list[RandomTensor]:
    layers = list(target.modules()) if isinstance(target, nn.Module) else []
    suggested = list(dict.fromkeys(filter(None, map(_taken_by, layers))))
    first, later = suggested[:1], suggested[1:3]
    found = [tensor for group in (*first, map(RandomTensor, _PLAIN), *later) for tensor in group]
    return list(dict.fromkeys(found))


def unbatched_ranks(target: Any) -> set[int]:
    layers = target.modules() if isinstance(target, nn.Module) else ()
    convolutions = (nn.Conv1d, nn.Conv2d, nn.Conv3d)
    return {len(each.kernel_size) + 1 for each in layers if isinstance(each, convolutions)}


def _taken_by(layer: Any) -> tuple[RandomTensor, ...]:
    if isinstance(layer, nn.Embedding):
        return RandomTensor((4, 4), "int64"), RandomTensor((4,), "int64")
    rank = re.search(r"([123])d$", type(layer).__name__)
    for name in ("in_channels", "num_features", "num_channels"):
        channels = vars(layer).get(name)
        if isinstance(channels, int) and (rank or isinstance(layer, nn.GroupNorm)):
            axes = int(rank[1]) if rank else 2
            sides = (4, 16, 64) if axes < 3 else (4, 16)
            return tuple(RandomTensor((4 if s == 4 else 2, channels, *[s] * axes)) for s in sides)
    for name in ("in_features", "input_size", "embed_dim", "normalized_shape"):
        size = vars(layer).get(name)
        last = size if isinstance(size, tuple) else (size,)
        if all(isinstance(each, int) for each in last):
            return tuple(RandomTensor((*[4] * axes, *last)) for axes in (3, 2, 1))
    return ()


def sizes_in(target: Any) -> list[int]:
    """The numbers that a module keeps, which a bare `assert` may hold its input to."""
    own = vars(target).values() if isinstance(target, nn.Module) else ()
    flat = [n for each in own for n in (each if isinstance(each, (tuple, list)) else [each])]
    weights = list(target.parameters())[:2] if isinstance(target, nn.Module) else []
    flat += [n for each in weights if type(each) is nn.Parameter for n in torch.Size(each.shape)]
    return list(dict.fromkeys(n for n in flat if type(n) is int and 0 < n <= 4096))[:4]


def corrections(shape: tuple[int, ...], error: str, sizes: list[int]) -> Iterator[tuple[int, ...]]:
    """Other shapes to try after an error, the likeliest first."""
    mentioned = [int(each) for each in re.findall(r"(?<![\d.])\d{1,6}(?![\d.]|[dD]\b)", error)]
    expected = re.findall(r"(?:to have|[Ee]xpected|and|tensor [ab] \() ?(\d{1,6})(?![\ddD])", error)
    wanted = [n for n in dict.fromkeys([*map(int, expected), *mentioned]) if 0 < n <= 8192][:4]
    axes = [axis for axis in dict.fromkeys([1, len(shape) - 1, 2, 0]) if 0 <= axis < len(shape)]

    def spatial(side: int) -> tuple[int, ...]:
        return (*shape[:2], *[side] * (len(shape) - 2))

    def resized(size: int) -> Iterator[tuple[int, ...]]:
        yield from ((*shape[:axis], size, *shape[axis + 1 :]) for axis in axes)
        yield spatial(size)

    for size in wanted[:1]:
        yield from resized(size)
    # A flattened image reaches its linear layer with a number of features that grows with its area.
    product = re.search(r"\(\d+x(\d+) and (\d+)x|m1: \[\d+ x (\d+)\], m2: \[(\d+) x", error)
    if product and len(shape) > 2:
        got, needed = (int(each) for each in product.groups() if each)
        side = round(shape[-1] * (needed / max(got, 1)) ** (1 / (len(shape) - 2)))
        yield from (spatial(each) for each in (side, 32, 28, 224) if each)
    if len(shape) > 2:
        yield spatial(shape[-1] * 4 if shape[-1] < 64 else shape[-1] * 2)
    for size in dict.fromkeys([*wanted[1:], *sizes, 1, 2, 3]):
        yield from resized(size)
    yield from (shape[:-1], (*shape[:1], *shape[2:]), (*shape[:1], *shape), shape[:1], shape[:2])
    if len(shape) > 2:
        yield from map(spatial, (32, 8, 28, 224))
