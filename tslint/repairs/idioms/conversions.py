"""Tensors and results of `item()` that the compiler silently turns into an int or a float."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import differences, types
from tslint.intents import AnnotateParameter, AnnotateReturn, Intent, ReplaceStatement, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.differences import restores_meaning
from tslint.repairs.idioms.table import Idiom, always, first_fit
from tslint.repairs.registry import repair
from tslint.syntax.nodes import nodes_in, number, symbol

_COMMUTING = [
    Idiom("Put the tensor first", f"N {sign} X", f"X {sign} N")
    for sign in ("+", "*", "&", "|", "^", "==", "!=")
]


@restores_meaning(differences.NumberFirst)
def make_operands_alike(ctx: RepairContext[differences.NumberFirst]) -> list[Fix]:
    problem, left = ctx.problem, ctx.at(ctx.problem.number)
    if ctx.type_of(left.node) == types.NUMBER:
        code = "int(N)" if problem.is_integral else "float(N)"
        assuming = None if problem.is_exact else "`{N}` is a float"
        row = Idiom("Give the number a type", "N", code, assuming)
    else:
        doubt = "the right operand has dimensions, and is not float64"
        message, assuming = "Make the number a tensor", None if problem.is_exact else doubt
        row = Idiom(message, "N", "torch.tensor(N)", assuming, N=always("an int"))
    return first_fit(ctx, *_COMMUTING) or first_fit(left, row)


def _first_literal(ctx: Context) -> ast.expr | None:
    """The number that a variable starts as, if it is written out in an assignment of its own."""
    match ctx.parent:
        case ast.Assign([ast.Name()], value):
            inner = value.operand if isinstance(value, ast.UnaryOp) else value
            match inner:
                case ast.Constant(int() | float()) | ast.Call(ast.Name("float"), [ast.Constant()]):
                    return value
    return None


@restores_meaning(differences.StartsAsNumber)
def start_as_what_it_becomes(ctx: RepairContext[differences.StartsAsNumber]) -> list[Fix]:
    literal, name = _first_literal(ctx), ctx.site.text
    if literal is None:
        return []
    if ctx.problem.becomes == "float":
        assuming = f"`{name}` always ends up as a float"
        start = fix(f"Start `{name}` as a float", ctx.as_float(literal), assuming=assuming)
        return [start] if number(literal) is not None else []
    intents: list[Intent] = [ctx.wrap(literal, "torch.tensor")]
    # In place, the first tensor would impose its dtype, device and shape on the sum.
    for each in nodes_in(ctx.function, ast.AugAssign):
        if getattr(each.target, "id", None) == name:
            if not isinstance(each.op, ast.Add | ast.Sub | ast.Mult | ast.Div):
                return []
            code = f"{name} = {name} {symbol(each.op)} {ctx.keep(each.value)}"
            intents.append(ReplaceStatement(ctx.span(each), code))
    assuming = f"a tensor of the default dtype serves wherever `{name}` was a number"
    return [fix(f"Start `{name}` as a tensor", *intents, assuming=assuming)]


@repair(differences.DeclaredNumber)
def declare_a_tensor(ctx: RepairContext[differences.DeclaredNumber]) -> Fix | None:
    name, tensor = ctx.problem.parameter, ref("torch.Tensor")
    if not ctx.project.owns(ctx.source.path):
        return None
    if name is None:
        return fix("Annotate the result as a tensor", AnnotateReturn(ctx.site.span, tensor))
    intent = AnnotateParameter(ctx.site.span, name, tensor)
    assuming = "every scripted caller passes a tensor"
    return fix(f"Annotate `{name}` as a tensor", intent, assuming=assuming)
