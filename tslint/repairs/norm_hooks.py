"""`weight_norm` and `spectral_norm`, whose hooks are objects that cannot be compiled.

Dropping a hook would keep a stale weight, and torch's parametrizations rename checkpoint keys.
So when the module is scripted, each hook gives way to a function that does the same. So does the
parametrization `weight_norm`, which scripted code cannot run.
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
from tslint.syntax.sites import Site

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
_PARAMETRIZED = '''\
def _parametrization_hook(layer, inputs: typing.Tuple[torch.Tensor]) -> None:
    parts = layer.parametrizations["weight"]
    layer.weight = torch._weight_norm(parts.original1, parts.original0, layer.weight_norm_dim)


def _make_parametrizations_scriptable(module):
    """TorchScript cannot run the parametrization `weight_norm`, so let a hook do the same."""
    parametrize = torch.nn.utils.parametrize
    for layer in module.modules():
        if parametrize.is_parametrized(layer) and "weight" not in vars(layer):
            steps = [(k, type(e).__name__) for k, v in layer.parametrizations.items() for e in v]
            if steps == [("weight", "_WeightNorm")]:
                weight = layer.weight.detach()
                layer.__class__ = parametrize.type_before_parametrizations(layer)
                layer.weight, layer.weight_norm_dim = weight, layer.parametrizations.weight[0].dim
                layer.register_forward_pre_hook(_parametrization_hook)
'''
_DEFINITIONS = {
    "parametrizations": _PARAMETRIZED,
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
    if not (name := _norm(ctx.problem.hook)):
        return None
    # torch looks for its own hook, which scripting has then taken off the eager module too.
    is_removed = is_spelled(f"remove_{name}", ctx.source, ctx.project)
    too_late = f"`remove_{name}` is not called on a module once it has been scripted"
    return _swap(ctx, too_late if is_removed else None)


@repair(problems.Parametrized)
def swap_parametrization(ctx: RepairContext[problems.Parametrized]) -> Fix | None:
    if not _is_weight_norm(ctx.problem.function, ctx.problem.at):
        return None
    return _swap(ctx, "after scripting the layer is only called, and keeps its parametrization")


def _swap(ctx: Context, assuming: str | None) -> Fix | None:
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
    is_narrowed = any(_is_transposed(each) and any(_norms_on(each)) for each in inner)
    narrowed = "once scripted, a transposed convolution gets only a batch, with no `output_size`"
    return fix(
        "Swap in a hook that compiles when it is scripted",
        *dict.fromkeys(intents),
        assuming=together(narrowed if is_narrowed else None, assuming),
    )


def _norms_on(layer: ModuleType) -> Iterator[str | None]:
    """The key in `_DEFINITIONS` of each thing that torch has hung on it, or None if it has none."""
    instance = layer.instance
    yield from (_norm(hook) for hook in instance.hooks if type(hook.function) is eager.Foreign)
    for function, call in instance.parametrizations:
        is_alone = len(instance.parametrizations) == 1
        yield "parametrizations" if is_alone and _is_weight_norm(function, call) else None


def _is_weight_norm(function: str, call: Site) -> bool:
    return function == "weight_norm" and _is_for_weight(call)


def _norm(hook: eager.Hook) -> str | None:
    """Which of the two made a hook, if it is for the weight."""
    name = getattr(hook.function, "type", "").removeprefix("torch.nn.utils.")
    return name if name in ("weight_norm", "spectral_norm") and _is_for_weight(hook.site) else None


def _is_for_weight(call: Site) -> bool:
    match call.node:
        case ast.Call(args=[_], keywords=keywords):
            named = (each.value for each in keywords if each.arg in ("name", None))
            return all(getattr(each, "value", "") == "weight" for each in named)
    return False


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
    normed = [(layer, name) for layer in layers for name in _norms_on(layer)]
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
