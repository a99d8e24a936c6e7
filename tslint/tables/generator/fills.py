"""What factories make, and what becomes of a value that its dtype cannot hold, in both modes."""

from __future__ import annotations

from typing import Any

from .dtypes import DTYPES, REFUSED, UNKNOWN, available, code
from .probing import complaint, define, isolated, jit_script, torch

# The dtype of each, when none is given, may follow from the type of `v`.
_FACTORIES = {
    "zeros": "torch.zeros([2])",
    "ones": "torch.ones([2])",
    "empty": "torch.empty([2])",
    "rand": "torch.rand([2])",
    "randn": "torch.randn([2])",
    "eye": "torch.eye(2)",
    "randperm": "torch.randperm(2)",
    "randint": "torch.randint(0, 2, [2])",
    "tril_indices": "torch.tril_indices(2, 2)",
    "triu_indices": "torch.triu_indices(2, 2)",
    "hann_window": "torch.hann_window(2)",
    "hamming_window": "torch.hamming_window(2)",
    "linspace": "torch.linspace(0, v, 2)",
    "logspace": "torch.logspace(0, v, 2)",
    "arange": "torch.arange(v)",
    "full": "torch.full([2], v)",
    "tensor": "torch.tensor([v])",
    "as_tensor": "torch.as_tensor([v])",
    "scalar_tensor": "torch.scalar_tensor(v)",
}
_FILLS = {
    "full": "torch.full([2], v, dtype=x.dtype)",
    "full_like": "torch.full_like(x, v)",
    "new_full": "x.new_full([2], v)",
    "fill_": "x.fill_(v)",
    "masked_fill": "x.masked_fill(torch.zeros([2]) == 0, v)",
    "index_fill": "x.index_fill(0, torch.arange(1), v)",
    "tensor": "torch.tensor([v], dtype=x.dtype)",
    "as_tensor": "torch.as_tensor([v], dtype=x.dtype)",
}


def _both_modes(expression: str, value: Any, dtype: Any) -> str:
    """The outcomes in eager mode and scripted."""
    source = f"def f(x, v: {type(value).__name__}):\n    return {expression}\n"
    eager = define(source).f
    scripted = None if complaint(jit_script, eager) else jit_script(eager)

    def outcome(function: Any) -> str:
        try:
            return code(function(torch.ones(2).to(dtype), value).dtype) if function else UNKNOWN
        except Exception:
            return REFUSED

    return outcome(eager) + outcome(scripted)


def _factory(expression: str) -> dict[str, str]:
    values = (True, 2, 2.5)
    return {type(v).__name__: _both_modes(expression, v, torch.float32) for v in values}


def _misfits(dtype: Any) -> dict[str, Any]:
    if dtype.is_floating_point:
        return {"overflow": -1e39} if dtype != torch.float64 else {}
    limits = torch.iinfo(dtype)
    return {
        "overflow": limits.max + 1 if dtype != torch.int64 else 1e19,
        "infinite": float("inf"),
        **({"negative": -1} if limits.min == 0 else {}),
    }


def _fill(expression: str) -> dict[str, dict[str, str]]:
    numeric = list(zip(DTYPES.split(), available()))[1:10]
    return {
        name: {way: _both_modes(expression, v, dtype) for way, v in _misfits(dtype).items()}
        for name, dtype in numeric
        if dtype and REFUSED not in _both_modes(expression, 1, dtype)
    }


def fills() -> dict[str, Any]:
    return {
        **{f"factory {name}": isolated(_factory, text) for name, text in _FACTORIES.items()},
        **{f"fill {name}": isolated(_fill, text) for name, text in _FILLS.items()},
    }
