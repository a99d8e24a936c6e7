"""Changes to a text, by character offset."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq
from typing import NamedTuple

from tslint.syntax.source import split_lines

LINE_END = re.compile(r"\r\n|\r|\n")
_WORD = re.compile(r"\w+|\r\n|.", re.DOTALL)


class Unfixable(Exception):
    """A fix cannot be turned into edits. The message says why."""


class Range(NamedTuple):
    start: int
    end: int

    def contains(self, other: "Range") -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: "Range") -> bool:
        """Meeting at an edge is no overlap."""
        return self.start < other.end and other.start < self.end


class Splice(NamedTuple):
    at: Range
    text: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """The splices are in order, and do not overlap."""
    pieces, position = [], 0
    for (start, end), new in splices:
        pieces += [text[position:start], new]
        position = end
    return "".join(pieces) + text[position:]


def differences(old: str, new: str, offset: int = 0) -> Iterator[Splice]:
    """A splice for each changed line or run of lines, cut down to the words that differ.

    A line keeps its own end, and a new one gets that of the lines it replaces or follows.
    """
    before, after = split_lines(old), split_lines(new)
    starts = [*accumulate(map(len, before), initial=offset)]
    matcher = SequenceMatcher(None, [*map(with_newlines, before)], [*map(with_newlines, after)])
    for tag, i, j, k, m in matcher.get_opcodes():
        pairs = [(n, n + 1, after[k + n - i]) for n in range(i, j)] if j - i == m - k else []
        for first, last, text in () if tag == "equal" else pairs or [(i, j, "".join(after[k:m]))]:
            lines = "".join(before[first:last])
            ending = LINE_END.search(lines or "".join(before[max(i - 1, 0) : i + 1]))
            text = with_newlines(text, ending[0]) if ending else text
            if text != lines:
                yield _trimmed(lines, text, starts[first])


def with_newlines(text: str, newline: str = "\n") -> str:
    return LINE_END.sub(newline, text)


def _trimmed(old: str, new: str, offset: int) -> Splice:
    before, after = _WORD.findall(old), _WORD.findall(new)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    start, end = (len("".join(before[:count])) for count in (head, len(before) - tail))
    return Splice(Range(offset + start, offset + end), "".join(after[head : len(after) - tail]))


def _shared(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))
