"""Finding one's way around a parsed file: what lies at a span, and what encloses a node."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar, cast

from tslint.spans import Span
from tslint.syntax.nodes import children, first_row, walk
from tslint.syntax.source import Located, Source, kept_with_source

_Node = TypeVar("_Node", bound=ast.AST)


class Outline:
    """An index of one file's tree. Each statement is indexed when first asked about."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._parents: dict[ast.AST, ast.AST] = {}
        self._by_row: dict[int, list[ast.AST]] = defaultdict(list)
        self._inner: dict[ast.AST, list[ast.stmt]] = {}
        self._rows_seen: set[int] = set()

    def _index(self, row: int) -> None:
        """Go down through the statements that cover a row, and note the nodes of each."""
        if row in self._rows_seen:
            return
        self._rows_seen.add(row)
        pending: list[ast.AST] = [self.source.tree]
        for statement in pending:
            if statement not in self._inner:
                self._inner[statement] = self._note(statement)
            inner = self._inner[statement]
            index = bisect_left(inner, row, key=lambda each: each.end_lineno or 0)
            while index < len(inner) and first_row(inner[index]) <= row:
                pending.append(inner[index])
                index += 1

    def _note(self, statement: ast.AST) -> list[ast.stmt]:
        """Index a statement down to the statements in it, and return those."""
        nodes, inner = [statement], []
        for node in nodes:
            if hasattr(node, "lineno"):
                self._by_row[node.lineno].append(node)
            for child in children(node):
                self._parents[child] = node
                if isinstance(child, ast.stmt):
                    inner.append(child)
                else:
                    nodes.append(child)
        return sorted(inner, key=lambda each: (each.lineno, each.col_offset))

    def starting_on(self, row: int) -> list[ast.AST]:
        """The nodes that start on a row, outermost first."""
        self._index(row)
        return self._by_row.get(row, [])

    def find(self, span: Span, kind: type[_Node]) -> _Node | None:
        """The outermost node of a kind with exactly this span."""
        for node in self.starting_on(span.start.row):
            if isinstance(node, kind) and self.source.span(cast(Located, node)) == span:
                return node
        return None

    def parent(self, node: ast.AST) -> ast.AST | None:
        if node not in self._parents and node is not self.source.tree:
            # A few kinds of node, such as a comprehension's clause, have no place of their own.
            rows = (each.lineno for each in walk(node) if hasattr(each, "lineno"))
            self._index(next(rows, 0))
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """What encloses a node, from its parent up to the module."""
        parent = self.parent(node)
        while parent is not None:
            yield parent
            parent = self._parents.get(parent)

    def outwards(self, node: ast.AST) -> Iterator[ast.AST]:
        """A node, and then its ancestors."""
        yield node
        yield from self.ancestors(node)

    def enclosing(self, node: ast.AST, kind: type[_Node]) -> _Node | None:
        """The nearest ancestor of a kind."""
        return next((each for each in self.ancestors(node) if isinstance(each, kind)), None)

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that is or holds a node."""
        return next(each for each in self.outwards(node) if isinstance(each, ast.stmt))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """A statement and its siblings."""
        parent = self.parent(statement)
        blocks = (getattr(parent, field, []) for field in ("body", "orelse", "finalbody"))
        return next(block for block in blocks if statement in block)

    def after(self, statement: ast.stmt) -> list[ast.stmt]:
        """The rest of a statement's block."""
        block = self.block(statement)
        return block[block.index(statement) + 1 :]

    def imported(self, binder: ast.AST) -> str | None:
        """The dotted name that one of `bindings` stands for, if it is an import."""
        if not isinstance(binder, ast.alias):
            return None
        if isinstance(statement := self.parent(binder), ast.ImportFrom):
            return "." * statement.level + ".".join(filter(None, (statement.module, binder.name)))
        return binder.name if binder.asname else binder.name.partition(".")[0]

    def is_elif(self, statement: ast.stmt) -> bool:
        start = self.source.offset(self.source.span(statement).start)
        return isinstance(statement, ast.If) and self.source.text.startswith("elif", start)


@kept_with_source
def outline(source: Source) -> Outline:
    return Outline(source)
