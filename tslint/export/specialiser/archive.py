"""Builds the module that is scripted: the generated methods, over a copy of the model's tree."""

from __future__ import annotations

import itertools
import linecache
import sys
import types
import warnings

import torch

from .program import Program
from .weights import archive_name

_serial = itertools.count()


def script(
    model: torch.nn.Module, program: Program, source: str, name: str
) -> torch.jit.ScriptModule:
    # torch finds source through `linecache`, and remembers classes by their qualified name.
    module = types.ModuleType(f"tslint_generated_{next(_serial)}")
    module.__file__ = file = f"{module.__name__}.py"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    sys.modules[module.__name__] = module
    vars(module).update(program.functions)
    exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    root = _copy_tree(model, getattr(module, name)(), {}, module.__name__)
    for variable, value in program.attributes.items():
        vars(root)[variable.path.removeprefix("self.")] = value
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        scripted: torch.jit.ScriptModule = torch.jit.script(root)
    return scripted


def _copy_tree(
    model: torch.nn.Module, copy: torch.nn.Module, classes: dict[str, type], package: str
) -> torch.nn.Module:
    """Gives `copy` the weights and the submodules of `model` under their names, and no code."""
    copy.training = model.training
    for slots in ("_parameters", "_buffers"):
        held = vars(model)[slots].items()
        vars(copy)[slots].update(
            {archive_name(n): tensor for n, tensor in held if tensor is not None}
        )
    for name, child in model._modules.items():
        if isinstance(child, torch.jit.ScriptModule):
            copy._modules[archive_name(name)] = child
        elif child is not None and any(map(_holds_something, child.modules())):
            kind = type(child).__name__
            kind = kind if kind.isidentifier() and kind.isascii() else "Module"
            if kind not in classes:
                classes[kind] = type(kind, (torch.nn.Module,), {"__module__": f"{package}.weights"})
            copy._modules[archive_name(name)] = _copy_tree(child, classes[kind](), classes, package)
    return copy


def _holds_something(module: torch.nn.Module) -> bool:
    return isinstance(module, torch.jit.ScriptModule) or bool(module._parameters or module._buffers)
