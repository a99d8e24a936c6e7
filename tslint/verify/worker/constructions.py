"""Noting what the project's modules are built with, which analysis cannot always work out."""

from __future__ import annotations

import inspect
import sys
from typing import TYPE_CHECKING, Any, Container

import torch

if TYPE_CHECKING:
    from .messages import Construction, LiveValue

_MAX_DEPTH, _MAX_ITEMS, _MAX_CALLS = 6, 128, 64
_NAMESPACES = ("argparse.Namespace", "types.SimpleNamespace")


class ConstructionRecorder:
    def __init__(self, files: Container[str]) -> None:
        self._files = files
        self._calls: dict[tuple[str, str], list[Construction]] = {}

    @property
    def calls(self) -> list[Construction]:
        return [call for calls in self._calls.values() for call in calls]

    def on_call(self, frame: Any, *_: object) -> None:
        code = frame.f_code
        if code.co_name != "__init__" or code.co_filename not in self._files:
            return
        names, starred, keywords, given = inspect.getargvalues(frame)
        module = given.get(names[0]) if names else None
        cls = definition_of(type(module), self._files)
        # The constructors of its bases come later.
        is_outermost = getattr(inspect.getattr_static(module, "__init__"), "__code__", None) is code
        if cls and is_outermost and isinstance(module, torch.nn.Module):
            values = {**{name: given[name] for name in names[1:]}, **given.get(keywords or "", {})}
            calls = self._calls.setdefault(cls, [])
            call: Construction = {
                "cls": cls,
                "positional": names[1 : code.co_argcount],
                "values": {name: self._described(each, 0) for name, each in values.items()},
                "has_more": bool(given.get(starred or "")),
            }
            calls += [call] if len(calls) < _MAX_CALLS else []

    def _described(self, value: Any, depth: int) -> LiveValue:
        kind = type(value)
        live: LiveValue = {"kind": "other", "value": None, "parts": [], "names": [], "cls": None}
        cls, name = definition_of(kind, self._files), f"{kind.__module__}.{kind.__name__}"
        parts: list[Any] = []
        if value is None or kind in (bool, int, float, str):
            live.update({"kind": "constant", "value": value})
        elif kind is torch.Tensor:
            live["kind"] = "tensor"
        elif kind in (list, tuple) or (cls and isinstance(value, tuple)):
            live.update({"kind": "list" if kind is list else "tuple", "cls": cls})
            parts = list(value)
        elif kind is dict:
            live["kind"], parts = "dict", [part for item in value.items() for part in item]
        elif name in _NAMESPACES or (cls and kind.__mro__[-2].__module__ == kind.__module__):
            fields = getattr(value, "__dict__", {})
            live.update({"kind": "object", "value": name, "names": list(fields), "cls": cls})
            parts = list(fields.values())
        if len(parts) > _MAX_ITEMS or (parts and depth == _MAX_DEPTH):
            live["kind"] = "other"
        else:
            live["parts"] = [self._described(each, depth + 1) for each in parts]
        return live


def definition_of(kind: type, files: Container[str]) -> tuple[str, str] | None:
    """The file and `__qualname__` of a class, if the project defines it."""
    path = getattr(sys.modules.get(kind.__module__), "__dict__", {}).get("__file__", "")
    return (path, kind.__qualname__) if path in files else None
