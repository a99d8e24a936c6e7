"""`tslint fix`."""

import gc
from pathlib import Path
from typing import Any

import click

from tslint.cli import options
from tslint.cli.console import Status, emit, emit_patch, progress
from tslint.cli.invocation import Invocation, Section
from tslint.project import Project, TslintError


@click.command(epilog=options.TARGETS, short_help="Write the fixes that pass the real compiler.")
@click.option("--diff", is_flag=True, help="Print the changes as a patch, and write nothing.")
@click.option(
    "--unsafe-fixes/--no-unsafe-fixes",
    default=None,
    help="Also make the fixes that hold under a stated assumption.",
)
@click.option(
    "--no-verify/--verify",
    default=None,
    help="Write fixes without asking the compiler, and so run none of your code.",
)
@options.like_style
@options.common
@options.stdin_filename
def fix(diff: bool, **given: Any) -> Status:
    """Write the fixes that pass the real compiler, and report what is left.

    Builds and runs your models in a separate process, which is not a sandbox.
    """
    from tslint.report.fix_summary import fix_summary

    # Python would search the syntax trees for a third of the time. The rounds collect instead.
    gc.disable()
    invocation = Invocation.of(**given)
    with progress(quiet=invocation.quiet) as show:
        outcomes = [(run, run.fix(show)) for run in invocation.runs]
    sections = []
    for run, outcome in outcomes:
        if diff:
            _print_diff(dict(outcome.texts), run.project)
        elif invocation.piped:
            _print_fixed(invocation.piped, dict(outcome.texts), run.project)
        else:
            run.write(outcome)
        fixed, left = run.project.with_overlay(outcome.texts), outcome.remaining
        summary = fix_summary(outcome, fixed, written=not diff)
        sections.append(Section(fixed, left.diagnostics, summary, left))
    if not diff:
        invocation.report(sections, err=bool(invocation.piped))
    has_changes = diff and any(outcome.texts for _, outcome in outcomes)
    return invocation.conclude(sections, has_changes=has_changes)


def _print_diff(texts: dict[Path, str], project: Project) -> None:
    from tslint.edits import unified_diff

    for path in sorted(texts):
        emit_patch(unified_diff({path: texts[path]}, project), project.source(path).encoding)


def _print_fixed(path: Path, texts: dict[Path, str], project: Project) -> None:
    if others := sorted(texts.keys() - {path}):
        raise TslintError(
            f"The fixes also change {others[0]}; pass `--diff`, or fix the files on disk"
        )
    emit(project.source(path).encode(texts[path]) if texts else project.contents(path))
