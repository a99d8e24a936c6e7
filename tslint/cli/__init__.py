"""The `tslint` command."""

import gc
import os
import signal
import sys
import traceback
from types import FrameType
from typing import NoReturn

import click

from tslint.cli.commands import tslint
from tslint.cli.console import Status, tell, wants_tracebacks
from tslint.project import TslintError
from tslint.project.discovery import SUFFIXES
from tslint.report.summary import OUT_OF_MEMORY, is_out_of_memory
from tslint.report.wording import bold, printable


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _unwind)
    status = _run()
    # Or Python would search every syntax tree for garbage on its way out.
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    try:
        arguments = list(map(_as_file, sys.argv[1:]))
        return int(tslint.main(arguments, "tslint", standalone_mode=False) or Status.CLEAN)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        tell(["Interrupted."])
        return 128 + signal.SIGINT
    except TslintError as error:
        tell([f"{bold('tslint:', 'red')} {printable(str(error))}"])
    except Exception as error:
        if is_out_of_memory(f"{type(error).__name__}: {error}"):
            # Its frames hold all that filled the memory.
            traceback.clear_frames(error.__traceback__)
            tell([f"{bold('tslint:', 'red')} {OUT_OF_MEMORY}"])
        else:
            tell([f"{bold('internal error:', 'red')} {printable(repr(error))}"])
        if wants_tracebacks():
            tell(map(printable, traceback.format_exc().splitlines()))
    return Status.FAILED


def _as_file(argument: str) -> str:
    """A hook is given the staged files after its options, and with no `--` before them."""
    may_be_source = argument.endswith(SUFFIXES) or "PRE_COMMIT" in os.environ
    is_file = argument.startswith("-") and may_be_source and os.path.isfile(argument)
    return os.path.join(os.curdir, argument) if is_file else argument


def _unwind(number: int, frame: FrameType | None) -> NoReturn:
    """End as an exception does, so that workers and scratch folders are cleared away."""
    sys.exit(128 + number)
