"""Room to recurse over code that is nested up to the limit."""

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from tslint.syntax.parsing import MAX_NESTING

_Result = TypeVar("_Result")

_FRAMES = 20 * MAX_NESTING
# Enough that the limit on frames is met first, even if each passes through C.
_STACK_BYTES = 64 * 2**20
_THREAD_NAME = "tslint-deep-stack"

# The limit is shared by all threads. Whichever call ends last pops the original one.
_limits_to_restore: list[int] = []
_lock = threading.Lock()


def with_deep_stack(work: Callable[[], _Result]) -> _Result:
    """Call `work` in a thread with a large stack, and wait for its result or its exception."""
    if threading.current_thread().name == _THREAD_NAME:
        return work()
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    # As a daemon it cannot hold up the exit after an interrupt.
    thread = threading.Thread(target=run, name=_THREAD_NAME, daemon=True)
    with _lock:
        _limits_to_restore.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
        size = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(size)
    thread.join()
    # Not after an interrupt: a limit below the depth of a running thread aborts the process.
    with _lock:
        sys.setrecursionlimit(_limits_to_restore.pop())
    if errors:
        raise errors[0]
    return results[0]
