"""Compiled functions, written again in Python so that they can be followed like the model's code.

Nothing here is ever run. It is only evaluated, so any value may be residual.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

import torch

_NOTHING: Any = object()


def contains(items: Any, wanted: Any) -> bool:
    found = False
    for item in items:
        found = found or (item is wanted if wanted is None else bool(item == wanted))
    return found


def first(items: Any, *default: Any) -> Any:
    for item in items:
        return item
    if not default:
        raise StopIteration
    return default[0]


def index(items: Any, wanted: Any) -> int:
    for position, item in enumerate(items):
        if item == wanted:
            return position
    raise ValueError("the value is not in the sequence")


def count(items: Any, wanted: Any) -> int:
    return sum(1 for item in items if item == wanted)


def remove(items: Any, wanted: Any) -> None:
    del items[index(items, wanted)]


def sort(items: Any, key: Any = None, reverse: bool = False) -> None:
    items[:] = sorted_(items, key=key, reverse=reverse)


def sorted_(items: Any, key: Any = None, reverse: bool = False) -> Any:
    items = list(items)
    keys = items if key is None else [key(item) for item in items]
    values = torch.tensor(keys, dtype=torch.float64)
    order = values.sort(stable=True, descending=reverse).indices
    return [items[int(order[position])] for position in range(len(items))]


def at_each_index(items: Any, method: str, wanted: int, args: Any) -> Any:
    """An operation on a static sequence at a residual index: one arm for each item."""
    wanted = wanted + len(items) if wanted < 0 else wanted
    for position in range(len(items)):
        if wanted == position:
            return getattr(items, method)(position, *args)
    raise IndexError("index out of range")


def compare_sequences(relation: Any, a: Any, b: Any) -> Any:
    if relation in (operator.eq, operator.ne):
        equal = len(a) == len(b)
        for x, y in zip(a, b):  # noqa: B905
            equal = equal and bool(x == y)
        return equal if relation is operator.eq else not equal
    for x, y in zip(a, b):  # noqa: B905
        if x != y:
            return relation(x, y)
    return relation(len(a), len(b))


def sum_(items: Any, start: Any = 0) -> Any:
    for item in items:
        start = start + item
    return start


def product(items: Any, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def any_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_(items: Any) -> bool:
    return not any_(not item for item in items)


def extreme(beats: Any, items: Any, key: Any = None, default: Any = _NOTHING) -> Any:
    best = best_key = _NOTHING
    for item in items:
        item_key = item if key is None else key(item)
        if best is _NOTHING or beats(item_key, best_key):
            best, best_key = item, item_key
    if best is _NOTHING and default is _NOTHING:
        raise ValueError("the sequence is empty")
    return default if best is _NOTHING else best


def reduce(function: Any, items: Any, result: Any = _NOTHING) -> Any:
    for item in items:
        result = item if result is _NOTHING else function(result, item)
    return result


def accumulate(items: Any, func: Any = operator.add, initial: Any = None) -> Iterator[Any]:
    if initial is not None:
        yield initial
    for item in items:
        initial = item if initial is None else func(initial, item)
        yield initial


def map_(function: Any, *iterables: Any) -> Iterator[Any]:
    if len(iterables) == 1:
        return (function(item) for item in iterables[0])
    return (function(*items) for items in zip(*iterables))  # noqa: B905


def filter_(function: Any, items: Any) -> Iterator[Any]:
    return (item for item in items if (item if function is None else function(item)))


def enumerate_(iterable: Any, start: int = 0) -> Iterator[Any]:
    for item in iterable:
        yield start, item
        start += 1


def chain(iterables: Any) -> Iterator[Any]:
    for items in iterables:
        yield from items


def cartesian_product(first: Any, *others: Any) -> Iterator[Any]:
    for item in first:
        if others:
            yield from ((item, *rest) for rest in cartesian_product(*others))
        else:
            yield (item,)


def transposed(rows: Any, width: int) -> Any:
    """`zip(*rows)`."""
    return [tuple(row[column] for row in rows) for column in range(width)] if rows else []


def get_items(owner: Any, keys: Any) -> Any:
    found = tuple(owner[key] for key in keys)
    return found if len(found) > 1 else found[0]


def get_attributes(owner: Any, paths: Any) -> Any:
    found = tuple(reduce(getattr, path.split("."), owner) for path in paths)
    return found if len(found) > 1 else found[0]


def divmod_(a: Any, b: Any) -> Any:
    return a // b, a % b


def is_integer(value: float) -> bool:
    return value == int(value)


def tensor_of_tensors(data: Any, exact: bool) -> torch.Tensor:
    """`torch.tensor` reads a tensor in its data as one number."""
    if isinstance(data, torch.Tensor):
        return data.detach().reshape([])
    if isinstance(data, (list, tuple)):
        return torch.stack([tensor_of_tensors(item, exact) for item in data])
    return torch.tensor(data, dtype=torch.float64 if exact and isinstance(data, float) else None)


def call_module(module: Any, before: Any, after: Any, args: Any, kwargs: Any) -> Any:
    """Each hook comes with whether it takes keyword arguments."""
    for hook, with_kwargs in before:
        changed = hook(module, args, kwargs) if with_kwargs else hook(module, args)
        if changed is not None and with_kwargs:
            args, kwargs = changed
        elif changed is not None:
            args = changed if isinstance(changed, tuple) else (changed,)
    result = module.forward(*args, **kwargs)
    for hook, with_kwargs in after:
        changed = hook(module, args, kwargs, result) if with_kwargs else hook(module, args, result)
        result = result if changed is None else changed
    return result


class FunctionContext:
    """The `ctx` of a `torch.autograd.Function` whose backward pass will never run."""

    def __init__(self, count: int) -> None:
        self.needs_input_grad = (False,) * count

    def save_for_backward(self, *_: Any) -> None:
        pass

    save_for_forward = mark_dirty = mark_non_differentiable = save_for_backward
    set_materialize_grads = save_for_backward


class ProgressBar:
    def __init__(self, iterable: Any) -> None:
        self.iterable = iterable

    def __iter__(self) -> Any:
        return self.iterable

    def __enter__(self) -> Any:
        return self

    def _ignore(self, *_: Any, **__: Any) -> None:
        pass

    __exit__ = update = set_description = set_postfix = refresh = write = close = _ignore


def float_limits(dtype: torch.dtype) -> Any:
    if dtype == torch.float32:
        return torch.finfo(torch.float32)
    if dtype == torch.float16:
        return torch.finfo(torch.float16)
    if dtype == torch.bfloat16:
        return torch.finfo(torch.bfloat16)
    if dtype == torch.float64:
        return torch.finfo(torch.float64)
    raise TypeError("torch.finfo() needs a floating point dtype")


def check(condition: Any, message: Any = "an assertion failed") -> None:
    if not condition:
        raise AssertionError(message() if callable(message) else message)


def broadcast_shapes(*shapes: Any) -> Any:
    return sum((torch.zeros(shape) for shape in shapes), torch.zeros([])).shape
