"""Noting what modules are built with, and which lines run meanwhile."""

from __future__ import annotations

import inspect
import sys
from collections import OrderedDict
from typing import TYPE_CHECKING, Any, Callable, Container

import torch

if TYPE_CHECKING:
    from .messages import Construction, LiveValue

_MAX_DEPTH, _MAX_ITEMS, _MAX_CALLS = 6, 128, 64
_NAMESPACES = ("argparse.Namespace", "types.SimpleNamespace")


class ConstructionRecorder:
    def __init__(self, files: Container[str]) -> None:
        self._files = files
        self.rows: dict[str, set[int]] = {}
        self._calls: dict[tuple[str, str], list[Construction]] = {}
        # By its identity: a module, the call that built it, and its structure just after that.
        self._built: dict[int, tuple[Any, LiveValue, object]] = {}

    @property
    def calls(self) -> list[Construction]:
        """Those of the project's own classes."""
        return [call for calls in self._calls.values() for call in calls[:_MAX_CALLS]]

    def on_call(self, frame: Any, *_: object) -> Any:
        path, finish = frame.f_code.co_filename, self._note_construction(frame)
        frame.f_trace_lines = path in self._files

        def on_event(frame: Any, event: str, _: object) -> Any:
            if event == "line":
                self.rows.setdefault(path, set()).add(frame.f_lineno)
            elif event == "return" and finish:
                finish()
            return on_event

        return on_event if finish or path in self._files else None

    def _note_construction(self, frame: Any) -> Callable[[], None] | None:
        """For a module's constructor, gives what is to be done when that returns."""
        if frame.f_code.co_name != "__init__":
            return None
        names, starred, keywords, given = inspect.getargvalues(frame)
        module = given.get(names[0]) if names else None
        if not isinstance(module, torch.nn.Module) or not _is_outermost(frame.f_code, module):
            return None
        named = {**{name: given[name] for name in names[1:]}, **given.get(keywords or "", {})}
        values = {name: self.described(each) for name, each in named.items()}
        rest = [self.described(each) for each in given.get(starred or "", ())]
        positional = names[1 : frame.f_code.co_argcount]
        kind, cls = type(module), definition_of(type(module), self._files)
        if cls:
            self._calls.setdefault(cls, []).append(
                {"cls": cls, "positional": positional, "values": values, "has_more": bool(rest)}
            )
        elif getattr(torch.nn, kind.__name__, None) is not kind:
            return None
        first = positional if rest else []
        others = [name for name in values if name not in first]
        live: LiveValue = {
            "kind": "module",
            "value": f"torch.nn.{kind.__name__}",
            "parts": [*(values[name] for name in first), *rest, *(values[n] for n in others)],
            "names": others,
            "cls": cls,
        }

        def finish() -> None:
            self._built[id(module)] = module, live, _structure(module)

        return finish

    def described(self, value: Any, depth: int = 0) -> LiveValue:
        """A module is the call that built it, unless it has been changed since."""
        kind = type(value)
        live: LiveValue = {"kind": "other", "value": None, "parts": [], "names": [], "cls": None}
        cls, name = definition_of(kind, self._files), f"{kind.__module__}.{kind.__name__}"
        parts: list[Any] = []
        if id(value) in self._built:
            _, call, structure = self._built[id(value)]
            return call if structure == _structure(value) else live
        if value is None or kind in (bool, int, float, str):
            live.update({"kind": "constant", "value": value})
        elif kind is torch.Tensor:
            live["kind"] = "tensor"
        elif kind in (list, tuple) or (cls and isinstance(value, tuple)):
            live.update({"kind": "list" if kind is list else "tuple", "cls": cls})
            parts = list(value)
        elif kind in (dict, OrderedDict):
            live["kind"], parts = "dict", [part for item in value.items() for part in item]
        elif _has_keys_as_attributes(value):
            live.update({"kind": "object", "value": "builtins.dict", "names": [*dict.keys(value)]})
            parts = [*dict.values(value)]
        elif name in _NAMESPACES or (cls and kind.__mro__[-2].__module__ == kind.__module__):
            fields = getattr(value, "__dict__", {})
            live.update({"kind": "object", "value": name, "names": list(fields), "cls": cls})
            parts = list(fields.values())
        if len(parts) > _MAX_ITEMS or (parts and depth == _MAX_DEPTH):
            live["kind"] = "other"
        else:
            live["parts"] = [self.described(each, depth + 1) for each in parts]
        return live


def definition_of(kind: type, files: Container[str]) -> tuple[str, str] | None:
    """The file and `__qualname__` of a class, if the project defines it."""
    path = getattr(sys.modules.get(kind.__module__), "__dict__", {}).get("__file__", "")
    return (path, kind.__qualname__) if path in files else None


def _has_keys_as_attributes(value: Any) -> bool:
    """A configuration such as `EasyDict`, whose values are too unlike for a TorchScript dict."""
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in dict.keys(value)):
        return False
    fields = getattr(value, "__dict__", {})
    is_served = hasattr(type(value), "__getattr__") or dict.keys(value) <= fields.keys()
    kinds = {type(each) for each in dict.values(value)} - {type(None)}
    return is_served and len(kinds) > 1


def _is_outermost(code: Any, module: torch.nn.Module) -> bool:
    """Whether it is the constructor of the module's own class, and not of a base."""
    constructor = inspect.unwrap(inspect.getattr_static(type(module), "__init__"))
    return getattr(constructor, "__code__", None) is code


def _structure(module: torch.nn.Module) -> object:
    """All that the compiler goes by: classes, the names and types of members, and flags."""

    def outline(value: Any) -> object:
        if isinstance(value, dict):
            return [(key, type(each)) for key, each in value.items()]
        return value if isinstance(value, (bool, str)) else type(value)

    return [
        (type(each), [(name, outline(v)) for name, v in vars(each).items() if name != "training"])
        for each in (module.modules() if "_modules" in vars(module) else ())
    ]
