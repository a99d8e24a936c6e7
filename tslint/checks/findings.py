"""Running the rules over what was compiled."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from tslint.checks.definitions import InstalledCode
from tslint.checks.rule import Finding, Rule, registry
from tslint.infer.problems import Problem
from tslint.infer.script.units import Compiled, Unit
from tslint.project import Project
from tslint.spans import Span
from tslint.syntax.nodes import last_name
from tslint.syntax.sites import Site


class Occurrence(NamedTuple):
    """One finding in one unit. Those of one rule at one place make one diagnostic."""

    rule: Rule
    at: Span
    finding: Finding
    unit: Unit
    # None for a pattern rule's finding.
    problem: Problem | None

    @property
    def key(self) -> tuple[str, Span]:
        return self.rule.code, self.finding.cause.span if self.finding.cause else self.at

    @property
    def is_error(self) -> bool:
        return (self.finding.severity or self.rule.severity) == "error"


def occurrences(unit: Unit) -> list[Occurrence]:
    rules = registry()
    problems = list(unit.problems)
    found = [
        _placed(rule, each, unit)
        for rule in rules.patterns.get(type(unit), ())
        for each in rule.check(unit)
    ]
    if isinstance(unit, Compiled):
        extra = [problem for find in rules.finders for problem in find(unit)]
        extra += _installed_calls(unit)
        # A finder may know the real cause of something that the compiler refuses.
        explained = {node for problem in extra for node in getattr(problem, "explains", ())}
        problems = [each for each in problems if each.at.node not in explained] + extra
        for kind, watching in rules.patterns.items():
            nodes: Sequence[ast.AST] = unit.nodes(kind)
            for node, rule in product(nodes, watching):
                for each in rule.check(node, unit):
                    found.append(_placed(rule, each, unit))
    return [worded(problem, unit) for problem in problems] + found


def _installed_calls(compiled: Compiled) -> Iterator[InstalledCode]:
    """A function is compiled once, but each call of one that fails must be rewritten."""
    project = compiled.function.frame.namespace.program.project
    for callee, site in compiled.uses:
        if (
            not isinstance(callee, Compiled)
            or callee.receiver
            or not project.owns(site.source.path)
        ):
            continue
        if not project.owns(callee.site.source.path):
            errors = (problem for unit, _ in callee.closure() for problem in unit.errors)
            if first := next(errors, None):
                yield InstalledCode(site, first.at, worded(first, callee).finding.message)


def worded(problem: Problem, unit: Unit) -> Occurrence:
    rule = registry().wording[type(problem).__name__]
    finding = rule.check(problem)
    if isinstance(unit, Compiled) and finding.help and _is_property(unit):
        hide = f"list `{unit.function.name}` in `__jit_unused_properties__`"
        finding = finding._replace(help=f"{finding.help}; or if no compiled code uses it, {hide}")
    return Occurrence(rule, _span(finding.at or problem.at), finding, unit, problem)


def _is_property(compiled: Compiled) -> bool:
    """Those are compiled, with their setters, even if nothing uses them."""
    decorators = getattr(compiled.site.node, "decorator_list", ())
    return any(last_name(each) in ("property", "setter") for each in decorators)


def _placed(rule: Rule, finding: Finding, unit: Unit) -> Occurrence:
    assert finding.at, f"{rule.name} must say where its finding stands"
    return Occurrence(rule, _span(finding.at), finding, unit, None)


def _span(place: Site | Span) -> Span:
    return place.tight_span if isinstance(place, Site) else place


def in_project(found: Occurrence, path: tuple[Site, ...], project: Project) -> Iterator[Occurrence]:
    """The occurrence; or for an error in installed code, one at the user's nearest place."""
    if project.owns(found.at.path):
        yield found
    elif found.is_error and found.problem:
        places = (*(site for _, site in found.finding.related if site), *reversed(path))
        if at := next((site for site in places if project.owns(site.source.path)), None):
            yield worded(InstalledCode(at, found.problem.at, found.finding.message), found.unit)
