"""Calling a target in the same way each time, whichever version and mode it is in."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch

from .calls import Call
from .comparison import Snapshot, difference, gradient_difference, sketch, snapshot
from .deferral import deferred
from .instances import seed
from .modes import set_mode
from .nesting import held_in, mapped

# Past this many weights, only the first call is differentiated.
_MAX_SMALL_WEIGHTS = 10**6


class Step(NamedTuple):
    call: Call
    training: bool = False
    with_gradients: bool = False

    @property
    def seed(self) -> int:
        """With one seed for all, two ways of drawing a small number may agree by chance."""
        return 2 + self.training + 2 * self.with_gradients

    def __str__(self) -> str:
        mode = " in training mode" if self.training else ""
        return f"{self.call}{mode}{' with a backward pass' * self.with_gradients}"


class Outcome(NamedTuple):
    result: Snapshot
    # As the call has left them.
    arguments: Snapshot
    # A sketch of each parameter and buffer that the call has changed, and None for the others.
    state: dict[str, Snapshot | None]
    # A sketch for each parameter and input, or None if no gradient reaches it.
    gradients: dict[str, torch.Tensor | None]

    @property
    def changes_state(self) -> bool:
        return any(self.state.values())


class Mismatch(NamedTuple):
    # "result", "arguments", "state" or "gradients".
    aspect: str
    detail: str


def steps_for(calls: list[Call], target: Any) -> list[Step]:
    known = deferred(target)
    if known and known.passes:
        # What is frozen has neither a training mode nor gradients.
        return list(map(Step, calls))
    is_module = isinstance(target, torch.nn.Module)
    is_small = not is_module or sum(map(_count, target.parameters())) <= _MAX_SMALL_WEIGHTS
    ordinary = [call for call in calls if call.purpose == "ordinary"]
    trained = ordinary[:2] if is_module else []
    # Training comes early, since a later call that the script refuses may end the comparison.
    return [
        *map(Step, ordinary[:2]),
        *(Step(call, training=True) for call in trained),
        *(Step(call, training=True, with_gradients=True) for call in trained[:is_small]),
        *(Step(call, with_gradients=True) for call in (ordinary if is_small else ordinary[:1])),
        *(Step(call) for call in calls if call not in ordinary[:2]),
    ]


class Runner:
    """Takes one target, which starts in eval mode, through steps."""

    def __init__(self, target: Any) -> None:
        self._target = target
        self._training = False
        self._state: dict[str, Snapshot] | None = None

    def perform(self, step: Step) -> Outcome:
        seed()
        arguments = step.call.arguments()
        inputs: dict[str, torch.Tensor] = {}
        args, kwargs = _tracked(arguments, inputs) if step.with_gradients else arguments
        if step.training != self._training:
            self._training = step.training
            set_mode(self._target, step.training)
            self._state = None
        before, self._state = self._state or self._sketches(), None
        seed(step.seed)
        result = step.call.function_of(self._target)(*args, **kwargs)
        seen = snapshot(result), snapshot((args, kwargs))
        gradients = self._gradients(result, inputs) if step.with_gradients else {}
        self._state = self._sketches()
        state = {
            name: after if name not in before or difference(before[name], after) else None
            for name, after in self._state.items()
        }
        return Outcome(*seen, state, gradients)

    def _sketches(self) -> dict[str, Snapshot]:
        tensors = {**_named(self._target, "parameters"), **_named(self._target, "buffers")}
        return {name: snapshot(sketch(each)) for name, each in tensors.items()}

    def _gradients(
        self, result: Any, inputs: dict[str, torch.Tensor]
    ) -> dict[str, torch.Tensor | None]:
        sources = {**inputs, **_named(self._target, "parameters")}
        found: dict[str, torch.Tensor | None] = dict.fromkeys(sources)
        wanted = {name: each for name, each in sources.items() if each.requires_grad}
        total = [
            # A plain sum has no gradient after a softmax or a norm.
            (each * _weighting(each, number)).sum()
            for number, each in enumerate(filter(_is_real, held_in(result)))
            if each.requires_grad
        ]
        if total and wanted:
            # A later call may use what this one has cached.
            values = torch.autograd.grad(
                total, list(wanted.values()), allow_unused=True, retain_graph=True
            )
            found.update((name, sketch(g)) for name, g in zip(wanted, values) if g is not None)
        return found


def mismatch(old: Outcome, new: Outcome, exact: bool = False) -> Mismatch | None:
    """Parameters and buffers that only one side has are the checkpoint's concern."""
    states = (_state_difference(name, old, new) for name in old.state)
    details = {
        "result": difference(old.result, new.result, exact),
        "state": next(filter(None, states), None),
        "arguments": difference(old.arguments, new.arguments, exact),
        "gradients": gradient_difference(old.gradients, new.gradients),
    }
    return next((Mismatch(aspect, found) for aspect, found in details.items() if found), None)


def repeatable(first: Outcome, second: Outcome) -> Outcome | None:
    """What is the same in two runs of one step. None if its result is not."""
    if difference(first.result, second.result) or difference(first.arguments, second.arguments):
        return None
    state = {n: each for n, each in first.state.items() if not _state_difference(n, first, second)}
    is_stable = not gradient_difference(first.gradients, second.gradients)
    return first._replace(state=state, gradients=first.gradients if is_stable else {})


def _state_difference(name: str, old: Outcome, new: Outcome) -> str | None:
    before, after = old.state[name], new.state.get(name, old.state[name])
    if before and after:
        return f"`{name}` is left with other values" if difference(before, after) else None
    return None if before is after else f"`{name}` is {'not ' * bool(before)}updated"


def _named(target: Any, kind: str) -> dict[str, torch.Tensor]:
    """Without those of lazy layers, which have no values yet."""
    found = getattr(target, f"named_{kind}")() if isinstance(target, torch.nn.Module) else ()
    return {name: each for name, each in found if _count(each)}


def _count(tensor: torch.Tensor) -> int:
    return 0 if type(tensor).__name__.startswith("Uninitialized") else tensor.numel()


def _tracked(arguments: Any, inputs: dict[str, torch.Tensor]) -> Any:
    """The arguments with their gradients followed back to `inputs`, which this fills."""

    def track(value: Any) -> Any:
        if not _is_real(value):
            return value
        leaf = inputs[f"input {len(inputs) + 1}"] = value.detach().requires_grad_()
        # A leaf cannot be changed in place.
        return leaf.clone()

    return mapped(arguments, track)


def _is_real(value: Any) -> bool:
    is_dense = isinstance(value, torch.Tensor) and value.layout == torch.strided
    return is_dense and bool(value.is_floating_point())


def _weighting(like: torch.Tensor, number: int) -> torch.Tensor:
    generator = torch.Generator()
    generator.manual_seed(number)
    return torch.rand(like.shape, generator=generator).to(like)
