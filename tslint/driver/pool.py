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

_work: Callable[[Any], Any]


def in_parallel(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int
) -> Generator[_Result, None, None]:
    """Workers are forked, so they begin with the rules imported and the same snapshot."""
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(workers, context, initializer=_start, initargs=(work,))
    # Neighbouring files tend to import the same things, so they go to one worker.
    neighbours = max(1, min(8, len(jobs) // (16 * workers)))
    before = set(multiprocessing.active_children())
    try:
        yield from pool.map(_do, jobs, chunksize=neighbours)
    except BrokenProcessPool as error:
        raise TslintError("A worker process was killed, perhaps for lack of memory") from error
    finally:
        # Idle workers would spend time on tidying up, and busy ones would delay an interrupt.
        for worker in set(multiprocessing.active_children()) - before:
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(
        target=_end_with, args=(multiprocessing.parent_process(),), daemon=True
    ).start()


def _end_with(parent: BaseProcess) -> None:
    parent.join()
    os._exit(1)


def _do(job: object) -> Any:
    return _work(job)
