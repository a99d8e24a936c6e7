"""`tslint check`."""

import gc
from collections import defaultdict
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import click

from tslint.cli import options
from tslint.cli.console import Status, progress
from tslint.cli.invocation import Invocation, Section
from tslint.diagnostics import Diagnostic
from tslint.driver import Analysis
from tslint.driver.comments import can_be_silenced, silencing_edits
from tslint.project import Project
from tslint.report.summary import check_summary
from tslint.report.wording import counted


@click.command(epilog=options.TARGETS)
@options.common
@options.like_style
@options.stdin_filename
@click.option(
    "--add-ignores",
    is_flag=True,
    help="Write the comments that silence today's findings, so that only new ones are reported.",
)
def check(add_ignores: bool, **given: Any) -> Status:
    """Report every problem at once.

    Imports neither torch nor your code.
    """
    # The process is short-lived, and a long run collects when it lets go of its trees.
    gc.disable()
    invocation = Invocation.of(**given)
    if add_ignores and invocation.piped:
        raise click.UsageError("--add-ignores edits files, and cannot read standard input.")
    sections = []
    with progress(quiet=invocation.quiet) as show:
        for run in invocation.runs:
            analysis = run.check(show)
            analysis, notes = _silence(analysis, run.project) if add_ignores else (analysis, [])
            summary = chain(notes, check_summary(analysis, run.project))
            sections.append(Section(run.project, analysis.diagnostics, summary, analysis))
    invocation.report(sections)
    return invocation.conclude(sections)


def _silence(analysis: Analysis, project: Project) -> tuple[Analysis, list[str]]:
    """Write the comments. What is left cannot be silenced, or lies in a file that is not ours."""
    from tslint.edits import write
    from tslint.edits.splices import Range, Splice, spliced

    by_file: defaultdict[Path, list[Diagnostic]] = defaultdict(list)
    left: list[Diagnostic] = []
    for each in analysis.diagnostics:
        is_silenced = can_be_silenced(each) and not project.why_not_editable(each.at.path)
        (by_file[each.at.path] if is_silenced else left).append(each)
    texts = {}
    for path, diagnostics in by_file.items():
        source = project.source(path)
        edits = (
            (source.offset(at.start), text) for at, text in silencing_edits(source, diagnostics)
        )
        texts[path] = spliced(source.text, (Splice(Range(at, at), text) for at, text in edits))
    write(texts, project)
    count = counted(len(analysis.diagnostics) - len(left), "finding")
    note = f"Silenced {count} with comments in {counted(len(texts), 'file')}."
    return replace(analysis, diagnostics=tuple(left)), [note]
