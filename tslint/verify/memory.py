"""One memory budget, shared by the attempts that run at the same time."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition


class MemoryBudget:
    """It is divided into equal shares, of which an attempt holds one or all."""

    def __init__(self, total: int | None, shares: int) -> None:
        self._total = total
        self.shares = self._free = shares
        self._returned = Condition()

    @contextmanager
    def reserved(self, shares: int) -> Iterator[int | None]:
        """Wait for some shares, and give their number of bytes. None if there is no limit."""
        with self._returned:
            self._returned.wait_for(lambda: self._free >= shares)
            self._free -= shares
        try:
            yield self._total and self._total * shares // self.shares
        finally:
            with self._returned:
                self._free += shares
                self._returned.notify_all()
