"""How a rule is written and found."""

from __future__ import annotations

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tslint.diagnostics import Severity
from tslint.infer.problems import Problem
from tslint.infer.script.units import Compiled
from tslint.spans import Span
from tslint.syntax.sites import Site


class Finding(NamedTuple):
    """What a rule has to say."""

    message: str
    help: str | None = None
    # Other places, each with a phrase that reads well before "at file:row".
    related: tuple[tuple[str, Site | None], ...] = ()
    # Where to edit. A rule for a problem record leaves this out, to stand at the record's `at`.
    at: Site | Span | None = None
    # Findings of one rule with one cause make one diagnostic, which stands at the first of them.
    cause: Site | None = None
    # For the cases in which the rule's usual severity does not hold.
    severity: Severity | None = None
    # What a pattern rule has to tell `tslint.repairs`, if that may have a fix.
    record: Problem | None = None


class Rule(NamedTuple):
    code: str
    name: str
    severity: Severity
    check: Callable[..., Any]


Finder = Callable[[Compiled], Iterable[Problem]]
_Check = TypeVar("_Check", bound=Callable[..., Any])


class Registry(NamedTuple):
    # By the name of the problem record's class.
    wording: dict[str, Rule]
    # By the class of what they look at: a node or a unit.
    patterns: dict[type, list[Rule]]
    finders: list[Finder]


_REGISTRY = Registry({}, defaultdict(list), [])


def rule(
    code: str, name: str, severity: Severity = "error", *, on: type | tuple[type, ...] = ()
) -> Callable[[_Check], _Check]:
    """Register a rule.

    Without `on`, the function takes the problem record that its annotation names and returns a
    `Finding`. With node classes, it takes `(node, compiled)` for each such node that the compiler
    gets to, and yields findings. With a class of unit, such as `ModuleType`, it takes each one.
    """

    def register(check: _Check) -> _Check:
        entry = Rule(code, name, severity, check)
        for kind in on if isinstance(on, tuple) else (on,):
            _REGISTRY.patterns[kind].append(entry)
        if not on:
            record = next(iter(check.__annotations__.values()))
            _REGISTRY.wording[getattr(record, "__name__", record).rpartition(".")[2]] = entry
        return check

    return register


def finder(find: Finder) -> Finder:
    """Register a pass over each compiled function that yields problem records for rules to word."""
    _REGISTRY.finders.append(find)
    return find


@cache
def registry() -> Registry:
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)
    return _REGISTRY


def all_rules() -> list[Rule]:
    found = registry()
    patterns = (each for rules in found.patterns.values() for each in rules)
    return sorted({each.code: each for each in (*found.wording.values(), *patterns)}.values())
