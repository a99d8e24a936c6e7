"""A model's state: putting it back as it was, and telling whether an archive holds the same."""

from __future__ import annotations

import ctypes
import sys
import zlib
from argparse import Namespace
from collections import deque
from collections.abc import Callable
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

Fingerprint = tuple[str, tuple[int, ...], int]


class SavedState:
    """All that can be reached from a model's attributes, to be restored in place."""

    def __init__(self, model: torch.nn.Module) -> None:
        self._undo: list[Callable[[], bool]] = []
        seen: dict[int, object] = {}
        pending: list[Any] = [model]
        while pending:
            value = pending.pop()
            if id(value) not in seen:
                seen[id(value)] = value
                pending += self._remember(value)

    def restore(self) -> bool:
        """Whether anything had changed."""
        return sum(undo() for undo in self._undo) > 0

    def _remember(self, value: Any) -> list[Any]:
        """Returns what the value holds."""
        if isinstance(value, torch.Tensor):
            if _is_plain(value):
                self._undo.append(partial(_reset_tensor, value, value.detach().clone()))
            return []
        if isinstance(value, torch.jit.ScriptModule):
            return [*value.state_dict(keep_vars=True).values(), *value.children()]
        if isinstance(value, (dict, list, set, deque)):
            items = list(value.items() if isinstance(value, dict) else value)
            self._undo.append(partial(_refill, value, items))
            return items
        if isinstance(value, tuple):
            return list(value)
        package = type(value).__module__.partition(".")[0]
        if (
            package == "numpy"
            and getattr(value, "shape", ()) != ()
            and hasattr(value, "flags")
            and value.flags.writeable
        ):
            self._undo.append(partial(_reset_array, value, value.copy()))
        # A logger or a thread leads to the whole process.
        is_library = package in sys.stdlib_module_names or isinstance(value, (type, ModuleType))
        is_data = not is_library or isinstance(value, (Namespace, SimpleNamespace))
        return [vars(value)] if is_data and hasattr(value, "__dict__") else []


def weights(module: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Its parameters and persistent buffers, by their names whatever `state_dict` calls them."""
    return {
        f"{prefix}.{name}".lstrip("."): tensor
        for prefix, each in module.named_modules(remove_duplicate=False)
        for name, tensor in (*each._parameters.items(), *each._buffers.items())
        if name not in each._non_persistent_buffers_set and tensor is not None and _is_plain(tensor)
    }


def fingerprints(module: torch.nn.Module) -> dict[str, Fingerprint]:
    return {name: _fingerprint(tensor) for name, tensor in weights(module).items()}


def _fingerprint(tensor: torch.Tensor) -> Fingerprint:
    dense = tensor.detach().cpu().contiguous()
    size = dense.numel() * dense.element_size()
    checksum = zlib.crc32((ctypes.c_char * size).from_address(dense.data_ptr())) if size else 0
    return str(dense.dtype), tuple(dense.shape), checksum


def _is_plain(tensor: torch.Tensor) -> bool:
    """Whether it has values, and keeps them in the usual way."""
    is_usual = type(tensor) in (torch.Tensor, torch.nn.Parameter) and not tensor.is_meta
    return is_usual and tensor.layout == torch.strided and not tensor.is_nested


def _reset_tensor(tensor: torch.Tensor, saved: torch.Tensor) -> bool:
    if (tensor.shape, tensor.dtype) != (saved.shape, saved.dtype):
        tensor.data = saved.clone()
    elif torch.equal(tensor, saved):
        return False
    else:
        tensor.data.copy_(saved)
    return True


def _reset_array(array: Any, saved: Any) -> bool:
    has_changed = bool(array.tobytes() != saved.tobytes())
    array[...] = saved
    return has_changed


def _refill(container: Any, items: list[Any]) -> bool:
    current = list(container.items() if isinstance(container, dict) else container)
    if list(map(_identity, current)) == list(map(_identity, items)):
        return False
    container.clear()
    if isinstance(container, dict):
        container.update(dict(items))
    else:
        (container.update if isinstance(container, set) else container.extend)(items)
    return True


def _identity(item: Any) -> object:
    return tuple(map(id, item)) if type(item) is tuple else id(item)
