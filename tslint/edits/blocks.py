"""Adding, replacing and removing the statements of one block."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import Any

import libcst as cst

from tslint.edits.finding import Suite
from tslint.edits.templates import Line, attached


@dataclass
class _Entry:
    """One statement of the original, and what is now in and around its place."""

    # Comments and blank lines, which stay where they are.
    above: list[Line]
    lines: list[Line]
    before: list[Line] = field(default_factory=list)
    after: list[Line] = field(default_factory=list)


class Block:
    def __init__(
        self,
        original: Suite,
        updated: Suite,
        statement_of: Callable[[cst.CSTNode], ast.stmt | None],
    ) -> None:
        """`statement_of` knows the statements that will be asked about. Each gets its own line."""
        self._suite = updated
        self._entries: list[_Entry] = []
        self._indices: dict[ast.stmt, int] = {}
        for old, new in zip(_statements(original), _statements(updated), strict=True):
            is_line = isinstance(old, cst.SimpleStatementLine)
            nodes = [statement_of(each) for each in (old.body if is_line else [old])]
            lines = _unfolded(new) if len(nodes) > 1 and any(nodes) else [new]
            for node, line in zip(nodes, lines, strict=False):
                if node:
                    self._indices[node] = len(self._entries)
                alone = line.with_changes(leading_lines=())
                self._entries.append(_Entry([*line.leading_lines], [alone]))
        if isinstance(updated, cst.Module):
            self._entries[0].above[:0] = updated.header

    @property
    def statements(self) -> Collection[ast.stmt]:
        return self._indices

    def lines(self, statements: Sequence[ast.stmt]) -> list[Line]:
        first, *others = self._run(statements)
        return [*first.before, *first.lines, *first.after, *_flattened(others)]

    def insert_before(self, statement: ast.stmt, lines: list[Line], above: int = 0) -> None:
        [entry] = self._run([statement])
        if above:
            index = max(len(entry.above) - above, 0)
            entry.above[index:index] = lines
        else:
            entry.before += lines

    def insert_after(self, statement: ast.stmt, lines: list[Line]) -> None:
        self._run([statement])[0].after += lines

    def replace(
        self, statements: Sequence[ast.stmt], make: Callable[[list[Line]], list[Line]]
    ) -> None:
        """`make` gets the old lines. What was put before or after them stays outside."""
        run = self._run(statements)
        before, after = run[0].before, run[-1].after
        run[0].before, run[-1].after = [], []
        new = make(self.lines(statements))
        for entry in run[1:]:
            entry.above, entry.before, entry.lines, entry.after = [], [], [], []
        run[0].before, run[0].lines, run[0].after = before, new, []
        run[-1].after = after

    def node(self) -> Any:
        lines = _without_gaps(self._entries)
        if all(isinstance(line, cst.EmptyLine) for line in lines):
            lines.append(cst.SimpleStatementLine([cst.Pass()]))
        body, below = attached(lines)
        suite = self._suite
        if isinstance(suite, cst.SimpleStatementSuite):
            match lines:
                case [cst.SimpleStatementLine(body=small, trailing_whitespace=end)]:
                    return suite.with_changes(body=small, trailing_whitespace=end)
            return cst.IndentedBlock(body, footer=below)
        if isinstance(suite, cst.Module):
            suite = suite.with_changes(header=())
        return suite.with_changes(body=body, footer=[*below, *suite.footer])

    def _run(self, statements: Sequence[ast.stmt]) -> list[_Entry]:
        return self._entries[self._indices[statements[0]] : self._indices[statements[-1]] + 1]


def _flattened(entries: Iterable[_Entry]) -> Iterator[Line]:
    for entry in entries:
        yield from (*entry.above, *entry.before, *entry.lines, *entry.after)


def _without_gaps(entries: Iterable[_Entry]) -> list[Line]:
    """Where a statement is gone, the blank lines above and below it do not add up."""
    lines: list[Line] = []
    is_gone = False
    for entry in entries:
        more = list(_flattened([entry]))
        lines += dropwhile(_is_blank, more) if is_gone and all(map(_is_blank, lines[-1:])) else more
        is_gone = not (entry.before or entry.lines or entry.after)
    return lines


def _is_blank(line: Line) -> bool:
    return isinstance(line, cst.EmptyLine) and not line.comment


def _statements(suite: Suite) -> Sequence[Any]:
    if isinstance(suite, cst.SimpleStatementSuite):
        return [cst.SimpleStatementLine(suite.body, trailing_whitespace=suite.trailing_whitespace)]
    return suite.body


def _unfolded(line: cst.SimpleStatementLine) -> list[cst.SimpleStatementLine]:
    """`a; b` as two lines."""
    small = (each.with_changes(semicolon=cst.MaybeSentinel.DEFAULT) for each in line.body)
    first, *middle, last = (cst.SimpleStatementLine([each]) for each in small)
    first = first.with_changes(leading_lines=line.leading_lines)
    return [first, *middle, last.with_changes(trailing_whitespace=line.trailing_whitespace)]
