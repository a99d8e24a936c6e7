"""Writes one tensor operation into the residual program.

An operation comes with the ways in which TorchScript might spell it. The first time that a spelling
is met with given types and dtypes, the real compiler compiles it and it runs beside eager mode.
So a spelling that means something else in TorchScript is never written.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from . import probes
from .errors import Raised, Restart, Unsupported
from .evaluation import Evaluation
from .probes import Probe
from .samples import NoSample, sample, storage_of
from .spelling import structured
from .values import SCALAR_TYPES, Dependence, Symbol, Value, leaves, remake

_RESHAPING = frozenset(
    "squeeze_ unsqueeze_ resize_ resize_as_ set_ t_ transpose_ swapaxes_ as_strided_".split()
)
_FROM_SIZES = frozenset("size numel dim stride is_contiguous is_floating_point is_complex".split())
# The rank of their result is the length of their list of sizes.
_SHAPED = frozenset("view reshape expand repeat permute new_zeros new_ones new_full".split())
# They give a view of their operand, or of a copy where its strides allow none.
_MAY_COPY = frozenset("reshape reshape_as flatten unflatten ravel einsum".split())
_UNDECLARED_WRITERS = frozenset(["batch_norm", "instance_norm"])
_accepted: dict[tuple[str, tuple[Any, ...]], str] = {}
"""The result type of each spelling that has agreed with eager mode."""


@dataclass
class Operation:
    name: str
    eager: Callable[..., Any]
    args: Sequence[Value]
    kwargs: dict[str, Value]
    spellings: Iterable[str]
    writes: Sequence[Symbol] = ()
    keeps_rank: bool = True
    """Whether the ranks of the operands settle that of the result."""
    is_checked: bool = True
    """False if it cannot be run twice."""


def apply(ev: Evaluation, operation: Operation) -> Value:
    """The operands must be plain throughout."""
    spellings = iter(operation.spellings)
    if (first := next(spellings, None)) is None:
        _run_eagerly(ev, operation)
        raise Unsupported(f"TorchScript has no `{operation.name}` for these arguments")
    probe = Probe.of(ev, first)
    type_ = _accepted.get(_signature(probe))
    originals = {} if type_ else _copies(ev, operation.writes)
    generator = torch.get_rng_state()
    samples = _run_eagerly(ev, operation)
    is_random = not torch.equal(generator, torch.get_rng_state())
    text = first
    if type_ is None:
        candidates = itertools.chain([first], spellings)
        text, type_ = _choose(ev, operation, candidates, samples, originals, generator)
    has_effect = bool(operation.writes) or operation.name in _UNDECLARED_WRITERS
    dependence = Dependence.DATA if is_random else ev.dependence(text)
    for target in operation.writes:
        target.dependence = dependence
        for value in target.samples.values():
            ev.on_write.pop(storage_of(value), lambda: None)()
    if operation.name in _RESHAPING or "out" in operation.kwargs:
        for target in operation.writes:
            _forget_shape(ev, target)
    if type_ == "NoneType" or (len(operation.writes) == 1 and type_ == "Tensor"):
        ev.emit(text, effect=True)
        return None if type_ == "NoneType" else operation.writes[0]
    if operation.name in _FROM_SIZES:
        dependence = min(dependence, Dependence.SIZES)
    result = ev.symbol(ev.program.variable(type_), samples, dependence)
    ev.emit(text, result.variable, effect=has_effect, random=is_random and type_ == "Tensor")
    if operation.name not in _MAY_COPY and _is_hidden_view(ev, result, text):
        # With gradients on, the optimised graph refuses to write to such a result.
        statement = ev.path.block[-1]
        on_write(ev, result, lambda: setattr(statement, "text", f"{text}.clone()"))
    return _describe(ev, operation, result)


def _is_hidden_view(ev: Evaluation, result: Symbol, text: str) -> bool:
    """Whether `result` is a view of a temporary inside the operator, as that of `linear` is."""
    if result.type != "Tensor" or not any(v._is_view() for v in result.samples.values()):
        return False
    given = leaves([list(operand.samples.values()) for operand in ev.operands(text)])
    storages = {storage_of(value) for value in given if isinstance(value, torch.Tensor)}
    return not any(storage_of(value) in storages for value in result.samples.values())


def on_write(ev: Evaluation, tensor: Symbol, action: Callable[[], None]) -> None:
    """Does `action` if `tensor` or a view of it is written to."""
    ev.on_write |= {storage_of(value): action for value in tensor.samples.values()}


def _run_eagerly(ev: Evaluation, operation: Operation) -> dict[int, Any]:
    samples = {}
    for example in ev.path.examples:
        try:
            args, kwargs = sample((tuple(operation.args), operation.kwargs), example)
            for target in operation.writes:
                ev.samples.save(sample(target, example))
            samples[example] = operation.eager(*args, **kwargs)
        except NoSample:
            continue
        except Exception as error:
            if isinstance(error, TypeError):  # which does not depend on sizes or values
                raise Raised(TypeError(str(error).partition("\n")[0])) from None
            if ev.path.reached:
                message = str(error).strip().partition("\n")[0]
                raise Unsupported(
                    f"`{operation.name}` raises on an example: {message}",
                    "TorchScript cannot catch an exception: test the condition instead",
                ) from None
    return samples


def _choose(
    ev: Evaluation,
    operation: Operation,
    spellings: Iterable[str],
    samples: dict[int, Any],
    originals: dict[int, Any],
    generator: torch.Tensor,
) -> tuple[str, str]:
    example = ev.path.examples[0]
    expected = samples.get(example)
    problem = f"TorchScript has no `{operation.name}` for these arguments"
    for text in _with_repairs(spellings, expected):
        probe = Probe.of(ev, text)
        if known := _accepted.get(_signature(probe)):
            return text, known
        try:
            function = probe.compile()
        except RuntimeError:
            continue
        type_ = function.schema.returns[0].type.annotation_str
        type_ = SCALAR_TYPES.get(type(expected), "torch.device" if type_ == "Device" else type_)
        if example not in samples or not operation.is_checked:
            return text, type_
        arguments = [
            originals[id(s)].clone() if id(s) in originals else sample(s, example)
            for s in probe.operands
        ]
        problem = f"`{operation.name}` does not mean the same in TorchScript"
        with torch.random.fork_rng([]):
            torch.set_rng_state(generator)
            try:
                actual = probes.call(function, arguments)
            except RuntimeError:
                continue
        if probes.agree(expected, actual, by_value=not _is_uninitialised(operation)):
            _accepted[_signature(probe)] = type_
            return text, type_
    raise Unsupported(problem)


def _with_repairs(spellings: Iterable[str], expected: Any) -> Iterable[str]:
    """TorchScript takes a Python bool for an integer, where eager mode keeps the result boolean."""
    for text in spellings:
        yield text
        if isinstance(expected, torch.Tensor) and expected.dtype is torch.bool:
            yield f"({text}).to(torch.bool)"


def _is_uninitialised(operation: Operation) -> bool:
    return "empty" in operation.name or operation.name.startswith("resize_")


def _signature(probe: Probe) -> tuple[str, tuple[Any, ...]]:
    values = (next(iter(symbol.samples.values()), None) for symbol in probe.operands)
    return probe.source, tuple(
        (value.dtype, value.dim() == 0) for value in values if isinstance(value, torch.Tensor)
    )


def _copies(ev: Evaluation, targets: Sequence[Symbol]) -> dict[int, Any]:
    example = ev.path.examples[0]
    return {id(s): sample(s, example).detach().clone() for s in targets if s.samples}


def _forget_shape(ev: Evaluation, tensor: Symbol) -> None:
    if tensor.constant is not None and tensor.rank is not None:
        ev.assumptions.reshaped_weights.add(id(tensor.constant))
        raise Restart
    tensor.rank = None
    ev.path.computed = {}


def _describe(ev: Evaluation, operation: Operation, result: Symbol) -> Value:
    """Gives `result` its class and its rank, and takes it apart if it is a tuple."""
    example = next(iter(result.samples.values()), None)
    if "number" in result.type or result.type == "complex":
        raise Unsupported(f"the result of `{operation.name}` has no fixed type in TorchScript")
    is_settled = _has_settled_rank(operation)
    if result.type.startswith("Tuple["):
        parts = structured(ev, result)
        for part in parts:
            if type(part) is Symbol:
                part.rank = _rank(part) if is_settled else None
        return remake(example, list(parts)) if isinstance(example, tuple) else parts
    if result.type.startswith("List["):
        result.cls = type(example) if example is not None else tuple
        result.samples = {e: list(items) for e, items in result.samples.items()}
    result.rank = _rank(result) if is_settled else None
    return structured(ev, result)


def _has_settled_rank(operation: Operation) -> bool:
    operands = list(leaves((tuple(operation.args), operation.kwargs)))
    if operation.name in _SHAPED:
        operands = operands[1:]
    return operation.keeps_rank and not any(
        operand.type in ("bool", "List[int]") or ("Tensor" in operand.type and operand.rank is None)
        for operand in operands
        if type(operand) is Symbol
        and not (operand.type == "bool" and operation.name == "scaled_dot_product_attention")
    )


def _rank(symbol: Symbol) -> int | None:
    values = leaves(list(symbol.samples.values()))
    ranks = {value.dim() for value in values if isinstance(value, torch.Tensor)}
    return ranks.pop() if len(ranks) == 1 else None
