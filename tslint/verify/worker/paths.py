"""Telling whether two paths are the same."""

from __future__ import annotations

import os


def canonical(path: str) -> str:
    """Without links, and in one case on a system that ignores case."""
    return os.path.normcase(os.path.realpath(path))
