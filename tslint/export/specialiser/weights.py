"""The model's tensors, as symbols that read the archive's attributes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import torch

from .errors import Unsupported
from .printing import is_plain_name
from .values import Dependence, Symbol

if TYPE_CHECKING:
    from .evaluation import Evaluation


class Weights:
    def __init__(self, evaluation: Evaluation, model: torch.nn.Module) -> None:
        self._ev = evaluation
        self._symbols: dict[int, Symbol] = {}
        self._numbers: dict[str, Symbol] = {}
        self.module_paths: dict[int, str] = {}
        self.slot_paths: dict[tuple[int, str], str] = {}
        """By the identity of a module's `_parameters` or `_buffers`, and the key."""
        self._tensors: dict[str, torch.Tensor] = {}
        for path, module in _modules(model, "self"):
            if self.module_paths.setdefault(id(module), path) == path:
                for slots in (module._parameters, module._buffers):
                    for name, tensor in slots.items():
                        if tensor is not None:
                            self.slot_paths[id(slots), name] = _attribute(path, name)
                            self._tensors[_attribute(path, name)] = tensor
        self.scripted = scripted_parts(model)
        self._paths = {id(tensor): path for path, tensor in reversed(self._tensors.items())}
        self.home: Symbol | None = None
        """The model's device, wherever the archive is loaded."""
        if self._tensors:
            self.settle_on(*next(iter(self._tensors.items())))

    def settle_on(self, path: str, tensor: torch.Tensor) -> None:
        variable = self._ev.program.variable("torch.device", path=f"{path}.device")
        self.home = self._ev.symbol(variable, {0: tensor.device}, Dependence.WEIGHTS)

    def release(self, path: str) -> None:
        """The attribute at `path` is state, so it does not always hold its first tensor."""
        if self._paths.get(id(self._tensors[path])) == path:
            del self._paths[id(self._tensors[path])]

    def symbol(self, tensor: torch.Tensor) -> Symbol:
        if id(tensor) not in self._symbols:
            if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
                raise Unsupported(f"an archive cannot hold a {type(tensor).__name__}")
            program = self._ev.program
            if id(tensor) in self._paths:
                variable = program.variable("Tensor", path=self._paths[id(tensor)])
            else:
                variable = program.attribute("Tensor", "constant", tensor.detach())
            # Batch norm writes to its buffers without its schema saying so.
            is_weight = isinstance(tensor, torch.nn.Parameter)
            value = self._ev.samples.borrow(tensor) if is_weight else tensor.detach().clone()
            rank = None if id(tensor) in self._ev.assumptions.reshaped_weights else tensor.dim()
            symbol = self._ev.symbol(variable, {0: value}, Dependence.WEIGHTS, type(tensor), rank)
            symbol.constant = tensor
            self._symbols[id(tensor)] = symbol
        return self._symbols[id(tensor)]

    def number(self, value: float) -> Symbol:
        """An attribute for a number that is not safe as a literal."""
        if (key := repr(value)) not in self._numbers:
            name = {0: "zero", 1: "one"}.get(value, "number")  # type: ignore[call-overload]
            variable = self._ev.program.attribute(type(value).__name__, name, value)
            self._numbers[key] = self._ev.symbol(variable, {0: value}, Dependence.WEIGHTS)
        return self._numbers[key]


def scripted_parts(model: torch.nn.Module) -> dict[int, torch.jit.ScriptModule]:
    """By identity, the submodules that stay as they are: scripted ones, and quantised layers."""
    parts: dict[int, torch.jit.ScriptModule] = {}
    for child in model.children():
        is_packed = (
            type(child).__module__.startswith("torch.ao.nn")
            and ".quantized." in type(child).__module__
        )
        if isinstance(child, torch.jit.ScriptModule) or (
            is_packed and "functional" not in type(child).__module__
        ):
            parts[id(child)] = torch.jit.script(child)
        else:
            parts |= scripted_parts(child)
    return parts


def archive_name(name: str) -> str:
    """An archive cannot be loaded if a keyword, or a name that is not ASCII, names an attribute."""
    if not name.isascii():
        return "".join(c if c.isascii() else f"_u{ord(c):04x}" for c in name)
    return f"{name}_" if name.isidentifier() and not is_plain_name(name) else name


def _attribute(owner: str, name: str) -> str:
    name = archive_name(name)
    return f"{owner}.{name}" if is_plain_name(name) else f'getattr({owner}, "{name}")'


def _modules(module: torch.nn.Module, path: str) -> Iterator[tuple[str, torch.nn.Module]]:
    yield path, module
    for name, child in module._modules.items():
        if child is not None:
            yield from _modules(child, _attribute(path, name))
