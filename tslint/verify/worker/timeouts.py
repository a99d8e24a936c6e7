"""Giving up on one guess: a loop may never end on a made-up size or on random numbers."""

from __future__ import annotations

import signal
import sys
from contextlib import contextmanager
from typing import Iterator


class OutOfTime(Exception):
    pass


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """In processor time. Windows has no such timer, and there the attempt's own limit applies."""
    if sys.platform == "win32":
        yield
        return

    def give_up(*_: object) -> None:
        raise OutOfTime(f"no result after {seconds} seconds")

    outer_handler = signal.signal(signal.SIGVTALRM, give_up)
    outer_timer = signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, *outer_timer)
        signal.signal(signal.SIGVTALRM, outer_handler)
