"""Doing many jobs on all cores."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from tslint.project import TslintError

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_do_next: Callable[[], tuple[int, Any]]


class Stretches:
    """Hands out numbers so that each worker gets long runs of them.

    Neighbouring files tend to share their base classes and helpers, which a process parses and
    compiles once. Whoever runs out takes over the far half of the longest stretch that is left.
    """

    def __init__(self, count: int, workers: int) -> None:
        edges = [count * index // workers for index in range(workers + 1)]
        self._next = multiprocessing.RawArray("l", edges[:-1])
        self._ends = multiprocessing.RawArray("l", edges[1:])
        self._lock = multiprocessing.get_context("fork").Lock()

    def take(self, worker: int) -> int:
        with self._lock:
            starts, ends = self._next, self._ends
            if starts[worker] == ends[worker]:
                other = max(range(len(ends)), key=lambda each: ends[each] - starts[each])
                middle = (starts[other] + ends[other]) // 2
                starts[worker], ends[worker], ends[other] = middle, ends[other], middle
            starts[worker] += 1
            return int(starts[worker] - 1)


def in_parallel(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int
) -> Generator[tuple[int, _Result], None, None]:
    """Each result with the index of its job, in no fixed order.

    Workers are forked, so they begin with the rules imported and the same snapshot.
    """
    context = multiprocessing.get_context("fork")
    stretches, started = Stretches(len(jobs), workers), context.Value("l", 0)

    def start() -> None:
        global _do_next
        with started.get_lock():
            worker, started.value = started.value, started.value + 1

        def do_next() -> tuple[int, _Result]:
            index = stretches.take(worker)
            return index, work(jobs[index])

        _do_next = do_next
        _settle_in()

    pool = ProcessPoolExecutor(workers, context, initializer=start)
    before = set(multiprocessing.active_children())
    try:
        yield from pool.map(_do, range(len(jobs)))
    except BrokenProcessPool as error:
        raise TslintError("A worker process was killed, perhaps for lack of memory") from error
    finally:
        # Idle workers would spend time on tidying up, and busy ones would delay an interrupt.
        for worker in set(multiprocessing.active_children()) - before:
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _settle_in() -> None:
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(
        target=_end_with, args=(multiprocessing.parent_process(),), daemon=True
    ).start()


def _end_with(parent: BaseProcess) -> None:
    parent.join()
    os._exit(1)


def _do(turn: int) -> tuple[int, Any]:
    return _do_next()
