"""The attributes and methods of a tensor that are not simply operators of torch."""

from __future__ import annotations

import operator
import types
from collections.abc import Callable
from typing import Any

import torch

from . import arrays, calls, constructors, fixing, indexing, operations, scalars, schemas, sequences
from .errors import Unsupported
from .evaluation import Evaluation
from .operations import Operation
from .samples import samples_of
from .spelling import python_scalar, spell, type_of, without_identity
from .values import ABSENT, Dependence, Residual, Shape, Symbol, Value, is_tensor

CASTS = {
    "float": torch.float32,
    "double": torch.float64,
    "half": torch.float16,
    "bfloat16": torch.bfloat16,
    "long": torch.int64,
    "int": torch.int32,
    "short": torch.int16,
    "char": torch.int8,
    "byte": torch.uint8,
    "bool": torch.bool,
    "cfloat": torch.complex64,
    "cdouble": torch.complex128,
}
_FLAGS = "is_cuda is_cpu is_mps is_xpu is_meta is_sparse is_quantized is_nested".split()
_PROPERTIES = {name: f"torch.{name}" for name in ("dtype", "device", "layout")}
_PROPERTIES |= dict.fromkeys(_FLAGS, "bool")
_METHODS_OF_OPERATORS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "div",
    "//": "floor_divide",
    "%": "remainder",
    "**": "pow",
    "&": "bitwise_and",
    "|": "bitwise_or",
    "^": "bitwise_xor",
    "<<": "bitwise_left_shift",
    ">>": "bitwise_right_shift",
}
_ALIASES = {"ndimension": "dim", "nelement": "numel"}
_special: dict[str, Callable[..., Value]] = {}


class BoundMethod(Residual):
    """A method of a residual value."""

    def __init__(self, function: Callable[..., Value], receiver: Value, name: str) -> None:
        self.function = function
        self.receiver = receiver
        self.name = name

    def __call__(self, *_: object) -> Value:
        self.escape()


def attribute(ev: Evaluation, tensor: Symbol, name: str) -> Value:
    """`ABSENT` if a tensor has no such attribute."""
    if name == "shape":
        return shape(ev, tensor)
    if name == "requires_grad" and tensor.constant is not None:
        return ev.define(f"{tensor.text}.{name}", "bool", {0: tensor.constant.requires_grad})
    if name == "volatile":
        return False
    if name == "ndim":
        return rank(ev, tensor)
    if name in _PROPERTIES:
        return _metadata(ev, f"{{}}.{name}", _PROPERTIES[name], operator.attrgetter(name), tensor)
    if name in ("T", "mT", "H", "mH", "real", "imag", "data", "requires_grad", "is_leaf"):
        getter = operator.attrgetter(name)
        return operations.apply(
            ev, Operation(name, getter, [tensor], {}, [f"{tensor.text}.{name}"])
        )
    if tensor.constant is not None and name in vars(tensor.constant):
        return vars(tensor.constant)[name]
    if name in tensor.attributes:
        return ev.present(tensor.attributes[name])
    if name in ev.tensor_attributes:
        raise Unsupported(f"it is not known whether this tensor has been given `{name}`")
    member = getattr(tensor.cls, name, ABSENT)
    if name == "__class__" or member is ABSENT:
        return tensor.cls if name == "__class__" else ABSENT
    if not callable(member):
        raise Unsupported(f"TorchScript has no `Tensor.{name}` that means the same")
    return BoundMethod(method, tensor, name)


def method(ev: Evaluation, tensor: Symbol, name: str, /, *args: Value, **kwargs: Value) -> Value:
    name = _ALIASES.get(name, name)
    if name in CASTS:
        return schemas.call_method(ev, tensor, "to", CASTS[name], **kwargs)
    if name in _special:
        return _special[name](ev, tensor, *args, **kwargs)
    member = getattr(tensor.cls, name)
    if isinstance(member, types.FunctionType):
        return calls.call(ev, member, [tensor, *args], kwargs)
    return schemas.call_method(ev, tensor, name, *args, **kwargs)


def binary(ev: Evaluation, sign: str, a: Value, b: Value, in_place: bool = False) -> Value:
    a, b = arrays.as_tensor(ev, a), arrays.as_tensor(ev, b)
    other = b if is_tensor(a) else a
    if not is_tensor(other) and not scalars.is_number(ev, other) and not isinstance(other, complex):
        return NotImplemented
    if in_place and is_tensor(a) and sign in _METHODS_OF_OPERATORS:
        return schemas.call_method(ev, a, f"{_METHODS_OF_OPERATORS[sign]}_", b)
    name = _METHODS_OF_OPERATORS.get(sign, "")
    a, b = (without_identity(ev, name, python_scalar(value)) for value in (a, b))
    left, right = spell(ev, a), spell(ev, b)
    spellings = [f"{left} {sign} {right}"]
    if name:
        spellings.append(f"torch.{name}({left}, {right})")
    if not is_tensor(other):
        left, right = (
            t if is_tensor(v) else f"torch.tensor({t})" for t, v in ((left, a), (right, b))
        )
        spellings.append(f"{left} {sign} {right}")
    return operations.apply(ev, Operation(sign, scalars.OPERATORS[sign], [a, b], {}, spellings))


def rank(ev: Evaluation, tensor: Symbol) -> Value:
    if tensor.rank is None:
        return _metadata(ev, "{}.dim()", "int", torch.Tensor.dim, tensor)
    if tensor.constant is None:
        ev.relied_on.add("ranks")
    return tensor.rank


def static_rank(ev: Evaluation, tensor: Symbol, purpose: str) -> int:
    return int(fixing.static(ev, rank(ev, tensor), purpose))


def shape(ev: Evaluation, tensor: Symbol) -> Value:
    if tensor.rank is None:
        sizes = _metadata(ev, "{}.size()", "List[int]", lambda t: list(t.shape), tensor)
        sizes.cls = torch.Size
        return sizes
    if tensor.constant is not None:
        return tensor.constant.shape
    return Shape(size(ev, tensor, dim) for dim in range(rank(ev, tensor)))


def size(ev: Evaluation, tensor: Symbol, dim: Value = None) -> Value:
    if (dim := ev.plain(dim)) is None:
        return shape(ev, tensor)
    if tensor.constant is not None and tensor.rank is not None and type(dim) is int:
        return calls.natively(tensor.constant.size, dim)
    return _metadata(ev, "{}.size({})", "int", torch.Tensor.size, tensor, dim)


def number(ev: Evaluation, cls: type, tensor: Symbol) -> Value:
    """`int(tensor)`, `float(tensor)` or `bool(tensor)`."""
    name = cls.__name__
    spelling = f"{name}({tensor.text})"
    return operations.apply(ev, Operation(name, cls, [tensor], {}, [spelling]))


def number_class(ev: Evaluation, tensor: Symbol) -> type:
    """The class of the Python numbers that `tensor` holds, which is fixed by a guard."""
    values = list(samples_of(tensor, ev.path.examples).values())
    if not values or values[0].is_complex():
        raise Unsupported("no example shows the type of this tensor's items")
    floating, boolean = f"{tensor.text}.is_floating_point()", f"{tensor.text}.dtype == torch.bool"
    tests = {float: floating, bool: boolean, int: f"not ({floating} or {boolean})"}
    classes = [type(value.new_zeros([]).item()) for value in values]
    if len(set(classes)) > 1:
        ev.decide(scalars.equal(ev, attribute(ev, tensor, "dtype"), values[0].dtype))
    ev.guard(tests[classes[0]], f"this tensor holds {classes[0].__name__}s", listed=False)
    return classes[0]


def _metadata(
    ev: Evaluation, form: str, type_: str, function: Callable[..., Any], *operands: Value
) -> Value:
    result = scalars.compute(ev, form, type_, function, *operands)
    if type(result) is Symbol:
        from_tensor = min(operands[0].dependence, Dependence.SIZES)
        from_others = (v.dependence for v in operands[1:] if type(v) is Symbol)
        result.dependence = max([from_tensor, *from_others])
    return result


def handles_method(*names: str) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    def register(function: Callable[..., Value]) -> Callable[..., Value]:
        _special.update(dict.fromkeys(names, function))
        return function

    return register


_special.update(dim=rank, size=size)


@handles_method("is_floating_point")
def _is_floating_point(ev: Evaluation, tensor: Symbol) -> Value:
    if tensor.constant is not None:
        return tensor.constant.is_floating_point()
    return _metadata(ev, "{}.is_floating_point()", "bool", torch.is_floating_point, tensor)


@handles_method("item")
def _item(ev: Evaluation, tensor: Symbol) -> Value:
    return number(ev, number_class(ev, tensor), tensor)


@handles_method("tolist")
def to_list(ev: Evaluation, tensor: Symbol) -> Value:
    depth = static_rank(ev, tensor, "`tolist`")
    if depth == 0:
        return _item(ev, tensor)
    cls = number_class(ev, tensor)
    type_ = "List[" * depth + cls.__name__ + "]" * depth
    source = f"{tensor.text}.to({schemas.PYTHON_DTYPES[cls]})"
    spelling = f"torch.jit.annotate({type_}, {source}.tolist())"
    result = operations.apply(
        ev, Operation("tolist", torch.Tensor.tolist, [tensor], {}, [spelling])
    )
    result.cls = list
    return result


@handles_method("cpu")
def _cpu(ev: Evaluation, tensor: Symbol) -> Value:
    return schemas.call_method(ev, tensor, "to", torch.device("cpu"))


@handles_method("cuda")
def _cuda(ev: Evaluation, tensor: Symbol, device: Value = None, **_: Value) -> Value:
    if type(device := ev.plain(device)) is not Symbol or device.cls is not torch.device:
        device = torch.device("cuda")
    if torch.cuda.is_available() or ev.path.reached:
        return schemas.call_method(ev, tensor, "to", device)
    # This machine cannot run the line, but the one that loads the archive may.
    spelling = f"{tensor.text}.to({spell(ev, device)})"
    return operations.apply(
        ev, Operation("to", lambda t: t, [tensor], {}, [spelling], is_checked=False)
    )


@handles_method("type")
def _type(ev: Evaluation, tensor: Symbol, dtype: Value = None, **_: Value) -> Value:
    if (dtype := ev.plain(dtype)) is None:
        return constructors.LegacyType(tensor)
    return schemas.call_method(ev, tensor, "to", constructors.legacy_dtype(ev, dtype))


@handles_method("new")
def _new(ev: Evaluation, tensor: Symbol, *args: Value) -> Value:
    return constructors.legacy(ev, args, *(attribute(ev, tensor, n) for n in ("dtype", "device")))


@handles_method("new_tensor")
def _new_tensor(ev: Evaluation, tensor: Symbol, data: Value, **options: Value) -> Value:
    for name in ("dtype", "device"):
        if ev.plain(options.get(name)) is None:
            options[name] = attribute(ev, tensor, name)
    return constructors.tensor(ev, data, **options)


@handles_method("split")
def _split(ev: Evaluation, tensor: Symbol, split_size: Value, dim: Value = 0) -> Value:
    if isinstance(sizes := ev.plain(split_size), (list, tuple)):
        parts = schemas.call_method(ev, tensor, "split_with_sizes", sizes, dim)
        return sequences.unpacked(ev, parts, len(sizes))
    if type(sizes) is Symbol and sizes.type == "List[int]":
        return schemas.call_method(ev, tensor, "split_with_sizes", sizes, dim)
    return schemas.call_function(ev, torch._VF.split, [tensor, sizes, dim], {})  # type: ignore[attr-defined]


@handles_method("unflatten")
def _unflatten(ev: Evaluation, tensor: Symbol, dim: Value, sizes: Value) -> Value:
    return schemas.call_method(ev, tensor, "unflatten", dim, sizes)


@handles_method("view")
def _view(ev: Evaluation, tensor: Symbol, *args: Value, **kwargs: Value) -> Value:
    if any(type_of(ev, value) == "torch.dtype" for value in (*args, *kwargs.values())):
        raise Unsupported("TorchScript takes the dtype in `view(dtype)` for a size")
    return schemas.call_method(ev, tensor, "view", *args, **kwargs)


@handles_method("numpy")
def _numpy(ev: Evaluation, tensor: Symbol, **_: Value) -> Value:
    return arrays.as_array(ev, schemas.call_method(ev, tensor, "detach"))


@handles_method("get_device")
def _get_device(ev: Evaluation, tensor: Symbol) -> Value:
    return _metadata(ev, "{}.get_device()", "int", torch.Tensor.get_device, tensor)


@handles_method("register_hook", "retain_grad", "record_stream")
def _ignored(ev: Evaluation, tensor: Symbol, *_: Value) -> None:
    """They bear only on a backward pass, or on memory."""


@handles_method("__getitem__")
def _getitem(ev: Evaluation, tensor: Symbol, index: Value) -> Value:
    return indexing.get(ev, tensor, index)


@handles_method("__setitem__")
def _setitem(ev: Evaluation, tensor: Symbol, index: Value, value: Value) -> None:
    indexing.put(ev, tensor, index, value)
