"""The edited definitions of a file, cut down to the code that matters.

libcst is many times as slow as `ast`, and does not give every byte back. So it sees only an
excerpt, in which a name stands for each run of untouched statements and for each untouched item of
a long statement. Only the difference that it makes is spliced into the file.
"""

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from tslint.edits.layout import Layout
from tslint.edits.splices import Range, Splice, Unfixable, differences, spliced, with_newlines
from tslint.spans import Position
from tslint.syntax.nodes import Function, argument_values, defaults, first_row, parameters
from tslint.syntax.source import Source

_ELISION = "__tslint_elided__"
# libcst would take these for a part of the indentation.
_FORM_FEEDS = re.compile(r"(?m)^[ \t\f]*\f")
# A name can stand wherever one of these does.
_ELIDABLE = (ast.Call, ast.Subscript, ast.List, ast.Tuple, ast.Dict, ast.Lambda, ast.BinOp)


class Excerpt:
    def __init__(self, layout: Layout, shown: Iterable[Range], splices: Sequence[Splice]) -> None:
        """`splices` are made at once, and must lie in what is shown."""
        self._layout = layout
        position = layout.source.position
        spans = (range(position(start).row, position(end).row + 1) for start, end in shown)
        self._rows = sorted(set().union(*spans))
        self._elided = sorted(self._untouched(layout.source.tree))
        made = [*splices, *(Splice(each, _ELISION) for each in self._elided)]
        made.sort(key=lambda each: each.at)
        self._splices = [each.at for each in made]
        self._shifts = [0, *accumulate(len(text) - (end - start) for (start, end), text in made)]
        self._source = Source(layout.source.path, spliced(layout.text, made))
        self._is_ended = self._source.text.endswith(("\n", "\r"))
        self._exact = with_newlines(self._source.text) + "\n" * (not self._is_ended)
        self.code = _FORM_FEEDS.sub("", self._exact)

    def place(self, at: Range) -> tuple[Position, Position]:
        """Where a range of the file lies in `code`. What is inserted at its edges lies outside."""
        before_start = bisect_right(self._splices, (at.start, at.start))
        before_end = bisect_left(self._splices, (at.end, at.end))
        start, end = at.start + self._shifts[before_start], at.end + self._shifts[before_end]
        return self._position(start), self._position(end)

    def _position(self, offset: int) -> Position:
        row, column = self._source.position(offset)
        feeds = _FORM_FEEDS.match(self._source.line(row))
        return Position(row, column - (feeds.end() if feeds else 0))

    def splices(self, old: str, new: str) -> Iterator[Splice]:
        """What makes the file follow `code`, which libcst writes as `old`, in becoming `new`."""
        if old != self._exact:
            edits = list(differences(old, new))
            drift = differences(old, self._exact)
            restored = (each for each in drift if not any(each.at.overlaps(e.at) for e in edits))
            new = spliced(old, sorted([*edits, *restored]))
        pieces = (new if self._is_ended else new.removesuffix("\n")).split(_ELISION)
        if len(pieces) != len(self._elided) + 1:
            raise Unfixable("it moves code that it does not keep")
        text = self._layout.text
        edges = [0, *(edge for each in self._elided for edge in each), len(text)]
        for start, end, piece in zip(edges[::2], edges[1::2], pieces, strict=True):
            if piece != with_newlines(text[start:end]):
                piece = with_newlines(piece, self._layout.newline(start))
                yield from differences(text[start:end], piece, start)

    def _untouched(self, node: ast.AST) -> Iterator[Range]:
        items = _items(node)
        for item in items:
            if self._shows_rows(item.lineno, item.end_lineno):
                items += _items(item)
            elif isinstance(item, _ELIDABLE):
                yield self._layout.range(item)
        for field in ("body", "handlers", "cases", "orelse", "finalbody"):
            run: list[ast.stmt] = []
            for child in getattr(node, field, ()):
                if run and self._shows(run[0], child):
                    yield self._range(run)
                    run = []
                is_whole = isinstance(child, ast.stmt) and not self._is_elif(child, field)
                if is_whole and not self._shows(child, child):
                    run.append(child)
                else:
                    yield from self._untouched(child)
            if run:
                yield self._range(run)

    def _is_elif(self, statement: ast.stmt, field: str) -> bool:
        return field == "orelse" and self._layout.outline.is_elif(statement)

    def _shows(self, first: ast.stmt, last: ast.stmt) -> bool:
        return self._shows_rows(first_row(first), last.end_lineno)

    def _shows_rows(self, first: int, last: int | None) -> bool:
        return bisect_left(self._rows, first) < bisect_right(self._rows, last or 0)

    def _range(self, run: list[ast.stmt]) -> Range:
        return Range(self._layout.range(run[0]).start, self._layout.range(run[-1]).end)


def _items(node: ast.AST) -> list[ast.expr]:
    """The parts that make a statement or an expression long."""
    match node:
        case ast.Assign() | ast.AnnAssign() | ast.Return() | ast.Expr():
            return _items(node.value) if node.value else []
        case ast.Call():
            return argument_values(node)
        case ast.List(items) | ast.Tuple(items) | ast.Dict(values=items):
            return list(items)
        case _ if isinstance(node, Function):
            annotations = (each.annotation for each in parameters(node))
            return [*filter(None, annotations), *defaults(node).values()]
    return []
