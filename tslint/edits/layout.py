"""How one file is laid out: its lines, indentation, quotes and comments, by character offset."""

import ast
import re
from bisect import bisect_left
from collections import Counter
from functools import cached_property
from typing import TypeVar

from tslint.edits.line_length import line_length
from tslint.edits.splices import Unfixable
from tslint.project import Source
from tslint.spans import Position, Span
from tslint.syntax.nodes import Definition, first_row
from tslint.syntax.outline import outline
from tslint.syntax.source import Located, kept_with_source

LINE_END = re.compile(r"\r\n|\r|\n")
STRING_OR_COMMENT = re.compile(
    r"#[^\r\n]*"
    r"|(\"\"\"|''')(?:\\.|[^\\])*?\1"
    r"|([\"'])(?:\\\r\n|\\.|[^\\\r\n])*?\2",
    re.DOTALL,
)
_INDENT = re.compile(r"\f*([ \t]*)")
_Node = TypeVar("_Node", bound=ast.AST)


class Layout:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.outline = outline(source)

    # Nodes

    def node(self, span: Span, kind: type[_Node]) -> _Node:
        if (node := self.outline.find(span, kind)) is None:
            raise Unfixable(f"line {span.start.row} no longer holds the code that it was made for")
        return node

    def definition(self, span: Span) -> Definition:
        """The `def` or `class` whose header starts on the span's first row."""
        for node in self.outline.starting_on(span.start.row):
            if isinstance(node, Definition):
                return node
        raise Unfixable(f"no definition starts on line {span.start.row}")

    def start(self, node: Located) -> int:
        """Where a node starts, counting a definition's decorators."""
        if isinstance(node, Definition) and node.decorator_list:
            return self.text.rindex("@", 0, self.start(node.decorator_list[0]))
        return self.source.offset(self.source.span(node).start)

    def end(self, node: Located) -> int:
        return self.source.offset(self.source.span(node).end)

    # Lines

    @cached_property
    def line_length(self) -> int:
        return line_length(self.source.path)

    def row(self, offset: int) -> int:
        return self.source.position(offset).row

    def line_start(self, offset: int) -> int:
        return self._row_start(self.row(offset))

    def _row_start(self, row: int) -> int:
        return self.source.offset(Position(row, 1))

    def line_end(self, offset: int) -> int:
        match = LINE_END.search(self.text, offset)
        return match.start() if match else len(self.text)

    def next_line(self, offset: int) -> int:
        match = LINE_END.search(self.text, offset)
        return match.end() if match else len(self.text)

    def line(self, offset: int) -> str:
        return self.source.line(self.row(offset))

    def newline(self, offset: int) -> str:
        """The line end in use at an offset, which varies in a file with mixed ones."""
        match = LINE_END.search(self.text, offset) or LINE_END.search(self.text)
        return match[0] if match else "\n"

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.line_start(offset) : offset].strip()

    def follows_blank_line(self, offset: int) -> bool:
        start = self.line_start(offset)
        return self._starts_cell(start) or not self.line(start - 1).strip()

    def above_comments(self, statement: ast.stmt) -> int:
        """The start of a statement's line, or of the comment lines that lead straight to it."""
        start = self._row_start(first_row(statement))
        while start and (above := self.line(start - 1)).lstrip().startswith("#"):
            is_preamble = self.row(start) <= 3 and re.match(r"#!|.*coding[:=]", above)
            if is_preamble or self.in_string(start - 1) or self._starts_cell(start):
                break
            start = self.line_start(start - 1)
        return start

    def _starts_cell(self, offset: int) -> bool:
        return self.source.in_cell(self.source.position(offset))[1].row == 1

    # Indentation

    def line_indent(self, offset: int) -> str:
        match = _INDENT.match(self.text, self.line_start(offset))
        return match[1] if match else ""

    def indent(self, statement: ast.stmt) -> str:
        """A statement's indentation, or what it would be if it had a line of its own."""
        first = self.start(self.outline.block(statement)[0])
        parent = self.outline.parent(statement)
        if self.starts_line(first) or not isinstance(parent, ast.stmt | ast.ExceptHandler):
            return self.line_indent(first)
        return self.line_indent(self.start(parent)) + self.unit(statement)

    def unit(self, near: ast.AST) -> str:
        """One level of indentation, as the blocks nearest to a node have it."""
        for node in (near, *self.outline.ancestors(near), *self.source.tree.body):
            if isinstance(node, ast.stmt) and (body := getattr(node, "body", None)):
                inner, outer = (self.line_indent(self.start(each)) for each in (body[0], node))
                if inner != outer and inner.startswith(outer):
                    return inner.removeprefix(outer)
        return "    "

    # Strings and comments

    @cached_property
    def _tokens(self) -> list[tuple[int, int]]:
        return [match.span() for match in STRING_OR_COMMENT.finditer(self.text)]

    @cached_property
    def quote(self) -> str:
        """The quote that most of the file's strings have, docstrings aside."""
        openings = Counter(self.text[start : start + 3] for start, _ in self._tokens)
        single, double = (
            sum(n for opening, n in openings.items() if opening[0] == q and opening != q * 3)
            for q in "'\""
        )
        return "'" if single > double else '"'

    def in_string(self, offset: int) -> bool:
        index = bisect_left(self._tokens, (offset,)) - 1
        if index < 0:
            return False
        start, end = self._tokens[index]
        return offset < end and self.text[start] != "#"

    def comments(self, start: int, end: int) -> list[str]:
        if "#" not in self.text[start:end]:
            return []
        first, last = bisect_left(self._tokens, (start,)), bisect_left(self._tokens, (end,))
        return [self.text[a:b] for a, b in self._tokens[first:last] if self.text[a] == "#"]

    def code_lines(self, start: int, end: int) -> list[int]:
        """The starts of the lines that begin inside a range, unless blank or part of a string."""
        starts = map(self._row_start, range(self.row(start) + 1, self.row(end) + 1))
        return [at for at in starts if self.line(at).strip() and not self.in_string(at)]


@kept_with_source
def layout(source: Source) -> Layout:
    return Layout(source)
