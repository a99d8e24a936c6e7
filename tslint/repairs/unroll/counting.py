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
from tslint.repairs.unroll.candidates import result_of
from tslint.repairs.unroll.containers import (
    container,
    free_name,
    is_dense,
    is_listed,
    item_name,
    submodules,
)
from tslint.repairs.unroll.lengths import Offset, has_length, offset_of
from tslint.repairs.unroll.names import alias_uses
from tslint.repairs.unroll.visits import (
    Loop,
    body_of,
    header_over,
    is_assigned_in,
    loops_around,
    outlives,
    uses_in,
    visit_of,
)
from tslint.syntax.effects import is_pure, may_change
from tslint.syntax.guards import is_always_reached, jumps
from tslint.syntax.nodes import (
    assigned_by,
    is_plain,
    is_same,
    nodes_in,
    number,
    own_attribute,
    walk,
)
from tslint.syntax.scopes import binders_of, occurrences

# All the places where a loop takes the current item of one container.
_Items = list[ast.Subscript]
_MESSAGE = "Loop over the modules themselves"


@repair(problems.ModuleIndex)
def loop_over_items(ctx: RepairContext[problems.ModuleIndex]) -> Fix | None:
    """An unrolled loop has one round for each item, so rounds outside the range are skipped."""
    if not isinstance(ctx.node, ast.Subscript) or ctx.problem.reason != "variable":
        return None
    index = offset_of(ctx.node.slice)
    counter = index.term.id if isinstance(index.term, ast.Name) else ""
    loop = next((each for each in loops_around(ctx) if occurrences(counter, each.target)), None)
    if not loop or jumps(loop) or is_assigned_in(ctx, loop, counter):
        return None
    if getattr(loop, "orelse", None) or getattr(loop, "ifs", None):
        return None
    match loop.iter:
        case ast.Call(args=[*first, stop]) if ctx.is_call(loop.iter, "builtins.range"):
            start = number(first[0]) if first else 0
            is_upward = len(first) < 2 and isinstance(start, int) and start + index.constant >= 0
            return _from_range(ctx, loop, index, int(start or 0), stop) if is_upward else None
    return _from_enumerate(ctx, loop, index)


def _from_range(ctx: Context, loop: Loop, index: Offset, start: int, stop: ast.expr) -> Fix | None:
    counter, shift, body = ast.unparse(loop.target), index.constant, body_of(ctx, loop)
    end = offset_of(stop).plus(shift)
    groups = _in_step(ctx, loop, index, end)
    if not groups or outlives(ctx, loop):
        return None
    holders = [group[0].value for group in groups]
    is_whole = any(has_length(ctx, holder, end) for holder in holders)
    if not is_pure(stop) or (not is_whole and may_change(stop, body, ctx.source)):
        return None
    replaced = {node for group in groups for item in group for node in walk(item)}
    counts = any(use not in replaced for use in uses_in(ctx, loop, counter))
    # Where nothing else reads the counter, it may as well be the position.
    low, high = (start, offset_of(stop)) if counts else (start + shift, end)
    below = "" if is_whole else f" < {high}"
    if start + shift == 0:
        limit = below and f"{counter}{below}"
    else:
        limit = f"{low} <= {counter}{below}" if below else f"{counter} >= {low}"
    if limit and not isinstance(loop, ast.For):
        return None
    names, intents = _name_items(ctx, loop, groups)
    numbering = (counter, -shift if counts else 0) if limit or counts else None
    intents += header_over(ctx, loop, names, holders, numbering)
    return fix(_MESSAGE, *intents, *([Wrap(ctx.stretch(body), f"if {limit}:")] if limit else []))


def _from_enumerate(ctx: Context, loop: Loop, index: Offset) -> Fix | None:
    visit = visit_of(ctx, loop)
    if not visit or not index.is_same(Offset(ast.Name(visit.counter or ""), -visit.start)):
        return None
    if any(each.slices for each in visit.lanes):
        return None
    first = next(each.holder for each in visit.lanes if each.has_modules)
    length = Offset(ast.Call(ast.Name("len"), [first], []), 0)
    if not (groups := _in_step(ctx, loop, index, length)):
        return None
    names, intents = _name_items(ctx, loop, groups)
    targets = [*(ctx.keep(each.target) for each in visit.lanes), *names]
    holders = [*(each.holder for each in visit.lanes), *(group[0].value for group in groups)]
    header = header_over(ctx, loop, targets, holders, (visit.counter or "", visit.start))
    return fix(_MESSAGE, *intents, *header)


def _in_step(ctx: Context, loop: Loop, index: Offset, end: Offset) -> list[_Items]:
    """The containers indexed like this one, which cannot run out before the loop; or none."""
    body = body_of(ctx, loop)
    groups: list[_Items] = []
    for node in sorted((n for part in body for n in nodes_in(part, ast.Subscript)), key=ctx.span):
        if offset_of(node.slice).is_same(index) and container(ctx, node.value):
            if not (same := next((g for g in groups if is_same(g[0].value, node.value)), None)):
                groups.append(same := [])
            same.append(node)
    may_leave = any(nodes_in(part, ast.Return) for part in body)
    long_enough = [
        group
        for group in groups
        if all(_suits_every_item(ctx, each) for each in group)
        and not _may_be_dict(ctx, group[0].value)
        if not may_change(group[0].value, body, ctx.source) and _exists(ctx, group[0].value, loop)
        if (not may_leave and _is_always_taken(ctx, body, group))
        or has_length(ctx, group[0].value, end)
    ]
    return long_enough if any(ctx.node in group for group in long_enough) else []


def _suits_every_item(ctx: Context, item: ast.Subscript) -> bool:
    """An unrolled loop compiles its body for each item, whatever tests its counter meets."""
    held, call = container(ctx, item.value), ctx.call_of(item)
    if held and not all(map(is_dense, filter(is_listed, submodules(held)))):
        return False
    if held and call and is_plain(call):
        return all(result_of(ctx, each, call) for each in submodules(held))
    return isinstance(item.ctx, ast.Load)


def _is_always_taken(ctx: Context, block: Sequence[ast.expr | ast.stmt], items: _Items) -> bool:
    """If so, a container that is too short made the original loop raise."""
    for part in block:
        if isinstance(part, ast.If):
            if all(_is_always_taken(ctx, arm, items) for arm in (part.body, part.orelse)):
                return True
        elif isinstance(part, ast.expr):
            lazy = ast.IfExp | ast.BoolOp | ast.comprehension
            return not any(isinstance(node, lazy) for node in walk(part))
        elif any(ctx.at(i).statement is part and is_always_reached(i, ctx.source) for i in items):
            return True
    return False


def _may_be_dict(ctx: Context, holder: ast.expr) -> bool:
    """Another instance may keep its modules by number, and a loop would then get the keys."""
    name, classes = own_attribute(holder), hierarchy_of(ctx)
    values = (assigned_by(use.parent) for use in classes.own_uses(name)) if name and classes else ()
    return any(isinstance(each, ast.Dict | ast.DictComp) for each in values)


def _exists(ctx: Context, holder: ast.expr, loop: Loop) -> bool:
    """A loop of no rounds never looked at the container, and the new loop will."""
    if any(is_same(holder, each) for each in walk(loop.iter)) or isinstance(holder, ast.Name):
        return True
    name, classes = own_attribute(holder), hierarchy_of(ctx)
    return bool(name and classes and is_always_set(classes, name))


def _name_items(ctx: Context, loop: Loop, groups: list[_Items]) -> tuple[list[str], list[Intent]]:
    """A new name for each: the compiler never rebinds a name that has held a module."""
    names: list[str] = []
    intents: list[Intent] = []
    counter = nodes_in(groups[0][0].slice, ast.Name)[0].id
    for group in groups:
        item, *others = group
        if name := _alias(ctx, loop, item):
            intents.append(DeleteStatement(ctx.span(ctx.at(item).statement)))
        else:
            wanted, others = item_name(item.value), group
            name = free_name(ctx.function, wanted, f"{wanted}_{counter}", taken=names)
        names.append(name)
        intents += (ctx.replace(each, name) for each in others)
    return names, intents


def _alias(ctx: Context, loop: Loop, item: ast.Subscript) -> str | None:
    """The name in `layer = self.layers[i]`, if the loop can take it over."""
    match ctx.at(item).parent:
        case ast.Assign([ast.Name(name)]) as statement if statement in body_of(ctx, loop)[:-1]:
            is_own = len(binders_of(name, ctx.function)) == 1 and alias_uses(ctx, statement)
            return name if is_own else None
    return None
