"""The options that commands share. Those named after a setting override it, and default to None."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from tslint.driver import catalogue
from tslint.project import LIKE_STYLES, OUTPUT_FORMATS

TARGETS = (
    "A TARGET is a file, a folder, or `file.py::Name` for one class or function. The default is "
    "the working folder. Only the code that a root reaches is checked: a root is what the project "
    "scripts, or what you name."
)

_Command = TypeVar("_Command", bound=Callable[..., Any])


def complete_rule(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    before, comma, last = typed.rpartition(",")
    spellings = (rule.code if last.startswith("T") else rule.name for rule in catalogue())
    return [before + comma + spelling for spelling in spellings if spelling.startswith(last)]


def _split(context: click.Context, parameter: click.Parameter, values: list[str]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _rules_by_pattern(
    context: click.Context, parameter: click.Parameter, values: list[str]
) -> dict[str, list[str]] | None:
    table: dict[str, list[str]] = {}
    for item in _split(context, parameter, values):
        pattern, _, rule = item.rpartition(":")
        if not pattern:
            raise click.BadParameter(f"{item!r} is not of the form PATTERN:RULE")
        table.setdefault(pattern, []).append(rule)
    return table or None


def _listed(name: str, metavar: str, help: str, **more: Any) -> Callable[[_Command], _Command]:
    return click.option(
        name, multiple=True, metavar=metavar, help=help, **{"callback": _split, **more}
    )


def _switch(names: str, help: str) -> Callable[[_Command], _Command]:
    return click.option(names, is_flag=True, default=None, help=help)


python = click.option(
    "--python",
    type=click.Path(readable=False),
    help="The project's interpreter or virtual environment. [default: the active environment, "
    "else the project's own]",
)
runtime = click.option(
    "--runtime",
    type=click.Path(readable=False),
    help="An interpreter or virtual environment with the torch that will load the archive. It "
    "must load it too.",
)
output_format = click.option(
    "--output-format",
    type=click.Choice(OUTPUT_FORMATS),
    help="How to print findings. [default: full]",
)
quiet = click.option("-q", "--quiet", is_flag=True, help="Print no progress and no summary.")


def common(command: _Command) -> _Command:
    """What `check`, `fix` and `verify` all take."""
    decorators: list[Callable[[_Command], _Command]] = [
        click.argument("targets", nargs=-1, type=click.Path(readable=False), metavar="[TARGET]..."),
        _switch("--all-modules", "Treat every nn.Module subclass as a root."),
        click.option(
            "--target-torch",
            metavar="X.Y",
            help="The torch release to check for. [default: the project's, else the newest that "
            "can script]",
        ),
        python,
        _listed(
            "--select",
            "RULES",
            "Report only these rules: names, codes or prefixes, with commas between.",
            shell_complete=complete_rule,
        ),
        _listed("--ignore", "RULES", "Do not report these rules.", shell_complete=complete_rule),
        _listed(
            "--per-file-ignores",
            "PATTERN:RULE",
            "Do not report a rule in some files.",
            callback=_rules_by_pattern,
        ),
        _listed("--exclude", "PATTERNS", "Leave out these files, even where they are named."),
        output_format,
        _switch("--statistics", "Print a count for each rule in place of the findings."),
        _switch("--no-cache", "Neither read nor write .tslint_cache."),
        _switch("--exit-zero", "Exit with 0 even if there are findings."),
        quiet,
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


like_style = click.option(
    "--like-style",
    type=click.Choice(LIKE_STYLES),
    help="How to fix a *_like call for torch 1.4: pass all of dtype, layout and device, or call "
    "torch.full and its relatives, which may lose the memory layout. [default: arguments]",
)
stdin_filename = click.option(
    "--stdin-filename",
    type=click.Path(readable=False),
    help="The file that standard input stands for, when the TARGET is `-`.",
)
