"""Asks the real compiler about one expression, and runs it."""

from __future__ import annotations

import math
import types
from dataclasses import dataclass
from typing import Any

import torch

from .evaluation import Evaluation
from .program import REFERENCE
from .samples import sample
from .values import Symbol

_NAMESPACE = types.SimpleNamespace(
    torch=torch, F=torch.nn.functional, math=math, Tensor=torch.Tensor
)
_RESOLVE = torch._jit_internal.createResolutionCallbackFromEnv(_NAMESPACE)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Probe:
    """An expression as the source of a function of its variables."""

    source: str
    operands: list[Symbol]

    @staticmethod
    def of(ev: Evaluation, text: str) -> Probe:
        operands = ev.operands(text)
        names = {str(s.variable.number): f"v{index}" for index, s in enumerate(operands)}
        parameters = ", ".join(f"v{index}: {s.type}" for index, s in enumerate(operands))
        body = REFERENCE.sub(lambda match: names[match[1]], text)
        return Probe(f"def probe({parameters}):\n    return {body}\n", operands)

    def compile(self) -> Any:
        """Raises `RuntimeError` if the compiler refuses."""
        unit = torch._C.CompilationUnit()
        unit.define(self.source, _RESOLVE)
        return unit.find_function("probe")


def call(function: Any, arguments: list[Any]) -> Any:
    with torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
        return function(*arguments)


def run(ev: Evaluation, text: str) -> dict[int, Any]:
    """The samples of an expression that has no counterpart in eager mode."""
    probe = Probe.of(ev, text)
    function = probe.compile()
    return {
        example: call(function, sample(probe.operands, example)) for example in ev.path.examples
    }


def agree(eager: Any, scripted: Any, by_value: bool = True) -> bool:
    if isinstance(eager, torch.Tensor):
        if not isinstance(scripted, torch.Tensor) or eager.dtype != scripted.dtype:
            return False
        if eager.is_nested or eager.layout != torch.strided or eager.is_quantized:
            return eager.layout == scripted.layout
        if eager.shape != scripted.shape:
            return False
        if not by_value or torch.equal(eager, scripted):
            return True
        tolerance = 1e-5 if eager.is_floating_point() or eager.is_complex() else 0
        return torch.allclose(eager, scripted, tolerance, tolerance / 10, equal_nan=True)
    if isinstance(eager, dict) and isinstance(scripted, dict):
        return agree(list(eager.items()), list(scripted.items()), by_value)
    if isinstance(eager, (list, tuple)):
        alike = isinstance(scripted, (list, tuple)) and len(eager) == len(scripted)
        return alike and all(agree(a, b, by_value) for a, b in zip(eager, scripted, strict=True))
    if isinstance(eager, (torch.dtype, torch.layout)):
        return isinstance(scripted, int)
    if eager is None:  # an undefined tensor comes back as None too
        return scripted is None
    return type(eager) is type(scripted) and (eager == scripted or eager != eager)
