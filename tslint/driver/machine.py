"""How much of the machine this process may use."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

# With less work than this for each worker, starting it costs more than it saves.
_WORKER_MILLISECONDS = 150
_MAX_WORKERS = 8
# What one can grow to. A container may have all of a machine's cores and little of its memory.
_WORKER_BYTES = 2**30


def workers_for(jobs: int, milliseconds: float) -> int:
    """How many processes to fork for some jobs that take so long together."""
    worth = min(int(milliseconds // _WORKER_MILLISECONDS), jobs, _MAX_WORKERS)
    # A fork copies one thread, and with it whatever locks the others hold at that moment.
    if worth < 2 or not hasattr(os, "fork") or threading.active_count() > 1:
        return 1
    memory = available_memory()
    return min(worth, available_cores(), memory // _WORKER_BYTES if memory else worth)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
