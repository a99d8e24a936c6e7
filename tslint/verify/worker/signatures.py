"""What a target can be called through, and the types that its parameters are given."""

from __future__ import annotations

import ast
import inspect
import re
import typing
from contextlib import suppress
from typing import Any, NamedTuple

import torch

from .statements import DEFINITIONS, FUNCTIONS, executed

# A fix may bring imports that the running version lacks.
TYPE_NAMES = {name: getattr(typing, name) for name in typing.__all__}
TYPE_NAMES.update(typing=typing, torch=torch, Tensor=torch.Tensor)


class Entry(NamedTuple):
    # "" for the target itself.
    method: str
    function: Any
    parameters: list[inspect.Parameter]


def entries(target: Any) -> list[Entry]:
    """A function; or a module's `forward` and its exported methods."""
    if isinstance(target, type):
        return []
    if not isinstance(target, torch.nn.Module):
        return [_entry("", target)]
    own_call = type(target).__call__ is not torch.nn.Module.__call__
    found = [_entry("", target.forward)] if has_forward(target) else []
    if own_call and not found:
        found.append(_entry("", target.__call__))
    for name in dir(type(target)):
        if name != "forward" and marking(getattr(type(target), name, None)).startswith("export"):
            found.append(_entry(name, getattr(target, name)))
    return found


def positional_names(target: Any) -> list[str]:
    """Of a call of the target. A module that is traced already does not tell them."""
    try:
        parameters = [p for each in entries(target) if not each.method for p in each.parameters]
    except ValueError:
        return []
    return [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]


def has_forward(module: torch.nn.Module) -> bool:
    return getattr(module.forward, "__func__", None) is not torch.nn.Module.forward


def marking(function: Any) -> str:
    """What `torch.jit.export`, `ignore` or `unused` has left on a function."""
    return str(getattr(function, "_torchscript_modifier", ""))


def declared_types(function: Any, text: str) -> dict[str, Any] | None:
    """The annotations that a function has in one version of its file. None if it is not there."""
    node: Any = ast.parse(text)
    for name in function.__qualname__.replace("<locals>.", "").split("."):
        inside = (each for statement in node.body for each in executed(statement))
        named = [each for each in inside if isinstance(each, DEFINITIONS) and each.name == name]
        if not named:
            return None
        node = named[-1]
    if not isinstance(node, FUNCTIONS):
        return None
    parameters = [*node.args.args, *node.args.kwonlyargs]
    written = {each.arg: each.annotation for each in parameters if each.annotation}
    header = text.split("\n")[node.lineno - 1 : node.body[0].lineno]
    comment = re.search(r"#\s*type:\s*\((.*)\)\s*->", "\n".join(header))
    if comment:
        with suppress(SyntaxError):
            listed: Any = ast.parse(f"[{comment[1]}]", mode="eval").body
            written.update(zip((each.arg for each in parameters[::-1]), listed.elts[::-1]))
    namespace = {**TYPE_NAMES, **function.__globals__}
    types = {}
    for name, annotation in written.items():
        with suppress(Exception):
            value = eval(compile(ast.Expression(annotation), "<annotation>", "eval"), namespace)
            types[name] = eval(value, namespace) if isinstance(value, str) else value
    return types


def _entry(method: str, bound: Any) -> Entry:
    function = inspect.unwrap(getattr(bound, "__func__", bound))
    return Entry(method, function, list(inspect.signature(bound).parameters.values()))
