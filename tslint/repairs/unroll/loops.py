"""A loop that counts in order to index modules becomes a loop over the modules."""

import ast
from collections.abc import Sequence

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import DeleteStatement, Intent, Wrap
from tslint.repairs.building import fix
from tslint.repairs.classes.constructors import is_always_set
from tslint.repairs.classes.hierarchy import hierarchy_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.unroll import containers
from tslint.repairs.unroll.containers import container
from tslint.repairs.unroll.lengths import Sum, added, as_sum, has_length, spelled
from tslint.syntax.effects import is_pure, may_change
from tslint.syntax.guards import is_always_reached
from tslint.syntax.nodes import number, own_attribute
from tslint.syntax.scopes import fresh_name, occurrences, readings

Loop = ast.For | ast.comprehension
# All the places where a loop takes the current item of one container.
_Items = list[ast.Subscript]
_MESSAGE = "Loop over the modules themselves"


@repair(problems.ModuleIndex)
def loop_over_items(ctx: RepairContext[problems.ModuleIndex]) -> Fix | None:
    """An unrolled loop has one round for each item, so rounds outside the range are skipped."""
    node = ctx.node
    if not isinstance(node, ast.Subscript):
        return None
    index = as_sum(node.slice)
    counters = [term for term in index if term]
    loop = loop_binding(ctx, counters[0]) if len(counters) == 1 else None
    if loop is None or index[counters[0]] != 1 or containers.jumps(loop):
        return None
    match loop.target, loop.iter:
        case ast.Name(counter), ast.Call(ast.Name("range"), [stop]):
            return _from_range(ctx, loop, counter, 0, stop)
        case ast.Name(counter), ast.Call(ast.Name("range"), [first, stop]):
            start = number(first)
            return _from_range(ctx, loop, counter, start, stop) if type(start) is int else None
        case ast.Tuple([ast.Name(counter), item]), ast.Call(ast.Name("enumerate"), [source], []):
            is_current = index == {counter: 1} and container(ctx, source)
            return _from_enumerate(ctx, loop, item, source) if is_current else None
    return None


def body_of(ctx: Context, loop: Loop) -> Sequence[ast.expr | ast.stmt]:
    """What runs in each round."""
    whole = ctx.at(loop).parent
    return loop.body if isinstance(loop, ast.For) else [getattr(whole, "elt", loop.target)]


def outlives(ctx: Context, loop: Loop) -> bool:
    """Whether a loop's own variables are read after it, other than in a loop that sets them."""
    if not isinstance(loop, ast.For):
        return False
    names = [node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)]
    # In the next round of an outer loop, what stands before this one comes after it.
    outer = (each for each in ctx.outline.ancestors(loop) if isinstance(each, ast.For | ast.While))
    again = {node for each in outer for node in ast.walk(each)}.difference(ast.walk(loop))
    return any(
        (use.lineno > (loop.end_lineno or 0) or use in again)
        and not loop_binding(ctx.at(use), name)
        for name in names
        for use in readings(name, ctx.function)
    )


def loop_binding(ctx: Context, name: str) -> Loop | None:
    """The nearest loop around a node that has a name among its variables."""
    child = ctx.node
    for parent in ctx.outline.ancestors(ctx.node):
        match parent:
            case ast.For(orelse=[]) if child is not parent.iter:
                if occurrences(name, parent.target):
                    return parent
            case ast.ListComp(generators=[clause]) if child is not clause:
                if occurrences(name, clause.target):
                    return None if clause.ifs else clause
        child = parent
    return None


def _from_range(ctx: Context, loop: Loop, counter: str, start: int, stop: ast.expr) -> Fix | None:
    assert isinstance(ctx.node, ast.Subscript)
    body, shift = body_of(ctx, loop), as_sum(ctx.node.slice).get("", 0)
    end = added(as_sum(stop), {"": shift})
    groups = _in_step(ctx, loop, end)
    holders = [group[0].value for group in groups]
    is_whole = any(has_length(ctx, holder, end) for holder in holders)
    is_steady = is_pure(stop) and not may_change(stop, body, ctx.source)
    if not groups or start + shift < 0 or outlives(ctx, loop) or not (is_whole or is_steady):
        return None
    replaced = {node for group in groups for item in group for node in ast.walk(item)}
    counts = any(use not in replaced for part in body for use in occurrences(counter, part))
    # Where nothing else reads the counter, it may as well be the position.
    low, high = (start, as_sum(stop)) if counts else (start + shift, end)
    below = "" if is_whole else f" < {spelled(high)}"
    if start + shift == 0:
        limit = below and f"{counter}{below}"
    else:
        limit = f"{low} <= {counter}{below}" if below else f"{counter} >= {low}"
    if limit and not isinstance(loop, ast.For):
        return None
    names, intents = _name_items(ctx, loop, groups)
    target, source = ", ".join(names), ", ".join(map(ctx.keep, holders))
    if len(names) > 1:
        source = f"zip({source})"
    if limit or counts:
        target = f"{counter}, ({target})" if len(names) > 1 else f"{counter}, {target}"
        source = f"enumerate({source}, {-shift})" if shift and counts else f"enumerate({source})"
    intents += [ctx.replace(loop.target, target), ctx.replace(loop.iter, source)]
    return fix(_MESSAGE, *intents, *([Wrap(ctx.stretch(body), f"if {limit}:")] if limit else []))


def _from_enumerate(ctx: Context, loop: Loop, item: ast.expr, source: ast.expr) -> Fix | None:
    groups = _in_step(ctx, loop, {f"len({ast.unparse(source)})": 1})
    if not groups:
        return None
    names, intents = _name_items(ctx, loop, groups)
    holders = ", ".join(ctx.keep(each) for each in (source, *(g[0].value for g in groups)))
    target = f"({ctx.keep(item)}, {', '.join(names)})"
    intents += [ctx.replace(item, target), ctx.replace(source, f"zip({holders})")]
    return fix(_MESSAGE, *intents)


def _in_step(ctx: Context, loop: Loop, end: Sum) -> list[_Items]:
    """The containers indexed like this one, which cannot run out before the loop; or none."""
    assert isinstance(ctx.node, ast.Subscript)
    body, index = body_of(ctx, loop), as_sum(ctx.node.slice)
    groups: dict[str, _Items] = {}
    for node in (node for part in body for node in ast.walk(part)):
        match node:
            case ast.Subscript(holder, at, ast.Load()) if as_sum(at) == index:
                if container(ctx, holder):
                    groups.setdefault(ast.unparse(node.value), []).append(node)
    long_enough = [
        group
        for group in groups.values()
        if has_length(ctx, group[0].value, end) or _is_always_taken(ctx, body, group)
        if _exists(ctx, group[0].value, loop) and not may_change(group[0], body, ctx.source)
    ]
    return long_enough if any(ctx.node in group for group in long_enough) else []


def _is_always_taken(ctx: Context, block: Sequence[ast.expr | ast.stmt], items: _Items) -> bool:
    """If so, a container that is too short made the original loop raise."""
    for part in block:
        if isinstance(part, ast.If):
            if all(_is_always_taken(ctx, arm, items) for arm in (part.body, part.orelse)):
                return True
        elif isinstance(part, ast.expr):
            choices = (node for node in ast.walk(part) if isinstance(node, ast.IfExp | ast.BoolOp))
            return not any(choices)
        elif any(ctx.at(i).statement is part and is_always_reached(i, ctx.source) for i in items):
            return True
    return False


def _exists(ctx: Context, holder: ast.expr, loop: Loop) -> bool:
    """A loop of no rounds never looked at the container, and the new loop will."""
    name, family = own_attribute(holder), hierarchy_of(ctx)
    if not name or ast.unparse(holder) in ast.unparse(loop.iter):
        return True
    return family is not None and is_always_set(family, name)


def _name_items(ctx: Context, loop: Loop, groups: list[_Items]) -> tuple[list[str], list[Intent]]:
    """A new name for each: the compiler never rebinds a name that has held a module."""
    names: list[str] = []
    intents: list[Intent] = []
    for group in groups:
        holder = group[0].value
        alias = _alias(ctx, loop, group[0])
        wanted = containers.item_name(holder, container(ctx, holder))
        if len(groups) > 1 and wanted == "layer" and isinstance(holder, ast.Attribute):
            wanted = holder.attr.strip("_").lower().removesuffix("s")
        name = alias or fresh_name(wanted, ctx.function, names)
        names.append(name)
        if alias:
            intents.append(DeleteStatement(ctx.span(ctx.at(group[0]).statement)))
        intents += (ctx.replace(item, name) for item in group[bool(alias) :])
    return names, intents


def _alias(ctx: Context, loop: Loop, item: ast.Subscript) -> str | None:
    """The name in `layer = self.layers[i]`, if the loop can take it over."""
    match ctx.at(item).parent:
        case ast.Assign(targets=[ast.Name(id=name) as target]) as statement:
            uses, body = occurrences(name, ctx.function), body_of(ctx, loop)
            inside = [use for part in body for use in occurrences(name, part)]
            stores = [use for use in uses if isinstance(use.ctx, ast.Store)]
            is_own = stores == [target] and len(uses) == len(inside)
            return name if is_own and statement in body[:-1] else None
    return None
