"""A journal of changes to Python objects, so that a path can be evaluated and then undone.

Local variables, attributes, globals and containers all change through it. It is also what leaves
the model as it was.
"""

from __future__ import annotations

import collections
import itertools
import types
from collections.abc import Callable
from dataclasses import dataclass, field

from .errors import Unsupported
from .values import ABSENT, CONTENTS, Items, Spilled, Unknown, Value, is_numpy, same

Slots = dict[Value, Value]
Changes = dict[int, tuple[Value, Slots]]
"""By identity, each object that changed, and what it then held."""


@dataclass
class _Level:
    epoch: int
    saved: Changes = field(default_factory=dict)


class Heap:
    def __init__(self, on_frozen_write: Callable[[], None]) -> None:
        self._on_frozen_write = on_frozen_write
        self._frozen: dict[int, Value] = {}
        self._watched: dict[int, tuple[Value, list[Callable[[], None]]]] = {}
        self._epochs = itertools.count(1)
        self._levels: list[_Level] = []
        # Only a younger object reuses an identity, so a stale entry errs on the safe side.
        self._births: dict[int, int] = {}

    def new(self, value: Value) -> Value:
        """Records that `value` has just been made: no other path can see it change."""
        self._births[id(value)] = self._levels[-1].epoch
        if type(value).__dictoffset__ and not isinstance(value, type):
            self._births[id(object.__getattribute__(value, "__dict__"))] = self._levels[-1].epoch
        return value

    def is_newer(self, value: Value, epoch: int) -> bool:
        return self._births.get(id(value), 0) >= epoch

    def freeze(self, value: Value) -> Value:
        """A copy of `value` exists that would not see it change."""
        container = getattr(value, "__dict__", value)
        self._frozen[id(container)] = container
        return value

    def watch(self, container: Value, on_write: Callable[[], None]) -> None:
        """`on_write` is called before each change, but for those that it makes itself."""
        self._watched.setdefault(id(container), (container, []))[1].append(on_write)

    @property
    def epoch(self) -> int:
        return self._levels[-1].epoch

    def touch(self, container: Value) -> None:
        """To be called before `container` changes."""
        if id(container) in self._frozen:
            self._on_frozen_write()
        if id(container) in self._watched:
            watched, self._watched = self._watched, {}
            try:
                for on_write in watched[id(container)][1]:
                    on_write()
            finally:
                self._watched = watched
        level = self._levels[-1]
        if not isinstance(container, (dict, list)) and is_numpy(
            getattr(container, "base", None), "ndarray"
        ):
            container = container.base
        if id(container) not in level.saved and not self.is_newer(container, level.epoch):
            level.saved[id(container)] = container, read(container)

    def set(self, mapping: dict[Value, Value], key: Value, value: Value) -> None:
        self.touch(mapping)
        if value is ABSENT:
            mapping.pop(key, None)
        else:
            mapping[key] = value

    def write(self, container: Value, slots: Slots) -> None:
        self.touch(container)
        _write(container, slots)

    def begin(self) -> int:
        self._levels.append(_Level(next(self._epochs)))
        return self._levels[-1].epoch

    def undo(self) -> Changes:
        """Undoes all since the matching `begin`."""
        changes = {}
        for identity, (container, before) in self._levels.pop().saved.items():
            after = read(container)
            if list(before) != list(after) or not all(map(same, before.values(), after.values())):
                changes[identity] = container, after
            # Even what is the same may now be a symbol in place of the model's tensor.
            _write(container, before)
        return changes


def is_container(value: Value) -> bool:
    return isinstance(value, (list, dict, set, collections.deque)) or is_numpy(value, "ndarray")


def read(container: Value) -> Slots:
    if isinstance(container, dict):
        return dict(_mapping_class(container).items(container))
    if isinstance(container, list):
        items = Items(list.__iter__(container))
        return {CONTENTS: items[0].value if items and type(items[0]) is Spilled else items}
    if isinstance(container, type):
        return dict(vars(container))
    if isinstance(container, types.CellType):
        return {} if container == types.CellType() else {CONTENTS: container.cell_contents}
    if isinstance(container, set):
        return {CONTENTS: frozenset(container)}
    if isinstance(container, collections.deque):
        return {CONTENTS: Items(container)}
    return {CONTENTS: container.tobytes()}


def _write(container: Value, slots: Slots) -> None:
    contents = slots.get(CONTENTS)
    if isinstance(container, dict):
        _write_mapping(container, slots)
    elif isinstance(container, list):
        items = contents if type(contents) is Items else [Spilled(contents)]
        list.__setitem__(container, slice(None), items)
    elif isinstance(container, type):
        for name in vars(container).keys() - slots.keys():
            delattr(container, name)
        for name, value in slots.items():
            if vars(container).get(name, ABSENT) is not value:
                setattr(container, name, value)
    elif isinstance(container, types.CellType):
        container.cell_contents = contents
    elif type(contents) is frozenset or type(contents) is Items:
        container.clear()
        (container.update if isinstance(container, set) else container.extend)(contents)
    elif type(contents) is bytes:
        if contents != container.tobytes():  # it may be read-only
            container.flat = type(container)(container.size, container.dtype, contents)
    elif type(contents) is Unknown:
        contents.escape()
    else:
        kind = type(container).__name__
        raise Unsupported(f"what a {kind} holds depends on the call", "use a list or a tensor")


def _write_mapping(mapping: dict[Value, Value], slots: Slots) -> None:
    cls = _mapping_class(mapping)
    if list(cls.keys(mapping)) != list(slots):  # which would upset an iteration in progress
        cls.clear(mapping)
    for key, value in slots.items():
        cls.__setitem__(mapping, key, value)


def _mapping_class(mapping: dict[Value, Value]) -> Value:
    """The built-in class whose methods reach the entries, whatever a subclass overrides."""
    return collections.OrderedDict if isinstance(mapping, collections.OrderedDict) else dict
