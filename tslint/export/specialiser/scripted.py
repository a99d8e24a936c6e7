"""Calls of functions and modules that are scripted already. They stay as they are."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import torch

from .errors import Unsupported
from .evaluation import Evaluation
from .samples import NoSample, sample
from .spelling import argument, structured
from .values import Dependence, Value


def call(ev: Evaluation, callee: Value, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
    args, kwargs = ev.plain_throughout((tuple(args), kwargs))
    function: Value
    if isinstance(callee, torch.jit.ScriptFunction):
        name, function = f"{callee.name}_{len(ev.program.functions)}", callee
        name = next((n for n, f in ev.program.functions.items() if f is callee), name)
        ev.program.functions[name] = callee
    else:
        method: Value = callee.forward if isinstance(callee, torch.jit.ScriptModule) else callee
        parts = ev.weights.scripted.items()
        identity, owner = next(((i, m) for i, m in parts if m._c == method.owner), (0, None))
        if owner is None:
            raise Unsupported("this scripted module is not a submodule of the model")
        name = f"{ev.weights.module_paths[identity]}.{method.name}"
        # It may have state of its own.
        function = getattr(copy.deepcopy(owner), method.name)
    formals = [a for a in function.schema.arguments if a.name != "self"]
    texts = [_converted(ev, value, formal) for value, formal in zip(args, formals, strict=False)]
    texts += [f"{f.name}={_converted(ev, kwargs[f.name], f)}" for f in formals if f.name in kwargs]
    samples = {}
    for example in ev.path.examples:
        try:
            samples[example] = function(*sample(args, example), **sample(kwargs, example))
        except (NoSample, RuntimeError):
            continue
    type_ = function.schema.returns[0].type.annotation_str
    result = ev.symbol(ev.program.variable(type_), samples, Dependence.DATA)
    ev.emit(f"{name}({', '.join(texts)})", result.variable, effect=True)
    return structured(ev, result)


def _converted(ev: Evaluation, value: Value, formal: Value) -> str:
    type_ = formal.type.annotation_str
    text = argument(ev, value, type_ if type_.startswith("List[") else "")
    return f"float({text})" if type_ == "float" else text
