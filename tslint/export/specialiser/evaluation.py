"""The state of one pass over the model: the path being followed, and the code written so far."""

from __future__ import annotations

import contextlib
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch

from tslint.export.findings import Location, Note

from .errors import Restart, Undecided, Unsupported
from .heap import Changes, Heap
from .program import REFERENCE, Block, Program, Statement, Variable
from .records import RecordType
from .samples import SampleJournal
from .values import (
    ABSENT,
    CONTENTS,
    SCALAR_TYPES,
    Dependence,
    Spilled,
    Symbol,
    Unknown,
    Value,
    Variants,
    map_leaves,
)
from .weights import Weights

if TYPE_CHECKING:
    from .frames import Frame

PREFIX = "tslint export: "
"""Starts the message of every error that an archive raises and eager mode does not."""
_LIBRARIES = (os.path.dirname(torch.__file__) + os.sep, os.path.dirname(__file__) + os.sep)
_CLASSES = {name: cls for cls, name in SCALAR_TYPES.items()} | {"Tensor": torch.Tensor}
_MOST_STEPS = 2_000_000


@dataclass
class Assumptions:
    """What a pass takes for granted. One that finds it false withdraws it, and restarts."""

    keeps_unseen_parameters: bool = False
    lists_hold_records: bool = True
    """Whether a residual list may hold dicts and objects, and None in place of a tensor."""
    record_types: dict[str, RecordType] = field(default_factory=dict)
    lists_keep_rank: bool = True
    residual_arrays: set[Location | None] = field(default_factory=set)
    """The lines whose NumPy arrays get values of the call later on."""
    reshaped_weights: set[int] = field(default_factory=set)


@dataclass
class Path:
    """One way through the code, and what is known on it."""

    examples: tuple[int, ...]
    """The example calls that come this way or, if none is `reached`, one that stands in."""
    reached: bool = True
    reached_depth: int = 0
    """How many calls were in progress where the examples left this path."""
    is_repeated: bool = False
    """It is the body of a residual loop, and the samples are those of the first step."""
    could_unroll: bool = False
    """It is in a residual loop of static length, which should not branch on its index."""
    replaying: bool = False
    """Only the samples matter: the code is thrown away, and conditions follow the example."""
    block: Block = field(default_factory=list)
    known: dict[int, Value] = field(default_factory=dict)
    """By number, the variables whose value the conditions on this path have settled."""
    computed: dict[str, Symbol] = field(default_factory=dict)
    epoch: int = 0
    changes: Changes = field(default_factory=dict)


class Evaluation:
    def __init__(self, model: torch.nn.Module, assumptions: Assumptions) -> None:
        self.assumptions = assumptions
        self.training = model.training
        self.program = Program()
        self.heap = Heap(self.stop_holding_records)
        self.samples = SampleJournal()
        self.symbols: weakref.WeakValueDictionary[int, Symbol] = weakref.WeakValueDictionary()
        self.weights = Weights(self, model)
        self.path = Path(())
        self.stack: list[Frame] = []
        self.relied_on: set[object] = {None}
        """Which of "ranks", "training" and the order of a dict (by identity) have mattered."""
        self._guards: list[tuple[Statement, object]] = []
        self.custom_gradients: list[Note] = []
        self.on_write: dict[object, Callable[[], None]] = {}
        """By the memory of a sample, what has to be done if that tensor is written to."""
        self.tensor_attributes: set[str] = set()
        self.catching: tuple[Any, ...] = ()
        """The exceptions that the `try` statements in progress catch."""
        self.last_return: tuple[Location, ...] = ()
        self.array_origins: dict[int, Location | None] = {}
        """By identity, where the call made each static NumPy array."""
        self.steps = 0
        self.container_changes = 0

    @contextlib.contextmanager
    def trial(self, examples: Sequence[int] | None = None, replay: bool = False) -> Iterator[Path]:
        """Follows a side path for `examples`, then undoes it. The path keeps what it did."""
        outer = self.path
        examples = outer.examples if examples is None else tuple(examples)
        self.path = path = Path(
            examples or outer.examples[:1],
            reached=outer.reached and bool(examples),
            reached_depth=len(self.stack) if outer.reached else outer.reached_depth,
            is_repeated=outer.is_repeated,
            could_unroll=outer.could_unroll,
            replaying=outer.replaying or replay,
            known=outer.known.copy(),
            computed=outer.computed.copy(),
            epoch=self.heap.begin(),
        )
        depth = len(self.stack)
        try:
            with contextlib.nullcontext() if examples else self.samples.undone():
                yield path
        finally:
            path.changes = self.heap.undo()
            self.path = outer
            del self.stack[depth:]

    def adopt(self, path: Path) -> None:
        """Goes on from the end of a trial, as the only way forward."""
        self.path.block += path.block
        self.path.known, self.path.computed = path.known, path.computed
        for container, slots in path.changes.values():
            self.heap.write(container, slots)

    def forget_contents(self) -> None:
        """What was read from a residual container is stale once any changes: two may be one."""
        self.path.computed = {
            text: symbol
            for text, symbol in self.path.computed.items()
            if not text.startswith("len(") and "[" not in text and " in " not in text
        }

    def stop_holding_records(self) -> None:
        self.assumptions.lists_hold_records = False
        raise Restart

    def step(self, cost: int = 1) -> None:
        self.steps += cost
        if self.steps > _MOST_STEPS:
            raise Unsupported(
                f"following all paths takes more than {_MOST_STEPS:,} steps of Python"
            )

    def locations(self) -> tuple[Location, ...]:
        """The calls in progress, outermost first, without torch's own."""
        frames = [frame for frame in self.stack if not is_library(frame.file)] or self.stack[:1]
        return tuple(Location(frame.file, frame.line) for frame in frames) or self.last_return

    def location(self) -> Location | None:
        for frame in reversed(self.stack):
            if not is_library(frame.file):
                return Location(frame.file, frame.line)
        return None

    def emit(self, text: str, *targets: Variable, **details: Any) -> None:
        self.path.block.append(Statement(text, targets, location=self.location(), **details))

    def symbol(
        self,
        variable: Variable,
        samples: dict[int, Any],
        dependence: Dependence,
        cls: type | None = None,
        rank: int | None = None,
    ) -> Symbol:
        cls = cls or _CLASSES.get(variable.type) or (dict if variable.type[0] == "D" else list)
        if cls in (list, dict) and not self.assumptions.lists_keep_rank:
            rank = None
        self.symbols[variable.number] = symbol = Symbol(variable, cls, samples, dependence, rank)
        return symbol

    def define(
        self,
        text: str,
        type_: str,
        samples: dict[int, Any],
        cls: type | None = None,
        rank: int | None = None,
        **details: Any,
    ) -> Symbol:
        """A new variable that holds the expression `text`."""
        symbol = self.symbol(
            self.program.variable(type_), samples, self.dependence(text), cls, rank
        )
        self.emit(text, symbol.variable, **details)
        return symbol

    def operands(self, text: str) -> list[Symbol]:
        return [self.symbols[int(number)] for number in dict.fromkeys(REFERENCE.findall(text))]

    def dependence(self, text: str) -> Dependence:
        return max((s.dependence for s in self.operands(text)), default=Dependence.WEIGHTS)

    def guard(
        self, condition: str, assumption: str, listed: bool = True, needed_for: object = None
    ) -> None:
        """Makes the archive raise unless `condition` holds. `assumption` says that in words."""
        location = self.location()
        where = f" ({os.path.basename(location.file)}:{location.line})" if location else ""
        message = f"{PREFIX}this archive was made for calls where {assumption}{where}"
        text = f"assert {condition}, {quoted(message)}"
        self.emit(text, effect=True, fixes=Note(assumption, location) if listed else None)
        self._guards.append((self.path.block[-1], needed_for))

    def drop_needless_guards(self) -> None:
        for guard, needed_for in self._guards:
            guard.effect = needed_for in self.relied_on

    def assume(self, symbol: Symbol, value: Value) -> None:
        if symbol.variable.number not in self.path.known:
            self.path.known[symbol.variable.number] = value
            for other, implied in symbol.implies.get(value, ()):
                self.assume(other, implied)

    def decide(self, condition: Symbol | bool) -> bool:
        """The truth of `condition`. The step that asks must have had no effect yet."""
        known = self.resolve(condition)
        if type(known) is not Symbol:
            return bool(known)
        if self.path.replaying and known.samples:
            return bool(known.samples.get(self.path.examples[0], *list(known.samples.values())[:1]))
        raise Undecided(known)

    def resolve(self, value: Value, path: Path | None = None) -> Value:
        """`value`, as far as the path has settled it."""
        cls = type(value)
        known = (path or self.path).known
        if cls is Symbol:
            return known.get(value.variable.number, value)
        if cls is Variants:
            left = [a for a in value.alternatives if known.get(a[0].variable.number) is not False]
            left = [a for a in left if known.get(a[0].variable.number)] or left
            if len(left) == 1:
                return self.resolve(left[0][1], path)
            return Variants(left) if 0 < len(left) < len(value.alternatives) else value
        if issubclass(cls, list):
            first = list.__getitem__(value, slice(1))
            if first and type(first[0]) is Spilled:
                return self.resolve(first[0].value, path)
        elif issubclass(cls, dict):
            if dict.__contains__(value, CONTENTS):
                return self.resolve(dict.__getitem__(value, CONTENTS), path)
        elif issubclass(cls, torch.Tensor):
            return self.weights.symbol(value)
        return value

    def choose(self, value: Value) -> Value:
        """`value`, decided among its variants."""
        while type(value := self.resolve(value)) is Variants:
            condition, first = value.alternatives[0]
            value = first if self.decide(condition) else _without_first(value)
        return value

    def plain(self, value: Value) -> Value:
        """`value`, decided among its variants and fit for use."""
        if type(value := self.choose(value)) is Unknown:
            value.escape()
        return value

    def plain_throughout(self, value: Value) -> Value:
        def of_leaf(leaf: Value) -> Value:
            chosen = self.plain(leaf)
            return leaf if chosen is leaf else map_leaves(of_leaf, chosen)

        return map_leaves(of_leaf, value)

    def present(self, value: Value) -> Value:
        """`value`, decided only as to whether it is `ABSENT`."""
        if type(value := self.resolve(value)) is Variants:
            for condition, alternative in value.alternatives:
                if alternative is ABSENT:
                    if self.decide(condition):
                        return ABSENT
                    return self.resolve(_without(value, condition))
        return value


def is_library(file: str) -> bool:
    return file.startswith(_LIBRARIES)


def quoted(text: str) -> str:
    """A string literal, in the ASCII that an archive can hold."""
    printable = "".join(c if " " <= c <= "~" else " " if c.isspace() else "?" for c in text)
    return '"' + printable.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _without_first(value: Variants) -> Value:
    return _without(value, value.alternatives[0][0])


def _without(value: Variants, condition: Symbol) -> Value:
    rest = [alternative for alternative in value.alternatives if alternative[0] is not condition]
    return rest[0][1] if len(rest) == 1 else Variants(rest)
