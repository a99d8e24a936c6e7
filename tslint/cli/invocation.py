"""One run of `check`, `fix` or `verify`, from its options to its exit status."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

from tslint.api import Run
from tslint.cli.console import Status, emit, tell, wants_tracebacks
from tslint.diagnostics import Diagnostic
from tslint.driver import Analysis
from tslint.project import Project, as_on_disk
from tslint.report import FORMATS_FOR_PEOPLE, render
from tslint.report.places import filename
from tslint.report.statistics import STATISTICS_FORMATS, statistics
from tslint.report.summary import crash_reports
from tslint.report.wording import as_text, bold, printable


class Section(NamedTuple):
    """What a command has to say about one project."""

    project: Project
    diagnostics: Sequence[Diagnostic]
    summary: Iterable[str]
    analysis: Analysis | None = None
    # For people, after the diagnostics.
    table: Iterable[str] = ()


@dataclass(frozen=True)
class Invocation:
    # One for each project.
    runs: list[Run]
    # The file that standard input stands for, if it is read.
    piped: Path | None
    statistics: bool
    exit_zero: bool
    quiet: bool

    @classmethod
    def of(
        cls,
        targets: Sequence[str],
        statistics: bool,
        exit_zero: bool,
        quiet: bool,
        stdin_filename: str | None = None,
        **settings: Any,
    ) -> Invocation:
        if stdin_filename is None and "-" not in targets:
            piped, runs = None, Run.each(targets, **settings)
        elif list(targets) in ([], ["-"]):
            piped = as_on_disk(stdin_filename or "-")
            runs = Run.each([piped], {piped: sys.stdin.buffer.read()}, **settings)
        else:
            raise click.UsageError("Standard input must be the only TARGET.")
        invocation = cls(runs, piped, statistics, exit_zero, quiet)
        if statistics and invocation.output_format not in STATISTICS_FORMATS:
            raise click.UsageError(f"--statistics has no `{invocation.output_format}` format.")
        return invocation

    @property
    def output_format(self) -> str:
        return self.runs[0].project.settings.output_format

    def report(self, sections: Sequence[Section], *, err: bool = False) -> None:
        report = [(each, section.project) for section in sections for each in section.diagnostics]
        if self.statistics:
            emit(statistics([each for each, _ in report], self.output_format), err=err)
        else:
            emit(render(report, self.output_format), err=err)
        tables = as_text(line for section in sections for line in section.table)
        emit(tables, err=err or self.output_format not in FORMATS_FOR_PEOPLE)

    def conclude(self, sections: Sequence[Section], *, has_changes: bool = False) -> Status:
        if not self.quiet:
            tell(_summaries(sections))
        crashed = [each.analysis for each in sections if each.analysis and each.analysis.crashes]
        for analysis in crashed:
            tell(crash_reports(analysis, with_tracebacks=wants_tracebacks()))
        if crashed:
            return Status.FAILED
        has_findings = has_changes or any(section.diagnostics for section in sections)
        return Status.FINDINGS if has_findings and not self.exit_zero else Status.CLEAN


def _summaries(sections: Sequence[Section]) -> Iterator[str]:
    # The top of a monorepo may have no code of its own.
    shown = [each for each in sections if not each.analysis or each.analysis.files] or sections[:1]
    for section in shown:
        if len(sections) == 1:
            yield from section.summary
        else:
            yield bold(f"In {printable(filename(section.project.settings.root))}:")
            yield from (f"  {line}" for line in section.summary)
