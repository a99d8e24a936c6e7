"""Doing many jobs on all cores."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from itertools import islice
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from tslint.project import TslintError

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

# How many results a forked worker sends at a time.
_BATCH = 8

# In a forked worker, the results that it has yet to work out.
_own: Iterator[tuple[int, Any]]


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

    def of(self, worker: int) -> Iterator[int]:
        """Each is taken only when it is asked for."""
        starts, ends = self._next, self._ends
        while True:
            with self._lock:
                if starts[worker] == ends[worker]:
                    other = max(range(len(ends)), key=lambda each: ends[each] - starts[each])
                    middle = (starts[other] + ends[other]) // 2
                    starts[worker], ends[worker], ends[other] = middle, ends[other], middle
                if (taken := starts[worker]) == ends[worker]:
                    return
                starts[worker] += 1
            yield taken


def in_parallel(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int, *, joins: bool = True
) -> Generator[tuple[int, _Result], None, None]:
    """Each result with the index of its job, in no fixed order.

    Workers are forked, and begin with all that this process has. If it `joins` them as a worker,
    what it parses serves whatever follows, but it is also left with the garbage.
    """
    context = multiprocessing.get_context("fork")
    stretches, forked = Stretches(len(jobs), workers), context.Value("l", joins)

    def done_by(worker: int) -> Iterator[tuple[int, _Result]]:
        return ((index, work(jobs[index])) for index in stretches.of(worker))

    def start() -> None:
        global _own
        with forked.get_lock():
            _own = done_by(forked.value)
            forked.value += 1
        _settle_in()

    pool = ProcessPoolExecutor(workers - joins, context, initializer=start)
    before = set(multiprocessing.active_children())
    try:
        # There are enough for all jobs, and at least one for each worker.
        batches = deque(pool.submit(_do) for _ in range(len(jobs) // _BATCH + workers))
        for result in done_by(0) if joins else ():
            yield result
            while batches and batches[0].done():
                yield from batches.popleft().result()
        for batch in batches:
            yield from batch.result()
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


def _do() -> list[tuple[int, Any]]:
    return list(islice(_own, _BATCH))
