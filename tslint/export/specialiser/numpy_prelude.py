"""NumPy's functions, written with torch so that they can be followed like the model's code.

Arrays arrive as tensors. The caller gives each result NumPy's dtype, so `dtype` is ignored here.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

_ALIKE = "zeros_like ones_like full_like squeeze swapaxes roll diag round unique argwhere"


def asarray(data: Any, dtype: Any = None, copy: Any = None) -> Any:
    if isinstance(data, torch.Tensor):
        return data
    if isinstance(data, (list, tuple)) and len(data) > 0 and isinstance(data[0], torch.Tensor):
        return torch.stack([asarray(item) for item in data])
    return torch.tensor(data, dtype=torch.float64 if _holds_floats(data) else None)


def _holds_floats(data: Any) -> bool:
    if isinstance(data, (list, tuple)):
        return any(_holds_floats(item) for item in data)
    return isinstance(data, float)


def elementwise(function: Any, dtype: torch.dtype, *operands: Any) -> Any:
    return function(*[asarray(operand).to(dtype) for operand in operands])


def _copy(data: Any, dtype: Any = None, copy: Any = None) -> Any:
    return asarray(data).clone()


def _shape(shape: Any) -> Any:
    return shape if isinstance(shape, (list, tuple)) else [shape]


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return asarray(fill_value).expand(_shape(shape)).clone()


def _arange(*bounds: Any) -> Any:
    return torch.arange(*bounds, dtype=torch.float64 if _holds_floats(bounds) else torch.int64)


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    return torch.linspace(start, stop, num if endpoint else num + 1, dtype=torch.float64)[:num]


def _transpose(a: Any, axes: Any = None) -> Any:
    return a.permute(list(reversed(range(a.dim()))) if axes is None else axes)


def _repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    return asarray(a).repeat_interleave(repeats, axis)


def _reduction(function: Callable[..., Any], is_float: bool = False) -> Callable[..., Any]:
    def reduce(a: Any, axis: Any = None, keepdims: bool = False) -> Any:
        a = asarray(a).double() if is_float else asarray(a)
        if axis is None and not keepdims:
            return function(a.reshape(-1), 0, False)
        return function(a, list(range(a.dim())) if axis is None else axis, keepdims)

    return reduce


def _scan(function: Callable[..., Any]) -> Callable[..., Any]:
    def scan(a: Any, axis: Any = None) -> Any:
        return function(asarray(a).reshape(-1), 0) if axis is None else function(asarray(a), axis)

    return scan


def _joining(function: Callable[..., Any]) -> Callable[..., Any]:
    def join(arrays: Any, *axis: int, **options: int) -> Any:
        return function([asarray(item) for item in arrays], *axis, **options)

    return join


def _on_arrays(function: Callable[..., Any], count: int = 1) -> Callable[..., Any]:
    def apply(*args: Any, **kwargs: Any) -> Any:
        return function(*[asarray(arg) for arg in args[:count]], *args[count:], **kwargs)

    return apply


def _dot(a: Any, b: Any) -> Any:
    return asarray(a).double() @ asarray(b).double()


def _variance(a: Any, axis: Any, keepdims: bool) -> Any:
    return a.var(axis, correction=0, keepdim=keepdims)


def _deviation(a: Any, axis: Any, keepdims: bool) -> Any:
    return _variance(a, axis, keepdims).sqrt()


def _meshgrid(*axes: Any, indexing: str = "xy") -> Any:
    return [g.clone() for g in torch.meshgrid([asarray(axis) for axis in axes], indexing=indexing)]


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "array": _copy,
    "copy": _copy,
    "astype": _copy,
    "asarray": asarray,
    "ascontiguousarray": lambda a, dtype=None: asarray(a).contiguous(),
    "zeros": lambda shape, dtype=None: torch.zeros(_shape(shape)),
    "empty": lambda shape, dtype=None: torch.zeros(_shape(shape)),
    "ones": lambda shape, dtype=None: torch.ones(_shape(shape)),
    "full": _full,
    "eye": lambda n, dtype=None: torch.eye(n),
    "identity": lambda n, dtype=None: torch.eye(n),
    "arange": _arange,
    "linspace": _linspace,
    "meshgrid": _meshgrid,
    "reshape": lambda a, shape: asarray(a).reshape(_shape(shape)),
    "ravel": lambda a: asarray(a).reshape(-1),
    "flatten": lambda a: a.reshape(-1).clone(),
    "transpose": _transpose,
    "expand_dims": lambda a, axis: asarray(a).unsqueeze(axis),
    "repeat": _repeat,
    "tile": lambda a, reps: asarray(a).tile(_shape(reps)),
    "flip": lambda a, axis: a.flip(_shape(axis)),
    "triu": lambda m, k=0: m.triu(k),
    "tril": lambda m, k=0: m.tril(k),
    "sort": lambda a, axis=-1: asarray(a).sort(axis).values,
    "clip": lambda a, a_min, a_max: asarray(a).clamp(a_min, a_max),
    "where": lambda condition, *xy: torch.where(asarray(condition).bool(), *map(asarray, xy)),
    "nonzero": lambda a: torch.where(a),
    "einsum": lambda equation, *operands: torch.einsum(equation, *[o.double() for o in operands]),
    "outer": lambda a, b: asarray(a).reshape(-1, 1) * asarray(b).reshape(1, -1),
    "dot": _dot,
    "concatenate": _joining(torch.cat),
    "stack": _joining(torch.stack),
    "vstack": _joining(torch.vstack),
    "hstack": _joining(torch.hstack),
    "sum": _reduction(torch.sum),
    "prod": _reduction(torch.prod),
    "mean": _reduction(torch.mean, is_float=True),
    "median": _reduction(lambda a, axis, keep: a.quantile(0.5, axis, keep), is_float=True),
    "var": _reduction(_variance, is_float=True),
    "std": _reduction(_deviation, is_float=True),
    "any": _reduction(torch.any),
    "all": _reduction(torch.all),
    "argmax": _reduction(torch.argmax),
    "argmin": _reduction(torch.argmin),
    "cumsum": _scan(torch.cumsum),
    "cumprod": _scan(torch.cumprod),
    **dict.fromkeys(["max", "amax"], _reduction(torch.amax)),
    **dict.fromkeys(["min", "amin"], _reduction(torch.amin)),
    **{name: _on_arrays(getattr(torch, name)) for name in _ALIKE.split()},
}
