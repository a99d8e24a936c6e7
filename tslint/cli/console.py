"""The two streams: findings on standard output, progress and summaries on standard error."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from itertools import accumulate

import click

from tslint.project import TslintError
from tslint.report.wording import RUNNER_COMMAND, as_text, printable, width


class Status(IntEnum):
    CLEAN = 0
    FINDINGS = 1
    FAILED = 2


def emit(output: str | bytes, *, err: bool = False) -> None:
    """Write to a stream, with colour where it is wanted."""
    stream = sys.stderr if err else sys.stdout
    if stream is None:
        return
    if isinstance(output, str):
        output = output.encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    try:
        click.echo(output, stream, nl=False, color=_wants_colour(stream.isatty()))
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. That changes nothing about the result.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    except OSError as error:
        raise TslintError(f"The output cannot be written: {error.strerror}") from error


def emit_patch(patch: bytes, encoding: str) -> None:
    """In colour for a terminal, and otherwise with the very bytes that it needs to apply."""
    text = patch.decode(encoding, "replace")
    if sys.stdout.isatty():
        colours = {"+": "green", "-": "red", "@": "cyan"}
        lines = (line.rstrip("\r").expandtabs(4) for line in text.split("\n")[:-1])
        emit(as_text(click.style(printable(line), colours.get(line[:1])) for line in lines))
    elif os.environ.get("GITHUB_ACTIONS") and RUNNER_COMMAND.search(text.replace("\r", "\n")):
        # git and patch pass over these two lines.
        token = os.urandom(16).hex().encode()
        emit(b"::stop-commands::%b\n%b::%b::\n" % (token, patch, token))
    else:
        emit(patch)


def tell(lines: Iterable[str]) -> None:
    emit(as_text(lines), err=True)


def wants_tracebacks() -> bool:
    return bool(os.environ.get("TSLINT_TRACEBACK"))


@contextmanager
def progress(*, quiet: bool) -> Iterator[Callable[[str, int, int], None] | None]:
    """One line that is rewritten on a terminal, and nothing anywhere else."""
    if quiet or not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        yield None
        return

    shown = 0

    def show(doing: str, done: int, total: int) -> None:
        nonlocal shown
        line = printable(f"[{done}/{total}] {doing}" if total > 1 else doing)
        # A line that wraps could not be rewritten.
        room = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        line = line[: sum(used <= room for used in accumulate(map(width, line)))]
        emit(f"{line}{' ' * (shown - width(line))}\r" if line or shown else "", err=True)
        shown = width(line)

    try:
        yield show
    finally:
        show("", 0, 0)


def _wants_colour(is_terminal: bool) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (is_terminal and os.environ.get("TERM") != "dumb")
