"""Giving one type to values that come together from several branches."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.types import Type
from tslint.intents import InsertBefore, ReplaceStatement, ref
from tslint.repairs.annotate.spelling import shown, spelled
from tslint.repairs.annotate.trials import passed
from tslint.repairs.building import TAKES_A_FLOAT, fix
from tslint.repairs.certainty import destinations
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.sequences import as_list
from tslint.syntax.effects import can_hoist, is_pure, is_trivial
from tslint.syntax.nodes import nodes_in, number, symbol
from tslint.syntax.scopes import binders_of
from tslint.syntax.uses import receiving_call

_NUMBERS = {types.INT, types.FLOAT}


@repair(problems.BranchTypes)
def unify_arms(ctx: RepairContext[problems.BranchTypes]) -> Fix | None:
    """Give both arms of `a if test else b` one type."""
    choice = ctx.node if isinstance(ctx.node, ast.IfExp) else ctx.parent
    if not isinstance(choice, ast.IfExp):
        return None
    arms = choice.body, choice.orelse
    kinds = set(map(ctx.type_of, arms))
    if kinds == _NUMBERS:
        whole = next(arm for arm in arms if ctx.type_of(arm) == types.INT)
        # What is not a literal may be a tensor or None in another instance.
        is_same = number(whole) is not None and _is_float_setting(ctx.at(choice))
        assumption = None if is_same else TAKES_A_FLOAT
        return fix("Make both arms floats", ctx.as_float(whole), assuming=assumption)
    if all(isinstance(arm, ast.Tuple) and ctx.source.segment(arm).startswith("(") for arm in arms):
        intents = (ctx.replace(arm, f"[{ctx.keep_all(getattr(arm, 'elts', []))}]") for arm in arms)
        return as_list(ctx, choice, "Use lists, whose length may vary", *intents)
    if types.TENSOR in kinds and kinds & _NUMBERS:
        return _distribute(ctx, choice) or _promote(ctx, list(arms))
    return None


@repair(problems.TypeChange, turn="first")
def choose_none(ctx: RepairContext[problems.TypeChange]) -> Fix | None:
    """`if test: x = None` becomes `x = None if test else x`, so that earlier uses need no check."""
    first = ctx.problem.first.statement
    match ctx.statement, ctx.at(ctx.statement).parent:
        case ast.Assign([ast.Name(name)], ast.Constant(None)), ast.If(test, [_], []) as branch:
            if ctx.outline.parent(branch) in (first, ctx.outline.parent(first)):
                code = f"{name} = None if {ctx.keep(test)} else {name}"
                return fix("Choose in one assignment", ReplaceStatement(ctx.span(branch), code))
    return None


@repair(problems.MixedContainer)
def assert_item_type(ctx: RepairContext[problems.MixedContainer]) -> Fix | None:
    """An item of a dict of mixed values has the type that the display gives its key."""
    display, use = ctx.node, ctx.everywhere().at(ctx.problem.use.node, ctx.problem.use.source)
    if not isinstance(display, ast.Dict):
        return None
    values = {getattr(k, "value", k): v for k, v in zip(display.keys, display.values, strict=True)}
    for item in nodes_in(use.node, ast.Subscript):
        value = values.get(key := getattr(item.slice, "value", None))
        if value and isinstance(key, str) and use.type_of(item) == ctx.problem.type:
            kind, name = use.type_of(value), use.fresh(key if key.isidentifier() else "item")
            code = spelled(kind, use.site, ctx.compiler)
            if not code or not can_hoist(item, use.source):
                return None
            test = ref("torch.jit.isinstance" if kind.args else "builtins.isinstance")
            lines = f"{name} = {use.keep(item)}\nassert {test}({name}, {code})"
            intents = InsertBefore(use.span(use.statement), lines), use.replace(item, name)
            assumption = f"`{use.at(item).site.text}` is always {shown(kind)}"
            return fix(f"Assert the type of `{name}`", *intents, assuming=assumption)
    return None


@repair(problems.BranchTypes, problems.TypeChange)
def promote_numbers(ctx: Context) -> Fix | None:
    """For a variable that is an int on one path, and a float or a tensor on another."""
    name = getattr(ctx.problem, "name", None) or getattr(ctx.node, "id", "")
    stores = (ctx.at(each).parent for each in binders_of(name, ctx.function))
    values = (each.value for each in stores if isinstance(each, ast.Assign))
    before = getattr(ctx.problem, "before", None)
    return _promote(ctx, sorted(values, key=ctx.span), *([before.type.present] if before else ()))


def _distribute(ctx: Context, choice: ast.IfExp) -> Fix | None:
    """`x + (t if test else 0.5)` becomes `x + t if test else x + 0.5`."""
    operation = ctx.at(choice).parent
    if not isinstance(operation, ast.BinOp):
        return None
    other = operation.left if operation.right is choice else operation.right
    if not is_trivial(other) or not is_pure(choice.test):
        return None
    body, orelse = (
        f" {symbol(operation.op)} ".join(
            ctx.keep(arm if each is choice else each) for each in (operation.left, operation.right)
        )
        for arm in (choice.body, choice.orelse)
    )
    code = f"{body} if {ctx.keep(choice.test)} else {orelse}"
    return fix("Choose between the two results", ctx.replace(operation, code))


def _promote(ctx: Context, values: list[ast.expr], *others: Type) -> Fix | None:
    """Give the widest type among some values to those of them that are literal numbers."""
    kinds = {*map(ctx.type_of, values), *others}
    widest = types.TENSOR if types.TENSOR in kinds else types.FLOAT
    narrower = [each for each in values if ctx.type_of(each) != widest]
    if widest not in kinds or not narrower or any(number(each) is None for each in narrower):
        return None
    if widest == types.FLOAT:
        return fix("Write a float", *map(ctx.as_float, narrower), assuming=TAKES_A_FLOAT)
    # Whoever gets the value itself would see that a number has become a tensor.
    holders = (each for value in narrower for each in destinations(ctx, value))
    if not all(_meets_a_tensor(each) for each in holders):
        return None
    intents = (ctx.wrap(each, "torch.tensor") for each in narrower)
    assumption = "float32 holds the number well enough"
    return fix("Make the number a tensor", *intents, assuming=assumption)


def _meets_a_tensor(ctx: Context) -> bool:
    match ctx.parent:
        case ast.BinOp(left=left, right=right):
            return ctx.type_of(right if left is ctx.node else left) == types.TENSOR
    return False


def _is_float_setting(ctx: Context) -> bool:
    """Whether an expression is an argument that one of torch's functions takes only as a float."""
    node = receiving_call(ctx.site)
    calls = (unit.calls[node] for unit in ctx.units if node and node in unit.calls)
    wanted = {f.type.present for call in calls for a, f in passed(call) if a.node is ctx.node}
    return wanted == {types.FLOAT} and ctx.is_torch_call(node)
