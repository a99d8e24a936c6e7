"""Evaluates each method of the archive, until the state that the calls share is known.

Calls follow each other like the steps of a loop, so state is found as a loop's variables are.
"""

from __future__ import annotations

import contextlib
import typing
from collections.abc import Sequence

import torch

from tslint.export.findings import Note

from . import (  # noqa: F401 (they register handlers)
    arguments,
    einops_functions,
    exported_methods,
    iteration_functions,
    python_functions,
    results,
    texts,
    torch_functions,
)
from .arguments import Call
from .calls import call
from .carrying import Carried, Leaf
from .errors import Raised, Restart, Unsupported
from .evaluation import Assumptions, Evaluation, Path
from .printing import placeholder
from .program import Method, Program, Variable, remove_dead_code, walk
from .values import Value

_MOST_PASSES = 10
_TYPES = {**vars(typing), "torch": torch, "Tensor": torch.Tensor}


def residual_program(
    model: torch.nn.Module, entry: str, calls: Sequence[Call], assumptions: Assumptions
) -> tuple[Program, list[Note]]:
    """The program, and what it takes as fixed without a guard of its own."""
    state = Carried()
    for _ in range(_MOST_PASSES):
        ev = Evaluation(model, assumptions)
        with contextlib.suppress(Restart), ev.samples.undone():
            ev.path = Path((0,), epoch=ev.heap.begin())
            try:
                notes = _pass(ev, model, entry, calls, state)
            except Unsupported as unsupported:
                unsupported.stack = unsupported.stack or ev.locations()
                raise
            if notes is not None:
                remove_dead_code(ev.program)
                items = {name: r.fields() for name, r in assumptions.record_types.items()}
                ev.program.records = items | ev.program.records
                return ev.program, notes
    raise Unsupported("the state that the model keeps between calls has no fixed types")


def _pass(
    ev: Evaluation, model: torch.nn.Module, entry: str, calls: Sequence[Call], state: Carried
) -> list[Note] | None:
    """None if it found more state, so that another pass is needed."""
    known = set(state.containers)
    weights = _give_homes(ev, state)
    notes: list[Note] = []
    runs = []
    touched: set[int] = set()
    for name in dict.fromkeys([entry, *exported_methods.names(model)]):
        with ev.trial(range(len(calls) if name == entry else 2)) as run:
            run.reached = name == entry
            state.load(ev)
            with ev.trial() as body:
                method = (_method if name == entry else _exported)(ev, model, name, calls, notes)
            touched |= body.changes.keys()
            ev.adopt(body)
            kept = ev.path.block.pop()
        runs.append((run, method, kept))
    widened = {identity for run, _, _ in runs for identity in state.widen(ev, run)}
    # An object that native code made looks like state at first. No later pass changes it again.
    was_mistaken = bool(state.suspected) and not touched & state.suspected
    state.suspected = widened - known
    if widened & known or (widened and not was_mistaken):
        return None
    state.forget(widened)
    for run, method, ending in runs:
        with ev.trial(run.examples) as end:
            ev.adopt(run)
            state.store(ev)
        method.body = [*end.block, ending]
        for statement in walk(method.body):
            statement.effect |= any(target in weights for target in statement.targets)
        ev.program.methods.append(method)
    ev.drop_needless_guards()
    return notes + ev.custom_gradients


def _give_homes(ev: Evaluation, state: Carried) -> set[Variable]:
    """State lives in attributes of the archive. Gives those that are the model's own buffers."""
    weights = set()
    attributes: list[tuple[Leaf, Variable]] = []

    def home(leaf: Leaf, slot: tuple[int, Value], is_whole: bool) -> Variable:
        if is_whole and leaf.type == "Tensor" and slot in ev.weights.slot_paths:
            ev.weights.release(path := ev.weights.slot_paths[slot])
            weights.add(variable := ev.program.variable("Tensor", path=path))
            return variable
        hint = slot[1] if isinstance(slot[1], str) else "state"
        attributes.append((leaf, ev.program.attribute(leaf.type, hint, None)))
        return attributes[-1][1]

    state.give_homes(home)
    with ev.trial() as start:
        state.store(ev)
    assigned = {target for statement in walk(start.block) for target in statement.targets}
    for leaf, variable in attributes:
        if "Item" in leaf.type:  # an attribute's first value is a plain tuple
            ev.stop_holding_records()
        initial = leaf.samples[0] if variable in assigned else eval(placeholder(leaf.type), _TYPES)
        ev.program.attributes[variable] = _copied(initial)
    for leaf in state.leaves():
        leaf.samples = {0: _copied(leaf.samples[min(leaf.samples)])} if leaf.samples else {}
    return weights


def _exported(
    ev: Evaluation, model: torch.nn.Module, name: str, calls: Sequence[Call], notes: list[Note]
) -> Method:
    try:
        return _method(ev, model, name, exported_methods.stand_in_calls(model, name, calls), notes)
    except Unsupported as unsupported:
        unsupported.advice += f", or take `@torch.jit.export` off `{name}`"
        raise


def _method(
    ev: Evaluation, model: torch.nn.Module, name: str, calls: Sequence[Call], notes: list[Note]
) -> Method:
    mode = "training" if ev.training else "eval"
    condition = "self.training" if ev.training else "not self.training"
    ev.guard(condition, f"the model is in {mode} mode", listed=False, needed_for="training")
    given = arguments.parameters(ev, getattr(model, name), calls)
    notes += [Note(text) for text in given.left_out]
    try:
        callee = model if name == "forward" else getattr(model, name)
        value = call(ev, callee, given.args, given.kwargs)
    except Raised as raised:
        failure = Unsupported(f"the example raises {texts.summary(raised.error)}")
        failure.stack = raised.stack
        raise failure from raised.error
    result_type = results.write_return(ev, value)
    return Method(name, given.declarations, result_type, [])


def _copied(value: Value) -> Value:
    if isinstance(value, (list, tuple)):
        return type(value)(map(_copied, value))
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    return value.detach().clone() if isinstance(value, torch.Tensor) else value
