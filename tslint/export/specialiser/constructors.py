"""Tensors made from Python data.

TorchScript's `torch.tensor` takes only lists of one type, and infers other dtypes than eager mode.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import torch

from . import arrays, calls, iteration, operations, prelude, scalars, schemas, tensors
from .errors import Unsupported
from .evaluation import Evaluation
from .operations import Operation
from .registry import handles
from .samples import samples_of
from .spelling import argument, python_scalar, type_of
from .values import (
    Residual,
    Symbol,
    Value,
    class_of,
    is_dynamic_list,
    is_numpy,
    is_static,
    is_tensor,
    leaves,
)

_CPU = torch.device("cpu")


class LegacyType(Residual):
    """`tensor.type()`, a string such as "torch.FloatTensor"."""

    def __init__(self, tensor: Symbol) -> None:
        self.tensor = tensor


@handles(torch.tensor)
def tensor(
    ev: Evaluation,
    data: Value,
    dtype: Value = None,
    device: Value = None,
    requires_grad: Value = False,
    pin_memory: Value = False,
) -> Value:
    data, dtype, device = ev.plain_throughout((iteration.as_list(ev, data), dtype, device))
    needs_grad = ev.decide(requires_grad)
    dtype = schemas.PYTHON_DTYPES.get(dtype, dtype) if isinstance(dtype, type) else dtype
    if is_tensor(data):
        result = schemas.call_method(ev, schemas.call_method(ev, data, "detach"), "clone")
    elif is_static(data):
        exact = dtype if type(dtype) is not Symbol else _widest(calls.natively(torch.tensor, data))
        constant = calls.natively(torch.tensor, data, dtype=exact)
        result = schemas.call_method(ev, constant, "clone")
        dtype = None if exact is dtype else dtype
    else:
        result = _from_residual(ev, data, exact=dtype is not None)
    options = {k: v for k, v in (("dtype", dtype), ("device", device)) if v is not None}
    result = schemas.call_method(ev, result, "to", **options) if options else result
    return schemas.call_method(ev, result, "requires_grad_") if needs_grad else result


@handles(torch.as_tensor, torch.asarray)
def as_tensor(ev: Evaluation, data: Value, dtype: Value = None, device: Value = None) -> Value:
    if is_numpy(data := ev.plain(data), "ndarray"):
        data = arrays.share(ev, data)
    if not is_tensor(data):
        return tensor(ev, data, dtype, device)
    options = {k: v for k, v in (("dtype", dtype), ("device", device)) if ev.plain(v) is not None}
    return schemas.call_method(ev, data, "to", **options) if options else data


def legacy(ev: Evaluation, args: Sequence[Value], dtype: Value, device: Value = _CPU) -> Value:
    """`torch.FloatTensor(*args)` and its like, which take either sizes or data."""
    args = [python_scalar(ev.plain(arg)) for arg in args] or [0]
    if len(args) == 1 and class_of(args[0]) not in (int, torch.Size):
        if is_tensor(args[0]) and not is_numpy(args[0], "ndarray"):
            return args[0]
        return tensor(ev, args[0], dtype, device)
    return schemas.call_function(ev, torch.empty, args, {"dtype": dtype, "device": device})


def _legacy_class(cls: Value, ev: Evaluation, *args: Value, device: Value = _CPU) -> Value:
    return legacy(ev, args, legacy_dtype(ev, cls), device)


for _cls in (torch.Tensor, *torch._tensor_classes):
    if _cls.__module__ == "torch":
        handles(_cls)(functools.partial(_legacy_class, _cls))


@handles(torch.autograd.Variable, torch.nn.Parameter)
def _wrapped(ev: Evaluation, data: Value, requires_grad: Value = False, **_: Value) -> Value:
    needs_grad = ev.decide(requires_grad)
    result = schemas.call_method(ev, data, "detach")
    return schemas.call_method(ev, result, "requires_grad_") if needs_grad else result


def _widest(example: torch.Tensor) -> torch.dtype:
    return torch.float64 if example.is_floating_point() else example.dtype


def _from_residual(ev: Evaluation, data: Value, exact: bool) -> Value:
    """`exact` keeps floats in double precision, for a conversion that follows."""
    if any(type(leaf) is Symbol and "Tensor" in leaf.type for leaf in leaves(data)):
        return calls.call(ev, prelude.tensor_of_tensors, [data, exact], {})
    kinds = {(type_of(ev, leaf) or "").replace("List[", "").rstrip("]") for leaf in leaves(data)}
    if not kinds <= set(scalars.NUMBERS):
        raise Unsupported("TorchScript cannot make a tensor of these values")
    cls = float if "float" in kinds else int if "int" in kinds else bool

    def spelled(value: Value) -> str:
        if isinstance(value, (list, tuple)):
            return f"[{', '.join(map(spelled, value))}]"
        return argument(ev, value if is_dynamic_list(value) else scalars.convert(ev, cls, value))

    dtype = torch.get_default_dtype() if cls is float and not exact else schemas.PYTHON_DTYPES[cls]
    spelling = f"torch.tensor({spelled(data)}, dtype={dtype}, device={argument(ev, _CPU)})"
    operation = Operation("tensor", torch.tensor, [data], {"dtype": dtype}, [spelling])
    result = operations.apply(ev, operation)
    result.rank = next((value.dim() for value in samples_of(result, [0]).values()), None)
    return result


def legacy_dtype(ev: Evaluation, name: Value) -> Value:
    """The dtype that `tensor.type()`, or a class or a string such as `torch.LongTensor`, names."""
    if type(name) is LegacyType:
        return tensors.attribute(ev, name.tensor, "dtype")
    cls = functools.reduce(getattr, name.split(".")[1:], torch) if isinstance(name, str) else name
    if cls is torch.Tensor:
        return torch.get_default_dtype()
    return getattr(cls, "dtype", cls) if isinstance(cls, type) else cls
