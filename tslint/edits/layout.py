"""Where the nodes of one file lie, and the style that new code must follow."""

import ast
import re
from collections import Counter
from functools import cached_property
from typing import TypeVar

from tslint.edits.splices import LINE_END, Range, Unfixable
from tslint.project import Source
from tslint.project.layout import enclosing_folders, toml_of
from tslint.spans import Position, Span
from tslint.syntax.nodes import Definition, Function, defaults, first_row, nodes_in, parameters
from tslint.syntax.outline import outline
from tslint.syntax.source import Located, kept_with_source

# That of both black and ruff.
_LINE_LENGTH = 88
_PREAMBLE = re.compile(r"#!|.*coding[:=]")
_Node = TypeVar("_Node", bound=ast.AST)


class Layout:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.outline = outline(source)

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

    def function(self, span: Span) -> Function:
        if isinstance(definition := self.definition(span), ast.ClassDef):
            raise Unfixable(f"`{definition.name}` is not a function")
        return definition

    def expression(self, span: Span) -> ast.expr | None:
        node = self.outline.find(span, ast.expr)
        return node if node and self.stands_alone(node) else None

    def stands_alone(self, node: ast.expr) -> bool:
        """False for what only `ast` calls an expression, like `*a` or the `a, b` of `x[a, b]`."""
        match node, self.outline.parent(node):
            case (ast.Starred() | ast.Slice(), _) | (_, ast.JoinedStr()):
                return False
            case ast.Tuple(), ast.Subscript(slice=index):
                return index is not node
            case ast.GeneratorExp(), ast.Call() as call:
                # In `f(x for x in xs)`, its span has the call's own parentheses.
                return self.range(call).end != self.range(node).end
        return True

    def statements(self, span: Span) -> list[ast.stmt]:
        """The neighbouring statements that fill a span exactly, decorators included, if any do."""
        start, end = self.range(span)
        first = self.statement_at(span.start)
        if self.range(first).start != start or self.outline.is_elif(first):
            return []
        block = self.outline.block(first)
        run = [each for each in block[block.index(first) :] if self.range(each).end <= end]
        return run if run and self.range(run[-1]).end == end else []

    def whole_statement(self, node: ast.AST) -> ast.stmt:
        """The statement that is or holds a node, where an `elif` is a part of its `if`."""
        statement = self.outline.statement(node)
        while self.outline.is_elif(statement):
            statement = self.outline.statement(self.outline.parent(statement) or statement)
        return statement

    def statement_at(self, position: Position) -> ast.stmt:
        """The innermost statement that starts last at or before a place."""
        offset = self.source.offset(position)
        for row in range(position.row, 0, -1):
            on_row = {self.outline.statement(node) for node in self.outline.starting_on(row)}
            if begun := [each for each in on_row if self.range(each).start <= offset]:
                return max(begun, key=lambda each: self.range(each).start)
        return self.source.tree.body[0]

    def range(self, place: Located | Span) -> Range:
        """That of a definition includes its decorators."""
        span = place if isinstance(place, Span) else self.source.span(place)
        start, end = self.source.offset(span.start), self.source.offset(span.end)
        if isinstance(place, Definition) and place.decorator_list:
            start = self.text.rindex("@", 0, self.range(place.decorator_list[0]).start)
        return Range(start, end)

    def header(self, node: ast.expr | ast.stmt) -> Range:
        """A node without its block. Of a `def`, up to the last thing in its signature."""
        if not isinstance(node, ast.stmt) or not hasattr(node, "body"):
            return self.range(node)
        start = self.source.offset(self.source.span(node).start)
        parts: list[Located] = []
        if isinstance(node, Function):
            parts += *parameters(node), *defaults(node).values()
        return Range(start, max((self.range(each).end for each in parts), default=start))

    def around(self, at: Range, node: ast.AST) -> tuple[str, str]:
        """The code of a node's statement before and after a range, such that it parses alone."""
        start, end = self.range(self.whole_statement(node))
        opening = f"if 1:\n{indent}" if (indent := self.indent(start)) else ""
        return opening + self.text[start : at.start], self.text[at.end : end]

    def indent(self, offset: int) -> str:
        """That of the line which holds an offset."""
        line = self.source.line(self.source.position(offset).row).lstrip("\f")
        return line.removesuffix(line.lstrip(" \t"))

    def newline(self, offset: int) -> str:
        """The line end in use at an offset, which varies in a file with mixed ones."""
        found = LINE_END.search(self.text, offset) or LINE_END.search(self.text)
        return found[0] if found else "\n"

    def heading(self, statement: ast.stmt) -> tuple[int, bool]:
        """How many comment lines lead straight to a statement, and if it is set off above them."""
        block = self.outline.block(statement)
        earlier = block[: block.index(statement)]
        floor = (earlier[-1].end_lineno or 0) if earlier else 0
        row = first_row(statement)
        while self.source.in_cell(Position(row, 1))[1].row > 1:
            above = self.source.line(row - 1).strip()
            if row - 1 <= floor or above[:1] != "#" or (row <= 3 and _PREAMBLE.match(above)):
                return first_row(statement) - row, not above
            row -= 1
        return first_row(statement) - row, True

    @cached_property
    def quote(self) -> str:
        """The quote that most of the file's strings have, docstrings aside."""
        strings = (n for n in nodes_in(self.source.tree, ast.Constant) if isinstance(n.value, str))
        endings = Counter(self.source.segment(each)[-3:] for each in strings)
        single, double = (
            sum(count for ending, count in endings.items() if ending[-1] == q and ending != q * 3)
            for q in "'\""
        )
        return "'" if single > double else '"'

    @cached_property
    def line_length(self) -> int:
        """By the nearest settings of ruff or black in the file's repository."""
        for folder in enclosing_folders(self.source.path.parent):
            tools = toml_of(folder / "pyproject.toml").get("tool")
            tables: list[object] = [toml_of(folder / ".ruff.toml"), toml_of(folder / "ruff.toml")]
            tables += [tools.get("ruff"), tools.get("black")] if isinstance(tools, dict) else []
            for table in tables:
                match table:
                    case {"line-length": int(length)} | {"line_length": int(length)}:
                        return length
            if (folder / ".git").exists():
                break
        return _LINE_LENGTH


@kept_with_source
def layout(source: Source) -> Layout:
    return Layout(source)
