"""Places in files, counted as the JSON output counts them."""

from pathlib import Path
from typing import NamedTuple


class Position(NamedTuple):
    """Rows and columns start at 1, and columns count characters."""

    row: int
    column: int


class Span(NamedTuple):
    """A stretch of one file. The path is absolute and the end is exclusive."""

    path: Path
    start: Position
    end: Position

    def contains(self, other: "Span") -> bool:
        return self.path == other.path and self.start <= other.start and other.end <= self.end
