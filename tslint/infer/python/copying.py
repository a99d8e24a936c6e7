"""Modules that one call builds again from the same arguments, as in a loop over blocks.

Copying the first is many times cheaper than running its constructor again.
"""

from __future__ import annotations

from collections.abc import Hashable

from tslint.infer.python import arrays
from tslint.infer.python.values import (
    Arguments,
    Bound,
    Class,
    Const,
    Entries,
    Instance,
    Items,
    Partial,
    Slot,
    Unknown,
    Value,
)

_MUTABLE = frozenset({Instance, Items, Entries})
_COMPOUND = _MUTABLE | {Partial}
# Copies of copies double with each level of a tree. A module of more parts is built once in a run.
MAX_REPEATED = 2_500
_MAX_COPIED = 20_000


class TooLargeError(Exception):
    """A value has more parts than are worth copying."""


class _UnrepeatableError(Exception):
    """An argument is an object of its own, which a copy of the module must not share."""


def call_key(cls: Class, arguments: Arguments) -> Hashable | None:
    """Equal for calls that must build equal modules; None if that cannot be told."""
    try:
        return cls, _of_arguments(arguments, 0)
    except _UnrepeatableError:
        return None


def _of_arguments(arguments: Arguments, depth: int) -> Hashable:
    positional, keywords, site, *more = arguments
    values = [_of_value(value, depth) for value in (*positional, *keywords.values())]
    return site.node, *more, *keywords, *values


def _of_value(value: Value, depth: int) -> Hashable:
    if type(value) is Const:
        # A literal is where a wrong type is mended, and `1 == True` must not merge two.
        return value.value, type(value.value), value.site and value.site.node
    if type(value) is Unknown and not value.equality:
        # Tests of either are guessed alike.
        return Unknown, value.kind, value.parameter, value.reason == arrays.NUMBER
    if type(value) not in _COMPOUND:
        return value
    if isinstance(value, Partial) and depth < 3:
        return _of_value(value.function, depth + 1), _of_arguments(value.arguments, depth + 1)
    if isinstance(value, Items) and depth < 3:
        items = (_of_value(item, depth + 1) for item in value.items)
        return value.kind, value.exact, value.cls, *items
    if isinstance(value, Entries) and depth < 3:
        items = (_of_value(item, depth + 1) for _, item in value.entries.values())
        return value.exact, *value.entries, *items
    raise _UnrepeatableError


def template(instance: Instance) -> Instance | None:
    """A copy to make further ones from, unless the module is too large for that."""
    copies: dict[object, Value] = {}
    try:
        copy = copy_of(instance, copies)
    except TooLargeError:
        return None
    return copy if len(copies) <= MAX_REPEATED else None


def copy_of(instance: Instance, copies: dict[object, Value]) -> Instance:
    """A copy that shares nothing mutable with the original."""
    copy = copies[instance] = Instance(
        instance.cls,
        instance.site,
        instance.is_module,
        attributes := instance.attributes.copy(),
        instance.arguments,
        instance.open,
        instance.called,
        instance.scripted,
        instance.layer,
        instance.hooks,
        instance.parametrizations,
        instance.loaders,
        instance.tags.copy(),
    )
    for name, (value, site, kind) in instance.attributes.items():
        if type(value) in _MUTABLE or type(value) is Bound:
            attributes[name] = Slot(copied(value, copies), site, kind)
    return copy


def copied(value: Value, copies: dict[object, Value]) -> Value:
    if value in copies:
        return copies[value]
    if len(copies) > _MAX_COPIED:
        raise TooLargeError
    if isinstance(value, Bound):
        return Bound(value.function, copies.get(value.receiver, value.receiver))
    if isinstance(value, Instance):
        return copy_of(value, copies)
    if isinstance(value, Items):
        items = copies[value] = Items(value.kind, [], value.exact, value.cls)
        items.items += [copied(item, copies) for item in value.items]
        return items
    if isinstance(value, Entries):
        table = copies[value] = Entries({}, value.exact)
        table.entries = {k: (key, copied(item, copies)) for k, (key, item) in value.entries.items()}
        return table
    return value
