"""Starred lists, tuples of unknown length, and unpacking."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script.values import Held
from tslint.intents import ReplaceStatement
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_certain, is_computed, is_torch_only
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import named, replacing, written
from tslint.repairs.registry import repair
from tslint.repairs.sequences import as_list, concatenation
from tslint.repairs.signatures.calls import callee_of
from tslint.repairs.tracers import unless_traced
from tslint.syntax.nodes import has_star, last_name, nodes_in, number
from tslint.syntax.scopes import occurrences, readings

# What takes its sizes or dimensions either one by one or as a single list.
_SIZED = (
    "view reshape expand repeat permute tile flip resize_ new_zeros new_ones new_empty"
    " zeros ones empty rand randn meshgrid".split()
)


@repair(problems.StarredList)
def starred_sizes(ctx: RepairContext[problems.StarredList]) -> list[Fix]:
    """`x.view(n, *x.shape[2:])` becomes `x.view([n] + list(x.shape[2:]))`."""
    call = ctx.parent
    if not isinstance(call, ast.Call) or not ctx.is_torch_call(call):
        return []
    if last_name(call.func) not in _SIZED:
        return []
    sizes, doubt = concatenation(ctx, call.args), None
    match call.args:
        case [ast.Starred(only)] if ctx.is_assumed(only):
            return []
        case [ast.Starred(only)] if ctx.type_of(only).kind == "List" and is_certain(ctx, only):
            sizes = ctx.keep(only)
        case [ast.Starred(only)] if not is_computed(ctx, only):
            doubt = f"`{ctx.site.at(only).text}` holds the sizes, and never one sequence of them"
    code = written(ctx, "F(SIZES, **OPTIONS)", F=call.func, SIZES=sizes, OPTIONS=call.keywords)
    return replacing(ctx, "Pass the sizes as one list", call, code, doubt)


@repair(problems.StarredList)
def starred_fields(ctx: RepairContext[problems.StarredList]) -> Fix | None:
    """`Box(*sides)` becomes `Box(sides[0], sides[1])`, where no other number of items would do."""
    star, call = ctx.node, ctx.parent
    if not isinstance(star, ast.Starred) or not isinstance(call, ast.Call) or call.keywords:
        return None
    counts = {_arity(unit.values.get(call.func)) for unit in ctx.units}
    count = (counts.pop() if len(counts) == 1 else 0) - len(call.args) + 1
    if count < 1 or has_star(e for e in call.args if e is not star):
        return None
    items, start = star.value, 0
    match items:
        case ast.Subscript(whole, ast.Slice(lower, _, None)) if (
            not lower or (number(lower) or 0) > 0
        ):
            items, start = whole, int(number(lower) or 0) if lower else 0
    if ctx.type_of(items).kind != "List" or not (held := named(ctx, items, "items")):
        return None
    code = ", ".join(f"{held[0]}[{start + n}]" for n in range(count))
    assuming = None if is_computed(ctx, items) else f"`{ctx.site.at(items).text}` can be indexed"
    return fix("Pass the items one by one", *held[1], ctx.replace(star, code), assuming=assuming)


def _arity(callee: object) -> int:
    """How many arguments a function or a record needs, if it takes no more."""
    match callee:
        case Held(eager.Function(ast.FunctionDef(_, spec, _, []), owner=None)):
            return 0 if spec.defaults or spec.vararg else len(spec.posonlyargs + spec.args)
        case Held(eager.Class(variables=defaults, marks=marks) as cls) if not defaults:
            inherits = any(isinstance(each, eager.Class) for each in cls.mro[1:])
            is_record = marks & {"dataclass", "namedtuple"} and not inherits
            return len(cls.annotations) if is_record else 0
    return 0


@repair(problems.StarredList)
def starred_display(ctx: RepairContext[problems.StarredList]) -> Fix | None:
    """`(n, *rest)` becomes `[n] + list(rest)`."""
    match ctx.parent:
        case ast.List(items, ast.Load()) | ast.Tuple(items, ast.Load()) as display:
            if separate := _separate_assignments(ctx.at(display), display):
                return separate
            message, intent = "Join lists with `+`", ctx.replace(display, concatenation(ctx, items))
            is_list = isinstance(display, ast.List)
            return fix(message, intent) if is_list else as_list(ctx, display, message, intent)
    return None


def _separate_assignments(ctx: Context, display: ast.List | ast.Tuple) -> Fix | None:
    """`b, n, device = *x.shape, x.device` becomes one assignment for each part."""
    match ctx.parent:
        case ast.Assign([ast.Tuple(targets)]) as statement:
            names = [e.value if isinstance(e, ast.Starred) else e for e in targets]
        case _:
            return None
    spare = len(targets) - len(display.elts)
    stars = sum(isinstance(each, ast.Starred) for each in display.elts)
    if stars != 1 or spare < 0:
        return None
    if not all(isinstance(e, ast.Name) and not occurrences(e.id, display) for e in names):
        return None
    lines = []
    for value in display.elts:
        count = spare + 1 if isinstance(value, ast.Starred) else 1
        taken, targets = targets[:count], targets[count:]
        code = ", ".join(map(ast.unparse, taken))
        if isinstance(value, ast.Starred):
            lines.append(f"{code}{',' * (not spare)} = {ctx.keep(value.value)}")
        elif has_star(taken):
            return None
        else:
            lines.append(f"{code} = {ctx.keep(value)}")
    intent = ReplaceStatement(ctx.span(statement), "\n".join(lines))
    return fix("Assign the parts separately", intent)


@repair(problems.StarredList, problems.NotATuple)
def starred_target(ctx: Context) -> Fix | None:
    """`*dims, n = x.shape` becomes `dims, n = list(x.shape[:-1]), x.shape[-1]`."""
    match ctx.statement:
        case ast.Assign([ast.Tuple(targets) | ast.List(targets)], value) if has_star(targets):
            if ctx.type_of(value).kind not in ("Tensor", "List"):
                return None
        case _:
            return None
    # Any iterable may arrive, and only a list is sure to have indices.
    held = named(ctx, value, "values") if is_certain(ctx, value) else None
    whole, before = held if held and not held[1] else (ctx.fresh("values"), None)
    star = next(index for index, target in enumerate(targets) if isinstance(target, ast.Starred))
    names, parts = [], []
    for index, target in enumerate(targets):
        if not isinstance(target, ast.Starred):
            names.append(ctx.keep(target))
            parts.append(f"{whole}[{index if index < star else index - len(targets)}]")
        elif not _is_ignored(ctx, target.value) or len(targets) == 1:
            rest = f"{whole}[{star or ''}:{star + 1 - len(targets) or ''}]"
            names.append(ctx.keep(target.value))
            parts.append(rest if before is None else written(ctx, "list(X)", X=rest))
    code = written(ctx, f"{whole} = list(X)\n", X=value) if before is None else ""
    intent = ReplaceStatement(
        ctx.span(ctx.statement), f"{code}{', '.join(names)} = {', '.join(parts)}"
    )
    return fix("Take the items by index", intent, assuming=_as_a_tensor(ctx, value))


def _is_ignored(ctx: Context, target: ast.expr) -> bool:
    return isinstance(target, ast.Name) and not readings(target.id, ctx.function)


@repair(problems.NotATuple, problems.TakenForTensor)
def unbind_tensor(ctx: Context) -> list[Fix] | None:
    """`a, b = t.t()` becomes `a, b = t.t().unbind(0)`; for any iterable, `list(t)`."""
    ctx = ctx.at_use()
    match ctx.statement:
        case ast.Assign([ast.Tuple([_, _, *_] as targets)], value) if not has_star(targets):
            if ctx.type_of(value) != types.TENSOR:
                return None
        case _:
            return None
    # A function that has a `return a, b` gives a tensor only for as long as that is skipped.
    callees = (callee_of(value, unit) for unit in ctx.units if isinstance(value, ast.Call))
    returns = (each for callee in callees if callee for each in nodes_in(callee.node, ast.Return))
    if any(isinstance(each.value, ast.Tuple) for each in returns):
        return None
    is_made = ctx.dotted(getattr(value, "func", value)).startswith("einops.")
    is_made |= is_torch_only(ctx, value)
    code = written(ctx, "X.unbind(0)" if is_made else "list(X)", X=value)
    message = "Split it into its rows"
    if assuming := _as_a_tensor(ctx, value):
        return [fix(message, ctx.replace(value, code), assuming=assuming)]
    # `torch.fx` can unpack a value, and cannot make a list of it.
    return replacing(ctx, message, value, code, None if is_made else unless_traced(ctx))


def _as_a_tensor(ctx: Context, value: ast.expr) -> str | None:
    text = ctx.site.at(value).text
    return f"`{text}` is a tensor, and not a list or a tuple" if ctx.is_assumed(value) else None


@repair(problems.UnsupportedSyntax)
def list_target_to_tuple(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """`[a, b] = pair` becomes `a, b = pair`."""
    match ctx.node:
        case ast.List([_, *others] as items, ast.Store()) as target:
            code = ctx.keep_all(items) + "," * (not others)
            is_bare = isinstance(ctx.parent, ast.stmt) and target.lineno == target.end_lineno
            return fix("Unpack into a tuple", ctx.replace(target, code if is_bare else f"({code})"))
    return None


@repair(problems.NotATuple)
def tuple_to_list(ctx: RepairContext[problems.NotATuple]) -> Fix | None:
    """`tuple(xs)` becomes `list(xs)`, or a list comprehension."""
    match ctx.node if ctx.is_call(ctx.node, "builtins.tuple") else ctx.parent:
        case ast.Call(_, [items], []) as call if ctx.is_call(call, "builtins.tuple"):
            code = {
                ast.GeneratorExp: f"[{ctx.inside(items)}]",
                ast.ListComp: ctx.keep(items),
            }.get(type(items), written(ctx, "list(X)", X=items))
            return as_list(ctx, call, "Use a list, whose length may vary", ctx.replace(call, code))
    return None
