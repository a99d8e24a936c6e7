"""The result of each job: from memory or the cache while it holds, else by doing the job."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from tslint.driver.cache import Cache
from tslint.driver.catalogue import RuleInfo, catalogue
from tslint.driver.checker import Checker
from tslint.driver.inputs import Inputs, Read, Snapshot, digest
from tslint.driver.jobs import FileResult, Job, Wanted
from tslint.driver.machine import workers_for
from tslint.driver.owners import Owners
from tslint.project import Project
from tslint.project.searches import Search

if TYPE_CHECKING:
    from tslint.driver.history import History

_CHARACTERS_PER_MILLISECOND = 1000


class Result(NamedTuple):
    found: FileResult
    inputs: Inputs
    # `Snapshot.state` of the reads and of the searches. The result holds while both are the same.
    reads_state: str
    searches_state: str
    # What it took, which is a better guide to the next time than the size of the file.
    milliseconds: int


# By the key of a job, its latest result.
Memory = dict[str, Result]


class Results:
    """For one snapshot of a project."""

    def __init__(
        self,
        project: Project,
        checker: Checker,
        memory: Memory,
        before_job: Callable[[], object],
        *,
        repairs: bool,
        history: History | None,
    ) -> None:
        self.before_job = before_job
        # Told of each job as it begins, or in a pool as it ends.
        self.on_progress: Callable[[Job], object] = lambda job: None
        self.project = project
        self.checker = checker
        self._repairs = repairs
        self._memory = memory
        self._snapshot = Snapshot(project)
        self._cache = None if project.settings.no_cache else Cache(project.settings.root)
        self._current: dict[Job, FileResult] = {}
        self._owners = Owners()
        self._history = history
        # Whether a result from the history will do.
        self.is_provisional = False

    def of(self, jobs: Sequence[Job], wanted: Wanted) -> dict[Job, FileResult]:
        self._owners.enlist(jobs)
        known = {job: found for job in jobs if (found := self._known(job))}
        if pending := [job for job in jobs if job not in known]:
            for job, found in known.items():
                self._owners.note(job, found)
            self.redo(pending, self._owners.unless_owned(wanted))
        return {job: known.get(job) or self._current[job] for job in jobs}

    def redo(self, jobs: Sequence[Job], wanted: Wanted) -> None:
        with closing(self._do_all(jobs, wanted)) as results:
            for index, result in results:
                self._keep(jobs[index], result)

    def rules(self) -> Sequence[RuleInfo]:
        return self._rules

    @cached_property
    def _rules(self) -> Sequence[RuleInfo]:
        rules: Sequence[RuleInfo] | None = self._cache.get("rules") if self._cache else None
        if not rules and self._cache:
            self._cache.put("rules", catalogue())
        return rules or catalogue()

    def _known(self, job: Job) -> FileResult | None:
        if job in self._current:
            return self._current[job]
        key = self._key(job)
        if self.is_provisional and self._history and self._history.has(key):
            return self._history.standing(key, job, self.project)
        if result := self._recalled(key):
            self._keep(job, result)
        return self._current.get(job)

    def _keep(self, job: Job, result: Result) -> None:
        self._current[job] = result.found
        if not result.found.crashes:
            self._memory[self._key(job)] = result
            if self._history:
                self._history.note(self._key(job), result.found, self.project)

    def _recalled(self, key: str) -> Result | None:
        if key in self._memory and self._holds(self._memory[key]):
            return self._memory[key]
        stored = self._cache and self._cache.get(key)
        return result if stored and self._holds(result := Result(*stored)) else None

    def _holds(self, result: Result) -> bool:
        # Searching again costs far more than reading, and after most edits it is not needed.
        return (
            self._snapshot.state(result.inputs, Read) == result.reads_state
            and self._snapshot.state(result.inputs, Search) == result.searches_state
        )

    def _do_all(
        self, jobs: Sequence[Job], wanted: Wanted
    ) -> Generator[tuple[int, Result], None, None]:
        workers = workers_for(len(jobs), sum(map(self._expected_milliseconds, jobs)))
        if workers < 2:
            for index, job in enumerate(jobs):
                self.on_progress(job)
                yield index, self._do(wanted, job)
            return
        from tslint.driver.pool import in_parallel

        if any(job.has_roots for job in jobs):
            self.checker.prepare()
        # Freeing what each later round of `fix` compiles would cost more than joining saves.
        joins = not (self._history and self._memory)
        with closing(in_parallel(partial(self._do, wanted), jobs, workers, joins=joins)) as results:
            for index, result in results:
                self.on_progress(jobs[index])
                self._owners.note(jobs[index], result.found)
                yield index, result

    def _expected_milliseconds(self, job: Job) -> float:
        if earlier := self._memory.get(self._key(job)):
            return earlier.milliseconds
        return len(self.project.text(job.path)) / _CHARACTERS_PER_MILLISECOND

    def _do(self, wanted: Wanted, job: Job) -> Result:
        self.before_job()
        started = time.process_time()
        found, inputs = self.checker.run(job, wanted)
        self._owners.note(job, found)
        reads, searches = (self._snapshot.state(inputs, kind) for kind in (Read, Search))
        result = Result(found, inputs, reads, searches, int(1000 * (time.process_time() - started)))
        # What holds only for unsaved text, or for one run of the examples, is not worth keeping.
        saved = self.project.overlay.keys().isdisjoint(each.path for each in inputs)
        saved = saved and not self.project.observed
        if self._cache and saved and not result.found.crashes:
            self._cache.put(self._key(job), tuple(result))
        return result

    def _key(self, job: Job) -> str:
        return f"{job!r} {self._circumstances}"

    @cached_property
    def _circumstances(self) -> str:
        """The settings that a job can see. The others only filter its outcome."""
        s = self.project.settings
        seen = s.root, s.select, s.exclude, s.like_style, s.target_torch, s.roots, s.examples
        versions = self.project.target_torch, self.project.python_version
        return digest(repr((*seen, *versions, self._repairs, self.project.observed.key)))
