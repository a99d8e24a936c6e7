"""Choosing the files to check, so that a run covers its scope and little else."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from tslint.driver.catalogue import SYNTAX_ERROR
from tslint.driver.jobs import FileResult, Job, Wanted
from tslint.driver.results import Results
from tslint.driver.scope import Scope, require_file
from tslint.driver.scripting import plainly_scripts, scripting_files
from tslint.driver.users import Callers

# The characters of other files that are checked to find what reaches a scope, beyond this many
# times its own. Names alone can lead to hundreds of files, of which few use the scope.
_ELSEWHERE_BASE, _ELSEWHERE_FACTOR = 200_000, 3
# The search also ends when this many characters in a row have reached nothing new.
_ELSEWHERE_IN_VAIN = 400_000


class Planner:
    def __init__(self, scope: Scope, results: Results, wanted: Wanted) -> None:
        self._wanted = wanted
        # For the files outside the scope that a search found to reach into it.
        self.found_by_search: list[Job] = []
        self._scope = scope
        self._results = results
        self._project = project = results.project
        settings = project.settings
        # A view of its own, since what is asked here is no input of any job.
        self._view = project.with_overlay({})
        self._importers = self._view.importers
        self._configured = (*settings.roots, *settings.examples)
        for target in self._configured:
            require_file(project, target)
        self._elsewhere = set(project.files()).difference(scope.paths)
        self._declaring = {path for path, _ in (*self._configured, *scope.named)}
        self._declaring |= scripting_files(self._view, [*scope.paths, *self._elsewhere])

    @cached_property
    def implies_all_modules(self) -> bool:
        """Whether the project has no root at all, so that every module is taken for one."""
        if self._project.settings.all_modules or self._configured or self._scope.named:
            return False
        inside = self._declaring & self._scope.files
        batches = [inside, *([path] for path in sorted(self._declaring - inside))]
        return not any(
            self._has_roots(job, result)
            for batch in batches
            for job, result in self._check(batch, all_modules=False).items()
        )

    def results(self, found_earlier: Iterable[Job] | None = None) -> dict[Job, FileResult]:
        """`found_earlier` takes the place of the search for roots outside the scope."""
        all_modules = self._project.settings.all_modules or self.implies_all_modules
        jobs = self._jobs(self._scope.paths, all_modules=all_modules)
        if found_earlier is not None:
            inside = set(self._scope.paths)
            return self._done(jobs + [job for job in found_earlier if job.path not in inside])
        if not self.implies_all_modules and (outside := self._declaring - set(self._scope.paths)):
            # A file that a setting names may be ignored by git, and then is in no search.
            users = (outside - self._elsewhere).union(*map(self._importers, self._scope.paths))
            self.found_by_search += self._jobs(outside & users, all_modules=False)
        found = self._done(jobs + self.found_by_search)
        if all_modules and self._elsewhere:
            self._add_modules_elsewhere(found)
        return found

    def is_complete(self, path: Path) -> bool:
        """Whether every root that can reach a file is checked, and not only enough of them."""
        if not (self._project.settings.all_modules or self.implies_all_modules):
            return True
        return not self._elsewhere or self._elsewhere.isdisjoint(self._importers(path))

    def _add_modules_elsewhere(self, found: dict[Job, FileResult]) -> None:
        """Check modules outside the scope until each function in it that they use is reached.

        A function is compiled from its own signature, whoever calls it. One root that reaches it
        therefore shows all that is wrong in it, and a popular helper costs no more than a rare one.
        """
        callers = Callers(self._view, self._elsewhere)
        reached = set().union(*(result.reached for result in found.values()))
        tried = set(self._scope.paths)
        members = [
            member
            for path in sorted(self._scope.files)
            for member in callers.members(path)
            if member.definition not in reached and not member.name.startswith("__")
        ]
        size = sum(len(self._project.text(path)) for path in self._scope.paths)
        room, in_vain = _ELSEWHERE_BASE + _ELSEWHERE_FACTOR * size, 0
        for member in callers.worth_seeking(members):
            self._results.before_job()
            users = callers.modules_reaching(member)
            while member.definition not in reached and (user := next(users, None)):
                if user not in tried:
                    tried.add(user)
                    length = len(self._project.text(user))
                    room, in_vain = room - length, in_vain + length
                    if room < 0 or in_vain - length > _ELSEWHERE_IN_VAIN:
                        return
                    [(job, result)] = self._check([user], all_modules=True).items()
                    found[job] = result
                    if any(new.path in self._scope.files for new in result.reached - reached):
                        self.found_by_search.append(job)
                        in_vain = 0
                    reached |= result.reached

    def _has_roots(self, job: Job, result: FileResult) -> bool:
        # A half-typed export script must not turn every module of the project into a root.
        broken = any(each.code == SYNTAX_ERROR.code for each in result.diagnostics)
        return bool(result.roots) or (broken and plainly_scripts(self._project.text(job.path)))

    def _check(self, paths: Iterable[Path], *, all_modules: bool) -> dict[Job, FileResult]:
        return self._done(self._jobs(paths, all_modules=all_modules))

    def _done(self, jobs: list[Job]) -> dict[Job, FileResult]:
        return self._results.of(jobs, self._wanted)

    def _jobs(self, paths: Iterable[Path], *, all_modules: bool) -> list[Job]:
        return [self._job(path, all_modules) for path in sorted(paths, key=str)]

    def _job(self, path: Path, all_modules: bool) -> Job:
        all_modules = all_modules and "class" in self._project.text(path)
        if path not in self._declaring:
            return Job(path, has_roots=all_modules, all_modules=all_modules)
        settings = self._project.settings
        names = {name for at, name in (*self._scope.named, *settings.roots) if name and at == path}
        examples = {name for at, name in settings.examples if name and at == path}
        return Job(path, True, tuple(sorted(names)), tuple(sorted(examples)), all_modules)
