"""Test data for a C++ program: the example calls, and what eager mode answered.

It is itself a TorchScript archive, since nothing else keeps the types of lists and dicts, which a
method checks when it is called from C++.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from tslint.verify.worker.recordings import Recorded


def write(archive: Any, calls: Sequence[Recorded], path: str) -> None:
    types: Any = torch._C
    data = types.ScriptModule("TestData", types.CompilationUnit(), True)
    data._register_attribute("training", types.BoolType.get(), False)
    data._register_attribute("method", types.StringType.get(), calls[0].method)
    data._register_attribute("calls", types.IntType.get(), len(calls))
    for index, call in enumerate(calls):
        _, *parameters = archive._c._get_method(call.method).schema.arguments
        args, kwargs = call.inputs
        rest = (kwargs.get(each.name, each.default_value) for each in parameters[len(args) :])
        inputs = types.TupleType([each.type for each in parameters])
        outputs = [_as_tensor(each.value) for each in call.result if _is_numeric(each.value)]
        data._register_attribute(f"seed_{index}", types.IntType.get(), call.seed)
        data._register_attribute(f"inputs_{index}", inputs, (*args, *rest))
        data._register_attribute(f"outputs_{index}", types.ListType.ofTensors(), outputs)
    data.save(path)


def _is_numeric(value: object) -> bool:
    return isinstance(value, (torch.Tensor, int, float))


def _as_tensor(value: Any) -> torch.Tensor:
    return torch.as_tensor(value, dtype=torch.float64 if isinstance(value, float) else None)
