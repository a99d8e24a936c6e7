"""Devices that scripting fixes, or takes for something else."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import evidence, flow
from tslint.infer import types
from tslint.infer.script.units import Compiled


@rule("TS715", "device-index-as-dtype", "warning", on=ast.Call)
def device_index_as_dtype(node: ast.Call, compiled: Compiled) -> Iterator[Finding]:
    call = compiled.calls.get(node)
    given = call.argument("dtype") if call and call.callee == "Tensor.to" else None
    if given and not given.keyword and not given.value.named and _is_index(compiled, given.node):
        yield Finding(
            "When scripted, an int that is given to `to` is a dtype, not the index of a device",
            'Pass a device: `other.device`, or `torch.device("cuda:0")`',
            at=compiled.site.at(given.node),
        )


def _is_index(compiled: Compiled, node: ast.expr) -> bool:
    for source in flow.sources(compiled, node):
        call, typed = compiled.calls.get(source), compiled.typed(source)
        if call and call.symbol == "aten::get_device":
            return True
        if isinstance(source, ast.Attribute) and compiled.type_of(source.value) == types.DEVICE:
            return True
        if typed and typed.named:
            return False
    return type(evidence.constant(compiled, node)) is int


@rule("TS605", "saved-device", "warning", on=Compiled)
def saved_device(compiled: Compiled) -> Iterator[Finding]:
    for call in compiled.calls.values():
        given = call.argument("device") if call.symbol else None
        origin = given and given.value.origin
        if not (given and origin and origin.module_type) or given.value.type == types.NONE:
            continue
        if origin.module_type.holds_tensors():
            yield Finding(
                f"`{origin.name}` is saved as it is, and stays so when the model is moved"
                " or loaded onto another device",
                "Use the `device` of an input, a parameter or a buffer",
                ((f"`{origin.name}` is set", origin.site),),
                compiled.site.at(given.node),
                cause=origin.site,
            )
