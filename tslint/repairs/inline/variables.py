"""Variables that hold what is no value to the compiler, replaced by their definitions."""

import ast
from collections.abc import Iterable

from tslint.intents import DeleteStatement, Intent
from tslint.repairs.classes.assumptions import changes_later
from tslint.repairs.classes.hierarchy import hierarchy_of
from tslint.repairs.context import Context
from tslint.syntax.effects import is_pure, may_change
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import nodes_in, own_attribute
from tslint.syntax.scopes import binders_of


def substitution(
    ctx: Context, value: ast.expr | ast.FunctionDef, operands: Iterable[ast.expr] = ()
) -> tuple[list[ast.expr], list[Intent]] | None:
    """Where a value is used, and what removes the variable that it goes through, if there is one.

    None unless each use can evaluate the `operands` anew, and get what they were.
    """
    here = ctx.at(value)
    target: ast.AST = value
    match here.parent:
        case ast.Assign([ast.Name() as target]):
            pass
        case _ if isinstance(value, ast.expr):
            return [value], []
    if not isinstance(function := here.function, ast.FunctionDef):
        return None
    flow, statement = use_def(function), here.statement
    uses = flow.uses(target)
    for use in uses:
        if flow.definitions(use) != {target} or getattr(ctx.at(use).parent, "target", None) is use:
            return None
        between = _between(ctx, statement, use)
        if not all(is_pure(each) and not may_have_changed(ctx, each, between) for each in operands):
            return None
        if any(
            is_hidden_at(ctx, name, use) for each in operands for name in nodes_in(each, ast.Name)
        ):
            return None
    return uses, [DeleteStatement(ctx.span(statement))]


def may_have_changed(ctx: Context, value: ast.expr, code: list[ast.AST]) -> bool:
    """As `effects.may_change`, counting what a call may do through overrides in other files."""
    if may_change(value, code, ctx.source):
        return True
    names = set(filter(None, map(own_attribute, nodes_in(value, ast.Attribute))))
    if not names or all(map(is_pure, code)) or (classes := hierarchy_of(ctx)) is None:
        return False
    return any(classes.is_own(use) for name in names for use in changes_later(classes, name))


def is_hidden_at(ctx: Context, name: ast.Name, place: ast.AST) -> bool:
    """Whether a function or a comprehension around a place has its own variable of that name."""
    inner = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
    own = set(ctx.outline.ancestors(name))
    around = (each for each in ctx.outline.ancestors(place) if isinstance(each, inner))
    return any(binders_of(name.id, each) for each in around if each not in own)


def _between(ctx: Context, definition: ast.stmt, use: ast.expr) -> list[ast.AST]:
    """What may run after a statement, and before a use of what it defines."""
    later, around = ctx.outline.after(definition), [*ctx.outline.outwards(use)]
    last = next((each for each in later if each in around), None)
    # A closure may run at any time.
    if last is None or any(
        isinstance(e, ast.FunctionDef | ast.Lambda) for e in around[: around.index(last) + 1]
    ):
        return [ctx.function]
    # An assignment's target comes last, unless the statement is itself a loop or holds one.
    final = last.value if isinstance(last, ast.Assign) and last.value in around else last
    return [*later[: later.index(last)], final]
