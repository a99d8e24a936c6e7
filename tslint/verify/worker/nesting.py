"""The tensors and numbers inside arguments and results, whatever holds them."""

from __future__ import annotations

import copy
import dataclasses
import enum
from collections.abc import Mapping
from typing import Any, Callable, Iterator, NamedTuple, TypeVar, cast

import torch

_Nested = TypeVar("_Nested")
_MAX_DEPTH = 12
_SCALARS: tuple[type, ...] = (bool, int, float, complex, str)


class Leaf(NamedTuple):
    # Such as `[0].logits`.
    path: str
    value: Any
    # Whether an archive may leave it out: what an object holds besides tensors is bookkeeping.
    is_optional: bool = False


def leaves(value: Any) -> list[Leaf]:
    """Copies of all but None, in order, in types that any process can read."""
    return list(_leaves(value, "", False, 0))


def held_in(value: Any) -> list[Any]:
    """The leaves themselves, in the order in which `mapped` meets them."""
    found: list[Any] = []

    def note(leaf: Any) -> Any:
        found.append(leaf)
        return leaf

    mapped(value, note)
    return found


def mapped(value: _Nested, change: Callable[[Any], Any]) -> _Nested:
    """A copy of every container, with each leaf changed."""
    return cast(_Nested, _mapped(value, change, 0))


def _mapped(value: Any, change: Callable[[Any], Any], depth: int) -> Any:
    parts = _parts(value) if depth < _MAX_DEPTH else None
    if parts is None:
        return change(value)
    changed = {key: _mapped(each, change, depth + 1) for key, each in parts.items()}
    if isinstance(value, (list, tuple)):
        return getattr(type(value), "_make", type(value))(changed.values())
    if isinstance(value, Mapping) and not hasattr(value, "__setitem__"):
        return changed
    duplicate = copy.copy(value)
    for key, each in changed.items():
        if isinstance(value, Mapping):
            duplicate[key] = each
        else:
            object.__setattr__(duplicate, key, each)
    return duplicate


def copied(value: _Nested) -> _Nested:
    """A copy that a call may change. A tensor that occurs twice still does."""
    copies = {
        id(each): each.detach().clone().requires_grad_(each.requires_grad)
        for each in held_in(value)
        if isinstance(each, torch.Tensor)
    }
    return mapped(value, lambda leaf: copies.get(id(leaf), leaf))


def portable(value: Any, depth: int = 0) -> Any:
    """An argument as a caller without the project passes it: an object is a tuple of its fields."""
    parts = _parts(value) if depth < _MAX_DEPTH else None
    if parts is None:
        return _plain(value)
    plain = {key: portable(each, depth + 1) for key, each in parts.items()}
    if isinstance(value, Mapping):
        return plain
    return (list if isinstance(value, (list, torch.Size)) else tuple)(plain.values())


def _leaves(value: Any, path: str, is_in_object: bool, depth: int) -> Iterator[Leaf]:
    parts = _parts(value) if depth < _MAX_DEPTH else None
    if parts is None:
        plain = _plain(value)
        if isinstance(plain, torch.Tensor):
            yield Leaf(path, plain.detach().cpu().clone())
        elif plain is not None:
            yield Leaf(path, plain, is_in_object)
        return
    is_container = isinstance(value, (list, tuple, Mapping)) or dataclasses.is_dataclass(value)
    for key, each in parts.items():
        is_field = isinstance(key, str) and not isinstance(value, Mapping)
        step = f".{key}" if is_field else f"[{key!r}]"
        yield from _leaves(each, path + step, is_in_object or not is_container, depth + 1)


def _parts(value: Any) -> dict[Any, Any] | None:
    """None for a leaf."""
    if isinstance(value, (list, tuple)):
        return dict(zip(getattr(value, "_fields", range(len(value))), value))
    if isinstance(value, Mapping):
        return dict(value)
    if callable(value) or isinstance(value, (torch.Tensor, enum.Enum, *_SCALARS)):
        return None
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    return getattr(value, "__dict__", None)


def _plain(value: Any) -> Any:
    """None for what TorchScript has no value for."""
    if isinstance(value, enum.Enum):
        return _plain(value.value)
    if type(value).__module__ == "numpy" and hasattr(value, "ndim"):
        return torch.from_numpy(value.copy()) if value.ndim else value.item()
    if isinstance(value, torch.Tensor):
        is_plain = type(value) is torch.Tensor
        return value if is_plain else value.as_subclass(torch.Tensor)
    if isinstance(value, (torch.dtype, torch.device)):
        return value
    return next((kind(value) for kind in _SCALARS if isinstance(value, kind)), None)
