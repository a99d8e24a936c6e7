"""Merges what the two arms of a branch leave behind.

Values of one type share a variable, which each arm assigns. Any others become variants, so a merge
never fails and never changes a type.
"""

from __future__ import annotations

import torch

from . import caches
from .errors import Unsupported
from .evaluation import PREFIX, Evaluation, Path, quoted
from .heap import Slots, read
from .program import Statement, Variable
from .spelling import (
    argument,
    common_rank,
    common_type,
    list_type,
    negation,
    samples_as,
    type_of,
)
from .values import (
    ABSENT,
    CONTENTS,
    SCALAR_TYPES,
    Items,
    Spilled,
    Symbol,
    Value,
    Variants,
    class_of,
    is_dynamic_list,
    is_tensor,
    remake,
    same,
)

_MOST_OPTIONS = 8


class Merger:
    def __init__(self, ev: Evaluation, condition: Symbol, then: Path, otherwise: Path) -> None:
        self._ev = ev
        self._condition = condition
        self._paths = then, otherwise
        # Holds the operands too, so that their identities stay taken.
        self._merged: dict[tuple[int, int], tuple[Value, Value, Value]] = {}

    def merge_all(self, a: Value, b: Value) -> Value:
        """Merges the heaps of the arms, and gives the merge of their values `a` and `b`."""
        first, second = (path.changes for path in self._paths)
        merged = []
        for identity, (container, _) in (first | second).items():
            sides = [c[identity][1] if identity in c else read(container) for c in (first, second)]
            merged.append((container, self._merge_slots(*sides)))
        value = self._merge(a, b)
        for container, slots in merged:
            self._ev.heap.write(container, slots)
        return value

    def _merge_slots(self, a: Slots, b: Slots) -> Slots:
        if (CONTENTS in a) != (CONTENTS in b):
            a, b = (self._as_cache(a, b, 0), b) if CONTENTS in b else (a, self._as_cache(b, a, 1))
        return {key: self._merge(a.get(key, ABSENT), b.get(key, ABSENT)) for key in _keys(a, b)}

    def _as_cache(self, slots: Slots, other: Slots, side: int) -> Slots:
        with self._ev.trial(self._paths[side].examples) as path:
            cache = caches.from_entries(self._ev, slots, other[CONTENTS])
        self._paths[side].block += path.block
        return {CONTENTS: cache}

    def _merge(self, a: Value, b: Value) -> Value:
        if same(a, b):
            return a
        if (id(a), id(b)) not in self._merged:
            self._merged[id(a), id(b)] = self._merge_alternatives(a, b), a, b
        return self._merged[id(a), id(b)][0]

    def _merge_alternatives(self, a: Value, b: Value) -> Value:
        others = self._alternatives(b, 1)
        merged = []
        for condition, value in self._alternatives(a, 0):
            for index, (other_condition, other) in enumerate(others):
                if (joined := self._join(value, other)) is not NotImplemented:
                    for original in (value, other):
                        # Whatever else refers to a list that was copied now finds the copy.
                        if type(original) is list and original is not joined:
                            original[:] = [Spilled(joined)]
                    merged.append((condition, other_condition, joined))
                    del others[index]
                    break
            else:
                merged.append((condition, False, value))
        merged += [(False, condition, value) for condition, value in others]
        if len(merged) == 1:
            return merged[0][2]
        return Variants([(self._merge(first, second), value) for first, second, value in merged])

    def _alternatives(self, value: Value, side: int) -> list[tuple[Value, Value]]:
        value = self._ev.resolve(value, self._paths[side])
        return list(value.alternatives) if type(value) is Variants else [(True, value)]

    def _join(self, a: Value, b: Value) -> Value:
        """One value for both, neither of which has variants at its top."""
        ev = self._ev
        if same(a, b):
            return a
        if type(a) is bool and type(b) is bool:
            return self._condition if a else negation(ev, self._condition)
        cls = class_of(a)
        if all(is_tensor(v) and issubclass(v.cls, torch.Tensor) for v in (a, b)):
            return self._share(a, b, "Tensor", cls if cls is b.cls else None)
        if cls is not class_of(b):
            return NotImplemented
        if Symbol in (type(a), type(b)) or (cls in SCALAR_TYPES and cls is not str):
            if any(isinstance(v, list) and not self._is_unshared(v) for v in (a, b)):
                return NotImplemented
        elif isinstance(a, tuple) or (self._is_unshared(a) and self._is_unshared(b)):
            if len(a) == len(b):
                return ev.heap.new(remake(a, list(map(self._merge, a, b))))
            if isinstance(a, tuple):
                return NotImplemented
        else:
            return NotImplemented
        types = [
            list_type(ev, v) if isinstance(v, (list, tuple)) else type_of(ev, v) for v in (a, b)
        ]
        type_ = common_type(*types)
        if type_ is None or "?" in type_:
            return NotImplemented
        try:
            return self._share(a, b, type_, cls)
        except Unsupported:
            return NotImplemented

    def _is_unshared(self, value: Value) -> bool:
        """Whether `value` is a list that an arm made, so that a copy can take its place."""
        return type(value) is Items or (
            type(value) is list and self._ev.heap.is_newer(value, self._paths[0].epoch)
        )

    def _share(self, a: Value, b: Value, type_: str, cls: type | None) -> Symbol:
        ev = self._ev
        texts = [argument(ev, value, type_) for value in (a, b)]
        dependence = ev.dependence(self._condition.text + "".join(texts))
        samples: dict[int, Value] = {}
        sides = list(zip(self._paths, (a, b), strict=True))
        taken = self._condition.samples
        for truth, (path, value) in zip((True, False), sides, strict=True):
            for example, sample in samples_as(value, type_, path.examples).items():
                if example not in samples or bool(taken.get(example)) is truth:
                    samples[example] = sample
        hint = next((v.variable.hint for v in (a, b) if type(v) is Symbol), "")
        variable = ev.program.variable(type_, hint)
        rank = self._common_rank(a, b, variable) if type_ == "Tensor" else common_rank(ev, (a, b))
        symbol = ev.symbol(variable, samples, dependence, cls, rank)
        for path, text in zip(self._paths, texts, strict=True):
            path.block.append(Statement(text, (variable,)))
        if not is_dynamic_list(symbol):
            self._describe(symbol, a, b)
        return symbol

    def _common_rank(self, a: Symbol, b: Symbol, shared: Variable) -> int | None:
        """A tensor of which nothing is known is held to the other's rank, which the code keeps."""
        for path, tensor, other in zip(self._paths, (a, b), (b, a), strict=True):
            if not tensor.samples and tensor.rank is None and other.rank is not None:
                message = quoted(f"{PREFIX}no example shows a tensor of this rank here")
                text = f"assert {tensor.text}.dim() == {other.rank}, {message}"
                path.block.append(Statement(text, location=self._ev.location(), protects=shared))
                self._ev.relied_on.add("ranks")
                return other.rank
        return a.rank if a.rank == b.rank else None

    def _describe(self, symbol: Symbol, a: Value, b: Value) -> None:
        options = [value.options if type(value) is Symbol else (value,) for value in (a, b)]
        if all(options) and len(options[0] + options[1]) <= _MOST_OPTIONS:
            symbol.options = tuple(dict.fromkeys(options[0] + options[1]))
        # If one arm gives False, a true result shows that the other arm ran, and gave True.
        for constant, other, arm in ((a, b, False), (b, a, True)):
            if type(constant) is bool:
                symbol.implies[not constant] = [(self._condition, arm), (other, not constant)]


def _keys(a: Slots, b: Slots) -> list[Value]:
    """The keys of both, in an order that keeps the order of each as far as they agree."""
    keys: list[Value] = []
    rest = iter(b)
    for key in a:
        if key in b:
            for other in rest:
                if other == key:
                    break
                keys += [] if other in a else [other]
        keys.append(key)
    return list(dict.fromkeys([*keys, *b]))
