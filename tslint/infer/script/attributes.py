"""Reading and assigning attributes, on whatever the compiler knows of their owner."""

from __future__ import annotations

import ast
from typing import TypeGuard

from tslint import tables
from tslint.infer import problems, relations, types
from tslint.infer.python import lineage, objects
from tslint.infer.python import values as eager
from tslint.infer.python.definitions import ENUMS
from tslint.infer.script import blame, calls, casting, classes, expressions, members, signatures
from tslint.infer.script.body import Body
from tslint.infer.script.overloads import takes_receiver
from tslint.infer.script.values import (
    STR,
    UNKNOWN,
    Argument,
    Form,
    Held,
    Method,
    Origin,
    Overloaded,
    Submodule,
    Typed,
    Value,
)
from tslint.infer.types import Type

_DEVICE = {"type": STR, "index": Typed(types.optional(types.INT))}
_EAGER_TYPES = {"List": list, "Dict": dict, "str": str, "Tuple": tuple, "int": int, "float": float}


def read(body: Body, owner: Value, name: str, node: ast.expr, owner_node: ast.expr) -> Value:
    match owner:
        case Submodule(module_type) | Typed(Type("module", definition=module_type)):
            return members.read(body, module_type, name, node)
        case Typed(Type("Unknown")):
            return UNKNOWN
        case Typed():
            found = _of_value(body, Argument(owner_node, owner), name, node)
            return found or _missing(body, Argument(owner_node, owner), name, node)
        case Held():
            return _of_python(body, owner, name, node, owner_node)
    expressions.as_typed(body, owner, owner_node)
    return UNKNOWN


def has(body: Body, owner: Value, name: str, node: ast.expr) -> bool | None:
    """What `hasattr` gives, which the compiler decides. None if that is unknown."""
    match owner:
        case Submodule(module_type) | Typed(Type("module", definition=module_type)):
            with body.doubtful():
                found = members.lookup(body, module_type, name, node)
            return (
                None if found == UNKNOWN and name not in module_type.members else found is not None
            )
        case Typed(Type("class", definition=classes.ScriptClass() as unit)):
            return name in unit.attributes or name in unit.cls.variables
        case Typed(Type("Tuple", fields=(_, *_) as fields)):
            return name in fields
        case Typed(Type("Unknown" | "class" | "interface")):
            return None
        case Typed():
            site = body.site(node)
            body.report(
                blame.of_origin(owner, site, None) or problems.PythonOnlyCall(site, "hasattr")
            )
        case Held(eager.External() | eager.Imported()):
            return None
        case _:
            body.report(problems.NotAValue(body.site(node), "a function"))
    return None


def _of_value(body: Body, owner: Argument, name: str, node: ast.expr) -> Value | None:
    found, compiler = owner.value.type, body.compiler
    if found == types.TENSOR:
        facts = compiler.table.tensor
        if name in facts.properties:
            return Typed(types.parse_type(facts.properties[name]))
        if name in facts.casts or name == "tolist":
            return Form("tolist" if name == "tolist" else "cast", owner.value)
    elif name in found.fields:
        return Typed(found.args[found.fields.index(name)])
    elif found == types.DEVICE and name in _DEVICE:
        return _DEVICE[name]
    elif found.kind in ("class", "enum", "interface"):
        return _of_object(body, found, name, node)
    symbol = "aten::to" if name == "type" and found == types.TENSOR else f"aten::{name}"
    overloads = compiler.operator(symbol)
    if takes_receiver(overloads, found):
        kind = found.kind.lower() if found.kind in _EAGER_TYPES else found.kind
        return Overloaded(f"{kind}.{name}", overloads, symbol, owner)
    return None


def _of_object(body: Body, found: Type, name: str, node: ast.expr) -> Value | None:
    if found.definition is None:
        return UNKNOWN
    if found.kind == "interface":
        method = lineage.find(found.definition, name)
        if not isinstance(method, eager.Function):
            return None
        return Overloaded(
            method.qualified_name, (signatures.stub(body.compiler, method, found).overload,)
        )
    unit: classes.ScriptClass = found.definition
    if name in unit.attributes:
        return unit.attributes[name]
    method = calls.own_method(unit.cls, name) if found.kind == "class" else None
    if method is None:
        # What a failed `super().__init__` would have set is not missed a second time.
        return UNKNOWN if len(unit.cls.mro) > 1 and found.kind == "class" and unit.errors else None
    if "property" in method.marks:
        return calls.call_function(body, method, found, (), node)
    if "classmethod" in method.marks:
        return UNKNOWN
    return Held(method) if "staticmethod" in method.marks else Method(method, found)


def _missing(body: Body, owner: Argument, name: str, node: ast.expr) -> Value:
    value, site = owner.value, body.site(node)
    found = value.type
    if found.kind == "Optional":
        body.report(problems.UncheckedOptional(body.site(owner.node), value, site))
        present = owner._replace(value=value._replace(type=found.present))
        return _of_value(body, present, name, node) or UNKNOWN
    if unset := blame.of_none(value, body.site(owner.node)):
        body.report(unset)
        return UNKNOWN
    defined = lineage.find(found.definition.cls, name) if found.kind == "class" else None
    if defined and not isinstance(defined, eager.Function):
        body.report(problems.ClassAttribute(site, found.definition.cls, name, defined))
        return UNKNOWN
    if found == types.TENSOR:
        in_eager = name in body.compiler.table.tensor.eager_names
    else:
        in_eager = hasattr(_EAGER_TYPES.get(found.kind, object), name)
    of_container = any(hasattr(kind, name) for kind in (list, dict, str))
    blamed = (
        blame.of_origin(value, site, None)
        if found != types.TENSOR or (of_container and not in_eager)
        else None
    )
    if isinstance(blamed, problems.UntypedContainer) and found.kind in ("List", "Dict"):
        blamed = None
    body.report(blamed or problems.MissingMethod(site, value, name, in_eager))
    return UNKNOWN


def _of_python(body: Body, owner: Held, name: str, node: ast.expr, owner_node: ast.expr) -> Value:
    held, site, compiler = owner.value, body.site(node), body.compiler
    match held:
        case eager.External():
            return _of_library(body, held, name, node)
        case eager.Imported(namespace):
            found = namespace.attribute(name) or eager.Unknown("not in the module")
            # What is read through a module is copied in as a constant, if it can be one.
            constant = (
                None if eager.kind_of(found) is list else casting.constant_of(compiler, found)
            )
            is_library = isinstance(found, eager.External) and constant == UNKNOWN
            return Held(found) if constant is None or is_library else constant
        case eager.Super(eager.Class() as after):
            receiver = body.compiled.receiver
            cls = getattr(receiver and receiver.definition, "cls", after)
            rest = cls.mro[cls.mro.index(after) + 1 :] if after in cls.mro else []
            base = lineage.provider(rest, name, compiler.table)
            target = base.variables[name] if isinstance(base, eager.Class) else base
            body.report(problems.SuperCall(site, name, target))
            # Go on as if it worked, since the base's code must compile once that is mended.
            if receiver and receiver.kind == "module" and _is_plain_method(target):
                return Method(target, receiver)
        case eager.Class():
            return _of_class(body, held, name, node)
        case eager.Foreign(kind):
            return Held(eager.External(f"{kind}.{name}"))
        case _:
            expressions.as_typed(body, owner, owner_node)
    return UNKNOWN


def _is_plain_method(value: eager.Value | None) -> TypeGuard[eager.Function]:
    is_function = isinstance(value, eager.Function) and not isinstance(value.node, ast.Lambda)
    return is_function and getattr(value, "marks", None) in (set(), {"export"})


def _of_library(body: Body, owner: eager.External, name: str, node: ast.expr) -> Value:
    compiler = body.compiler
    entry = compiler.table.lookup(owner.name)
    if isinstance(entry, tables.Class) and entry.kind == "module":
        body.report(problems.SuperCall(body.site(node), name, owner))
        return UNKNOWN
    if isinstance(entry, tables.Builtin | tables.Function):
        body.report(problems.NotAValue(body.site(node), "a function"))
        return UNKNOWN
    external = compiler.program.external(f"{owner.name}.{name}")
    if external.name in compiler.program.patched:
        return UNKNOWN
    entry = compiler.table.lookup(external.name)
    if isinstance(entry, tables.Constant):
        return casting.library_constant(entry)
    constant = objects.library_constant(external)
    return (constant and casting.constant_of(compiler, constant)) or Held(external)


def _of_class(body: Body, cls: eager.Class, name: str, node: ast.expr) -> Value:
    site, compiler = body.site(node), body.compiler
    found = lineage.find(cls, name)
    if name == "apply" and lineage.inherits(cls, "torch.autograd.Function"):
        return Form("apply", Held(cls))
    if isinstance(found, eager.Member):
        enum = classes.class_type(compiler, cls) or types.UNKNOWN
        body.reach(compiler.classes[cls], node)
        return Typed(enum)
    if isinstance(found, eager.Function):
        is_module = classes.is_module_class(compiler, cls)
        if is_module and not found.marks & {"staticmethod", "classmethod"}:
            body.report(problems.SuperCall(site, name, found))
            receiver = body.compiled.receiver
            is_base = (
                receiver
                and receiver.kind == "module"
                and cls in getattr(receiver.definition.cls, "mro", ())
            )
            if is_base and _is_plain_method(found):
                body.reach(compiler.function(found, receiver), node)
            return UNKNOWN
        own = None if is_module else classes.class_type(compiler, cls)
        if own and own.kind == "enum":
            body.report(problems.MissingMethod(site, Typed(own), name, exists_in_eager=True))
            return UNKNOWN
        if unit := compiler.classes.get(cls):
            body.reach(unit, node)
        if is_module:
            body.needs_instance(cls, problems.SuperCall(site, name, found))
        return UNKNOWN if "classmethod" in found.marks and is_module else Held(found)
    if found is None and lineage.inherits(cls, *ENUMS):
        body.report(problems.MissingMethod(site, Typed(Type("enum", name=cls.name)), name, False))
    if found and not isinstance(found, eager.Class) and getattr(found, "kind", True):
        body.report(problems.ClassAttribute(site, cls, name, found))
    return UNKNOWN


def write(body: Body, target: ast.Attribute, value: Typed) -> None:
    site, name = body.site(target), target.attr
    owner = expressions.typed(body, target.value)
    before: Value | None = UNKNOWN
    match owner.type:
        case Type("module", definition=module_type):
            member = module_type.members.get(name)
            before = members.lookup(body, module_type, name, target)
            if member and member.kind == "unconvertible":
                body.report(problems.UnconvertibleAttribute(site, module_type, name, member.slot))
            elif before is None or (member and member.kind == "constant"):
                reason = "constant" if before else "missing"
                body.report(problems.NewAttribute(site, owner, name, value, reason))  # type: ignore[arg-type]
                return
        case Type("class", definition=classes.ScriptClass() as unit):
            before = unit.attributes.get(name)
            method = calls.own_method(unit.cls, name)
            if before is None and not method:
                _define(body, owner, target, value)
            elif method and not method.setter:
                body.report(problems.NewAttribute(site, owner, name, value, "read-only"))
        case Type("Unknown" | "class"):
            pass
        case _:
            body.report(problems.NewAttribute(site, owner, name, value, "not-an-object"))
    body.compiled.values[target] = before or UNKNOWN
    if isinstance(before, Typed) and not relations.is_subtype(value.type, before.type):
        unchecked = before.type != types.NONE and blame.of_value(value, site, before.type)
        body.report(unchecked or problems.AttributeTypeChange(site, owner, name, before, value))


def _define(body: Body, owner: Typed, target: ast.Attribute, value: Typed) -> None:
    """A script class gets its attributes from the top level of its `__init__`."""
    site = body.site(target)
    if body.compiled.function.name != "__init__":
        body.report(problems.NewAttribute(site, owner, target.attr, value, "missing"))
    elif len(body.blocks) > 1:
        body.report(problems.NewAttribute(site, owner, target.attr, value, "in-branch"))
    origin = value.origin or Origin("attribute", site, name=target.attr)
    owner.type.definition.attributes[target.attr] = Typed(value.type, origin)
