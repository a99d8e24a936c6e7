"""The names that one statement binds or takes from its file, and the blocks inside it."""

import ast
from collections.abc import Iterator

from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import Definition, nodes_in
from tslint.syntax.scopes import binders_in, bound_name


@kept_with_node
def globals_used(definition: Definition) -> frozenset[str]:
    """The names that a top-level function or class uses and does not bind itself."""
    if isinstance(definition, ast.ClassDef):
        methods = (each for each in definition.body if isinstance(each, Definition))
        return frozenset().union(*map(globals_used, methods))
    declared = (name for each in nodes_in(definition, ast.Global) for name in each.names)
    used = {each.id for each in nodes_in(definition, ast.Name)}
    return frozenset(used - binders_in(definition).keys()).union(declared)


def bound_names(statement: ast.stmt) -> Iterator[str]:
    """The names that a statement binds in its own scope; `*` for a star import."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield statement.name
        case ast.Import() | ast.ImportFrom():
            yield from filter(None, map(bound_name, statement.names))
        case ast.Assign(targets):
            for target in targets:
                yield from _target_names(target)
        case ast.AugAssign(target) | ast.AnnAssign(target, value=ast.expr()) | ast.For(target):
            yield from _target_names(target)
        case ast.With(items):
            for item in items:
                yield from _target_names(item.optional_vars)
    if not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        for block in blocks_of(statement):
            for inner in block:
                yield from bound_names(inner)


def blocks_of(statement: ast.stmt) -> list[list[ast.stmt]]:
    """The blocks directly inside a statement."""
    if not hasattr(statement, "body") and not isinstance(statement, ast.Match):
        return []
    clauses = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    own = [getattr(statement, field, []) for field in ("body", "orelse", "finalbody")]
    return [block for block in (*own, *(clause.body for clause in clauses)) if block]


def _target_names(target: ast.expr | None) -> Iterator[str]:
    match target:
        case ast.Name(name):
            yield name
        case ast.Starred(inner):
            yield from _target_names(inner)
        case ast.Tuple(elements) | ast.List(elements):
            for element in elements:
                yield from _target_names(element)
