"""Putting an intent's code into a file: its markers, indentation, quotes and parentheses."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tslint.edits.imports import Import, spell
from tslint.edits.layout import STRING_OR_COMMENT, Layout
from tslint.edits.precedence import Precedence, binding, needed
from tslint.edits.splices import Phase, Splice, spliced
from tslint.intents import MARK
from tslint.spans import Position, Span

_MARKER = re.compile(f"{MARK}(ref|keep) ([^{MARK}]*){MARK}")
_STRING_OR_BREAK = re.compile(STRING_OR_COMMENT.pattern + r"|\n(?P<levels>(?:    )*)", re.DOTALL)
_HOLE = re.compile(r"__tslint_(\d+)__")
Place = ast.expr | ast.stmt


class Kept(NamedTuple):
    """A stretch of the original text, and the indentation of the line that it lands on."""

    start: int
    end: int
    indent: str


@dataclass
class Renderer:
    """Renders code for one file, and collects what that code needs."""

    layout: Layout
    imports: set[Import] = field(default_factory=set)

    def text(self, code: str, place: Place, indent: str = "") -> str:
        """Code as it should stand at a node, on a line with the given indentation."""
        pieces = self._pieces(code, place, indent, None)
        return "".join(p if isinstance(p, str) else self._copy(p) for p in pieces)

    def replace(
        self, start: int, end: int, code: str, place: Place, indent: str
    ) -> Iterator[Splice]:
        """Put code in the place of a node or part of one, around what it keeps in order."""
        # `*shape` may be replaced by several arguments, which are no tuple.
        replaced = None if isinstance(place, ast.stmt | ast.Starred) else place
        pending, position, size = "", start, end - start
        for piece in self._pieces(code, place, indent, replaced):
            if isinstance(piece, str):
                pending += piece
            elif position <= piece.start and piece.end <= end and not self._shifts(piece):
                yield Splice(position, piece.start, pending, Phase.OPEN_EXPRESSION, -size)
                pending, position = "", piece.end
            else:
                pending += self._copy(piece)
        yield Splice(position, end, pending, Phase.CLOSE_EXPRESSION, size)

    def _shifts(self, kept: Kept) -> bool:
        """Whether later lines of the kept text must move, because it lands in another block."""
        start = self.layout.source.position(kept.start)
        begun = self.layout.outline.starting_on(start.row)
        return (
            bool(self.layout.code_lines(kept.start, kept.end))
            and self.layout.line_indent(kept.start) != kept.indent
            and any(isinstance(node, ast.stmt) for node in begun)
        )

    def _copy(self, kept: Kept) -> str:
        old = self.layout.line_indent(kept.start)
        shifts = [
            Splice(at, at + len(old), kept.indent)
            for at in self.layout.code_lines(kept.start, kept.end)
            if self.layout.text.startswith(old, at)
        ]
        return spliced(self.layout.text, shifts, kept.start, kept.end)

    def _pieces(
        self, code: str, place: Place, indent: str, replaced: ast.expr | None
    ) -> Iterator[str | Kept]:
        spans: list[Span] = []

        def resolve(marker: re.Match[str]) -> str:
            if marker[1] == "keep":
                spans.append(_span(marker[2], self.layout))
                return f"__tslint_{len(spans) - 1}__"
            spelling, needs = spell(marker[2], place, self.layout)
            self.imports.update([needs] if needs else [])
            return spelling

        template = _MARKER.sub(resolve, code.rstrip("\n"))
        template = self._parenthesise(template, spans, replaced)
        template = self._restyle(template, place, indent)
        for index, part in enumerate(_HOLE.split(template)):
            if index % 2:
                span, offset = spans[int(part)], self.layout.source.offset
                yield Kept(offset(span.start), offset(span.end), indent)
            else:
                yield part
                if last_line := re.search(r"[\r\n]([ \t]*)[^\r\n]*\Z", part):
                    indent = last_line[1]

    def _parenthesise(self, template: str, spans: list[Span], replaced: ast.expr | None) -> str:
        """Add the parentheses that kept expressions need in the code, and it in its place."""
        outer = self._needed_at(replaced) if replaced else Precedence.TUPLE
        tree = _parse(template) if spans or outer > Precedence.TUPLE else None
        needs = {}
        for parent in ast.walk(tree) if tree else ():
            for child in ast.iter_child_nodes(parent):
                if isinstance(child, ast.Name):
                    is_whole = isinstance(parent, ast.Expression)
                    needs[child.id] = outer if is_whole else needed(parent, child)

        def wrap(hole: re.Match[str]) -> str:
            span = spans[int(hole[1])]
            if (node := self.layout.outline.find(span, ast.expr)) is None:
                return hole[0]
            code = self.layout.source.segment(span)
            is_loose = binding(node, code) < needs.get(hole[0], Precedence.ATOM)
            is_split = span.start.row < span.end.row and _parse(code) is None
            if is_loose or (
                is_split and not self._is_bracketed(template[: hole.start()], replaced)
            ):
                return f"({hole[0]})"
            return hole[0]

        wrapped = _HOLE.sub(wrap, template)
        is_loose = isinstance(tree, ast.Expression) and binding(tree.body, template) < outer
        return f"({wrapped})" if is_loose or self._shares_parentheses(replaced) else wrapped

    def _needed_at(self, node: ast.expr) -> Precedence:
        parent = self.layout.outline.parent(node)
        start, end = self.layout.start(node), self.layout.end(node)
        before = self.layout.text[self.layout.start(self.layout.outline.statement(node)) : start]
        is_argument = isinstance(parent, ast.Call) and node is not parent.func
        is_closed = re.compile(r"\s*\)").match(self.layout.text, end)
        if is_closed and before.rstrip().endswith("(") and not is_argument:
            return Precedence.TUPLE
        return needed(parent, node)

    def _shares_parentheses(self, node: ast.expr | None) -> bool:
        """Whether this is the generator in `f(x for x in xs)`, whose span has the call's own."""
        if not isinstance(node, ast.GeneratorExp):
            return False
        parent = self.layout.outline.parent(node)
        return isinstance(parent, ast.Call) and self.layout.end(parent) == self.layout.end(node)

    def _is_bracketed(self, before: str, replaced: ast.expr | None) -> bool:
        if replaced:
            statement = self.layout.start(self.layout.outline.statement(replaced))
            before = self.layout.text[statement : self.layout.start(replaced)] + before
        code = STRING_OR_COMMENT.sub("", before)
        return sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))

    def _restyle(self, template: str, place: Place, indent: str) -> str:
        def restyle(match: re.Match[str]) -> str:
            token = match[0]
            if match["levels"] is None:
                plain = re.fullmatch(r"[\"']([^\"'\\]*)[\"']", token)
                return self.layout.quote.join(("", plain[1], "")) if plain else token
            newline = self.layout.newline(self.layout.start(place))
            if template.startswith("\n", match.end()):
                return newline
            return newline + indent + self.layout.unit(place) * (len(match["levels"]) // 4)

        return _STRING_OR_BREAK.sub(restyle, template)


def kept_spans(code: str, layout: Layout) -> list[Span]:
    return [_span(value, layout) for kind, value in _MARKER.findall(code) if kind == "keep"]


def parsed(code: str) -> ast.AST | None:
    """An intent's code as a tree, with `_` for each marker."""
    return _parse(_MARKER.sub("_", code))


def _span(numbers: str, layout: Layout) -> Span:
    row, column, end_row, end_column = map(int, numbers.split())
    return Span(layout.source.path, Position(row, column), Position(end_row, end_column))


def _parse(code: str) -> ast.AST | None:
    for mode in ("eval", "exec"):
        with suppress(SyntaxError):
            return ast.parse(code, mode=mode)
    return None
