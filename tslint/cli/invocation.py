"""One run of `check`, `fix` or `verify`, from its options to its exit status."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from tslint.api import Run
from tslint.cli.console import Status, emit, tell, wants_tracebacks
from tslint.diagnostics import Diagnostic
from tslint.driver import Analysis
from tslint.project import Project, absolute
from tslint.report import render
from tslint.report.statistics import STATISTICS_FORMATS, statistics
from tslint.report.summary import crash_reports


@dataclass(frozen=True)
class Invocation:
    run: Run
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
            piped, run = None, Run.of(targets, **settings)
        elif list(targets) in ([], ["-"]):
            piped = absolute(stdin_filename or "-")
            run = Run.of([piped], {piped: sys.stdin.buffer.read()}, **settings)
        else:
            raise click.UsageError("Standard input must be the only TARGET.")
        output_format = run.project.settings.output_format
        if statistics and output_format not in STATISTICS_FORMATS:
            raise click.UsageError(f"--statistics has no `{output_format}` format.")
        return cls(run, piped, statistics, exit_zero, quiet)

    def report(
        self, diagnostics: Sequence[Diagnostic], project: Project, *, err: bool = False
    ) -> None:
        output_format = project.settings.output_format
        if self.statistics:
            emit(statistics(diagnostics, output_format), err=err)
        else:
            emit(render(diagnostics, project, output_format), err=err)

    def conclude(
        self, summary: Iterable[str], *, has_findings: bool, analysis: Analysis | None = None
    ) -> Status:
        if not self.quiet:
            tell(summary)
        if analysis and analysis.crashes:
            tell(crash_reports(analysis, with_tracebacks=wants_tracebacks()))
            return Status.FAILED
        return Status.FINDINGS if has_findings and not self.exit_zero else Status.CLEAN
