"""What the functions of `torch.nn.utils` hang on a layer, and take off again."""

from __future__ import annotations

from tslint.infer.python import layers
from tslint.infer.python.values import (
    FALSE,
    NONE,
    TENSOR,
    TRUE,
    Arguments,
    External,
    Foreign,
    Hook,
    Instance,
    Slot,
    Unknown,
    Value,
    text_of,
)

PRUNING = "torch.nn.utils.prune"
# The endings of the names under which each keeps the parts of a weight.
_PARTS = {
    "weight_norm": ("_g", "_v"),
    "spectral_norm": ("_orig", "_u", "_v"),
    "prune": ("_orig", "_mask"),
}
_PRUNERS = "identity custom_from_mask l1_unstructured random_unstructured ln_structured".split()


def call(callee: External, arguments: Arguments) -> Value | None:
    """None for a function that does nothing of the kind."""
    library, _, name = callee.name.rpartition(".")
    module = arguments.get(0, "module") or NONE
    if library.endswith(("parametrize", "parametrizations")):
        return _parametrize(name, module, arguments)
    kind = name.removeprefix("remove_")
    if library == PRUNING and (name in _PRUNERS or name in ("remove", "random_structured")):
        kind = "prune"
    if kind not in _PARTS:
        return None
    marker = PRUNING if kind == "prune" else f"{library}.{kind}"
    weight = text_of(arguments.get(1, "name")) or "weight"
    parts = [weight + ending for ending in _PARTS[kind]]
    if name.startswith("remove"):
        for each in _meant(module):
            each.hooks = tuple(h for h in each.hooks if getattr(h.function, "type", "") != marker)
            for part in parts:
                each.attributes.pop(part, None)
    elif isinstance(module, Instance):
        module.hooks += (Hook(Foreign(marker), arguments.site, "pre"),)
        module.attributes.update(dict.fromkeys(parts, Slot(TENSOR, arguments.site, "parameter")))
    return module


def _parametrize(name: str, module: Value, arguments: Arguments) -> Value | None:
    if name == "remove_parametrizations":
        for each in _meant(module):
            each.parametrizations = ()
    elif not isinstance(module, Instance):
        return None
    elif name == "is_parametrized":
        is_sure = len(arguments.positional) == 1 and not arguments.keywords
        return FALSE if not module.parametrizations else TRUE if is_sure else Unknown("state", bool)
    elif name == "type_before_parametrizations":
        return module.cls
    elif name in ("register_parametrization", "weight_norm", "spectral_norm", "orthogonal"):
        module.parametrizations += ((name, arguments.site),)
        module.attributes["parametrizations"] = Slot(Unknown("state"), arguments.site)
    else:
        return None
    return module


def _meant(module: Value) -> list[Instance]:
    """The modules that a value may be."""
    if isinstance(module, Unknown):
        return layers.descendants(*module.among)
    return [module] if isinstance(module, Instance) else []
