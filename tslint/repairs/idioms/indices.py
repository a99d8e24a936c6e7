"""Subscripts that only eager mode takes, and `slice` objects."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import Intent
from tslint.repairs.building import fix
from tslint.repairs.certainty import destinations, origins
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import TENSOR, Idiom, always, idioms, no_array
from tslint.repairs.inline.variables import substitution
from tslint.repairs.registry import repair
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import assigned_by, is_none, is_plain, items_of, number
from tslint.syntax.scopes import readings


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
        X=no_array,
        I=_has_no_negative_index,
    ),
    Idiom(*_LAST_FIRST, X=no_array, I=always("a list of ints", types.list_of(types.INT))),
    Idiom(*_LAST_FIRST, "the index has one dimension"),
    Idiom(
        "Assign with that dimension first",
        "X[..., I] = VALUE",
        "X.movedim(-1, 0)[I] = VALUE.movedim(-1, 0)",
        "the index has one dimension, and `{VALUE}` as many as `{X}`",
        VALUE=TENSOR,
    ),
)


_MAKING_LISTS = (ast.List, ast.ListComp, ast.BinOp, ast.Call)
_ONES = {
    "list(X.shape) + [1] * N": ("(...,) + (None,) * N", "..., *(None,) * N", "..., *[None] * N"),
    "[1] * N + list(X.shape)": (
        "(None,) * N + (...,)",
        "*(None,) * N, ...",
        "*(None,) * N, Ellipsis",
    ),
}
idioms(
    problems.UnsupportedSyntax,
    *(
        Idiom("Add the dimensions with `.reshape`", f"X[{each}]", f"X.reshape({sizes})", X=no_array)
        for sizes, spellings in _ONES.items()
        for each in spellings
    ),
)


def _is_own_list(ctx: Context) -> bool:
    """Whoever else holds the list, as a caller does, would no longer see the change."""
    if not isinstance(ctx.node, ast.Name) or ctx.type_of(ctx.node).kind != "List":
        return False
    is_new = all(isinstance(each, _MAKING_LISTS) for each in origins(ctx, ctx.node))
    uses = readings(ctx.node.id, ctx.function)
    return is_new and not any(assigned_by(ctx.at(each).parent) is each for each in uses)


idioms(
    problems.UnsupportedIndex,
    *(
        Idiom("Join a new list", pattern, code, f"nothing else holds `{{X}}`{more}", X=_is_own_list)
        for pattern, code, more in (
            ("X[A:] = ITEMS", "X = X[:A] + list(ITEMS)", ""),
            ("X[:B] = ITEMS", "X = list(ITEMS) + X[B:]", ""),
            ("X[A:B] = ITEMS", "X = X[:A] + list(ITEMS) + X[B:]", ", and `{A}` is not past `{B}`"),
        )
    ),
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
    is_single = items != [value] and len(items) == 1
    code = ", ".join(_subscript(ctx, each) for each in items) + "," * is_single
    return fix("Write the slices in the subscript", *removal, *(ctx.replace(e, code) for e in uses))


@repair(problems.NotAValue)
def split_into_bounds(ctx: RepairContext[problems.NotAValue]) -> Fix | None:
    """A variable that holds one slice or another becomes two, for the start and the stop."""
    function, targets = ctx.function, [ctx.node]
    if not isinstance(function, ast.FunctionDef):
        return None
    if isinstance(ctx.parent, ast.Tuple) and ctx.is_call(ctx.node, "builtins.slice"):
        loops = (use.parent for use in destinations(ctx, ctx.parent))
        targets = [getattr(each, "target", function) for each in loops]
    intents: dict[Intent, None] = {}
    for target in targets:
        if not isinstance(target, ast.Name):
            return None
        stem = target.id.removesuffix("_slice")
        start, stop = ctx.fresh(f"{stem}_start"), ctx.fresh(f"{stem}_stop")
        for each in use_def(function).web(target):
            pairs = _as_pairs(ctx, each)
            if not isinstance(each, ast.Name) or not (pairs or _is_index(ctx, each, whole=False)):
                return None
            bounds = ctx.replace(each, f"{start}{', ' if pairs else ':'}{stop}")
            intents |= dict.fromkeys([bounds, *pairs])
    message = "Keep the bounds in place of the slices"
    return fix(message, *sorted(intents, key=repr)) if intents else None


def _as_pairs(ctx: Context, target: ast.AST) -> list[Intent]:
    """Each slice that a target is given, as a pair. Nothing if it may be given anything else."""
    match ctx.at(target).parent:
        case ast.Assign([only], value) if only is target:
            slices, form = [value], "{}, {}"
        case ast.For(only, items) if only is target:
            groups = origins(ctx, items)
            if not all(isinstance(each, ast.Tuple) for each in groups):
                return []
            slices = [each for group in groups for each in getattr(group, "elts", ())]
            form = "({}, {})"
        case _:
            return []
    bounds = [_bounds(ctx, each) for each in slices]
    if not all(each and each[2] is None for each in bounds):
        return []
    pairs = (form.format(*(ctx.keep(e) if e else "None" for e in each[:2])) for each in bounds)
    return [*map(ctx.replace, slices, pairs)]


def _bounds(ctx: Context, node: ast.expr) -> list[ast.expr | None]:
    """The start, the stop and the step of a call of `slice`; nothing for anything else."""
    if not (isinstance(node, ast.Call) and ctx.is_call(node, "builtins.slice") and is_plain(node)):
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
