"""What a `Sequential` does when it is called, written as a loop."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import InsertBefore, Intent, ReplaceStatement, ref
from tslint.repairs.building import fix
from tslint.repairs.classes.constructors import assigned_values
from tslint.repairs.classes.hierarchy import hierarchy_at, is_write, module_type_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.reach import reached
from tslint.repairs.registry import repair
from tslint.repairs.unroll.containers import container, free_name
from tslint.syntax.effects import can_hoist, changes_in_place, is_pure
from tslint.syntax.nodes import own_attribute
from tslint.syntax.sites import Site
from tslint.syntax.uses import is_looped_over


@repair(problems.SequentialInput)
def loop_over_sequential(ctx: RepairContext[problems.SequentialInput]) -> Fix | None:
    """In a loop each layer takes its own type, where `Sequential.forward` takes only a tensor."""
    match ctx.node:
        case ast.Call(holder, [given], []) as call if is_sequential(ctx, holder):
            is_hooked = ctx.problem.module_type.instance.hooks
            made = None if is_hooked else chain(ctx, call, given, ctx.keep(holder))
            assuming = "no hook is registered on the `Sequential` itself"
            return fix("Run the layers one by one", *made, assuming=assuming) if made else None
    return None


@repair(problems.ModuleAsValue, problems.UnsupportedIndex)
def run_slice(ctx: Context) -> Fix | None:
    """`y = self.features[:4](x)` becomes a loop over the slice, which is mended in its turn."""
    match ctx.call_of(ctx.node) or ctx.node:
        case ast.Call(ast.Subscript(holder, ast.Slice()) as part, [given], []) as call:
            if is_sequential(ctx, holder) and is_pure(part) and not changes_in_place(given):
                made = chain(ctx, call, given, ctx.keep(part))
                assuming = _unless_subclassed(ctx, holder)
                return fix("Run the layers one by one", *made, assuming=assuming) if made else None
    return None


@repair(problems.SequentialInput)
def hold_in_a_list(ctx: RepairContext[problems.SequentialInput]) -> Fix | None:
    """A `Sequential` has its `forward` compiled even if nothing calls it. A list has none."""
    site = ctx.problem.module_type.instance.site
    ctx = ctx.at(site.node, site.source)
    holders = filter(None, map(module_type_of, reached(ctx)))
    module_type = next((each for each in holders if ctx.problem.module_type in each.reaches), None)
    classes = module_type and hierarchy_at(site, module_type, ctx.project)
    match ctx.node, ctx.parent:
        case ast.Call(args=layers, keywords=[]) as call, ast.Assign([target]) if classes:
            name = own_attribute(target)
        case _:
            return None
    # Layers that have names, as from an `OrderedDict`, would get other keys in the `state_dict`.
    keys = list(ctx.problem.module_type.items())
    if not name or not ctx.is_call(call, "torch.nn.Sequential") or not all(map(str.isdigit, keys)):
        return None
    if not ctx.problem.layer or not all(map(_is_traversal, classes.uses(name))):
        return None
    match layers:
        case [ast.Starred(listed)]:
            given = ctx.keep(listed)
        case _:
            given = f"[{ctx.keep_all(layers)}]"
    code = f"{ref('torch.nn.ModuleList')}({given})"
    assuming = f"no other code calls `{name}` itself"
    return fix("Make it a `ModuleList`", ctx.replace(call, code), assuming=assuming)


def _unless_subclassed(ctx: Context, holder: ast.expr) -> str | None:
    """A slice has the class of the whole, which may have its own `forward` in another instance."""
    if {each.called for each in assigned_values(ctx, holder)} == {"torch.nn.Sequential"}:
        return None
    return f"`{ctx.site.at(holder).text}` is always a plain `Sequential`"


def _is_traversal(use: Site) -> bool:
    return is_write(use) or is_looped_over(use)


def is_sequential(ctx: Context, node: ast.expr) -> bool:
    """Whether it is torch's own class: a subclass, and its slices, may do something else."""
    module_type = container(ctx, node)
    return module_type is not None and module_type.cls.name == "torch.nn.Sequential"


def chain(ctx: Context, call: ast.Call, given: ast.expr, layers: str) -> list[Intent] | None:
    """Replace a call by a loop over some layers."""
    statement = ctx.at(call).statement
    if not can_hoist(call, ctx.source):
        return None
    match statement:
        case ast.Assign([ast.Name(name)], value) if value is call and _may_hold(ctx, name, given):
            is_whole = True
        case _:
            name, is_whole = free_name(ctx.function, "output", "out", "hidden"), False
    layer = free_name(ctx.function, "layer", "module", "step")
    lines = [] if getattr(given, "id", "") == name else [f"{name} = {ctx.keep(given)}"]
    lines += [f"for {layer} in {layers}:", f"    {name} = {layer}({name})"]
    if is_whole:
        return [ReplaceStatement(ctx.span(statement), "\n".join(lines))]
    return [InsertBefore(ctx.span(statement), "\n".join(lines)), ctx.replace(call, name)]


def _may_hold(ctx: Context, name: str, given: ast.expr) -> bool:
    """Inside a block, a variable cannot take the input's type on the way to the result's."""
    is_outermost = ctx.at(given).statement in ctx.function.body
    return is_outermost or getattr(given, "id", "") == name or ctx.type_of(given) == types.TENSOR
