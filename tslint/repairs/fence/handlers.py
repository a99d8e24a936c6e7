"""`try`, of which scripted code keeps the way on which nothing is raised."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import ReplaceStatement, keep
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.fence.eager_only import eager_block, only_reports
from tslint.repairs.fence.outcomes import lacks_examples
from tslint.repairs.registry import repair
from tslint.syntax.nodes import last_name, number, walk

_OF_ARITHMETIC = ("ArithmeticError", "ZeroDivisionError", "OverflowError", "FloatingPointError")
_WIDE = ("ValueError", "Exception", "BaseException")
_PARTIAL = (ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)


@repair(problems.UnsupportedSyntax)
def do_without_handlers(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """Where a handler would have run, scripted code raises."""
    statement = ctx.node
    if not isinstance(statement, ast.Try) or statement.finalbody or eager_block(ctx):
        return None
    at = ctx.span(statement)
    lines = [keep(ctx.stretch(each)) for each in (statement.body, statement.orelse) if each]
    if all(_raises_again(each, ctx) for each in statement.handlers):
        assuming = "nothing needs what is reported before the error is raised again"
        return fix("Remove the `try`", ReplaceStatement(at, "\n".join(lines)), assuming=assuming)
    never_reach = ctx.project.observed.never_reach
    is_idle = all(never_reach(ctx.source, each.body[0]) for each in statement.handlers)
    if not (is_idle or lacks_examples(ctx)) or _may_go_on(statement, ctx):
        return None
    code = "\n    ".join([f"if {SCRIPTING}:", *lines]) + f"\nelse:\n    {ctx.keep(statement)}"
    assuming = "scripted code never needs the handler, as it will raise there"
    message = "Catch errors only in eager mode"
    return Fix(message, (ReplaceStatement(at, code),), assuming, last_resort=True)


def _may_go_on(statement: ast.Try, ctx: Context) -> bool:
    """Where Python's arithmetic raises, scripted code gets an infinity or a NaN."""
    kinds = (each.type for each in statement.handlers if each.type)
    caught = {last_name(part) for each in kinds for part in getattr(each, "elts", [each])}
    if not caught.isdisjoint(_OF_ARITHMETIC):
        return True
    is_wide = not statement.handlers[-1].type or not caught.isdisjoint(_WIDE)
    return is_wide and any(_is_partial(e, ctx) for part in statement.body for e in walk(part))


def _is_partial(node: ast.AST, ctx: Context) -> bool:
    match node:
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            is_on_numbers = types.TENSOR not in (ctx.type_of(left), ctx.type_of(right))
            return is_on_numbers and isinstance(operator, _PARTIAL) and not number(right)
        case ast.Call(callee):
            return ctx.dotted(callee).startswith("math.")
    return False


def _raises_again(handler: ast.ExceptHandler, ctx: Context) -> bool:
    match handler.body:
        case [*before, ast.Raise(error, None)] if not error or ast.unparse(error) == handler.name:
            calls = (each.value if isinstance(each, ast.Expr) else None for each in before)
            return all(isinstance(each, ast.Call) and only_reports(ctx, each) for each in calls)
    return False
