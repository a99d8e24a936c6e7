"""Merging the findings of one cause into one diagnostic, with its fixes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from tslint.checks.findings import Occurrence
from tslint.diagnostics import Definition, Diagnostic, Fix, Related, Root
from tslint.driver.jobs import Identity, identity
from tslint.infer.judging import Build
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled
from tslint.spans import Span
from tslint.syntax.sites import Site

_MAX_RELATED = 12


@dataclass
class _Cause:
    occurrences: list[Occurrence] = field(default_factory=list)
    roots: dict[str, None] = field(default_factory=dict)
    builds: list[Build] = field(default_factory=list)
    # How the compiler gets there: the call that brings the code in, then the root.
    trail: list[tuple[str, Site]] = field(default_factory=list)
    # The configuration that it is limited to, or None if some root always has it.
    condition: str | None = None


class DiagnosticBuilder:
    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._causes: dict[tuple[str, Span], _Cause] = {}
        self._repairable: dict[Identity, _Cause] = {}
        self._added: set[int] = set()
        self._memo: dict[object, object] = {}

    def add(
        self,
        found: Occurrence,
        root: Root,
        scripted_at: Site,
        build: Build,
        path: tuple[Site, ...],
        condition: str | None,
    ) -> None:
        if found.key not in self._causes:
            trail = [("compiled for the call", each) for each in path[-1:] if _is_use(each, found)]
            verb = (
                "scripted"
                if root.reason in ("call", "decorator")
                else "built"
                if root.builder
                else "defined"
            )
            trail.append((f"reached from {root.name}, {verb}", scripted_at))
            self._causes[found.key] = _Cause(trail=trail, condition=condition)
        cause = self._causes[found.key]
        cause.condition = condition and cause.condition
        cause.roots[root.key] = None
        if id(found) not in self._added:
            self._added.add(id(found))
            cause.occurrences.append(found)
        # A build's findings are added one after another.
        if not cause.builds or build is not cause.builds[-1]:
            cause.builds.append(build)

    def also_reached(self, root: Root, keys: set[tuple[str, Span]]) -> None:
        for key in keys & self._causes.keys():
            self._causes[key].roots[root.key] = None

    def diagnostics(self) -> tuple[Diagnostic, ...]:
        found = [(_diagnostic(cause), cause) for cause in self._causes.values()]
        self._repairable = {
            identity(diagnostic): cause
            for diagnostic, cause in found
            if any(each.problem or each.finding.record for each in cause.occurrences)
        }
        return tuple(diagnostic for diagnostic, _ in found)

    def has_repairs(self, diagnostic: Diagnostic) -> bool:
        """Whether one of `diagnostics` stems from a problem record, which repairs may answer."""
        return identity(diagnostic) in self._repairable

    def fixes(self, diagnostic: Diagnostic) -> tuple[Fix, ...]:
        from tslint.repairs.context import RepairContext, Sighting
        from tslint.repairs.registry import fixes_for

        cause = self._repairable[identity(diagnostic)]
        sightings = (
            Sighting(record, each.unit)
            for each in cause.occurrences
            if (record := each.problem or each.finding.record)
        )
        builds = tuple(cause.builds)
        return fixes_for(RepairContext.of(tuple(sightings), builds, self._compiler, self._memo))


def _diagnostic(cause: _Cause) -> Diagnostic:
    first = cause.occurrences[0]
    is_error = not cause.condition and any(each.is_error for each in cause.occurrences)
    unit, within = first.unit, None
    if isinstance(unit, Compiled):
        within = Definition(unit.site.source.path, unit.function.original.qualified_name)
    return Diagnostic(
        first.rule.code,
        first.rule.name,
        "error" if is_error else "warning",
        ", ".join(filter(None, (first.finding.message, cause.condition))),
        first.at,
        first.finding.help,
        tuple(_related(cause)),
        (),
        tuple(cause.roots),
        within,
    )


def _is_use(site: Site, found: Occurrence) -> bool:
    """Whether a step on the way is a use of a function or class, not the building of a module."""
    unit = found.unit
    is_entry = isinstance(unit, Compiled) and unit.function.name == "forward"
    return isinstance(site.node, ast.expr) and not is_entry and not isinstance(unit, ModuleType)


def _related(cause: _Cause) -> Iterator[Related]:
    at = cause.occurrences[0].at
    places = [pair for each in cause.occurrences for pair in each.finding.related]
    seen = {(at.path, at.start.row)}
    for index, (message, site) in enumerate((*places, *cause.trail)):
        span = site.tight_span if site else at
        # A place on a row that is already shown adds nothing.
        if (span.path, span.start.row) not in seen and (
            len(seen) <= _MAX_RELATED or index >= len(places)
        ):
            seen.add((span.path, span.start.row))
            yield Related(message, span)
