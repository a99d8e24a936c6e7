"""`tslint verify`."""

from typing import Any

import click

from tslint.cli import options
from tslint.cli.console import Status, progress
from tslint.cli.invocation import Invocation, Section


@click.command(epilog=options.TARGETS, short_help="Get the real compiler's verdict on each model.")
@options.common
def verify(**given: Any) -> Status:
    """Script, save, load and run each root, and compare it with eager mode.

    Builds and runs your models in a separate process, which is not a sandbox.
    """
    from tslint.report.verdicts import verdict_table, verify_summary

    invocation = Invocation.of(**given)
    sections = []
    for run in invocation.runs:
        with progress(quiet=invocation.quiet) as show:
            outcome = run.verify(show)
        summary, table = verify_summary(outcome), verdict_table(outcome, run.project)
        sections.append(Section(run.project, outcome.diagnostics, summary, table=table))
    invocation.report(sections)
    return invocation.conclude(sections)
