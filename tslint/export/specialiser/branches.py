"""Conditions that only the archive can decide: both arms are evaluated, and their states merged."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass

from tslint.export.findings import Note

from . import texts
from .errors import Caught, Failure, Raised, Undecided, Unsupported
from .evaluation import PREFIX, Evaluation, Path, quoted
from .merging import Merger
from .program import Statement
from .values import Symbol, Value

_COST_OF_A_BRANCH = 40


@dataclass
class _Arm:
    path: Path
    value: Value = None
    failure: Failure | None = None


def settle(ev: Evaluation, step: Callable[[], Value]) -> Value:
    """Runs `step`, again under each answer to any question that it cannot decide."""
    try:
        return step()
    except Undecided as undecided:
        condition = undecided.condition
    return branch(ev, condition, step, step)


def branch(
    ev: Evaluation, condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]
) -> Value:
    """The value of `then() if condition else otherwise()`, with the effects of both."""
    try:
        truth = ev.decide(condition)
    except Undecided as undecided:
        condition = undecided.condition
    else:
        return settle(ev, then if truth else otherwise)
    ev.step(_COST_OF_A_BRANCH)
    container_changes = ev.container_changes
    first, second = _arm(ev, condition, True, then), _arm(ev, condition, False, otherwise)
    if first.failure and second.failure:
        raise second.failure if isinstance(first.failure, Raised) else first.failure
    if first.failure or second.failure:
        failed, survivor = (first, second) if first.failure else (second, first)
        assert failed.failure is not None
        block = [*failed.path.block, raising(failed.failure)]
        ev.emit(f"if {condition.text}:", blocks=(block, []) if failed is first else ([], block))
        ev.adopt(survivor.path)
        return survivor.value
    position = len(ev.path.block)
    value = Merger(ev, condition, first.path, second.path).merge_all(first.value, second.value)
    if first.path.block or second.path.block:
        blocks = first.path.block, second.path.block
        statement = Statement(f"if {condition.text}:", blocks=blocks, location=ev.location())
        ev.path.block.insert(position, statement)
    if ev.container_changes != container_changes:
        ev.forget_contents()
    return value


def raising(failure: Failure) -> Statement:
    """The statement that ends a path on which eager mode raises, or the archive has to."""
    location = failure.stack[-1] if failure.stack else None
    if isinstance(failure, Raised):
        return Statement(f"raise {texts.exception(failure.error)}", location=location, effect=True)
    assert isinstance(failure, Unsupported)
    where = f"{os.path.basename(location.file)}:{location.line}" if location else "this call"
    message = quoted(f"{PREFIX}{where} could not be exported: {failure.reason}")
    note = Note(failure.reason, location)
    return Statement(
        f"raise RuntimeError({message})", location=location, effect=True, gives_up=note
    )


def examples_where(ev: Evaluation, condition: Value, truth: bool = True) -> list[int]:
    if type(condition) is not Symbol:
        return list(ev.path.examples) if bool(condition) is truth else []
    samples = condition.samples
    default = next(iter(samples.values()), None)
    return [e for e in ev.path.examples if samples and bool(samples.get(e, default)) is truth]


def tolerate(ev: Evaluation, path: Path, failure: Failure) -> None:
    """A path may end in a `raise` only if no example takes it."""
    failure.stack = failure.stack or ev.locations()
    if not path.reached:
        return
    if isinstance(failure, Raised):
        caught = Unsupported(
            f"whether {texts.summary(failure.error)} is raised depends on the call",
            "TorchScript cannot catch an exception: test the condition instead",
        )
        caught.stack = failure.stack
        raise caught
    raise failure


def _arm(ev: Evaluation, condition: Symbol, truth: bool, run: Callable[[], Value]) -> _Arm:
    examples = examples_where(ev, condition, truth)
    # Outside the examples' paths, either arm may fail, and must leave the other its samples.
    undone = contextlib.nullcontext() if ev.path.reached else ev.samples.undone()
    with undone, ev.trial(examples) as path:
        ev.assume(condition, truth)
        try:
            return _Arm(path, settle(ev, run))
        except Caught:
            raise Caught(condition) from None
        except Failure as failure:
            if isinstance(failure, Raised) and isinstance(failure.error, ev.catching):
                raise Caught(condition) from None
            tolerate(ev, path, failure)
            return _Arm(path, failure=failure)
