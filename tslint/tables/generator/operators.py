"""Operators and the members of a tensor."""

from __future__ import annotations

import inspect
import operator
from typing import Any

from .probing import ask_call, ask_type, complaint, script, torch

builtin_registry = getattr(torch.jit, "_builtins", torch.jit)


def _candidate_symbols() -> set[str]:
    """Some operators are written in TorchScript, and no registry lists those."""
    registered = {schema.name for schema in torch._C._jit_get_all_schemas()}
    members = {name for owner in (torch.Tensor, operator, str, list, dict) for name in dir(owner)}
    guesses = {f"{namespace}::{name}" for namespace in ("aten", "prim") for name in members}
    return registered | guesses | set(builtin_registry._get_builtin_table().values())


def _overloads(symbol: str) -> list[dict[str, Any]]:
    def stand_in() -> None: ...

    builtin_registry._register_builtin(stand_in, symbol)
    answer = ask_call("stand_in", stand_in=stand_in)
    del builtin_registry._get_builtin_table()[id(stand_in)]
    return answer.signatures


def operators() -> dict[str, Any]:
    found = {f"operator {symbol}": _overloads(symbol) for symbol in _candidate_symbols()}
    return {key: overloads for key, overloads in found.items() if overloads}


def _cast(method: str) -> str | None:
    source = f"def f(x):\n    return x.{method}()\n"
    if complaint(script, source):
        return None
    return str(script(source)(torch.zeros(1)).dtype).rpartition(".")[2]


def tensor() -> dict[str, Any]:
    names = dir(torch.zeros(1))
    registered = {schema.name.partition("::") for schema in torch._C._jit_get_all_schemas()}
    candidates = {*names, *(name for space, _, name in registered if space == "prim")}
    types = {name: ask_type(f"x.{name}", "x") for name in sorted(candidates)}
    dtypes = {name for name in names if isinstance(getattr(torch, name, None), torch.dtype)}
    casts = {name: _cast(name) for name in sorted(dtypes | {"byte", "char"})}
    facts = {
        "properties": {name: found for name, found in types.items() if found},
        "casts": {name: dtype for name, dtype in casts.items() if dtype},
        "eager_names": names,
        "eager_properties": [
            name for name in names if inspect.isdatadescriptor(getattr(torch.Tensor, name))
        ],
    }
    return {"tensor": facts}
