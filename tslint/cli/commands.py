"""The commands. Each imports what only it needs when it runs, since start-up time counts."""

import click

from tslint import __version__
from tslint.cli import check, export, fix, options, verify
from tslint.cli.console import emit


@click.group(
    commands=[check.check, fix.fix, verify.verify, export.export],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 nothing is left to report, 1 findings are left, 2 tslint could not do "
    "its job.",
)
@click.version_option(__version__, "-V", "--version", message="%(prog)s %(version)s")
def tslint() -> None:
    """Find and fix what TorchScript would reject, or run differently from eager mode."""


@tslint.command()
@click.argument("name", required=False, shell_complete=options.complete_rule)
def rule(name: str | None) -> None:
    """List the rules, or explain the one with this NAME or code."""
    from tslint.driver import catalogue, find_rule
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
