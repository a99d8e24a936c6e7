"""The same call at other sizes and with other values."""

from __future__ import annotations

import time
from collections import defaultdict
from itertools import chain, count
from typing import Any, Callable, Iterator, NamedTuple, Sequence, Tuple

import torch

from .calls import summarised
from .nesting import held_in, mapped

# A tensor's rank among the arguments, and one of its dimensions.
_Axis = Tuple[int, int]
_MAX_GROUPS = 16
_MAX_NUMBERS = 8


class Inputs(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __str__(self) -> str:
        named = (f"{name}={summarised(each)!r}" for name, each in self.kwargs.items())
        return ", ".join([*(repr(summarised(each)) for each in self.args), *named])


def vary(example: Inputs, accepts: Callable[[Inputs], bool], seconds: float) -> None:
    """Offer calls that are like the example. `accepts` makes one, and tells if eager mode took it.

    Which sizes are free, and which go together, is learnt from its answers. After `seconds` of
    processor time, only a few more of each kind are offered. No global random number is drawn.
    """
    deadline = time.process_time() + seconds
    sizes = _Sizes(example)
    kinds = (
        sizes.first_calls(),
        other_values(example),
        sizes.further_calls(),
        _other_numbers(example),
        _other_forms(example),
    )
    for calls, fewest in zip(kinds, (3, 3, 1, 2, 0)):
        accepted = 0
        for inputs in calls:
            if accepted >= fewest and time.process_time() > deadline:
                break
            sizes.was_accepted = accepts(inputs)
            accepted += sizes.was_accepted


class _Sizes:
    """Calls at other sizes. Each depends on which of those before it were accepted."""

    def __init__(self, example: Inputs) -> None:
        self.was_accepted = False
        self._example, self._generator = example, _generator()
        self._shapes = [each.shape for each in _dense_tensors(example)]
        self._groups = {
            group: self._shapes[group[0][0]][group[0][1]] for group in _groups(self._shapes)
        }
        self._free: dict[tuple[_Axis, ...], int] = {}

    def first_calls(self) -> Iterator[Inputs]:
        """One for each group of axes that can change."""
        for group, size in self._groups.items():
            if not set(group) <= set(chain(*self._free)):
                # An odd size shows rounding and padding. A multiple passes a test of divisibility.
                for new in dict.fromkeys([size + 1, 2 * size, size // 2]):
                    yield from self._until_accepted(group, [new])
                    if self.was_accepted:
                        self._free[group] = new
                        break

    def further_calls(self) -> Iterator[Inputs]:
        for group in self._free:
            size = self._groups[group]
            yield from self._until_accepted(group, [1, size // 2, size - 1])
            yield from self._until_accepted(group, [2 * size + 3, 2 * size])
        together = {axis: size for group, size in self._free.items() for axis in group}
        if len(self._free) > 1:
            yield from _resized(self._example, together, self._generator)
        for group, size in self._groups.items():
            # Axes that can change together can perhaps also differ, as two lengths may.
            if len(group) == 1 and group[0] in together and group not in self._free:
                yield from self._until_accepted(group, [size + 2])

    def _until_accepted(self, group: tuple[_Axis, ...], sizes: list[int]) -> Iterator[Inputs]:
        self.was_accepted = False
        for size in dict.fromkeys(sizes):
            if size > 0 and size not in (self._groups[group], self._free.get(group)):
                for inputs in _resized(self._example, dict.fromkeys(group, size), self._generator):
                    yield inputs
                    if self.was_accepted:
                        return


def _groups(shapes: Sequence[Sequence[int]]) -> list[tuple[_Axis, ...]]:
    """Axes of one size that may have to change together, the likeliest first."""
    axes = [(index, axis) for index, shape in enumerate(shapes) for axis in range(len(shape))]
    likenesses: list[Callable[[int, int], object]] = [
        lambda index, axis: axis,
        lambda index, axis: None,
        # The sides of a picture.
        lambda index, axis: axis >= 2 or axis + 2,
        lambda index, axis: len(shapes[index]) - axis,
        lambda index, axis: (index, axis),
    ]
    groups: dict[object, list[_Axis]] = defaultdict(list)
    for number, likeness in enumerate(likenesses):
        for index, axis in axes:
            groups[number, shapes[index][axis], likeness(index, axis)].append((index, axis))
    return list(dict.fromkeys(map(tuple, groups.values())))[:_MAX_GROUPS]


def _resized(
    example: Inputs, sizes: dict[_Axis, int], generator: torch.Generator
) -> Iterator[Inputs]:
    """Then, if it differs, with the lengths and indices that seem to refer to those sizes."""
    tensors = _dense_tensors(example)
    changes = {tensors[index].shape[axis]: size for (index, axis), size in sizes.items()}
    numbers = count()

    def resize(tensor: torch.Tensor) -> torch.Tensor:
        index, old = next(numbers), tensor
        for axis in range(tensor.dim()):
            if (index, axis) in sizes and tensor.shape[axis]:
                positions = torch.arange(sizes[index, axis], device=tensor.device)
                tensor = tensor.index_select(axis, positions % tensor.shape[axis])
        return tensor if tensor is old else _disturbed(tensor, generator)

    followed: list[object] = []

    def follow(leaf: Any) -> Any:
        if type(leaf) is int and leaf in changes:
            followed.append(leaf)
            return changes[leaf]
        if isinstance(leaf, torch.Tensor) and leaf.dtype == torch.int64 and leaf.numel():
            largest = int(leaf.max())
            for past in (0, 1):
                if largest + past in changes:
                    followed.append(leaf)
                    new = changes[largest + past] - past
                    return leaf.clamp(max=new).masked_fill(leaf == largest, new)
        return leaf

    resized = _with_tensors(example, resize)
    yield resized
    linked = mapped(resized, follow)
    if followed:
        yield linked


def other_values(example: Inputs) -> Iterator[Inputs]:
    """At least one. They lean each way, so that a branch on a sign or a norm goes both ways."""
    generator = _generator()

    def shuffled(tensor: torch.Tensor) -> torch.Tensor:
        order = torch.randperm(tensor.numel(), generator=generator).to(tensor.device)
        return _disturbed(tensor.reshape(-1)[order].view(tensor.shape), generator)

    def padded(tensor: torch.Tensor) -> torch.Tensor:
        if tensor.dim() and not _is_continuous(tensor):
            tensor = tensor.clone()
            tensor[..., tensor.shape[-1] - max(tensor.shape[-1] // 3, 1) :] = 0
        return tensor

    def real(change: Callable[[torch.Tensor], torch.Tensor]) -> Inputs:
        return _with_tensors(example, lambda t: change(t) if t.is_floating_point() else t)

    yield _with_tensors(example, shuffled)
    tensors = _dense_tensors(example)
    if any(each.is_floating_point() for each in tensors):
        yield real(lambda tensor: tensor.abs() * 8 + 1)
        yield real(lambda tensor: tensor.abs() * -3 - 0.5)
        yield real(lambda tensor: (_disturbed(tensor, generator) - 0.25) * -0.1)
    if not all(map(_is_continuous, tensors)):
        yield _with_tensors(example, padded)
    if tensors:
        yield _with_tensors(example, torch.zeros_like)


def _other_numbers(example: Inputs) -> Iterator[Inputs]:
    """With one plain number or flag changed at a time."""

    def swap(wanted: int, new: Any) -> Inputs:
        numbers = count()
        return mapped(example, lambda leaf: new if next(numbers) == wanted else leaf)

    changeable = [at for at in enumerate(held_in(example)) if type(at[1]) in (bool, int, float)]
    for position, old in changeable[:_MAX_NUMBERS]:
        if isinstance(old, bool):
            yield swap(position, not old)
        else:
            others = (old + 1, old - 1) if isinstance(old, int) else (old / 2, old * 2 + 0.5)
            yield from (swap(position, new) for new in others)


def _other_forms(example: Inputs) -> Iterator[Inputs]:
    """With lists of other lengths, an argument left out, another rank and another dtype."""
    args, kwargs = example
    if any(type(each) is list and each for each in (*args, *kwargs.values())):
        for step in (1, -1):
            named = {key: _lengthened(each, step) for key, each in kwargs.items()}
            yield Inputs(tuple(_lengthened(each, step) for each in args), named)
    if len(args) > 1:
        yield Inputs(args[:-1], kwargs)
    for name in list(kwargs)[:_MAX_NUMBERS]:
        yield Inputs(args, {key: each for key, each in kwargs.items() if key != name})
    tensors = _dense_tensors(example)
    if tensors:
        yield _with_tensors(example, lambda tensor: torch.stack([tensor, tensor]))
    if any(each.dtype == torch.float32 for each in tensors):
        yield _with_tensors(example, lambda t: t.double() if t.dtype == torch.float32 else t)


def _lengthened(value: Any, step: int) -> Any:
    return (value + value[-1:])[: len(value) + step] if type(value) is list else value


def _disturbed(tensor: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """Other values from the same range. Masks, indices and counts stay as they are."""
    if not _is_continuous(tensor):
        return tensor
    low, high = float(tensor.min()), float(tensor.max())
    noise = torch.rand(tensor.shape, generator=generator).to(tensor)
    return (tensor + low + noise * (high - low)) / 2


def _generator() -> torch.Generator:
    generator = torch.Generator()
    generator.manual_seed(0)
    return generator


def _is_continuous(tensor: torch.Tensor) -> bool:
    if not tensor.is_floating_point():
        return False
    values = tensor.detach().float()
    return bool(torch.isfinite(values).all() and (values != values.round()).any())


def _is_dense(leaf: Any) -> bool:
    return isinstance(leaf, torch.Tensor) and leaf.layout == torch.strided and not leaf.is_quantized


def _dense_tensors(example: Inputs) -> list[torch.Tensor]:
    return list(filter(_is_dense, held_in(example)))


def _with_tensors(example: Inputs, change: Callable[[torch.Tensor], torch.Tensor]) -> Inputs:
    def apply(leaf: Any) -> Any:
        if not _is_dense(leaf):
            return leaf
        return change(leaf.detach()).detach().requires_grad_(leaf.requires_grad)

    return mapped(example, apply)
