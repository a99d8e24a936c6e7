"""`tslint fix`."""

import sys
from pathlib import Path
from typing import Any

import click

from tslint.cli import options
from tslint.cli.console import Status, emit, progress
from tslint.cli.invocation import Invocation
from tslint.project import Project, TslintError
from tslint.report.wording import as_text, printable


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

    invocation = Invocation.of(**given)
    run = invocation.run
    with progress(quiet=invocation.quiet) as show:
        outcome = run.fix(show)
    fixed, left = run.project.with_overlay(outcome.texts), outcome.remaining.diagnostics
    if diff:
        _print_diff(dict(outcome.texts), run.project)
    elif invocation.piped:
        _print_fixed(invocation.piped, dict(outcome.texts), run.project)
        invocation.report(left, fixed, err=True)
    else:
        run.write(outcome)
        invocation.report(left, fixed)
    return invocation.conclude(
        fix_summary(outcome, fixed, written=not diff),
        has_findings=bool(left or (diff and outcome.texts)),
        analysis=outcome.remaining,
    )


def _print_diff(texts: dict[Path, str], project: Project) -> None:
    from tslint.edits import unified_diff

    for path in sorted(texts):
        patch = unified_diff({path: texts[path]}, project)
        if sys.stdout.isatty():
            colours = {"+": "green", "-": "red", "@": "cyan"}
            lines = (line.rstrip("\r").expandtabs(4) for line in patch.split("\n")[:-1])
            emit(as_text(click.style(printable(line), colours.get(line[:1])) for line in lines))
        else:
            # A patch applies only if it has the file's own bytes. Its names are the system's.
            *names, hunks = patch.split("\n", 2)
            encoding = project.source(path).encoding.removesuffix("-sig")
            emit(as_text(names).encode() + hunks.encode(encoding))


def _print_fixed(path: Path, texts: dict[Path, str], project: Project) -> None:
    if others := sorted(texts.keys() - {path}):
        raise TslintError(
            f"The fixes also change {others[0]}; pass `--diff`, or fix the files on disk"
        )
    emit(project.source(path).encode(texts[path]) if texts else project.contents(path))
