"""Statements that the compiler does not have."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import InsertBefore, ReplaceStatement, keep
from tslint.repairs.building import fix
from tslint.repairs.context import RepairContext
from tslint.repairs.idioms.table import written
from tslint.repairs.registry import repair
from tslint.syntax.nodes import nodes_in


@repair(problems.PythonOnlyCall)
def exit_by_raising(ctx: RepairContext[problems.PythonOnlyCall]) -> Fix | None:
    """Compiled code can raise no `SystemExit`."""
    match ctx.parent:
        case ast.Expr(ast.Call(_, [] | [_] as given, []) as call) as statement:
            if ctx.is_call(call, "sys.exit", "builtins.exit"):
                code = written(ctx, "raise builtins.RuntimeError(*ARGS)", ARGS=given)
                assuming = "an exception serves in place of the exit"
                return fix(
                    "Raise an error", ReplaceStatement(ctx.span(statement), code), assuming=assuming
                )
    return None


@repair(problems.UnsupportedSyntax)
def loop_else_by_flag(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """The `else` of a loop runs unless the loop was left by `break`."""
    loop = ctx.node
    if not isinstance(loop, ast.For) or not loop.orelse:
        return None
    flag, body, after = ctx.fresh("exhausted"), ctx.stretch(loop.body), ctx.stretch(loop.orelse)
    breaks = [
        InsertBefore(ctx.span(each), f"{flag} = False")
        for each in nodes_in(loop, ast.Break)
        if body.contains(ctx.span(each))
        if next(e for e in ctx.outline.ancestors(each) if isinstance(e, ast.For | ast.While))
        is loop
    ]
    code = f"for {ctx.keep(loop.target)} in {ctx.keep(loop.iter)}:\n    {keep(body)}\n"
    code = f"{flag} = True\n{code}if {flag}:\n    {keep(after)}" if breaks else code + keep(after)
    return fix("Write the `else` after the loop", ReplaceStatement(ctx.span(loop), code), *breaks)
