"""Subscripts that only eager mode takes, and `slice` objects."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import Intent
from tslint.repairs.building import fix
from tslint.repairs.certainty import destinations
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import Idiom, always, idioms
from tslint.repairs.inline.variables import substitution
from tslint.repairs.registry import repair
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import is_none, is_plain, items_of, number


def _has_no_negative_index(ctx: Context) -> bool:
    numbers = [number(item) for item in getattr(ctx.node, "elts", ())]
    return bool(numbers) and all(isinstance(each, int) and each >= 0 for each in numbers)


_LAST_FIRST = (
    "Index it with that dimension first",
    "X[..., I]",
    "X.movedim(-1, 0)[I].movedim(0, -1).contiguous()",
)
idioms(
    problems.UnsupportedIndex,
    Idiom(
        "Use `.index_select`",
        "X[..., I]",
        "X.index_select(-1, torch.tensor(I, device=X.device))",
        I=_has_no_negative_index,
    ),
    Idiom(*_LAST_FIRST, I=always("a list of ints", types.list_of(types.INT))),
    Idiom(*_LAST_FIRST, "the index has one dimension"),
)


@repair(problems.NotAValue)
def inline_slices(ctx: RepairContext[problems.NotAValue]) -> Fix | None:
    """`index = (slice(None), slice(1, -1))` and `x[index]` become `x[:, 1:-1]`."""
    value = ctx.parent if isinstance(ctx.parent, ast.Tuple) else ctx.node
    if not ctx.is_call(ctx.node, "builtins.slice") or not isinstance(value, ast.expr):
        return None
    items = items_of(value)
    operands = [part for each in items for part in _bounds(ctx, each) or [each] if part]
    if (found := substitution(ctx, value, operands)) is None:
        return None
    uses, removal = found
    if not removal or not all(_is_index(ctx, use, whole=items != [value]) for use in uses):
        return None
    code = ", ".join(_subscript(ctx, each) for each in items) + "," * (
        items != [value] and not items[1:]
    )
    return fix("Write the slices in the subscript", *removal, *(ctx.replace(e, code) for e in uses))


@repair(problems.NotAValue)
def loop_over_bounds(ctx: RepairContext[problems.NotAValue]) -> Fix | None:
    """A loop over slices becomes one over pairs: `for start, stop in ((0, n), (n, None)):`."""
    group, function = ctx.parent, ctx.function
    if not isinstance(group, ast.Tuple | ast.List) or not isinstance(function, ast.FunctionDef):
        return None
    bounds = [_bounds(ctx, each) for each in group.elts]
    if not all(each and each[2] is None for each in bounds) or len(bounds) < 2:
        return None
    pairs = [", ".join(ctx.keep(e) if e else "None" for e in each[:2]) for each in bounds]
    intents: list[Intent] = [
        ctx.replace(e, f"({p})") for e, p in zip(group.elts, pairs, strict=True)
    ]
    if isinstance(group, ast.List):
        intents = [ctx.replace(group, f"({', '.join(f'({pair})' for pair in pairs)})")]
    flow = use_def(function)
    for use in destinations(ctx, group):
        match ctx.at(use).parent:
            case ast.For(ast.Name(name) as target) if len(flow.definitions(use)) < 2:
                start, stop = ctx.fresh(f"{name}_start"), ctx.fresh(f"{name}_stop")
                reads = flow.uses(target)
            case _:
                return None
        if not all(
            flow.definitions(e) == {target} and _is_index(ctx, e, whole=False) for e in reads
        ):
            return None
        intents.append(ctx.replace(target, f"{start}, {stop}"))
        intents += (ctx.replace(each, f"{start}:{stop}") for each in reads)
    return fix("Loop over the bounds of the slices", *intents)


def _bounds(ctx: Context, node: ast.expr) -> list[ast.expr | None]:
    """The start, the stop and the step of a call of `slice`; nothing for anything else."""
    if (
        not isinstance(node, ast.Call)
        or not ctx.is_call(node, "builtins.slice")
        or not is_plain(node)
    ):
        return []
    given = [None if is_none(each) else each for each in node.args]
    return [*([None] if len(given) == 1 else []), *given, None][:3]


def _subscript(ctx: Context, index: ast.expr) -> str:
    bounds = [ctx.keep(each) if each else "" for each in _bounds(ctx, index)]
    return ":".join(bounds).removesuffix(":" * (not bounds[2])) if bounds else ctx.keep(index)


def _is_index(ctx: Context, use: ast.expr, *, whole: bool) -> bool:
    user = ctx.at(use).parent
    if isinstance(user, ast.Tuple) and not whole:
        # A slice cannot be written between parentheses.
        is_bare = ctx.span(user).start == ctx.span(user.elts[0]).start
        return is_bare and _is_index(ctx, user, whole=True)
    return isinstance(user, ast.Subscript) and user.slice is use
