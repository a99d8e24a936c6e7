"""A dict that only saves work. Eager mode keeps it, and scripted code works the value out anew."""

import ast
from collections.abc import Iterator
from itertools import chain

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import InsertBefore, Intent, ReplaceStatement
from tslint.project.index import is_mutation, is_write, outside_changes
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.certainty import destinations, origins
from tslint.repairs.classes.hierarchy import hierarchy_of
from tslint.repairs.context import Context
from tslint.repairs.registry import repair
from tslint.repairs.repeatability import is_repeatable
from tslint.syntax.effects import changes_in_place, is_pure, is_trivial, may_change
from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import assigned_by, is_same, is_target, last_name, nodes_in
from tslint.syntax.scopes import binders_of, occurrences, readings
from tslint.syntax.sites import Site

# What takes only the sizes, the dtype or the device of a tensor.
_OF_FORM = ("size", "shape", "dim", "ndim", "numel", "dtype", "device", "is_cuda")
_TAKING_FORM = ("len", "to", "type_as", "expand_as", "view_as")


@repair(problems.GlobalValue, problems.UnconvertibleAttribute, problems.ClassAttribute)
def cache_in_eager_mode(ctx: Context) -> Fix | None:
    """For `if key not in cache: cache[key] = ...`, after which `cache[key]` is read."""
    cache = ctx.node
    if not isinstance(cache, ast.expr) or not is_trivial(cache):
        return None
    if not any(is_same(each, cache) for each in _asked_for_keys(ctx.function)):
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
    if not is_pure(key) or may_change(key, [branch, *rest], ctx.source):
        return None
    if ctx.outline.is_elif(branch) or not _only_saves_work(ctx, branch, store, reads):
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


@kept_with_node
def _asked_for_keys(function: ast.AST) -> list[ast.expr]:
    """Each `cache` of a `key not in cache`."""
    tests = nodes_in(function, ast.Compare)
    return [each.comparators[0] for each in tests if isinstance(each.ops[0], ast.NotIn)]


def _only_saves_work(
    ctx: Context, branch: ast.If, store: ast.Subscript, reads: list[ast.Subscript]
) -> bool:
    """Whether it holds nothing but what the branch would give again."""
    if any(is_mutation(use.site) for each in reads for use in destinations(ctx, each)):
        return False
    work = [ctx.site.at(each) for each in branch.body]
    if any(_takes_data(ctx, name, branch) for e in work for name in nodes_in(e.node, ast.Name)):
        return False
    others = (each for each in _changes(ctx) if each.node is not store.value)
    return all(is_repeatable(each, ctx) for each in work) and all(map(_empties, others))


def _takes_data(ctx: Context, name: ast.Name, branch: ast.If) -> bool:
    """Whether it reads the numbers in a tensor of this call, which the next call has others of."""
    is_given = not all(branch in ctx.outline.ancestors(each) for each in origins(ctx, name))
    if not is_given or ctx.type_of(name).present != types.TENSOR:
        return False
    match ctx.at(name).parent:
        case ast.Attribute(attr=member):
            return member not in _OF_FORM and not member.startswith("new_")
        case ast.Call(callee):
            called = last_name(callee) or ""
            return called not in _TAKING_FORM and not called.endswith("_like")
    return True


def _changes(ctx: Context) -> list[Site]:
    """What sets the cache or puts something into it, anywhere."""
    name, tree = last_name(ctx.node) or "", ctx.source.tree
    if isinstance(ctx.node, ast.Name):
        own: Iterator[Site] = map(ctx.site.at, occurrences(name, tree))
    elif classes := hierarchy_of(ctx):
        binders = (e.at(b) for e in classes.defining(name) for b in binders_of(name, e.node))
        own = chain(binders, classes.own_uses(name))
    else:
        return [ctx.site]
    found = [each for each in own if is_write(each) or is_mutation(each)]
    return found + outside_changes(name, ctx.source, ctx.project)


def _empties(change: Site) -> bool:
    match assigned_by(change.parent) or change.parent:
        case ast.Dict([]) | ast.Call(_, [], []) | ast.Subscript(ctx=ast.Del()):
            return True
        case ast.Attribute(attr=method):
            return method in ("clear", "pop", "popitem")
    return False


def _eager_key(ctx: Context, key: ast.expr, uses: int) -> Iterator[Intent]:
    """A key that serves nothing else may be made of what does not compile."""
    if isinstance(key, ast.Name) and len(readings(key.id, ctx.function)) == uses:
        match [ctx.at(each).parent for each in binders_of(key.id, ctx.function)]:
            case [ast.Assign([_], value)] if not changes_in_place(value):
                inside = (ctx.span(value).contains(e.at.span) for u in ctx.units for e in u.errors)
                if any(inside):
                    yield ctx.replace(value, f"None if {SCRIPTING} else {ctx.keep(value)}")
