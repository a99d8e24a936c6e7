"""Starting the worker, and following it to its end."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tslint.export.messages import NESTING_VARIABLE, OUTPUT, REPORT, REQUEST, Report, Request
from tslint.project import TslintError
from tslint.verify import Progress

_SCRIPT = Path(__file__).with_name("worker") / "__main__.py"
_ENVIRONMENT = {
    NESTING_VARIABLE: "1",
    # With 0, `torch.jit.script` hands back whatever it is given.
    "PYTORCH_JIT": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
}
_SECONDS_BETWEEN_LOOKS = 0.5
_MAX_OUTPUT = 8000


class Finished(NamedTuple):
    report: Report
    # Negative for a signal.
    status: int
    # The end of what was printed until the example function returned.
    output: str


def run_worker(python: Path, request: Request, folder: Path, progress: Progress | None) -> Finished:
    """In the user's own folder and environment, for as long as it takes."""
    (folder / REQUEST).write_text(json.dumps(request), "utf-8")
    (folder / REPORT).touch()
    try:
        with open(folder / OUTPUT, "ab") as output:
            process = subprocess.Popen(
                [python, _SCRIPT, folder],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | _ENVIRONMENT,
                start_new_session=True,
            )
    except OSError as error:
        raise TslintError(f"Cannot run {python}: {error.strerror}") from error
    started = time.monotonic()
    try:
        while process.poll() is None:
            if progress:
                progress(_activity(folder, time.monotonic() - started), 0, 1)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_LOOKS)
    finally:
        with suppress(ProcessLookupError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    report = _report(folder)
    return Finished(report, process.returncode, _output(folder, report.get("printed")))


def _activity(folder: Path, seconds: float) -> str:
    report = _report(folder)
    doing = f"{report.get('doing', 'Importing torch')} ({seconds:.0f} s)"
    # Such as the progress of a download.
    latest = [] if "printed" in report else _output(folder, None).splitlines()[-1:]
    return ": ".join([doing, *latest])


def _report(folder: Path) -> Report:
    report: Report = {}
    for line in (folder / REPORT).read_bytes().splitlines():
        # The last line may be half written.
        with suppress(ValueError):
            report |= json.loads(line)
    return report


def _output(folder: Path, end: int | None) -> str:
    end = (folder / OUTPUT).stat().st_size if end is None else end
    with open(folder / OUTPUT, "rb") as file:
        start = file.seek(max(end - _MAX_OUTPUT, 0))
        lines = file.read(end - start).decode(errors="replace").split("\n")
    # A progress bar rewrites its line.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip("\n")
