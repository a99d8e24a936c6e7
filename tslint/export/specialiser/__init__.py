"""Specialises a live module's Python code to plain typed Python, and scripts that.

This package runs under the project's interpreter, so it imports only the standard library and torch.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch

from tslint.export.findings import Note, Refusal

Call = tuple[Sequence[object], Mapping[str, object]]


@dataclass(frozen=True)
class Specialised:
    """A scripted module, and what its user should know about it."""

    module: torch.jit.ScriptModule
    source: str
    """The generated Python."""
    signatures: tuple[str, ...]
    """Each method of the archive, the entry first, as in `forward(x: Tensor) -> Tensor`."""
    fixed: tuple[Note, ...]
    """What was fixed to the examples' value. A guard raises for any other."""
    raising: tuple[Note, ...]
    """Lines that no example reaches and TorchScript cannot express. They now raise."""


def specialise(
    model: torch.nn.Module, calls: Sequence[Call], method: str = "forward"
) -> Specialised:
    """Scripts `model`, of which `calls` are example calls of `method`, or raises `Refusal`.

    The model, the arguments and the random generators are left as they were. The result shares
    the model's weights.
    """
    try:
        module = torch.jit.script(model)
    except Exception as error:
        raise Refusal(str(error)) from error
    return Specialised(module, "", (str(getattr(module, method).schema),), (), ())
