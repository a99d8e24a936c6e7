"""Nested functions and named lambdas, moved to where the compiler takes them."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import (
    AddDefinition,
    AddMethod,
    DeleteStatement,
    Intent,
    keep,
)
from tslint.project.index import attribute_uses
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.nodes import defaults, signature
from tslint.syntax.scopes import binders_of, fresh_name, local_scope, readings, self_class

_OF_EVERY_MODULE = {"_apply", "_buffers", "_modules", "_parameters", "_version"}


@repair(problems.NestedFunction)
def lift_function(ctx: RepairContext[problems.NestedFunction]) -> Fix | None:
    """A nested function, or a lambda that has a name, moves out and is passed what it captured."""
    statement, outer = ctx.statement, ctx.function
    inner: ast.FunctionDef | ast.Lambda
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]):
            inner = statement
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function) if (
            function is ctx.node
        ):
            inner = function
        case _:
            return None
    if not isinstance(outer, ast.FunctionDef) or not _can_move(ctx, inner, name):
        return None
    uses = readings(name, outer)
    calls = ctx.calls_among(uses)
    if len(calls) < len(uses) or any(local_scope(use, ctx.source) is not outer for use in uses):
        return None
    reads = [
        n
        for n in ast.walk(inner)
        if isinstance(n, ast.Name) and local_scope(n, ctx.source) is outer
    ]
    receiver = next((n for n in reads if self_class(n, ctx.source)), None)
    owner = receiver and self_class(receiver, ctx.source)
    captured = sorted({n.id for n in reads if not self_class(n, ctx.source)})
    if not all(_is_bound_at(ctx, variable, call) for variable in captured for call in calls):
        return None
    if owner:
        assert receiver is not None
        wanted = f"_{name.lstrip('_')}"
        is_taken = wanted in _OF_EVERY_MODULE or attribute_uses(wanted, ctx.source, ctx.project)
        new_name = fresh_name(wanted, owner, [wanted] if is_taken else [])
        callee, leading = f"{receiver.id}.{new_name}", [receiver.id, *captured]
    else:
        callee = new_name = fresh_name(f"_{name.lstrip('_')}", ctx.source.tree)
        leading = captured
    code = definition_code(ctx, inner, new_name, leading)
    intents: list[Intent] = [DeleteStatement(ctx.span(statement))]
    if owner:
        intents.append(AddMethod(ctx.span(owner), code, after=ctx.span(outer)))
    else:
        intents.append(AddDefinition(ctx.span(outer), code))
    for call in calls:
        own = ctx.keep_all([*call.args, *call.keywords])
        intents.append(ctx.replace(call, f"{callee}({', '.join(filter(None, [*captured, own]))})"))
    return fix(f"Make `{name}` a {'method' if owner else 'module-level function'}", *intents)


def definition_code(
    ctx: Context, inner: ast.FunctionDef | ast.Lambda, name: str, leading: list[str]
) -> str:
    own = ast.unparse(inner.args) if isinstance(inner, ast.Lambda) else signature(inner)
    header = f"def {name}({', '.join(filter(None, [*leading, own]))})"
    if isinstance(inner, ast.Lambda):
        return f"{header}:\n    return {ctx.keep(inner.body)}"
    returns = f" -> {ctx.keep(inner.returns)}" if inner.returns else ""
    first = inner.body[0]
    start = ctx.span(first).start
    # The comments above the first statement belong to the body.
    while (above := ctx.source.line(start.row - 1)).lstrip().startswith("#"):
        start = start._replace(row=start.row - 1, column=above.index("#") + 1)
    end = ctx.span(inner).end
    end = end._replace(column=len(ctx.source.line(end.row)) + 1)
    return f"{header}{returns}:\n    {keep(ctx.span(inner)._replace(start=start, end=end))}"


def _can_move(ctx: Context, inner: ast.FunctionDef | ast.Lambda, name: str) -> bool:
    binders = binders_of(name, ctx.function)
    is_entangled = any(
        isinstance(node, ast.Nonlocal | ast.Yield | ast.YieldFrom)
        or getattr(node, "id", "") in (name, "super")
        for node in ast.walk(inner)
    )
    # Defaults are evaluated at the definition, which is about to run at another time.
    has_fixed_defaults = all(isinstance(value, ast.Constant) for value in defaults(inner).values())
    is_outermost = ctx.outline.enclosing(ctx.function, ast.FunctionDef) is None
    return len(binders) == 1 and has_fixed_defaults and is_outermost and not is_entangled


def _is_bound_at(ctx: Context, variable: str, call: ast.Call) -> bool:
    """Whether a captured variable certainly has a value at a call, and nothing there hides it."""
    around = list(ctx.outline.ancestors(call))
    for node in around[: around.index(ctx.function)]:
        if isinstance(node, ast.expr | ast.FunctionDef) and binders_of(variable, node):
            return False
    for binder in binders_of(variable, ctx.function):
        if isinstance(binder, ast.arg):
            return True
        if isinstance(binder, ast.Name) and binder.lineno < call.lineno:
            statement = ctx.outline.statement(binder)
            if statement in around or any(each in around for each in ctx.outline.block(statement)):
                return True
    return False
