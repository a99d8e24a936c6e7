"""Where a callable comes from, which decides whether it is followed, run, or refused."""

from __future__ import annotations

import sys
import types

from .values import Unknown, Value

# Their Python code handles objects that may hold residual values, and calls back into the model.
_FOLLOWED_MODULES = frozenset(["collections", "collections.abc", "_collections_abc", "contextlib"])
_FOLLOWED_FUNCTIONS = frozenset(
    ["dataclasses.replace", "functools.singledispatch.<locals>.wrapper"]
)
_RANDOM = ("random", "_random", "secrets", "uuid", "numpy.random")
_OUTSIDE = frozenset(
    "time posix nt io _io socket _socket subprocess threading _thread queue psutil".split()
)
_FIXED_SETTINGS = frozenset(["fspath", "cpu_count", "get_ident", "current_thread"])
_CLOCKS = frozenset(["now", "utcnow", "today"])


def module_of(function: Value) -> str:
    owner = getattr(function, "__self__", None)
    if isinstance(function, types.FunctionType):
        return str(function.__globals__.get("__name__", ""))
    if isinstance(owner, types.ModuleType):
        return owner.__name__
    if owner is not None:
        return (owner if isinstance(owner, type) else type(owner)).__module__
    return (
        getattr(function, "__module__", None)
        or getattr(function, "__objclass__", type(function)).__module__
    )


def is_followed(function: types.FunctionType) -> bool:
    """The standard library and numerical packages run as they are, on static values."""
    module = module_of(function)
    if module in _FOLLOWED_MODULES or f"{module}.{function.__qualname__}" in _FOLLOWED_FUNCTIONS:
        return not function.__name__.startswith(("namedtuple", "__repr__"))
    if module.startswith(__package__):
        return module.endswith("prelude")
    package = module.partition(".")[0]
    is_standard = package in sys.stdlib_module_names and _is_in_standard_library(function)
    return not is_standard and package not in ("numpy", "scipy", "packaging", "typing_extensions")


def unknown_result(function: Value) -> Unknown | None:
    """For a function whose result differs from call to call, as no archive can follow."""
    module, name = module_of(function), getattr(function, "__name__", "")
    if isinstance(function, types.FunctionType) and is_followed(function):
        return None
    if module.startswith("numpy.random") or module in _RANDOM or name in ("urandom", "rvs"):
        source = "NumPy" if module.startswith(("numpy", "scipy")) else "Python"
        return Unknown(
            f"`{name}` draws from {source}'s random generator, which an archive does not have",
            "draw with torch, for example `torch.rand(()).item()`",
        )
    is_outside = module in _OUTSIDE and name not in _FIXED_SETTINGS
    if is_outside or name in ("input", "open") or (module == "datetime" and name in _CLOCKS):
        return Unknown(
            f"`{name}` asks the system for something that an archive cannot ask for",
            "pass the value to the model as an argument",
        )
    return None


def _is_in_standard_library(function: types.FunctionType) -> bool:
    """A project may have a module of its own named `code` or `parser`."""
    file = function.__code__.co_filename
    return file.startswith(("<", sys.base_prefix)) and "site-packages" not in file
