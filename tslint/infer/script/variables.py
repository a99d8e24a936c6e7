"""Binding and reading names: a function's variables, the compiler's built-ins, and globals."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable

from tslint.infer import problems, relations, types
from tslint.infer.problems import Problem
from tslint.infer.python import values as eager
from tslint.infer.script import blame, builtin_forms, classes, expressions
from tslint.infer.script.body import Body, Variable
from tslint.infer.script.units import Conversion
from tslint.infer.script.values import UNKNOWN, VARIES, Form, Held, Submodule, Typed, Value
from tslint.syntax.sites import Site

# The globals that torch's own wrappers happen to have too.
_SEEN_BEHIND = {"autocast": ("torch", "warnings"), "custom_fwd": ("torch",)}


def read(body: Body, node: ast.Name) -> Value:
    name = node.id
    if variable := body.find(name):
        return variable.value
    if name in builtin_forms.NAMES:
        return Form(name)
    if name in body.lost:
        body.report(body.lost[name](body.site(node)))
        return UNKNOWN
    function = body.compiled.function
    original = function.original
    value = original.frame.find(name)
    if value is None or (isinstance(value, eager.Unknown) and hasattr(builtins, name)):
        if hasattr(builtins, name):
            return Held(eager.External(f"builtins.{name}"))
        body.report(problems.UndefinedName(body.site(node), name))
        return UNKNOWN
    is_unbound = isinstance(value, eager.Unknown) and value.reason == "bound in a branch not taken"
    if is_unbound and body.compiler.program.project.observed.never_reach(*body.site(node)):
        # Typically an optional package, which the examples did without.
        body.report(problems.UndefinedName(body.site(node), name))
    if hiding := _hiding_wrapper(function, name):
        body.report(problems.HiddenGlobal(hiding, function, body.site(node)))
    if isinstance(value, eager.Member):
        return Typed(classes.class_type(body.compiler, value.cls) or types.UNKNOWN)
    if isinstance(value, eager.Unknown) and not value.kind:
        return UNKNOWN
    return Held(value, enclosed=original.frame.namespace.lookup(name) is not value)


def _hiding_wrapper(function: eager.Function, name: str) -> Site | None:
    """The compiler reads a wrapped function's source, but seeks names where the wrapper is."""
    if not function.wrappers:
        return None
    outermost = function.wrappers[-1]
    if outermost.library:
        visible = name in _SEEN_BEHIND.get(outermost.library.rpartition(".")[2], ("warnings",))
    else:
        visible = function.frame.find(name) is not None
    return None if visible else outermost.decorator


def bind(body: Body, target: ast.Name, value: Value) -> None:
    """Assign to a name. One from an enclosing block must keep its type."""
    name, block = target.id, body.blocks[-1]
    if name.startswith("__jit"):
        body.report(problems.UnsupportedSyntax(body.site(target), "names that start with `__jit`"))
    if outer := body.find(name, outer=True):
        value = _rebound(body, target, outer, value)
    if not isinstance(value, Typed):
        block.untyped[name] = Variable(value, target)
    else:
        if (hiding := block.untyped.get(name)) and value.type != types.UNKNOWN:
            if isinstance(hiding.value, Submodule):
                body.report(problems.StaleName(body.site(target), body.site(hiding.node)))
        else:
            block.untyped.pop(name, None)
        stored = value if value.constant is VARIES else Typed(value.type, value.origin)
        block.typed[name] = Variable(stored, target)
    body.compiled.values[target] = value


def _rebound(body: Body, target: ast.Name, outer: Variable, value: Value) -> Value:
    before, site, first = outer.value, body.site(target), body.site(outer.node)
    if UNKNOWN.type in (getattr(before, "type", None), getattr(value, "type", None)):
        return value
    if not isinstance(before, Typed) or not isinstance(value, Typed):
        if Submodule in (type(before), type(value)):
            body.report(problems.ModuleAsValue(site, "rebound", first))
        else:
            body.report(
                problems.NotAValue(
                    site, expressions.noun(before if isinstance(value, Typed) else value), site
                )
            )
        return value if isinstance(before, Submodule) else UNKNOWN
    if relations.is_subtype(value.type, before.type):
        return value
    converted = blame.convert(value, before.type)
    if converted:
        body.compiled.conversions.append(Conversion(site, value, converted.type, first))
        return converted
    body.report(
        blame.of_origin(before, site, value.type, "given")
        or blame.of_value(value, site, before.type)
        or problems.TypeChange(site, first, before, value)
    )
    return UNKNOWN


def lose(body: Body, name: str, problem: Callable[[Site], Problem | None]) -> None:
    """Note why a name is unusable after a branch or loop, in case it is read."""
    body.lost[name] = (lambda use: None) if body.doubt else problem
