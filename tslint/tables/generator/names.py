"""What the compiler makes of each name."""

from __future__ import annotations

import enum
import inspect
import re
import sys
from typing import Any

from .literals import OPAQUE, stored
from .namespaces import Member, ancestors, foreign_home, namespace_entries
from .operators import builtin_registry
from .probing import (
    annotation,
    ask_call,
    ask_type,
    complaint,
    first_sentence,
    isolated,
    jit_script,
    script,
    torch,
    without_self,
)

_SPECIAL_FORMS = ("annotate", "fork", "_fork", "_awaitable", "isinstance")
_ROLES = ("dtype", "layout", "memory_format", "qscheme")


def names(listed: dict[str, Any], found: list[Member], canonical: dict[int, str]) -> dict[str, Any]:
    entries: dict[str, Any] = namespace_entries(listed)
    homes = {id(module): name for name, module in reversed(list(listed.items()))}
    for member in found:
        value = member.value
        home = homes.get(id(value)) or canonical.get(id(value))
        symbol = builtin_registry._find_builtin(value)
        foreign = foreign_home(value)
        # Whatever `torch/__init__.py` imports is registered as a builtin, `typing.List` too.
        if foreign and (not symbol or foreign.startswith("typing.")):
            entries[member.dotted] = {"is": "foreign", "home": foreign}
        elif home and home != member.dotted:
            entries[member.dotted] = home
        elif inspect.ismodule(value):
            entries.setdefault(member.dotted, {"is": "namespace", "complete": False})
        else:
            entries[member.dotted] = _describe(member, symbol, canonical)
    return {f"name {dotted}": entry for dotted, entry in entries.items()}


def stays_python(function: Any) -> bool:
    """Whether it is marked `ignore`. One marked `unused` compiles, to a `raise`."""
    internal = torch._jit_internal
    return bool(internal.is_ignored_fn(function) and not internal.should_drop(function))


def _describe(member: Member, symbol: str | None, canonical: dict[int, str]) -> dict[str, Any]:
    value = member.value
    if any(value is getattr(torch.jit, name, member) for name in _SPECIAL_FORMS):
        return {"is": "special-form"}
    if inspect.isclass(value):
        entry = {"is": "class", "bases": ancestors(value, canonical)}
        return {**entry, **_class(member, symbol)}
    if symbol:
        return {"is": "builtin", "symbol": symbol}
    if not callable(value) or type(value).__module__ == "typing":
        return _value(member)
    return isolated(_function, member) or {"is": "uncompilable", "reason": "The compiler crashes"}


def _in_place(member: Member) -> tuple[str, dict[str, Any]]:
    """An expression for the member, and its names: the compiler treats some modules specially."""
    return f"namespace.{member.name}", {"namespace": sys.modules[member.namespace]}


def _value(member: Member) -> dict[str, Any]:
    expression, scope = _in_place(member)
    value = member.value
    found = ask_type(expression, **scope)
    if not found:
        return {"is": "opaque", "python_type": type(value).__name__}
    entry = {"is": "constant", "type": found, "value": OPAQUE}
    if type(value).__name__ in _ROLES:
        number = script(f"def f():\n    return {expression}\n", **scope)()
        return {**entry, "value": number, "role": type(value).__name__}
    # Flags and strings describe one installation.
    return {**entry, "value": stored(value)} if type(value) in (int, float) else entry


def _compiled(function: Any) -> list[dict[str, Any]]:
    """Its signature, unprinted: torch cannot print one with a default such as `int[2] n=0`."""
    if complaint(jit_script, function):
        return []
    schema = jit_script(function).schema
    defaults = inspect.signature(function).parameters
    parameters = []
    for argument in schema.arguments:
        parameter = {"name": argument.name, "type": annotation(argument.type)}
        if argument.N:
            parameter["size"] = argument.N
        if defaults[argument.name].default is not inspect.Parameter.empty:
            parameter["default"] = stored(defaults[argument.name].default)
        parameters.append(parameter)
    return [{"parameters": parameters, "returns": [annotation(schema.returns[0].type)]}]


def _branch(function: Any) -> dict[str, Any] | None:
    """A signature, or a choice between two branches: `torch.unique` chooses twice."""
    dispatch = torch._jit_internal.boolean_dispatched.get(function)
    if not dispatch:
        return next(iter(_compiled(function)), None)
    branches = [_branch(dispatch[key]) for key in ("if_true", "if_false")]
    entry = {
        "is": "dispatch",
        "argument": dispatch["arg_name"],
        "position": dispatch["index"],
        "default": dispatch["default"],
        "signatures": branches,
    }
    return entry if all(branches) else None


def _function(member: Member) -> dict[str, Any]:
    expression, scope = _in_place(member)
    value = member.value
    signatures, message = ask_call(expression, **scope)
    if "cuda::" in message:
        return {"is": "build-dependent"}
    if inspect.isfunction(value) and value in torch._jit_internal.boolean_dispatched:
        return _branch(value) or {"is": "uncompilable", "reason": first_sentence(message)}
    if "INTERNAL ASSERT" in message:
        signatures = _compiled(value)
    if not signatures:
        return {"is": "uncompilable", "reason": first_sentence(message)}
    if inspect.isfunction(value) and not stays_python(value):
        return {"is": "function", "signatures": signatures}
    readable = inspect.isfunction(value) or inspect.ismethod(value)
    return {"is": "python-call", "signature": signatures[0] if readable else None}


def _class(member: Member, symbol: str | None) -> dict[str, Any]:
    value = member.value
    if issubclass(value, torch.nn.Module):
        return {"kind": "module"}
    if issubclass(value, BaseException):
        return {"kind": "exception"}
    if issubclass(value, enum.Enum):
        return {"kind": "enum"}
    if symbol:
        legacy = member.name.endswith("Tensor") and ask_type("cls([1])", cls=value)
        return {"kind": "builtin", "symbol": "prim::LegacyTypedConstructor" if legacy else symbol}
    return isolated(_compiled_class, member) or {"kind": "unscriptable"}


def _compiled_class(member: Member) -> dict[str, Any]:
    expression, scope = _in_place(member)
    cls = member.value
    signatures, message = ask_call(expression, **scope)
    if member.namespace == "torch.cuda" and member.name in ("Stream", "Event"):
        return {"is": "build-dependent"}
    if issubclass(cls, tuple) and hasattr(cls, "_fields") and signatures:
        fields = {each["name"]: each["type"] for each in signatures[0]["parameters"]}
        return {"kind": "named-tuple", "constructor": signatures[0], "fields": fields}
    if not signatures:
        return {"kind": "unscriptable"}
    if "__init__(" not in message:
        return {"kind": "python"}
    source = "" if complaint(inspect.getsource, cls) else inspect.getsource(cls)
    attributes = sorted(set(re.findall(r"\bself\.(\w+)", source)))
    types = {name: ask_type(f"x.{name}", "x: cls", cls=cls) for name in attributes}
    methods = {name: ask_call(f"x.{name}", "x: cls", cls=cls).signatures for name in vars(cls)}
    return {
        "kind": "scriptable",
        "constructor": without_self(signatures[0]),
        "fields": {name: found for name, found in types.items() if found},
        "methods": {name: without_self(found[0]) for name, found in methods.items() if found},
    }
