"""The pool of worker processes, as tslint's own process sees it."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from tslint.project import TslintError
from tslint.verify.process import Report, WorkerProcess
from tslint.verify.verdicts import Toolchain

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MAX_LANES = 4
# Starting another process costs as much as this many requests.
_REQUESTS_PER_LANE = 8


class Limits(NamedTuple):
    """For each attempt. Without a number of bytes, half of the machine's memory."""

    seconds: float = 120
    memory: int | None = None


class Worker:
    """Runs the user's code under `python`. It starts when first asked, by any thread."""

    def __init__(self, python: Path, limits: Limits | None = None) -> None:
        self.python = python
        self._limits = limits or Limits()
        self._lock = threading.Lock()
        self._lanes: list[WorkerProcess] = []
        self._idle: list[WorkerProcess] = []
        self._closed = False
        # Libraries that an attempt has imported, and that later ones are spared.
        self._preload: frozenset[str] = frozenset()
        # Known once a request has been answered.
        self.toolchain: Toolchain | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Begin to import torch, without waiting for it."""
        with self._lane():
            pass

    def close(self) -> None:
        """End every process. Requests that are under way raise TslintError."""
        with self._lock:
            self._closed = True
            lanes, self._lanes, self._idle = self._lanes, [], []
        for lane in lanes:
            lane.kill()

    def ask(self, request: Mapping[str, Any]) -> Report:
        """Raises TorchMissing. Whatever the user's code does costs only this report."""
        with self._lane() as lane:
            try:
                self.toolchain = Toolchain(self.python, lane.torch_version())
                started = time.monotonic()
                report = lane.ask(
                    {**request, **self._limits._asdict(), "preload": sorted(self._preload)}
                )
            finally:
                if self._closed:
                    raise TslintError("Verification was cancelled")
        self._preload |= frozenset(report.get("preload", ()))
        if "internal_error" in report:
            report["died"] = report["internal_error"].strip().rpartition("\n")[2]
        elif "finished" not in report:
            late = time.monotonic() - started >= self._limits.seconds
            limit = f"it did not end within {self._limits.seconds:g} seconds"
            report["died"] = limit if late else _death(report["exit"])
        return report

    def each(
        self,
        work: Callable[[_Item], _Result],
        items: Sequence[_Item],
        done: Callable[[int, int], None] | None = None,
    ) -> list[_Result]:
        """Do `work`, which may call `ask`, on as many cores as the number of items is worth."""
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        worth = max(len(items) * 2 // _REQUESTS_PER_LANE, len(self._lanes), 1)
        pool = ThreadPoolExecutor(min(worth, cores, _MAX_LANES))
        try:
            futures = [pool.submit(work, item) for item in items]
            for count, future in enumerate(as_completed(futures), 1):
                future.result()
                if done:
                    done(count, len(items))
            pool.shutdown()
            return [future.result() for future in futures]
        finally:
            # After an interrupt, what is under way ends when the worker is closed.
            pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _lane(self) -> Iterator[WorkerProcess]:
        with self._lock:
            if self._closed:
                raise TslintError("Verification was cancelled")
            # One that has waited for long may have been killed meanwhile.
            self._idle = [lane for lane in self._idle if not lane.has_ended]
            if not self._idle:
                self._idle.append(WorkerProcess(self.python))
                self._lanes += self._idle
            lane = self._idle.pop()
        try:
            yield lane
        except BaseException:
            lane.kill()
            raise
        finally:
            with self._lock:
                if lane.is_alive:
                    self._idle.append(lane)
                elif lane in self._lanes:
                    self._lanes.remove(lane)


def _death(status: int) -> str:
    if status >= 0:
        return f"it ended the process with status {status}"
    cause = signal.strsignal(-status) or f"signal {-status}"
    return f"the process crashed ({cause.lower()})"
