"""`with`: running a context manager that is written in source around its block."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from tslint.infer.python import calls, expressions, objects, statements
from tslint.infer.python.frames import Frame, RaisedError
from tslint.infer.python.values import (
    NONE,
    Arguments,
    Const,
    External,
    Function,
    Imported,
    Instance,
    Value,
    derived,
    text_of,
)

if TYPE_CHECKING:
    from tslint.infer.python.namespaces import Namespace


_PATCHERS = (External("unittest.mock.patch"), External("unittest.mock.patch.object"))


class _EnteredError(Exception):
    """Stops the managers at the start of their block."""


def enter(items: list[ast.withitem], frame: Frame) -> None:
    """Run what comes before the block, and no more."""

    def stop() -> None:
        raise _EnteredError

    with suppress(_EnteredError, RaisedError):
        around(items, frame, stop)


def around(items: list[ast.withitem], frame: Frame, block: Callable[[], None]) -> None:
    if not items:
        block()
        return
    node, target = items[0].context_expr, items[0].optional_vars

    def inside(given: Value) -> None:
        if target:
            statements.assign(target, given, frame, node)
        around(items[1:], frame, block)

    if isinstance(node, ast.Call):
        callee = expressions.evaluate(node.func, frame)
        arguments = expressions.arguments_of(node, frame)
        function = getattr(callee, "function", callee)
        if isinstance(function, Function) and _is_generator_manager(function):
            receiver = getattr(callee, "receiver", None)
            _through(function, arguments.after(receiver) if receiver else arguments, frame, inside)
            return
        if callee in _PATCHERS and (patch := _patched(arguments, frame)):
            namespace, name, value = patch
            before = frame.run.assigned(namespace, name) or namespace.lookup(name) or value
            frame.run.rebind(namespace, name, value)
            inside(value)
            frame.run.rebind(namespace, name, before)
            return
        manager = calls.call(callee, arguments, frame)
    else:
        manager = expressions.evaluate(node, frame)
    if not isinstance(manager, Instance):
        inside(derived("context manager", None, manager))
        return
    inside(_special(manager, "__enter__", [], frame, node))
    _special(manager, "__exit__", [NONE] * 3, frame, node)


def _patched(arguments: Arguments, frame: Frame) -> tuple[Namespace, str, Value] | None:
    """The global that `mock.patch` is to replace, and what with."""
    owner, name, new = (
        arguments.get(i, key) for i, key in enumerate(("target", "attribute", "new"))
    )
    if path := text_of(owner):
        module, _, last = path.rpartition(".")
        owner, name, new = objects.named(module, frame), Const(last), arguments.get(1, "new")
    if isinstance(owner, Imported) and new and (text := text_of(name)):
        return owner.namespace, text, new
    return None


def _is_generator_manager(function: Function) -> bool:
    return any(wrapper.library == "contextlib.contextmanager" for wrapper in function.wrappers)


def _through(
    function: Function, arguments: Arguments, frame: Frame, inside: Callable[[Value], None]
) -> None:
    """Run the block at the function's `yield`; or after it, if that is never reached."""
    raised: list[bool] = []

    def at_yield(given: Value) -> None:
        if not raised:
            raised.append(True)
            inside(given)
            raised[0] = False

    result = calls.invoke(function, arguments, frame, at_yield)
    if not raised:
        inside(derived("context manager", None, result))
    elif raised[0]:
        raise RaisedError


def _special(
    manager: Instance, name: str, given: list[Value], frame: Frame, node: ast.AST
) -> Value:
    method = objects.get_attribute(manager, name, frame, node)
    return calls.call(method, Arguments(given, {}, frame.site(node)), frame) if method else manager
