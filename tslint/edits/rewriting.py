"""Making the changes to one file: a libcst visitor finds their nodes, and a transformer edits."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import libcst as cst
from libcst.metadata import MetadataWrapper

from tslint.edits.blocks import Block
from tslint.edits.changes import Change, Footprint, Insert, Modify, Substitute, nodes_of, range_of
from tslint.edits.excerpt import Excerpt
from tslint.edits.finding import Finder, Node, Suite
from tslint.edits.layout import Layout
from tslint.edits.parentheses import ungrouped
from tslint.edits.splices import Range, Splice, Unfixable
from tslint.edits.templates import Kept, Line
from tslint.project import with_deep_stack
from tslint.syntax.parsing import parse_quietly

_TreeChange = Modify | Substitute | Insert


def rewrite(changes: Sequence[Change], layout: Layout) -> list[Splice]:
    """In order, and apart from each other. Raises Unfixable."""
    try:
        return with_deep_stack(lambda: _rewrite(changes, layout))
    except cst.ParserSyntaxError as error:
        raise Unfixable(f"the result would not parse: {error.message}") from error
    except (cst.CSTValidationError, SyntaxError, RecursionError) as error:
        raise Unfixable(f"the result would not parse: {error}") from error


def _rewrite(changes: Sequence[Change], layout: Layout) -> list[Splice]:
    splices = [each for each in changes if isinstance(each, Splice)]
    others = [each for each in changes if not isinstance(each, Splice)]
    shown = [*(each.at for each in splices), *(at for c in others for at in _shown(c, layout))]
    excerpt = Excerpt(layout, shown, splices)
    old = new = excerpt.code
    if others:
        module = cst.parse_module(excerpt.code)
        nodes = {node for each in others for code in _named(each) for node in nodes_of(code)}
        nodes |= {layout.whole_statement(each.node) for each in others}
        finder = Finder(nodes, excerpt, layout)
        MetadataWrapper(module, unsafe_skip_copy=True).visit(finder)
        old, new = module.code, module.visit(_Rewriter(others, finder, module, layout)).code
    parse_quietly(new)
    return list(excerpt.splices(old, new))


def _named(change: _TreeChange) -> Iterator[Kept]:
    if isinstance(change, Substitute):
        yield change.old
    else:
        yield change.node if isinstance(change.node, ast.expr) else [change.node]
    yield from change.kept


def _shown(change: _TreeChange, layout: Layout) -> Iterator[Range]:
    """What libcst must see. Of a block that stays as it is, the header will do."""
    yield from (range_of(each, layout) for each in change.kept)
    if isinstance(change, Substitute):
        yield range_of(change.old, layout)
    elif isinstance(change, Modify):
        yield layout.header(change.node)
        if change.indented:
            yield layout.range(change.indented)
    start = layout.source.offset(layout.source.span(change.node).start)
    yield Range(start, start)


class _Rewriter(cst.CSTTransformer):
    """Works from the inside out, so the code that a change keeps has its own changes already."""

    def __init__(
        self, changes: Sequence[_TreeChange], finder: Finder, module: cst.Module, layout: Layout
    ) -> None:
        self.indent_unit = module.default_indent
        self._layout = layout
        self._finder = finder
        self._on_the_way = {node for path in finder.paths.values() for node in path}
        self._changes = sorted(changes, key=self._order)
        self._at_node: defaultdict[ast.AST, list[_TreeChange]] = defaultdict(list)
        for change in self._changes:
            self._at_node[change.node].append(change)
        # The statements that need a line of their own.
        runs = [kept for each in changes for kept in each.kept]
        runs += (code for each in changes if not isinstance(each, Modify) for code in _named(each))
        self._lined = {node for run in runs for node in nodes_of(run)}
        self._expressions: dict[ast.expr, cst.BaseExpression] = {}
        self._blocks: dict[ast.AST, Block] = {}
        self._lost_comments: defaultdict[ast.AST, list[Line]] = defaultdict(list)
        # What is kept from outside the code that is being replaced is a copy of the original.
        self._replacing = Range(0, 0)

    # What templates ask for

    @property
    def quote(self) -> str:
        return self._layout.quote

    def expression(self, node: ast.expr) -> cst.BaseExpression:
        original: Any = self._finder.paths[node][-1]
        return ungrouped(self._expressions[node] if self._is_replaced(node) else original)[1]

    def lines(self, statements: Sequence[ast.stmt]) -> list[Line]:
        if self._is_replaced(statements):
            return self._blocks[statements[0]].lines(statements)
        path = reversed(self._finder.paths[statements[0]])
        suite = next(each for each in path if isinstance(each, Suite))
        return Block(suite, suite, self._statement_of).lines(statements)

    def _is_replaced(self, kept: Kept) -> bool:
        return self._replacing.contains(range_of(kept, self._layout))

    # The walk

    def on_visit(self, node: cst.CSTNode) -> bool:
        return node in self._on_the_way

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        if isinstance(original_node, Suite) and original_node in self._on_the_way:
            return self._edit_block(original_node, updated_node)
        if node := self._finder.found.get(original_node):
            return self._edit_node(node, updated_node)
        return updated_node

    def _edit_node(self, node: Node, current: Any) -> Any:
        for change in self._at_node[node]:
            old = current
            if isinstance(change, Modify):
                self._replacing = Range(0, 0)
                current = change.apply(current, self)
            elif isinstance(change, Substitute) and isinstance(node, ast.expr):
                self._expressions[node], self._replacing = current, self._layout.range(node)
                opening, _, closing = ungrouped(current)
                new = change.template.expression(self, self._layout.around(self._replacing, node))
                current = new.with_changes(lpar=[*opening, *new.lpar], rpar=[*new.rpar, *closing])
            if current is not old and Footprint.of(change, self._layout).removed:
                self._rescue_comments(change, [old], [current])
        if isinstance(node, ast.expr):
            self._expressions[node] = current
        return current

    def _edit_block(self, original: Suite, updated: Suite) -> Any:
        block = Block(original, updated, self._statement_of)
        self._blocks.update(dict.fromkeys(block.statements, block))
        here = [change for each in block.statements for change in self._at_node[each]]
        for change in sorted(here, key=self._order):
            self._replacing = Range(0, 0)
            if isinstance(change, Substitute) and not isinstance(change.old, ast.expr):
                block.replace(change.old, partial(self._replacement, change))
            elif isinstance(change, Insert) and change.is_after:
                block.insert_after(change.node, change.template.lines(self))
            elif isinstance(change, Insert):
                block.insert_before(change.node, change.template.lines(self), change.above)
        for statement in block.statements:
            block.insert_before(statement, self._lost_comments.pop(statement, []))
        return block.node() if block.statements else updated

    def _replacement(self, change: Substitute, old: list[Line]) -> list[Line]:
        self._replacing = range_of(change.old, self._layout)
        new = change.template.lines(self)
        match old[-1:], new[-1:]:
            case (
                [cst.SimpleStatementLine(trailing_whitespace=end)],
                [cst.SimpleStatementLine(trailing_whitespace=cst.TrailingWhitespace(comment=None))],
            ) if end.comment and end.comment.value not in _comments(new):
                new[-1] = new[-1].with_changes(trailing_whitespace=end)
        self._rescue_comments(change, old, new)
        return new

    def _order(self, change: _TreeChange) -> tuple[int, bool]:
        """Inner before outer, and what keeps all that it replaces after what does not."""
        if not isinstance(change, Substitute):
            return 0, False
        footprint = Footprint.of(change, self._layout)
        return footprint.at.end - footprint.at.start, footprint.wraps

    def _statement_of(self, node: cst.CSTNode) -> ast.stmt | None:
        found = self._finder.found.get(node)
        is_wanted = found in self._lined or found in self._lost_comments
        return found if is_wanted and isinstance(found, ast.stmt) else None

    # Comments

    def _rescue_comments(
        self, change: _TreeChange, old: Iterable[cst.CSTNode], new: Iterable[cst.CSTNode]
    ) -> None:
        """Note those that a change would destroy, for the lines above its statement."""
        start, end = Footprint.of(change, self._layout).at
        if "#" not in self._layout.text[start:end] and isinstance(change.node, ast.expr):
            return
        for comment in (_comments(old) - _comments(new)).elements():
            if comment not in self._copied:
                line = cst.EmptyLine(comment=cst.Comment(comment))
                self._lost_comments[self._layout.whole_statement(change.node)].append(line)

    @cached_property
    def _copied(self) -> Counter[str]:
        """The comments in inserted code, which may be code that was moved."""
        self._replacing = Range(0, 0)
        inserted = (each.template for each in self._changes if isinstance(each, Insert))
        return _comments(line for template in inserted for line in template.lines(self))


def _comments(nodes: Iterable[cst.CSTNode]) -> Counter[str]:
    collector = _Comments()
    for node in nodes:
        node.visit(collector)
    return collector.found


class _Comments(cst.CSTVisitor):
    def __init__(self) -> None:
        self.found: Counter[str] = Counter()

    def visit_Comment(self, node: cst.Comment) -> None:
        self.found[node.value] += 1
