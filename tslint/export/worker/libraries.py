"""Finding the shared libraries that define an archive's custom operators."""

from __future__ import annotations

import mmap
import os
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES

import torch


def defining(operators: Sequence[str]) -> list[str]:
    """Of those that this process has loaded, the ones in which an operator's name is written."""
    if not operators:
        return []
    files = (getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values()))
    extensions = (each for each in files if str(each).endswith(tuple(EXTENSION_SUFFIXES)))
    own = os.path.join(os.path.dirname(torch.__file__), "")
    return [
        path
        for path in dict.fromkeys([*sorted(torch.ops.loaded_libraries), *map(str, extensions)])
        if os.path.isfile(path) and not path.startswith(own) and _mentions(path, operators)
    ]


def _mentions(path: str, operators: Sequence[str]) -> bool:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        words = (each.encode().split(b"::") for each in operators)
        links_torch = text.find(b"libc10.") >= 0 or text.find(b"c10.dll") >= 0
        return links_torch and any(all(text.find(word) >= 0 for word in each) for each in words)
