"""Values that get the wrong type where they are made, far from where the compiler complains."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.script.overloads import Formal
from tslint.infer.script.values import Argument
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.certainty import origins
from tslint.repairs.context import Context
from tslint.repairs.idioms.table import replacing, written
from tslint.repairs.registry import repair
from tslint.repairs.variables import placeholder
from tslint.syntax.nodes import is_none, nodes_in
from tslint.syntax.scopes import occurrences


@repair(problems.NumberMismatch, problems.ArgumentType, turn="first")
def keep_power_whole(ctx: Context) -> list[Fix]:
    """`4**scale` is a float to the compiler, and so is all that is worked out from it."""
    match ctx.problem:
        case problems.NumberMismatch(value=value, wanted=wanted):
            pass
        case problems.ArgumentType(argument=Argument(value=value), formal=Formal(type=wanted)):
            pass
        case _:
            return []
    origin = value.origin
    if not origin or origin.kind != "power" or wanted.present != types.INT:
        return []
    source, power = origin.site
    assert isinstance(power, ast.BinOp)
    ctx = ctx.at(power, source)
    doubt = f"`{ctx.site.at(power.right).text}` is a whole number, and never negative"
    return replacing(ctx, "Make the power an int", power, written(ctx, "int(X)", X=power), doubt)


@repair(problems.ArgumentType)
def fill_with_placeholders(ctx: Context) -> Fix | None:
    """`outs = [None] * n` is a list of None to the compiler, whatever is then stored in it."""
    match ctx.statement:
        case ast.Assign([ast.Subscript(ast.Name() as holder)], stored):
            value = placeholder(ctx.type_of(stored))
        case _:
            return None
    match origins(ctx, holder):
        case [ast.BinOp(ast.List([blank]), ast.Mult()) | ast.ListComp(blank)] if is_none(blank):
            comparisons = nodes_in(ctx.function, ast.Compare)
        case _:
            return None
    is_tested = any(is_none(e.comparators[0]) and occurrences(holder.id, e) for e in comparisons)
    if not value or value == "None" or is_tested:
        return None
    return fix(
        "Start with placeholders when scripting",
        ctx.replace(blank, f"{value} if {SCRIPTING} else None"),
        assuming=f"every item of `{holder.id}` is set before it is read",
    )
