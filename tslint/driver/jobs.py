"""The unit of work: one file, examined for the roots that it declares."""

from __future__ import annotations

import gc
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tslint.diagnostics import Definition, Diagnostic, Examination
from tslint.driver.catalogue import source_diagnostic
from tslint.driver.inputs import Inputs, inputs_of
from tslint.project import Project, Source, SourceError, TslintError, with_deep_stack

if TYPE_CHECKING:
    from tslint.checks import Examiner

# When it has parsed this many characters a runner starts afresh, which bounds its memory.
_PARSED_LIMIT = 4_000_000
# It then keeps the trees that it has had to parse twice, up to this many characters.
_KEPT_LIMIT = 4_000_000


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
        self._origin = self._project = project
        self._examiner: Examiner | None = None
        # It outlives the trees, so that no file is parsed again only to see that it parses.
        self._problems: dict[Path, tuple[Diagnostic, ...]] = {}
        # Trees from an earlier snapshot are held by its owner, so dropping them would gain nothing.
        self._kept = project.parsed()
        self._room = _KEPT_LIMIT
        self._dropped: set[Path] = set()

    @property
    def examiner(self) -> Examiner:
        if self._examiner is None:
            from tslint.checks import Examiner

            self._examiner = Examiner(self._project)
        return self._examiner

    def run(self, job: Job) -> tuple[Examination, Inputs]:
        if sum(len(source.text) for source in self._newly_parsed()) > _PARSED_LIMIT:
            self._start_afresh()
        self._project.searched.clear()
        # Nearly all that a job allocates stays alive, so collecting meanwhile is wasted time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            examination = with_deep_stack(partial(self._examine, job))
        finally:
            if collecting:
                gc.enable()
        read = examination.dependencies | {job.path} | self._read_for_repairs()
        return examination, inputs_of(read, self._project)

    def _read_for_repairs(self) -> set[Path]:
        """A repair reads the files that it searches for, and evaluates arguments in them."""
        found = filter(None, map(self._project.search, list(self._project.searched)))
        users = {path for each in found for path in each.users}
        return self.examiner.read_for(users) if users else set()

    def _newly_parsed(self) -> list[Source]:
        return [each for path, each in self._project.parsed().items() if path not in self._kept]

    def _start_afresh(self) -> None:
        self._keep_or_drop(self._newly_parsed())
        self._project, self._examiner = self._origin, None
        # What has been made since the last time is young. All else is kept, and need not be walked.
        gc.collect(0)
        self._project = self._origin.without_trees(self._kept)

    def _keep_or_drop(self, sources: list[Source]) -> None:
        for source in sources:
            if self._project is self._origin:
                self._kept[source.path] = source
            elif source.path in self._dropped and len(source.text) <= self._room:
                self._kept[source.path] = source
                self._room -= len(source.text)
            self._dropped.add(source.path)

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
        owned = sorted(filter(self._project.owns, found.dependencies))
        unread = [problem for p in owned if p.suffix == ".py" for problem in self._problems_with(p)]
        return replace(found, diagnostics=(*found.diagnostics, *unread))

    def _problems_with(self, path: Path) -> tuple[Diagnostic, ...]:
        if path not in self._problems:
            try:
                _ = self._project.source(path).tree
                self._problems[path] = ()
            except SourceError as error:
                self._problems[path] = (source_diagnostic(error),)
        return self._problems[path]
