"""One worker process, and the conversation with it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tslint.project import TslintError
from tslint.verify.worker.messages import Activity, Envelope, Report

# Told whenever the worker turns to something else.
Listener = Callable[[Activity], None]

_SCRIPT = Path(__file__).with_name("worker") / "__main__.py"
_ENVIRONMENT = {
    # With 0, `torch.jit.script` hands back whatever it is given.
    "PYTORCH_JIT": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONOPTIMIZE": "",
    "CUDA_VISIBLE_DEVICES": "",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
}


class TorchMissing(TslintError):
    """The interpreter cannot import torch, so nothing can be verified."""


class WorkerProcess:
    """One process that has imported torch, and answers one request at a time."""

    def __init__(self, python: Path) -> None:
        self._python = python
        self._version: str | None = None
        self._scratch = Path(tempfile.mkdtemp(prefix="tslint-"))
        self.is_alive = True
        # Its folder is not the user's, so entries of their path must not be relative.
        entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        path = os.pathsep.join(os.path.abspath(entry) for entry in entries if entry)
        try:
            with open(self._scratch / "errors", "wb") as errors:
                self._process = subprocess.Popen(
                    [python, "-B", _SCRIPT, self._scratch],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    cwd=self._scratch,
                    env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": path},
                    start_new_session=True,
                )
        except OSError as error:
            shutil.rmtree(self._scratch)
            raise TslintError(f"Cannot run {python}: {error.strerror}") from error

    @property
    def has_ended(self) -> bool:
        return self._version is not None and self._process.poll() is not None

    def torch_version(self) -> str:
        if self._version is None:
            greeting = self._read()
            if "torch" not in greeting:
                errors = (self._scratch / "errors").read_text(errors="replace").strip()
                reason = greeting.get("no_torch") or errors.rpartition("\n")[2] or "it ended"
                raise TorchMissing(
                    f"{self._python} has no usable torch ({reason}). Activate the project's "
                    "environment, name its interpreter with `--python`, or install torch. "
                    "`tslint fix --no-verify` writes fixes without checking them."
                )
            self._version = greeting["torch"]
        return self._version

    def ask(self, envelope: Envelope, listener: Listener | None) -> Report:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{json.dumps(envelope)}\n".encode())
            self._process.stdin.flush()
        report = self._read(listener)
        if "exit" not in report:
            report["exit"] = self._process.wait()
            self.kill()
        return report

    def kill(self) -> None:
        if not self.is_alive:
            return
        self.is_alive = False
        with suppress(ProcessLookupError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _read(self, listener: Listener | None = None) -> Report:
        report: Report = {}
        for line in self._process.stdout or ():
            try:
                news: Report = json.loads(line)
            except ValueError:
                # A process that dies can leave half a line.
                continue
            report |= news
            if listener and "doing" in news:
                listener(news["doing"])
            if "exit" in report:
                break
        return report
