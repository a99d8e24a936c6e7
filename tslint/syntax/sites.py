"""A syntax node together with its file."""

import ast
from typing import NamedTuple, TypeVar, cast

from tslint.spans import Position, Span
from tslint.syntax.outline import outline
from tslint.syntax.scopes import dotted_name
from tslint.syntax.source import Located, Source

_Node = TypeVar("_Node", bound=ast.AST)


class Site(NamedTuple):
    source: Source
    node: ast.AST

    @property
    def span(self) -> Span:
        """The whole node."""
        return self.source.span(cast(Located, self.node))

    @property
    def tight_span(self) -> Span:
        """What to underline: a definition's name, a keyword's name, the head of a block."""
        node = self.node
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self.source.name_span(node)
            case ast.keyword(arg=str(name)):
                return self._first(len(name))
            case ast.If() | ast.For() | ast.While() | ast.With() | ast.Try() | ast.Match():
                row, column = self.span.start
                return self._first(len(self.source.line(row)[column - 1 :].partition(":")[0]))
        return self.span

    @property
    def text(self) -> str:
        """The node's code on one line, cut short for a message."""
        text = " ".join(self.source.segment(self.span).split())
        return text if len(text) <= 60 else text[:57] + "..."

    @property
    def parent(self) -> ast.AST | None:
        return outline(self.source).parent(self.node)

    @property
    def statement(self) -> ast.stmt:
        return outline(self.source).statement(self.node)

    @property
    def called(self) -> str:
        """The dotted name of what a call calls. Empty if it has none, or if this is no call."""
        node = self.node
        return (isinstance(node, ast.Call) and dotted_name(node.func, self.source)) or ""

    def enclosing(self, kind: type[_Node]) -> _Node | None:
        return outline(self.source).enclosing(self.node, kind)

    def at(self, node: ast.AST) -> "Site":
        """Another node of the same file."""
        return Site(self.source, node)

    def _first(self, characters: int) -> Span:
        path, start, _ = self.span
        return Span(path, start, Position(start.row, start.column + characters))
