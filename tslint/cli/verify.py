"""`tslint verify`."""

from typing import Any

import click

from tslint.cli import options
from tslint.cli.console import Status, progress
from tslint.cli.invocation import Invocation, Section


@click.command(epilog=options.TARGETS, short_help="Get the real compiler's verdict on each model.")
@click.option(
    "--against",
    metavar="REV",
    help="Also require the results that a git revision gives in eager mode, with the same weights.",
)
@options.common
@options.runtime
def verify(against: str | None, **given: Any) -> Status:
    """Script, save, load and run each root, and compare it with eager mode.

    Builds and runs your models in a separate process, which is not a sandbox. For a saved
    model such as `model.pt`, tells what it is and needs, and whether libtorch would load it.
    """
    from tslint.report.archives import archive_summary, archive_table
    from tslint.report.verdicts import verdict_table, verify_summary

    invocation = Invocation.of(**given)
    sections = []
    for run in invocation.runs:
        with progress(quiet=invocation.quiet) as show:
            outcome = run.verify(show, against)
        has_code = outcome.verdicts or not outcome.archives
        summary = [
            *(verify_summary(outcome) if has_code else ()),
            *archive_summary(outcome.archives),
        ]
        table = [*verdict_table(outcome, run.project), *archive_table(outcome.archives)]
        sections.append(Section(run.project, outcome.diagnostics, summary, table=table))
    invocation.report(sections)
    return invocation.conclude(sections)
