"""`zip` of something that is unrolled with something whose length is known only at run time."""

import ast
from collections.abc import Sequence

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import (
    InsertBefore,
    Intent,
    Replace,
    keep,
)
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.unroll import containers, selections
from tslint.repairs.unroll.containers import container
from tslint.repairs.unroll.loops import Loop, body_of, outlives
from tslint.syntax.effects import is_trivial, may_change
from tslint.syntax.nodes import is_plain
from tslint.syntax.scopes import fresh_name, occurrences

_COUNT = "Count the modules, and index the rest"
# A loop's variables, each with what it runs over.
_Pairs = list[tuple[ast.expr, ast.expr]]


@repair(problems.ModuleLoop)
def index_the_lists(ctx: RepairContext[problems.ModuleLoop]) -> Fix | None:
    """In `zip(features, self.layers)`, the modules are counted and the list is indexed."""
    call, loop = ctx.node, ctx.parent
    if not isinstance(call, ast.Call) or not is_plain(call):
        return None
    modules = [each for each in call.args if container(ctx, each)]
    if not modules:
        tuples = [each for each in call.args if ctx.type(each).startswith("Tuple[")]
        changes = [ctx.replace(each, _as_list(ctx, each)) for each in tuples]
        return fix("Zip lists alone", *changes) if changes else None
    if not isinstance(loop, Loop) or not isinstance(loop.target, ast.Tuple):
        return None
    if len(loop.target.elts) != len(call.args) or outlives(ctx, loop):
        return None
    pairs = list(zip(loop.target.elts, call.args, strict=True))
    lists = [(target, source) for target, source in pairs if source not in modules]
    if not all(ctx.type(each).startswith(("List[", "Tensor")) for _, each in lists):
        return None
    counter = ctx.fresh("i")
    if not isinstance(loop, ast.For):
        return _indexed_in_comprehension(ctx, loop, pairs, counter)
    names = ", ".join(ctx.keep(target) for target, source in pairs if source in modules)
    holders = ", ".join(map(ctx.keep, modules))
    if len(modules) > 1:
        names, holders = f"({names})", f"zip({holders})"
    header = [
        ctx.replace(loop.target, f"{counter}, {names}"),
        ctx.replace(call, f"enumerate({holders})"),
    ]
    return _indexed_in_loop(ctx, loop, lists, counter, header)


def _as_list(ctx: Context, node: ast.expr) -> str:
    return (
        f"[{ctx.keep_all(node.elts)}]" if isinstance(node, ast.Tuple) else f"list({ctx.keep(node)})"
    )


def _indexed_in_loop(
    ctx: Context, loop: ast.For, lists: _Pairs, counter: str, header: Sequence[Intent]
) -> Fix | None:
    """`zip` stops with the shortest, so each round first checks that the lists go on."""
    if containers.jumps(loop):
        return None
    intents, tests, lines = list(header), [], []
    for target, source in lists:
        code = ast.unparse(source)
        if not is_trivial(source) or may_change(source, [loop.target, *loop.body], ctx.source):
            code = fresh_name(f"{getattr(target, 'id', 'item')}_values", ctx.function)
            intents.append(InsertBefore(ctx.span(loop), f"{code} = {ctx.keep(source)}"))
        tests.append(f"{counter} < len({code})")
        lines.append(f"    {ast.unparse(target)} = {code}[{counter}]")
    body = ctx.stretch(loop.body)
    guard = "\n".join([f"if {' and '.join(tests)}:", *lines, f"    {keep(body)}"])
    return fix(_COUNT, *intents, Replace(body, guard))


def _indexed_in_comprehension(
    ctx: Context, clause: Loop, pairs: _Pairs, counter: str
) -> Fix | None:
    """A comprehension cannot skip a round, so it counts, and a method picks each module."""
    intents: list[Intent] = []
    for target, source in pairs:
        if not isinstance(target, ast.Name) or not is_trivial(source):
            return None
        uses = [use for part in body_of(ctx, clause) for use in occurrences(target.id, part)]
        if container(ctx, source):
            routed = selections.route_item(ctx, uses, source, counter)
            if routed is None:
                return None
            intents += routed
        else:
            intents += (ctx.replace(use, f"{ast.unparse(source)}[{counter}]") for use in uses)
    lengths = ", ".join(f"len({ast.unparse(source)})" for _, source in pairs)
    shortest = f"min({lengths})" if len(pairs) == 2 else f"min([{lengths}])"
    header = ctx.replace(clause.target, counter), ctx.replace(clause.iter, f"range({shortest})")
    return fix(_COUNT, *header, *intents)
