"""Listing submodules, which Python does without repeating any."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.infer.python import layers, lineage
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Form, Submodule


@rule("TS866", "repeated-submodule", "warning", on=ast.Call)
def repeated_submodule(node: ast.Call, compiled: Compiled) -> Iterator[Finding]:
    match compiled.values.get(node.func):
        case Form("children" | "named_children", Submodule(owner)):
            holders = [owner.instance]
        case Form("modules" | "named_modules", Submodule(owner)):
            holders = layers.descendants(owner.instance)
        case _:
            return
    seen: set[eager.Instance] = set()
    for name, slot in (pair for each in holders for pair in lineage.contents(each).items()):
        if not isinstance(slot.value, eager.Instance):
            continue
        if slot.value in seen:
            yield Finding(
                f"`{name}` is a submodule under two names. Python lists it once, and the compiler"
                " twice",
                "Name the submodules one by one, or loop over a `ModuleList`",
                (("it gets its second name", slot.site),),
                compiled.site.at(node),
            )
            return
        seen.add(slot.value)
