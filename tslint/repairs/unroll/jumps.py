"""`break` and `continue` in a loop that the compiler unrolls."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import (
    DeleteStatement,
    InsertBefore,
    Intent,
    ReplaceStatement,
    Wrap,
)
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.unroll import containers
from tslint.repairs.unroll.loops import outlives
from tslint.syntax.scopes import occurrences

_OPPOSITES = {ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.In: ast.NotIn}


@repair(problems.ModuleLoop)
def replace_jump(ctx: RepairContext[problems.ModuleLoop]) -> Fix | None:
    """`if test: continue` guards the rest of the round, and `break` also all later rounds."""
    jump, branch = ctx.node, ctx.parent
    loop = ctx.outline.enclosing(jump, ast.For)
    if not loop or containers.jumps(loop) != [jump] or not isinstance(branch, ast.If):
        return None
    if branch not in loop.body or branch.orelse or branch.body[-1] is not jump or loop.orelse:
        return None
    split = loop.body.index(branch) + 1
    before, rest = loop.body[: split - 1], loop.body[split:]
    if isinstance(jump, ast.Continue) and len(branch.body) == 1 and rest:
        guard = Wrap(ctx.stretch(rest), f"if {_negated(branch.test)}:")
        return fix("Guard the rest of the round", DeleteStatement(ctx.span(branch)), guard)
    flag = ctx.fresh("skip" if isinstance(jump, ast.Continue) else "done")
    reset = f"{flag} = False  # TorchScript unrolls this loop, and cannot jump in it"
    intents: list[Intent] = [ReplaceStatement(ctx.span(jump), f"{flag} = True")]
    if isinstance(jump, ast.Continue):
        intents.append(InsertBefore(ctx.span(branch), reset))
    elif outlives(ctx, loop) or (rest and _hands_over(ctx, [*before, branch], rest)):
        return None
    else:
        intents.append(InsertBefore(ctx.span(loop), reset))
        intents.append(Wrap(ctx.stretch([*before, branch]), f"if not {flag}:"))
    if rest:
        intents.append(Wrap(ctx.stretch(rest), f"if not {flag}:"))
    return fix(f"Use a flag `{flag}` instead", *intents)


def _hands_over(ctx: Context, first: list[ast.stmt], rest: list[ast.stmt]) -> bool:
    """Whether a variable that is new in one part of a round is read in the other."""
    names = (n for each in first for n in ast.walk(each) if isinstance(n, ast.Name))
    new = {
        n.id for n in names if occurrences(n.id, ctx.function)[0] is n and type(n.ctx) is ast.Store
    }
    new -= {each.arg for each in ast.walk(ctx.function) if isinstance(each, ast.arg)}
    return any(occurrences(name, each) for name in new for each in rest)


def _negated(test: ast.expr) -> str:
    negation: ast.expr = ast.UnaryOp(ast.Not(), test)
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            negation = operand
        case ast.Compare(left, [operator], right) if type(operator) in _OPPOSITES:
            negation = ast.Compare(left, [_OPPOSITES[type(operator)]()], right)
    return ast.unparse(negation)
