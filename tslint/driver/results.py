"""The result of each job: from memory or the cache while it holds, else by doing the job."""

from __future__ import annotations

import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import NamedTuple

from tslint.driver.cache import Cache
from tslint.driver.catalogue import RuleInfo, catalogue
from tslint.driver.checker import Checker
from tslint.driver.inputs import Inputs, Snapshot, digest
from tslint.driver.jobs import FileResult, Job, Wanted
from tslint.driver.machine import available_cores, available_memory
from tslint.project import Project

# Below this many characters for each worker, starting it costs more than it saves.
_WORKER_SHARE = 150_000
_MAX_WORKERS = 8
# What one can grow to. A container may have all of a machine's cores and little of its memory.
_WORKER_BYTES = 2**30


class Result(NamedTuple):
    found: FileResult
    inputs: Inputs
    # `Snapshot.state(inputs)` at the time; the result holds for as long as that is the same.
    state: str
    # The same for the files that it compiles or has places in, and not only takes values from.
    compiled_state: str


# By the key of a job, its results in earlier snapshots, the latest first.
Memory = defaultdict[str, deque[Result]]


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
    ) -> None:
        self.before_job = before_job
        # Told of each job that is waited for.
        self.on_progress: Callable[[Job], object] = lambda job: None
        self.project = project
        self.checker = checker
        self._repairs = repairs
        self._memory = memory
        self._snapshot = Snapshot(project)
        self._cache = None if project.settings.no_cache else Cache(project.settings.root)
        self._current: dict[Job, FileResult] = {}
        # Whether a result may stand while only files that it takes values from have changed.
        self.is_provisional = False

    def of(self, jobs: Sequence[Job], wanted: Wanted) -> dict[Job, FileResult]:
        for job in jobs:
            if job not in self._current and (result := self._recalled(job)):
                self._current[job] = result.found
        pending = [job for job in jobs if job not in self._current]
        standing = {job: self._standing(job) for job in pending if self.is_provisional}
        self.redo([job for job in pending if not standing.get(job)], wanted)
        return {job: standing.get(job) or self._current[job] for job in jobs}

    def redo(self, jobs: Sequence[Job], wanted: Wanted) -> None:
        with closing(self._do_all(jobs, wanted)) as results:
            for job in jobs:
                self.on_progress(job)
                result = next(results)
                self._current[job] = result.found
                if not result.found.crashes:
                    self._memory[self._key(job)].appendleft(result)

    def rules(self) -> Sequence[RuleInfo]:
        return self._rules

    @cached_property
    def _rules(self) -> Sequence[RuleInfo]:
        rules: Sequence[RuleInfo] | None = self._cache.get("rules") if self._cache else None
        if not rules and self._cache:
            self._cache.put("rules", catalogue())
        return rules or catalogue()

    def _recalled(self, job: Job) -> Result | None:
        key = self._key(job)
        if remembered := next(filter(self._holds, self._memory[key]), None):
            return remembered
        stored = self._cache and self._cache.get(key)
        if stored and self._holds(result := Result(*stored)):
            self._memory[key].appendleft(result)
            return result
        return None

    def _standing(self, job: Job) -> FileResult | None:
        earlier = self._memory[self._key(job)]
        same = (r for r in earlier if self._compiled_state(job, r.found) == r.compiled_state)
        return next((result.found for result in same), None)

    def _compiled_state(self, job: Job, found: FileResult) -> str:
        return self._snapshot.contents({job.path, *found.compiled_files})

    def _holds(self, result: Result) -> bool:
        return self._snapshot.state(result.inputs) == result.state

    def _do_all(self, jobs: Sequence[Job], wanted: Wanted) -> Generator[Result, None, None]:
        do = partial(self._do, wanted)
        size = sum(len(self.project.text(job.path)) for job in jobs)
        workers = min(size // _WORKER_SHARE, len(jobs), _MAX_WORKERS)
        if workers < 2 or (workers := min(workers, _spare_cores())) < 2:
            return (do(job) for job in jobs)
        from tslint.driver.pool import in_parallel

        if any(job.has_roots for job in jobs):
            _ = self.checker.compilers
        return in_parallel(do, jobs, workers)

    def _do(self, wanted: Wanted, job: Job) -> Result:
        self.before_job()
        found, inputs = self.checker.run(job, wanted)
        result = Result(
            found, inputs, self._snapshot.state(inputs), self._compiled_state(job, found)
        )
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


def _spare_cores() -> int:
    # A fork copies one thread, and with it whatever locks the others hold at that moment.
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 1
    memory = available_memory()
    return min(available_cores(), memory // _WORKER_BYTES if memory else _MAX_WORKERS)
