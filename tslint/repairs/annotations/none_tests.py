"""Optionals that come of a helper: one that hides a test for None, or ends without `return`."""

import ast
from collections.abc import Callable, Iterator
from functools import cache

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Held
from tslint.intents import InsertAfter, Replace, keep
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.scopes import occurrences


@repair(problems.TakenForTensor, problems.UncheckedOptional, problems.ArgumentType)
def inline_none_test(
    ctx: RepairContext[
        problems.TakenForTensor | problems.UncheckedOptional | problems.ArgumentType
    ],
) -> Fix | None:
    """`exists(mask)` becomes `mask is not None`, which the compiler can narrow by."""
    problem = ctx.problem
    tests_in = ctx.shared(_tests_by_unit)
    tests = [test for unit in ctx.units for test in tests_in(unit)]
    about = [
        intent
        for helper, argument, intent in tests
        if problem.at.node in helper.node.args.args or problem.at.text == argument
    ]
    return fix("Test for `None` in place", *dict.fromkeys(about)) if about else None


@repair(problems.UncheckedOptional)
def raise_at_the_end(ctx: RepairContext[problems.UncheckedOptional]) -> Fix | None:
    """For the result of a function that returns None only by running off its end."""
    call = _source_of(ctx)
    callees = (u for unit in ctx.units for u in unit.reaches if isinstance(u, Compiled))
    calls = (unit.calls.get(call) for unit in ctx.units if call)
    overloads = {overload for each in calls if each for overload in each.overloads}
    callee = next((each for each in callees if each.overload in overloads), None)
    function = callee and callee.site.node
    if not callee or not isinstance(function, ast.FunctionDef) or function.returns:
        return None
    returns = (each for each in callee.statements if isinstance(each, ast.Return))
    kinds = {callee.type_of(each.value).kind if each.value else "NoneType" for each in returns}
    if not isinstance(last := function.body[-1], ast.If) or kinds & {"NoneType", "Optional"}:
        return None
    tested = last.test.left if isinstance(last.test, ast.Compare) else None
    subject = getattr(tested, "attr", None) or getattr(tested, "id", "argument")
    return fix(
        f"End `{function.name}` with `raise`",
        InsertAfter(callee.site.at(last).span, f'raise ValueError("unexpected {subject}")'),
        assuming=f"nothing relies on `{function.name}` returning None",
    )


def _source_of(ctx: Context) -> ast.expr | None:
    """The expression itself; for a variable, what was last assigned to it."""
    node = ctx.node
    if not isinstance(node, ast.Name):
        return node if isinstance(node, ast.expr) else None
    names = occurrences(node.id, ctx.function)
    stores = (
        each for each in reversed(names[: names.index(node) + 1]) if type(each.ctx) is ast.Store
    )
    statements = (ctx.outline.statement(each) for each in stores)
    is_read = isinstance(node.ctx, ast.Load)
    earlier = (each for each in statements if not (is_read and each is ctx.statement))
    return getattr(next(earlier, None), "value", None)


def _tests_by_unit(ctx: Context) -> Callable[[Compiled], list[tuple[eager.Function, str, Replace]]]:
    return cache(lambda unit: list(_hidden_tests(unit)))


def _hidden_tests(unit: Compiled) -> Iterator[tuple[eager.Function, str, Replace]]:
    """Each call of a function that only tests for None: (function, argument, the test itself)."""
    for node in unit.calls:
        match node, unit.values.get(getattr(node, "func", node)):
            case ast.Call(_, [argument], []), Held(eager.Function() as helper):
                if (relation := _relation(helper)) and not isinstance(argument, ast.Starred):
                    code = f"{keep(unit.site.at(argument).span)} {relation} None"
                    yield helper, ast.unparse(argument), Replace(unit.site.at(node).span, code)


def _relation(helper: eager.Function) -> str | None:
    match helper.node:
        case ast.FunctionDef(
            args=ast.arguments(args=[ast.arg(parameter)]),
            body=[ast.Return(ast.Compare(ast.Name(name), [relation], [ast.Constant(None)]))],
            decorator_list=[],
        ) if name == parameter:
            return {ast.Is: "is", ast.IsNot: "is not"}.get(type(relation))
    return None
