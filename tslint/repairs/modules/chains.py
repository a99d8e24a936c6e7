"""What a `Sequential` does when it is called, written as a loop."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import InsertBefore, Intent, ReplaceStatement
from tslint.repairs.effects import can_hoist
from tslint.repairs.modules.containers import container
from tslint.repairs.spot import Spot, fix, mends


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
