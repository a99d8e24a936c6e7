"""Changes to a text, by character offset."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class Unfixable(Exception):
    """A fix cannot be turned into edits. The message says why."""


class Phase(IntEnum):
    """The order of insertions that meet at one offset."""

    CLOSE_EXPRESSION = 0
    LIST_ITEM = 1
    AFTER_STATEMENT = 2
    IMPORT = 3
    DEFINITION = 4
    BEFORE_STATEMENT = 5
    HEADER = 6
    OPEN_EXPRESSION = 7


class Splice(NamedTuple):
    start: int
    end: int
    text: str
    phase: Phase = Phase.OPEN_EXPRESSION
    # Orders one phase, so that what is opened first is closed last.
    rank: int = 0


def insertion(offset: int, text: str, phase: Phase, rank: int = 0) -> Splice:
    return Splice(offset, offset, text, phase, rank)


def overlap(a: Splice, b: Splice) -> bool:
    """Whether two different splices touch the same characters. Meeting at an edge is fine."""
    return a != b and a.start < b.end and b.start < a.end


def in_order(splices: Iterable[Splice]) -> list[Splice]:
    """Sort splices, and join those that meet, so that any consumer applies them alike."""
    joined: list[Splice] = []
    for splice in sorted(dict.fromkeys(splices), key=lambda s: (s.start, s.end, s.phase, s.rank)):
        if joined and splice.start < joined[-1].end:
            raise Unfixable("two of its edits overlap")
        if joined and splice.start == joined[-1].end:
            last = joined.pop()
            splice = Splice(last.start, splice.end, last.text + splice.text)
        joined.append(splice)
    return joined


def spliced(text: str, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` after ordered splices that lie inside it."""
    pieces: list[str] = []
    for splice in splices:
        pieces += text[start : splice.start], splice.text
        start = splice.end
    return "".join(pieces) + text[start:end]
