"""Library functions that stand for a loop."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import InsertBefore, ReplaceStatement, keep
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_computed
from tslint.repairs.context import Context
from tslint.repairs.inline.variables import may_have_changed
from tslint.repairs.registry import repair
from tslint.syntax.effects import can_hoist, is_pure, is_trivial
from tslint.syntax.guards import jumps

_SIGNS = {"operator.add": "+", "operator.mul": "*"}


@repair(problems.PythonOnlyCall)
def reduce_in_a_loop(ctx: Context) -> Fix | None:
    """`reduce(f, tensors)`, for a list that the function has made itself."""
    match ctx.node:
        case ast.Call(_, [function, items], []) as call if ctx.is_call(call, "functools.reduce"):
            is_list = ctx.type_of(items) == types.list_of(types.TENSOR) and is_computed(ctx, items)
        case _:
            return None
    is_plain = isinstance(function, ast.Lambda) or is_trivial(function)
    if not is_list or not is_plain or not can_hoist(call, ctx.source):
        return None
    total, item = ctx.fresh("total"), ctx.fresh("term")
    terms = ctx.keep(items) if isinstance(items, ast.Name) else ctx.fresh("terms")
    sign = _SIGNS.get(ctx.dotted(function))
    step = f"{total} {sign} {item}" if sign else f"{ctx.keep(function)}({total}, {item})"
    lines = [] if isinstance(items, ast.Name) else [f"{terms} = {ctx.keep(items)}"]
    lines += f"{total} = {terms}[0]", f"for {item} in {terms}[1:]:", f"    {total} = {step}"
    loop = InsertBefore(ctx.span(ctx.statement), "\n".join(lines))
    return fix("Combine them in a loop", loop, ctx.replace(call, total))


@repair(problems.PythonOnlyCall)
def nest_loops(ctx: Context) -> Fix | None:
    """`for i, j in product(range(m), range(n))`, where the body leaves the bounds alone."""
    match loop := ctx.parent:
        case ast.For(ast.Tuple(targets), ast.Call(_, ranges, []) as call, body, []):
            is_product = ctx.is_call(call, "itertools.product") and len(targets) == len(ranges)
        case _:
            return None
    if not is_product or not all(ctx.is_call(e, "builtins.range") and is_pure(e) for e in ranges):
        return None
    is_left = any(isinstance(each, ast.Break) for each in jumps(loop))
    if is_left or any(may_have_changed(ctx, each, [loop]) for each in ranges):
        return None
    lines = [f"for {ctx.keep(a)} in {ctx.keep(b)}:" for a, b in zip(targets, ranges, strict=True)]
    nested = ("    " * n + line for n, line in enumerate([*lines, keep(ctx.stretch(body))]))
    return fix("Nest the loops", ReplaceStatement(ctx.span(loop), "\n".join(nested)))
