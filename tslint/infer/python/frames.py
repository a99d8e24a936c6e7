"""The state of one evaluation, and of each scope in it."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from tslint.infer.python.values import (
    FALSE,
    NONE,
    TRUE,
    Class,
    Const,
    Function,
    Instance,
    Items,
    Unknown,
    Value,
)
from tslint.syntax.sites import Site

if TYPE_CHECKING:
    from tslint.infer.python.namespaces import Namespace, Program

MAX_STEPS = 150_000
MAX_DEPTH = 48


class RaisedError(Exception):
    """The code raises here, or the evaluation has run out of steps."""


class Guess(NamedTuple):
    """How a condition that could not be worked out was taken."""

    test: Site
    outcome: bool
    parameter: str | None


@dataclass(slots=True, eq=False)
class Run:
    """One way through the code. Where a condition is unknown, it is taken to be `unknown_is`.

    What holds in the runs of both kinds is taken to hold always.
    """

    program: Program
    unknown_is: bool = True
    guesses: list[Guess] = field(default_factory=list)
    # What those guesses imply, so that a value tested twice answers the same.
    truths: dict[object, bool] = field(default_factory=dict)
    pinned: dict[Unknown, Value] = field(default_factory=dict)
    # What an example gives each of its targets, by the target's identity: arguments, then keywords.
    inputs: dict[int, list[Value]] = field(default_factory=dict)
    # A copy counts with all its parts.
    modules_built: int = 0
    # Modules as their constructors left them, by `copying.call_key`.
    built: dict[object, Instance] = field(default_factory=dict)
    # The keys of those that are too large to build again.
    too_large: set[object] = field(default_factory=set)
    # Whether it evaluates one of the project's examples, of which a real run may be known.
    is_example: bool = False
    # By class, which of the examples' real calls of its constructor was taken last.
    live_calls: dict[Class, int] = field(default_factory=dict)
    steps: int = MAX_STEPS
    # The calls in progress, each with its subject and the number of `decisions` when it began.
    calls: list[tuple[ast.AST, object, int]] = field(default_factory=list)
    decisions: int = 0
    # Counts all that would go otherwise in another run: decisions, what follows from them, limits.
    doubts: int = 0
    # Counts the calls that may have changed some object.
    writes: int = 0
    # Above zero inside a loop whose number of rounds is unknown.
    repeating: int = 0
    # What was handed to `torch.jit.script`, each with the functions that were running.
    scripted: list[tuple[Value, list[ast.AST]]] = field(default_factory=list)
    # Above zero inside the constructor of a module.
    constructing: int = 0
    # The globals that it has assigned, which other runs do not see.
    globals: dict[Namespace, dict[str, Value]] = field(default_factory=dict)
    # Whether a function has assigned one, after which one call may build different modules.
    has_rebound: bool = False

    def settled(self, value: Value) -> Value:
        """The value in the light of the guesses made so far."""
        if type(value) is not Unknown or value not in self.pinned:
            return value
        self.doubts += 1
        return self.pinned[value]

    def rebind(self, namespace: Namespace, name: str, value: Value) -> None:
        before = self.globals.get(namespace, {}).get(name) or namespace.lookup(name)
        if not (type(before) is Const and type(value) is Const and before.value is value.value):
            self.globals.setdefault(namespace, {})[name] = value
            self.has_rebound = True

    def assigned(self, namespace: Namespace, name: str) -> Value | None:
        """What this run has given a global."""
        value = self.globals[namespace].get(name) if namespace in self.globals else None
        self.doubts += value is not None
        return value

    def step(self) -> None:
        self.steps -= 1
        if self.steps < 0:
            raise RaisedError

    def enter(self, function: ast.AST, subject: Instance | None) -> None:
        """Begin a call. Recursion that only guesses keep going would never end, so it raises.

        Recursion that goes on to another `subject`, as down a model's layers, does end.
        """
        earlier = [count for node, on, count in self.calls if node is function and on is subject]
        self.calls.append((function, subject, self.decisions))
        if len(self.calls) > MAX_DEPTH or len({*earlier, self.decisions}) > 2:
            self.doubts += 1
            raise RaisedError

    def decide(
        self, value: Unknown, test: Site, forced: bool | None = None, wanted: bool | None = None
    ) -> bool:
        """The truth of an unknown value. `forced` is the only outcome that does not raise."""
        self.decisions += 1
        self.doubts += 1
        left, right, negated = value.equality or (value, value, False)
        key = (id(left), _identity(right)) if value.equality else id(value)
        if key not in self.truths:
            # A run that guesses true takes values to be present, and so not None.
            asks_for_none = isinstance(right, Const) and right.value is None
            chosen = wanted if forced is None else forced
            holds = self.unknown_is != asks_for_none if chosen is None else chosen != negated
            self.truths[key] = holds
            # The keys are identities, so their objects must stay alive.
            self.pinned.setdefault(value, value)
            if forced is None:
                self.guesses.append(Guess(test, holds != negated, value.parameter))
            if holds and isinstance(left, Unknown) and isinstance(right, Const):
                self.pinned[left] = Const(right.value)
        outcome = self.truths[key] != negated
        if value.kind is bool:
            self.pinned[value] = TRUE if outcome else FALSE
        return outcome


def _identity(value: Value) -> object:
    return repr(value.value) if isinstance(value, Const) else id(value)


@dataclass(slots=True, eq=False)
class Frame:
    """A scope: of a call, a class body, a comprehension or a top-level statement."""

    run: Run
    namespace: Namespace
    variables: dict[str, Value]
    parent: Frame | None = None
    function: Function | None = None
    # The class whose body this is.
    defining: Class | None = None
    # At the top level, only names bound above this row are visible.
    before: int | None = None
    result: Value = NONE
    yielded: Items | None = None
    # In a context manager: runs the block of the `with`.
    at_yield: Callable[[Value], None] | None = None
    # The names that are declared `global`.
    global_names: tuple[str, ...] = ()
    # In a top-level statement, the imports that were passed. Following one means parsing a file,
    # and a package's `__init__.py` can have hundreds under one `if`, so each waits to be read.
    imports: dict[str, Callable[[], Value | None]] | None = None

    def site(self, node: ast.AST) -> Site:
        return Site(self.namespace.source, node)

    def find(self, name: str) -> Value | None:
        """A local, an enclosing function's variable, or a global. Built-ins are not sought."""
        frame: Frame | None = self
        while frame:
            if name in frame.variables and (frame is self or not frame.defining):
                return frame.variables[name]
            if frame.imports and name in frame.imports:
                return frame.imports[name]()
            frame = frame.parent
        return self.run.assigned(self.namespace, name) or self.namespace.lookup(name, self.before)

    def mangled(self, name: str) -> str:
        """An attribute's real name: inside a class, Python renames a private one."""
        if name[:2] != "__" or name[-2:] == "__":
            return name
        cls = self.defining or (self.function and self.function.owner)
        return f"_{cls.name.lstrip('_')}{name}" if cls else name

    def closure(self) -> Frame:
        """The scope as a function defined in it sees it when it is called later."""
        outer = self
        while outer.defining and outer.parent:
            outer = outer.parent
        return outer if outer.before is None else self.namespace.frame

    def inner(self) -> Frame:
        return Frame(self.run, self.namespace, {}, self, self.function, before=self.before)
