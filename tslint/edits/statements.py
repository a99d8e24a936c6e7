"""Lowering the intents that add, replace and remove expressions and statements."""

import ast
from collections.abc import Iterator

import libcst as cst

from tslint import intents
from tslint.edits.changes import Change, Insert, Modify, Substitute
from tslint.edits.layout import Layout
from tslint.edits.markers import Resolver
from tslint.edits.splices import Splice, Unfixable
from tslint.edits.templates import Original, attached, detached, parsed
from tslint.spans import Span


def replace(intent: intents.Replace, resolver: Resolver) -> Iterator[Change]:
    layout, at, code = resolver.layout, intent.at, intent.code.rstrip("\n")
    if (expression := layout.expression(at)) and code:
        template = resolver.template(code, expression)
        match parsed(template.code):
            case ast.Module([ast.Expr(value)]) if not isinstance(value, ast.Starred):
                if template.code != layout.source.segment(at):
                    yield Substitute(expression, template)
                return
    if run := layout.statements(at):
        yield Substitute(run, resolver.template(code, run[0]))
        return
    where, old = layout.range(at), layout.outline.find(at, ast.expr)
    text = resolver.text(code, where, old or layout.statement_at(at.start))
    # The span of `f(x for x in xs)` has the call's own parentheses.
    text = f"({text})" if isinstance(old, ast.GeneratorExp) else text
    if text != layout.source.segment(at):
        yield Splice(where, text)


def replace_statement(
    intent: intents.ReplaceStatement | intents.DeleteStatement, resolver: Resolver
) -> Iterator[Change]:
    statement = _whole_statement(intent.statement, resolver.layout)
    template = resolver.template(getattr(intent, "code", "").rstrip("\n"), statement)
    if template.code != resolver.layout.source.segment(statement):
        yield Substitute([statement], template)


def insert_before(intent: intents.InsertBefore, resolver: Resolver) -> Iterator[Change]:
    outline, statement = resolver.layout.outline, resolver.layout.node(intent.statement, ast.stmt)
    template = resolver.template(intent.code.rstrip("\n"), statement)

    def nest(node: cst.If, original: Original) -> cst.If:
        """`elif` becomes `else` and `if`, unless an earlier insertion has done that."""
        match node.orelse:
            case cst.If(leading_lines=above) as branch:
                lines = [*template.lines(original), branch.with_changes(leading_lines=())]
            case cst.Else(body=cst.IndentedBlock([*earlier, last]), leading_lines=above):
                lines = [*detached(earlier), *template.lines(original), last]
        return node.with_changes(orelse=cst.Else(cst.IndentedBlock(attached(lines)[0]), above))

    if outline.is_elif(statement) and isinstance(parent := outline.parent(statement), ast.If):
        yield Modify(parent, nest, [template], indented=statement)
    else:
        yield Insert(statement, template)


def insert_after(intent: intents.InsertAfter, resolver: Resolver) -> Iterator[Change]:
    statement = _whole_statement(intent.statement, resolver.layout)
    yield Insert(statement, resolver.template(intent.code.rstrip("\n"), statement), is_after=True)


def wrap(intent: intents.Wrap, resolver: Resolver) -> Iterator[Change]:
    layout, span = resolver.layout, intent.statements
    with_decorators = layout.range(layout.statement_at(span.start)).start
    span = span._replace(start=layout.source.position(with_decorators))
    if not (run := layout.statements(span)):
        raise Unfixable("only neighbouring statements can be put in a block")
    code = f"{intent.header}\n    {intents.keep(span)}"
    yield Substitute(run, resolver.template(code, run[0]))


def add_else(intent: intents.AddElse, resolver: Resolver) -> Iterator[Change]:
    branch = resolver.layout.node(intent.statement, ast.If)
    while branch.orelse and resolver.layout.outline.is_elif(branch.orelse[0]):
        assert isinstance(branch.orelse[0], ast.If)
        branch = branch.orelse[0]
    template = resolver.template(intent.code.rstrip("\n"), branch)

    def extend(node: cst.If, original: Original) -> cst.If:
        """Two fixes that each add a line share one `else`."""
        earlier = detached(node.orelse.body.body) if node.orelse else []
        body, below = attached([*earlier, *template.lines(original)])
        return node.with_changes(orelse=cst.Else(cst.IndentedBlock(body, footer=below)))

    if branch.orelse:
        yield Insert(branch.orelse[-1], template, is_after=True)
    else:
        yield Modify(branch, extend, [template])


def _whole_statement(span: Span, layout: Layout) -> ast.stmt:
    statement = layout.node(span, ast.stmt)
    if layout.outline.is_elif(statement):
        raise Unfixable("an `elif` is not a statement of its own")
    return statement
