"""Which containers, indices and order does a loop visit?"""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tslint.infer.script.values import Unrolled
from tslint.intents import Intent
from tslint.repairs.context import Context
from tslint.repairs.unroll.containers import container, free_name
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import argument_values, double_quoted, is_plain, number, walk
from tslint.syntax.scopes import occurrences

Loop = ast.For | ast.comprehension
_BACKWARDS = ast.Slice(None, None, ast.Constant(-1))


class Lane(NamedTuple):
    """One of the things that a loop runs over in step, and the target that takes its items."""

    target: ast.expr
    holder: ast.expr
    # Each is applied to what the one before leaves. A reversal is `[::-1]`.
    slices: tuple[ast.Slice, ...]
    has_modules: bool

    @property
    def is_reversal(self) -> bool:
        match self.slices:
            case [ast.Slice(None, None, ast.expr() as step)]:
                return number(step) == -1
        return False

    @property
    def is_forward(self) -> bool:
        return all(each.step is None or (number(each.step) or 0) > 0 for each in self.slices)

    @property
    def length(self) -> str:
        return f"len({double_quoted(self.holder)})"

    @property
    def positions(self) -> str:
        """Code for the indices that are visited, in their order."""
        if self.is_reversal:
            return f"range({self.length} - 1, -1, -1)"
        slices = "".join(f"[{double_quoted(each)}]" for each in self.slices)
        return f"list(range({self.length})){slices}" if slices else f"range({self.length})"

    def literal_bounds(self) -> tuple[int, int | None, int] | None:
        """The start, stop and step of its one slice, if they are written out."""
        part, *more = self.slices or [ast.Slice()]
        bounds = [number(each) if each else None for each in (part.lower, part.upper, part.step)]
        is_written = bounds.count(None) == [part.lower, part.upper, part.step].count(None)
        match bounds:
            case [(int() | None) as start, (int() | None) as stop, (int() | None) as step]:
                return (start or 0, stop, step or 1) if is_written and not more else None
        return None


class Visit(NamedTuple):
    loop: Loop
    # The variable of an `enumerate` around everything, and its first value.
    counter: str | None
    start: int
    lanes: list[Lane]


def visit_of(ctx: Context, loop: Loop) -> Visit | None:
    """A loop over containers of modules, through any `enumerate`, `zip`, slice or reversal."""
    counter, start, target, source = None, 0, loop.target, loop.iter
    match target, source:
        case ast.Tuple([ast.Name(name), rest]), ast.Call(args=[inner, *_]) as call if ctx.is_call(
            call, "builtins.enumerate"
        ) and is_plain(call):
            first = [*map(number, argument_values(call)[1:]), 0][0]
            if not isinstance(first, int):
                return None
            counter, start, target, source = name, first, rest, inner
    lanes = list(_lanes(ctx, target, source))
    is_simple = not getattr(loop, "orelse", None) and not getattr(loop, "ifs", None)
    is_ours = is_simple and any(each.has_modules for each in lanes)
    return Visit(loop, counter, start, lanes) if is_ours else None


def loops_around(ctx: Context) -> Iterator[Loop]:
    """The loops that hold a node, in their headers or bodies; the nearest first."""
    for parent in ctx.outline.outwards(ctx.node):
        match parent:
            case ast.For():
                yield parent
            case ast.ListComp(_, [clause]) | ast.GeneratorExp(_, [clause]):
                yield clause


def body_of(ctx: Context, loop: Loop) -> Sequence[ast.expr | ast.stmt]:
    """What runs in each round."""
    whole = ctx.at(loop).parent
    return loop.body if isinstance(loop, ast.For) else [getattr(whole, "elt", loop.target)]


def uses_in(ctx: Context, loop: Loop, name: str) -> list[ast.Name]:
    return [use for part in body_of(ctx, loop) for use in occurrences(name, part)]


def is_assigned_in(ctx: Context, loop: Loop, name: str) -> bool:
    return any(not isinstance(use.ctx, ast.Load) for use in uses_in(ctx, loop, name))


def outlives(ctx: Context, loop: Loop) -> bool:
    """Whether what a loop's header assigns is read after the loop."""
    if not isinstance(loop, ast.For) or not isinstance(ctx.function, ast.FunctionDef):
        return False
    uses, body = use_def(ctx.function).uses, ctx.stretch(loop.body)
    return not all(body.contains(ctx.span(use)) for n in walk(loop.target) for use in uses(n))


def new_counter(ctx: Context) -> str:
    return free_name(ctx.function, "i", "j", "k", "n", "index", "position")


def new_header(ctx: Context, loop: Loop, target: str, source: str) -> list[Intent]:
    return [ctx.replace(loop.target, target), ctx.replace(loop.iter, source)]


def header_over(
    ctx: Context,
    loop: Loop,
    targets: list[str],
    holders: list[ast.expr],
    numbering: tuple[str, int] | None,
) -> list[Intent]:
    """A header that runs over containers in step, perhaps with a counter and its first value."""
    target, source = ", ".join(targets), ", ".join(map(ctx.keep, holders))
    source = f"zip({source})" if holders[1:] else source
    if numbering:
        counter, start = numbering
        target = f"{counter}, ({target})" if holders[1:] else f"{counter}, {target}"
        source = f"enumerate({source}, {start})" if start else f"enumerate({source})"
    return new_header(ctx, loop, target, source)


def _lanes(ctx: Context, target: ast.expr, source: ast.expr) -> Iterator[Lane]:
    match target, source:
        case ast.Tuple(targets), ast.Call(args=sources, keywords=[]) if ctx.is_call(
            source, "builtins.zip"
        ) and len(targets) == len(sources):
            for pair in zip(targets, sources, strict=True):
                yield from _lanes(ctx, *pair)
        case _:
            yield _lane(ctx, target, source)


def _lane(ctx: Context, target: ast.expr, source: ast.expr) -> Lane:
    match source:
        case ast.Call(args=[inner]) if ctx.is_call(source, "builtins.reversed"):
            lane = _lane(ctx, target, inner)
            return lane._replace(slices=(*lane.slices, _BACKWARDS))
        case ast.Call(args=[inner]) if ctx.is_call(source, "builtins.list", "builtins.tuple"):
            if container(ctx, inner):
                return _lane(ctx, target, inner)
        case ast.Subscript(inner, ast.Slice() as part):
            if (lane := _lane(ctx, target, inner)).has_modules:
                return lane._replace(slices=(*lane.slices, part))
    is_listing = isinstance(source, ast.Call) and any(
        isinstance(unit.values.get(source), Unrolled) for unit in ctx.units
    )
    return Lane(target, source, (), is_listing or container(ctx, source) is not None)
