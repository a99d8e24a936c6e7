"""Doing jobs in one process, which share what is learnt about the files."""

from __future__ import annotations

import gc
import sys
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from tslint.diagnostics import Definition, Diagnostic
from tslint.driver.catalogue import source_diagnostic
from tslint.driver.inputs import Inputs, inputs_of
from tslint.driver.jobs import FileResult, Job, Wanted
from tslint.project import Project, SourceError, TslintError, with_deep_stack
from tslint.spans import Position, Span

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler

# With this many objects in the process, some 600 MB, a checker starts afresh.
_OBJECT_LIMIT = 6_000_000
# It then keeps the trees that it has had to parse twice, up to this many characters.
_KEPT_LIMIT = 4_000_000


class Checker:
    """Remembers what it has compiled, so it serves one snapshot of a project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        # These outlive the trees, so that no file is parsed again only to see that it parses.
        self._problems: dict[Path, tuple[Diagnostic, ...]] = {}
        self._sound: set[Path] = set()
        # Trees from an earlier snapshot are held by its owner, so dropping them would gain nothing.
        self._kept = set(project.parsed())
        self._room = _KEPT_LIMIT
        self._dropped: set[Path] = set()
        self._limit = _next_limit()

    @cached_property
    def compilers(self) -> list[Compiler]:
        """For the target's table, or for the two that it lies between. A cached run needs none."""
        from tslint.driver.file_checker import compilers_for

        return compilers_for(self._project)

    def prepare(self) -> None:
        """Load what each forked process would otherwise load for itself."""
        _ = self.compilers

    def run(self, job: Job, wanted: Wanted = lambda job, found: ()) -> tuple[FileResult, Inputs]:
        if sys.getallocatedblocks() > self._limit:
            self._start_afresh()
        self._project.searched.clear()
        # Nearly all that a job allocates stays alive, so collecting meanwhile is wasted time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            found = with_deep_stack(partial(self._check, job, wanted))
        finally:
            if collecting:
                gc.enable()
        read = found.dependencies | {job.path} | self._read_for_repairs()
        return found, inputs_of(read, self._project)

    def describe(self, path: Path, position: Position) -> tuple[Span, str] | None:
        """Markdown for the expression at a position, if a job has compiled it."""
        from tslint.checks import hover

        compiler = self.compilers[-1].patched.get(path, self.compilers[-1])
        return with_deep_stack(partial(hover.describe, compiler, path, position))

    def _check(self, job: Job, wanted: Wanted) -> FileResult:
        broken = self._problems_with(job.path)
        cells = () if broken else self._project.source(job.path).unread_parts
        unread = [*map(source_diagnostic, cells)]
        nothing = FileResult(diagnostics=(*broken, *unread), dependencies=frozenset({job.path}))
        if broken or not job.has_roots:
            return nothing
        from tslint.driver.file_checker import check_file

        try:
            found = check_file(job, self.compilers, wanted)
        except TslintError:
            raise
        except Exception:
            import traceback

            vars(self).pop("compilers", None)
            crash = Definition(job.path, "<module>"), traceback.format_exc()
            return replace(nothing, crashes=(crash,))
        # Code that a root needs and that cannot be read went unjudged: that is not clean.
        needed = self._project.parsed(found.dependencies - self._sound)
        owned = [p for p in needed if self._problems_with(p) and self._project.owns(p)]
        unread += (each for p in sorted(owned) if p.suffix == ".py" for each in self._problems[p])
        return replace(found, diagnostics=(*found.diagnostics, *unread))

    def _problems_with(self, path: Path) -> tuple[Diagnostic, ...]:
        if path not in self._problems and path not in self._sound:
            try:
                _ = self._project.source(path).tree
                self._sound.add(path)
            except SourceError as error:
                self._problems[path] = (source_diagnostic(error),)
        return self._problems.get(path, ())

    def _read_for_repairs(self) -> set[Path]:
        """A repair reads the files that it searches for, and evaluates arguments in them."""
        found = filter(None, map(self._project.search, list(self._project.searched)))
        users = {path for each in found for path in each.users}
        return set().union(*(self.compilers[-1].program.namespace(p).dependencies() for p in users))

    def _start_afresh(self) -> None:
        for path, source in self._project.parsed().items():
            if path in self._kept:
                continue
            if path in self._dropped and len(source.text) <= self._room:
                self._kept.add(path)
                self._room -= len(source.text)
            else:
                self._dropped.add(path)
                source.drop_tree()
        self._project.answers.clear()
        vars(self).pop("compilers", None)
        # What has been made since the last time is young. All else is kept, and need not be walked.
        gc.collect(0)
        self._limit = _next_limit()


def _next_limit() -> int:
    """There is always room to work, however much is held that starting afresh would not free."""
    return max(_OBJECT_LIMIT, sys.getallocatedblocks() + _OBJECT_LIMIT // 3)
