"""`break` and `continue` in a loop that the compiler unrolls."""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import DeleteStatement, InsertBefore, Intent, ReplaceStatement, Wrap
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.unroll.containers import free_name
from tslint.repairs.unroll.visits import outlives
from tslint.syntax.guards import jumps
from tslint.syntax.nodes import double_quoted

_OPPOSITES = {ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.In: ast.NotIn}


@repair(problems.ModuleLoop)
def replace_jump(ctx: RepairContext[problems.ModuleLoop]) -> Fix | None:
    """A flag guards the rest of the round, and for `break` also all later rounds."""
    jump, branch, loop = ctx.node, ctx.parent, ctx.outline.enclosing(ctx.node, ast.For)
    if not loop or jump not in jumps(loop) or loop.orelse:
        return None
    is_break = isinstance(jump, ast.Break)
    alike = [each for each in jumps(loop) if type(each) is type(jump)]
    match branch:
        case ast.If(test, [ast.Continue()], []) if branch in loop.body[:-1] and not alike[1:]:
            rest = ctx.stretch(ctx.outline.after(branch))
            guard = Wrap(rest, f"if {_negated(test)}:")
            return fix("Guard the rest of the round", DeleteStatement(ctx.span(branch)), guard)
    if is_break and outlives(ctx, loop):
        return None
    flag = free_name(ctx.function, *(("done", "stopped") if is_break else ("skip", "skipped")))
    reset = f"{flag} = False  # TorchScript unrolls this loop, and cannot jump in it"
    intents: list[Intent] = [InsertBefore(ctx.span(loop if is_break else loop.body[0]), reset)]
    intents += (ReplaceStatement(ctx.span(each), f"{flag} = True") for each in alike)
    guarded = [loop.body] * is_break + [r for each in alike for r in _rests(ctx, each, loop)]
    intents += dict.fromkeys(Wrap(ctx.stretch(each), f"if not {flag}:") for each in guarded)
    return fix(f"Use a flag `{flag}` instead", *intents)


def _rests(ctx: Context, jump: ast.stmt, loop: ast.For) -> Iterator[list[ast.stmt]]:
    """What a jump passes over, in each block between it and its loop."""
    for statement in ctx.outline.outwards(jump):
        if statement is loop:
            return
        if isinstance(statement, ast.stmt) and (rest := ctx.outline.after(statement)):
            yield rest


def _negated(test: ast.expr) -> str:
    negation: ast.expr = ast.UnaryOp(ast.Not(), test)
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            negation = operand
        case ast.Compare(left, [operator], right) if type(operator) in _OPPOSITES:
            negation = ast.Compare(left, [_OPPOSITES[type(operator)]()], right)
    return double_quoted(negation)
