"""Pairing `ast` nodes with libcst's, by their places."""

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

import libcst as cst
from libcst.metadata import PositionProvider

from tslint.edits.excerpt import Excerpt
from tslint.edits.layout import Layout
from tslint.edits.splices import Unfixable
from tslint.spans import Position

Node = ast.expr | ast.stmt
Suite = cst.Module | cst.IndentedBlock | cst.SimpleStatementSuite
# These hold only blanks and punctuation.
_LEAVES = (cst.Name, cst.Comma, cst.Dot, cst.AssignEqual, cst.TrailingWhitespace, cst.EmptyLine)


class Finder(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, nodes: Iterable[Node], excerpt: Excerpt, layout: Layout) -> None:
        self.found: dict[cst.CSTNode, Node] = {}
        # For each that is found, the nodes from the module down to it.
        self.paths: dict[Node, list[cst.CSTNode]] = {}
        self._path: list[cst.CSTNode] = []
        self._sought: dict[tuple[Position, ...], Node] = {}
        for node in nodes:
            start, end = excerpt.place(layout.range(layout.source.span(node)))
            # The end of a block may be left out of the excerpt.
            self._sought[(start,) if isinstance(node, ast.stmt) else (start, end)] = node
        self._rows = sorted(place[0].row for place in self._sought)

    def on_visit(self, node: cst.CSTNode) -> bool:
        self._path.append(node)
        if sought := self._sought.pop(self._place(node), None):
            self.found[node] = sought
            self.paths[sought] = list(self._path)
        return bool(self._sought) and self._may_hold_more(node)

    def on_leave(self, original_node: cst.CSTNode) -> None:
        self._path.pop()
        if not self._path and self._sought:
            row = min(node.lineno for node in self._sought.values())
            raise Unfixable(f"libcst reads line {row} differently")

    def _may_hold_more(self, node: cst.CSTNode) -> bool:
        if isinstance(node, _LEAVES):
            return False
        if not isinstance(node, cst.BaseExpression | cst.Param | cst.SimpleStatementLine):
            return True
        whole = self.get_metadata(PositionProvider, node)
        first = bisect_left(self._rows, whole.start.line)
        return first < bisect_right(self._rows, whole.end.line)

    def _place(self, node: cst.CSTNode) -> tuple[Position, ...]:
        if isinstance(node, cst.BaseSmallStatement | cst.BaseCompoundStatement):
            ends = [self.get_metadata(PositionProvider, node).start]
        elif isinstance(node, cst.BaseExpression):
            first: cst.CSTNode = node
            last = first
            if isinstance(node, cst.Tuple | cst.GeneratorExp) and node.lpar:
                first, last = node.lpar[-1], node.rpar[0]
            ends = [self.get_metadata(PositionProvider, first).start]
            ends.append(self.get_metadata(PositionProvider, last).end)
        else:
            return ()
        return tuple(Position(each.line, each.column + 1) for each in ends)
