"""Ranges, sets and iterators that a list can stand in for."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import Replace
from tslint.repairs.building import fix
from tslint.repairs.certainty import destinations, is_computed, origins
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import Idiom, always, idioms
from tslint.repairs.registry import repair
from tslint.repairs.sequences import ignores_kind, is_iterated
from tslint.spans import Span
from tslint.syntax.effects import may_change
from tslint.syntax.nodes import assigned_by, last_name, nodes_in
from tslint.syntax.uses import indexed_by, sought_in

_LAZY = [f"builtins.{name}" for name in ("range", "enumerate", "zip")]
_REPEATING = (
    ast.For,
    ast.While,
    ast.ListComp,
    ast.DictComp,
    ast.GeneratorExp,
    ast.Lambda,
    ast.FunctionDef,
)


def _is_index(ctx: Context) -> bool:
    """Whether it is one of several indices of a tensor."""
    tensor = indexed_by(ctx.site) if isinstance(ctx.parent, ast.Tuple) else None
    return tensor is not None and ctx.type_of(tensor) == types.TENSOR


def _is_iterated_once(ctx: Context) -> bool:
    """An iterator is empty the second time, and a list is not."""
    match destinations(ctx, ctx.node):
        case [use] if is_iterated(use):
            around = set(ctx.outline.ancestors(use.node)) - set(ctx.outline.ancestors(ctx.node))
            loops = (each for each in around if isinstance(each, _REPEATING))
            return all(getattr(each, "iter", None) is use.node for each in loops)
    return False


def _is_left_alone(ctx: Context) -> bool:
    """A reversed copy would miss what the loop does to the list."""
    items = ctx.node
    assert isinstance(items, ast.expr) and ctx.parent
    if isinstance(items, ast.List | ast.Tuple | ast.ListComp):
        return True
    if ctx.is_call(items, "builtins.range", "builtins.list", "builtins.sorted"):
        return True
    is_here = [use.statement for use in destinations(ctx, ctx.parent)] == [ctx.statement]
    code = getattr(ctx.statement, "body", [])
    stores = (e for part in code for e in nodes_in(part, ast.Subscript) if type(e.ctx) is ast.Store)
    is_changed = may_change(items, code, ctx.source) or any(
        last_name(each.value) == last_name(items) for each in stores
    )
    return ctx.type_of(items).kind in ("List", "Tuple") and is_here and not is_changed


def _is_sequence(ctx: Context) -> bool:
    return is_computed(ctx, ctx.node) and not ctx.is_call(ctx.node, *_LAZY) and _is_left_alone(ctx)


def _is_only_searched(ctx: Context) -> bool:
    """A set compares by hash, which for a tensor is its identity."""
    items = getattr(ctx.node, "elts", [ctx.node])
    are_strings = all(isinstance(getattr(each, "value", None), str) for each in items)
    sought = (sought_in(use.site) for use in destinations(ctx, ctx.node))
    return all(each and (are_strings or ctx.type_of(each) != types.TENSOR) for each in sought)


_PLAIN_LISTS = [types.list_of(each) for each in (types.INT, types.STR)]
idioms(
    problems.PythonOnlyCall,
    *(
        Idiom(
            "Go backwards without `reversed`",
            f"reversed({pattern})",
            code,
            **conditions,
            it=_is_iterated_once,
        )
        for pattern, code, conditions in (
            ("range(N)", "range(N - 1, -1, -1)", {}),
            ("range(0, N)", "range(N - 1, -1, -1)", {}),
            ("range(1, N)", "range(N - 1, 0, -1)", {}),
            ("range(M, N)", "range(N - 1, M - 1, -1)", {}),
            ("X", "X[::-1]", {"X": _is_sequence}),
            ("X", "list(X)[::-1]", {"X": _is_left_alone}),
        )
    ),
    Idiom("Use `.flip(0)`", "reversed(X)", "X.flip(0)", X=always("a tensor", types.TENSOR)),
    Idiom("Repeat a list", "itertools.repeat(X, N)", "[X] * N", it=_is_iterated_once),
    Idiom(
        "Use a list",
        "set(X)",
        "list(X)",
        X=always("a list of ints or strings", *_PLAIN_LISTS),
        it=_is_only_searched,
    ),
)


@repair(problems.NotAValue)
def range_to_list(ctx: RepairContext[problems.NotAValue]) -> Fix | None:
    """The problem is at a range, or at a variable that branches give one."""
    made = origins(ctx, assigned_by(ctx.parent) or ctx.node)
    ranges = [e for e in made if isinstance(e, ast.Call) and ctx.is_call(e, "builtins.range")]
    uses = (use for each in ranges for use in destinations(ctx, each))
    if not ranges or not all(ignores_kind(use) or _is_index(use) for use in uses):
        return None
    return fix("Make a list of it", *(ctx.wrap(each, "builtins.list") for each in ranges))


@repair(problems.UnsupportedSyntax)
def set_to_list(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """`x in {"a", "b"}` becomes `x in ["a", "b"]`."""
    if isinstance(ctx.node, ast.Set) and _is_only_searched(ctx):
        return fix("Use a list", *bracketed(ctx, ctx.node))
    return None


def bracketed(ctx: Context, display: ast.Set | ast.Tuple) -> list[Replace]:
    """Square brackets in the place of a display's own."""
    path, start, end = ctx.span(display)
    opening = Span(path, start, start._replace(column=start.column + 1))
    closing = Span(path, end._replace(column=end.column - 1), end)
    return [Replace(opening, "["), Replace(closing, "]")]
