"""Which fixes may be tried, and which have been refused."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path

from tslint.diagnostics import Diagnostic, Fix
from tslint.driver import Analysis
from tslint.project import Project
from tslint.verify.fix_loop.outcome import Refusal, Rejected
from tslint.verify.fix_loop.steps import Step


class Choices:
    """It knows a refused fix again when other edits have moved it."""

    def __init__(self, unsafe: bool, only: Callable[[Diagnostic], bool] | None) -> None:
        self._unsafe = unsafe
        self._only = only or bool
        self._refusals: dict[Hashable, Refusal] = {}
        # The last resorts that have proved necessary, and so go first from now on.
        self._needed: set[tuple[Path, str]] = set()

    def refuse(self, diagnostic: Diagnostic, fix: Fix, project: Project, why: Refusal) -> None:
        self._refusals.setdefault(identity(diagnostic, fix, project), why)

    def preferred(self, diagnostic: Diagnostic, project: Project) -> Fix | None:
        allowed = filter(self._allows, diagnostic.fixes if self._only(diagnostic) else ())
        fresh = (fix for fix in allowed if not self.refusal(diagnostic, fix, project))
        return min(fresh, key=lambda fix: (self._turn(diagnostic, fix), fix.stopgap), default=None)

    def due(self, analysis: Analysis, project: Project) -> list[tuple[Diagnostic, Fix]]:
        """The fixes for one round. A last resort waits until nothing else is left."""
        offers = ((each, self.preferred(each, project)) for each in analysis.diagnostics)
        chosen = [(each, fix) for each, fix in offers if fix]
        turn = min((self._turn(*pair) for pair in chosen), default=0)
        return [pair for pair in chosen if self._turn(*pair) == turn]

    def put_first(self, steps: Sequence[Step]) -> bool:
        """Note the last resorts among some steps. True the first time that there are any."""
        is_first = not self._needed
        resorts = (step for step in steps if step.fix.last_resort)
        self._needed.update((step.diagnostic.at.path, step.fix.message) for step in resorts)
        return is_first and bool(self._needed)

    def refusal(self, diagnostic: Diagnostic, fix: Fix, project: Project) -> Refusal | None:
        return self._refusals.get(identity(diagnostic, fix, project)) if self._refusals else None

    def rejected(self, analysis: Analysis, project: Project) -> Iterator[Rejected]:
        for diagnostic in analysis.diagnostics:
            for fix in diagnostic.fixes:
                if refusal := self.refusal(diagnostic, fix, project):
                    yield Rejected(diagnostic, fix, refusal)

    def needs_unsafe(self, diagnostic: Diagnostic) -> bool:
        return self._only(diagnostic) and not all(map(self._allows, diagnostic.fixes))

    def _turn(self, diagnostic: Diagnostic, fix: Fix) -> int:
        if not fix.last_resort:
            return 1
        return 0 if (diagnostic.at.path, fix.message) in self._needed else 2

    def _allows(self, fix: Fix) -> bool:
        return self._unsafe or fix.assumption is None or fix.requested


def kind_and_scope(diagnostic: Diagnostic) -> Hashable:
    """What stays of a finding however its function is edited."""
    return diagnostic.code, diagnostic.at.path, diagnostic.within


def identity(diagnostic: Diagnostic, fix: Fix, project: Project) -> Hashable:
    """The same for a fix that is offered again, after other edits have moved its place."""
    code = project.source(diagnostic.at.path).segment(diagnostic.at)
    return kind_and_scope(diagnostic), code, fix.message
