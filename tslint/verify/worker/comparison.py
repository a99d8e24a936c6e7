"""Results as plain values that outlive their process, and how two of them differ."""

from __future__ import annotations

import enum
import math
from typing import Any, Mapping, NamedTuple

import torch

_MAX_DEPTH = 12


class Snapshot(NamedTuple):
    # "tensor", "sequence", "mapping", "object" or "value".
    kind: str
    # The name of its type, as a message gives it.
    name: str
    content: Any


def snapshot(value: Any, depth: int = 0) -> Snapshot:
    name = type(value).__name__

    def of(parts: Mapping[Any, Any]) -> dict[str, Snapshot]:
        return {repr(key): snapshot(each, depth + 1) for key, each in parts.items()}

    if isinstance(value, torch.Tensor):
        name = "Tensor" if value.layout == torch.strided else "sparse Tensor"
        dense = value if value.layout == torch.strided else value.to_dense()
        return Snapshot("tensor", name, (dense.detach().clone(), value.requires_grad))
    if isinstance(value, enum.Enum):
        return Snapshot("value", name, value.name)
    if type(value).__module__ == "numpy":
        return Snapshot("object", f"numpy.{name}", of({"": value.tolist()}))
    if value is None or isinstance(value, (int, float, complex, str, bytes)):
        return Snapshot(
            "value", name, value if type(value).__module__ == "builtins" else str(value)
        )
    if isinstance(value, (torch.dtype, torch.device, torch.layout, range, slice)):
        return Snapshot("value", name, str(value))
    if depth > _MAX_DEPTH:
        return Snapshot("object", name, {})
    if isinstance(value, (list, tuple)) or name == "ScriptList":
        return Snapshot("sequence", name, of(dict(enumerate(value))))
    if isinstance(value, dict) or name == "ScriptDict":
        return Snapshot("mapping", name, of(value))
    if isinstance(value, (set, frozenset)):
        return Snapshot("object", name, of(dict(enumerate(sorted(value, key=repr)))))
    return Snapshot("object", name, {} if callable(value) else of(getattr(value, "__dict__", {})))


def is_informative(result: Snapshot) -> bool:
    """False where NaN would agree with anything."""
    if result.kind == "tensor":
        values = result.content[0]
        is_real = values.is_floating_point() and values.numel() and values.device.type != "meta"
        return not (is_real and torch.isnan(values.double()).all())
    if result.kind == "value":
        return bool(result.content == result.content)
    parts = [each for each in result.content.values() if each.content is not None]
    return not parts or any(map(is_informative, parts))


def holds_objects(result: Snapshot) -> bool:
    parts = result.content.values() if isinstance(result.content, dict) else ()
    return result.kind == "object" or any(map(holds_objects, parts))


def difference(old: Snapshot, new: Snapshot, exact: bool = False, where: str = "") -> str | None:
    """None if they agree. If `exact`, a list is no tuple, and `requires_grad` counts too."""
    at = f" at {where}" if where else ""
    loose = not exact and old.kind in ("sequence", "mapping")
    if old.kind != new.kind or (old.name != new.name and not loose):
        return f"{new.name} for {old.name}{at}"
    if old.kind == "tensor":
        found = _tensor_difference(old.content[0], new.content[0])
        if exact and not found and old.content[1] != new.content[1]:
            found = f"requires_grad={new.content[1]} for {old.content[1]}"
        return found and found + at
    if old.kind == "value":
        same = _close(old.content, new.content) if old.name == "float" else old == new
        return None if same else f"{new.content!r:.60} for {old.content!r:.60}{at}"
    if old.kind == "sequence" and len(old.content) != len(new.content):
        return f"{len(new.content)} items for {len(old.content)}{at}"
    order = sorted if old.kind == "object" else list
    if order(old.content) != order(new.content):
        return f"keys {', '.join(new.content):.80} for {', '.join(old.content):.80}{at}"
    differences = (
        difference(each, new.content[key], exact, f"{where}[{key}]")
        for key, each in old.content.items()
    )
    return next(filter(None, differences), None)


def _close(old: float, new: float) -> bool:
    return math.isclose(old, new, rel_tol=1e-6) or (old != old and new != new)


def _tensor_difference(old: torch.Tensor, new: torch.Tensor) -> str | None:
    if old.dtype != new.dtype or old.device != new.device:
        return f"{new.dtype} on {new.device} for {old.dtype} on {old.device}".replace(" on cpu", "")
    if old.shape != new.shape:
        return f"shape {list(new.shape)} for {list(old.shape)}"
    if not old.numel() or old.device.type == "meta":
        return None
    if old.is_floating_point():
        old, new = old.double(), new.double()
    if torch.equal(old, new):
        return None
    if not (old.is_floating_point() or old.is_complex()):
        return f"{int((old != new).sum())} of {old.numel()} elements differ"
    finite = old[torch.isfinite(old)].abs()
    # Small results get a small tolerance, or they would agree with anything.
    tolerance = min(1e-5, 1e-4 * float(finite.max())) if finite.numel() else 0.0
    if torch.allclose(old, new, 1e-4, tolerance, equal_nan=True):
        return None
    return f"values differ by up to {float((old - new).abs().max()):.3g}"
