"""A dict that only saves work. Eager mode keeps it, and scripted code works the value out anew."""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import InsertBefore, Intent, ReplaceStatement
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import Context
from tslint.repairs.registry import repair
from tslint.syntax.effects import changes_in_place, is_pure, is_trivial, may_change
from tslint.syntax.nodes import is_same, is_target, last_name, nodes_in
from tslint.syntax.scopes import binders_of, readings


@repair(problems.GlobalValue, problems.UnconvertibleAttribute, problems.ClassAttribute)
def cache_in_eager_mode(ctx: Context) -> Fix | None:
    """For `if key not in cache: cache[key] = ...`, after which `cache[key]` is read."""
    cache = ctx.node
    if not isinstance(cache, ast.expr) or not is_trivial(cache):
        return None
    first, *others = sorted(
        (e for e in nodes_in(ctx.function, type(cache)) if is_same(e, cache)), key=ctx.span
    )
    match ctx.at(first).statement:
        case ast.If(ast.Compare(key, [ast.NotIn()], [place]), [*_, last], []) as branch if (
            place is first
        ):
            items = [ctx.at(each).parent for each in others]
        case _:
            return None
    entries = [e for e in items if isinstance(e, ast.Subscript) and is_same(e.slice, key)]
    rest = ctx.outline.after(branch)
    match last, entries:
        case ast.Assign([target], value), [store, *reads] if target is store and reads and rest:
            is_read_after = all(ctx.stretch(rest).contains(ctx.span(each)) for each in reads)
        case _:
            return None
    if len(entries) < len(items) or any(map(is_target, reads)) or not is_read_after:
        return None
    if (
        not is_pure(key)
        or may_change(key, [branch, *rest], ctx.source)
        or ctx.outline.is_elif(branch)
    ):
        return None
    name, found = ctx.fresh("cached"), f"{ctx.keep(first)}.get({ctx.keep(key)})"
    storing = f"{name} = {ctx.keep(value)}\nif not {SCRIPTING}:\n    {ctx.keep(store)} = {name}"
    return fix(
        f"Use `{last_name(cache)}` only in eager mode",
        *_eager_key(ctx, key, len(entries) + 1),
        InsertBefore(ctx.span(branch), f"{name} = None if {SCRIPTING} else {found}"),
        ctx.replace(branch.test, f"{name} is None"),
        ReplaceStatement(ctx.span(last), storing),
        *(ctx.replace(each, name) for each in reads),
        assuming=f"`{last_name(cache)}` is a dict that only saves working its values out again",
    )


def _eager_key(ctx: Context, key: ast.expr, uses: int) -> Iterator[Intent]:
    """A key that serves nothing else may be made of what does not compile."""
    if isinstance(key, ast.Name) and len(readings(key.id, ctx.function)) == uses:
        match [ctx.at(each).parent for each in binders_of(key.id, ctx.function)]:
            case [ast.Assign([_], value)] if not changes_in_place(value):
                inside = (ctx.span(value).contains(e.at.span) for u in ctx.units for e in u.errors)
                if any(inside):
                    yield ctx.replace(value, f"None if {SCRIPTING} else {ctx.keep(value)}")
