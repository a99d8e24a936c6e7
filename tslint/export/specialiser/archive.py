"""Builds the module that is scripted: the generated methods, over a copy of the model's tree."""

from __future__ import annotations

import itertools
import linecache
import os
import re
import sys
import types
import warnings

import torch

from tslint.export.findings import Location, Refusal

from .printing import is_plain_name
from .program import Program
from .weights import archive_name, scripted_parts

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
    root = _TreeCopier(model, module.__name__).copy(model, getattr(module, name)())
    for variable, value in program.attributes.items():
        vars(root)[variable.path.removeprefix("self.")] = value
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            scripted: torch.jit.ScriptModule = torch.jit.script(root)
        except (RuntimeError, torch.jit.frontend.FrontendError) as error:
            raise _refusal(str(error), source) from error
    return scripted


def _refusal(message: str, source: str) -> Refusal:
    """Blames the line of the model from which the rejected code was generated."""
    reported = re.search(r'\.py", line (\d+)', message)
    above = source.splitlines()[: int(reported[1])] if reported else []
    origins = re.findall(r"^ *# (.+?):(\d+): ", "\n".join(above), re.MULTILINE)
    stack = tuple(Location(os.path.abspath(file), int(line)) for file, line in origins[-1:])
    reason = message.strip().partition("\n")[0].rstrip(":")
    return Refusal(f"TorchScript rejects the code generated for it ({reason})", stack=stack)


class _TreeCopier:
    """Copies the weights and the submodules of a model under their names, and none of its code."""

    def __init__(self, model: torch.nn.Module, package: str) -> None:
        self._scripted = scripted_parts(model)
        self._package = f"{package}.weights"
        self._classes: dict[str, type] = {}

    def copy(self, module: torch.nn.Module, copy: torch.nn.Module) -> torch.nn.Module:
        copy.training = module.training
        for slots in ("_parameters", "_buffers"):
            held = vars(module)[slots].items()
            vars(copy)[slots].update({archive_name(n): t for n, t in held if t is not None})
        for name, child in module._modules.items():
            if id(child) in self._scripted:
                copy._modules[archive_name(name)] = self._scripted[id(child)]
            elif child is not None and any(map(self._holds_something, child.modules())):
                copy._modules[archive_name(name)] = self.copy(child, self._class_like(child)())
        return copy

    def _holds_something(self, module: torch.nn.Module) -> bool:
        return id(module) in self._scripted or bool(module._parameters or module._buffers)

    def _class_like(self, module: torch.nn.Module) -> type:
        name = type(module).__name__ if is_plain_name(type(module).__name__) else "Module"
        if name not in self._classes:
            self._classes[name] = type(name, (torch.nn.Module,), {"__module__": self._package})
        return self._classes[name]
