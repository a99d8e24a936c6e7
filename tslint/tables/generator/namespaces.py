"""Which names there are, and which of them are one object."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
import sys
import typing
from typing import Any, NamedTuple

from .probing import IS_PUBLIC, complaint, torch

# Where an object has several names, the first of these that holds it gives the canonical one.
_LISTED = """
    torch torch.nn torch.nn.functional torch.nn.init torch.nn.utils torch.nn.utils.rnn
    torch.linalg torch.fft torch.special torch.sparse torch.nested torch.jit torch.autograd
    torch.amp torch.cuda torch.cuda.amp torch.cpu torch.cpu.amp torch.distributions
    torch.utils.checkpoint torch.utils torch.backends torch.backends.cuda torch.backends.cudnn
    torch.backends.mha torch.backends.mkldnn torch.backends.mps torch.compiler torch.futures
    torch.overrides torch.random torch.distributed torch.fx torch.onnx torch.onnx.operators
    torch.quantization torch.ao.quantization torch.nn.quantized torch.ao.nn.quantized
    torch.functional torch.types torch.jit.annotations torch.autograd.function
    torch.autograd.grad_mode torch.autograd.variable torch.autograd.profiler
    torch.amp.autocast_mode torch.cuda.amp.autocast_mode torch.nn.parameter torch.nn.parallel
    torch.nn.attention torch.nn.common_types torch.nn._reduction torch.nn.grad
    torch._jit_internal torch._VF torch.nn._VF torch._C._nn math cmath
"""
_LISTED_WITH_SUBMODULES = ("torch.nn.modules", "torch.nn.utils", "torch.distributions")
# What these hold depends on the build, on the platform or on the version of Python.
_INCOMPLETE = ("math", "cmath", "torch.distributed")
# The newest table also serves projects whose torch is unknown, and they do have `torch.jit.fork`.
_WITHDRAWN = () if IS_PUBLIC else ("torch.jit",)
_SINGLE_NAMES = {
    "warnings": ["warn"],
    "collections": ["OrderedDict"],
    "torch._C": ["_get_tracing_state", "_infer_size", "_log_api_usage_once", "_nn"],
}


class Member(NamedTuple):
    namespace: str
    name: str
    value: Any

    @property
    def dotted(self) -> str:
        return f"{self.namespace}.{self.name}"


def _submodules(module: Any) -> list[str]:
    return [found.name for found in pkgutil.iter_modules(vars(module).get("__path__", []))]


def import_listed() -> dict[str, Any]:
    """The namespaces whose members the table describes, those that this release has."""
    names = _LISTED.split()
    for package in _LISTED_WITH_SUBMODULES:
        inner = _submodules(importlib.import_module(package))
        names += [package, *(f"{package}.{name}" for name in inner)]
    return {
        name: sys.modules[name] for name in names if not complaint(importlib.import_module, name)
    }


def _names(namespace: str, module: Any) -> list[str]:
    if namespace.endswith("._VF"):
        return dir(torch._C._VariableFunctions)
    # Some of `torch.backends` are wrappers that keep the real module in `m`.
    names = {*dir(module), *dir(vars(module).get("m", module))}
    return sorted(names | set(vars(module).get("_deprecated_attrs", ())))


def members(listed: dict[str, Any]) -> list[Member]:
    names = {namespace: _names(namespace, module) for namespace, module in listed.items()}
    return [
        Member(namespace, name, getattr(sys.modules[namespace], name))
        for namespace, inside in {**names, **_SINGLE_NAMES}.items()
        for name in inside
        if not name.startswith("__") and not complaint(getattr, sys.modules[namespace], name)
    ]


def namespace_entries(listed: dict[str, Any]) -> dict[str, Any]:
    """The listed namespaces, and their submodules, which an import can add at any time."""
    entries = {}
    for namespace, module in listed.items():
        for name in _submodules(module):
            entries[f"{namespace}.{name}"] = {"is": "namespace", "complete": False}
    for namespace, module in listed.items():
        # Those of `torch` and `_VF` serve only names that are listed here.
        dynamic = hasattr(module, "__getattr__") and namespace not in ("torch", "torch._VF")
        complete = not dynamic and namespace not in _INCOMPLETE + _WITHDRAWN
        entries[namespace] = {"is": "namespace", "complete": complete}
    return entries


def foreign_home(value: Any) -> str | None:
    """The real name of something that a torch module merely imports, such as `typing.List`."""
    for name in typing.__all__:
        if getattr(typing, name) is value and not isinstance(value, bool):
            return f"typing.{name}"
    if inspect.ismodule(value):
        home = value.__name__
    elif inspect.isclass(value) or inspect.isroutine(value):
        home = f"{getattr(value, '__module__', None) or 'torch'}.{getattr(value, '__name__', '')}"
    else:
        return None
    if home.partition(".")[0] in ("torch", "math", "cmath"):
        return None
    return str(home).replace("typing_extensions.", "typing.")


def canonical_names(found: list[Member]) -> dict[int, str]:
    """The name of each object that has an identity worth following, by its `id`."""
    distinct = (torch.dtype, torch.layout, torch.memory_format)
    named = [each for each in found if callable(each.value) or isinstance(each.value, distinct)]

    def is_alias(member: Member) -> bool:
        if isinstance(member.value, distinct):
            return str(member.value) != member.dotted
        own = str(getattr(member.value, "__name__", member.name))
        # `torch.linalg.norm` calls itself `linalg_norm`.
        return not own.endswith(member.name) and own != "fn"

    names: dict[int, str] = {}
    for member in sorted(named, key=is_alias):
        names.setdefault(id(member.value), member.dotted)
    return names


def class_name(cls: type, canonical: dict[int, str]) -> str:
    return canonical.get(id(cls), f"{cls.__module__}.{cls.__name__}")


def ancestors(cls: type, canonical: dict[int, str]) -> list[str]:
    return [class_name(base, canonical) for base in cls.__mro__[1:-1]]
