"""The calls that compiled code makes of a function, also through submodules and with `*`."""

import ast
from collections import defaultdict

from tslint.infer.python import values as eager
from tslint.infer.script.members import forward_of
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Held, Method, Submodule
from tslint.repairs.context import Context
from tslint.repairs.reach import reached


def callee_of(call: ast.Call, unit: Compiled) -> eager.Function | None:
    """The function that a call runs, if it is written in source."""
    match unit.values.get(call.func):
        case Method(function) | Held(eager.Function() as function):
            return function.original
        case Submodule(module_type):
            forward = forward_of(module_type)
            return forward and forward.original
    return None


def sole_callee(call: ast.Call, ctx: Context) -> eager.Function | None:
    """The same, if it is one function for every instance."""
    callees = {callee_of(call, unit) for unit in ctx.units}
    return callees.pop() if len(callees) == 1 else None


def compiled_calls(function: ast.AST, ctx: Context) -> list[tuple[Compiled, ast.Call]]:
    return ctx.shared(_by_callee).get(function, [])


def _by_callee(ctx: Context) -> dict[ast.AST, list[tuple[Compiled, ast.Call]]]:
    found: dict[ast.AST, list[tuple[Compiled, ast.Call]]] = defaultdict(list)
    for unit in reached(ctx):
        for call in unit.nodes(ast.Call):
            if callee := callee_of(call, unit):
                found[callee.node].append((unit, call))
        # Of an unrolled loop, only the last round's callee is among the values.
        for other, site in unit.reaches.items():
            if isinstance(other, Compiled) and isinstance(site.node, ast.Call):
                found[other.site.node].append((unit, site.node))
    return found
