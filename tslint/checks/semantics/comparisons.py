"""Tests whose answer depends on Python's objects and classes, which compiled code does not have."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import evidence, flow
from tslint.infer import differences, types
from tslint.infer.script.units import Compiled


@rule("TS841", "identity-test", "warning", on=ast.Compare)
def identity_test(node: ast.Compare, compiled: Compiled) -> Iterator[Finding]:
    if len(node.ops) > 1 or not isinstance(node.ops[0], ast.Is | ast.IsNot):
        return
    left, right = node.left, node.comparators[0]
    first, second = compiled.type_of(left).present, compiled.type_of(right).present
    if first == types.TENSOR and second == types.NONE and _is_gradient(compiled, left):
        yield Finding(
            "When scripted, a missing `grad` is an undefined tensor, which is not None",
            "Test for the gradient in Python, and pass the answer in",
            at=compiled.site.at(node),
        )
    elif first.kind == second.kind and first.kind in ("enum", "str"):
        sign = "==" if isinstance(node.ops[0], ast.Is) else "!="
        yield Finding(
            f"When scripted, equal {'strings' if first == types.STR else 'enum members'} are"
            " different objects",
            f"Compare with `{sign}`",
            at=compiled.site.at(node),
            record=differences.IdentityTest(compiled.site.at(node)),
        )


def _is_gradient(compiled: Compiled, node: ast.expr) -> bool:
    if all(each.attr != "grad" for each in compiled.nodes(ast.Attribute)):
        return False
    return any(
        isinstance(each, ast.Attribute)
        and each.attr == "grad"
        and compiled.type_of(each.value) == types.TENSOR
        for each in flow.sources(compiled, node)
    )


@rule("TS842", "mixed-comparison", "warning", on=ast.Compare)
def mixed_comparison(node: ast.Compare, compiled: Compiled) -> Iterator[Finding]:
    call = compiled.calls.get(node)
    if not call or not call.match or call.callee not in ("==", "!="):
        return
    found = {each.value.type.kind for each in call.arguments}
    if found == {"Device", "str"}:
        yield Finding(
            "In Python a device never equals a string; when scripted, it can",
            "Compare its `type` with the string",
            at=call.site,
        )
    elif found <= {"List", "Tuple"}:
        kinds = {evidence.sequence_kind(compiled, each.node) for each in call.arguments}
        if kinds == {list, tuple}:
            yield Finding(
                "In Python a list never equals a tuple or a shape; when scripted, it can",
                "Make both sides lists, or both tuples",
                at=call.site,
            )
