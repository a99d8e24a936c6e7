"""How a test comes out in inference, as far as the code itself tells.

Where no example shows how a model is called, that is in eval mode, and without those optional
arguments that no call in the project passes.
"""

import ast

from tslint.infer.script.units import Compiled
from tslint.repairs.annotate.inference import inference
from tslint.repairs.context import Context
from tslint.repairs.signatures.calls import compiled_calls
from tslint.syntax.flow import use_def
from tslint.syntax.guards import truth_of
from tslint.syntax.nodes import bound_arguments, defaults, is_none, is_plain, own_attribute

_MAX_DEPTH = 4
_Source = tuple[ast.AST, Compiled]


def outcome(test: ast.expr, unit: Compiled, ctx: Context, depth: int = _MAX_DEPTH) -> bool | None:
    """None if it may be either."""
    found = {_outcome(*each, ctx, depth - 1) for each in _sources(test, unit, ctx) if depth}
    return found.pop() if len(found) == 1 else None


def _outcome(node: ast.AST, unit: Compiled, ctx: Context, depth: int) -> bool | None:
    match node:
        case ast.Constant(value):
            return bool(value)
        case ast.Attribute() if own_attribute(node) == "training" and lacks_examples(ctx):
            return False
        case ast.UnaryOp(ast.Not()) | ast.BoolOp():
            return truth_of(node, lambda operand: outcome(operand, unit, ctx, depth))
        case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
            given = _sources(left, unit, ctx)
            if given and all(isinstance(each, ast.expr) and is_none(each) for each, _ in given):
                return isinstance(operator, ast.Is)
    return None


def _sources(node: ast.expr, unit: Compiled, ctx: Context) -> list[_Source]:
    """What a value may be, seen through variables and parameters."""
    found: list[_Source] = [(node, unit)]
    ends = []
    for each in found:
        earlier = _step(*each, ctx)
        found += (source for source in dict.fromkeys(earlier) if source not in found)
        ends += [each] * (not earlier)
    return ends


def _step(node: ast.AST, unit: Compiled, ctx: Context) -> list[_Source]:
    """Nothing if it cannot be followed further."""
    match node, unit.site.at(node).parent, unit.site.node:
        case ast.Name(ctx=ast.Load()), _, ast.FunctionDef() as function:
            return [(each, unit) for each in use_def(function).definitions(node)]
        case ast.Name(), ast.Assign(value=value), _:
            return [(value, unit)]
        case ast.arg(name), _, ast.FunctionDef() as function:
            default, known = defaults(function).get(name), inference(ctx)
            given: list[tuple[ast.expr | None, Compiled]] = []
            if known.is_entry(unit):
                is_switch = isinstance(getattr(default, "value", 0), bool | None)
                if not is_switch or not lacks_examples(ctx) or _is_passed(name, unit, ctx):
                    return []
                given.append((default, unit))
            names = [formal.name for formal in unit.overload.formals]
            for caller, call in compiled_calls(function, ctx):
                argument = bound_arguments(call, names).get(name)
                is_default = not argument and is_plain(call)
                given.append((default, unit) if is_default else (argument, caller))
            followed = [(each, where) for each, where in given if each]
            return [*followed] if len(followed) == len(given) else []
    return []


def _is_passed(name: str, unit: Compiled, ctx: Context) -> bool:
    found = inference(ctx).callers(unit.site)
    calls = (each for each in (*found.calls, *found.samples) if each.certain)
    return any(each.arguments is None or name in each.arguments for each in calls)


def lacks_examples(ctx: Context) -> bool:
    return not ctx.project.settings.examples and not any(each.run.inputs for each in ctx.builds)
