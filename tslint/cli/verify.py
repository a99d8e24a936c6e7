"""`tslint verify`."""

from typing import Any

import click

from tslint.cli import options
from tslint.cli.console import Status, emit, progress
from tslint.cli.invocation import Invocation
from tslint.report import FORMATS_FOR_PEOPLE
from tslint.report.wording import as_text


@click.command(epilog=options.TARGETS, short_help="Get the real compiler's verdict on each model.")
@options.common
def verify(**given: Any) -> Status:
    """Script, save, load and run each root, and compare it with eager mode.

    Builds and runs your models in a separate process, which is not a sandbox.
    """
    from tslint.report.verdicts import verdict_table, verify_summary

    invocation = Invocation.of(**given)
    project = invocation.run.project
    with progress(quiet=invocation.quiet) as show:
        outcome = invocation.run.verify(show)
    invocation.report(outcome.diagnostics, project)
    is_for_program = project.settings.output_format not in FORMATS_FOR_PEOPLE
    emit(as_text(verdict_table(outcome, project)), err=is_for_program)
    return invocation.conclude(verify_summary(outcome), has_findings=bool(outcome.diagnostics))
