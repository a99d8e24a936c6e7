"""Functions that only check their arguments, and that scripted code can do without."""

import ast
from itertools import groupby

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import Intent, Wrap
from tslint.repairs.annotate.inference import inference
from tslint.repairs.building import SCRIPTING
from tslint.repairs.context import Context
from tslint.repairs.reach import ERRORS_IN_CODE
from tslint.repairs.registry import repair
from tslint.repairs.signatures.calls import compiled_calls
from tslint.syntax.effects import is_pure
from tslint.syntax.mutators import mutates
from tslint.syntax.nodes import argument_values, is_target, walk
from tslint.syntax.scopes import parameter_named, self_class

_ACTING = ("setattr", "delattr", "exec", "eval", "open", "print")
_OTHER_ERRORS = (problems.RecursiveCall, problems.UnsupportedSyntax, problems.VariadicParameters)


@repair(*ERRORS_IN_CODE, *_OTHER_ERRORS, turn="last")
def check_in_eager_mode(ctx: Context) -> Fix | None:
    """`check_shape(x, ..., 3)` goes under `if not torch.jit.is_scripting():`."""
    function, unit = ctx.function, ctx.compiled
    if not isinstance(function, ast.FunctionDef) or not unit or function.name == "forward":
        return None
    calls = {ctx.at(call, each.site.source).site for each, call in compiled_calls(function, ctx)}
    if not calls or not all(isinstance(each.parent, ast.Expr) for each in calls):
        return None
    if inference(ctx).is_entry(unit) or not _only_checks(function, ctx):
        return None
    statements = {each.parent for each in calls}
    intents: dict[Intent, None] = {}
    for site in sorted(calls, key=lambda each: each.span):
        here = ctx.at(site.node, site.source)
        assert isinstance(site.node, ast.Call)
        if not all(map(is_pure, argument_values(site.node))):
            return None
        runs = groupby(here.outline.block(here.statement), statements.__contains__)
        intents |= {
            Wrap(here.stretch([*r]), f"if not {SCRIPTING}:"): None for is_call, r in runs if is_call
        }
    assumption = f"scripted code can do without the checks that `{function.name}` makes"
    message = f"Call `{function.name}` only in eager mode"
    return Fix(message, tuple(intents), assumption, last_resort=True)


def _only_checks(function: ast.FunctionDef, ctx: Context) -> bool:
    """Whether it may raise, and can do nothing else that its caller would see."""

    def is_harmless(node: ast.AST) -> bool:
        match node:
            case ast.Attribute() | ast.Subscript():
                return not is_target(node)
            case ast.Call(ast.Name(name) as callee):
                is_builtin = ctx.dotted(callee).startswith("builtins.") and name not in _ACTING
                return is_builtin or name == function.name
            case ast.Call(ast.Attribute(ast.Name(owner), "append")):
                return not parameter_named(owner, function)
            case ast.Call(ast.Attribute(owner, method)):
                # A module or a library may do anything.
                is_open = ctx.dotted(owner) or any(
                    self_class(each, ctx.source) for each in walk(owner) if type(each) is ast.Name
                )
                return is_pure(node) or not (is_open or mutates(method) or method == "backward")
        return not isinstance(node, ast.Call | ast.AugAssign | ast.Global | ast.Nonlocal)

    nodes = walk(function)
    raises = any(isinstance(each, ast.Raise | ast.Assert) for each in nodes)
    return raises and all(map(is_harmless, nodes))
