"""Specialises a live module's Python code to plain typed Python, and scripts that.

This package runs under the project's interpreter, so it imports only the standard library and torch.
"""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import torch

from tslint.export.findings import Note, Refusal

from .archive import script
from .arguments import Call
from .errors import Unsupported
from .passes import Entry, residual_program
from .printing import is_plain_name, print_program
from .program import Method, Statement

_RECURSION_LIMIT = 20_000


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
    if isinstance(model, torch.jit.ScriptModule):
        return Specialised(model, model.code, (str(getattr(model, method).schema),), (), ())
    entries = [Entry(method, calls), *_exported_methods(model, method)]
    try:
        with _room_to_evaluate():
            program, notes = residual_program(model, entries)
    except Unsupported as unsupported:
        raise Refusal(unsupported.reason, unsupported.advice, unsupported.stack) from unsupported
    signatures = tuple(
        f"{m.name}({', '.join(m.parameters)}) -> {m.result_type}" for m in program.methods
    )
    fixed = [*(statement.fixes for statement in program.statements()), *notes]
    raising = [statement.gives_up for statement in program.statements()]
    if method != "forward":
        program.methods.append(_alias(program.methods[0]))
    name = type(model).__name__
    name = name if is_plain_name(name) and name not in program.records else "Model"
    source = print_program(program, name)
    try:
        module = script(model, program, source, name)
    except RuntimeError as error:
        error.add_note(source) if 0 else setattr(error, "source", source)
        raise
    return Specialised(module, source, signatures, _distinct(fixed), _distinct(raising))


@contextlib.contextmanager
def _room_to_evaluate() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        with torch.random.fork_rng([]), torch.enable_grad(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        sys.setrecursionlimit(limit)


def _exported_methods(model: torch.nn.Module, entry: str) -> list[Entry]:
    return []


def _alias(method: Method) -> Method:
    """`forward`, for the runtimes that call nothing else."""
    names = ", ".join(parameter.partition(":")[0] for parameter in method.parameters)
    body = [Statement(f"return self.{method.name}({names})")]
    return Method("forward", method.parameters, method.result_type, body)


def _distinct(notes: Iterable[Note | None]) -> tuple[Note, ...]:
    return tuple(dict.fromkeys(note for note in notes if note is not None))
