"""Values that are carried from one run of a body to the next.

The body is that of a loop or, for a model's state, a whole call. It is evaluated again and again,
and each slot that it changes gets a template: the narrowest description of all that the slot has
held. Once no template widens, the body's code is right for every run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import torch

from . import caches, records, scalars, sharing
from .branches import examples_where
from .evaluation import Evaluation, Path
from .heap import Slots, read
from .program import Variable
from .spelling import (
    argument,
    common_rank,
    common_type,
    holds_tensors,
    list_type,
    samples_as,
    type_of,
)
from .values import (
    ABSENT,
    CONTENTS,
    SCALAR_TYPES,
    Dependence,
    Items,
    Marker,
    Residual,
    Symbol,
    Unknown,
    Value,
    Variants,
    class_of,
    is_static,
    remake,
    same,
)

_MOST_OPTIONS = 6


@dataclass(eq=False)
class Fixed:
    value: Value


@dataclass(eq=False)
class Leaf:
    """Any value of one type. It waits in the variable `home`."""

    type: str
    cls: Value
    rank: int | None
    samples: dict[int, Value]
    home: Variable | None = None


@dataclass(eq=False)
class Record:
    """A tuple, or a container or an instance that each run makes anew, laid out like `model`."""

    model: Value
    parts: dict[Value, Template]


@dataclass(eq=False)
class OneOf:
    options: list[Template]
    tag: Leaf = field(default_factory=lambda: Leaf("int", int, None, {}))


@dataclass(eq=False)
class Lost:
    """Something that cannot be carried. The body may overwrite it, and must not use it."""

    value: Unknown


Template = Fixed | Leaf | Record | OneOf | Lost


class Carried:
    """The templates of all the slots that a body changes."""

    def __init__(self) -> None:
        self.containers: dict[int, Value] = {}
        self.templates: dict[tuple[int, Value], Template] = {}
        self.suspected: set[int] = set()
        self._shared: set[sharing.Group] = set()

    def forget(self, containers: set[int]) -> None:
        self.templates = {s: t for s, t in self.templates.items() if s[0] not in containers}

    def widen(self, ev: Evaluation, run: Path) -> set[int]:
        """Covers the state at the end of `run`. Gives the containers whose templates changed."""
        widened = set()
        for identity, (container, after) in run.changes.items():
            self.containers[identity] = container
            before = _comparable(read(container), after)
            for key in {**before, **after}:
                old = self.templates.get((identity, key)) or Fixed(before.get(key, ABSENT))
                new = _Widener(ev, run).widen(old, after.get(key, ABSENT))
                if new is not old:
                    self.templates[identity, key] = new
                    widened.add(identity)
        changes = run.changes.items()
        held = {(at, key): value for at, (_, after) in changes for key, value in after.items()}
        shared = sharing.groups(ev, held, run.epoch) - self._shared
        self._shared |= shared
        return widened | {identity for group in shared for identity, _ in group}

    def give_homes(self, home: Callable[[Leaf, tuple[int, Value], bool], Variable]) -> None:
        """`home` gets the leaf, its slot, and whether it is all that the slot holds."""
        for slot, template in self.templates.items():
            for leaf in _leaves(template):
                leaf.home = home(leaf, slot, leaf is template)

    def leaves(self) -> list[Leaf]:
        return [leaf for template in self.templates.values() for leaf in _leaves(template)]

    def load(self, ev: Evaluation) -> None:
        """Makes each slot hold what the homes hold."""
        slots = {identity: read(self.containers[identity]) for identity, _ in self.templates}
        for (identity, key), template in self.templates.items():
            slots[identity][key] = _load(ev, template, key if isinstance(key, str) else "")
        for identity, held in slots.items():
            held = {CONTENTS: held[CONTENTS]} if CONTENTS in held else held
            ev.heap.write(self.containers[identity], held)
        for group in self._shared:
            sharing.watch(ev, group, self.containers, ev.heap.epoch)

    def store(self, ev: Evaluation) -> None:
        """Makes the homes hold what each slot holds."""
        for (identity, key), template in self.templates.items():
            slots = read(self.containers[identity])
            is_cache = key is CONTENTS and key not in slots
            _store(ev, template, caches.Entries(slots) if is_cache else slots.get(key, ABSENT))


def _comparable(before: Slots, after: Slots) -> Slots:
    """A dict that has become a cache is one slot, and so are the entries that it had."""
    if CONTENTS in after and CONTENTS not in before:
        return {CONTENTS: caches.Entries(before)}
    return before


class _Widener:
    def __init__(self, ev: Evaluation, run: Path) -> None:
        self._ev = ev
        self._run = run

    def widen(self, template: Template, value: Value) -> Template:
        """`template` itself if it covers `value`."""
        if isinstance(template, Lost) or (type(template) is Fixed and same(template.value, value)):
            return template
        value = self._ev.resolve(value, self._run)
        if type(value) is Variants:
            for _, alternative in value.alternatives:
                template = self.widen(template, alternative)
            return template
        if type(value) is Unknown:
            return Lost(value)
        options = self._options(template)
        for index, option in enumerate(options):
            if (wider := self.widen_one(option, value)) is not None:
                if wider is option:
                    return template
                options[index] = wider
                break
        else:
            options.append(self._describe(value))
        if len(options) > _MOST_OPTIONS or isinstance(options[-1], Lost):
            return _lost(value)
        return options[0] if len(options) == 1 else OneOf(options)

    def widen_one(self, option: Template, value: Value) -> Template | None:
        """None if the two are of different kinds."""
        if isinstance(option, Fixed) and same(option.value, value):
            return option
        if type(value) is list and self._parts(value) is None:
            return None
        if isinstance(option, Fixed):
            if type(option.value) is caches.Entries:
                return self._leaf(value) if caches.is_cache(value) else None
            if id(getattr(option.value, "__dict__", option.value)) in self._run.changes:
                return None  # others may refer to it, and must see it change
            opened = self._open(self._ev.resolve(option.value))
            return opened and self.widen_one(opened, value)
        if isinstance(option, Record):
            parts = self._parts(value)
            if type(value) is type(option.model) or class_of(value) in (list, torch.Size):
                alike = class_of(value) is class_of(option.model)
                if alike and parts is not None and list(parts) == list(option.parts):
                    wider = {key: self.widen(option.parts[key], parts[key]) for key in parts}
                    return option if wider == option.parts else Record(option.model, wider)
            leaf = self._leaf(option.model) if isinstance(option.model, (list, tuple)) else None
            return leaf and self.widen_one(leaf, value)
        if isinstance(option, Leaf):
            if type(value) is caches.Entries:
                return option if option.cls is dict else None
            other = self._leaf(value)
            type_ = other and common_type(option.type, other.type)
            if other is None or not type_ or other.cls is not option.cls:
                return None
            ranks = {leaf.rank for leaf in (option, other) if holds_tensors(leaf.type)}
            rank = ranks.pop() if len(ranks) == 1 else None
            if (type_, rank) == (option.type, option.rank):
                return option
            return replace(option, type=type_, rank=rank)
        return None

    def _options(self, template: Template) -> list[Template]:
        if isinstance(template, OneOf):
            return list(template.options)
        if isinstance(template, Fixed) and type(template.value) is Variants:
            return [Fixed(value) for _, value in template.value.alternatives]
        return [template]

    def _describe(self, value: Value) -> Template:
        """A template for `value` alone, which refers to nothing that the run made."""
        if type(value) is Variants:
            first, *rest = (alternative for _, alternative in value.alternatives)
            template = self._describe(first)
            for alternative in rest:
                template = self.widen(template, alternative)
            return template
        if type(value := self._ev.resolve(value)) is Symbol:
            return self._leaf(value) or _lost(value)
        if (parts := self._parts(value)) is not None:
            return Record(value, {key: self._describe(part) for key, part in parts.items()})
        is_new = isinstance(value, Residual) or self._ev.heap.is_newer(value, self._run.epoch)
        if is_new and type(value) not in SCALAR_TYPES and not isinstance(value, Marker):
            return _lost(value)
        return Fixed(value) if type(value) is not slice or is_static(value) else _lost(value)

    def _open(self, value: Value) -> Template | None:
        """A template for the first value of a slot, which can widen to cover others."""
        if (parts := _parts(value)) is not None:
            return Record(value, {key: Fixed(part) for key, part in parts.items()})
        return None if type(value) is str else self._leaf(value)

    def _parts(self, value: Value) -> Slots | None:
        """An object from before the run keeps its identity, so it has no parts."""
        is_value = isinstance(value, (tuple, Items))
        return _parts(value) if is_value or self._ev.heap.is_newer(value, self._run.epoch) else None

    def _leaf(self, value: Value) -> Leaf | None:
        ev = self._ev
        value = ev.resolve(value)
        type_ = list_type(ev, value) if isinstance(value, (list, tuple)) else type_of(ev, value)
        if type_ is None:
            return None
        cls = torch.Tensor if issubclass(class_of(value), torch.Tensor) else class_of(value)
        samples = samples_as(value, type_, self._run.examples)
        return Leaf(type_, cls, common_rank(ev, value), samples)


def _lost(value: Value) -> Lost:
    if type(value) is Unknown:
        return Lost(value)
    kind = class_of(value).__name__
    return Lost(
        Unknown(
            f"a {kind} that TorchScript cannot type is kept from one step or call for the next",
            "keep tensors, numbers, or lists of one kind of them",
        )
    )


def _parts(value: Value) -> Slots | None:
    if isinstance(value, (tuple, list)):
        return dict(enumerate(value))
    return records.fields_of(value)


def _leaves(template: Template) -> Iterator[Leaf]:
    match template:
        case Leaf():
            yield template
        case Record(_, parts):
            for part in parts.values():
                yield from _leaves(part)
        case OneOf(options, tag):
            yield tag
            for option in options:
                yield from _leaves(option)


def _load(ev: Evaluation, template: Template, hint: str) -> Value:
    match template:
        case Fixed(value):
            return value
        case Lost(unknown):
            return unknown
        case Leaf():
            variable = ev.program.variable(template.type, hint)
            ev.emit(str(template.home), variable)
            samples = dict(template.samples)
            return ev.symbol(variable, samples, Dependence.DATA, template.cls, template.rank)
        case OneOf(options, tag):
            chosen = _load(ev, tag, "")
            conditions = [scalars.equal(ev, chosen, index) for index in range(len(options))]
            values = [_load(ev, option, hint) for option in options]
            return Variants(list(zip(conditions, values, strict=True)))
        case Record(model, parts):
            loaded = {key: _load(ev, part, hint) for key, part in parts.items()}
            if isinstance(model, (tuple, list)):
                return ev.heap.new(remake(model, list(loaded.values())))
            return ev.heap.new(records.rebuild(type(model), loaded))


def _store(ev: Evaluation, template: Template, value: Value, is_taken: bool = True) -> None:
    if isinstance(template, (Fixed, Lost)):
        return
    if ev.path.replaying:
        value = ev.choose(value)
    if type(value := ev.resolve(value)) is Variants:
        for condition, alternative in value.alternatives:
            with ev.trial(examples := examples_where(ev, condition)) as path:
                _store(ev, template, alternative, is_taken and bool(examples))
            ev.emit(f"if {condition.text}:", blocks=(path.block, []))
    elif isinstance(template, OneOf):
        # At this point every object is as good as new: the templates say which keep their identity.
        widener = _Widener(ev, Path(ev.path.examples))
        for index, option in enumerate(template.options):
            if widener.widen_one(option, value) is option:
                _store(ev, template.tag, index, is_taken)
                _store(ev, option, value, is_taken)
                return
        assert ev.path.replaying, "no template covers a carried value"
    elif isinstance(template, Record):
        for key, part in (_parts(value) or {}).items():
            _store(ev, template.parts[key], part, is_taken)
    else:
        assert template.home is not None
        if type(value) is caches.Entries:
            value = caches.from_entries(ev, value, template)
        value = ev.plain_throughout(value)
        ev.emit(argument(ev, value, template.type), template.home)
        samples = samples_as(value, template.type, ev.path.examples)
        template.samples = template.samples | samples if is_taken else template.samples or samples
