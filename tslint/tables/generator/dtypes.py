"""Result dtypes, found by running each operator on every dtype or pair of dtypes.

An outcome is one character: the index of a dtype in hexadecimal, or one of the marks below.
"""

from __future__ import annotations

import operator
from typing import Any, Callable

from .probing import define, isolated, torch

DTYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
REFUSED, CANNOT_HOLD, UNKNOWN = "x", "!", "?"
# The kernels for these differ between devices, so a failure on the CPU proves nothing.
_PATCHY = ("float16", "bfloat16", "complex64", "complex128")

_BINARY = """
    add sub rsub mul div divide true_divide floor_divide remainder fmod pow float_power multiply
    subtract eq ne lt le gt ge greater less greater_equal less_equal not_equal isclose maximum
    minimum fmax fmin max min atan2 hypot copysign xlogy logaddexp logaddexp2 gcd lcm heaviside
    logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor bitwise_left_shift
    bitwise_right_shift clamp_min clamp_max matmul mm __and__ __or__ __xor__ __lshift__ __rshift__
"""
_PYTHON_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "pow": operator.pow,
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    **{f"__{name}__": getattr(operator, f"__{name}__") for name in ("and", "or", "xor")},
    **{f"__i{name}__": getattr(operator, f"__i{name}__") for name in ("and", "or", "xor")},
}
_OTHER_BINARY = {
    "div.rounded": "torch.div(x, y, rounding_mode='floor')",
    "div_.rounded": "x.div_(y, rounding_mode='floor')",
    "where": "torch.where(torch.tensor(True), x, y)",
    "cat": "torch.cat([x, y])",
    "stack": "torch.stack([x, y])",
    "bmm": "torch.bmm(x[None], y[None])",
    "dot": "torch.dot(x[0], y[0])",
    "outer": "torch.outer(x[0], y[0])",
}
# For each argument list, the functions and methods that take it after the tensor.
_UNARY = {
    "": """
        abs absolute neg negative sign sgn square sqrt rsqrt reciprocal exp exp2 expm1 log log2
        log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh sigmoid logit erf
        erfc erfinv lgamma digamma sinc deg2rad rad2deg angle floor ceil round trunc frac
        nan_to_num isnan isinf isfinite isneginf isposinf signbit logical_not bitwise_not relu
        relu6 gelu silu elu selu mish leaky_relu softplus hardtanh hardswish hardsigmoid
        sum nansum prod mean nanmean std var norm max min amax amin median argmax argmin argsort
        any all count_nonzero nonzero sort trace clone contiguous detach cpu t flatten squeeze
        tril triu diag diagonal zero_ uniform_ normal_ bernoulli
    """,
    "0": """
        cumsum cumprod logsumexp logcumsumexp softmax log_softmax cummax cummin unsqueeze
        max.dim min.dim median.dim
    """,
    "1": "topk kthvalue roll repeat_interleave fill_",
    "0, 1": "transpose permute select swapaxes movedim",
    "0, 0, 1": "narrow",
    "2, 2": "view reshape expand repeat",
    "[0]": "flip",
    "[1, 1]": "tile",
    "x": "view_as reshape_as expand_as copy_",
    "0, index": "gather",
    "0, index[0]": "index_select",
    "0, index, x": "scatter scatter_add",
    "mask": "masked_select",
    "mask, 1": "masked_fill",
    "0, index[0], 1": "index_fill",
}
# Calls in which an argument must have a certain dtype: here `x` is that argument.
_DEMANDS = {
    "masked_fill.mask": "ones.masked_fill(x, 0)",
    "masked_select.mask": "ones.masked_select(x)",
    "where.condition": "torch.where(x, ones, ones)",
    "gather.index": "ones.gather(0, x)",
    "scatter.index": "ones.scatter(0, x, ones)",
    "scatter_add.index": "ones.scatter_add(0, x, ones)",
    "index_select.index": "ones.index_select(0, x[0])",
    "index.indices": "ones[x]",
    "embedding.input": "torch.nn.functional.embedding(x, ones)",
    "one_hot.self": "torch.nn.functional.one_hot(x)",
}


def available() -> list[Any]:
    """The dtypes in their order, with None for those that this release cannot make."""

    def usable(name: str) -> Any:
        try:
            return torch.ones(2).to(getattr(torch, name)).dtype
        except Exception:
            return None

    return [usable(name) for name in DTYPES.split()]


def code(dtype: Any) -> str:
    name = str(dtype).rpartition(".")[2]
    return f"{DTYPES.split().index(name):x}" if name in DTYPES.split() else UNKNOWN


def _operands() -> list[Any]:
    """Tensors with dimensions, then tensors without, then Python numbers."""
    dtypes = available()
    tensors = [d and torch.ones(shape).to(d) for shape in ((2, 2), ()) for d in dtypes]
    # A release without complex tensors reads `2j` as 0, and dies dividing by it.
    return [*tensors, True, 2, 2.5, dtypes[-1] and 2j]


def _outcome(call: Callable[..., Any], *operands: Any) -> str:
    if any(operand is None for operand in operands):
        return UNKNOWN
    tensors = [operand for operand in operands if torch.is_tensor(operand)]
    try:
        result = call(*(each.clone() if torch.is_tensor(each) else each for each in operands))
    except (TypeError, AttributeError):
        return UNKNOWN
    except Exception as error:
        if "can't be cast to the desired output type" in str(error):
            return CANNOT_HOLD
        patchy = any(str(tensor.dtype).endswith(_PATCHY) for tensor in tensors)
        return UNKNOWN if patchy or any(type(each) is complex for each in operands) else REFUSED
    first = result[0] if isinstance(result, tuple) else result
    return code(first.dtype) if torch.is_tensor(first) else UNKNOWN


def _function(name: str) -> Callable[..., Any]:
    def call(x: Any, *rest: Any) -> Any:
        if hasattr(torch.Tensor, name) and torch.is_tensor(x):
            return getattr(x, name)(*rest)
        return getattr(torch if hasattr(torch, name) else torch.nn.functional, name)(x, *rest)

    return _PYTHON_OPERATORS.get(name, call)


def _expression(text: str, **names: Any) -> Callable[..., Any]:
    index = torch.zeros(2, 2, dtype=torch.long)
    scope = {"ones": torch.ones(2, 2), "index": index, "mask": index == 0, **names}
    function: Callable[..., Any] = define(f"f = lambda x, y=None: {text}", **scope).f
    return function


def _without_shape_errors(outcomes: str) -> str:
    """Where no dtype will do, the shapes or the signature are to blame."""
    return outcomes if outcomes.strip(REFUSED + UNKNOWN) else UNKNOWN * len(outcomes)


def _unary(call: Callable[..., Any]) -> list[str]:
    return [_without_shape_errors("".join(_outcome(call, x) for x in _operands()[:12]))]


def _binary(call: Callable[..., Any]) -> list[str]:
    operands = _operands()
    groups = (operands[:12], operands[12:24], operands[24:])
    rows = []
    for lefts in groups:
        blocks = [
            _without_shape_errors("".join(_outcome(call, x, y) for x in lefts for y in rights))
            for rights in groups
        ]
        for row in range(len(lefts)):
            cells = zip(blocks, map(len, groups))
            rows.append("".join(block[row * width :][:width] for block, width in cells))
    return rows


def _in_place(name: str) -> list[str]:
    """The name, and that of its in-place form if there is one."""
    base, dot, variant = name.partition(".")
    return [name, f"{base}_{dot}{variant}"] if hasattr(torch.Tensor, f"{base}_") else [name]


def dtypes() -> dict[str, Any]:
    unary = {
        each: _expression(f"call(x, {arguments})", call=_function(each.partition(".")[0]))
        for arguments, names in _UNARY.items()
        for name in names.split()
        for each in _in_place(name)
    }
    unary.update({name: _expression(text) for name, text in _DEMANDS.items()})
    names = [each for name in _BINARY.split() for each in _in_place(name)]
    binary = {name: _function(name) for name in [*names, *_PYTHON_OPERATORS]}
    binary.update({name: _expression(text) for name, text in _OTHER_BINARY.items()})
    found = {f"dtypes 1 {name}": isolated(_unary, call) for name, call in unary.items()}
    found.update({f"dtypes 2 {name}": isolated(_binary, call) for name, call in binary.items()})
    return {key: rows for key, rows in found.items() if rows and "".join(rows).strip(UNKNOWN)}
