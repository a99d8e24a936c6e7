"""Calling a target in the same way each time, whichever version and mode it is in."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch

from .calls import Call
from .comparison import Snapshot, snapshot
from .instances import seed


class Step(NamedTuple):
    call: Call
    training: bool

    def __str__(self) -> str:
        return f"{self.call}{' in training mode' if self.training else ''}"


class Outcome(NamedTuple):
    result: Snapshot
    # As the call has left them.
    arguments: Snapshot
    state: Snapshot


def steps_for(calls: list[Call], is_module: bool) -> list[Step]:
    steps = [Step(call, False) for call in calls]
    # Training comes early, since a later call that the script refuses leaves other state.
    trained = [Step(call, True) for call in calls[:2] if is_module]
    return steps[:2] + trained + steps[2:]


def perform(target: Any, step: Step) -> Outcome:
    seed()
    args, kwargs = step.call.arguments()
    set_mode(target, step.training)
    seed(2)
    function = getattr(target, step.call.method) if step.call.method else target
    result = snapshot(function(*args, **kwargs))
    state = target.state_dict() if step.training else {}
    # Of the state, only statistics and counters are small and likely to move.
    small = {
        key: each for key, each in state.items() if type(each) is torch.Tensor and each.dim() < 2
    }
    return Outcome(result, snapshot((args, kwargs)), snapshot(small))


def set_mode(target: Any, training: bool) -> None:
    # An overridden `train` is lost in scripting, and so must not count in eager mode either.
    for module in target.modules() if isinstance(target, torch.nn.Module) else ():
        module.training = training
