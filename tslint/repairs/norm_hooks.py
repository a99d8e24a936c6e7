"""`weight_norm` and `spectral_norm`, whose hooks are objects that cannot be compiled.

Dropping a hook would keep a stale weight, and torch's parametrizations rename checkpoint keys.
So when the module is scripted, each hook gives way to a function that does the same.
"""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script import members
from tslint.infer.script.module_types import ModuleType
from tslint.intents import Intent
from tslint.project.index import is_spelled
from tslint.repairs.building import fix, together
from tslint.repairs.classes.hierarchy import Hierarchy
from tslint.repairs.classes.methods import on_scripting
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.stand_ins import stand_in
from tslint.repairs.registry import repair
from tslint.repairs.unroll.containers import submodules

_SWAP = '''

def _make_{name}_scriptable(module):
    """TorchScript cannot compile the hook of `{name}`, so swap in one that does the same."""
    for layer in module.modules():
        for key, hook in layer._forward_pre_hooks.items():
            if type(hook).__name__ == "{hook}" and hook.name == "weight":
                layer.{name}_settings = {settings}
                layer._forward_pre_hooks[key] = _{name}_hook
'''
_TRANSPOSED = '''\
def _transposed_forward(self, input):
    return torch.convolution(
        input, self.weight, self.bias, self.stride, self.padding, self.dilation, True,
        self.output_padding, self.groups,
    )


def _drop_output_size(module):
    """No hook compiles for a `forward` with an optional parameter, so leave that out."""
    for layer in module.modules():
        if type(layer).__name__.startswith("ConvTranspose") and layer._forward_pre_hooks:
            layer.forward = _transposed_forward.__get__(layer)
'''
_DEFINITIONS = {
    "weight_norm": """\
def _weight_norm_hook(layer, inputs: typing.Tuple[torch.Tensor]) -> None:
    dim = layer.weight_norm_settings
    layer.weight = torch._weight_norm(layer.weight_v, layer.weight_g, dim)
"""
    + _SWAP.format(name="weight_norm", hook="WeightNorm", settings="hook.dim"),
    "spectral_norm": """\
def _spectral_norm_hook(layer, inputs: typing.Tuple[torch.Tensor]) -> None:
    dim, rounds, eps = layer.spectral_norm_settings
    matrix = layer.weight_orig.movedim(dim, 0).flatten(1)
    u, v = layer.weight_u, layer.weight_v
    if layer.training:
        with torch.no_grad():
            for _ in range(rounds):
                v.copy_(torch.nn.functional.normalize(torch.mv(matrix.t(), u), dim=0, eps=eps))
                u.copy_(torch.nn.functional.normalize(torch.mv(matrix, v), dim=0, eps=eps))
    # The next call changes the buffers in place, perhaps before this one's backward pass.
    layer.weight = layer.weight_orig / torch.dot(u.clone(), torch.mv(matrix, v.clone()))
"""
    + _SWAP.format(
        name="spectral_norm",
        hook="SpectralNorm",
        settings="hook.dim, hook.n_power_iterations, float(hook.eps)",
    ),
}


@repair(problems.UnscriptableHook)
def swap_norm_hook(ctx: RepairContext[problems.UnscriptableHook]) -> Fix | None:
    problem = ctx.problem
    if not _norm(problem.hook):
        return None
    layers = {each.unit for each in ctx.sightings}
    roots = (unit for build in ctx.builds for unit in build.unit.reaches)
    module_types = (
        each for root in roots if isinstance(root, ModuleType) for each in _beneath(root, None)
    )
    intents: list[Intent] = []
    holders = dict.fromkeys(holder for module_type, holder in module_types if module_type in layers)
    for holder in holders:
        # One method serves every instance of the class.
        made = holder and _prepare([h for h in holders if h and h.cls is holder.cls], ctx)
        if not made:
            return None
        intents += made
    inner = (each for holder in holders if holder for each, _ in _beneath(holder, None))
    is_narrowed = any(_is_transposed(each) and each.instance.hooks for each in inner)
    assuming = "once scripted, a transposed convolution gets only a batch, with no `output_size`"
    # torch looks for its own hook, which scripting has then taken off the eager module too.
    remover = f"remove_{_norm(problem.hook)}"
    is_removed = is_spelled(remover, ctx.source, ctx.project)
    too_late = f"`{remover}` is not called on a module once it has been scripted"
    return fix(
        "Swap in a hook that compiles when it is scripted",
        *dict.fromkeys(intents),
        assuming=together(assuming if is_narrowed else None, too_late if is_removed else None),
    )


def _norm(hook: eager.Hook) -> str | None:
    """Which of the two made a hook, if it is for the weight."""
    name = getattr(hook.function, "type", "").removeprefix("torch.nn.utils.")
    match hook.site.node:
        case ast.Call(args=[_], keywords=keywords) if name in _DEFINITIONS:
            named = (each.value for each in keywords if each.arg in ("name", None))
            return name if all(getattr(each, "value", "") == "weight" for each in named) else None
    return None


def _beneath(
    module_type: ModuleType, holder: ModuleType | None
) -> Iterator[tuple[ModuleType, ModuleType | None]]:
    """Each module, with the nearest one around it that is of the user's own class."""
    holder = module_type if isinstance(module_type.cls, eager.Class) else holder
    yield module_type, holder
    for child in dict.fromkeys(submodules(module_type)):
        yield from _beneath(child, holder)


def _prepare(holders: list[ModuleType], ctx: Context) -> list[Intent] | None:
    cls = holders[0].cls
    if not isinstance(cls, eager.Class):
        return None
    layers = (layer for holder in holders for layer, _ in _beneath(holder, None))
    hooked = ((layer, hook) for layer in layers for hook in layer.instance.hooks)
    normed = [(e, _norm(hook)) for e, hook in hooked if type(hook.function) is eager.Foreign]
    if not all(name and (_is_transposed(e) or _takes_one_tensor(e, ctx)) for e, name in normed):
        return None
    names = sorted({name for _, name in normed if name})
    helpers = {f"_make_{name}_scriptable": _DEFINITIONS[name] for name in names}
    if any(_is_transposed(layer) for layer, _ in normed):
        helpers["_drop_output_size"] = _TRANSPOSED
    home = ctx.at(cls.node, cls.site.source)
    added = [stand_in(home, name, code) for name, code in helpers.items()]
    calls = on_scripting(Hierarchy(cls, ctx.project), *(f"{name}(self)" for name, _ in added))
    return calls and [*calls, *(intent for _, definition in added for intent in definition)]


def _is_transposed(layer: ModuleType) -> bool:
    return layer.cls.name.startswith("torch.nn.ConvTranspose")


def _takes_one_tensor(layer: ModuleType, ctx: Context) -> bool:
    overloads = members.forward_overloads(ctx.compiler, layer) or ()
    return [[formal.type for formal in each.formals] for each in overloads] == [[types.TENSOR]]
