"""`tslint check`."""

import gc
from typing import Any

import click

from tslint.cli import options
from tslint.cli.console import Status
from tslint.cli.invocation import Invocation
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
    project, analysis = invocation.run.project, invocation.run.check()
    invocation.report(analysis.diagnostics, project)
    summary = check_summary(analysis, project)
    return invocation.conclude(summary, has_findings=bool(analysis.diagnostics), analysis=analysis)
