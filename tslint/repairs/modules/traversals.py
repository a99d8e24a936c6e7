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
from tslint.repairs.modules import containers, selections
from tslint.repairs.modules.chains import chain, is_sequential
from tslint.repairs.modules.containers import container
from tslint.repairs.modules.loops import Loop, body_of, loop_binding, outlives
from tslint.repairs.spot import Spot, fix, mends
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import number
from tslint.syntax.scopes import occurrences


@mends(problems.ModuleAsValue)
def loop_over_slice(spot: Spot) -> Fix | None:
    """`for layer in self.layers[1:]` goes over all of them, and skips the others."""
    loop = _loop_giving(spot)
    if not loop or outlives(spot, loop):
        return None
    match loop.target, loop.iter:
        case ast.Name(), ast.Subscript(holder, ast.Slice(None, None, step)) if step:
            return _backwards(spot, loop, holder) if number(step) == -1 else None
        case ast.Name() as item, ast.Subscript(holder, ast.Slice() as part):
            counter = spot.fresh("i")
        case ast.Tuple([ast.Name(counter), ast.Name() as item]), ast.Call(
            ast.Name("enumerate"), [ast.Subscript(holder, ast.Slice(None) as part)], []
        ):
            pass
        case _:
            return None
    limit = _limit(spot, holder, part, counter)
    if not limit or not isinstance(loop, ast.For) or containers.jumps(loop):
        return None
    name, renames = _own_name(spot, loop, item)
    return fix(
        "Loop over the whole container, and skip the others",
        spot.replace(loop.target, f"{counter}, {name}"),
        spot.replace(loop.iter, f"enumerate({spot.keep(holder)})"),
        Wrap(spot.stretch(loop.body), f"if {limit}:"),
        *renames,
    )


@mends(problems.ArgumentType, problems.PythonOnlyCall, problems.NotIterable)
def loop_backwards(spot: Spot) -> Fix | None:
    call = spot.node if isinstance(spot.node, ast.Call) else spot.parent
    match call:
        case ast.Call(ast.Name("reversed"), [holder]):
            loop = spot.at(call).parent
            if isinstance(loop, Loop) and loop.iter is call and not outlives(spot, loop):
                return _backwards(spot, loop, holder)
    return None


@mends(problems.ModuleAsValue)
def run_slice(spot: Spot) -> Fix | None:
    """`y = self.features[:4](x)` runs those layers one after another."""
    match spot.node:
        case ast.Call(ast.Subscript(holder, ast.Slice() as part), [given], []) as call:
            counter = spot.fresh("i")
            limit = _limit(spot, holder, part, counter)
            if limit and is_sequential(spot, holder):
                made = chain(spot, call, given, spot.keep(holder), (counter, limit))
                return fix("Run the layers one by one", *made) if made else None
    return None


@mends(problems.ModuleAsValue)
def unpack_by_index(spot: Spot) -> Fix | None:
    match spot.statement:
        case ast.Assign([ast.Tuple(targets) | ast.List(targets)], holder) as statement if (
            holder is spot.node and all(isinstance(each, ast.Name) for each in targets)
        ):
            shape = container(spot, holder)
            if shape and shape.container != "ModuleDict":
                code = ast.unparse(holder)
                lines = (f"{ast.unparse(t)} = {code}[{i}]" for i, t in enumerate(targets))
                intent = ReplaceStatement(spot.span(statement), "\n".join(lines))
                return fix("Index it with literals", intent)
    return None


@mends(problems.ModuleAsValue, problems.BranchTypes)
def call_in_each_arm(spot: Spot) -> Fix | None:
    """`layer = self.a if test else self.b` and `layer(x)` become a choice between two calls."""
    choice = getattr(spot.node, "func", spot.node)
    if isinstance(choice, ast.Name):
        choice = getattr(spot.at(occurrences(choice.id, spot.function)[0]).parent, "value", None)
    if not isinstance(choice, ast.IfExp) or not is_pure(choice):
        return None
    calls, assignment = selections.calls_of(spot, choice)
    if not calls or (assignment and not selections.holds_still(spot, choice, assignment, calls)):
        return None
    intents: list[Intent] = [DeleteStatement(spot.span(assignment))] if assignment else []
    test, first, second = map(spot.keep, (choice.test, choice.body, choice.orelse))
    for call in calls:
        given = spot.keep_all([*call.args, *call.keywords])
        intents.append(spot.replace(call, f"{first}({given}) if {test} else {second}({given})"))
    return fix("Call the module in each arm", *intents)


@mends(problems.StaleName, problems.ModuleAsValue)
def rename_loop_variable(spot: Spot) -> Fix | None:
    """A name that an earlier loop left holding a module cannot take anything else."""
    node = spot.node
    loop = spot.statement
    if not isinstance(node, ast.Name) or not isinstance(loop, ast.For) or outlives(spot, loop):
        return None
    if node not in ast.walk(loop.target):
        return None
    name, renames = _own_name(spot, loop, node)
    return fix(f"Name it `{name}`", spot.replace(node, name), *renames) if renames else None


def _loop_giving(spot: Spot) -> Loop | None:
    """The loop whose variable is called here."""
    callee = getattr(spot.node, "func", None)
    return loop_binding(spot, callee.id) if isinstance(callee, ast.Name) else None


def _limit(spot: Spot, holder: ast.expr, part: ast.Slice, counter: str) -> str | None:
    """The test for a position in a slice, whose bounds are literals."""
    if not container(spot, holder) or part.step:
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


def _own_name(spot: Spot, loop: ast.For, target: ast.Name) -> tuple[str, list[Intent]]:
    """A loop's variable, renamed if it is used outside the loop."""
    inside = [use for part in loop.body for use in occurrences(target.id, part)]
    if len(occurrences(target.id, spot.function)) == len(inside) + 1:
        return target.id, []
    name = spot.fresh(target.id)
    return name, [spot.replace(use, name) for use in inside]


def _backwards(spot: Spot, loop: Loop, holder: ast.expr) -> Fix | None:
    """Count down, and have a method pick each module."""
    target, counter = loop.target, spot.fresh("i")
    if not isinstance(target, ast.Name) or not container(spot, holder):
        return None
    uses = [use for part in body_of(spot, loop) for use in occurrences(target.id, part)]
    made = selections.route_item(spot, uses, holder, counter)
    if not made:
        return None
    countdown = spot.replace(loop.iter, f"range(len({spot.keep(holder)}) - 1, -1, -1)")
    return fix("Count down, and pick each module", spot.replace(target, counter), countdown, *made)
