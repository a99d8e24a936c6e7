"""Modules that went through a slice, a reversal, an unpacking or a choice, and are then called."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import (
    DeleteStatement,
    Intent,
    ReplaceStatement,
    Wrap,
)
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.unroll import containers, selections
from tslint.repairs.unroll.chains import chain, is_sequential
from tslint.repairs.unroll.containers import container
from tslint.repairs.unroll.loops import Loop, body_of, loop_binding, outlives
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import number
from tslint.syntax.scopes import occurrences


@repair(problems.ModuleAsValue)
def loop_over_slice(ctx: RepairContext[problems.ModuleAsValue]) -> Fix | None:
    """`for layer in self.layers[1:]` goes over all of them, and skips the others."""
    loop = _loop_giving(ctx)
    if not loop or outlives(ctx, loop):
        return None
    match loop.target, loop.iter:
        case ast.Name(), ast.Subscript(holder, ast.Slice(None, None, step)) if step:
            return _backwards(ctx, loop, holder) if number(step) == -1 else None
        case ast.Name() as item, ast.Subscript(holder, ast.Slice() as part):
            counter = ctx.fresh("i")
        case ast.Tuple([ast.Name(counter), ast.Name() as item]), ast.Call(
            ast.Name("enumerate"), [ast.Subscript(holder, ast.Slice(None) as part)], []
        ):
            pass
        case _:
            return None
    limit = _limit(ctx, holder, part, counter)
    if not limit or not isinstance(loop, ast.For) or containers.jumps(loop):
        return None
    name, renames = _own_name(ctx, loop, item)
    return fix(
        "Loop over the whole container, and skip the others",
        ctx.replace(loop.target, f"{counter}, {name}"),
        ctx.replace(loop.iter, f"enumerate({ctx.keep(holder)})"),
        Wrap(ctx.stretch(loop.body), f"if {limit}:"),
        *renames,
    )


@repair(problems.ArgumentType, problems.PythonOnlyCall, problems.NotIterable)
def loop_backwards(ctx: Context) -> Fix | None:
    call = ctx.node if isinstance(ctx.node, ast.Call) else ctx.parent
    match call:
        case ast.Call(ast.Name("reversed"), [holder]):
            loop = ctx.at(call).parent
            if isinstance(loop, Loop) and loop.iter is call and not outlives(ctx, loop):
                return _backwards(ctx, loop, holder)
    return None


@repair(problems.ModuleAsValue)
def run_slice(ctx: RepairContext[problems.ModuleAsValue]) -> Fix | None:
    """`y = self.features[:4](x)` runs those layers one after another."""
    match ctx.node:
        case ast.Call(ast.Subscript(holder, ast.Slice() as part), [given], []) as call:
            counter = ctx.fresh("i")
            limit = _limit(ctx, holder, part, counter)
            if limit and is_sequential(ctx, holder):
                made = chain(ctx, call, given, ctx.keep(holder), (counter, limit))
                return fix("Run the layers one by one", *made) if made else None
    return None


@repair(problems.ModuleAsValue)
def unpack_by_index(ctx: RepairContext[problems.ModuleAsValue]) -> Fix | None:
    match ctx.statement:
        case ast.Assign([ast.Tuple(targets) | ast.List(targets)], holder) as statement if (
            holder is ctx.node and all(isinstance(each, ast.Name) for each in targets)
        ):
            module_type = container(ctx, holder)
            if module_type and module_type.container != "ModuleDict":
                code = ast.unparse(holder)
                lines = (f"{ast.unparse(t)} = {code}[{i}]" for i, t in enumerate(targets))
                intent = ReplaceStatement(ctx.span(statement), "\n".join(lines))
                return fix("Index it with literals", intent)
    return None


@repair(problems.ModuleAsValue, problems.BranchTypes)
def call_in_each_arm(ctx: Context) -> Fix | None:
    """`layer = self.a if test else self.b` and `layer(x)` become a choice between two calls."""
    choice = getattr(ctx.node, "func", ctx.node)
    if isinstance(choice, ast.Name):
        choice = getattr(ctx.at(occurrences(choice.id, ctx.function)[0]).parent, "value", None)
    if not isinstance(choice, ast.IfExp) or not is_pure(choice):
        return None
    calls, assignment = selections.calls_of(ctx, choice)
    if not calls or (assignment and not selections.holds_still(ctx, choice, assignment, calls)):
        return None
    intents: list[Intent] = [DeleteStatement(ctx.span(assignment))] if assignment else []
    test, first, second = map(ctx.keep, (choice.test, choice.body, choice.orelse))
    for call in calls:
        given = ctx.keep_all([*call.args, *call.keywords])
        intents.append(ctx.replace(call, f"{first}({given}) if {test} else {second}({given})"))
    return fix("Call the module in each arm", *intents)


@repair(problems.StaleName, problems.ModuleAsValue)
def rename_loop_variable(ctx: Context) -> Fix | None:
    """A name that an earlier loop left holding a module cannot take anything else."""
    node = ctx.node
    loop = ctx.statement
    if not isinstance(node, ast.Name) or not isinstance(loop, ast.For) or outlives(ctx, loop):
        return None
    if node not in ast.walk(loop.target):
        return None
    name, renames = _own_name(ctx, loop, node)
    return fix(f"Name it `{name}`", ctx.replace(node, name), *renames) if renames else None


def _loop_giving(ctx: Context) -> Loop | None:
    """The loop whose variable is called here."""
    callee = getattr(ctx.node, "func", None)
    return loop_binding(ctx, callee.id) if isinstance(callee, ast.Name) else None


def _limit(ctx: Context, holder: ast.expr, part: ast.Slice, counter: str) -> str | None:
    """The test for a position in a slice, whose bounds are literals."""
    if not container(ctx, holder) or part.step:
        return None
    bounds = []
    for bound in (part.lower, part.upper):
        value = number(bound) if bound else None
        if bound and not isinstance(value, int):
            return None
        from_end = value is not None and value < 0
        bounds.append(f"len({ast.unparse(holder)}) - {abs(value or 0)}" if from_end else value)
    low, high = bounds
    if high is None:
        return None if low is None else f"{counter} >= {low}"
    return f"{low} <= {counter} < {high}" if low else f"{counter} < {high}"


def _own_name(ctx: Context, loop: ast.For, target: ast.Name) -> tuple[str, list[Intent]]:
    """A loop's variable, renamed if it is used outside the loop."""
    inside = [use for part in loop.body for use in occurrences(target.id, part)]
    if len(occurrences(target.id, ctx.function)) == len(inside) + 1:
        return target.id, []
    name = ctx.fresh(target.id)
    return name, [ctx.replace(use, name) for use in inside]


def _backwards(ctx: Context, loop: Loop, holder: ast.expr) -> Fix | None:
    """Count down, and have a method pick each module."""
    target, counter = loop.target, ctx.fresh("i")
    if not isinstance(target, ast.Name) or not container(ctx, holder):
        return None
    uses = [use for part in body_of(ctx, loop) for use in occurrences(target.id, part)]
    made = selections.route_item(ctx, uses, holder, counter)
    if not made:
        return None
    countdown = ctx.replace(loop.iter, f"range(len({ctx.keep(holder)}) - 1, -1, -1)")
    return fix("Count down, and pick each module", ctx.replace(target, counter), countdown, *made)
