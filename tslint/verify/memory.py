"""One memory budget, shared by the attempts that run at the same time."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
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


def available_memory(system: Path = Path("/")) -> int | None:
    """In bytes: the machine's, or less inside a container. None where it cannot be capped."""
    if sys.platform != "linux":
        return None
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in _limit_files(system):
        # A group without a limit has no such file, or says "max".
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(system: Path) -> Iterator[Path]:
    """Those of this process's control groups and of the groups around them."""
    mount = system / "sys/fs/cgroup"
    with suppress(OSError):
        for line in (system / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            group = PurePosixPath(name.lstrip("/"))
            for each in (group, *group.parents):
                if not controllers:
                    yield mount / each / "memory.max"
                elif "memory" in controllers.split(","):
                    yield mount / "memory" / each / "memory.limit_in_bytes"
