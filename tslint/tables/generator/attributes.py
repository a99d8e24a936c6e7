"""The attributes of a module instance, as the compiler sees them."""

from __future__ import annotations

import inspect
from typing import Any

from .literals import stored
from .namespaces import class_name
from .probing import annotation, torch

_BOOKKEEPING = set(vars(torch.nn.Module())) - {"training"}


def python_attributes(module: Any) -> dict[str, Any]:
    own = {name: value for name, value in vars(module).items() if name not in _BOOKKEEPING}
    return {**own, **module._parameters, **module._buffers, **module._modules}


def literal_attributes(module: Any) -> dict[str, Any]:
    return {name: stored(value) for name, value in python_attributes(module).items()}


def _value_type(value: Any, constant: bool = False) -> str:
    """The type that a value has where no annotation speaks for it."""
    if isinstance(value, tuple) or (constant and isinstance(value, list)):
        return f"Tuple[{', '.join(_value_type(item, constant) for item in value) or '()'}]"
    if isinstance(value, list):
        items = {_value_type(item) for item in value}
        return f"List[{items.pop()}]" if len(items) == 1 else "list"
    return "Tensor" if isinstance(value, torch.Tensor) else type(value).__name__


def attributes(module: Any, canonical: dict[int, str]) -> dict[str, dict[str, Any]]:
    concrete = torch.jit._recursive.infer_concrete_type_builder(module).build()
    typed, constants = concrete.get_attributes(), concrete.get_constants()

    def describe(name: str, value: Any) -> dict[str, Any]:
        if isinstance(value, torch.nn.Module):
            return {"kind": "submodule", "type": class_name(type(value), canonical)}
        if name in constants:
            return {"kind": "constant", "type": _value_type(value, constant=True)}
        if inspect.isroutine(value) and id(value) in canonical:
            return {"kind": "function", "type": canonical[id(value)]}
        if name not in typed:
            return {"kind": "unconvertible", "type": type(value).__name__}
        tensors = {"parameter": module._parameters, "buffer": module._buffers}
        kind = next((kind for kind, held in tensors.items() if name in held), "plain")
        described = {"kind": kind, "type": annotation(typed[name][0])}
        if described["type"] != _value_type(value):
            described["value_type"] = _value_type(value)
        return described

    return {name: describe(name, value) for name, value in python_attributes(module).items()}
