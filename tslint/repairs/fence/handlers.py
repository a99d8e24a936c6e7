"""`try`, of which scripted code keeps the way on which nothing is raised."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import ReplaceStatement, keep
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import RepairContext
from tslint.repairs.fence.eager_only import eager_block, only_reports
from tslint.repairs.fence.outcomes import lacks_examples
from tslint.repairs.registry import repair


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
    if not is_idle and not lacks_examples(ctx):
        return None
    code = "\n    ".join([f"if {SCRIPTING}:", *lines]) + f"\nelse:\n    {ctx.keep(statement)}"
    assuming = "scripted code never needs the handler, as it will raise there"
    message = "Catch errors only in eager mode"
    return Fix(message, (ReplaceStatement(at, code),), assuming, last_resort=True)


def _raises_again(
    handler: ast.ExceptHandler, ctx: RepairContext[problems.UnsupportedSyntax]
) -> bool:
    match handler.body:
        case [*before, ast.Raise(error, None)] if not error or ast.unparse(error) == handler.name:
            calls = (each.value if isinstance(each, ast.Expr) else None for each in before)
            return all(isinstance(each, ast.Call) and only_reports(ctx, each) for each in calls)
    return False
