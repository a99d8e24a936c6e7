"""Which job works out a diagnostic's repairs. They cost more than all else, so only one does."""

from collections.abc import Iterable

from tslint.diagnostics import Diagnostic
from tslint.driver.jobs import FileResult, Identity, Job, Wanted, identity


class Owners:
    """Merging keeps the fixes of the first job that has a diagnostic, whichever is done first."""

    def __init__(self) -> None:
        self._ranks: dict[Job, int] = {}
        self._first: dict[Identity, int] = {}

    def enlist(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._ranks.setdefault(job, len(self._ranks))

    def note(self, job: Job, found: FileResult) -> None:
        rank = self._ranks[job]
        for each in set(map(identity, found.diagnostics)) - found.unrepaired:
            self._first[each] = min(self._first.get(each, rank), rank)

    def unless_owned(self, wanted: Wanted) -> Wanted:
        def own(job: Job, found: FileResult) -> Iterable[Diagnostic]:
            rank = self._ranks[job]
            return (d for d in wanted(job, found) if self._first.get(identity(d), rank) >= rank)

        return own
