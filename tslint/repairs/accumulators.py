"""A tuple that grows, and so has no one type, becomes a list."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import Intent, ReplaceStatement
from tslint.repairs.building import fix
from tslint.repairs.context import Context
from tslint.repairs.registry import repair
from tslint.repairs.sequences import tells_kind
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import has_star, is_target


@repair(problems.ArgumentType, problems.TypeChange)
def grow_a_list(ctx: Context) -> Fix | None:
    """`states = ()` and `states += (x,)` become `states = []` and `states = states + [x]`."""
    match ctx.statement, ctx.function:
        case (
            ast.AugAssign(ast.Name() as grown, ast.Add())
            | ast.Assign([ast.Name() as grown], ast.BinOp(_, ast.Add())),
            ast.FunctionDef() as function,
        ):
            flow = use_def(function)
        case _:
            return None
    read = [e for e in ast.walk(ctx.statement) if getattr(e, "id", None) == grown.id]
    web = {member for each in read for member in flow.web(each)}
    if not all(isinstance(each, ast.Name) for each in web):
        return None
    intents: list[Intent] = []
    stores = sorted((e for e in web if isinstance(e, ast.Name) and is_target(e)), key=ctx.span)
    for place, statement in enumerate(ctx.at(each).parent for each in stores):
        match statement:
            case ast.Assign([_], ast.Tuple(items) as value) if not has_star(items):
                intents.append(ctx.replace(value, f"[{ctx.keep_all(items)}]"))
            case ast.Assign([_], ast.BinOp(ast.Name(name), ast.Add(), more)) | ast.AugAssign(
                ast.Name(name), ast.Add(), more
            ) if name == grown.id and place:
                # In place, it would change what another name holds too.
                code = f"{name} = {name} + {_as_list(ctx, more)}"
                intents.append(ReplaceStatement(ctx.span(statement), code))
            case _:
                return None
    growing = [ctx.at(each).statement for each in stores]
    uses = (ctx.at(each) for each in web if ctx.at(each).statement not in growing)
    if not stores[1:] or any(map(tells_kind, uses)):
        return None
    assuming = f"what receives `{grown.id}` takes a list as well"
    return fix(f"Make `{grown.id}` a list", *intents, assuming=assuming)


def _as_list(ctx: Context, more: ast.expr) -> str:
    if isinstance(more, ast.Tuple):
        return f"[{ctx.keep_all(more.elts)}]"
    return f"list({ctx.keep(more)})"
