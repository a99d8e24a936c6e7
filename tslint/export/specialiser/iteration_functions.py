"""The built-in functions that make or consume iterables, on residual values."""

from __future__ import annotations

import functools
import itertools

import torch

from . import (
    arrays,
    calls,
    fixing,
    iteration,
    prelude,
    scalars,
    schemas,
    sequences,
)
from .branches import settle
from .errors import Raised, Unsupported
from .evaluation import Evaluation
from .iteration import Cursor, Indexed
from .registry import handles
from .spelling import python_scalar, type_of
from .values import (
    Shape,
    Value,
    is_dynamic_list,
    is_static,
    is_tensor,
    remake,
)


@handles(sorted)
def _sorted(ev: Evaluation, items: Value, key: Value = None, reverse: Value = False) -> Value:
    listed = ev.plain(iteration.collect(ev, iteration.reusable(ev, items)))
    if type(listed) is list:
        keys = listed if key is None else [calls.call(ev, key, [item], {}) for item in listed]
        firsts = [k[0] if isinstance(k, tuple) and k else k for k in keys]
        if is_static(keys) or (is_static(firsts) and len(set(firsts)) == len(firsts)):
            order = calls.natively(sorted, range(len(keys)), key=keys.__getitem__, reverse=reverse)
            return ev.heap.new([listed[position] for position in order])
    return calls.call(ev, prelude.sorted_, [listed, key, reverse], {})


@handles(range)
def _range(ev: Evaluation, *bounds: Value) -> Value:
    numbers = [python_scalar(ev.plain(bound)) for bound in bounds]
    if is_static(numbers):
        return calls.natively(range, *numbers)
    if any(type_of(ev, number) == "float" for number in numbers):
        raise Raised(TypeError("'float' object cannot be interpreted as an integer"))
    numbers = [calls.call(ev, int, [number], {}) for number in numbers]
    start, stop, step = (0, *numbers, 1) if len(numbers) == 1 else (*numbers, 1)[:3]
    return iteration.indexed_range(ev, start, stop, step)


@handles(enumerate)
def _enumerate(ev: Evaluation, iterable: Value, start: Value = 0) -> Value:
    source = iteration.source_of(ev, iterable)
    if type(source) is not Indexed:
        return calls.call(ev, prelude.enumerate_, [source, start], {})

    def pair(index: Value) -> Value:
        return scalars.binary(ev, "+", index, start), source.item(index)

    return Indexed(source.length, pair, source.limit)


@handles(zip)
def _zip(ev: Evaluation, *iterables: Value, strict: Value = False) -> Value:
    sources = [iteration.reusable(ev, iterable) for iterable in iterables]
    if Indexed not in map(type, sources):
        return Cursor(ev, zip(*sources, strict=strict))
    parts = [iteration.indexed(ev, source) for source in sources]
    for part in parts[1:] if strict else ():
        scalars.require(ev, scalars.equal(ev, part.length, parts[0].length), "lengths differ")
    length = calls.call(ev, min, [[part.length for part in parts]], {})
    limit = min((part.limit for part in parts if part.limit is not None), default=None)
    return Indexed(length, lambda index: tuple(part.item(index) for part in parts), limit)


@handles(map)
def _map(ev: Evaluation, function: Value, *iterables: Value) -> Value:
    if len(iterables) == 1 and type(source := iteration.source_of(ev, iterables[0])) is Indexed:
        return Indexed(
            source.length, lambda i: calls.call(ev, function, [source.item(i)], {}), source.limit
        )
    return calls.call(ev, prelude.map_, [function, *iterables], {})


@handles(reversed)
def _reversed(ev: Evaluation, items: Value) -> Value:
    if is_tensor(items := ev.plain(items)):
        return arrays.like(items, schemas.call_method(ev, items, "flip", [0]))
    source = iteration.reusable(ev, items)
    if type(source) is not Indexed:
        return source[::-1] if type(source) is range else Cursor(ev, reversed(list(source)))
    last = scalars.binary(ev, "-", source.length, 1)
    return Indexed(source.length, lambda index: source.item(scalars.binary(ev, "-", last, index)))


@handles(itertools.product)
def _product(ev: Evaluation, *iterables: Value, repeat: int = 1) -> Value:
    pools = [iteration.collect(ev, iterable) for iterable in iterables] * repeat
    return calls.call(ev, prelude.cartesian_product, pools, {}) if pools else NotImplemented


def _rearranging(function: Value, ev: Evaluation, *args: Value, **kwargs: Value) -> Value:
    """A function that moves items about without looking at them."""
    name = f"`{function.__name__}`"
    count = len(args) if function is itertools.zip_longest else 1
    sources = [iteration.reusable(ev, arg) for arg in args[:count]]
    listed = [iteration.items(ev, s, name) if type(s) is Indexed else s for s in sources]
    return Cursor(ev, function(*listed, *fixing.static(ev, args[count:], name), **kwargs))


_function: Value
for _function in (
    iter,
    itertools.zip_longest,
    itertools.islice,
    itertools.cycle,
    itertools.pairwise,
    itertools.combinations,
    itertools.permutations,
):
    handles(_function)(functools.partial(_rearranging, _function))


@handles(next)
def _next(ev: Evaluation, iterator: Value, *default: Value) -> Value:
    if type(source := iteration.reusable(ev, iterator)) is Indexed:
        raise Unsupported("`next` is used on an iterator whose length depends on the call")
    return calls.natively(next, source if type(source) is Cursor else iter(source), *default)


@handles(tuple)
def _tuple(ev: Evaluation, items: Value = ()) -> Value:
    return _as_tuple(ev, tuple, items)


@handles(torch.Size)
def _size(ev: Evaluation, items: Value = ()) -> Value:
    return _as_tuple(ev, torch.Size, items)


def _as_tuple(ev: Evaluation, cls: type, items: Value) -> Value:
    def convert() -> Value:
        plain = ev.plain(listed)
        if is_dynamic_list(plain):
            return sequences.copy(ev, plain, cls)
        if cls is tuple:
            return tuple(plain)
        return remake(Shape(), [calls.call(ev, int, [item], {}) for item in plain])

    listed = iteration.collect(ev, items)
    return settle(ev, convert)
