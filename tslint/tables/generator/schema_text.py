"""Reads a schema as torch prints it, the one form that every release gives in full."""

from __future__ import annotations

import ast
import re
from typing import Any

from .literals import OPAQUE, stored

_TOKEN = re.compile(r"""\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|->|\.\.\.|[\w.:+<>-]+|\S)""")
_ALIAS_SET = re.compile(r"(?<=[\w\])?])\((?:[a-z*]\d*!?(?:\|\w+)*!?)(?: -> [\w*|]+)?\)")
_GENERIC = {"Dict", "Future", "RRef", "Await", "Union"}
_ROLES = {"ScalarType": "dtype", "Layout": "layout", "MemoryFormat": "memory_format"}
_SPELLINGS = {
    "Scalar": "number",
    "SymInt": "int",
    "SymBool": "bool",
    "SymFloat": "float",
    "DeviceIndex": "int",
    "None": "NoneType",
    "void": "NoneType",
    **dict.fromkeys(_ROLES, "int"),
}


class _Tokens:
    def __init__(self, text: str) -> None:
        self._left = ["", *reversed(_TOKEN.findall(text))]

    @property
    def next(self) -> str:
        return str(self._left[-1])

    def take(self) -> str:
        return str(self._left.pop())

    def skip(self, token: str) -> bool:
        return self.next == token and bool(self.take())


def parse_schema(text: str) -> dict[str, Any]:
    name, _, rest = text.partition("(")
    tokens = _Tokens(_ALIAS_SET.sub(_unless_generic, rest))
    signature: dict[str, Any] = {"parameters": []}
    keyword_only = False
    while not tokens.skip(")"):
        if tokens.skip("*"):
            keyword_only = True
        elif tokens.skip("..."):
            signature["vararg"] = True
        else:
            parameter = _parameter(tokens)
            if keyword_only:
                parameter["keyword_only"] = True
            signature["parameters"].append(parameter)
        tokens.skip(",")
    tokens.skip("->")
    returns = _results(tokens)
    signature["returns"] = [each["type"] for each in returns]
    if len(returns) > 1 and all(each["name"] for each in returns):
        signature["fields"] = [each["name"] for each in returns]
    if "::" in name and "." in name:
        signature["overload"] = name.partition(".")[2]
    return signature


def _unless_generic(match: Any) -> str:
    """`Future(t)` looks like the alias annotation in `Tensor(a)`."""
    return str(match[0]) if match.string[: match.start()].endswith(tuple(_GENERIC)) else ""


def _results(tokens: _Tokens) -> list[dict[str, Any]]:
    if tokens.skip("..."):
        return []
    if not tokens.skip("("):
        return [_parameter(tokens)]
    results = []
    while not tokens.skip(")"):
        if not tokens.skip("..."):
            results.append(_parameter(tokens))
        tokens.skip(",")
    return results


def _parameter(tokens: _Tokens) -> dict[str, Any]:
    role = _ROLES.get(tokens.next)
    spelled, size = _type(tokens)
    name = tokens.take() if re.match(r"\w", tokens.next) else ""
    parameter: dict[str, Any] = {"name": name, "type": spelled}
    # Old releases print these as plain ints, and Python functions annotate them so.
    if spelled in ("int", "Optional[int]") and name in _ROLES.values():
        role = name
    if role:
        parameter["role"] = role
    if size:
        parameter["size"] = size
    if tokens.skip("="):
        parameter["default"] = _default(tokens)
    return parameter


def _type(tokens: _Tokens) -> tuple[str, int | None]:
    head = tokens.take()
    if head == "(":
        spelled = f"Tuple[{_members(tokens) or '()'}]"
    elif tokens.skip("("):
        spelled = f"{'Tuple' if head == 'NamedTuple' else head}[{_members(tokens)}]"
    else:
        spelled = _SPELLINGS.get(head, re.sub(r"__torch__\.|___torch_mangle_\d+\.", "", head))
    size = None
    while tokens.next in ("[", "?"):
        if tokens.take() == "?":
            spelled = f"Optional[{spelled}]"
        else:
            size = int(tokens.take()) if tokens.next.isdigit() else None
            tokens.skip("]")
            spelled = f"List[{spelled}]"
    return spelled, size


def _members(tokens: _Tokens) -> str:
    members = []
    while not tokens.skip(")"):
        members.append(_parameter(tokens)["type"])
        tokens.skip(",")
    return ", ".join(members)


def _default(tokens: _Tokens) -> Any:
    text, depth = "", 0
    while depth or tokens.next not in (",", ")"):
        depth += (tokens.next in ("(", "[", "{")) - (tokens.next in (")", "]", "}"))
        text += tokens.take()
    try:
        return stored(ast.literal_eval(text))
    except (ValueError, SyntaxError):
        return OPAQUE
