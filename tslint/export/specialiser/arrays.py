"""NumPy on residual values. An array that depends on the call is held as a tensor.

NumPy itself runs on the samples. That gives each result its dtype, and checks the torch code.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch

from . import (
    calls,
    constructors,
    fixing,
    indexing,
    iteration,
    numpy_prelude,
    operations,
    prelude,
    probes,
    scalars,
    schemas,
    tensors,
)
from .errors import Raised, Restart, Unsupported
from .evaluation import Evaluation
from .samples import sample, samples_of
from .spelling import python_scalar, type_of
from .tensors import BoundMethod
from .values import Symbol, Value, is_dynamic_list, is_numpy, is_tensor, leaves, map_leaves

_UFUNCS = {
    "power": "pow",
    "absolute": "abs",
    "fabs": "abs",
    "rint": "round",
    "equal": "eq",
    "invert": "bitwise_not",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
}
_UFUNCS_OF_OPERATORS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "//": "floor_divide",
    "%": "remainder",
    "**": "power",
    "@": "matmul",
    "&": "bitwise_and",
    "|": "bitwise_or",
    "^": "bitwise_xor",
    "<<": "left_shift",
    ">>": "right_shift",
    "==": "equal",
    "!=": "not_equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
}
_OF_NUMBERS = {"minimum": min, "maximum": max, "absolute": abs, "rint": round, "round": round}
_OF_SEQUENCES = {"prod": prelude.product, "sum": prelude.sum_, "max": max, "min": min}
_MATH = frozenset("sqrt exp log log2 log10 sin cos tanh floor ceil".split())


def is_array(value: Value) -> bool:
    return is_numpy(value, "ndarray")


def as_array(ev: Evaluation, tensor: Symbol) -> Symbol:
    """An array that shares the memory of `tensor`. Its dtype is fixed from here on."""
    fixing.static(ev, tensors.attribute(ev, tensor, "dtype"), "the dtype of an array")
    return _alias(ev, tensor, _numpy().ndarray)


def as_tensor(ev: Evaluation, value: Value) -> Value:
    """`value`, as a tensor if it is an array."""
    if not is_array(value := ev.plain(value)):
        return value
    if type(value) is Symbol:
        return _alias(ev, value, torch.Tensor)
    if ev.heap.is_newer(value, 1):
        return constructors.tensor(ev, value.copy())
    return ev.weights.symbol(calls.natively(torch.from_numpy, value))


def share(ev: Evaluation, array: Value) -> Value:
    """A tensor with the memory of `array`."""
    tensor = as_tensor(ev, array := ev.plain(array))
    if type(array) is not Symbol and tensor.constant is None:
        operations.on_write(ev, tensor, functools.partial(_make_residual, ev, array))
    return tensor


def made(ev: Evaluation, array: Value) -> Value:
    """The call has just made the static `array`."""
    if array.base is None:
        if ev.location() in ev.assumptions.residual_arrays:
            return _alias(ev, as_tensor(ev, array), type(array))
        ev.array_origins[id(array)] = ev.location()
    return array


def _make_residual(ev: Evaluation, array: Value) -> None:
    """Starts again, with `array` residual from the start, so that its views are too."""
    identity = id(array if array.base is None else array.base)
    if (
        identity not in ev.array_origins
        or ev.array_origins[identity] in ev.assumptions.residual_arrays
    ):
        raise Unsupported("a value of the call is written to a lasting NumPy array", "use a buffer")
    ev.assumptions.residual_arrays.add(ev.array_origins[identity])
    raise Restart


def like(model: Value, result: Value) -> Value:
    if is_array(model):
        result.cls = model.cls
    return result


def are_operands(a: Value, b: Value) -> bool:
    """Whether an operator on these is NumPy's."""
    return (is_array(a) or is_array(b)) and all(is_array(v) or not is_tensor(v) for v in (a, b))


def binary(ev: Evaluation, sign: str, a: Value, b: Value, in_place: bool) -> Value:
    result = calls.call(ev, getattr(_numpy(), _UFUNCS_OF_OPERATORS[sign]), [a, b], {})
    if not in_place or not is_array(a):
        return result
    put(ev, a, ..., result)
    return a


def call(ev: Evaluation, function: Value, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
    """`NotImplemented` if the function has no counterpart."""
    name = function.__name__
    args, kwargs = ev.plain_throughout((tuple(iteration.as_list(ev, a) for a in args), kwargs))
    if isinstance(function, type) and issubclass(function, _numpy().generic):
        return _checked(ev, function, numpy_prelude.asarray, args, kwargs)
    if isinstance(function, _numpy().ufunc) and not kwargs:
        are_numbers = all(scalars.is_number(ev, arg) for arg in args)
        if are_numbers and (name in _MATH or name in _OF_NUMBERS):
            return _of_numbers(ev, function, args)
        return _ufunc(ev, function, args)
    if len(args) == 1 and not kwargs and not is_tensor(args[0]):
        if name in _OF_NUMBERS and scalars.is_number(ev, args[0]):
            return _of_numbers(ev, function, args)
        if name in _OF_SEQUENCES and type_of(ev, list(leaves(args[0]))) == "List[int]":
            return calls.call(ev, _OF_SEQUENCES[name], args, {})
    if (replacement := numpy_prelude.FUNCTIONS.get(name)) is None:
        return NotImplemented
    return _checked(ev, function, replacement, args, kwargs)


def attribute(ev: Evaluation, array: Symbol, name: str) -> Value:
    if name == "shape":
        return calls.call(ev, tuple, [tensors.shape(ev, array)], {})
    if name == "ndim":
        return tensors.rank(ev, array)
    if name == "size":
        return schemas.call_method(ev, array, "numel")
    if name == "dtype":
        return _as_numpy(array, ev.path.examples[0]).dtype
    if name == "T":
        return method(ev, array, "transpose")
    return BoundMethod(method, array, name)


def get(ev: Evaluation, array: Value, index: Value) -> Value:
    return _checked(ev, operator.getitem, operator.getitem, ev.plain_throughout((array, index)), {})


def put(ev: Evaluation, array: Value, index: Value, value: Value) -> None:
    if type(array) is not Symbol:
        _make_residual(ev, array)
    index, value = ev.plain_throughout((index, value))
    if isinstance(value, (list, tuple)) or is_dynamic_list(value):
        value = calls.call(ev, numpy_prelude.asarray, [value], {})
    tensor = as_tensor(ev, array)
    if is_tensor(value := as_tensor(ev, value)):
        value = schemas.call_method(ev, value, "type_as", tensor)
    indexing.put(ev, tensor, index, value)


def number_method(ev: Evaluation, number: Symbol, name: str, dtype: Value = None) -> Value:
    """`item` and `astype` of a NumPy scalar, which is held as a plain number."""
    return number if name == "item" else calls.call(ev, _numpy().dtype(dtype).type, [number], {})


def method(ev: Evaluation, array: Value, name: str, /, *args: Value, **kwargs: Value) -> Value:
    if name in ("item", "tolist"):
        return tensors.method(ev, as_tensor(ev, array), name)
    if name == "fill":
        return put(ev, array, ..., args[0])
    if name in ("reshape", "transpose") and len(args) > 1:
        args = (args,)
    if (replacement := numpy_prelude.FUNCTIONS.get(name)) is None or name == "sort":
        raise Unsupported(f"NumPy's `{name}` is used on an array that depends on the call")

    def eager(receiver: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(receiver, name)(*args, **kwargs)

    eager.__name__ = name
    return _checked(ev, eager, replacement, *ev.plain_throughout(((array, *args), kwargs)))


def _of_numbers(ev: Evaluation, function: Value, args: Sequence[Value]) -> Value:
    name = function.__name__
    if name in _MATH:
        result = scalars.math_function(ev, name, *args)
    else:
        result = calls.call(ev, _OF_NUMBERS[name], [python_scalar(arg) for arg in args], {})
    cls = type(_expected(ev, function, args, {}).item())
    return calls.call(ev, cls, [result], {})


def _ufunc(ev: Evaluation, function: Value, args: Sequence[Value]) -> Value:
    name = _UFUNCS.get(function.__name__, function.__name__)
    if not hasattr(torch, name):
        return NotImplemented
    dtype = _expected(ev, function, args, {}).dtype
    if dtype.kind == "b":
        dtype = _expected(ev, lambda *values: _numpy().result_type(*values), args, {})
    apply = functools.partial(numpy_prelude.elementwise, getattr(torch, name), _torch_dtype(dtype))
    return _checked(ev, function, apply, args, {})


def _checked(
    ev: Evaluation,
    function: Callable[..., Any],
    replacement: Callable[..., Value],
    args: Sequence[Value],
    kwargs: dict[str, Value],
) -> Value:
    expected = _expected(ev, function, args, kwargs)
    operands, options = map_leaves(functools.partial(_as_operand, ev), (tuple(args), kwargs))
    options = {key: value for key, value in options.items() if key != "dtype"}
    mismatch = Unsupported(f"NumPy's `{function.__name__}` has no counterpart for these arguments")
    try:
        result = ev.plain(calls.call(ev, replacement, operands, options))
    except Raised:
        raise mismatch from None

    def adopt(tensor: Symbol, wanted: Any) -> Value:
        dtype = _torch_dtype(wanted.dtype)
        if not tensor.samples or sample(tensor, ev.path.examples[0]).dtype != dtype:
            tensor = schemas.call_method(ev, tensor, "to", dtype)
        actual = samples_of(tensor, ev.path.examples[:1]).values()
        by_value = function.__name__ != "empty"
        if not all(probes.agree(torch.tensor(wanted.copy()), a.cpu(), by_value) for a in actual):
            raise mismatch
        # A narrow integer stays an array, so that it wraps around.
        if is_array(wanted) or (wanted.dtype.kind in "iu" and wanted.itemsize < 8):
            return _alias(ev, tensor, _numpy().ndarray)
        return tensors.number(ev, type(wanted.item()), tensor)

    if isinstance(expected, (list, tuple)):
        parts = iteration.unpack(ev, result, len(expected), None)
        return type(expected)(map(adopt, parts, expected))
    return adopt(result, expected)


def _expected(
    ev: Evaluation, function: Callable[..., Any], args: Sequence[Value], kwargs: dict[str, Value]
) -> Any:
    convert = functools.partial(_as_numpy, example=ev.path.examples[0])
    try:
        args, kwargs = map_leaves(convert, (tuple(args), kwargs))
        with _numpy().errstate(all="ignore"):
            return function(*args, **kwargs)
    except Exception as error:
        raise Unsupported(f"the type of NumPy's result is not known here: {error!r}") from None


def _as_numpy(value: Value, example: int) -> Any:
    def of_leaf(leaf: Any) -> Any:
        return leaf.detach().cpu().numpy() if isinstance(leaf, torch.Tensor) else leaf

    return map_leaves(of_leaf, sample(value, example))


def _as_operand(ev: Evaluation, value: Value) -> Value:
    return as_tensor(ev, value) if is_array(value) else python_scalar(value)


def _alias(ev: Evaluation, tensor: Symbol, cls: type) -> Symbol:
    """The same symbol each time, so that what is decided about it stays decided."""
    if (key := f"{tensor.text} as {cls.__name__}") not in ev.path.computed:
        ev.path.computed[key] = ev.define(tensor.text, "Tensor", tensor.samples, cls, tensor.rank)
    return ev.path.computed[key]


def _torch_dtype(dtype: Any) -> torch.dtype:
    try:
        return torch.from_numpy(_numpy().empty(0, dtype)).dtype
    except TypeError:
        raise Unsupported(f"torch has no dtype like NumPy's {dtype}") from None


def _numpy() -> Any:
    import numpy

    return numpy
