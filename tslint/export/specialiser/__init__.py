"""Specialises a live module's Python code to plain typed Python, and scripts that.

It runs under the project's interpreter, so it imports only the standard library and torch.
"""

from __future__ import annotations

import contextlib
import copy
import io
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import torch

from tslint.export.findings import Note, Refusal

from .archive import script
from .arguments import Call, unseen_parameters
from .errors import Unsupported
from .evaluation import Assumptions
from .passes import residual_program
from .printing import RESERVED, is_plain_name, print_program
from .probes import agree
from .program import Method, Program, Statement

_RECURSION_LIMIT = 20_000


@dataclass(frozen=True)
class Specialised:
    """A scripted module, and what its user should know about it."""

    module: torch.jit.ScriptModule
    source: str
    """The generated Python."""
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
        return Specialised(model, getattr(model, method).code, (), ())
    try:
        program, fixed = _best_program(model, method, calls)
    except Unsupported as unsupported:
        if (as_it_is := _script_as_it_is(model, method, calls)) is not None:
            return as_it_is
        raise Refusal(unsupported.reason, unsupported.advice, unsupported.stack) from unsupported
    raising = _distinct(statement.gives_up for statement in program.statements())
    if all(other.name != "forward" for other in program.methods):
        program.methods.append(_alias(program.methods[0]))
    name = type(model).__name__
    name = name if is_plain_name(name) and name not in {*program.records, *RESERVED} else "Model"
    source = print_program(program, name)
    return Specialised(script(model, program, source, name), source, fixed, raising)


def _best_program(
    model: torch.nn.Module, method: str, calls: Sequence[Call]
) -> tuple[Program, tuple[Note, ...]]:
    """Keeps the parameters that no example passes, unless that means fixing something else."""

    def evaluate(assumptions: Assumptions) -> tuple[Program, tuple[Note, ...]]:
        try:
            with _room_to_evaluate():
                program, notes = residual_program(model, method, calls, assumptions)
        except RecursionError:
            raise Unsupported("its calls or its values are nested too deeply") from None
        return program, _distinct([*(s.fixes for s in program.statements()), *notes])

    program, fixed = evaluate(Assumptions())
    if unseen_parameters(getattr(model, method), calls):
        with contextlib.suppress(Unsupported):
            wider, also_fixed = evaluate(Assumptions(keeps_unseen_parameters=True))
            if {note for note in also_fixed if note.location} <= set(fixed):
                return wider, also_fixed
    return program, fixed


def _script_as_it_is(
    model: torch.nn.Module, method: str, calls: Sequence[Call]
) -> Specialised | None:
    """What cannot be followed may still compile, such as a model that holds a custom class."""

    def results(module: torch.nn.Module) -> list[object]:
        torch.manual_seed(0)
        run = getattr(copy.deepcopy(module), method)
        return [run(*args, **kwargs) for args, kwargs in copy.deepcopy(calls)]

    with contextlib.suppress(Exception), _room_to_evaluate():
        module = torch.jit.script(model)
        torch.jit.save(module, io.BytesIO())
        if agree(results(model), results(module)):
            return Specialised(module, getattr(module, method).code, (), ())
    return None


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


def _alias(method: Method) -> Method:
    """`forward`, for the runtimes that call nothing else."""
    names = ", ".join(parameter.partition(":")[0] for parameter in method.parameters)
    body = [Statement(f"return self.{method.name}({names})")]
    return Method("forward", method.parameters, method.result_type, body)


def _distinct(notes: Iterable[Note | None]) -> tuple[Note, ...]:
    return tuple(dict.fromkeys(note for note in notes if note is not None))
