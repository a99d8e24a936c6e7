"""Repairs for what the compiler leaves out: decorators, and methods that nothing calls."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import differences, problems, types
from tslint.infer.python import values as eager
from tslint.intents import AddDecorator, RemoveDecorator, Wrap, ref
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import Idiom, idioms
from tslint.repairs.registry import repair
from tslint.syntax.nodes import argument_values, keyword, walk, without_docstring
from tslint.syntax.uses import receiving_call

_IN_ONE_PROCESS = {
    "torch.distributed.is_available() and torch.distributed.is_initialized()": False,
    "torch.distributed.is_available()": True,
    "torch.distributed.is_initialized()": False,
    "torch.distributed.get_world_size()": 1,
    "torch.distributed.get_rank()": 0,
}


@repair(differences.DroppedDecorator, problems.HiddenGlobal)
def decorator_to_block(ctx: Context) -> Fix | None:
    decorator, function = ctx.node, ctx.problem.function.original.node
    if not isinstance(decorator, ast.expr) or not isinstance(function, ast.FunctionDef):
        return None
    body = without_docstring(function)
    # An inner decorator's own work, and a generator's pauses, lie outside a block.
    is_generator = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in walk(function))
    if not body or function.decorator_list[-1] is not decorator or is_generator:
        return None
    call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
    name, given, assuming = ctx.dotted(call.func), argument_values(call), None
    if name == "torch.no_grad":
        manager = f"{ast.unparse(call.func)}()"
    elif name == "torch.inference_mode" and not given:
        manager = f"{ref('torch.no_grad')}()"
        assuming = "ordinary tensors serve in place of inference tensors"
    elif name.startswith("torch.") and name.endswith(".autocast"):
        # In the body, any other name could be a parameter, or a global that the compiler refuses.
        if not all(isinstance(e, ast.Constant) or ctx.dotted(e)[:6] == "torch." for e in given):
            return None
        manager = ctx.text(decorator, {})
    else:
        return None
    if "script" in ctx.problem.function.marks:
        assuming = "the decorator is meant to take effect"
    intents = RemoveDecorator(ctx.span(decorator)), Wrap(ctx.stretch(body), f"with {manager}:")
    return fix("Use a `with` block", *intents, assuming=assuming)


@repair(problems.PythonCallAtSave)
def remove_cache(ctx: RepairContext[problems.PythonCallAtSave]) -> Fix | None:
    cached = ctx.problem.callee
    if ctx.problem.reason != "cached" or not isinstance(cached, eager.Function):
        return None
    site = cached.original.site
    match getattr(site.node, "decorator_list", None):
        case [only] if ctx.project.owns(site.source.path):
            assuming = (
                f"`{cached.name}` may be worked out anew for each call, and nothing uses its cache"
            )
            return fix("Remove the cache", RemoveDecorator(site.at(only).span), assuming=assuming)
    return None


@repair(differences.UnexportedMethod)
def export_method(ctx: RepairContext[differences.UnexportedMethod]) -> Fix | None:
    intent = AddDecorator(ctx.site.span, ref("torch.jit.export"))
    is_own = ctx.project.owns(ctx.source.path)
    return fix(f"Export `{getattr(ctx.node, 'name', '')}`", intent) if is_own else None


idioms(
    problems.UnsupportedFunction,
    *(
        Idiom(
            "Ask only in eager mode",
            query,
            f"{alone} if torch.jit.is_scripting() else {query}",
            "the scripted model runs in one process",
        )
        for query, alone in _IN_ONE_PROCESS.items()
    ),
)


@repair(differences.RuntimeAutocast)
def name_the_device(ctx: RepairContext[differences.RuntimeAutocast]) -> Fix | None:
    """`autocast(x.device.type, enabled=False)` only has to undo the autocast that is on."""
    call, node = receiving_call(ctx.site), ctx.node
    enabled = call and keyword(call, "enabled")
    if not enabled or getattr(enabled.value, "value", None) is not False:
        return None
    if not isinstance(node, ast.expr) or ctx.problem.value.type != types.STR:
        return None
    change = ctx.replace(node, f'"cuda" if {SCRIPTING} else {ctx.keep(node)}')
    assuming = "the scripted model runs under no autocast but CUDA's"
    return fix("Name the device when scripting", change, assuming=assuming)
