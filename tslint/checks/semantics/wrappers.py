"""Code around a function that Python runs and the compiler leaves out."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, finder, rule
from tslint.checks.semantics import flow
from tslint.infer import problems, types
from tslint.infer.differences import DroppedDecorator, RuntimeAutocast
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import VARIES, Held, Submodule
from tslint.syntax.nodes import parameters, walk
from tslint.syntax.scopes import dotted_name
from tslint.syntax.sites import Site
from tslint.syntax.source import Source, kept_with_source

_BACKWARD_HOOKS = (
    "register_backward_hook",
    "register_full_backward_hook",
    "register_full_backward_pre_hook",
)
_AUTOCAST_SETTINGS = ("device_type", "enabled", "dtype")


@finder
def dropped_decorators(compiled: Compiled) -> Iterator[DroppedDecorator]:
    function = compiled.function
    for wrapper in function.wrappers:
        if any(
            type(each) is problems.HiddenGlobal and each.at == wrapper.decorator
            for each in compiled.problems
        ):
            continue
        if wrapper.library:
            matters = _computes_with_tensors(compiled) and not wrapper.library.endswith(
                "custom_fwd"
            )
        else:
            matters = not _only_passes_on(_wrapping(function, wrapper))
        if matters:
            yield DroppedDecorator(wrapper.decorator, function, wrapper.library)


@rule("TS801", "dropped-decorator", "warning")
def dropped_decorator(problem: DroppedDecorator) -> Finding:
    return Finding(
        f"The compiler drops this decorator, and compiles `{problem.function.original.name}` bare",
        "Use a `with` block" if problem.library else "Do the wrapper's work inside the function",
    )


def _computes_with_tensors(compiled: Compiled) -> bool:
    """Whether it works on a tensor or with a layer that it did not make itself."""
    if compiled.overload.result in (types.INT, types.FLOAT, types.STR):
        return False
    return any(
        isinstance(node, ast.arg | ast.Attribute) and _holds_tensors(compiled.type_of(node))
        for node in compiled.values
    ) or any(type(n) is ast.Attribute and type(v) is Submodule for n, v in compiled.values.items())


def _holds_tensors(found: types.Type) -> bool:
    return found == types.TENSOR or any(map(_holds_tensors, found.args))


def _wrapping(function: eager.Function, wrapper: eager.Wrapper) -> eager.Function:
    """The function that a decorator has put in the place of the one it was given."""
    while function.wrapped and wrapper in function.wrapped.wrappers:
        function = function.wrapped
    return function


def _only_passes_on(function: eager.Function) -> bool:
    """Whether each `return` gives what one call makes of the untouched arguments.

    Logging, timing and checking are like that, and leave the result as it is.
    """
    node = function.node
    names = {each.arg for each in parameters(node)}
    results: dict[str, list[ast.AST]] = {}
    returned: list[ast.AST | None] = [node.body] if isinstance(node, ast.Lambda) else []
    for each in walk(node):
        match each:
            case ast.Return(value):
                returned.append(value)
            case ast.Assign([ast.Name(name)], value):
                results.setdefault(name, []).append(value)
            case ast.AugAssign(ast.Name(name)):
                results.setdefault(name, []).append(each)
            case ast.With(items) if any(
                _is_torchs(function.site.at(e.context_expr)) for e in items
            ):
                return False
    values = (v for each in returned for v in results.get(getattr(each, "id", ""), [each]))
    return names.isdisjoint(results) and all(_is_plain_call(each, names) for each in values)


def _is_torchs(manager: Site) -> bool:
    source, node = manager
    assert isinstance(node, ast.expr)
    return (dotted_name(getattr(node, "func", node), source) or "").startswith("torch.")


def _is_plain_call(node: ast.AST | None, names: set[str]) -> bool:
    match node:
        case ast.Call(ast.Name() | ast.Attribute(ast.Name() | ast.Call(ast.Name("super")))):
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            passed = {
                getattr(e.value if isinstance(e, ast.Starred) else e, "id", "") for e in given
            }
            return names - {"self"} <= passed <= names
    return False


@rule("TS802", "skipped-override", "warning", on=ModuleType)
def skipped_override(module_type: ModuleType) -> Iterator[Finding]:
    if not isinstance(module_type.cls, eager.Class):
        return
    call = lineage.find(module_type.cls, "__call__")
    if (
        isinstance(call, eager.Function)
        and _has_forward(module_type.cls)
        and not _only_passes_on(call)
        and call is not lineage.find(module_type.cls, "forward")
    ):
        yield Finding(
            f"When scripted, calling `{module_type.name}` goes straight to `forward`,"
            " past `__call__`",
            "Do this work in `forward`",
            at=call.original.site,
        )
    yield from _backward_hooks(module_type.cls)
    for name, member in module_type.members.items():
        replacement = member.slot.value
        if isinstance(replacement, eager.Bound) and name != "forward":
            method = lineage.find(module_type.cls, name)
            if method is not replacement.function and _is_used(module_type, name) and method:
                yield Finding(
                    f"When scripted, `self.{name}` is the method of the class, not this one",
                    "Choose between the methods inside the compiled code",
                    at=member.slot.site,
                )


def _has_forward(cls: eager.Class) -> bool:
    """A module without one is an error of another rule."""
    table = cls.frame.namespace.program.table
    return lineage.provider(cls.mro, "forward", table) not in (None, lineage.MODULE)


def _backward_hooks(cls: eager.Class) -> Iterator[Finding]:
    constructor = lineage.find(cls, "__init__")
    if isinstance(constructor, eager.Function) and _mentions_hooks(constructor.site.source):
        for node in walk(constructor.node):
            if isinstance(node, ast.Attribute) and node.attr in _BACKWARD_HOOKS:
                yield Finding(
                    "Scripting drops backward hooks, so the gradients pass unchanged",
                    "Write the change to the gradient into `forward`, with `detach`",
                    at=constructor.site.at(node),
                )


@kept_with_source
def _mentions_hooks(source: Source) -> bool:
    return "_backward_" in source.text


def _is_used(module_type: ModuleType, name: str) -> bool:
    units = (unit for unit, _ in module_type.closure() if isinstance(unit, Compiled))
    own = (unit for unit in units if unit.receiver == module_type.type)
    return any(getattr(node, "attr", None) == name for unit in own for node in unit.values)


@finder
def autocast_arguments(compiled: Compiled) -> Iterator[RuntimeAutocast]:
    blocks = (each for each in compiled.statements if type(each) is ast.With)
    for node in (item.context_expr for block in blocks for item in block.items):
        callee = compiled.values.get(node.func) if isinstance(node, ast.Call) else None
        held = callee.value if isinstance(callee, Held) else None
        if not isinstance(held, eager.External) or not held.name.endswith(".autocast"):
            continue
        call = compiled.calls.get(node)
        for name in _AUTOCAST_SETTINGS:
            argument = call and call.argument(name)
            found = flow.sources(compiled, argument.node) if argument else []
            varying = [each for each in found if _varies(compiled, each)]
            if argument and varying:
                is_certain = not any(isinstance(each, ast.arg) for each in varying)
                value = compiled.typed(varying[0]) or argument.value
                site = compiled.site.at(argument.node)
                yield RuntimeAutocast(site, value, name == "dtype", is_certain)


def _varies(compiled: Compiled, node: ast.AST) -> bool:
    """Whether it is surely no constant: a parameter, an attribute or a tensor's property."""
    typed = compiled.typed(node)
    if typed is None or not typed.type.known or typed.constant is not VARIES or typed.named:
        return False
    match node:
        case ast.Attribute(attr=name) if typed.origin and typed.origin.module_type:
            member = typed.origin.module_type.members.get(name)
            return member is not None and member.kind == "attribute"
        case ast.Attribute(owner, name):
            return name == "training" or compiled.type_of(owner) in (types.TENSOR, types.DEVICE)
        case ast.UnaryOp(operand=operand):
            return _varies(compiled, operand)
    return isinstance(node, ast.arg)


@rule("TS804", "runtime-autocast")
def runtime_autocast(problem: RuntimeAutocast) -> Finding:
    outcome = "it is ignored" if problem.is_dtype else "the first call raises"
    return Finding(
        f"When scripted, `autocast` needs a constant here; for `{problem.at.text}` {outcome}",
        "Use a literal or a `Final` attribute, or branch between two `with` blocks",
        severity=None if problem.is_certain and not problem.is_dtype else "warning",
    )
