"""How a repair is written and found."""

from __future__ import annotations

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast

from tslint.diagnostics import Fix
from tslint.infer.judging import Build
from tslint.infer.problems import Problem
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.units import Compiled, Unit
from tslint.project import Project
from tslint.repairs.uses import TooWidelyUsedError

_Derived = TypeVar("_Derived")


class Sighting(NamedTuple):
    problem: Problem
    unit: Unit


class Case(NamedTuple):
    """All that is known about one diagnostic's cause."""

    compiler: Compiler
    # Each time that it was met: in other uses, or in other shapes of the module.
    sightings: tuple[Sighting, ...]
    # The roots that reach it, as they were built.
    builds: tuple[Build, ...]
    # What the repairs of one file's diagnostics share. A global cache would keep old snapshots.
    memo: dict[object, Any]

    @property
    def project(self) -> Project:
        return self.compiler.program.project

    @property
    def compiled(self) -> Compiled | None:
        """The function in which it was first met, unless that was in a module or class."""
        unit = self.sightings[0].unit
        return unit if isinstance(unit, Compiled) else None

    def shared(self, derive: Callable[[Case], _Derived]) -> _Derived:
        """What depends on the builds alone. The cases of one set of roots come in a row."""
        key = tuple(build.unit for build in self.builds)
        if self.memo.get(derive, (None,))[0] != key:
            self.memo[derive] = key, derive(self)
        return cast(_Derived, self.memo[derive][1])


Repair = Callable[[Any, Case], Fix | Iterable[Fix | None] | None]
_Repair = TypeVar("_Repair", bound=Repair)
Turn = Literal["first", "usual", "last"]
_REPAIRS: dict[tuple[type, Turn], list[Repair]] = defaultdict(list)


def repair(*records: type, turn: Turn = "usual") -> Callable[[_Repair], _Repair]:
    """Register a function `(problem, case)` that gives a fix, several alternatives, or None.

    One whose turn is last is asked only if no other has a safe fix.
    """

    def register(function: _Repair) -> _Repair:
        for record in records:
            _REPAIRS[record, turn].append(function)
        return function

    return register


@cache
def _discover() -> None:
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)


def fixes_for(case: Case) -> tuple[Fix, ...]:
    """Every fix on offer, the one that a setting asks for and the safe ones first."""
    _discover()
    fixes = _offered(case, "first") + _offered(case, "usual")
    if all(fix.assumption and not fix.requested for fix in fixes):
        fixes += _offered(case, "last")
    return tuple(sorted(dict.fromkeys(fixes), key=lambda f: (not f.requested, bool(f.assumption))))


def _offered(case: Case, turn: Turn) -> list[Fix]:
    problem = case.sightings[0].problem
    fixes: list[Fix] = []
    for function in _REPAIRS[type(problem), turn]:
        with suppress(TooWidelyUsedError):
            made = function(problem, case)
            fixes += filter(None, [made] if isinstance(made, Fix) else list(made or ()))
    return fixes
