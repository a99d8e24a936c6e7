"""Calls of torch's operators: binds the arguments as eager mode does, and spells them by schema."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from . import fixing, iteration, operations
from .errors import Unsupported
from .evaluation import Evaluation
from .operations import Operation
from .spelling import argument, python_scalar, without_identity
from .values import Symbol, Text, Value, class_of, is_dynamic_list, is_numpy, is_tensor, map_leaves

_KEYWORDS = {"input": "self", "x": "self", "a": "self", "axis": "dim", "keepdims": "keepdim"}
# The old signatures, such as `x.add_(alpha, y)`, by name and number of arguments.
_LEADING_FACTORS = {
    ("add", 3): "alpha",
    ("sub", 3): "alpha",
    ("addcmul", 4): "value",
    ("addcdiv", 4): "value",
}
PYTHON_DTYPES = {float: torch.float64, int: torch.int64, bool: torch.bool}
_EXACT: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "float": (float,),
    "bool": (bool,),
    "number": (int, float, bool, complex),
    "str": (str,),
    "ScalarType": (torch.dtype,),
    "Layout": (torch.layout,),
    "MemoryFormat": (torch.memory_format,),
    "Device": (torch.device,),
}
_NAMESPACES: dict[str, Any] = {
    "torch": torch,
    "F": torch.nn.functional,
    "torch.fft": torch.fft,
    "torch.linalg": torch.linalg,
    "torch.special": torch.special,
}
# The rank of their result follows from a number, or from the length of a list.
_VARYING_RANK = ("flatten", "tensordot", "index", "meshgrid", "cartesian_prod", "where")


def call_function(
    ev: Evaluation, function: Callable[..., Any], args: Sequence[Value], kwargs: dict[str, Value]
) -> Value:
    """A call of one of torch's compiled functions, or of a member of `torch.ops`."""
    qualified = getattr(function, "_qualified_op_name", None) or getattr(function, "_name", None)
    if qualified:
        qualified = qualified.partition(".")[0]
        names = [f"torch.ops.{qualified.replace('::', '.')}"]
    else:
        qualified = f"aten::{function.__name__}"
        names = [*_public_names(function), f"torch.ops.aten.{function.__name__}"]
    return _call(ev, function, qualified, names, args, kwargs)


def call_method(
    ev: Evaluation, tensor: Value, name: str, /, *args: Value, **kwargs: Value
) -> Value:
    function = getattr(torch.Tensor.__base__, name)
    names = ["", f"torch.ops.aten.{name}"]
    return _call(ev, function, f"aten::{name}", names, (tensor, *args), kwargs)


@functools.cache
def overloads(qualified: str) -> list[list[tuple[Any, str]]]:
    """For each schema of an operator, each argument with its type."""
    schemas = torch._C._jit_get_schemas_for_operator(qualified)
    return [[(a, str(a.real_type)) for a in s.arguments] for s in schemas]


def _call(
    ev: Evaluation,
    function: Callable[..., Any],
    qualified: str,
    names: list[str],
    args: Sequence[Value],
    kwargs: dict[str, Value],
) -> Value:
    name = qualified.partition("::")[2]
    args, kwargs = map_leaves(
        lambda v: _operand(ev, v, name), ev.plain_throughout((tuple(args), kwargs))
    )
    factor = _LEADING_FACTORS.get((name.rstrip("_"), len(args)))
    if factor and class_of(args[1]) in (int, float):
        args, kwargs = (args[0], *args[2:]), {factor: args[1], **kwargs}
    kwargs = {key: value for key, value in kwargs.items() if value is not None or key != "out"}
    needs_grad = name != "requires_grad_" and ev.decide(kwargs.pop("requires_grad", False))
    writes: list[Symbol] = []

    def spellings() -> Iterator[str]:
        for lenient in (False, True):
            for formals in overloads(qualified):
                if (bound := _bind(formals, args, kwargs)) is None:
                    continue
                texts = [_coerce(ev, v, formal, type_, lenient) for formal, type_, v in bound]
                if None in texts:
                    continue
                writes[:] = [v for f, _, v in bound if _is_written(f) and type(v) is Symbol]
                spelled = _with_keywords(formals, bound, texts)
                for callee in names:
                    if callee:
                        yield f"{callee}({', '.join(spelled)})"
                    else:
                        yield f"{spelled[0]}.{name}({', '.join(spelled[1:])})"

    has_residual_count = any(type(arg) is Symbol and arg.type != "Tensor" for arg in args)
    varies = name == "squeeze" or (name in _VARYING_RANK and has_residual_count)
    keeps_rank = qualified.startswith(("aten::", "torchvision::")) and not varies
    operation = Operation(name, function, args, kwargs, spellings(), writes, keeps_rank)
    result = operations.apply(ev, operation)
    return call_method(ev, result, "requires_grad_") if needs_grad else result


def _operand(ev: Evaluation, value: Value, name: str) -> Value:
    if type(value) is Text or (type(value) is Symbol and value.type == "str" and name != "to"):
        return fixing.static(ev, value, f"`{name}`")
    if isinstance(value, torch.Generator):
        raise Unsupported("an archive cannot hold a `torch.Generator`", "use the default one")
    if is_numpy(value, "ndarray") and type(value) is not Symbol:
        return value.tolist()
    return without_identity(ev, name, python_scalar(iteration.as_list(ev, value)))


def _bind(
    formals: list[tuple[Any, str]],
    args: Sequence[Value],
    kwargs: dict[str, Value],
) -> list[tuple[Any, str, Value]] | None:
    """The formals that get a value, in order."""
    positional = [(formal, type_) for formal, type_ in formals if not formal.kwarg_only]
    last = len(positional) - 1
    takes_sizes = last >= 0 and positional[last][1] == "List[int]"
    if takes_sizes and len(args) > len(positional):
        args = [*args[:last], list(args[last:])]
    if len(args) > len(positional):
        return None
    given = {formal.name: value for (formal, _), value in zip(positional, args, strict=False)}
    known = {formal.name for formal, _ in formals}
    for key, value in kwargs.items():
        key = key if key in known else _KEYWORDS.get(key, key)
        if key not in known and value is None:
            continue
        if key not in known or key in given:
            return None
        given[key] = value
    is_factory = "device" in known and formals[0][1] != "Tensor"
    if is_factory and given.get("device") is None:
        given["device"] = torch.device("cpu")
    bound = []
    for formal, type_ in formals:
        value = given.get(formal.name)
        if value is None and formal.has_default_value() and not _is_needed(formal, type_, given):
            continue
        if formal.name not in given and not type_.startswith("Optional["):
            return None
        bound.append((formal, type_, value))
    return bound


def _is_needed(formal: Any, type_: str, given: dict[str, Value]) -> bool:
    """Whether a None has to be passed. One in the middle saves the keywords for what follows."""
    return formal.name in given and type_.startswith("Optional[") and not formal.kwarg_only


def _with_keywords(
    formals: list[tuple[Any, str]], bound: list[tuple[Any, str, Value]], texts: list[Any]
) -> list[str]:
    return [
        text if formal is expected and not formal.kwarg_only else f"{formal.name}={text}"
        for (formal, _, _), (expected, _), text in zip(bound, formals, texts, strict=False)
    ]


def _coerce(ev: Evaluation, value: Value, formal: Any, type_: str, lenient: bool) -> str | None:
    """`value` as an argument of `type_`. `lenient` allows what only eager mode converts."""
    if type_.startswith("Optional["):
        return "None" if value is None else _coerce(ev, value, formal, type_[9:-1], lenient)
    if type_.startswith("List["):
        return _coerce_list(ev, value, formal, type_, lenient)
    cls = class_of(value)
    if type_ == "Tensor":
        if is_tensor(value):
            return str(value.text)
        if lenient and cls in (int, float, bool):
            dtype = {int: torch.int64, float: torch.get_default_dtype(), bool: torch.bool}[cls]
            return f"torch.full([], {argument(ev, value)}, dtype={dtype})"
        return None
    if issubclass(cls, _EXACT.get(type_, ())) and (cls is not bool or type_ != "int"):
        return argument(ev, value)
    if type_ == "ScalarType" and isinstance(value, type) and value in PYTHON_DTYPES:
        return str(PYTHON_DTYPES[value])
    if type_ == "Device" and cls is str:
        if type(value) is Symbol:
            return f"torch.device({value.text})"
        return argument(ev, torch.device(value))
    if (type_, cls) in (("float", int), ("float", bool), ("int", bool)):
        if type(value) is not Symbol:
            return argument(ev, float(value) if type_ == "float" else int(value))
        return f"{type_}({value.text})"
    if lenient and is_tensor(value) and type_ in ("int", "float", "number"):
        return f"{value.text}.item()" if type_ == "number" else f"{type_}({value.text})"
    return None


def _coerce_list(
    ev: Evaluation, value: Value, formal: Any, type_: str, lenient: bool
) -> str | None:
    element = type_[5:-1]
    if is_dynamic_list(value):
        if (value.type, type_) == ("List[Optional[Tensor]]", "List[Tensor]"):
            return f"[torch.jit._unwrap_optional(tensor) for tensor in {value.text}]"
        if (value.type, type_) == ("List[int]", "List[float]"):
            return f"[float(number) for number in {value.text}]"
        return value.text if value.type == type_ else None
    if not isinstance(value, (list, tuple)):
        if element != "int" or not lenient:
            return None
        value = [value] * (formal.N or 1)
    texts = [_coerce(ev, item, formal, element, lenient) for item in value]
    if None in texts:
        return None
    text = f"[{', '.join(map(str, texts))}]"
    return text if value and "Optional" not in type_ else f"torch.jit.annotate({type_}, {text})"


def _is_written(formal: Any) -> bool:
    return formal.alias_info is not None and bool(formal.alias_info.is_write)


@functools.cache
def _public_names(function: Callable[..., Any]) -> list[str]:
    name = function.__name__
    return [
        f"{prefix}.{attribute}"
        for prefix, namespace in _NAMESPACES.items()
        for attribute in (name, name.partition("_")[2])
        if vars(namespace).get(attribute) is function
    ][:1]
