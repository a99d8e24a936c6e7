"""What compiling leaves behind, for the rules to read."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tslint.infer import types
from tslint.infer.problems import Problem, stops_compiler
from tslint.infer.python import values as eager
from tslint.infer.script.overloads import Overload
from tslint.infer.script.values import Call, Origin, Typed, Value
from tslint.infer.types import Type
from tslint.syntax.sites import Site

if TYPE_CHECKING:
    from tslint.infer.tensors.facts import Inferred

_Node = TypeVar("_Node", bound=ast.AST)


class Unit:
    """Something that is compiled once: a function, a class, or a module of one type."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        # What it brings into the compilation, and where it first does.
        self.reaches: dict[Unit, Site] = {}
        # Filled in when the rules first run on it.
        self.findings: list[Any] | None = None

    @property
    def errors(self) -> list[Problem]:
        return list(filter(stops_compiler, self.problems))

    def closure(self) -> Iterator[tuple[Unit, tuple[Site, ...]]]:
        """Itself and all that it reaches, each with the sites that lead there."""
        paths: dict[Unit, tuple[Site, ...]] = {self: ()}
        pending: list[Unit] = [self]
        for unit in pending:
            yield unit, paths[unit]
            for reached, site in unit.reaches.items():
                if reached not in paths:
                    paths[reached] = (*paths[unit], site)
                    pending.append(reached)


class Conversion(NamedTuple):
    """A value that the compiler silently turns into another type, outside a call."""

    site: Site
    value: Typed
    to: Type
    # The earlier binding of the variable, or the return annotation, that asks for it.
    because: Site


class Compiled(Unit):
    """One function, or one method for one type of module or one class."""

    def __init__(self, function: eager.Function, receiver: Type | None) -> None:
        super().__init__()
        # As it is called. The source that is compiled is that of `function.original`.
        self.function = function
        self.site = function.original.site
        self.receiver = receiver
        self.overload = Overload((), types.UNKNOWN)
        self.result_origin: Origin | None = None
        self.finished = False
        # Only what the compiler gets to is here. In an unrolled loop, the last round's values.
        self.values: dict[ast.AST, Value] = {}
        self.statements: dict[ast.stmt, None] = {}
        self.calls: dict[ast.AST, Call] = {}
        # Each place at which it uses another unit.
        self.uses: list[tuple[Unit, Site]] = []
        # What it has taken types from, in code that the compiler may not get to.
        self.reaches_in_doubt: set[Unit] = set()
        self.conversions: list[Conversion] = []
        # A module's class can be named only if the model has an instance of it. Each such name,
        # with the problem that it is otherwise.
        self.named_classes: list[tuple[eager.Class | eager.External, Problem]] = []
        # Filled in by `infer.tensors`, when a rule first asks.
        self.dtypes: Inferred | None = None
        # How it compiles with other types for its parameters, as far as repairs have asked.
        self.trials: dict[object, Compiled] = {}

    def nodes(self, kind: type[_Node]) -> Sequence[_Node]:
        """The statements or expressions of one class that the compiler got to."""
        return self._by_class.get(kind, ())

    @cached_property
    def _by_class(self) -> dict[type, list[Any]]:
        found: dict[type, list[Any]] = {}
        for node in (*self.statements, *self.values):
            found.setdefault(type(node), []).append(node)
        return found

    def callee(self, call: Call) -> Compiled | None:
        """The compiled function that one of its calls runs."""
        matched = call.match and call.match.overload
        units = (each for each in self.reaches if isinstance(each, Compiled))
        return next((each for each in units if each.overload is matched), None)

    def typed(self, node: ast.AST) -> Typed | None:
        """The value of an expression, an assigned name or a parameter, if it has a type."""
        value = self.values.get(node)
        return value if isinstance(value, Typed) else None

    def type_of(self, node: ast.AST) -> Type:
        value = self.typed(node)
        return value.type if value else types.UNKNOWN
