"""The concrete run of the examples, beside the symbolic one."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from .values import Symbol, Value, map_leaves


class NoSample(Exception):
    """The value was computed on a path that no example takes, and the stand-in failed there."""


def sample(value: Value, example: int) -> Any:
    """What `value` is in an example call or, if that never computes it, in another."""

    def of_leaf(leaf: Value) -> Any:
        if type(leaf) is not Symbol:
            return leaf
        if not leaf.samples:
            raise NoSample
        return leaf.samples[example if example in leaf.samples else next(iter(leaf.samples))]

    return map_leaves(of_leaf, value)


def samples_of(value: Value, examples: Iterable[int]) -> dict[int, Any]:
    try:
        return {example: sample(value, example) for example in examples}
    except NoSample:
        return {}


class SampleJournal:
    """Undoes in-place changes to samples: those of a trial run, and all to the model's weights."""

    def __init__(self) -> None:
        self._levels: list[list[Callable[[], object]]] = []
        self._borrowed: set[object] = set()

    def borrow(self, tensor: torch.Tensor) -> torch.Tensor:
        """A sample that shares the memory of a weight, which may be too large to copy."""
        self._borrowed.add(storage_of(tensor))
        return tensor.detach()

    @contextlib.contextmanager
    def undone(self) -> Iterator[Callable[[], None]]:
        """Gives a function that hands the changes so far to the enclosing level, to keep them."""

        def keep() -> None:
            self._levels[-2] += self._levels[-1]
            self._levels[-1].clear()

        self._levels.append([])
        try:
            yield keep
        finally:
            with torch.no_grad():
                for undo in reversed(self._levels.pop()):
                    undo()

    def save(self, target: Any) -> None:
        """To be called before `target` changes in place."""
        if isinstance(target, list):
            items = target.copy()
            self._levels[-1].append(lambda: target.__setitem__(slice(None), items))
        elif isinstance(target, dict):
            entries = target.copy()
            self._levels[-1] += [lambda: target.update(entries), target.clear]
        elif len(self._levels) > 1 or storage_of(target) in self._borrowed:
            view, values = target.data, target.detach().clone()
            self._levels[-1].append(lambda: _restore(target, view, values))


def _restore(target: torch.Tensor, view: torch.Tensor, values: torch.Tensor) -> None:
    if not torch.equal(view, values):
        view.copy_(values)
    target.data = view


def storage_of(tensor: torch.Tensor) -> object:
    """Equal for tensors that share memory, and never for others."""
    is_dense = tensor.layout == torch.strided and not tensor.is_nested
    return StorageWeakRef(tensor.untyped_storage()) if is_dense else object()  # type: ignore[no-untyped-call]
