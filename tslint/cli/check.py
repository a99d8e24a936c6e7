"""`tslint check`."""

import gc
from typing import Any

import click

from tslint.cli import options
from tslint.cli.console import Status
from tslint.cli.invocation import Invocation, Section
from tslint.report.summary import check_summary


@click.command(epilog=options.TARGETS)
@options.common
@options.like_style
@options.stdin_filename
def check(**given: Any) -> Status:
    """Report every problem at once.

    Imports neither torch nor your code.
    """
    # The process is short-lived, and a long run collects when it lets go of its trees.
    gc.disable()
    invocation = Invocation.of(**given)
    sections = []
    for run in invocation.runs:
        analysis = run.check()
        summary = check_summary(analysis, run.project)
        sections.append(Section(run.project, analysis.diagnostics, summary, analysis))
    invocation.report(sections)
    return invocation.conclude(sections)
