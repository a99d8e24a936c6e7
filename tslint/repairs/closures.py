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
from tslint.repairs.spot import Spot, fix, mends
from tslint.repairs.uses import attribute_uses, self_class
from tslint.syntax.nodes import defaults, signature
from tslint.syntax.scopes import binders_of, fresh_name, local_scope, readings

_OF_EVERY_MODULE = {"_apply", "_buffers", "_modules", "_parameters", "_version"}


@mends(problems.NestedFunction)
def lift_function(spot: Spot) -> Fix | None:
    """A nested function, or a lambda that has a name, moves out and is passed what it captured."""
    statement, outer = spot.statement, spot.function
    inner: ast.FunctionDef | ast.Lambda
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]):
            inner = statement
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function) if (
            function is spot.node
        ):
            inner = function
        case _:
            return None
    if not isinstance(outer, ast.FunctionDef) or not _can_move(spot, inner, name):
        return None
    uses = readings(name, outer)
    calls = spot.calls_among(uses)
    if len(calls) < len(uses) or any(local_scope(use, spot.source) is not outer for use in uses):
        return None
    reads = [
        n
        for n in ast.walk(inner)
        if isinstance(n, ast.Name) and local_scope(n, spot.source) is outer
    ]
    receiver = next((n for n in reads if self_class(n, spot.source)), None)
    owner = receiver and self_class(receiver, spot.source)
    captured = sorted({n.id for n in reads if not self_class(n, spot.source)})
    if not all(_is_bound_at(spot, variable, call) for variable in captured for call in calls):
        return None
    if owner:
        assert receiver is not None
        wanted = f"_{name.lstrip('_')}"
        is_taken = wanted in _OF_EVERY_MODULE or attribute_uses(wanted, spot.source, spot.project)
        new_name = fresh_name(wanted, owner, [wanted] if is_taken else [])
        callee, leading = f"{receiver.id}.{new_name}", [receiver.id, *captured]
    else:
        callee = new_name = fresh_name(f"_{name.lstrip('_')}", spot.source.tree)
        leading = captured
    code = definition_code(spot, inner, new_name, leading)
    intents: list[Intent] = [DeleteStatement(spot.span(statement))]
    if owner:
        intents.append(AddMethod(spot.span(owner), code, after=spot.span(outer)))
    else:
        intents.append(AddDefinition(spot.span(outer), code))
    for call in calls:
        own = spot.keep_all([*call.args, *call.keywords])
        intents.append(spot.replace(call, f"{callee}({', '.join(filter(None, [*captured, own]))})"))
    return fix(f"Make `{name}` a {'method' if owner else 'module-level function'}", *intents)


def definition_code(
    spot: Spot, inner: ast.FunctionDef | ast.Lambda, name: str, leading: list[str]
) -> str:
    own = ast.unparse(inner.args) if isinstance(inner, ast.Lambda) else signature(inner)
    header = f"def {name}({', '.join(filter(None, [*leading, own]))})"
    if isinstance(inner, ast.Lambda):
        return f"{header}:\n    return {spot.keep(inner.body)}"
    returns = f" -> {spot.keep(inner.returns)}" if inner.returns else ""
    first = inner.body[0]
    start = spot.span(first).start
    # The comments above the first statement belong to the body.
    while (above := spot.source.line(start.row - 1)).lstrip().startswith("#"):
        start = start._replace(row=start.row - 1, column=above.index("#") + 1)
    end = spot.span(inner).end
    end = end._replace(column=len(spot.source.line(end.row)) + 1)
    return f"{header}{returns}:\n    {keep(spot.span(inner)._replace(start=start, end=end))}"


def _can_move(spot: Spot, inner: ast.FunctionDef | ast.Lambda, name: str) -> bool:
    binders = binders_of(name, spot.function)
    is_entangled = any(
        isinstance(node, ast.Nonlocal | ast.Yield | ast.YieldFrom)
        or getattr(node, "id", "") in (name, "super")
        for node in ast.walk(inner)
    )
    # Defaults are evaluated at the definition, which is about to run at another time.
    has_fixed_defaults = all(isinstance(value, ast.Constant) for value in defaults(inner).values())
    is_outermost = spot.outline.enclosing(spot.function, ast.FunctionDef) is None
    return len(binders) == 1 and has_fixed_defaults and is_outermost and not is_entangled


def _is_bound_at(spot: Spot, variable: str, call: ast.Call) -> bool:
    """Whether a captured variable certainly has a value at a call, and nothing there hides it."""
    around = list(spot.outline.ancestors(call))
    for node in around[: around.index(spot.function)]:
        if isinstance(node, ast.expr | ast.FunctionDef) and binders_of(variable, node):
            return False
    for binder in binders_of(variable, spot.function):
        if isinstance(binder, ast.arg):
            return True
        if isinstance(binder, ast.Name) and binder.lineno < call.lineno:
            statement = spot.outline.statement(binder)
            if statement in around or any(each in around for each in spot.outline.block(statement)):
                return True
    return False
