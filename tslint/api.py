"""tslint from Python. The command line is a shell over this module.

A target is a file, a folder or `"file.py::Name"`, and the default is the working folder. Keywords
are the settings of `[tool.tslint]` with underscores for hyphens, and override the project's own.
Every function raises `TslintError` where the command would exit with status 2.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from tslint.diagnostics import Diagnostic
from tslint.driver import Analysis, analyse
from tslint.project import Overlay, Project, Target, TslintError, by_project

if TYPE_CHECKING:
    from tslint.export.outcome import ExportOutcome
    from tslint.export.run import Options
    from tslint.verify import Progress, VerifyOutcome
    from tslint.verify.fix_loop import FixOutcome

__all__ = [
    "Analysis",
    "Diagnostic",
    "TslintError",
    "assert_clean",
    "check",
    "export",
    "fix",
    "verify",
]

TargetLike = str | os.PathLike[str]
_Result = TypeVar("_Result")


def check(*targets: TargetLike, **settings: object) -> Analysis:
    """Find every problem, without importing torch or the project's code."""
    return _combined([run.check() for run in Run.each(targets, **settings)])


def assert_clean(*targets: TargetLike, **settings: object) -> None:
    """Raise AssertionError, with the report, if anything is found, or went unchecked."""
    __tracebackhide__ = True
    from click import unstyle

    from tslint.report import render
    from tslint.report.summary import check_summary, crash_reports

    analyses = {run.project: run.check() for run in Run.each(targets, **settings)}
    whole = _combined(list(analyses.values()))
    if whole.crashes:
        raise TslintError(unstyle("\n".join(crash_reports(whole, with_tracebacks=True))))
    if whole.diagnostics or whole.unresolved or not whole.roots:
        parts = analyses.items()
        summary = "\n".join(line for p, analysis in parts for line in check_summary(analysis, p))
        report = [(each, project) for project, analysis in parts for each in analysis.diagnostics]
        raise AssertionError(unstyle(f"{summary}\n\n{render(report, 'full')}").rstrip())


def fix(*targets: TargetLike, write: bool = True, **settings: object) -> FixOutcome:
    """Mend what can be mended, checking each fix in a worker that runs the project's code."""
    outcomes = [(run, run.fix()) for run in Run.each(targets, **settings)]
    for run, outcome in outcomes if write else ():
        run.write(outcome)
    return _combined([outcome for _, outcome in outcomes])


def verify(*targets: TargetLike, against: str | None = None, **settings: object) -> VerifyOutcome:
    """Ask the real compiler about each root, or about a saved model that is named."""
    return _combined([run.verify(against=against) for run in Run.each(targets, **settings)])


def export(
    target: TargetLike = ".",
    *,
    output: TargetLike,
    method: str = "forward",
    emit: TargetLike | None = None,
    test_data: TargetLike | None = None,
    **settings: object,
) -> ExportOutcome:
    """Write the model that an example function returns as an archive, if that passes its check."""
    from tslint.export.run import Options

    folder, data = (None if each is None else Path(each) for each in (emit, test_data))
    return Run.of([target], **settings).export(Options(Path(output), method, folder, data))


def _combined(results: Sequence[_Result]) -> _Result:
    """The results of several projects as one, field by field."""
    return cast(_Result, _joined(results))


def _joined(results: Sequence[Any]) -> object:
    match first := results[0]:
        case _ if len(results) == 1:
            return first
        case _ if is_dataclass(first):
            names = (field.name for field in fields(first))
            return replace(
                results[0], **{n: _joined([getattr(r, n) for r in results]) for n in names}
            )
        case dict():
            return {key: value for result in results for key, value in result.items()}
        case _ if type(first) in (tuple, frozenset):
            return type(first)(each for result in results for each in result)
    return next(filter(None, results), first)


class Run(NamedTuple):
    """A snapshot of a project, and the part of it that was asked for."""

    project: Project
    targets: list[Target]

    @classmethod
    def each(
        cls, targets: Iterable[TargetLike], overlay: Overlay | None = None, /, **settings: object
    ) -> list[Run]:
        """One for each project that the targets lie in or hold, the outermost first."""
        try:
            os.getcwd()
        except FileNotFoundError:
            raise TslintError("The working folder no longer exists") from None
        parsed = [Target.parse(os.fspath(target)) for target in targets] or [Target.parse(".")]
        return [cls(*share) for share in by_project(parsed, overlay, settings).items()]

    @classmethod
    def of(
        cls, targets: Iterable[TargetLike], overlay: Overlay | None = None, /, **settings: object
    ) -> Run:
        """For targets that lie in one project."""
        return cls.each(targets, overlay, **settings)[0]

    def check(self, progress: Progress | None = None) -> Analysis:
        return analyse(self.project, self.targets, progress)

    def fix(self, progress: Progress | None = None) -> FixOutcome:
        from tslint.verify import fix_loop

        settings = self.project.settings
        unsafe, verify = settings.unsafe_fixes, not settings.no_verify
        return fix_loop.fix(*self, unsafe=unsafe, verify=verify, progress=progress)

    def write(self, outcome: FixOutcome) -> None:
        from tslint.edits import write

        write(outcome.texts, self.project)

    def verify(self, progress: Progress | None = None, against: str | None = None) -> VerifyOutcome:
        from tslint.verify import verify
        from tslint.verify.archives import verify_archives
        from tslint.verify.model_files import is_model_file

        files = [path for path, name in self.targets if not name and is_model_file(path)]
        code = [each for each in self.targets if each.path not in files]
        outcomes = [verify(self.project, code, against=against, progress=progress)] if code else []
        outcomes += [verify_archives(self.project, files, progress)] if files else []
        return _combined(outcomes)

    def export(self, options: Options, progress: Progress | None = None) -> ExportOutcome:
        from tslint.export.run import export

        return export(self.project, self.targets[0], options, progress)
