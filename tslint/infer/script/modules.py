"""What the compiler does with a module before and beside compiling its `forward`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tslint.infer import problems, relations, types
from tslint.infer.problems import Problem
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script import (
    casting,
    classes,
    hints,
    library_layers,
    members,
    overloads,
    signatures,
    syntax,
)
from tslint.infer.script.values import Submodule, Typed
from tslint.syntax.nodes import last_name, without_docstring
from tslint.syntax.sites import Site

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler
    from tslint.infer.script.module_types import Declarations, ModuleType

# The archive holds each attribute's name as source, where these cannot be parsed as names.
_KEYWORDS = frozenset(
    "def if else elif while for in and or not is return pass class import global del assert raise"
    " break continue with as True False None".split()
)


def compile_module(compiler: Compiler, module_type: ModuleType, declared: Declarations) -> None:
    instance = module_type.instance
    for name, member in module_type.members.items():
        if isinstance(member.value, Submodule):
            module_type.reaches.setdefault(member.value.module_type, member.slot.site)
        _apply_annotation(compiler, module_type, name, declared)
    if instance.scripted:
        # It is a root of its own, where it was scripted.
        module_type.reaches.clear()
    for name in module_type.members:
        module_type.problems += _member_problems(compiler, module_type, name)
    module_type.problems += library_layers.check(compiler, module_type, declared)
    for function in _entry_points(module_type):
        if function is members.forward_of(module_type) and "staticmethod" in function.marks:
            module_type.problems.append(problems.StaticForward(function.site, function))
            continue
        for compiled in members.compile_method(compiler, function, module_type.type):
            module_type.reaches[compiled] = instance.site
            module_type.problems += signatures.none_defaults(compiled.overload)
    for method in _methods(module_type).values():
        if "script" in method.marks and "staticmethod" not in method.marks:
            module_type.problems.append(problems.ScriptedMethod(method.site))
    if module_type.container == "Sequential" and not lineage.find(module_type.cls, "forward"):
        _chain(compiler, module_type)
    module_type.problems += _raising_properties(module_type, declared)
    module_type.problems += (problems.Parametrized(at, by) for by, at in instance.parametrizations)
    for hook in instance.hooks:
        _compile_hook(compiler, module_type, hook)
    if instance.scripted:
        module_type.problems.clear()


def _apply_annotation(
    compiler: Compiler, module_type: ModuleType, name: str, declared: Declarations
) -> None:
    member = module_type.members[name]
    held, node = member.slot.value, declared.annotation(name)
    # A lambda is refused for what it is, whatever the annotation says.
    if member.kind in ("constant", "function", "unconvertible"):
        return
    if node and declared.owner:
        site, frame = declared.owner.site.at(node), declared.owner.frame
        if frame.namespace.postpones_annotations:
            module_type.problems.append(problems.UnsupportedAnnotation(site, site, "postponed"))
            return
    elif isinstance(held, eager.Declared):
        node, frame = held.annotation.node, held.annotation.frame
        site, held = frame.site(node), held.value
    else:
        return
    if isinstance(held, eager.Unknown) and member.kind != "module" and hints.is_callable(node):
        # The annotation of an attribute that holds a function is never read.
        return
    found = hints.in_unit(compiler, module_type, site, frame).read(node)
    if isinstance(member.value, Submodule) and found.kind == "interface":
        module_type.problems += members.unmet(
            compiler, member.value.module_type, found, member.slot.site
        )
    if isinstance(member.value, Typed) and member.kind == "attribute":
        module_type.members[name] = member._replace(value=member.value._replace(type=found))
        if not casting.is_castable(held, found):
            given = Typed(casting.type_of(compiler, held) or types.UNKNOWN)
            module_type.problems.append(
                problems.AnnotationMismatch(member.slot.site, site, found, given, "attribute")
            )


def _member_problems(compiler: Compiler, module_type: ModuleType, name: str) -> Iterator[Problem]:
    member = module_type.members[name]
    site, held = member.slot.site, member.slot.value
    if member.kind == "constant" and casting.constant_of(compiler, held) is None:
        yield problems.InvalidConstant(site, module_type.name, name, held, None)
    saved = member.kind in ("attribute", "module")
    if saved and (name in _KEYWORDS or not name.isascii() or '"' in name):
        yield problems.UnloadableName(site, name)
    if member.kind == "attribute" and not isinstance(held, eager.Tensor):
        if _has_wrong_keys(casting.type_of(compiler, held) or types.UNKNOWN):
            yield problems.UnreadableAttribute(site, name, "key")
        if any(map(_overflows, held.items if isinstance(held, eager.Items) else [held])):
            yield problems.UnreadableAttribute(site, name, "overflow")
    if member.kind == "attribute" and isinstance(held, eager.Instance):
        yield from _object_problems(compiler, held)


def _has_wrong_keys(found: types.Type) -> bool:
    if found.kind == "Dict" and found.args[0].kind in ("Tuple", "NoneType", "Optional"):
        return found.args[1].known
    return any(map(_has_wrong_keys, found.args))


def _overflows(value: eager.Value) -> bool:
    number = value.value if isinstance(value, eager.Const) else None
    return isinstance(number, int) and not -(2**63) <= number < 2**63


def _raising_properties(module_type: ModuleType, declared: Declarations) -> Iterator[Problem]:
    """Scripting gets every attribute in its search for methods, and expects `AttributeError`."""
    if module_type.instance.open:
        return
    for name, method in _methods(module_type).items():
        if not method.marks & {"property", "cached_property"} or name in declared.ignored:
            continue
        assert isinstance(method.node, ast.FunctionDef)
        match without_docstring(method.node):
            case [ast.Raise(ast.Call(e) | e), *_] if e and last_name(e) != "AttributeError":
                yield problems.UnreadableAttribute(method.site, name, "raises")


def _object_problems(compiler: Compiler, held: eager.Instance) -> Iterator[Problem]:
    """An object's attributes must have the types that its class's `__init__` gives them."""
    unit = compiler.classes.get(held.cls) if isinstance(held.cls, eager.Class) else None
    for name, field in unit.attributes.items() if unit else ():
        slot = held.attributes.get(name)
        if not slot or not field.origin or casting.is_castable(slot.value, field.type):
            continue
        given, at = casting.type_of(compiler, slot.value), field.origin.site
        if field.origin.kind == "unannotated" and field.origin.function:
            yield problems.TakenForTensor(at, field.origin.function, held.site, "given", given)
        elif given:
            yield problems.AnnotationMismatch(held.site, at, field.type, Typed(given), "attribute")


def _methods(module_type: ModuleType) -> dict[str, eager.Function]:
    ancestors = module_type.cls.mro if isinstance(module_type.cls, eager.Class) else []
    defined: dict[str, eager.Value] = {}
    for each in reversed(ancestors):
        defined |= each.variables if isinstance(each, eager.Class) else {}
    return {
        name: method
        for name, method in defined.items()
        if isinstance(method, eager.Function) and not isinstance(method.node, ast.Lambda)
    }


def _entry_points(module_type: ModuleType) -> Iterator[eager.Function]:
    """`forward`, exported methods and all properties, which are compiled even if unused."""
    cls = module_type.cls
    forward = members.forward_of(module_type)
    # A ScriptModule compiles only the methods that ask for it.
    asks = not lineage.inherits(cls, "torch.jit.ScriptModule") or (
        forward and "export" in forward.marks
    )
    if forward and asks and not forward.marks & {"ignore", "unused"}:
        yield forward
    unused = classes.listed(cls, "__jit_unused_properties__")
    for name, method in _methods(module_type).items():
        if "property" in method.marks:
            if name not in unused and "unused" not in method.marks:
                yield from filter(None, (method, method.setter))
        elif ("export" in method.marks or method.overloads) and name != "forward":
            yield method


def _chain(compiler: Compiler, module_type: ModuleType) -> None:
    """torch's `Sequential.forward` takes one tensor and hands each result to the next layer."""
    current = types.TENSOR
    for name, item in module_type.items().items():
        if not isinstance(item, Submodule):
            current = types.UNKNOWN
            continue
        site = module_type.members[name].slot.site
        callee = members.forward_overloads(compiler, item.module_type)
        if callee is None:
            module_type.problems.append(problems.MissingForward(site, item.module_type))
        match = overloads.resolve(callee, overloads.Given((current,))) if callee else None
        if callee and not match and not any(overload.vararg for overload in callee):
            module_type.problems.append(
                _unchained(module_type, site, item.module_type, callee[0], current)
            )
        for overload in callee or ():
            for problem in signatures.none_defaults(overload):
                module_type.problems.append(problem._replace(use=site))
        current = match.result if match else types.UNKNOWN
    unsure = module_type.instance.open and current != types.TENSOR
    module_type.chained = types.UNKNOWN if unsure else current


def _unchained(
    module_type: ModuleType,
    site: Site,
    layer: ModuleType,
    overload: overloads.Overload,
    given: types.Type,
) -> Problem:
    origin = overload.formals[0].origin if overload.formals else None
    if origin and origin.function and origin.kind == "unannotated" and given != types.TENSOR:
        return problems.TakenForTensor(origin.site, origin.function, site, "given", given)
    return problems.SequentialInput(site, module_type, given, layer)


def _compile_hook(compiler: Compiler, module_type: ModuleType, hook: eager.Hook) -> None:
    function = hook.function
    if isinstance(function, eager.Unknown | eager.External | eager.NativeMethod):
        return
    if isinstance(function, eager.Bound):
        module_type.problems.append(problems.UnscriptableHook(hook.site, hook, "signature"))
    elif not isinstance(function, eager.Function):
        module_type.problems.append(problems.UnscriptableHook(hook.site, hook, "object"))
    elif isinstance(function.node, ast.Lambda):
        module_type.problems.append(problems.UnscriptableHook(hook.site, hook, "lambda"))
    else:
        compiled = compiler.function(function, module_type.type)
        module_type.reaches[compiled] = hook.site
        forward = members.forward_overloads(compiler, module_type)
        if forward and len(forward) == 1 and not _fits_hook(compiled.overload, forward[0], hook):
            module_type.problems.append(problems.UnscriptableHook(hook.site, hook, "signature"))


def _fits_hook(overload: overloads.Overload, forward: overloads.Overload, hook: eager.Hook) -> bool:
    """A hook takes the tuple of `forward`'s arguments, and after the call its result too."""
    if len(overload.formals) != (1 if hook.kind == "pre" else 2):
        return overload.vararg
    inputs = types.tuple_of([formal.type for formal in forward.formals] or [types.NONE])
    if not relations.is_subtype(inputs, overload.formals[0].type):
        return False
    if hook.kind == "forward":
        return relations.is_subtype(forward.result, overload.formals[1].type)
    replacements = (types.NONE, inputs, *inputs.args[: len(inputs.args) == 1])
    return any(relations.is_subtype(overload.result, each) for each in replacements)


def root_problems(compiler: Compiler, module_type: ModuleType) -> Iterator[Problem]:
    """What is wrong only with the module that is handed to `torch.jit.script` itself."""
    cls = module_type.cls
    if not isinstance(cls, eager.Class):
        return
    constructor = lineage.find(cls, "__init__")
    if isinstance(constructor, eager.Function):
        yield from syntax.constructor_layout(constructor.original.site)
    exports = any("export" in function.marks for function in _entry_points(module_type))
    if members.forward_overloads(compiler, module_type) is None and not exports:
        yield problems.MissingForward(cls.site, module_type)
