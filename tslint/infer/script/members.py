"""Looking things up on a module: attributes, submodules and methods, its own or torch's."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from tslint.infer import problems, relations, types
from tslint.infer.python import layers, lineage
from tslint.infer.python import values as eager
from tslint.infer.script import calls, casting, classes, module_types, signatures
from tslint.infer.script.body import Body
from tslint.infer.script.overloads import Formal, Overload
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import (
    BOOL,
    UNKNOWN,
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
from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import items_of, walk
from tslint.syntax.sites import Site
from tslint.tables import Attribute

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler
    from tslint.infer.script.module_types import ModuleType

_LISTINGS = ("children", "named_children", "modules", "named_modules", "named_buffers")
_DICT_LISTINGS = ("keys", "values", "items")


def compile_method(
    compiler: Compiler, function: eager.Function, receiver: Type | None
) -> list[Compiled]:
    """A function compiled, once for each of its declared overloads if it has any."""
    if not function.overloads:
        return [compiler.function(function, receiver)]
    compiled = [compiler.function(function, receiver, each) for each in function.overloads]
    for unit, declaration in zip(compiled, function.overloads, strict=True):
        annotated = any(each.annotation for each in declaration.node.args.args)
        lines = declaration.site.source.segment(declaration.site.span)
        if not (annotated or getattr(declaration.node, "returns", None) or "# type:" in lines):
            unit.problems = [problems.UntypedOverload(declaration.site)]
            unit.overload = Overload((), types.UNKNOWN, vararg=True)
    return compiled


def forward_of(module_type: ModuleType) -> eager.Function | None:
    """The `forward` that is written in source, on the instance or on its class."""
    slot = module_type.instance.attributes.get("forward")
    found = slot.value if slot else lineage.find(module_type.cls, "forward")
    found = found.function if isinstance(found, eager.Bound) else found
    if not isinstance(found, eager.Function) or isinstance(found.node, ast.Lambda):
        return None
    return found if slot or _is_nearest(module_type, found) else None


def _is_nearest(module_type: ModuleType, method: eager.Function) -> bool:
    """Whether no class of torch's, or unknown class, comes before the method's own."""
    assert isinstance(module_type.cls, eager.Class)
    table = method.frame.namespace.program.table
    return isinstance(lineage.provider(module_type.cls.mro, "forward", table), eager.Class)


def forward_overloads(compiler: Compiler, module_type: ModuleType) -> tuple[Overload, ...] | None:
    """How a module can be called: empty if that is unknown, and None if it has no `forward`."""
    if function := forward_of(module_type):
        if "staticmethod" in function.marks:
            return ()
        if function.marks & {"ignore", "unused"}:
            return (signatures.stub(compiler, function, module_type.type).overload,)
        return tuple(each.overload for each in compile_method(compiler, function, module_type.type))
    if "forward" in module_type.members or isinstance(
        lineage.find(module_type.cls, "forward"), eager.Unknown
    ):
        return ()
    if module_type.container == "Sequential":
        return (Overload((Formal("input", types.TENSOR),), module_type.chained),)
    details = lineage.library_base(module_type.cls, compiler.table)
    if (
        not lineage.is_known(module_type.cls, compiler.table)
        or not details
        or module_type.instance.open
    ):
        return (
            None if module_type.container and not lineage.find(module_type.cls, "forward") else ()
        )
    if module_type.container or details.name in ("torch.nn.Module", "torch.jit.ScriptModule"):
        return () if lineage.find(module_type.cls, "forward") else None
    return _layer_forward(compiler, module_type)


def _layer_forward(compiler: Compiler, module_type: ModuleType) -> tuple[Overload, ...]:
    layer = module_type.instance.layer
    if layer is None or not layer.details.forward:
        return ()
    chosen = layer.details.forward
    for parameter in {variant.parameter for variant in layer.details.variants if variant.forward}:
        value = layers.argument(layer, parameter)
        if value is None or not layers.given_kind(value):
            return ()
        variant = layers.variant_for(layer.details, parameter, value)
        chosen = variant.forward if variant and variant.forward else chosen
    return compiler.overloads(chosen)


def unmet(
    compiler: Compiler, module_type: ModuleType, interface: Type, at: Site
) -> list[problems.Problem]:
    """Whether a module's `forward` falls short of an interface's, down to its parameters' names."""
    declared = lineage.find(interface.definition, "forward")
    offered = forward_overloads(compiler, module_type)
    if not isinstance(declared, eager.Function) or not offered or len(offered) > 1:
        return []
    wanted, actual = signatures.stub(compiler, declared, interface).overload, offered[0]
    pairs = zip(wanted.formals, actual.formals, strict=False)
    fits = (
        len(wanted.formals) == len(actual.formals)
        and all(w.name == a.name and relations.is_subtype(w.type, a.type) for w, a in pairs)
        and relations.is_subtype(actual.result, wanted.result)
    )
    return [] if fits else [problems.InterfaceMismatch(at, module_type, declared)]


def read(body: Body, module_type: ModuleType, name: str, node: ast.expr) -> Value:
    found = lookup(body, module_type, name, node)
    added = (each for each in body.compiled.problems if isinstance(each, problems.NewAttribute))
    if found is None and not any(each.name == name for each in added):
        body.report(_absence(body, module_type, name, body.site(node)))
    return found or UNKNOWN


def lookup(body: Body, module_type: ModuleType, name: str, node: ast.expr) -> Value | None:
    """None if compiled code finds nothing of this name."""
    if name.startswith("__") and not name.endswith("__"):
        # Python has renamed it after its class, and the compiler does not.
        return None
    if name == "forward":
        return Form("forward", Submodule(module_type))
    if member := module_type.members.get(name):
        if member.kind == "unconvertible":
            return None
        return Held(member.slot.value) if member.kind == "function" else member.value
    if name == "training":
        return BOOL
    if found := _layer_attribute(body.compiler, module_type, name):
        return found
    if name in _LISTINGS or (name in _DICT_LISTINGS and module_type.container == "ModuleDict"):
        return Form(name, Submodule(module_type))
    table = body.compiler.table
    owner = lineage.provider(lineage.ancestry(module_type.cls, table), name, table)
    if isinstance(owner, eager.Class):
        return _defined(body, module_type, owner.variables[name], name, node)
    if isinstance(owner, eager.External) and (details := table.module_class(owner.name)):
        method = details.methods.get(name)
        if method and method.signatures and not method.stays_python:
            return Overloaded(
                f"{module_type.name}.{name}", body.compiler.overloads(method.signatures)
            )
        return None if details.sample is not None or owner == lineage.MODULE else UNKNOWN
    return UNKNOWN if owner or module_type.instance.open else None


def _defined(
    body: Body, module_type: ModuleType, found: eager.Value, name: str, node: ast.expr
) -> Value | None:
    if isinstance(found, eager.Unknown) and not found.kind:
        return UNKNOWN
    if not isinstance(found, eager.Function):
        return UNKNOWN if module_type.instance.open else None
    if "staticmethod" in found.marks:
        return Held(found)
    if "cached_property" in found.marks:
        return UNKNOWN
    method = Method(found, module_type.type)
    if "property" not in found.marks:
        return method
    if (
        name in classes.listed(module_type.cls, "__jit_unused_properties__")
        or "unused" in found.marks
    ):
        return None
    return calls.call_function(body, found, module_type.type, (), node)


def _layer_attribute(compiler: Compiler, module_type: ModuleType, name: str) -> Value | None:
    layer = module_type.instance.layer
    described = layers.layer_attribute(layer, name) if layer else None
    if not layer or not isinstance(described, Attribute):
        return UNKNOWN if described else None
    if described.kind in ("submodule", "function", "unconvertible"):
        return UNKNOWN
    origin = Origin("attribute", layer.site, None, name, module_type)
    declared = module_types.declarations(compiler, module_type.cls)
    held = layers.attribute(module_type.instance, name) or eager.Unknown("layer")
    if declared.owner and name in declared.owner.annotations and name not in declared.constants:
        return UNKNOWN
    if described.kind == "constant" and name in declared.constants:
        constant = casting.constant_of(compiler, held) if described.copies else None
        found = constant or Typed(types.parse_type(described.type))
        if found.type == types.BOOL and not isinstance(found.constant, bool):
            found = UNKNOWN
        return found._replace(origin=origin)
    if name in layer.details.annotations and declared.owner:
        # The subclass's annotations hide the layer's, so the type is that of the value.
        optional = described.type.startswith("Optional")
        return Typed(
            types.UNKNOWN if optional else casting.type_of(compiler, held) or types.UNKNOWN, origin
        )
    if described.copies and name not in layer.details.annotations:
        return Typed(casting.type_of(compiler, held) or types.UNKNOWN, origin)
    return Typed(types.parse_type(described.type), origin)


def _absence(body: Body, module_type: ModuleType, name: str, site: Site) -> problems.Problem:
    if member := module_type.members.get(name):
        if member.kind == "unconvertible":
            return problems.UnconvertibleAttribute(site, module_type, name, member.slot)
        return problems.MissingAttribute(site, module_type, name)
    table = body.compiler.table
    owner = lineage.provider(lineage.ancestry(module_type.cls, table), name, table)
    if isinstance(owner, eager.Class) and not isinstance(owner.variables[name], eager.Function):
        return problems.ClassAttribute(site, owner, name, owner.variables[name])
    if isinstance(owner, eager.External) or name in ("_modules", "_parameters", "_buffers"):
        return problems.ModuleMethod(site, module_type, name)
    assigned = _assignment(module_type, name)
    is_private = name.startswith("__")
    if assigned and not is_private and not _is_in(assigned, body):
        return problems.ConditionalAttribute(site, module_type, name, assigned, is_none=False)
    return problems.MissingAttribute(site, module_type, name)


def _is_in(site: Site, body: Body) -> bool:
    return body.compiled.site.span.contains(site.span)


def _assignment(module_type: ModuleType, name: str) -> Site | None:
    """A statement or call in the module's classes that sets an attribute; `__init__`'s first."""
    for cls in module_type.cls.mro if isinstance(module_type.cls, eager.Class) else ():
        methods = cls.variables.values() if isinstance(cls, eager.Class) else ()
        functions = [method for method in methods if isinstance(method, eager.Function)]
        for function in sorted(functions, key=lambda function: function.name != "__init__"):
            if node := _assignments(function.original.node).get(name):
                return function.original.site.at(node)
    return None


@kept_with_node
def _assignments(function: ast.AST) -> dict[object, ast.AST]:
    """For each attribute, the first statement or call that sets it."""
    found: dict[object, ast.AST] = {}
    for node in walk(function):
        match node:
            case ast.Assign(targets):
                for part in (part for target in targets for part in items_of(target)):
                    if isinstance(part, ast.Attribute):
                        found.setdefault(part.attr, node)
            case ast.AnnAssign(ast.Attribute(attr=name)):
                found.setdefault(name, node)
            case ast.Call(ast.Attribute(attr=method), [ast.Constant(key), *_]):
                if method.startswith(("register_", "add_module")):
                    found.setdefault(key, node)
    return found
