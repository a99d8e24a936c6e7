"""Subscripts of a tensor, in the steps that eager mode takes.

TorchScript's own differ for masks of several dimensions, for lists and for scalar tensors. So the
integers, slices and None make a view first, and the tensors then index that.
"""

from __future__ import annotations

import operator

import torch

from . import arrays, constructors, iteration, operations, scalars, schemas, sequences, tensors
from .errors import Unsupported
from .evaluation import Evaluation
from .operations import Operation
from .samples import samples_of
from .spelling import argument, python_scalar, type_of
from .values import Symbol, Value, is_dynamic_list, is_numpy, is_tensor

_EVERYTHING = slice(None)
_SQUEEZED = "{0}.reshape({0}.size()[max({0}.dim() - {1}.dim(), 0):])"


def get(ev: Evaluation, tensor: Symbol, index: Value) -> Value:
    view, indices = _split(ev, tensor, index)
    if indices is None:
        return view
    if type(indices) is list and sum(map(is_tensor, indices)) == 1:
        return _subscript(ev, view, [_EVERYTHING if entry is None else entry for entry in indices])
    return schemas.call_function(ev, torch.ops.aten.index, [view, indices], {})


def put(ev: Evaluation, tensor: Symbol, index: Value, value: Value) -> None:
    value = python_scalar(ev.plain(value))
    view, indices = _split(ev, tensor, index)
    if indices is None:
        ev.relied_on.add("ranks")
        if is_tensor(value) and (None in (value.rank, view.rank) or value.rank > view.rank):
            value = _without_leading_ones(ev, value, view)
        schemas.call_method(ev, view, "copy_" if is_tensor(value) else "fill_", value)
    else:
        if not is_tensor(value):
            value = schemas.call_method(ev, view, "new_full", [], value)
        schemas.call_function(ev, torch.ops.aten.index_put_, [view, indices, value], {})
    tensor.dependence = max(tensor.dependence, view.dependence)


def _without_leading_ones(ev: Evaluation, value: Symbol, view: Symbol) -> Value:
    """Eager mode drops the dimensions of size 1 that `value` has too many, and broadcasts."""

    def eager(source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return source.reshape(source.shape[max(source.dim() - target.dim(), 0) :])

    spelling = _SQUEEZED.format(value.text, view.text)
    return operations.apply(ev, Operation("reshape", eager, [value, view], {}, [spelling]))


def _split(ev: Evaluation, tensor: Symbol, index: Value) -> tuple[Symbol, Value]:
    """The view that the basic indices select, and any others: a tensor or None for each axis."""
    if is_dynamic_list(index := ev.plain(index)) and index.type == "List[Tensor]":
        return tensor, index
    entries = [_entry(ev, entry) for entry in _entries(ev, index)]
    if not any(map(is_tensor, entries)):
        return _subscript(ev, tensor, entries), None
    if any(entry is Ellipsis for entry in entries[:-1]):
        used = sum(_width(ev, entry) for entry in entries if entry is not None and entry is not ...)
        skipped = tensors.static_rank(ev, tensor, "an index after `...`") - used
        position = next(i for i, entry in enumerate(entries) if entry is Ellipsis)
        entries[position : position + 1] = [_EVERYTHING] * skipped
    basic: list[Value] = []
    indices: list[Value] = []
    for position, entry in enumerate(entries):
        if is_tensor(entry):
            basic += [_EVERYTHING] * (_width(ev, entry) if entries[position + 1 :] else 0)
            indices.append(entry)
        else:
            basic.append(entry)
            indices += [None] if entry is None or isinstance(entry, slice) else []
    while indices[-1] is None:
        indices.pop()
    while basic and isinstance(basic[-1], slice) and _is_everything(basic[-1]):
        basic.pop()
    return _subscript(ev, tensor, basic) if basic else tensor, indices


def _entries(ev: Evaluation, index: Value) -> list[Value]:
    if is_dynamic_list(index) and index.cls is not list:
        return sequences.static_items(ev, index)
    if isinstance(index, tuple):
        return list(index)
    # A short list counts as a tuple if it holds anything but numbers.
    is_tuple = isinstance(index, list) and len(index) < 32
    if is_tuple and not all(scalars.is_number(ev, ev.plain(item)) for item in index):
        return list(index)
    return [index]


def _entry(ev: Evaluation, entry: Value) -> Value:
    entry = python_scalar(iteration.as_list(ev, entry))
    if isinstance(entry, slice):
        return slice(*(_integer(ev, bound) for bound in (entry.start, entry.stop, entry.step)))
    if isinstance(entry, (list, tuple)) or is_dynamic_list(entry):
        dtype = torch.int64 if type(entry) is not Symbol and len(entry) == 0 else None
        return constructors.tensor(ev, entry, dtype=dtype)
    if is_numpy(entry, "ndarray"):
        entry = arrays.as_tensor(ev, entry)
    if is_tensor(entry) and not entry.samples:
        ev.guard(f"{entry.text}.dim() > 0", "this index is not a scalar", listed=False)
    elif is_tensor(entry) and not _is_mask(ev, entry):
        return (
            _integer(ev, entry)
            if ev.decide(scalars.equal(ev, tensors.rank(ev, entry), 0))
            else entry
        )
    if type_of(ev, entry) == "bool":
        raise Unsupported("TorchScript does not index a tensor with a bool")
    return entry


def _integer(ev: Evaluation, value: Value) -> Value:
    value = python_scalar(ev.plain(value))
    return tensors.number(ev, int, value) if is_tensor(value) else value


def _is_mask(ev: Evaluation, index: Symbol) -> bool:
    values = samples_of(index, ev.path.examples).values()
    if not values:
        raise Unsupported("no example shows whether this index is a mask")
    return next(iter(values)).dtype in (torch.bool, torch.uint8)


def _width(ev: Evaluation, entry: Value) -> int:
    """How many of the tensor's dimensions `entry` stands for."""
    is_mask = is_tensor(entry) and _is_mask(ev, entry)
    return tensors.static_rank(ev, entry, "a mask among other indices") if is_mask else 1


def _is_everything(entry: slice) -> bool:
    return entry.start is None and entry.stop is None and entry.step is None


def _subscript(ev: Evaluation, tensor: Symbol, entries: list[Value]) -> Symbol:
    def spelled(entry: Value) -> str:
        if isinstance(entry, slice):
            bounds = (entry.start, entry.stop, entry.step)
            return ":".join(
                "" if b is None else argument(ev, b) for b in bounds[: 2 + (bounds[2] is not None)]
            )
        return "..." if entry is Ellipsis else argument(ev, entry)

    if all(entry is Ellipsis for entry in entries):
        return tensor
    spelling = f"{tensor.text}[{', '.join(map(spelled, entries))}]"
    operation = Operation("[]", operator.getitem, [tensor, tuple(entries)], {}, [spelling])
    result: Symbol = operations.apply(ev, operation)
    return result
