"""The callables whose meaning is written here, because their own code cannot be followed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from .values import Value

Handler = Callable[..., Value]
"""Takes the evaluation and the call's arguments. `NotImplemented` asks for the usual treatment."""
H = TypeVar("H", bound=Handler)

_by_identity: dict[int, tuple[Any, Handler]] = {}
_by_name: dict[str, Handler] = {}


def handles(*callables: Any) -> Callable[[H], H]:
    """A string, such as "numpy.sqrt", names a callable of a package that may not be installed."""

    def register(handler: H) -> H:
        for target in callables:
            if isinstance(target, str):
                _by_name[target] = handler
            else:
                _by_identity[id(target)] = target, handler
        return handler

    return register


def handler_of(function: Any) -> Handler | None:
    if id(function) in _by_identity:
        return _by_identity[id(function)][1]
    return _by_name.get(public_name(function))


def public_name(function: Any) -> str:
    """The name of a function after that of its top-level package."""
    if isinstance(function, type) or type(function).__module__.startswith(("builtins", "numpy")):
        module = getattr(function, "__module__", None) or type(function).__module__
        name = getattr(function, "__qualname__", getattr(function, "__name__", ""))
        return f"{module.partition('.')[0]}.{name}"
    return ""
