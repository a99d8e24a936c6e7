"""Subscripts that only eager mode takes."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import DeleteStatement, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import is_literal, number
from tslint.syntax.scopes import occurrences


@repair(problems.UnsupportedIndex)
def select_after_ellipsis(ctx: RepairContext[problems.UnsupportedIndex]) -> Fix | None:
    """`x[..., [2, 0]]` becomes an `index_select` along the last dimension."""
    match ctx.node:
        case (
            ast.Subscript(
                value=tensor,
                slice=ast.Tuple(elts=[ast.Constant(value=dots), index]),
                ctx=ast.Load(),
            ) as node
        ) if dots is ...:
            x, indices = ctx.keep(tensor), ctx.keep(index)
        case _:
            return None
    numbers = [number(item) for item in getattr(index, "elts", ())]
    # `index_select` takes no negative index.
    if numbers and is_trivial(tensor) and all(isinstance(n, int) and n >= 0 for n in numbers):
        code = f"{x}.index_select(-1, {ref('torch.tensor')}({indices}, device={x}.device))"
        return fix("Use `.index_select`", ctx.replace(node, code))
    intent = ctx.replace(node, f"{x}.movedim(-1, 0)[{indices}].movedim(0, -1).contiguous()")
    assumption = None if ctx.type(index) == "List[int]" else "the index has one dimension"
    return fix("Index it with that dimension first", intent, assuming=assumption)


@repair(problems.NotAValue)
def range_to_tensor(ctx: RepairContext[problems.NotAValue]) -> Fix | None:
    """`x[range(n), range(n)]` becomes `x[torch.arange(n), torch.arange(n)]`."""
    call, index = ctx.node, ctx.parent
    if not isinstance(call, ast.Call) or not ctx.is_call(call, "builtins.range"):
        return None
    subscript = ctx.at(index).parent if isinstance(index, ast.Tuple) else index
    if not isinstance(subscript, ast.Subscript) or len(call.args) != 1:
        return None
    if ctx.type(subscript.value) != "Tensor":
        return None
    return fix("Use `torch.arange`", ctx.replace(call.func, ref("torch.arange")))


@repair(problems.NotAValue)
def inline_slices(ctx: RepairContext[problems.NotAValue]) -> Fix | None:
    """`index = (slice(None), slice(1, -1))` and `x[index]` become `x[:, 1:-1]`."""
    match ctx.statement:
        case (
            ast.Assign(
                targets=[ast.Name(id=name) as target], value=ast.Tuple(elts=items)
            ) as statement
        ):
            parts = [_slice(ctx, item) for item in items]
        case _:
            return None
    uses = [each for each in occurrences(name, ctx.function) if each is not target]
    is_index = all(getattr(ctx.at(use).parent, "slice", None) is use for use in uses)
    if not is_index or not all(parts) or len(parts) < 2:
        return None
    intents = [ctx.replace(use, ", ".join(parts)) for use in uses]
    return fix("Write the slices in the subscript", DeleteStatement(ctx.span(statement)), *intents)


def _slice(ctx: Context, node: ast.expr) -> str:
    """One literal index as it is written in a subscript, or nothing."""
    if (
        isinstance(node, ast.Call)
        and ctx.is_call(node, "builtins.slice")
        and all(map(is_literal, node.args))
    ):
        bounds = ["" if (code := ast.unparse(each)) == "None" else code for each in node.args]
        return ":".join(bounds if len(bounds) > 1 else ["", *bounds])
    return ast.unparse(node) if is_literal(node) else ""
