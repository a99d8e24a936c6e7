"""`tslint export`."""

from pathlib import Path
from typing import Any

import click

from tslint.cli import options
from tslint.cli.console import Status, progress
from tslint.cli.invocation import Invocation, Section

_PATH = click.Path(readable=False, path_type=Path)


@click.command(
    short_help="Write a checked TorchScript archive, with no edit to the model.",
    epilog="FUNCTION builds the model, loads its weights, and returns `(model, args)`, `(model, "
    "args, kwargs)` or a list of those. The default is the only one in the `examples` setting.",
)
@click.argument("target", default=".", metavar="[FILE.py::FUNCTION]")
@click.option("-o", "--output", type=_PATH, required=True, help="The archive to write.")
@click.option(
    "--method",
    metavar="NAME",
    default="forward",
    show_default=True,
    help="The method that the examples call.",
)
@click.option("--emit", type=_PATH, metavar="DIR", help="Keep the generated Python in this folder.")
@click.option(
    "--test-data",
    type=_PATH,
    metavar="FILE",
    help="Save the examples and eager mode's results, for a test in C++.",
)
@options.python
@options.runtime
@options.output_format
@options.quiet
def export(
    target: str, output: Path, method: str, emit: Path | None, test_data: Path | None, **given: Any
) -> Status:
    """Compile a live model to a TorchScript archive that works at other sizes too.

    The archive is written only if, in a fresh process, it agrees with eager mode. Your function
    runs as Python would run it, with no guard.
    """
    from tslint.export.run import Options
    from tslint.report.export_summary import export_summary

    invocation = Invocation.of([target], statistics=False, exit_zero=False, **given)
    run = invocation.runs[0]
    with progress(quiet=invocation.quiet) as show:
        outcome = run.export(Options(output, method, emit, test_data), show)
    sections = [Section(run.project, outcome.diagnostics, export_summary(outcome))]
    invocation.report(sections)
    return invocation.conclude(sections)
