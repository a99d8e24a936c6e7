"""Dicts whose keys depend on the call, such as a table for each image size.

Such a dict becomes a TorchScript dict, with each key written as a string.
"""

from __future__ import annotations

from typing import Protocol

import torch

from . import fixing, operators, sequences, texts
from .errors import Raised, Unsupported
from .evaluation import Evaluation
from .program import type_arguments
from .spelling import argument, common_rank, python_scalar, structured, type_of
from .values import (
    ABSENT,
    CONTENTS,
    Dependence,
    Symbol,
    Value,
    is_dynamic_list,
)

_ADVICE = "keep tensors of one kind under keys that are sizes, dtypes and devices"


class Entries(dict[Value, Value]):
    """What a dict held before it became a cache."""


class _Typed(Protocol):
    type: str
    rank: int | None


def is_cache(value: Value) -> bool:
    return type(value) is Symbol and value.cls is dict


def can_hold(ev: Evaluation, value: Value) -> bool:
    return "?" not in (type_of(ev, ev.plain_throughout(value)) or "?")


def spill(ev: Evaluation, mapping: dict[Value, Value], value: Value) -> Symbol:
    """Moves `mapping` into the residual program, to hold values like `value`."""
    value = ev.plain_throughout(value)
    variable = ev.program.variable(f"Dict[str, {type_of(ev, value)}]")
    like = ev.symbol(variable, {}, Dependence.SIZES, rank=common_rank(ev, value))
    cache = from_entries(ev, mapping, like)
    ev.heap.write(mapping, {CONTENTS: cache})
    return cache


def from_entries(ev: Evaluation, entries: dict[Value, Value], like: _Typed) -> Symbol:
    empty = f"torch.jit.annotate({like.type}, {{}})"
    cache = ev.define(empty, like.type, {e: {} for e in ev.path.examples}, rank=like.rank)
    for key, value in entries.items():
        _set(ev, cache, _key(ev, key), ev.plain_throughout(value))
    return cache


def method(ev: Evaluation, cache: Symbol, name: str, *args: Value) -> Value:
    if name not in ("__contains__", "__getitem__", "__setitem__", "get", "setdefault"):
        raise Unsupported(
            f"this dict's keys depend on the call, so `{name}` cannot be kept", _ADVICE
        )
    key = _key(ev, args[0])
    if name == "__setitem__":
        return _set(ev, cache, key, ev.plain_throughout(args[1]))
    found = sequences.read(ev, "{1} in {0}", "bool", lambda c, k: k in c, cache, key)
    if name == "__contains__":
        return found
    if ev.decide(found):
        type_ = type_arguments(cache.type)[1]
        return structured(ev, sequences.read(ev, "{}[{}]", type_, dict.__getitem__, cache, key))
    if name == "__getitem__":
        raise Raised(KeyError(key))
    default = args[1] if len(args) > 1 else None
    if name == "setdefault":
        _set(ev, cache, key, ev.plain_throughout(default))
    return default


def matching_key(ev: Evaluation, mapping: dict[Value, Value], key: Value) -> Value:
    """The key of a static dict that the residual `key` equals, or `ABSENT`."""
    return next((other for other in list(dict.keys(mapping)) if _is_equal(ev, key, other)), ABSENT)


def _is_equal(ev: Evaluation, key: Value, other: Value) -> bool:
    """Decides part by part: only a comparison of two scalars is known when it is asked again."""
    if isinstance(key, tuple):
        is_alike = isinstance(other, tuple) and len(key) == len(other)
        return is_alike and all(_is_equal(ev, a, b) for a, b in zip(key, other, strict=True))
    return ev.decide(operators.equal(ev, key, other))


def _set(ev: Evaluation, cache: Symbol, key: Symbol, value: Value) -> None:
    if type_of(ev, value) != type_arguments(cache.type)[1]:
        raise Unsupported(
            "this dict's keys depend on the call, and its values differ in type", _ADVICE
        )
    sequences.change(ev, cache, "{}[{}] = {}", dict.__setitem__, key, value)


def _key(ev: Evaluation, key: Value) -> Symbol:
    return texts.variable(ev, _outline(ev, key))


def _outline(ev: Evaluation, key: Value) -> str:
    """Equal keys, and only those, get equal strings."""
    key = python_scalar(ev.plain(key))
    if isinstance(key, tuple):
        return f"[{', '.join(_outline(ev, part) for part in key)}]"
    if is_dynamic_list(key) and key.type == "List[int]":
        return str(key.text)
    key = texts.as_exact(ev, key)
    type_ = type_of(ev, key)
    if type_ in ("torch.dtype", "torch.device"):
        symbol = key if type(key) is Symbol else _variable(ev, key, type_)
        return f"{type_} {symbol.text}"
    if type(key) is Symbol and type_ in ("int", "str"):
        return key.text if type_ == "int" else f"'{key.text}'"
    if type_ == "Tensor":
        raise Unsupported("a tensor is the key of a dict", _ADVICE)
    key = fixing.static(ev, key, "the key of a dict")
    if isinstance(key, (int, float)) and key == int(key):
        return str(int(key))
    if isinstance(key, (str, float)) or key is None:
        return ascii(key)
    raise (
        Raised(TypeError("unhashable"))
        if isinstance(key, list)
        else Unsupported(f"a {type(key).__name__} is in a key that depends on the call", _ADVICE)
    )


def _variable(ev: Evaluation, value: torch.dtype | torch.device, type_: str) -> Symbol:
    text = argument(ev, value)
    if text not in ev.path.computed:
        ev.path.computed[text] = ev.define(text, type_, dict.fromkeys(ev.path.examples, value))
    return ev.path.computed[text]
