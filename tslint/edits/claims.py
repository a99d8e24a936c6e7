"""What an intent settles, so that fixes which disagree are caught though no edits overlap."""

import ast
from collections.abc import Hashable, Iterator

from tslint import intents
from tslint.edits.layout import Layout
from tslint.edits.precedence import binding
from tslint.edits.rendering import kept_spans, parsed
from tslint.intents import Intent
from tslint.syntax.scopes import bindings


def claims(intent: Intent, layout: Layout) -> Iterator[tuple[Hashable, Hashable]]:
    """(question, answer) pairs. Two fixes conflict if they answer one question differently."""
    match intent:
        case intents.Replace(at, code):
            yield ("text", at), code
            yield from _grouping(intent, layout)
        case intents.ReplaceStatement(at, code):
            yield ("text", at), code
            yield from _grouping(intent, layout)
            yield from _new_names(intent, layout.node(at, ast.stmt), layout)
        case intents.InsertBefore(at) | intents.InsertAfter(at):
            yield from _new_names(intent, layout.node(at, ast.stmt), layout)
        case intents.AnnotateParameter(at, name, annotation):
            yield ("parameter", layout.definition(at), name), annotation
        case intents.AnnotateReturn(at, annotation):
            yield ("return", layout.definition(at)), annotation
        case intents.AnnotateVariable(at, annotation):
            yield ("variable", at), annotation
        case intents.DeclareAttribute(at, name, annotation):
            yield ("attribute", layout.definition(at), name), annotation
        case intents.AddArgument(at, code, keyword):
            yield ("argument", at, keyword), code
        case intents.AddParameter(at):
            yield ("new parameter", layout.definition(at)), intent
        case intents.AddMethod(at):
            yield from _definitions(intent, layout.definition(at))
        case intents.AddDefinition():
            yield from _definitions(intent, layout.source.tree)


def _grouping(
    intent: intents.Replace | intents.ReplaceStatement, layout: Layout
) -> Iterator[tuple[Hashable, Hashable]]:
    """A kept expression gets parentheses for what it is now, so it must not become looser."""
    for span in kept_spans(intent.code, layout):
        yield ("grouping", span), "kept"
    if isinstance(intent, intents.Replace) and (old := layout.outline.find(intent.at, ast.expr)):
        tree = parsed(intent.code)
        new = tree.body if isinstance(tree, ast.Expression) else None
        # A lone marker may stand for anything.
        is_unknown = new is None or (isinstance(new, ast.Name) and new.id == "_")
        if is_unknown or (new and binding(new, "") < binding(old, layout.source.segment(old))):
            yield ("grouping", intent.at), "looser"


def _new_names(
    intent: intents.ReplaceStatement | intents.InsertBefore | intents.InsertAfter,
    statement: ast.stmt,
    layout: Layout,
) -> Iterator[tuple[Hashable, Hashable]]:
    """Two fixes may have picked the same fresh name for different values."""
    scope = layout.outline.enclosing(statement, ast.FunctionDef) or layout.source.tree
    if (tree := parsed(intent.code)) and (names := {name for name, _ in bindings(tree)} - {"_"}):
        for name in names - {name for name, _ in bindings(scope)}:
            yield ("name", scope, name), intent.code


def _definitions(
    intent: intents.AddMethod | intents.AddDefinition, scope: ast.AST
) -> Iterator[tuple[Hashable, Hashable]]:
    if tree := parsed(intent.code):
        for name, _ in bindings(tree):
            yield ("name", scope, name), intent
