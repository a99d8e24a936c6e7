"""Iteration: a static iterable is unrolled, and any other becomes a residual loop."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence

import torch

from . import attributes, calls, containers, fixing, loops, scalars, sequences, subscripts, tensors
from .branches import branch, settle
from .errors import Raised, Unsupported
from .evaluation import Evaluation
from .loops import Step
from .program import walk
from .spelling import argument
from .values import ABSENT, Residual, Symbol, Unknown, Value, class_of, is_dynamic_list, is_tensor

# The executor takes quadratic time to optimise a long run of operations that write in place.
_LONGEST_UNROLLED_RANGE = 32


class Indexed(Residual):
    """An iterable of `item(0)` to `item(length - 1)`. A `limit` bounds a residual length."""

    def __init__(
        self, length: Value, item: Callable[[Value], Value], limit: int | None = None
    ) -> None:
        self.length = length
        self.item = item
        self.limit = limit


class Generator(Residual):
    """A generator that has not started. It runs by handing each item to its consumer.

    That keeps the order of effects, and lets it yield from a residual branch or loop.
    """

    def __init__(self, ev: Evaluation, produce: Callable[[Callable[[Value], Value]], None]) -> None:
        self.produce = produce
        self.state = ev.heap.new({})
        """Once it has run, "rest" is what is left of it."""
        ev.heap.new(self)


class Cursor:
    """A native iterator that can be wound back. Native code can use it too."""

    def __init__(self, ev: Evaluation, source: Iterator[Value]) -> None:
        self._ev = ev
        self._source = source
        self._items: list[Value] = []
        self._state = ev.heap.new({"position": 0})
        ev.heap.new(self)

    def __iter__(self) -> Cursor:
        return self

    def __next__(self) -> Value:
        position = fixing.static(self._ev, self._state["position"], "an iterator")
        if position == len(self._items):
            self._ev.step()
            self._items.append(next(self._source))
        self._ev.heap.set(self._state, "position", position + 1)
        return self._items[position]


class _Stop(BaseException):
    """The consumer of a generator has left its loop."""


def for_each(ev: Evaluation, iterable: Value, step: Step) -> None:
    """`step` gets each item, and says whether the loop has ended. It then ignores the rest."""

    def run() -> None:
        source = source_of(ev, iterable)
        if type(source) is Generator:
            _drive(ev, source, step)
        elif type(source) is Indexed:
            changes = ev.container_changes
            _loop(ev, source, step)
            if (
                is_dynamic_list(items := ev.resolve(iterable))
                and items.cls is list
                and ev.container_changes != changes
            ):
                same = scalars.equal(ev, sequences.length(ev, items), source.length)
                ev.guard(
                    argument(ev, same), "a list keeps its length while it is iterated", listed=False
                )
        elif type(source) is range and len(source) > _LONGEST_UNROLLED_RANGE:
            _loop(ev, indexed(ev, source), step)
        else:
            for item in source:
                if ev.resolve(step(item)) is True:
                    break
                if ev.resolve(source) is not source:
                    raise Unsupported("this list changes length, by the call, while it is iterated")

    settle(ev, run)


def source_of(ev: Evaluation, iterable: Value) -> Value:
    """A generator, an `Indexed`, or something static that Python can iterate."""
    value = ev.plain(iterable)
    if type(value) is Generator:
        return source_of(ev, value.state["rest"]) if value.state else value
    if type(value) in (Indexed, Cursor, range):
        return value
    if is_dynamic_list(value):
        return Indexed(sequences.length(ev, value), functools.partial(sequences.item, ev, value))
    if is_tensor(value):
        return Indexed(tensors.size(ev, value, 0), functools.partial(subscripts.get, ev, value))
    if isinstance(value, Residual):
        if class_of(value) is str:
            return fixing.static(ev, value, "iterating a string")
        raise Raised(TypeError(f"'{class_of(value).__name__}' object is not iterable"))
    if attributes.is_written_in_python(value, "__iter__"):
        result = calls.call_special(ev, "__iter__", value)
        return _by_next(ev, value) if result is value else source_of(ev, result)
    if isinstance(value, dict):
        containers.settle_keys(ev, value)
        return list(value)
    if not hasattr(type(value), "__iter__") and attributes.is_written_in_python(value, "__len__"):
        return Indexed(length(ev, value), lambda i: calls.call_special(ev, "__getitem__", value, i))
    if isinstance(value, Iterator):
        raise Unsupported("an iterator is kept from one call for the next", "keep a counter")
    calls.natively(iter, value)
    return value


def indexed_range(ev: Evaluation, start: Value, stop: Value, step: Value) -> Indexed:
    def compute(a: Value, sign: str, b: Value) -> Value:
        return scalars.binary(ev, sign, a, b)

    span = compute(stop, "-", start)
    if type(step) is not int or step != 1:
        span = compute(0, "-", compute(compute(start, "-", stop), "//", step))
    count = (
        max(span, 0)
        if type(span) is int
        else scalars.compute(ev, "max({}, {})", "int", max, span, 0)
    )
    return Indexed(count, lambda index: compute(compute(index, "*", step), "+", start))


def collect(ev: Evaluation, iterable: Value) -> Value:
    """A new list of the items. Its length may be residual."""

    def run() -> Value:
        value = ev.plain(iterable)
        if is_dynamic_list(value):
            return sequences.copy(ev, value, list)
        result = ev.heap.new([])
        if type(value) in (list, tuple, range):
            result += value
        else:
            for_each(ev, value, functools.partial(containers.append, ev, result))
        return ev.resolve(result)

    return settle(ev, run)


def as_list(ev: Evaluation, value: Value) -> Value:
    """`value`, as a list if it is a range."""
    return collect(ev, value) if type(value := ev.plain(value)) in (Indexed, range) else value


def reusable(ev: Evaluation, iterable: Value) -> Value:
    """The source of `iterable`, with a generator run to its end, so that a step can be repeated."""
    source = source_of(ev, iterable)
    if type(source) is Generator:
        items = collect(ev, source)
        ev.heap.set(source.state, "rest", Cursor(ev, iter(items)) if type(items) is list else items)
        return source_of(ev, source)
    return source


def items(ev: Evaluation, iterable: Value, purpose: str) -> list[Value]:
    source = reusable(ev, iterable)
    if type(source) is not Indexed:
        return list(source)
    return [source.item(index) for index in range(fixing.static(ev, source.length, purpose))]


def unpack(ev: Evaluation, value: Value, count: int, star: int | None) -> Sequence[Value]:
    """The values for `count` targets. The one at `star` gets a list."""

    def run() -> tuple[Value, ...]:
        plain = ev.plain(value)
        if star is None and is_dynamic_list(plain):
            return sequences.unpacked(ev, plain, count)
        source = reusable(ev, plain)
        if star is None and type(source) is Indexed:
            if not ev.decide(scalars.equal(ev, source.length, count)):
                raise Raised(ValueError(f"expected {count} values to unpack"))
            return tuple(source.item(index) for index in range(count))
        found = ev.plain(collect(ev, source))
        after = 0 if star is None else count - star - 1
        if is_dynamic_list(found):
            pick = functools.partial(sequences.item, ev, found)
            enough = scalars.compare(ev, ">=", sequences.length(ev, found), count - 1)
            scalars.require(ev, enough, "not enough values to unpack")
        elif len(found) != count if star is None else len(found) < count - 1:
            raise Raised(ValueError(f"expected {count} values to unpack, got {len(found)}"))
        else:
            pick = found.__getitem__
        if star is None:
            return tuple(found)
        rest = ev.heap.new(pick(slice(star, -after or None)))
        return (*map(pick, range(star)), rest, *map(pick, range(-after, 0)))

    result: Sequence[Value] = settle(ev, run)
    return result


def length(ev: Evaluation, value: Value) -> Value:
    def run() -> Value:
        plain = ev.plain(value)
        if type(plain) is Indexed:
            return plain.length
        if is_tensor(plain):
            return tensors.size(ev, plain, 0)
        if type(plain) is Symbol and plain.cls in (list, tuple, torch.Size, dict):
            return sequences.length(ev, plain)
        if type(plain) is Symbol and plain.cls is str:
            # TorchScript counts bytes.
            ev.guard(f"all([ord(c) < 128 for c in {plain.text}])", "a string is ASCII")
            return sequences.length(ev, plain)
        if attributes.is_written_in_python(plain, "__len__"):
            return calls.call_special(ev, "__len__", plain)
        if isinstance(plain, dict):
            containers.settle_keys(ev, plain, ordered=False)
        if isinstance(plain, Residual):
            plain = fixing.static(ev, plain, "`len`") if class_of(plain) is str else 0
        return calls.natively(len, plain)

    return settle(ev, run)


def indexed(ev: Evaluation, source: Value) -> Indexed:
    """Any reusable source as an `Indexed`. A static one can only be indexed statically."""
    if type(source) is Indexed:
        return source
    if type(source) is range:
        return indexed_range(ev, source.start, source.stop, source.step)
    listed = list(source)
    return Indexed(len(listed), listed.__getitem__, limit=len(listed))


def _loop(ev: Evaluation, source: Indexed, step: Step) -> None:
    count = ev.resolve(source.length)
    is_short = type(count) is int and (count <= _LONGEST_UNROLLED_RANGE or ev.path.replaying)
    if source.limit is None and not is_short:
        if (failure := _try_residual_loop(ev, source, step, count)) is None:
            return
        try:
            count = fixing.static(ev, count, f"the length of this loop (in which {failure.reason})")
        except Unsupported:
            raise failure from None
    for index in range(count if type(count) is int else source.limit or 0):
        body = functools.partial(lambda i: step(source.item(i)), index)
        is_due = scalars.compare(ev, "<", index, count)
        if ev.resolve(branch(ev, is_due, body, lambda: True)) is True:
            break


def _try_residual_loop(
    ev: Evaluation, source: Indexed, step: Step, count: Value
) -> Unsupported | None:
    """A loop of static length is kept only where that loses nothing against unrolling it."""
    with ev.samples.undone() as keep_samples, ev.trial() as path:
        path.could_unroll = type(count) is int
        try:
            loops.dynamic_loop(ev, count, lambda index: step(source.item(index)))
        except Unsupported as unsupported:
            return unsupported
        if path.could_unroll and any(s.gives_up or s.fixes for s in walk(path.block)):
            return Unsupported("a step needs its index")
        keep_samples()
    ev.adopt(path)
    return None


def _drive(ev: Evaluation, generator: Generator, step: Step) -> None:
    path = ev.path
    stop = _Stop()
    endings = []

    def consume(item: Value) -> None:
        endings.append(ends := ev.resolve(step(item)))
        if ends is True and ev.path is path:
            raise stop

    depth = len(ev.stack)
    try:
        generator.produce(consume)
    except _Stop as raised:
        if raised is not stop:
            raise
        del ev.stack[depth:]
    is_spent = all(ends is False or ends is None for ends in endings)
    rest = () if is_spent else Unknown("a generator is resumed after a loop has left it")
    ev.heap.set(generator.state, "rest", rest)


def _by_next(ev: Evaluation, iterator: Value) -> Cursor:
    def advance() -> Value:
        try:
            return calls.call_special(ev, "__next__", iterator)
        except Raised as raised:
            if isinstance(raised.error, StopIteration):
                return ABSENT
            raise

    def produce() -> Iterator[Value]:
        while (item := advance()) is not ABSENT:
            yield item

    return Cursor(ev, produce())
