"""What a `Sequential` does when it is called, written as a loop."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import InsertBefore, Intent, ReplaceStatement, ref
from tslint.repairs.modules.containers import container
from tslint.repairs.modules.conversions import is_looped_over
from tslint.repairs.modules.families import is_write, keeper_of, own_attribute, shape_of
from tslint.repairs.modules.reach import reached
from tslint.repairs.spot import Spot, fix, mends
from tslint.repairs.uses import Use
from tslint.syntax.effects import can_hoist


@mends(problems.SequentialInput)
def loop_over_sequential(spot: Spot) -> Fix | None:
    """In a loop each layer takes its own type, where `Sequential.forward` takes only a tensor."""
    match spot.node:
        case ast.Call(holder, [given], []) as call if is_sequential(spot, holder):
            made = (
                None
                if spot.problem.shape.instance.hooks
                else chain(spot, call, given, spot.keep(holder))
            )
            assuming = "no hook is registered on the `Sequential` itself"
            return fix("Run the layers one by one", *made, assuming=assuming) if made else None
    return None


@mends(problems.SequentialInput)
def hold_in_a_list(spot: Spot) -> Fix | None:
    """A `Sequential` has its `forward` compiled even if nothing calls it. A list has none."""
    site = spot.problem.shape.instance.site
    spot = spot._replace(source=site.source, node=site.node)
    holders = (unit for unit in reached(spot.case) if shape_of(unit))
    shape = next((s for s in map(shape_of, holders) if s and spot.problem.shape in s.reaches), None)
    family = shape and keeper_of(site, shape, spot.project)
    match spot.node, spot.parent:
        case ast.Call(args=layers, keywords=[]) as call, ast.Assign([target]) if family:
            name = own_attribute(target)
        case _:
            return None
    # Layers that have names, as from an `OrderedDict`, would get other keys in the `state_dict`.
    keys = list(spot.problem.shape.items())
    if not name or not spot.is_call(call, "torch.nn.Sequential") or not all(map(str.isdigit, keys)):
        return None
    if not spot.problem.layer or not all(map(_is_traversal, family.uses(name))):
        return None
    is_listed = len(layers) == 1 and isinstance(layers[0], ast.Starred)
    given = (
        spot.keep(getattr(layers[0], "value", call)) if is_listed else f"[{spot.keep_all(layers)}]"
    )
    code = f"{ref('torch.nn.ModuleList')}({given})"
    assuming = f"no other code calls `{name}` itself"
    return fix("Make it a `ModuleList`", spot.replace(call, code), assuming=assuming)


def _is_traversal(use: Use) -> bool:
    return is_write(use) or is_looped_over(use)


def is_sequential(spot: Spot, node: ast.expr) -> bool:
    """Whether it is torch's own class: a subclass, and its slices, may do something else."""
    shape = container(spot, node)
    return shape is not None and shape.cls.name == "torch.nn.Sequential"


def chain(
    spot: Spot, call: ast.Call, given: ast.expr, layers: str, only: tuple[str, str] | None = None
) -> list[Intent] | None:
    """Replace a call by a loop. `only` is a counter, and a test of it for the layers to run."""
    statement = spot.at(call).statement
    if not can_hoist(call, spot.source):
        return None
    match statement:
        case ast.Assign([ast.Name(name)], value) if value is call and _may_hold(spot, name, given):
            is_whole = True
        case _:
            name, is_whole = spot.fresh("output"), False
    layer = spot.fresh("layer")
    lines = [] if getattr(given, "id", "") == name else [f"{name} = {spot.keep(given)}"]
    step = f"{name} = {layer}({name})"
    if only:
        lines += [f"for {only[0]}, {layer} in enumerate({layers}):", f"    if {only[1]}:"]
        lines.append(f"        {step}")
    else:
        lines += [f"for {layer} in {layers}:", f"    {step}"]
    if is_whole:
        return [ReplaceStatement(spot.span(statement), "\n".join(lines))]
    return [InsertBefore(spot.span(statement), "\n".join(lines)), spot.replace(call, name)]


def _may_hold(spot: Spot, name: str, given: ast.expr) -> bool:
    """Inside a block, a variable cannot take the input's type on the way to the result's."""
    is_outermost = spot.at(given).statement in spot.function.body
    return is_outermost or getattr(given, "id", "") == name or spot.type(given) == "Tensor"
