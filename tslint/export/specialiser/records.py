"""Dicts and objects as the items of a residual list, which holds them as named tuples.

What is read back is a copy, so neither it nor the original may change afterwards.
"""

from __future__ import annotations

import enum
import re
import types
from dataclasses import dataclass

import torch

from .printing import is_plain_name
from .values import CONTENTS, Residual, Spilled, Value

_OPAQUE = (Residual, enum.Enum, dict, list, torch.Tensor, types.ModuleType, BaseException)


@dataclass(frozen=True)
class RecordType:
    cls: type
    keys: tuple[str, ...]
    types: tuple[str, ...]

    def fields(self) -> list[tuple[str, str]]:
        return list(zip(field_names(self.keys), self.types, strict=True))


def fields_of(value: Value) -> dict[Value, Value] | None:
    """The parts of a plain dict, a named tuple or a plain instance."""
    if type(value) is dict:
        return None if CONTENTS in value else dict(value)
    if isinstance(value, tuple):
        return dict(zip(value._fields, value, strict=True)) if hasattr(value, "_fields") else None
    if isinstance(value, _OPAQUE) or callable(value) or not hasattr(value, "__dict__"):
        return None
    return dict(vars(value))


def rebuild(cls: Value, fields: dict[Value, Value]) -> Value:
    if cls is dict:
        return fields
    if issubclass(cls, tuple):
        return tuple.__new__(cls, fields.values())
    instance = cls() if cls is types.SimpleNamespace else object.__new__(cls)
    instance.__dict__.update(fields)
    return instance


def field_names(keys: tuple[Value, ...]) -> list[str]:
    names: list[str] = []
    for key in keys:
        name = re.sub(r"\W", "_", str(key), flags=re.ASCII).strip("_")
        is_usable = is_plain_name(name) and name not in names
        names.append(name if is_usable else f"field_{len(names)}_{name}")
    return names


def as_tuples(value: Value) -> Value:
    """`value` as a residual list holds it."""
    if (fields := fields_of(value)) is not None:
        return tuple(map(as_tuples, fields.values()))
    if isinstance(value, list) and not (value and isinstance(value[0], Spilled)):
        return list(map(as_tuples, value))
    return tuple(map(as_tuples, value)) if type(value) is tuple else value
