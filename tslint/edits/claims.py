"""What an intent settles, so that fixes which disagree are caught though no edits overlap."""

import ast
import re
from collections.abc import Hashable, Iterable, Iterator

from tslint import intents
from tslint.edits.layout import Layout
from tslint.edits.markers import MARKER
from tslint.edits.templates import parsed
from tslint.intents import Intent
from tslint.syntax.scopes import binders_in, bindings


def claims(intent: Intent, layout: Layout) -> Iterator[tuple[Hashable, Hashable]]:
    """(question, answer) pairs. Two fixes conflict if they answer one question differently."""
    match intent:
        case intents.Replace(at, code):
            yield ("text", at), code
            yield from _new_loop_variables(intent, layout)
        case intents.ReplaceStatement(at, code):
            yield ("text", at), code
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


def defines_a_name_twice(own: Iterable[Intent], layout: Layout) -> bool:
    """Whether one fix adds two functions of which the later would replace the earlier."""
    added = (each for each in own if isinstance(each, intents.AddMethod | intents.AddDefinition))
    found = {(question, each.code) for each in added for question, _ in claims(each, layout)}
    return len(dict(found)) < len(found)


def _new_names(
    intent: intents.ReplaceStatement | intents.InsertBefore | intents.InsertAfter,
    statement: ast.stmt,
    layout: Layout,
) -> Iterator[tuple[Hashable, Hashable]]:
    """Two fixes may have picked the same fresh name for different values."""
    if tree := parsed(MARKER.sub("_", intent.code)):
        yield from _binding({name for name, _ in bindings(tree)}, statement, intent.code, layout)


def _new_loop_variables(
    intent: intents.Replace, layout: Layout
) -> Iterator[tuple[Hashable, Hashable]]:
    target = layout.outline.find(intent.at, ast.expr)
    loop = target and layout.outline.parent(target)
    if isinstance(loop, ast.For | ast.comprehension) and loop.target is target:
        names = set(re.findall(r"\w+", MARKER.sub("_", intent.code)))
        yield from _binding(names, loop.target, "loop variable", layout)


def _binding(
    names: set[str], at: ast.AST, meaning: str, layout: Layout
) -> Iterator[tuple[Hashable, Hashable]]:
    """The same code may bind a name again further on, but not in a loop that still needs it."""
    scope = layout.outline.enclosing(at, ast.FunctionDef) or layout.source.tree
    around = (at, *layout.outline.ancestors(at))
    outermost = [each for each in around if isinstance(each, ast.For | ast.ListComp)][-1:]
    for name in names - {"_"} - binders_in(scope).keys():
        yield ("name", scope, name), meaning
        yield from ((("name", loop, name), at) for loop in outermost)


def _definitions(
    intent: intents.AddMethod | intents.AddDefinition, scope: ast.AST
) -> Iterator[tuple[Hashable, Hashable]]:
    if tree := parsed(MARKER.sub("_", intent.code)):
        for name, _ in bindings(tree):
            yield ("name", scope, name), intent
