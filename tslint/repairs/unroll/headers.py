"""A loop whose header slices, reverses or unpacks modules, or zips them with a list."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import InsertBefore, Intent, Replace, keep, ref
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_computed
from tslint.repairs.classes.constructors import assigned_values
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.unroll.containers import container, free_name, holds_sequences, item_name
from tslint.repairs.unroll.counting import loop_over_items
from tslint.repairs.unroll.names import bindings
from tslint.repairs.unroll.visits import (
    Lane,
    Visit,
    body_of,
    header_over,
    is_assigned_in,
    loops_around,
    new_counter,
    new_header,
    outlives,
    uses_in,
    visit_of,
)
from tslint.syntax.effects import is_pure, is_trivial, may_change
from tslint.syntax.nodes import double_quoted, is_plain, last_name, own_attribute, walk

_DISPLAYS = ast.List | ast.Tuple | ast.ListComp


@repair(
    problems.ModuleAsValue,
    problems.ModuleLoop,
    problems.UnsupportedIndex,
    problems.ArgumentType,
    problems.PythonOnlyCall,
    problems.NotIterable,
    problems.NotATuple,
)
def visit_whole_containers(ctx: Context) -> Fix | None:
    """The problem stands in the header, or where an item that came through a slice is used."""
    origin = getattr(ctx.problem, "came_from", None) or ctx.site
    if origin.source is not ctx.source:
        return None
    ctx = ctx.at(origin.node)
    loop = next(loops_around(ctx), None)
    visit = visit_of(ctx, loop) if loop and ctx.node in walk(loop.iter) else None
    if not visit or not all(_can_be_indexed(ctx, visit, each) for each in visit.lanes):
        return None
    if outlives(ctx, visit.loop):
        return None
    if joined := next(filter(None, map(loop_over_items, _indices_in(ctx, visit))), None):
        return joined
    modules = [each for each in visit.lanes if each.has_modules]
    doubts = [
        f"`{ctx.site.at(each.holder).text}`"
        for each in visit.lanes
        if not each.has_modules and not _is_sequence(ctx, each.holder)
    ]
    assuming = f"{' and '.join(doubts)} can always be indexed" if doubts else None
    are_in_step = not modules[1:] or not any(each.slices for each in modules)
    if isinstance(loop, ast.For) and are_in_step and modules[0].is_forward:
        made = _skipping_rounds(ctx, visit, loop, modules)
        return fix("Loop over the whole container", *made, assuming=assuming) if made else None
    made = _indexing(ctx, visit)
    return fix("Count the rounds, and index", *made, assuming=assuming) if made else None


@repair(problems.ModuleLoop)
def zip_lists_alone(ctx: RepairContext[problems.ModuleLoop]) -> Fix | None:
    call = ctx.node
    if not isinstance(call, ast.Call) or not is_plain(call):
        return None
    kinds = [ctx.type_of(each) for each in call.args]
    tuples = [each for each, kind in zip(call.args, kinds, strict=True) if kind.kind == "Tuple"]
    if not tuples or any(part.kind == "module" for each in kinds for part in (each, *each.args)):
        return None
    changes = (
        ctx.replace(each, f"[{ctx.keep_all(each.elts)}]")
        if isinstance(each, ast.Tuple)
        else ctx.wrap(each, "builtins.list")
        for each in tuples
    )
    is_sure = all(_is_sequence(ctx, each) for each in tuples)
    return fix("Zip lists alone", *changes, assuming=None if is_sure else "each of them is finite")


def _indices_in(ctx: Context, visit: Visit) -> Iterator[Context]:
    """What the counter indexes can join a `zip` only before some rounds are skipped."""
    for problem in (each for unit in ctx.units[:1] for each in unit.problems):
        here = replace(ctx, problem=problem, node=problem.at.node)
        is_index = isinstance(problem, problems.ModuleIndex) and visit.counter
        if is_index and next(loops_around(here), None) is visit.loop:
            yield here


def _skipping_rounds(
    ctx: Context, visit: Visit, loop: ast.For, modules: list[Lane]
) -> list[Intent] | None:
    """One round for each module, of which those that the original lacks do nothing."""
    first, others = modules[0], [each for each in visit.lanes if not each.has_modules]
    bounds = first.literal_bounds()
    counter = _counter(ctx, visit, is_rank=bounds is not None and bounds[::2] == (0, 1))
    before: list[str] = []
    if bounds and (bounds[0] >= 0 or not (others or visit.counter or bounds[2] > 1)):
        tests, rank = _within(first, counter, *bounds)
    else:
        chosen = free_name(ctx.function, "chosen", f"chosen_{item_name(first.holder)}s")
        before.append(f"{chosen} = {first.positions}")
        tests, rank = [f"{counter} in {chosen}"], f"{chosen}.index({counter})"
    lines = _numbering(visit, counter, rank)
    for lane in others:
        values = _evaluated_once(ctx, visit, lane, before)
        tests.append(f"{rank} < len({values})")
        lines.append(f"{ctx.keep(lane.target)} = {values}[{_index(lane, rank)}]")
    names: list[str] = []
    for lane in modules:
        if not _is_unpacked(lane):
            names.append(ctx.keep(lane.target))
            continue
        wanted = item_name(lane.holder)
        names.append(free_name(ctx.function, wanted, f"{wanted}_parts", taken=names))
        if (parts := bindings(lane.target, names[-1])) is None:
            return None
        lines += parts
    if not tests and not lines and not first.slices:
        return None
    numbering = (counter, 0) if tests or visit.counter else None
    header = header_over(ctx, loop, names, [each.holder for each in modules], numbering)
    return [*header, *_around_body(ctx, loop, before, tests, lines)]


def _indexing(ctx: Context, visit: Visit) -> list[Intent] | None:
    """An ordinary loop can go in any order. Each index that it brings is mended in its turn."""
    loop, lanes = visit.loop, visit.lanes
    if any(each.has_modules and isinstance(each.holder, ast.Call) for each in lanes):
        return None
    counter = _counter(ctx, visit, is_rank=True)
    before: list[str] = []
    holders = [_evaluated_once(ctx, visit, each, before) for each in lanes]
    if len(lanes) == 1 and not visit.counter and lanes[0].slices:
        source, indices = lanes[0].positions, [counter]
    else:
        indices = [_index(each, counter) for each in lanes]
        lengths = [
            f"len({each.positions if each.slices and not each.is_reversal else holder})"
            for each, holder in zip(lanes, holders, strict=True)
        ]
        given = f"[{', '.join(lengths)}]" if lengths[2:] else ", ".join(lengths)
        shortest = f"{ref('builtins.min')}({given})"
        source = f"range({shortest if lengths[1:] else lengths[0]})"
    lines = _numbering(visit, counter, counter)
    for lane, holder, index in zip(lanes, holders, indices, strict=True):
        if (parts := bindings(lane.target, f"{holder}[{index}]")) is None:
            return None
        lines += parts
    header = new_header(ctx, loop, counter, source)
    if isinstance(loop, ast.For):
        return [*header, *_around_body(ctx, loop, before, [], lines)]
    items = (line.split(" = ", 1) for line in lines)
    changes = [ctx.replace(use, item) for name, item in items for use in uses_in(ctx, loop, name)]
    return None if before else [*header, *changes]


def _counter(ctx: Context, visit: Visit, *, is_rank: bool) -> str:
    """The variable of `enumerate` can stay, if it counts just as the new loop does."""
    name = visit.counter
    is_kept = name and is_rank and not visit.start and not is_assigned_in(ctx, visit.loop, name)
    return name if name and is_kept else new_counter(ctx)


def _numbering(visit: Visit, counter: str, rank: str) -> list[str]:
    is_needed = visit.counter not in (None, counter)
    return [f"{visit.counter} = {rank}" + f" + {visit.start}" * bool(visit.start)] * is_needed


def _within(
    lane: Lane, position: str, start: int, stop: int | None, step: int
) -> tuple[list[str], str]:
    """The tests for a position in a slice, and its number among those that pass."""

    def spelled(bound: int) -> str:
        return str(bound) if bound >= 0 else f"{lane.length} - {-bound}"

    if stop is None:
        tests = [f"{position} >= {spelled(start)}"] if start else []
    else:
        tests = [f"{spelled(start)} <= " * bool(start) + f"{position} < {spelled(stop)}"]
    rank = f"{position} - {start}" if start else position
    if step == 1:
        return tests, rank
    rank = f"({rank}) // {step}" if start else f"{rank} // {step}"
    return [*tests, f"{position} % {step} == {start % step}"], rank


def _index(lane: Lane, rank: str) -> str:
    """Where the item of a round stands in its container."""
    if lane.is_reversal:
        return f"-1 - {rank}" if rank.isidentifier() else f"-1 - ({rank})"
    match lane.literal_bounds():
        case (int(start), _, 1) if start >= 0:
            return f"{rank} + {start}" if start else rank
    return f"{lane.positions}[{rank}]"


def _around_body(
    ctx: Context, loop: ast.For, before: list[str], tests: list[str], lines: list[str]
) -> Iterator[Intent]:
    if before:
        yield InsertBefore(ctx.span(loop), "\n".join(before))
    body = ctx.stretch(loop.body)
    if tests:
        yield Replace(body, "\n    ".join([f"if {' and '.join(tests)}:", *lines, keep(body)]))
    else:
        yield InsertBefore(ctx.span(loop.body[0]), "\n".join(lines))


def _evaluated_once(ctx: Context, visit: Visit, lane: Lane, before: list[str]) -> str:
    """Code for what a lane runs over, which may need a variable before the loop."""
    code = [visit.loop.target, *body_of(ctx, visit.loop)]
    holder = lane.holder
    if lane.has_modules or (is_trivial(holder) and not may_change(holder, code, ctx.source)):
        return double_quoted(holder)
    stem = last_name(lane.target) or "item"
    name = free_name(ctx.function, f"{stem}s", f"{stem}_values")
    before.append(f"{name} = {ctx.keep(holder)}")
    return name


def _is_unpacked(lane: Lane) -> bool:
    """The pairs that a call such as `items()` gives are no modules."""
    return not isinstance(lane.target, ast.Name) and not isinstance(lane.holder, ast.Call)


def _can_be_indexed(ctx: Context, visit: Visit, lane: Lane) -> bool:
    """Whether each round can find its item anew."""
    if not lane.has_modules:
        kind = ctx.type_of(lane.holder)
        is_unknown = not kind.known and not isinstance(lane.holder, ast.Call)
        return len(lane.slices) <= 1 and (is_unknown or kind.kind in ("List", "Tuple", "Tensor"))
    if _is_unpacked(lane) and not holds_sequences(container(ctx, lane.holder)):
        return False
    code = [visit.loop.target, *body_of(ctx, visit.loop)]
    is_changed = any(may_change(each, code, ctx.source) for each in (lane.holder, *lane.slices))
    return not is_changed and all(map(is_pure, lane.slices))


def _is_sequence(ctx: Context, node: ast.expr) -> bool:
    """Whether it is sure to be a list, a tuple or a tensor, whoever calls or builds the module."""
    if own_attribute(node):
        stored = [each.node for each in assigned_values(ctx, node)]
        return bool(stored) and all(isinstance(each, _DISPLAYS) for each in stored)
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
        return True
    return is_computed(ctx, node)
