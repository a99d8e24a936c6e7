"""The pool of worker processes, as tslint's own process sees it."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from tslint.driver.machine import available_cores, available_memory
from tslint.project import TslintError
from tslint.verify.memory import MemoryBudget
from tslint.verify.process import Listener, WorkerProcess
from tslint.verify.verdicts import Toolchain
from tslint.verify.worker.messages import Envelope, Report, Request

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MAX_PROCESSES = 4
# Starting another process costs as much as the requests of this many items.
_ITEMS_PER_PROCESS = 4
# With less, a process that has imported torch leaves too little for a model.
_BYTES_PER_PROCESS = 2**30
_CRASHES = (signal.SIGSEGV, signal.SIGFPE, signal.SIGABRT, signal.SIGILL)


class Limits(NamedTuple):
    # For each attempt.
    seconds: float = 120
    # For all attempts together, in bytes. By default half of the machine's or the container's.
    memory: int | None = None


class Worker:
    """Runs the user's code under `python`. It starts when first asked, by any thread.

    Without `preload`, no attempt finds a library imported because an earlier one used it.
    """

    def __init__(self, python: Path, limits: Limits | None = None, *, preload: bool = True) -> None:
        self._preloads = preload
        self.python = python
        self._seconds, memory = limits or Limits()
        memory = memory or (available_memory() or 0) // 2 or None
        cores = available_cores()
        affordable = max(memory // _BYTES_PER_PROCESS, 1) if memory else cores
        self._budget = MemoryBudget(memory, min(cores, affordable, _MAX_PROCESSES))
        self._lock = threading.Lock()
        self._processes: list[WorkerProcess] = []
        self._idle: list[WorkerProcess] = []
        self._closed = False
        # Libraries that an attempt has imported, and that later ones are spared.
        self._preload: frozenset[str] = frozenset()
        # The project's files that the last attempt ran. The next is likely to run the same.
        self._precompile: list[str] = []
        # Known once a request has been answered.
        self.toolchain: Toolchain | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Begin to import torch, without waiting for it."""
        with self._process():
            pass

    def close(self) -> None:
        """End every process, from any thread. Work that is under way raises TslintError."""
        with self._lock:
            self._closed = True
            processes, self._processes, self._idle = self._processes, [], []
        for process in processes:
            process.kill()

    def raise_if_closed(self) -> None:
        if self._closed:
            raise TslintError("Verification was cancelled")

    def ask(self, request: Request, listener: Listener | None = None) -> Report:
        """Raises TorchMissing. Whatever the user's code does costs only this report."""
        report = self._attempt(request, listener, shares=1)
        if report.get("out_of_memory") and self._budget.shares > 1:
            report = self._attempt(request, listener, self._budget.shares)
        return report

    def each(self, work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        """Do `work`, which may call `ask`, on as many cores as the number of items is worth."""
        worth = max(len(items) // _ITEMS_PER_PROCESS, len(self._processes), 1)
        pool = ThreadPoolExecutor(min(worth, self._budget.shares))
        try:
            futures = [pool.submit(work, item) for item in items]
            for future in as_completed(futures):
                future.result()
            pool.shutdown()
            return [future.result() for future in futures]
        finally:
            # After an interrupt, what is under way ends when the worker is closed.
            pool.shutdown(wait=False, cancel_futures=True)

    def _attempt(self, request: Request, listener: Listener | None, shares: int) -> Report:
        with self._budget.reserved(shares) as memory, self._process() as process:
            envelope = Envelope(
                request=request,
                seconds=self._seconds,
                memory=memory,
                preload=sorted(self._preload),
                precompile=self._precompile,
            )
            try:
                self.toolchain = Toolchain(self.python, process.torch_version())
                started = time.monotonic()
                report = process.ask(envelope, listener)
            finally:
                self.raise_if_closed()
        if self._preloads:
            self._preload |= frozenset(report.get("preload", ()))
        self._precompile = report.pop("precompile", self._precompile)
        if "finished" not in report:
            is_late = time.monotonic() - started >= self._seconds
            limit = f"it did not end within {self._seconds:g} seconds"
            report["died"] = limit if is_late else _cause_of_death(report)
            report["crashed"] = -report["exit"] in _CRASHES
        return report

    @contextmanager
    def _process(self) -> Iterator[WorkerProcess]:
        with self._lock:
            self.raise_if_closed()
            # One that has waited for long may have been killed meanwhile.
            self._idle = [each for each in self._idle if not each.has_ended]
            if not self._idle:
                self._idle.append(WorkerProcess(self.python))
                self._processes += self._idle
            process = self._idle.pop()
        try:
            yield process
        except BaseException:
            process.kill()
            raise
        finally:
            with self._lock:
                if process.is_alive:
                    self._idle.append(process)
                elif process in self._processes:
                    self._processes.remove(process)


def _cause_of_death(report: Report) -> str:
    if "internal_error" in report:
        error = report["internal_error"].strip().rpartition("\n")[2]
        return "it ran out of memory" if report.get("out_of_memory") else error
    return cause_of_exit(report["exit"])


def cause_of_exit(status: int) -> str:
    """The status is negative for a signal."""
    if status >= 0:
        return f"it ended the process with status {status}"
    if status == -signal.SIGKILL:
        return "the process was killed, as happens when the machine runs out of memory"
    cause = signal.strsignal(-status) or f"signal {-status}"
    return f"the process crashed ({cause.lower()})"
