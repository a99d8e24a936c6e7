"""State that behaves otherwise when scripted: shared objects, containers, the random generator."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import flow
from tslint.infer import differences
from tslint.infer.python import values as eager
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Argument, Call
from tslint.syntax.guards import leaves
from tslint.syntax.mutators import MUTATING, RESIZING
from tslint.syntax.nodes import is_same, walk
from tslint.syntax.outline import outline
from tslint.syntax.places import place_of

_OPERATORS = {"del": "__delitem__", "+=": "__iadd__", "[]=": "__setitem__"}
_RANDOM = frozenset(
    f"aten::{name}"
    for name in "rand randn randint randperm rand_like randn_like randint_like multinomial normal"
    " bernoulli poisson".split()
)


@rule("TS861", "copied-state", "warning", on=ModuleType)
def copied_state(module_type: ModuleType) -> Iterator[Finding]:
    first: dict[int, tuple[str, eager.Slot]] = {}
    for name, slot in _mutable_slots(
        module_type.instance, nested=isinstance(module_type.cls, eager.Class)
    ):
        earlier, other = first.setdefault(id(slot.value), (name, slot))
        if earlier == name:
            continue
        names = {each.rpartition(".")[2] for each in (name, earlier)}
        if change := _change(module_type, slot.value, names):
            yield Finding(
                f"`{name}` and `{earlier}` are one object in Python; scripting copies it for each",
                "Keep it under one name",
                (("it is changed", change[0].site.at(change[1])), ("it is also kept", other.site)),
                slot.site,
            )


def _mutable_slots(instance: eager.Instance, *, nested: bool) -> Iterator[tuple[str, eager.Slot]]:
    """The lists, dicts and objects of a module; with `nested`, its submodules' lists and dicts."""
    for name, slot in instance.attributes.items():
        value = slot.value
        if isinstance(value, eager.Instance) and isinstance(value.cls, eager.Class):
            yield name, slot
            for inner, held in value.attributes.items() if nested else ():
                if _is_container(held.value):
                    yield f"{name}.{inner}", held
        elif _is_container(value):
            yield name, slot


def _is_container(value: eager.Value) -> bool:
    return type(value) is eager.Entries or (type(value) is eager.Items and value.kind is list)


def _change(
    module_type: ModuleType, value: eager.Value, names: set[str]
) -> tuple[Compiled, ast.AST] | None:
    """Where compiled code changes a shared object."""
    for unit in (unit for unit, _ in module_type.closure() if isinstance(unit, Compiled)):
        if isinstance(value, eager.Instance):
            is_own = unit.receiver and getattr(unit.receiver.definition, "cls", None) is value.cls
            changes = _rebindings(unit) if is_own and unit.function.name != "__init__" else []
        else:
            changed = ((n, changed_by(call, MUTATING)) for n, call in unit.calls.items())
            changes = [
                n for n, a in changed if a and a.value.origin and a.value.origin.name in names
            ]
        if changes:
            return unit, changes[0]
    return None


def _rebindings(unit: Compiled) -> list[ast.AST]:
    """Tensors stay shared, so what is done to them in place is not lost."""
    return [
        each
        for each in unit.statements
        if (isinstance(each, ast.Assign) and isinstance(each.targets[0], ast.Attribute))
        or (
            isinstance(each, ast.AugAssign)
            and isinstance(each.target, ast.Attribute)
            and unit.type_of(each.target).kind not in ("Tensor", "Unknown")
        )
    ]


def changed_by(call: Call, methods: frozenset[str]) -> Argument | None:
    """The list or dict that a call changes, if it is one of these methods."""
    subject = flow.subject_of(call)
    method = _OPERATORS.get(call.callee) or (call.receiver and call.callee.rpartition(".")[2])
    is_change = method in methods and subject and subject.value.type.kind in ("List", "Dict")
    return subject if is_change else None


@rule("TS862", "resized-in-loop", "warning", on=ast.For)
def resized_in_loop(loop: ast.For, compiled: Compiled) -> Iterator[Finding]:
    match loop.iter:
        case ast.Call(ast.Name("enumerate" | "zip"), sequences):
            pass
        case _:
            sequences = [loop.iter]
    lists = {place_of(each) for each in sequences if compiled.type_of(each).kind == "List"} - {None}
    for node in walk(loop) if lists else ():
        call = compiled.calls.get(node)
        subject = call and changed_by(call, RESIZING)
        if (
            call
            and subject
            and place_of(subject.node) in lists
            and not _then_leaves(compiled, node)
        ):
            yield Finding(
                "When scripted, a loop keeps the length that its list had at the start",
                "Loop over a copy, or use `while`",
                (("the loop starts", compiled.site.at(loop)),),
                call.site,
            )


def _then_leaves(compiled: Compiled, node: ast.AST) -> bool:
    tree = outline(compiled.site.source)
    return leaves(block := tree.block(tree.statement(node))) and type(block[-1]) is not ast.Continue


@rule("TS865", "self-extension", "warning", on=Compiled)
def self_extension(compiled: Compiled) -> Iterator[Finding]:
    for call in compiled.calls.values():
        if call.callee not in ("+=", "list.extend") or not call.match:
            continue
        whole, added = (each.node for each in (call.receiver, *call.arguments) if each)
        is_list = compiled.type_of(added).kind == "List"
        if is_list and is_same(whole, added):
            yield Finding(
                "When scripted, a list that is extended by itself gets None for each new item",
                "Extend it by a copy",
                at=call.site,
                record=differences.SelfExtension(call.site.at(added)),
            )


@rule("TS863", "popitem-order", "warning", on=Compiled)
def popitem_order(compiled: Compiled) -> Iterator[Finding]:
    for call in compiled.calls.values():
        if call.callee == "dict.popitem":
            yield Finding(
                "When scripted, `popitem` takes the first item, not the last",
                "Pop the key `list(d.keys())[-1]`",
                at=call.site,
            )


@rule("TS864", "dropped-random-call", "warning", on=Compiled)
def dropped_random_call(compiled: Compiled) -> Iterator[Finding]:
    calls = compiled.calls
    for node, call in calls.items():
        if call.symbol not in _RANDOM or not isinstance(node, ast.Call) or call.argument("out"):
            continue
        # An unused variable is common, and matters only to code that counts on the very numbers.
        is_seeded = any(each.symbol == "aten::manual_seed" for each in calls.values())
        is_statement = any(type(e) is ast.Expr and e.value is node for e in compiled.statements)
        if is_statement or (is_seeded and not any(flow.uses(compiled, node))):
            yield Finding(
                "The compiler removes this unused call, so later random numbers differ",
                "Use the result, or remove the call",
                at=call.site,
            )
