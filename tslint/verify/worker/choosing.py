"""Settling on an instance of a root, and on the calls to make of it."""

from __future__ import annotations

import dataclasses
import inspect
from itertools import islice
from typing import TYPE_CHECKING, Any, Mapping, NamedTuple

import torch

from . import instances
from .calls import Call, example_call
from .checkpoints import RandomWeights, randomise
from .errors import described
from .instances import Builder
from .modes import set_mode
from .nesting import held_in, mapped
from .paths import canonical
from .programs import Workspace
from .search import Attempt, Search
from .serving import report
from .signatures import declared_types, entries, positional_names
from .steps import Step, steps_for
from .variations import Inputs, other_values

if TYPE_CHECKING:
    from .messages import TrialRequest

# How many calls a search may try: for a given instance, for each of several guessed ones, and by
# annotations that a fix replaces.
_EFFORT, _EFFORT_PER_GUESS, _EFFORT_FOR_OLD_TYPES = 600, 200, 30
_MAX_GUESSES_SEARCHED = 4


class Choice(NamedTuple):
    builder: Builder
    weights: RandomWeights | None
    steps: list[Step]
    # Why there are no steps.
    failure: Attempt | None = None


def choose(workspace: Workspace, request: TrialRequest, with_calls: bool) -> Choice | None:
    """By the first recipe that works: an instance that can be called, else one that is built."""
    problems = []
    for index, recipe in enumerate(request["recipes"]):
        report(recipe=index)
        uncallable = []
        built = instances.built(workspace, recipe, request["configuration"], request["arguments"])
        try:
            for builder, target in islice(built, _MAX_GUESSES_SEARCHED):
                report(guess=builder.guess, configurations=builder.configurations())
                choice = Choice(builder, randomise(target), [])
                if with_calls:
                    report(doing="eager")
                    choice = _with_calls(choice, target, workspace, request["planned"])
                if choice.steps or not with_calls:
                    return choice
                uncallable.append(choice)
                report(doing="build")
        except (Exception, SystemExit) as error:
            problems.append(described(workspace.cause(error), workspace))
            report(unbuilt=problems)
        if uncallable:
            failure = uncallable[0].failure
            report(guess=uncallable[0].builder.guess)
            if failure and failure.out_of_memory:
                report(out_of_memory=True)
            return uncallable[0]
    return None


def _with_calls(
    choice: Choice, target: Any, workspace: Workspace, planned: Mapping[str, str]
) -> Choice:
    builder = choice.builder
    if builder.arguments:
        # A fix may change how many random numbers the example has drawn before its arguments.
        example, names = Inputs(*builder.arguments()), positional_names(target)
        calls = [example_call(*example, names)]
        if any(isinstance(each, torch.Tensor) for each in held_in(example)):
            other = example_call(*mapped(next(other_values(example)), _uneven), names)
            calls.append(dataclasses.replace(other, purpose="values"))
        return choice._replace(steps=steps_for(calls, target))
    set_mode(target, False)
    found: dict[str, Call] = {}
    failure = None
    for entry in entries(target):
        effort = _EFFORT_PER_GUESS if builder.guess and builder.guess["used"] else _EFFORT
        for types in _typings(entry.function, workspace, planned):
            search = Search(target, entry, workspace.loaded, effort)
            calls = search.calls(types)
            found.update((repr(call), call) for call in calls)
            failure = failure or search.furthest_failure
            effort = _EFFORT_FOR_OLD_TYPES if calls else effort
    return choice._replace(
        steps=steps_for(list(found.values()), target), failure=None if found else failure
    )


def _uneven(value: Any) -> Any:
    """Examples are often all ones or zeros, whose range holds no other numbers."""
    is_dense = isinstance(value, torch.Tensor) and value.layout == torch.strided
    if not is_dense or value.is_complex() or not value.numel() or value.min() != value.max():
        return value
    if value.is_floating_point():
        return value.detach() + torch.linspace(0.25, 1, value.numel()).view(value.shape).to(value)
    return (torch.arange(value.numel()) % 2).view(value.shape).to(value)


def _typings(
    function: Any, workspace: Workspace, planned: Mapping[str, str]
) -> list[dict[str, Any]]:
    """The parameters' types as a fix plans them, and as they are."""
    path = function.__code__.co_filename if inspect.isfunction(function) else ""
    if path not in workspace.loaded:
        return [dict(getattr(function, "__annotations__", {}))]
    present = declared_types(function, workspace.text(path)) or {}
    texts = {canonical(name): text for name, text in planned.items()}
    text = texts.get(canonical(path))
    future = declared_types(function, text) if text else None
    return [future, present] if future and repr(future) != repr(present) else [present]
