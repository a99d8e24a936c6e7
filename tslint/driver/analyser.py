"""From a project and its targets to what is reported."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tslint.diagnostics import Definition, Diagnostic, Fix, Root
from tslint.driver.catalogue import COMPILER_ERROR, SOURCE_RULES
from tslint.driver.checker import Checker
from tslint.driver.jobs import FileResult, Identity, Job, Wanted, identity
from tslint.driver.merging import merged, reading_order
from tslint.driver.planner import Planner
from tslint.driver.results import Memory, Results
from tslint.driver.scope import Scope
from tslint.driver.selection import Selection
from tslint.intents import anchor
from tslint.project import Project, SourceError, Target
from tslint.spans import Position, Span

# Called with what is being done, how much is done, and how much there is, or 0 if that is unknown.
Progress = Callable[[str, int, int], None]
# These take about 200 MB.
_OBJECTS_PER_COLLECTION = 1_500_000

if TYPE_CHECKING:
    from tslint.driver.history import History
    from tslint.driver.live import LiveChecker


@dataclass(frozen=True)
class Analysis:
    # Merged, in reading order, and without those that settings or comments hide.
    diagnostics: tuple[Diagnostic, ...] = ()
    roots: tuple[Root, ...] = ()
    # The files that the targets stand for.
    files: tuple[Path, ...] = ()
    # The project has no root, so every module was taken for one.
    implied_all_modules: bool = False
    partial_like_calls: frozenset[Span] = frozenset()
    crashes: tuple[tuple[Definition, str], ...] = ()
    dependencies: frozenset[Path] = frozenset()
    reached: frozenset[Definition] = frozenset()
    # Scripting calls, builders and examples whose value could not be worked out, and so not judged.
    unresolved: frozenset[Span] = frozenset()
    # What settings and comments hide. The compiler may still reject it.
    hidden: tuple[Diagnostic, ...] = ()


def analyse(
    project: Project, targets: Sequence[Target], progress: Progress | None = None
) -> Analysis:
    """Raises TslintError for a target, or a rule in the settings, that does not exist."""
    return Analyser().analyse(project, targets, progress=progress)


class Analyser:
    """Analyses one snapshot after another, checking again only what has changed between them.

    It is not for use by several threads at once. `before_job` can raise to give up an analysis
    that is no longer wanted; what was checked until then is kept. Without `repairs`, diagnostics
    come sooner and without fixes. A provisional analysis needs a `history`.
    """

    def __init__(
        self,
        before_job: Callable[[], object] = lambda: None,
        *,
        repairs: bool = True,
        history: History | None = None,
    ) -> None:
        self._repairs = repairs
        self._found_by_search: list[Job] | None = None
        self._before_job = before_job
        self._memory: Memory = {}
        self._history = history
        # For some targets, the jobs of their last analysis.
        self._jobs: dict[tuple[Target, ...], list[Job]] = {}
        self._latest: Results | None = None
        self._live: LiveChecker | None = None

    def analyse(
        self,
        project: Project,
        targets: Sequence[Target],
        *,
        search: bool = True,
        provisional: bool = False,
        progress: Progress | None = None,
    ) -> Analysis:
        """Without `search`, the roots that reach the targets are taken to be those last found.

        A `provisional` analysis takes what still stands from the history, and seeks no further
        roots. Its places and fixes are right, but a finding may be missing or outdated.
        """
        results, history = self._results(project, is_keystroke=not search), self._history
        results.is_provisional = provisional
        selection = Selection(project, results.rules)
        scope = Scope.of(project, targets)
        if not scope.paths and not scope.problems:
            return Analysis()
        results.on_progress = _FileCounter(scope, project.settings.root, progress).start
        wanted = _shown(scope, selection) if self._repairs else _nothing
        planner = Planner(scope, results, history.as_last_time(wanted) if history else wanted)
        if search:
            self._found_by_search = None
        earlier = self._jobs.get(tuple(targets)) if provisional else self._found_by_search
        by_job = planner.results(earlier)
        self._jobs[tuple(targets)] = list(by_job)
        if self._found_by_search is None:
            self._found_by_search = planner.found_by_search
        if lacking := _lacking_fixes(by_job, wanted):
            results.redo(list(lacking), lambda job, _: lacking[job])
            by_job = results.of(list(by_job), wanted)
        parts = [scope.part_of(found, job.path) for job, found in by_job.items()]
        if history:
            history.note_owners(dict(zip(by_job, parts, strict=True)))
        crashes = {where: trace for part in parts for where, trace in part.crashes}
        found = merged([*scope.problems, *(each for part in parts for each in part.diagnostics)])
        shown: list[Diagnostic] = []
        hidden: list[Diagnostic] = []
        for diagnostic in found:
            (shown if selection.shows(diagnostic) else hidden).append(diagnostic)
        if not crashes:
            shown += _unused_ignores(selection, scope, planner, found)
        if project.settings.exclude:
            shown = [_without_excluded_fixes(diagnostic, project) for diagnostic in shown]
        return Analysis(
            diagnostics=tuple(sorted(shown, key=reading_order)),
            roots=tuple({root.key: root for part in parts for root in part.roots}.values()),
            files=tuple(scope.paths),
            implied_all_modules=planner.implies_all_modules,
            partial_like_calls=frozenset().union(*(part.partial_like_calls for part in parts)),
            crashes=tuple(crashes.items()),
            dependencies=frozenset(scope.paths).union(*(part.dependencies for part in parts)),
            reached=frozenset().union(*(part.reached for part in parts)),
            unresolved=frozenset().union(*(part.unresolved for part in parts)),
            hidden=tuple(hidden),
        )

    def shown(
        self, project: Project, diagnostics: Iterable[Diagnostic], *, is_asked_for: bool = False
    ) -> list[Diagnostic]:
        """Apply the settings and the ignore comments to what the compiler says.

        Where its verdict is what the user asked for, `select` does not hide it.
        """
        also = {COMPILER_ERROR.code} if is_asked_for else set()
        selection = Selection(project, self._results(project).rules, also)
        return list(filter(selection.shows, diagnostics))

    def describe(self, project: Project, path: Path, position: Position) -> tuple[Span, str] | None:
        """The type that TorchScript gives the expression at a place, if a root reaches it."""
        results = self._results(project)
        planner = Planner(Scope.of(project, [Target(path)]), results, _nothing)
        for job, found in planner.results(self._found_by_search).items():
            if any(definition.path == path for definition in found.reached):
                # A recalled result holds no types, so the job is done (again) in this process.
                results.checker.run(job)
                if description := results.checker.describe(path, position):
                    return description
        return None

    def _results(self, project: Project, *, is_keystroke: bool = False) -> Results:
        if self._latest is None or self._latest.project is not project:
            if self._latest and self._history:
                # The caller may keep that snapshot, and some answers lead to all that was compiled.
                self._latest.project.answers.clear()
            self._latest = None
            if self._history and gc.get_count()[0] > _OBJECTS_PER_COLLECTION:
                # Most of what the last rounds made is dead now. What is older need not be walked.
                gc.collect(0)
            checker = self._checker(project, is_keystroke=is_keystroke)
            self._latest = Results(
                project,
                checker,
                self._memory,
                self._before_job,
                repairs=self._repairs,
                history=self._history,
            )
        return self._latest

    def _checker(self, project: Project, *, is_keystroke: bool) -> Checker:
        if self._repairs or not project.overlay:
            return Checker(project)
        from tslint.driver.live import LiveChecker

        try:
            if not (is_keystroke and self._live and self._live.follow(project)):
                self._live = LiveChecker(project)
        except SourceError:
            return Checker(project)
        return self._live


def _nothing(job: Job, found: FileResult) -> Iterable[Diagnostic]:
    return ()


def _shown(scope: Scope, selection: Selection) -> Wanted:
    return lambda job, found: filter(selection.shows, scope.part_of(found, job.path).diagnostics)


def _lacking_fixes(by_job: dict[Job, FileResult], shown: Wanted) -> dict[Job, list[Diagnostic]]:
    """The jobs to do again, since they once left to another job what is now theirs to show.

    Merging keeps the fixes of the first job that has a diagnostic.
    """
    lacking, seen = {}, set[Identity]()
    for job, found in by_job.items():
        first = {identity(each): each for each in shown(job, found) if identity(each) not in seen}
        seen.update(first)
        if not found.unrepaired.isdisjoint(first):
            lacking[job] = list(first.values())
    return lacking


class _FileCounter:
    """One count of the scope's files, through however many batches of jobs they take."""

    def __init__(self, scope: Scope, root: Path, progress: Progress | None) -> None:
        self._root, self._progress = root, progress
        self._pending = set(scope.paths)
        self._total = len(self._pending)

    def start(self, job: Job) -> None:
        if self._progress:
            name = job.path.relative_to(self._root) if self._root in job.path.parents else job.path
            self._progress(f"Checking {name}", self._total - len(self._pending), self._total)
            self._pending.discard(job.path)


def _unused_ignores(
    selection: Selection, scope: Scope, planner: Planner, found: Sequence[Diagnostic]
) -> Iterable[Diagnostic]:
    codes = {rule.code for rule in SOURCE_RULES}
    unread = {diagnostic.at.path for diagnostic in found if diagnostic.code in codes}
    for path in scope.files - unread:
        # A file that could not be read may hold the root that makes a comment necessary.
        all_known = (lambda: False) if unread else partial(planner.is_complete, path)
        yield from selection.unused_ignores(path, all_known=all_known)


def _without_excluded_fixes(diagnostic: Diagnostic, project: Project) -> Diagnostic:
    def is_allowed(fix: Fix) -> bool:
        return not any(project.excludes(anchor(intent).path) for intent in fix.intents)

    return replace(diagnostic, fixes=tuple(filter(is_allowed, diagnostic.fixes)))
