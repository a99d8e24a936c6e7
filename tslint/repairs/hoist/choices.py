"""A variable that branches give one function or another."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.repairs.building import fix
from tslint.repairs.certainty import destinations, origins
from tslint.repairs.context import RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.nodes import last_name


@repair(problems.NotAValue)
def choose_by_name(ctx: RepairContext[problems.NotAValue]) -> Fix | None:
    """The variable holds the function's name, and each call chooses by that."""
    node = ctx.node
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    first = [ctx] if ctx.call_of(node) else destinations(ctx, node)
    given = {each for use in first for each in origins(ctx, use.node)}
    # Only what a library defines is sure to be the same by the time of the call.
    functions = (e for e in given if isinstance(e, ast.expr) and ctx.dotted(e).startswith("torch."))
    names = {last_name(each): each for each in sorted(functions, key=ctx.span)}
    if len(names) < max(len(given), 2):
        return None
    intents = [ctx.replace(each, f'"{name}"') for name, each in names.items()]
    *tested, last = names
    for use in dict.fromkeys(use.node for each in given for use in destinations(ctx, each)):
        call = ctx.call_of(use)
        if not call or not isinstance(use, ast.Name) or {*origins(ctx, use)} != given:
            return None
        arguments = ctx.keep_all([*call.args, *call.keywords])
        arms = {name: f"{ctx.keep(each)}({arguments})" for name, each in names.items()}
        chain = "".join(f'{arms[name]} if {use.id} == "{name}" else ' for name in tested)
        intents.append(ctx.replace(call, chain + arms[last]))
    return fix("Choose the function at each call", *intents)
