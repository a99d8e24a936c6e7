"""`*args`, `**kwargs` and keyword-only defaults in a signature."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import AnnotateParameter, Intent, RemoveArgument, RemoveParameter, Replace
from tslint.project.index import Caller, Callers, callers, computed_uses, has_other_uses
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.sequences import concatenation, ignores_kind
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import defaults, has_star
from tslint.syntax.scopes import is_static, occurrences


@repair(problems.VariadicParameters)
def allow_by_position(ctx: RepairContext[problems.VariadicParameters]) -> Fix | None:
    """Without its `*`, a signature accepts every call that it did before."""
    function = _function(ctx)
    if function is None or function.args.vararg or not any(function.args.kw_defaults):
        return None
    spec = function.args
    optional = [each.arg in defaults(function) for each in (*spec.args, *spec.kwonlyargs)]
    if optional != sorted(optional):
        return None
    return fix("Remove the `*`", RemoveParameter(ctx.span(function), "*"))


@repair(problems.VariadicParameters)
def drop_variadics(ctx: RepairContext[problems.VariadicParameters]) -> Fix | None:
    """Remove `*args` and `**kwargs` that are ignored, or that are passed on but always empty."""
    function = _function(ctx)
    if function is None or (function.decorator_list and not is_static(function)):
        return None
    spec = function.args
    variadics = [each for each in (spec.vararg, spec.kwarg) if each]
    is_method = isinstance(ctx.outline.parent(function), ast.ClassDef) and not is_static(function)
    # With no parameter of its own, the function gets its very inputs through them.
    if (
        not variadics
        or len(spec.posonlyargs + spec.args) <= is_method
        or (spec.vararg and spec.kwonlyargs)
    ):
        return None
    intents: list[Intent] = [RemoveParameter(ctx.span(function), each.arg) for each in variadics]
    uses = [use for each in variadics for use in occurrences(each.arg, function)]
    for use in uses:
        spread = ctx.at(use).parent
        call = spread and ctx.at(spread).parent
        is_spread = isinstance(spread, ast.Starred) or (
            isinstance(spread, ast.keyword) and not spread.arg
        )
        if not is_spread or not isinstance(call, ast.Call):
            return None
        intents.append(RemoveArgument(ctx.span(call), ctx.span(use)))
    found = callers(function, ctx.source, ctx.project)
    for caller in found.calls:
        if caller.arguments is None or (caller.extra and (uses or not _can_drop_extras(caller))):
            return None
        at = caller.source.span(caller.call)
        intents += (RemoveArgument(at, caller.source.span(each)) for each in caller.extra)
    names = " and ".join(
        f"`{'*' if each is spec.vararg else '**'}{each.arg}`" for each in variadics
    )
    is_closed = _is_private(function) and _are_all(found, function, ctx)
    assumption = None if is_closed else f"no other caller passes anything for {names}"
    return fix(f"Remove {names}", *intents, assuming=assumption)


@repair(problems.VariadicParameters)
def gather_into_list(ctx: RepairContext[problems.VariadicParameters]) -> Fix | None:
    """`def join(*parts)` takes a list, and its callers pass one."""
    function = _function(ctx)
    if function is None or function.name == "forward" or function.decorator_list:
        return None
    spec = function.args
    if (
        spec.vararg is None
        or spec.kwarg
        or spec.kwonlyargs
        or spec.defaults
        or spec.vararg.annotation
    ):
        return None
    name = spec.vararg.arg
    uses = occurrences(name, function)
    found = callers(function, ctx.source, ctx.project)
    if not uses or not found.calls or not _are_all(found, function, ctx):
        return None
    if not all(isinstance(use.ctx, ast.Load) and ignores_kind(ctx.at(use)) for use in uses):
        return None
    intents: list[Intent] = []
    kinds = set()
    for caller in found.calls:
        where = ctx.everywhere().at(caller.call, caller.source)
        items = [each for each in caller.extra if isinstance(each, ast.expr)]
        fixed = caller.call.args[: len(caller.call.args) - len(items)]
        if not caller.certain or caller.call.keywords or has_star(fixed):
            return None
        kinds |= {where.type_of(each) for each in items if not isinstance(each, ast.Starred)}
        arguments = filter(None, (where.keep_all(fixed), concatenation(where, items) or "[]"))
        intents.append(
            where.replace(caller.call, f"{where.keep(caller.call.func)}({', '.join(arguments)})")
        )
    kinds.discard(types.UNKNOWN)
    if len(kinds) != 1 or not (kind := spelled(types.list_of(*kinds), ctx.site, ctx.compiler)):
        return None
    start = ctx.span(spec.vararg).start
    star = ctx.source.position(ctx.source.text.rindex("*", 0, ctx.source.offset(start)))
    intents.append(Replace(ctx.span(spec.vararg)._replace(start=star, end=start), ""))
    intents.append(AnnotateParameter(ctx.span(function), name, kind))
    assumption = (
        None if _is_private(function) else f"`{function.name}` has no caller outside the project"
    )
    return fix(f"Take `{name}` as a list", *intents, assuming=assumption)


def _function(ctx: Context) -> ast.FunctionDef | None:
    function = ctx.node if isinstance(ctx.node, ast.FunctionDef) else ctx.function
    return function if isinstance(function, ast.FunctionDef) else None


def _are_all(found: Callers, function: ast.FunctionDef, ctx: Context) -> bool:
    """Whether the project can hold no call but those found."""
    return not (
        found.escapes
        or any(computed_uses(function.name, ctx.source, ctx.project, writes=False))
        or has_other_uses(function, ctx.source, found.nodes, ctx.project)
    )


def _is_private(function: ast.FunctionDef) -> bool:
    return function.name.startswith("_") and not function.name.endswith("__")


def _can_drop_extras(caller: Caller) -> bool:
    """Another implementation may be behind the same call, and may want them."""
    callee = caller.call.func
    is_overridable = isinstance(callee, ast.Attribute)
    return caller.certain and not is_overridable and all(map(is_pure, caller.extra))
