"""tslint from Python. The command line is a shell over this module.

A target is a file, a folder or `"file.py::Name"`, and the default is the working folder. Keywords
are the settings of `[tool.tslint]` with underscores for hyphens, and override the project's own.
Every function raises `TslintError` where the command would exit with status 2.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from tslint.diagnostics import Diagnostic
from tslint.driver import Analysis, analyse
from tslint.project import Overlay, Project, Target, TslintError, common_folder, load_settings

if TYPE_CHECKING:
    from tslint.verify import Progress, VerifyOutcome
    from tslint.verify.fix_loop import FixOutcome

__all__ = ["Analysis", "Diagnostic", "TslintError", "assert_clean", "check", "fix", "verify"]

TargetLike = str | os.PathLike[str]


def check(*targets: TargetLike, **settings: object) -> Analysis:
    """Find every problem, without importing torch or the project's code."""
    return Run.of(targets, **settings).check()


def assert_clean(*targets: TargetLike, **settings: object) -> None:
    """Raise AssertionError, with the report, if anything is found, or went unchecked."""
    __tracebackhide__ = True
    from click import unstyle

    from tslint.report import render
    from tslint.report.summary import check_summary, crash_reports

    run = Run.of(targets, **settings)
    analysis = run.check()
    if analysis.crashes:
        raise TslintError(unstyle("\n".join(crash_reports(analysis, with_tracebacks=True))))
    if analysis.diagnostics or analysis.unresolved or not analysis.roots:
        findings = render(analysis.diagnostics, run.project, "full")
        summary = "\n".join(check_summary(analysis, run.project))
        raise AssertionError(unstyle(f"{summary}\n\n{findings}").rstrip())


def fix(*targets: TargetLike, write: bool = True, **settings: object) -> FixOutcome:
    """Mend what can be mended, checking each fix in a worker that runs the project's code."""
    run = Run.of(targets, **settings)
    outcome = run.fix()
    if write:
        run.write(outcome)
    return outcome


def verify(*targets: TargetLike, **settings: object) -> VerifyOutcome:
    """Ask the real compiler about each root, in a worker that runs the project's code."""
    return Run.of(targets, **settings).verify()


class Run(NamedTuple):
    """A snapshot of a project, and the part of it that was asked for."""

    project: Project
    targets: list[Target]

    @classmethod
    def of(
        cls, targets: Iterable[TargetLike], overlay: Overlay | None = None, /, **settings: object
    ) -> Run:
        parsed = [Target.parse(os.fspath(target)) for target in targets] or [Target.parse(".")]
        return cls(Project(load_settings(common_folder(parsed), **settings), overlay), parsed)

    def check(self) -> Analysis:
        return analyse(self.project, self.targets)

    def fix(self, progress: Progress | None = None) -> FixOutcome:
        from tslint.verify import fix_loop

        settings = self.project.settings
        unsafe, verify = settings.unsafe_fixes, not settings.no_verify
        return fix_loop.fix(*self, unsafe=unsafe, verify=verify, progress=progress)

    def write(self, outcome: FixOutcome) -> None:
        from tslint.edits import write

        write(outcome.texts, self.project)

    def verify(self, progress: Progress | None = None) -> VerifyOutcome:
        from tslint.verify import verify

        return verify(*self, progress=progress)
