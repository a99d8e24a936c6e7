"""The unit of work: one file, examined for the roots that it declares."""

from __future__ import annotations

import gc
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tslint.analysis.catalogue import source_diagnostic
from tslint.analysis.inputs import Inputs, Snapshot
from tslint.diagnostics import Definition, Diagnostic, Examination
from tslint.project import Project, SourceError, TslintError, with_deep_stack

if TYPE_CHECKING:
    from tslint.checks import Examiner

# Past this many parsed characters a runner starts afresh, which bounds its memory.
_PARSED_SIZE_LIMIT = 5_000_000


class Job(NamedTuple):
    path: Path
    # False for a file that can declare no root, and is only parsed.
    has_roots: bool = True
    names: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    all_modules: bool = False
    repairs: bool = True


class Result(NamedTuple):
    examination: Examination
    inputs: Inputs
    # `Snapshot.state(inputs)` at the time; the result holds for as long as that is the same.
    state: str


class Runner:
    """Does jobs in this process, sharing what it learns about the files between them."""

    def __init__(self, project: Project) -> None:
        self._snapshot = Snapshot(project)
        self._examiner: Examiner | None = None
        # It outlives the trees, so that no file is parsed again only to see that it parses.
        self._problems: dict[Path, tuple[Diagnostic, ...]] = {}
        # Trees from an earlier snapshot are held by its owner, so dropping them would gain nothing.
        self._inherited = project.parsed_size

    @property
    def examiner(self) -> Examiner:
        if self._examiner is None:
            from tslint.checks import Examiner

            self._examiner = Examiner(self._snapshot.project)
        return self._examiner

    def run(self, job: Job) -> Result:
        if self._snapshot.project.parsed_size - self._inherited > _PARSED_SIZE_LIMIT:
            self._start_afresh()
        # Nearly all that a job allocates stays alive, so collecting meanwhile is wasted time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            examination = with_deep_stack(partial(self._examine, job))
        finally:
            if collecting:
                gc.enable()
        inputs = self._snapshot.inputs(examination.dependencies | {job.path})
        return Result(examination, inputs, self._snapshot.state(inputs))

    def _start_afresh(self) -> None:
        self._snapshot.project = self._snapshot.project.without_trees()
        self._examiner, self._inherited = None, 0
        gc.collect()

    def _examine(self, job: Job) -> Examination:
        broken = self._problems_with(job.path)
        nothing = Examination((), broken, frozenset(), frozenset({job.path}))
        if broken or not job.has_roots:
            return nothing
        examiner = self.examiner
        try:
            found = examiner.examine(
                job.path,
                names=job.names,
                examples=job.examples,
                all_modules=job.all_modules,
                repairs=job.repairs,
            )
        except TslintError:
            raise
        except Exception:
            import traceback

            self._examiner = None
            crash = Definition(job.path, "<module>"), traceback.format_exc()
            return replace(nothing, crashes=(crash,))
        # Code that a root needs and that cannot be read went unjudged: that is not clean.
        owned = sorted(filter(self._snapshot.project.owns, found.dependencies))
        unread = [problem for p in owned if p.suffix == ".py" for problem in self._problems_with(p)]
        return replace(found, diagnostics=(*found.diagnostics, *unread))

    def _problems_with(self, path: Path) -> tuple[Diagnostic, ...]:
        if path not in self._problems:
            try:
                _ = self._snapshot.project.source(path).tree
                self._problems[path] = ()
            except SourceError as error:
                self._problems[path] = (source_diagnostic(error),)
        return self._problems[path]
