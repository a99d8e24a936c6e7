"""Lowering the intents that add, replace and remove expressions and statements."""

import ast
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tslint import intents
from tslint.edits.layout import Layout
from tslint.edits.rendering import Renderer
from tslint.edits.splices import Phase, Splice, Unfixable, insertion
from tslint.spans import Span


def replace(intent: intents.Replace, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    start, end = (layout.source.offset(at) for at in (intent.at.start, intent.at.end))
    expression = layout.outline.find(intent.at, ast.expr)
    place = expression or _statement_around(intent.at, layout)
    splices = list(renderer.replace(start, end, intent.code, place, layout.line_indent(start)))
    yield from splices
    if expression:
        yield from rescue_comments(splices, expression, layout)


def replace_statement(intent: intents.ReplaceStatement, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    statement = _whole_statement(intent.statement, layout)
    start, end, indent = layout.start(statement), layout.end(statement), layout.indent(statement)
    splices = list(renderer.replace(start, end, intent.code, statement, indent))
    if "\n" in intent.code.rstrip("\n"):
        yield from unfold(statement, layout)
    yield from splices
    yield from rescue_comments(splices, statement, layout)


def insert_before(intent: intents.InsertBefore, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    statement = layout.node(intent.statement, ast.stmt)
    start, indent = layout.start(statement), layout.indent(statement)
    newline = layout.newline(start)
    if layout.outline.is_elif(statement):
        inner = indent + layout.unit(statement)
        code = renderer.text(intent.code, statement, inner)
        yield Splice(start, start + len("el"), f"else:{newline}{inner}{code}{newline}{inner}")
        yield from _deepen(start, layout.end(statement), statement, layout)
    else:
        code = renderer.text(intent.code, statement, indent)
        yield from unfold(statement, layout)
        yield insertion(start, code + newline + indent, Phase.BEFORE_STATEMENT)


def insert_after(intent: intents.InsertAfter, renderer: Renderer) -> Iterator[Splice]:
    statement = _whole_statement(intent.statement, renderer.layout)
    yield from unfold(statement, renderer.layout)
    yield lines_after(statement, intent.code, renderer)


def delete(group: Sequence[intents.DeleteStatement], renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    doomed = [_whole_statement(intent.statement, layout) for intent in group]
    for statement in doomed:
        block = layout.outline.block(statement)
        start, end = layout.start(statement), layout.end(statement)
        survivors = [each for each in block if each not in doomed] or block[:1]
        if statement in survivors:
            splice = Splice(start, end, "pass")
        elif any(end <= layout.start(each) < layout.line_end(end) for each in survivors):
            splice = Splice(start, layout.start(block[block.index(statement) + 1]), "")
        elif not layout.starts_line(start):
            splice = Splice(layout.end(block[block.index(statement) - 1]), end, "")
        else:
            yield _delete_lines(start, end, layout)
            continue
        yield splice
        yield from rescue_comments([splice], statement, layout)


def wrap(intent: intents.Wrap, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    start, end = (layout.source.offset(at) for at in intent.statements[1:])
    first = _statement_around(intent.statements._replace(end=intent.statements.start), layout)
    wrapped = [s for s in layout.outline.block(first) if start < layout.end(s) <= end]
    if not wrapped or layout.end(wrapped[-1]) != end or layout.outline.is_elif(first):
        raise Unfixable("only neighbouring statements can be put in a block")
    indent, start = layout.indent(first), layout.start(first)
    inner = layout.newline(start) + indent + layout.unit(first)
    for gap in dict.fromkeys((*unfold(first, layout), *unfold(wrapped[-1], layout))):
        yield gap._replace(text=inner) if start < gap.start < end else gap
    yield insertion(start, renderer.text(intent.header, first) + inner, Phase.HEADER, start - end)
    yield from _deepen(start, end, first, layout)


def add_else(intent: intents.AddElse, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    branch = layout.node(intent.statement, ast.If)
    while branch.orelse and layout.outline.is_elif(branch.orelse[0]):
        assert isinstance(branch.orelse[0], ast.If)
        branch = branch.orelse[0]
    if branch.orelse:
        yield from unfold(branch.orelse[-1], layout)
        yield lines_after(branch.orelse[-1], intent.code, renderer)
        return
    end, inner = layout.line_end(layout.end(branch)), layout.indent(branch.body[0])
    newline, size = layout.newline(end), end - layout.start(branch)
    # Separate splices, so that two fixes that each add a line share one `else`.
    yield insertion(end, f"{newline}{layout.indent(branch)}else:", Phase.AFTER_STATEMENT, 2 * size)
    code = renderer.text(intent.code, branch, inner)
    yield insertion(end, newline + inner + code, Phase.AFTER_STATEMENT, 2 * size + 1)


def annotate_variable(intent: intents.AnnotateVariable, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    statement = layout.node(intent.statement, ast.stmt)
    annotation = renderer.text(intent.annotation, statement)
    match statement:
        case ast.AnnAssign(annotation=old):
            yield Splice(layout.start(old), layout.end(old), annotation)
        case ast.Assign(targets=[ast.Name() | ast.Attribute() as target]):
            end = layout.end(target)
            equals = layout.text.index("=", end)
            is_tight = equals == end
            space = "" if layout.text[equals + 1].isspace() else " "
            text = f": {annotation}" + (f" ={space}" if is_tight else "")
            yield Splice(end, end + is_tight, text, Phase.LIST_ITEM)
        case _:
            raise Unfixable("only an assignment to one name can be annotated")


def lines_after(statement: ast.stmt, code: str, renderer: Renderer, blank: int = 0) -> Splice:
    """Code on lines of its own after a statement and its comment."""
    layout = renderer.layout
    end, indent = layout.end(statement), layout.indent(statement)
    line_end = layout.line_end(end)
    is_last = not any(end <= layout.start(s) < line_end for s in layout.outline.block(statement))
    text = layout.newline(end) * (blank + 1) + indent + renderer.text(code, statement, indent)
    rank = 2 * (line_end - layout.start(statement)) + 2
    return insertion(line_end if is_last else end, text, Phase.AFTER_STATEMENT, rank)


def unfold(statement: ast.stmt, layout: Layout) -> Iterator[Splice]:
    """Give a statement a line of its own, and so too those that share its line."""
    block = layout.outline.block(statement)
    line_break = layout.newline(layout.start(statement)) + layout.indent(statement)
    first = layout.start(block[0])
    is_inline = not layout.starts_line(first)
    if is_inline:
        yield Splice(layout.text.rindex(":", 0, first) + 1, first, line_break)
    rows = range(statement.lineno, (statement.end_lineno or 0) + 1)
    for left, right in pairwise(block):
        if left.end_lineno == right.lineno and (is_inline or right.lineno in rows):
            yield Splice(layout.end(left), layout.start(right), line_break)


def rescue_comments(splices: Sequence[Splice], node: ast.AST, layout: Layout) -> Iterator[Splice]:
    """Move the comments that splices would destroy to the lines above their statement."""
    written = "".join(splice.text for splice in splices)
    lost = [c for s in splices for c in layout.comments(s.start, s.end) if c not in written]
    if lost:
        at = layout.line_start(layout.start(layout.outline.statement(node)))
        lines = (layout.line_indent(at) + comment + layout.newline(at) for comment in lost)
        yield insertion(at, "".join(lines), Phase.DEFINITION, 1)


def _delete_lines(start: int, end: int, layout: Layout) -> Splice:
    """Remove a statement's lines, but not its comments."""
    indent, newline = layout.line_indent(start), layout.newline(end)
    first, line_end = layout.line_start(start), layout.line_end(end)
    if comments := layout.comments(start, line_end):
        return Splice(start, line_end, (newline + indent).join(comments))
    if line_end == len(layout.text):
        return Splice(len(layout.text[:first].rstrip("\r\n")), line_end, "")
    return Splice(first, layout.next_line(end), "")


def _deepen(start: int, end: int, near: ast.stmt, layout: Layout) -> Iterator[Splice]:
    indent, unit = layout.indent(near), layout.unit(near)
    for at in layout.code_lines(start, end):
        depth = len(indent) if layout.text.startswith(indent, at) else 0
        yield insertion(at + depth, unit, Phase.CLOSE_EXPRESSION, start - end)


def _whole_statement(span: Span, layout: Layout) -> ast.stmt:
    statement = layout.node(span, ast.stmt)
    if layout.outline.is_elif(statement):
        raise Unfixable("an `elif` is not a statement of its own")
    return statement


def _statement_around(span: Span, layout: Layout) -> ast.stmt:
    """The innermost statement that starts last at or before a span."""
    for row in range(span.start.row, 0, -1):
        statements = [n for n in layout.outline.starting_on(row) if isinstance(n, ast.stmt)]
        if begun := [s for s in statements if layout.source.span(s).start <= span.start]:
            return max(begun, key=lambda statement: statement.col_offset)
    return layout.source.tree.body[0]
