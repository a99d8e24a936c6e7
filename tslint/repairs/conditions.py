"""Tests and choices that Python allows and the compiler does not."""

import ast
import re
from collections.abc import Callable
from functools import partial

from tslint.diagnostics import Fix
from tslint.infer import differences, problems
from tslint.intents import AnnotateReturn, ref
from tslint.repairs.building import NUMBERS, annotation, fix, in_either_mode
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.sequences import as_list, destinations
from tslint.syntax.effects import is_pure, is_trivial
from tslint.syntax.nodes import is_none, number, symbol
from tslint.syntax.scopes import occurrences


@repair(
    problems.NotACondition,
    problems.AnnotationMismatch,
    problems.ArgumentType,
    problems.NumberMismatch,
)
def or_as_conditional(ctx: Context) -> Fix | None:
    """`a or b` as a value, which compiles to a bool, becomes `a if a else b`."""
    values = (unit.typed(node) for unit in ctx.units for node in ast.walk(ctx.node))
    origins = (value.origin for value in values if value and value.origin)
    made = (
        each.site.node
        for each in origins
        if each.kind == "boolean" and each.site.source is ctx.source
    )
    for choice in (ctx.node, ctx.parent, *made):
        match choice:
            case ast.BoolOp(op=ast.Or(), values=[_, _]) if not is_a_test(ctx, choice):
                if found := _as_conditional(ctx, choice, partial(_truth, ctx)):
                    return found
    return None


@repair(differences.BooleanAsValue)
def operand_as_conditional(ctx: RepairContext[differences.BooleanAsValue]) -> Fix | None:
    choice = ctx.node
    if not isinstance(choice, ast.BoolOp) or len(set(map(ctx.type, choice.values))) > 1:
        return None
    found = _as_conditional(ctx, choice, lambda each: _truth(ctx, each) or ctx.keep(each))
    return found and in_either_mode(found, ctx.units[0])


def _as_conditional(
    ctx: Context, choice: ast.BoolOp, truth: Callable[[ast.expr], str | None]
) -> Fix | None:
    *tested, last = choice.values
    code = ctx.keep(last)
    for each in reversed(tested):
        if not is_trivial(each) or not (test := truth(each)):
            return None
        if isinstance(choice.op, ast.Or):
            code = f"{ctx.keep(each)} if {test} else {code}"
        else:
            code = f"{code if each is tested[-1] else f'({code})'} if {test} else {ctx.keep(each)}"
    return fix("Choose with `if` and `else`", ctx.replace(choice, code))


@repair(problems.NotACondition)
def spell_out_truth(ctx: RepairContext[problems.NotACondition]) -> Fix | None:
    """`if name:` of an optional variable becomes `if name is not None and name:`."""
    node = ctx.node
    if isinstance(node, ast.Name) and is_a_test(ctx, node) and (test := _truth(ctx, node)):
        return fix("Say what is tested", ctx.replace(node, test))
    return None


@repair(problems.NoneComparison, problems.ArgumentType, problems.UncheckedOptional)
def compare_with_none(ctx: Context) -> Fix | None:
    """`x != None`, `x in (None, "a")`, and `x == "a"` of an optional `x`, by way of `is`."""
    match ctx.node if isinstance(ctx.node, ast.Compare) else ctx.parent:
        case ast.Compare(left=left, ops=[operator], comparators=[right]) as test if is_trivial(
            left
        ):
            is_negated = isinstance(operator, ast.NotEq | ast.NotIn)
        case _:
            return None
    x = ctx.keep(left)
    if isinstance(operator, ast.Eq | ast.NotEq) and is_none(right):
        code = f"{x} is {'not ' * is_negated}None"
    elif isinstance(operator, ast.In | ast.NotIn) and any(
        map(is_none, items := getattr(right, "elts", ()))
    ):
        others = f"[{', '.join(ctx.keep(item) for item in items if not is_none(item))}]"
        code = (
            f"{x} is not None and {x} not in {others}"
            if is_negated
            else f"{x} is None or {x} in {others}"
        )
    elif (
        ctx.type(left).startswith("Optional[")
        and isinstance(left, ast.Name)
        and _holds_no_none(right)
    ):
        if not isinstance(operator, ast.Eq | ast.NotEq | ast.In | ast.NotIn):
            return None
        code = (
            f"{x} is None or {ctx.keep(test)}"
            if is_negated
            else f"{x} is not None and {ctx.keep(test)}"
        )
    else:
        return None
    return fix("Test for `None` with `is`", ctx.replace(test, code))


@repair(problems.PythonOnlyCall)
def type_to_isinstance(ctx: RepairContext[problems.PythonOnlyCall]) -> Fix | None:
    """`type(x) is tuple` becomes `isinstance(x, tuple)`, which the compiler decides itself."""
    match ctx.parent:
        case (
            ast.Compare(
                left=ast.Call(args=[value]) as call,
                ops=[ast.Is() | ast.Eq() | ast.IsNot() | ast.NotEq() as operator],
                comparators=[kind],
            ) as test
        ) if ctx.is_call(call, "builtins.type") and ctx.dotted(kind):
            negation = "not " * isinstance(operator, ast.IsNot | ast.NotEq)
            code = f"{negation}{ref('builtins.isinstance')}({ctx.keep(value)}, {ctx.keep(kind)})"
            assumption = f"the value is never of a subclass of `{ast.unparse(kind)}`"
            return fix("Use `isinstance`", ctx.replace(test, code), assuming=assumption)
    return None


@repair(problems.BranchTypes)
def unify_arms(ctx: RepairContext[problems.BranchTypes]) -> Fix | None:
    """Give both arms of `a if test else b` one type."""
    choice = ctx.node if isinstance(ctx.node, ast.IfExp) else ctx.parent
    if not isinstance(choice, ast.IfExp):
        return None
    arms = choice.body, choice.orelse
    kinds = set(map(ctx.type, arms))
    if kinds == set(NUMBERS):
        whole = next(arm for arm in arms if ctx.type(arm) == "int")
        # An int and the equal float give results of different dtypes with an integer tensor.
        is_same = _is_float_setting(ctx.at(choice))
        assumption = None if is_same else "its uses take a float as they did the int"
        return fix("Make both arms floats", ctx.as_float(whole), assuming=assumption)
    if all(isinstance(arm, ast.Tuple) and ctx.source.segment(arm).startswith("(") for arm in arms):
        intents = (ctx.replace(arm, f"[{ctx.keep_all(getattr(arm, 'elts', []))}]") for arm in arms)
        return as_list(ctx, choice, "Use lists, whose length may vary", *intents)
    if "Tensor" in kinds and kinds & set(NUMBERS):
        return _distribute(ctx, choice) or _promote(ctx, list(arms))
    return None


@repair(problems.BranchTypes, problems.TypeChange)
def promote_numbers(ctx: Context) -> Fix | None:
    """For a variable that is an int on one path, and a float or a tensor on another."""
    name = getattr(ctx.problem, "name", None) or getattr(ctx.node, "id", None)
    stores = (ctx.at(each).parent for each in occurrences(name or "", ctx.function))
    assignments = [each for each in stores if isinstance(each, ast.Assign)]
    return _promote(
        ctx, [each.value for each in assignments if ast.unparse(each.targets[0]) == name]
    )


@repair(problems.ReturnTypes)
def return_a_union(ctx: RepairContext[problems.ReturnTypes]) -> Fix | None:
    """Declare every type that a function returns, if no compiled caller must take it apart."""
    function = ctx.function
    if not isinstance(function, ast.FunctionDef) or function.returns:
        return None
    if any(own in unit.reaches for unit in ctx.everywhere().units for own in ctx.units):
        return None
    # Other repairs may yet change what is returned.
    if not all(isinstance(p, problems.ReturnTypes) for unit in ctx.units for p in unit.errors):
        return None
    returns = sorted((n for n in ast.walk(function) if isinstance(n, ast.Return)), key=ctx.span)
    reached = [each for each in returns if any(each in unit.statements for unit in ctx.units)]
    kinds = list(dict.fromkeys(ctx.type(each.value) if each.value else "None" for each in reached))
    union = annotation(f"Union[{', '.join(kinds)}]") if len(kinds) > 1 and all(kinds) else None
    if union is None:
        return None
    return fix("Declare that it returns a `Union`", AnnotateReturn(ctx.span(function), union))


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


def _promote(ctx: Context, values: list[ast.expr]) -> Fix | None:
    """Give the widest type among some values to those of them that are literal numbers."""
    kinds = set(map(ctx.type, values))
    widest = "Tensor" if "Tensor" in kinds else "float"
    narrower = [each for each in values if ctx.type(each) != widest]
    if widest not in kinds or not narrower or any(number(each) is None for each in narrower):
        return None
    if widest == "float":
        intents = (ctx.as_float(each) for each in narrower)
        return fix("Write a float", *intents, assuming="its uses take a float as they did the int")
    # Whoever gets the value itself would see that a number has become a tensor.
    holders = (each for value in narrower for each in destinations(ctx, value))
    if not all(_meets_a_tensor(ctx.at(each)) for each in holders):
        return None
    intents = (ctx.wrap(each, "torch.tensor") for each in narrower)
    return fix(
        "Make the number a tensor", *intents, assuming="float32 holds the number well enough"
    )


def _meets_a_tensor(ctx: Context) -> bool:
    match ctx.parent:
        case ast.BinOp(left=left, right=right):
            return ctx.type(right if left is ctx.node else left) == "Tensor"
    return False


def _truth(ctx: Context, node: ast.expr) -> str | None:
    """A test that compiles, and that is true exactly when a value is, whatever its type."""
    kind, x = ctx.type(node), ctx.keep(node)
    if not re.match(r"(Optional\[)?(int|float|bool|str|List|Dict)\b", kind):
        return None
    # An attribute that is a number here may be None in another instance.
    may_be_none = kind.startswith("Optional") or isinstance(node, ast.Attribute)
    return f"{x} is not None and {x}" if may_be_none else x


def is_a_test(ctx: Context, node: ast.AST) -> bool:
    """Whether only an expression's truth matters."""
    match parent := ctx.at(node).parent:
        case (
            ast.If(test=test) | ast.IfExp(test=test) | ast.While(test=test) | ast.Assert(test=test)
        ):
            return test is node
        case ast.BoolOp():
            return is_a_test(ctx, parent)
    return isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)


def _is_float_setting(ctx: Context) -> bool:
    """Whether an expression is an argument that one of torch's functions takes only as a float."""
    node = ctx.at(ctx.parent).parent if isinstance(ctx.parent, ast.keyword) else ctx.parent
    calls = [unit.calls[node] for unit in ctx.units if node in unit.calls]
    formals = [
        formal
        for call in calls
        if call.match
        for argument, formal in zip(call.arguments, call.match.formals, strict=True)
        if argument.node is ctx.node
    ]
    is_float = bool(formals) and all(each and str(each.type.present) == "float" for each in formals)
    return is_float and ctx.is_torch_call(node)


def refuses_none(ctx: Context) -> bool:
    """Whether eager mode raises if the expression is None."""
    match ctx.parent:
        case ast.BinOp(op=operator) | ast.UnaryOp(op=operator) | ast.AugAssign(op=operator):
            return not isinstance(operator, ast.Not | ast.Mod)
        case ast.Attribute(value=value) | ast.Subscript(value=value) | ast.For(iter=value):
            return value is ctx.node
        case (
            ast.Assign(targets=[ast.Tuple()])
            | ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()])
        ):
            return True
    return ctx.is_call(ctx.parent, "builtins.len", "builtins.range")


def _holds_no_none(node: ast.expr) -> bool:
    items = getattr(node, "elts", [node])
    return all(isinstance(item, ast.Constant) and item.value is not None for item in items)
