"""Results as plain values that outlive their process, and how two of them differ."""

from __future__ import annotations

import enum
import math
from typing import Any, Iterable, Iterator, Mapping, NamedTuple

import torch

_MAX_DEPTH = 12
# A prime, so that the rows of a weight do not line up when it is folded.
_SKETCH_SIZE = 1021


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


def sketch(tensor: torch.Tensor) -> torch.Tensor:
    """A small tensor that changes with any element of a large one."""
    flat = tensor.detach()
    flat = flat.dequantize() if flat.is_quantized else flat
    flat = (flat if flat.layout == torch.strided else flat.to_dense()).reshape(-1)
    rows = flat.numel() // _SKETCH_SIZE
    if rows < 2:
        return flat.clone()
    whole = rows * _SKETCH_SIZE
    folded = flat[:whole].view(rows, _SKETCH_SIZE).sum(0)
    return torch.cat([folded, flat[whole:].to(folded.dtype)])


def is_informative(result: Snapshot) -> bool:
    """False for what would agree with anything: None, NaN, and tensors or lists that are empty."""
    return any(each == each for each in _summary(result))


def results_vary(results: Iterable[Snapshot]) -> bool:
    """Whether some informative results differ in their values, and not only in their sizes."""
    return len({repr(list(_summary(each))) for each in results if is_informative(each)}) > 1


def _summary(result: Snapshot) -> Iterator[object]:
    if result.kind == "tensor":
        values = result.content[0]
        if values.numel() and values.device.type != "meta":
            values = values.dequantize() if values.is_quantized else values
            values = (values.abs() if values.is_complex() else values).double().reshape(-1)
            values = values[values == values]
            if values.numel():
                ends = (values.min(), values.max(), values[0], values[-1], values.mean())
                yield from (f"{float(each):.9g}" for each in ends)
    elif result.kind != "value":
        yield from (each for part in result.content.values() for each in _summary(part))
    elif result.content is not None:
        yield result.content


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


def gradient_difference(
    old: Mapping[str, torch.Tensor | None], new: Mapping[str, torch.Tensor | None]
) -> str | None:
    """Over the names that both have. Zeros count as no gradient."""
    sizes = [_largest(each) for each in old.values()]
    # A gradient that is zero in exact arithmetic is noise on the scale of the others.
    noise = 1e-5 * max(sizes, default=0.0)
    for (name, before), size in zip(old.items(), sizes):
        after = new.get(name, before)
        if before is None or after is None:
            if size or _largest(after):
                return f"`{name}` gets {'no' if size else 'a'} gradient"
        elif before.shape != after.shape or _largest(before - after) > 1e-3 * size + noise:
            return f"`{name}` gets another gradient"
    return None


def _largest(values: torch.Tensor | None) -> float:
    finite = None if values is None else values[torch.isfinite(values)]
    return float(finite.abs().max()) if finite is not None and finite.numel() else 0.0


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
    # Among large results, one near zero carries the error of the numbers that it was made from.
    tolerance = max(tolerance, 1e-4 * float(finite.median())) if finite.numel() else 0.0
    if torch.allclose(old, new, 1e-4, tolerance, equal_nan=True):
        return None
    return f"values differ by up to {float((old - new).abs().max()):.3g}"
