"""A variable that holds some of a container's modules holds their indices instead."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import InsertBefore, Intent
from tslint.repairs.building import fix
from tslint.repairs.context import Context
from tslint.repairs.registry import repair
from tslint.repairs.unroll.containers import container
from tslint.repairs.unroll.names import bindings
from tslint.repairs.unroll.visits import new_counter
from tslint.syntax.effects import may_change
from tslint.syntax.nodes import double_quoted, is_same
from tslint.syntax.scopes import binders_of, occurrences, readings


@repair(problems.ModuleAsValue, problems.ArgumentType, problems.PythonOnlyCall, turn="last")
def hold_indices(ctx: Context) -> Fix | None:
    """`flows = self.flows[::-1]` and `flows = flows[:-2] + [flows[-1]]` work as well on ints."""
    origin = getattr(ctx.problem, "came_from", None) or ctx.site
    match ctx.at(origin.node, origin.source).statement:
        case ast.Assign([ast.Name(name)]) if origin.source is ctx.source:
            assignments = [ctx.at(each).parent for each in binders_of(name, ctx.function)]
        case _:
            return None
    values = [e.value for e in assignments if isinstance(e, ast.Assign) and not e.targets[1:]]
    sources = [each for value in values for each in _sources(ctx, value)]
    holders = [each for each in sources if getattr(each, "id", None) != name]
    if len(values) < len(assignments) or not holders or not container(ctx, holders[0]):
        return None
    holder = holders[0]
    is_one = all(is_same(holder, each) for each in holders)
    if not is_one or may_change(holder, ctx.function.body, ctx.source):
        return None
    code, order, counter = double_quoted(holder), ctx.fresh(f"{name}_order"), new_counter(ctx)
    intents: list[Intent] = [ctx.replace(each, f"list(range(len({code})))") for each in holders]
    intents += (ctx.replace(each, order) for each in occurrences(name, ctx.function))
    for use in (each for each in readings(name, ctx.function) if each not in sources):
        loop = ctx.at(use).parent
        if isinstance(loop, ast.For) and (lines := bindings(loop.target, f"{code}[{counter}]")):
            intents.append(ctx.replace(loop.target, counter))
            intents.append(InsertBefore(ctx.span(loop.body[0]), "\n".join(lines)))
        elif not ctx.is_call(loop, "builtins.len"):
            return None
    return fix(f"Keep their indices in `{order}`", *intents)


def _sources(ctx: Context, value: ast.expr) -> list[ast.expr]:
    """What a list is put together from, by slicing, reversing, picking and joining."""
    match value:
        case ast.Call(args=[inner]) if ctx.is_call(value, "builtins.list", "builtins.reversed"):
            return _sources(ctx, inner)
        case ast.Subscript(inner, ast.Slice()):
            return _sources(ctx, inner)
        case ast.BinOp(left, ast.Add(), right):
            return _sources(ctx, left) + _sources(ctx, right)
        case ast.List([ast.Subscript(inner)]):
            return _sources(ctx, inner)
    return [value]
