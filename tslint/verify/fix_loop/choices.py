"""Which fixes may be tried, and which have been refused."""

from collections.abc import Callable, Hashable, Iterator

from tslint.diagnostics import Diagnostic, Fix
from tslint.driver import Analysis
from tslint.project import Project
from tslint.verify.fix_loop.outcome import Refusal, Rejected


class Choices:
    """It knows a refused fix again when other edits have moved it."""

    def __init__(self, unsafe: bool, only: Callable[[Diagnostic], bool] | None) -> None:
        self._unsafe = unsafe
        self._only = only or bool
        self._refusals: dict[Hashable, Refusal] = {}

    def refuse(self, diagnostic: Diagnostic, fix: Fix, project: Project, why: Refusal) -> None:
        self._refusals.setdefault(_identity(diagnostic, fix, project), why)

    def preferred(self, diagnostic: Diagnostic, project: Project) -> Fix | None:
        allowed = filter(self._allows, diagnostic.fixes if self._only(diagnostic) else ())
        return next((f for f in allowed if not self.refusal(diagnostic, f, project)), None)

    def refusal(self, diagnostic: Diagnostic, fix: Fix, project: Project) -> Refusal | None:
        return self._refusals.get(_identity(diagnostic, fix, project)) if self._refusals else None

    def rejected(self, analysis: Analysis, project: Project) -> Iterator[Rejected]:
        for diagnostic in analysis.diagnostics:
            for fix in diagnostic.fixes:
                if refusal := self.refusal(diagnostic, fix, project):
                    yield Rejected(diagnostic, fix, refusal)

    def needs_unsafe(self, diagnostic: Diagnostic) -> bool:
        return self._only(diagnostic) and not all(map(self._allows, diagnostic.fixes))

    def _allows(self, fix: Fix) -> bool:
        return self._unsafe or fix.assumption is None or fix.requested


def kind_and_scope(diagnostic: Diagnostic) -> Hashable:
    """What stays of a finding however its function is edited."""
    return diagnostic.code, diagnostic.at.path, diagnostic.within


def _identity(diagnostic: Diagnostic, fix: Fix, project: Project) -> Hashable:
    code = project.source(diagnostic.at.path).segment(diagnostic.at)
    return kind_and_scope(diagnostic), code, fix.message
