"""The two streams: findings on standard output, progress and summaries on standard error."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum

import click

from tslint.project import TslintError
from tslint.report.wording import RUNNER_COMMAND, as_text, printable

# A log gets a line of progress this often, in seconds.
_LOG_INTERVAL = 10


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
    """One line that is rewritten on a terminal, and a line now and then anywhere else."""
    is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    last_told = time.monotonic()

    def show(doing: str, done: int, total: int) -> None:
        nonlocal last_told
        line = printable(f"[{done}/{total}] {doing}" if total > 1 else doing)
        if is_live:
            _rewrite(line[: shutil.get_terminal_size().columns - 1])
        elif time.monotonic() - last_told >= _LOG_INTERVAL:
            last_told = time.monotonic()
            tell([line])

    try:
        yield None if quiet else show
    finally:
        if is_live and not quiet:
            _rewrite("")


def _rewrite(line: str) -> None:
    click.echo(f"\r\x1b[K{line}", err=True, nl=False, color=True)


def _wants_colour(is_terminal: bool) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (is_terminal and os.environ.get("TERM") != "dumb")
