"""What keeps one of torch's own layers from compiling: the layer itself, or its arguments."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tslint.infer import problems
from tslint.infer.problems import Problem
from tslint.infer.python import layers, lineage
from tslint.infer.python import values as eager
from tslint.infer.script import members, signatures

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler
    from tslint.infer.script.module_types import Declarations, ModuleType

# The sizes that become constants of an inner `Linear`, which the tables do not follow.
_HANDED_ON = {
    "MultiheadAttention": ("embed_dim",),
    **dict.fromkeys(
        ("TransformerEncoderLayer", "TransformerDecoderLayer"), ("d_model", "dim_feedforward")
    ),
}


# Its `forward` has a branch that reads every submodule without going through a method.
_HAS_FAST_PATH = "torch.nn.TransformerEncoderLayer"


def check(compiler: Compiler, module_type: ModuleType, declared: Declarations) -> Iterator[Problem]:
    layer = module_type.instance.layer
    if layer is None:
        return
    details = layer.details
    name = details.name.rpartition(".")[2]
    yield from _numpy_constants(module_type, layer, name, declared)
    if name.startswith("Lazy"):
        if not module_type.instance.called:
            yield problems.UnscriptableLayer(layer.site, name, lazy=True)
        return
    if lineage.find(module_type.cls, "forward"):
        return
    if details.reason and details.sample is not None:
        yield problems.UnscriptableLayer(layer.site, name, lazy=False)
        return
    yield from _rejected_arguments(module_type, layer)
    yield from _called_functions(compiler, module_type, layer)
    yield from _inherited_uses(compiler, module_type, layer)


def _inherited_uses(
    compiler: Compiler, module_type: ModuleType, layer: eager.Layer
) -> Iterator[Problem]:
    """torch's `forward` is compiled with the methods and the attributes of the subclass."""
    details = layer.details
    forward = details.methods.get("forward")
    if not forward or "forward" in module_type.members:
        return
    own = {name: lineage.find(module_type.cls, name) for name in sorted(forward.reads)}
    # The table does not say whether `forward` uses a name itself or through a replaced method.
    replaced = (details.methods[name] for name in own if own[name] and name in details.methods)
    unsure = frozenset().union(*(method.reads for method in replaced))
    deleted = dict(layer.deleted)
    for name, method in own.items():
        member = module_type.members.get(name)
        if name in unsure and not (details.name == _HAS_FAST_PATH and name in details.attributes):
            continue
        if isinstance(method, eager.Function) and name in details.methods and not member:
            for compiled in (
                () if method.marks else members.compile_method(compiler, method, module_type.type)
            ):
                module_type.reaches[compiled] = layer.site
        elif name in deleted and not (member or method or module_type.instance.open):
            yield problems.InheritedRead(deleted[name], module_type, name, details.name)


def _numpy_constants(
    module_type: ModuleType, layer: eager.Layer, name: str, declared: Declarations
) -> Iterator[Problem]:
    details = layer.details
    for parameter, value in layer.arguments.items():
        if not _has_numpy_number(value):
            continue
        copies = {a.copies: n for n, a in details.attributes.items() if a.kind == "constant"}
        attribute = copies.get(parameter) or parameter
        is_kept = attribute not in module_type.members and not _becomes_float(layer, parameter)
        if (attribute in declared.constants and is_kept) or parameter in _HANDED_ON.get(name, ()):
            yield problems.InvalidConstant(layer.site, name, attribute, value, parameter)


def _has_numpy_number(value: eager.Value) -> bool:
    items = value.items if isinstance(value, eager.Items) else [value]
    return any(isinstance(item, eager.Foreign) and item.type.startswith("numpy") for item in items)


def _becomes_float(layer: eager.Layer, parameter: str) -> bool:
    """Whether the constructor was seen to convert an int, as `Upsample` does."""
    variant = layer.details.variant(parameter, "int")
    if variant is None or variant.outcome != "scripts":
        return False
    held = variant.attributes.get(parameter, layer.details.attributes.get(parameter))
    return held is not None and held.type == "float"


def _rejected_arguments(module_type: ModuleType, layer: eager.Layer) -> Iterator[Problem]:
    details = layer.details
    for parameter in dict.fromkeys((*layer.arguments, *module_type.instance.attributes)):
        # What is assigned to the layer afterwards counts, not what its constructor got.
        slot = module_type.instance.attributes.get(parameter)
        value = slot.value if slot else layer.arguments[parameter]
        variant = layers.variant_for(details, parameter, value)
        copied = not slot or getattr(details.attributes.get(parameter), "copies", None) == parameter
        is_rejected = variant.outcome == "rejected" if variant else _leaves_size_open(layer, value)
        if is_rejected and copied:
            tried = (v for v in details.variants if v.parameter == parameter)
            accepted = tuple(v.given for v in tried if v.outcome == "scripts")
            yield problems.LayerArgument(
                slot.site if slot else layer.site, layer, parameter, value, accepted
            )


def _leaves_size_open(layer: eager.Layer, value: eager.Value) -> bool:
    """An adaptive pool takes `(None, 1)` in eager mode. The tables try no mixed sequences."""
    items = value.items if isinstance(value, eager.Items) else ()
    return "Adaptive" in layer.details.name and type(None) in map(eager.kind_of, items)


def _called_functions(
    compiler: Compiler, module_type: ModuleType, layer: eager.Layer
) -> Iterator[Problem]:
    """A function that the layer is given is compiled with the layer's `forward`."""
    forward = layer.details.methods.get("forward")
    if not module_type.members or not forward:
        return
    called = module_type.members.keys() & layers.called_attributes(layer)
    # The method or submodule that makes the call may have been replaced.
    if any(
        n in module_type.members or lineage.find(module_type.cls, n) for n in forward.reads - called
    ):
        return
    for name in called:
        member = module_type.members[name]
        held, site = member.slot.value, member.slot.site
        if member.kind == "unconvertible":
            yield problems.UnconvertibleAttribute(site, module_type, name, member.slot)
        elif isinstance(held, eager.Function) and member.kind == "function" and not held.marks:
            for compiled in members.compile_method(compiler, held, None):
                module_type.reaches[compiled] = site
                yield from signatures.none_defaults(compiled.overload)
