"""The commands. Each imports what only it needs when it runs, since start-up time counts."""

import gc
import sys
from pathlib import Path
from typing import Any

import click

from tslint import __version__
from tslint.cli import options
from tslint.cli.console import Status, emit, progress
from tslint.cli.invocation import Invocation
from tslint.project import Project, TslintError
from tslint.report import FORMATS_FOR_PEOPLE
from tslint.report.summary import check_summary
from tslint.report.wording import as_text, printable

_TARGETS = (
    "A TARGET is a file, a folder, or `file.py::Name` for one class or function. The default is "
    "the working folder. Only the code that a root reaches is checked: a root is what the project "
    "scripts, or what you name."
)


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 nothing is left to report, 1 findings are left, 2 tslint could not do "
    "its job.",
)
@click.version_option(__version__, "-V", "--version", message="%(prog)s %(version)s")
def tslint() -> None:
    """Find and fix what TorchScript would reject, or run differently from eager mode."""


@tslint.command(epilog=_TARGETS)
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


@tslint.command(epilog=_TARGETS, short_help="Write the fixes that pass the real compiler.")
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
    from tslint.fixes import unified_diff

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


@tslint.command(epilog=_TARGETS, short_help="Get the real compiler's verdict on each model.")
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


@tslint.command()
@click.argument("name", required=False, shell_complete=options.complete_rule)
def rule(name: str | None) -> None:
    """List the rules, or explain the one with this NAME or code."""
    from tslint.analysis import catalogue, find_rule
    from tslint.report.pages import rule_list, styled_page

    emit(rule_list(catalogue()) if name is None else styled_page(find_rule(name).name))


@tslint.command(short_help="Run the language server.")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def server() -> int:
    """Serve the Language Server Protocol on standard input and output."""
    from tslint.lsp import serve

    return serve()


@tslint.command(short_help="Print a shell's completion script.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> int:
    """Print the script that completes commands, options and rule names.

    For example, put `eval "$(tslint completion bash)"` into ~/.bashrc.
    """
    from click.shell_completion import shell_complete

    return shell_complete(tslint, {}, "tslint", "_TSLINT_COMPLETE", f"{shell}_source")
