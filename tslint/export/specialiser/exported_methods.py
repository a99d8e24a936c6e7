"""The methods marked `@torch.jit.export`. They have no examples, so their annotations stand in."""

from __future__ import annotations

import inspect
import types
import typing
from collections.abc import Sequence
from typing import Any

import torch

from .arguments import Call
from .errors import Unsupported
from .values import leaves

_STAND_INS = {int: 1, float: 1.0, bool: False, str: "", torch.dtype: torch.float32}


def names(model: torch.nn.Module) -> list[str]:
    marks = torch._jit_internal.FunctionModifiers
    return [
        name
        for name in dir(type(model))
        if isinstance(member := getattr(type(model), name, None), types.FunctionType)
        and getattr(member, "_torchscript_modifier", None) is marks.EXPORT
    ]


def stand_in_calls(model: torch.nn.Module, name: str, examples: Sequence[Call]) -> list[Call]:
    """Calls with arguments of the right types. Without an annotation that is Tensor."""
    method = getattr(model, name)
    given = leaves([[*args, *kwargs.values()] for args, kwargs in examples])
    tensor = next((v for v in given if isinstance(v, torch.Tensor)), torch.ones(1))
    hints = typing.get_type_hints(method)
    values = []
    for parameter in inspect.signature(method).parameters.values():
        has_default = parameter.default is not parameter.empty and parameter.default is not None
        hint = hints.get(parameter.name, type(parameter.default) if has_default else torch.Tensor)
        is_optional = parameter.default is None or type(None) in typing.get_args(hint)
        values.append((_stand_in(hint, tensor), is_optional))
    return [
        ([value for value, _ in values], {}),
        ([None if is_optional else value for value, is_optional in values], {}),
    ]


def _stand_in(hint: Any, tensor: torch.Tensor) -> Any:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (list, tuple):
        return origin(_stand_in(part, tensor) for part in parts)
    if origin in (typing.Union, types.UnionType) and len(parts) == 2 and type(None) in parts:
        return _stand_in(parts[parts[0] is type(None)], tensor)
    if hint is torch.Tensor:
        return tensor
    if hint is torch.device:
        return tensor.device
    if hint in _STAND_INS:
        return _STAND_INS[hint]
    raise Unsupported(f"an argument of type {hint} needs an example", "export it with `--method`")
