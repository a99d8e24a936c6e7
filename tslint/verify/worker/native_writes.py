"""Having Linux itself refuse writes, since native code raises no audit event."""

from __future__ import annotations

import os
import struct
import sys
from typing import Iterable

# Landlock's system calls, which have these numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_NO_NEW_PRIVILEGES = 38
# Writing to a file, and removing or making any kind of entry.
_CHANGES = 0b1_1111_1111_0010
# By the version of Landlock that first has them: moving between folders, and truncating.
_LATER_CHANGES = {2: 1 << 13, 3: 1 << 14}


def confine(folders: Iterable[str]) -> None:
    """From here on, allow changes only inside `folders`. Without Landlock it does nothing."""
    if sys.platform != "linux":
        return
    try:
        import ctypes
    except ImportError:
        return
    libc = ctypes.CDLL(None)

    def call(*arguments: int | bytes) -> int:
        return int(libc.syscall(*(ctypes.c_long(a) if type(a) is int else a for a in arguments)))

    version = call(_CREATE_RULESET, 0, 0, 1)
    if version < 1:
        return
    changes = _CHANGES | sum(bit for since, bit in _LATER_CHANGES.items() if version >= since)
    ruleset = call(_CREATE_RULESET, struct.pack("=Q", changes), 8, 0)
    # The null device is there, and the memory that tensors share.
    for folder in filter(os.path.isdir, (*folders, "/dev")):
        descriptor = os.open(folder, os.O_PATH)
        call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", changes, descriptor), 0)
        os.close(descriptor)
    libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
