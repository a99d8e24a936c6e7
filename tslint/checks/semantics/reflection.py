"""`isinstance`, `hasattr` and `getattr`, which the compiler answers from its own types."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, finder, rule
from tslint.checks.semantics import evidence
from tslint.infer import differences, types
from tslint.infer.differences import HiddenAttribute
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Form, Submodule, Typed
from tslint.infer.tensors.results import LEGACY_DTYPES
from tslint.syntax.nodes import items_of, last_name
from tslint.syntax.scopes import dotted_name

_TENSOR_CLASSES = {"Parameter", "Buffer", "Variable", *LEGACY_DTYPES}


def _calls(compiled: Compiled, *names: str) -> Iterator[ast.Call]:
    for node in compiled.nodes(ast.Call):
        form = compiled.values.get(node.func)
        if type(form) is Form and form.name in names and len(node.args) > 1:
            yield node


@rule("TS843", "static-isinstance", "warning", on=Compiled)
def static_isinstance(compiled: Compiled) -> Iterator[Finding]:
    for node in _calls(compiled, "isinstance"):
        subject, asked = node.args[:2]
        classes, source = items_of(asked), compiled.site.source
        names = {(dotted_name(e, source) or last_name(e) or "").rpartition(".")[2] for e in classes}
        if told := _difference(compiled, node, subject, names):
            yield told._replace(at=compiled.site.at(node))


def _difference(
    compiled: Compiled, node: ast.Call, subject: ast.expr, names: set[str]
) -> Finding | None:
    typed = compiled.typed(subject)
    found, at = typed.type if typed else types.UNKNOWN, compiled.site.at(node)
    if types.BOOL in found.members and "int" in names and "bool" not in names:
        message = "In Python a bool is an int; when scripted, it is not"
        return Finding(message, "Name `bool` too", record=differences.StaticIsinstance(at, "bool"))
    if (
        typed
        and types.TENSOR in found.members
        and names & _TENSOR_CLASSES
        and "Tensor" not in names
    ):
        held = typed.origin and typed.origin.held
        if held == eager.Tensor("parameter") and "Parameter" in names:
            return None
        message = "When scripted, the kinds of tensor cannot be told apart, so the answer is fixed"
        record = differences.StaticIsinstance(at, None) if found == types.TENSOR else None
        return Finding(message, "Test its `dtype`, `device` or `requires_grad`", record=record)
    if len(names & {"list", "tuple"}) == 1:
        kind = evidence.sequence_kind(compiled, subject)
        if kind and kind.__name__ != found.kind.lower():
            message = (
                f"This is a {kind.__name__} in Python, and a {found.kind.lower()} when scripted"
            )
            record = (
                differences.StaticIsinstance(at, found.kind.lower())
                if kind.__name__ in names
                else None
            )
            return Finding(message, "Test for `(tuple, list)`", record=record)
    owner = compiled.receiver and compiled.receiver.definition
    is_module = isinstance(compiled.values.get(subject), Submodule)
    if (
        is_module
        and isinstance(owner, ModuleType)
        and any(_has_several_types(owner, name) for name in names)
    ):
        message = "When scripted, this is true for only one configuration of the module's class"
        return Finding(message, "Decide it in `__init__`, or test for an attribute")
    return None


def _has_several_types(owner: ModuleType, name: str) -> bool:
    """Each subclass, and each set of constants, makes a compiled type of its own."""
    kinds = set()
    for unit, _ in owner.closure():
        ancestry = getattr(unit.cls, "mro", [unit.cls]) if isinstance(unit, ModuleType) else []
        named = (getattr(each, "name", "").rpartition(".")[2] for each in ancestry)
        if isinstance(unit, ModuleType) and name != "Module" and name in named:
            if unit.name != name:
                return True
            given = unit.instance.layer.arguments if unit.instance.layer else {}
            kinds.add(tuple((k, v.value) for k, v in given.items() if isinstance(v, eager.Const)))
    return len(kinds) > 1


@finder
def hidden_attributes(compiled: Compiled) -> Iterator[HiddenAttribute]:
    for node in _calls(compiled, "hasattr", "getattr"):
        owner, name = compiled.values.get(node.args[0]), getattr(node.args[1], "value", None)
        answer, default = compiled.typed(node), compiled.values.get(node.args[-1])
        is_missed = default if len(node.args) == 3 else answer and answer.constant is False
        is_plain_getattr = len(node.args) == 2 and getattr(node.func, "id", "") == "getattr"
        if not isinstance(owner, Submodule) or not isinstance(name, str):
            continue
        if not is_missed or is_plain_getattr:
            continue
        site, cls = compiled.site.at(node), owner.module_type.cls
        if member := owner.module_type.members.get(name):
            yield HiddenAttribute(site, name, member.slot.site, None, member.slot.value)
        elif isinstance(cls, eager.Class) and (value := lineage.find(cls, name)):
            is_default = (
                isinstance(value, eager.Const)
                and len(node.args) == 3
                and (isinstance(default, Typed) and default.constant == value.value)
            )
            if not is_default:
                home = next(
                    e for e in cls.mro if isinstance(e, eager.Class) and name in e.variables
                )
                yield HiddenAttribute(site, name, home.site, home, value)


@rule("TS844", "hidden-attribute", "warning")
def hidden_attribute(problem: HiddenAttribute) -> Finding:
    reason = "belongs to the class" if problem.cls else "has no TorchScript type"
    return Finding(
        f"`{problem.name}` {reason}, so the scripted module behaves as if it were not there",
        "Declare it `Final`" if problem.cls else "Give it a type, or test a flag instead",
        ((f"`{problem.name}` is set", problem.defined),),
    )
