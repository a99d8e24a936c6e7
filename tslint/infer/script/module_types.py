"""A module instance as the compiler sees it. Instances that look the same share one type."""

from __future__ import annotations

import ast
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple

from tslint.infer import types
from tslint.infer.python import calls as python
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Frame, Run
from tslint.infer.script import casting, classes, hints, modules
from tslint.infer.script.units import Unit
from tslint.infer.script.values import UNKNOWN, Origin, Submodule, Typed
from tslint.infer.types import Type
from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import nodes_in
from tslint.tables import Builtin, Function, PythonCall, Uncompilable

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler


_LISTS = ("__constants__", "__jit_ignored_attributes__")


class Member(NamedTuple):
    kind: Literal["attribute", "constant", "module", "function", "unconvertible"]
    value: Typed | Submodule
    slot: eager.Slot


class ModuleType(Unit):
    def __init__(self, instance: eager.Instance, members: dict[str, Member]) -> None:
        super().__init__()
        # The first instance that was seen to have this type.
        self.instance = instance
        self.cls = instance.cls
        self.name = instance.class_name
        self.members = members
        self.container = lineage.container_kind(instance.cls)
        self.type = Type("module", name=self.name, definition=self)
        # For a Sequential that keeps torch's `forward`: what comes out of its last layer.
        self.chained: Type = types.UNKNOWN

    def items(self) -> dict[str, Typed | Submodule]:
        """What a container holds; of any other module, its submodules. None is left out."""
        held = ((name, self.members.get(name)) for name in lineage.contents(self.instance))
        return {n: m.value for n, m in held if m and getattr(m.value, "type", None) != types.NONE}

    def holds_tensors(self) -> bool:
        """Whether it has parameters, buffers or layers, which follow the model to a device."""
        return bool(self.instance.layer) or any(
            m.slot.kind != "plain" for m in self.members.values()
        )


class Declarations(NamedTuple):
    """What a module's class says about its attributes."""

    # Only the nearest class that has annotations counts: they are not merged with inherited ones.
    owner: eager.Class | None
    constants: frozenset[str]
    ignored: frozenset[str]
    # The attributes that its methods name, the constructor aside.
    used: frozenset[str]
    is_installed: bool

    def annotation(self, name: str) -> ast.expr | None:
        return self.owner.annotations.get(name) if self.owner else None

    def with_those_of(self, instance: eager.Instance) -> Declarations:
        """The compiler reads the two lists from the instance, which may have its own."""
        constants, ignored = map(instance.attributes.get, _LISTS)
        if not (constants or ignored):
            return self
        return self._replace(
            constants=self.constants | classes.names_in(constants and constants.value),
            ignored=self.ignored.union(_LISTS, classes.names_in(ignored and ignored.value)),
        )


def declarations(compiler: Compiler, cls: eager.Class | eager.External) -> Declarations:
    if cls not in compiler.declarations:
        compiler.declarations[cls] = _declared_by(compiler, cls)
    return compiler.declarations[cls]


def _declared_by(compiler: Compiler, cls: eager.Class | eager.External) -> Declarations:
    base = lineage.library_base(cls, compiler.table)
    owner = None
    for each in cls.mro if isinstance(cls, eager.Class) else ():
        if isinstance(each, eager.Class) and each.annotations:
            owner = each
        if owner or not isinstance(each, eager.Class):
            break
    own = lineage.find(cls, "__constants__")
    constants = classes.listed(cls, "__constants__") if own or not base else base.constants
    if owner and not owner.frame.namespace.postpones_annotations:
        constants |= {name for name, node in owner.annotations.items() if hints.is_final(node)}
    written = (each.node for each in getattr(cls, "mro", ()) if isinstance(each, eager.Class))
    used = constants.union(*map(_used_by_methods, written))
    ignored, project = classes.listed(cls, "__jit_ignored_attributes__"), compiler.program.project
    is_installed = isinstance(cls, eager.Class) and not project.owns(cls.site.source.path)
    return Declarations(owner, constants, ignored, used, is_installed)


@kept_with_node
def _used_by_methods(cls: ast.AST) -> set[str]:
    methods = (each for each in getattr(cls, "body", ()) if isinstance(each, ast.FunctionDef))
    uses = (nodes_in(each, ast.Attribute) for each in methods if each.name != "__init__")
    return {each.attr for each in chain.from_iterable(uses)}


def module_type_of(
    compiler: Compiler,
    instance: eager.Instance,
    run: Run,
    seen: dict[eager.Instance, ModuleType | None],
) -> ModuleType:
    """The type of a module, compiled. `seen` ends up with the type of each instance in it."""
    seen[instance] = None
    prepared = _prepared(instance, run)
    declared = declarations(compiler, prepared.cls).with_those_of(prepared)
    members: dict[str, Member] = {}
    for name, slot in _slots(prepared, declared, run).items():
        value = run.settled(slot.value)
        if name in declared.constants and isinstance(value, eager.Unknown) and value.kind is bool:
            # A constant flag decides what is compiled, so it is guessed like any condition.
            value = eager.TRUE if run.decide(value, slot.site) else eager.FALSE
        slot = slot if value is slot.value else slot._replace(value=value)
        if isinstance(value, eager.Instance) and value.is_module:
            child = seen[value] if value in seen else module_type_of(compiler, value, run, seen)
            members[name] = Member("module", Submodule(child) if child else UNKNOWN, slot)
        else:
            members[name] = _member(compiler, name, slot, declared)
    key = _key(prepared, members, declared)
    if key not in compiler.module_types:
        module_type = compiler.module_types[key] = ModuleType(prepared, members)
        for name, member in members.items():
            if isinstance(member.value, Typed):
                origin = Origin(
                    "attribute", member.slot.site, None, name, module_type, member.slot.value
                )
                members[name] = member._replace(value=member.value._replace(origin=origin))
        modules.compile_module(compiler, module_type, declared)
    seen[instance] = compiler.module_types[key]
    return compiler.module_types[key]


def _called(method: eager.Function, instance: eager.Instance, run: Run) -> eager.Value:
    frame = Frame(run, method.frame.namespace, {})
    return python.invoke(method, eager.Arguments([instance], {}, instance.site), frame)


def _prepared(instance: eager.Instance, run: Run) -> eager.Instance:
    method = lineage.find(instance.cls, "__prepare_scriptable__")
    if not isinstance(method, eager.Function):
        return instance
    result = _called(method, instance, run)
    if isinstance(result, eager.Instance) and result.is_module:
        return result
    return eager.Instance(lineage.MODULE, instance.site, is_module=True, open=True)


def _slots(instance: eager.Instance, declared: Declarations, run: Run) -> dict[str, eager.Slot]:
    slots = {n: slot for n, slot in instance.attributes.items() if n not in declared.ignored}
    for name in sorted(declared.constants - slots.keys()):
        if isinstance(instance.cls, eager.Class) and (value := lineage.find(instance.cls, name)):
            if isinstance(value, eager.Function) and "property" in value.marks:
                value = _called(value, instance, run)
            slots[name] = eager.Slot(value, instance.cls.site)
    return slots


def _member(compiler: Compiler, name: str, slot: eager.Slot, declared: Declarations) -> Member:
    value = slot.value
    if name in declared.constants and slot.kind == "plain":
        return Member("constant", casting.constant_of(compiler, value) or UNKNOWN, slot)
    if _is_function(compiler, value):
        return Member("function", UNKNOWN, slot)
    annotation = declared.annotation(name)
    if (annotation and not isinstance(value, eager.Function)) or isinstance(value, eager.Declared):
        # `modules.compile_module` reads the annotation, and reports on it once.
        return Member("attribute", UNKNOWN, slot)
    found = casting.type_of(compiler, value)
    if isinstance(value, eager.Unknown) and slot.kind in ("parameter", "buffer"):
        found = types.UNKNOWN
    return (
        Member("attribute", Typed(found), slot) if found else Member("unconvertible", UNKNOWN, slot)
    )


def _is_function(compiler: Compiler, value: eager.Value) -> bool:
    if isinstance(value, eager.Function):
        return not isinstance(value.node, ast.Lambda)
    entry = compiler.table.lookup(value.name) if isinstance(value, eager.External) else None
    # An attribute can hold neither an overloaded function nor one that a flag chooses.
    return isinstance(entry, Builtin | Uncompilable | PythonCall) or (
        isinstance(entry, Function) and len(entry.signatures) == 1
    )


def _key(instance: eager.Instance, members: dict[str, Member], declared: Declarations) -> object:
    parts: list[object] = [instance.cls, instance.open, instance.called, instance.scripted]
    for name, (kind, value, slot) in members.items():
        parts += name, kind, value, slot.site.node
        held = slot.value
        if isinstance(held, (eager.Function, eager.Bound)):
            parts.append((held.function if isinstance(held, eager.Bound) else held).node)
        elif isinstance(held, eager.Const) and held.site and name in declared.used:
            # Rules read a literal's value. Its type is in `value`, so `1 == True` merges no two.
            parts.append(held.site.node if kind == "constant" else held.value)
        elif isinstance(held, eager.External):
            parts.append(held)
    if declared.is_installed:
        # What is wrong with it is reported where it is built.
        parts.append(instance.site.node)
    if layer := instance.layer:
        # What is wrong with a layer is reported where it is built.
        parts += layer.deleted, layer.exact, layer.site.node, layer.kinds
    parts += instance.parametrizations
    for hook in instance.hooks:
        parts += hook.site.node, getattr(hook.function, "type", None)
    return tuple(parts)
