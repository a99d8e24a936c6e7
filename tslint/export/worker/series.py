"""The series of eager calls that an archive is held to."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import NamedTuple

import torch

from tslint.export.findings import Location, Refusal
from tslint.export.worker.examples import Example
from tslint.export.worker.state import SavedState
from tslint.verify.worker import recordings
from tslint.verify.worker.errors import explained
from tslint.verify.worker.recordings import Recorded
from tslint.verify.worker.signatures import marking
from tslint.verify.worker.timeouts import time_limit
from tslint.verify.worker.variations import Inputs, vary

# The executor optimises a method after two calls.
_ROUNDS = 3
# Of processor time. A slower model gets fewer calls.
_SECONDS_FOR_VARIATIONS = 5


class Call(NamedTuple):
    # As the model takes them. `eager` has them as the archive does.
    inputs: Inputs
    eager: Recorded


def refusal_for(error: BaseException, lead: str) -> Refusal:
    problem = explained(error)
    return Refusal(f"{lead}: {problem['reason']}", stack=stack_of(problem["places"]))


def stack_of(places: Sequence[tuple[str, int]]) -> tuple[Location, ...]:
    return tuple(Location(*place) for place in reversed(places))


def run_examples(example: Example, method: str) -> list[Recorded]:
    """Raises Refusal if one fails in eager mode."""
    try:
        return [
            recordings.record(example.model, method, inputs, number, True)
            for number, inputs in enumerate(example.calls)
        ]
    except (Exception, SystemExit) as error:
        raise refusal_for(error, "its example fails in eager mode") from None


def exported_methods(model: torch.nn.Module) -> list[str]:
    found = ((name, inspect.getattr_static(type(model), name, None)) for name in dir(type(model)))
    return [name for name, function in found if marking(function).startswith("export")]


class Series:
    """Calls that eager mode takes, each made in the state that those before it have left.

    A call that raises is left out. If the state has changed by then, the series starts afresh from
    the model's first state, in which the call may be right: a stream takes only one batch size.
    """

    def __init__(self, example: Example, method: str) -> None:
        self._example, self._method = example, method
        self._first_state = SavedState(example.model)
        # Whether the state has been put back since the latest call.
        self.is_fresh = False
        self.calls: list[Call] = []

    def explore(self) -> None:
        method, examples = self._method, self._example.calls
        first = run_examples(self._example, method)
        self.calls = list(map(Call, examples, first))
        seconds = max(each.seconds for each in first)
        for inputs in examples * (_ROUNDS - 1):
            self._add(method, inputs, seconds, is_example=True)
        for name in exported_methods(self._example.model):
            for inputs in (Inputs((), {}), examples[0]) if name != method else ():
                self._add(name, inputs, seconds)
        for inputs in examples:
            budget = _SECONDS_FOR_VARIATIONS / len(examples)
            vary(inputs, lambda varied: self._add(method, varied, seconds), budget)
        # What other sizes have left in a cache must not change these.
        for inputs in examples:
            self._add(method, inputs, seconds)

    def repeat(self, without: Sequence[int] = ()) -> None:
        """Make the calls again from the first state, but for those at some positions."""
        earlier, self.calls = self.calls, []
        self.restarted()
        self.is_fresh = False
        for position, (inputs, eager) in enumerate(earlier):
            if eager.restarts:
                self.restarted()
            if position not in without:
                self._add(eager.method, inputs, eager.seconds, eager.is_example, eager.seed)

    def restarted(self) -> torch.nn.Module:
        self._first_state.restore()
        self.is_fresh = True
        return self._example.model

    def _add(
        self,
        method: str,
        inputs: Inputs,
        like_seconds: float,
        is_example: bool = False,
        seed: int | None = None,
    ) -> bool:
        number = len(self.calls) if seed is None else seed
        for _ in range(2):
            try:
                with time_limit(recordings.patience(like_seconds)):
                    eager = recordings.record(
                        self._example.model, method, inputs, number, is_example
                    )
            except (Exception, SystemExit):
                has_changed, was_fresh = self._first_state.restore(), self.is_fresh
                self.is_fresh = was_fresh or has_changed
                if was_fresh or not has_changed:
                    break
            else:
                self.calls.append(Call(inputs, eager._replace(restarts=self.is_fresh)))
                self.is_fresh = False
                return True
        return False
