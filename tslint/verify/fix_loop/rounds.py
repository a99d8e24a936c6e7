"""Fixing, analysing again, and fixing what that shows, until nothing changes."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tslint.diagnostics import Diagnostic, Fix
from tslint.driver import Analysis
from tslint.edits import paths_of, plan
from tslint.project import Project
from tslint.verify.fix_loop.outcome import Refusal, Rejected

# One fix uncovers the next, but real chains are a few links long.
MAX_ROUNDS = 16


@dataclass(frozen=True, eq=False)
class Step:
    """A fix that has been applied to the text."""

    diagnostic: Diagnostic
    fix: Fix
    # What its places refer to. The steps of one round share it.
    before: Project

    @cached_property
    def paths(self) -> frozenset[Path]:
        return paths_of(self.fix)


class Choices:
    """Which fixes may be tried. It knows a refused one again when other edits have moved it."""

    def __init__(self, unsafe: bool, only: Callable[[Diagnostic], bool] | None) -> None:
        self._unsafe = unsafe
        self._only = only or bool
        self._refusals: dict[Hashable, Refusal] = {}

    def refuse(self, diagnostic: Diagnostic, fix: Fix, project: Project, why: Refusal) -> None:
        self._refusals.setdefault(_identity(diagnostic, fix, project), why)

    def preferred(self, diagnostic: Diagnostic, project: Project) -> Fix | None:
        allowed = filter(self._allows, diagnostic.fixes if self._only(diagnostic) else ())
        fresh = (f for f in allowed if _identity(diagnostic, f, project) not in self._refusals)
        return next(fresh, None)

    def rejected(self, analysis: Analysis, project: Project) -> Iterator[Rejected]:
        for diagnostic in analysis.diagnostics:
            for fix in diagnostic.fixes:
                if refusal := self._refusals.get(_identity(diagnostic, fix, project)):
                    yield Rejected(diagnostic, fix, refusal)

    def needs_unsafe(self, diagnostic: Diagnostic) -> bool:
        return self._only(diagnostic) and not all(map(self._allows, diagnostic.fixes))

    def _allows(self, fix: Fix) -> bool:
        return self._unsafe or fix.assumption is None or fix.requested


@dataclass(frozen=True)
class Rewrite:
    steps: tuple[Step, ...]
    project: Project
    analysis: Analysis


def rewrite(start: Project, analyse: Callable[[Project], Analysis], choices: Choices) -> Rewrite:
    """Apply all that may be applied. Fixes that never bring their problem to an end are refused."""
    while True:
        steps: list[Step] = []
        project = start
        for _ in range(MAX_ROUNDS):
            analysis = analyse(project)
            latest, texts = _round(analysis, project, choices)
            if not latest:
                return Rewrite(tuple(steps), project, analysis)
            steps += latest
            project = project.with_overlay(texts)
        endless = {_subject(step.diagnostic) for step in latest}
        refusal = Refusal("failed", "the problem is still there afterwards")
        for step in steps:
            if _subject(step.diagnostic) in endless:
                choices.refuse(step.diagnostic, step.fix, step.before, refusal)


def _round(
    analysis: Analysis, project: Project, choices: Choices
) -> tuple[list[Step], dict[Path, str]]:
    while True:
        chosen = [(each, choices.preferred(each, project)) for each in analysis.diagnostics]
        planned = plan((fix for _, fix in chosen if fix), project)
        failed = [(each, fix) for each, fix in chosen if fix and fix in planned.failed]
        for diagnostic, fix in failed:
            choices.refuse(diagnostic, fix, project, Refusal("failed", planned.failed[fix]))
        if not any(choices.preferred(diagnostic, project) for diagnostic, _ in failed):
            break
    applied = set(planned.applied)
    return [Step(each, fix, project) for each, fix in chosen if fix in applied], planned.texts


def _subject(diagnostic: Diagnostic) -> Hashable:
    return diagnostic.code, diagnostic.at.path, diagnostic.within


def _identity(diagnostic: Diagnostic, fix: Fix, project: Project) -> Hashable:
    code = project.source(diagnostic.at.path).segment(diagnostic.at)
    return _subject(diagnostic), code, fix.message
