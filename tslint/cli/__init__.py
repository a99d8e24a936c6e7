"""The `tslint` command."""

import gc
import signal
import sys
import traceback
from types import FrameType
from typing import NoReturn

import click

from tslint.cli.commands import tslint
from tslint.cli.console import Status, tell, wants_tracebacks
from tslint.project import TslintError
from tslint.report.wording import bold, printable


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _unwind)
    status = _run()
    # Or Python would search every syntax tree for garbage on its way out.
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    try:
        return int(tslint.main(prog_name="tslint", standalone_mode=False) or Status.CLEAN)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        tell(["Interrupted."])
        return 128 + signal.SIGINT
    except TslintError as error:
        tell([f"{bold('tslint:', 'red')} {printable(str(error))}"])
    except Exception as error:
        tell([f"{bold('internal error:', 'red')} {printable(repr(error))}"])
        if wants_tracebacks():
            tell(map(printable, traceback.format_exc().splitlines()))
    return Status.FAILED


def _unwind(number: int, frame: FrameType | None) -> NoReturn:
    """End as an exception does, so that workers and scratch folders are cleared away."""
    sys.exit(128 + number)
