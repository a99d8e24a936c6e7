"""Holding a saved archive to the live model: its weights, its results and its state.

Both sides make one series of calls, so that what a call leaves behind counts in the next. A call
that raises on either side leaves them out of step. So a difference that follows one proves nothing,
and the series is made again without it.
"""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

from tslint.export.findings import Location, Refusal
from tslint.export.messages import RECORDING, Checked
from tslint.export.worker import libraries, runtime, sampling, state
from tslint.export.worker.examples import Example
from tslint.verify.worker import archives, recordings
from tslint.verify.worker.errors import explained
from tslint.verify.worker.nesting import held_in
from tslint.verify.worker.recordings import Recorded
from tslint.verify.worker.signatures import marking
from tslint.verify.worker.variations import Inputs

# The executor optimises a method after two calls.
_ROUNDS = 3
# Seconds of processor time for eager mode. A slower model gets fewer calls.
_FOR_VARIATIONS, _FOR_SAMPLES = 5, 60
_FEWEST_SAMPLES, _MOST_SAMPLES = 64, 200
_REPORT_IT = (
    "tslint should have exported this faithfully or named the cause, so it is worth a bug report. "
    "`--emit DIR` keeps the code that was compiled"
)


class _Call(NamedTuple):
    method: str
    inputs: Inputs
    # None if eager mode raised.
    eager: Recorded | None


def refusal_for(error: BaseException, lead: str, advice: str = "") -> Refusal:
    problem = explained(error)
    return Refusal(f"{lead}: {problem['reason']}", advice, _stack(problem["places"]))


def run_examples(example: Example, method: str) -> list[Recorded]:
    """Raises Refusal if one fails in eager mode."""
    try:
        return [
            recordings.record(example.model, method, inputs, number, True)
            for number, inputs in enumerate(example.calls)
        ]
    except (Exception, SystemExit) as error:
        raise refusal_for(error, "its example fails in eager mode") from None


class Check:
    """Make it while the model is as it was when the archive was saved."""

    def __init__(
        self,
        example: Example,
        method: str,
        archive: str,
        fresh: runtime.Runtime,
        folder: str,
        progress: Callable[[str], None],
    ) -> None:
        self._example, self._model, self._method = example, example.model, method
        self._archive, self._runtime, self._progress = archive, fresh, progress
        self._recording = os.path.join(folder, RECORDING)
        self._final_state = os.path.join(folder, "state.pt")
        self._saved_state = state.SavedState(self._model)
        self._needs = archives.requirements(archive)
        self._libraries = libraries.defining(self._needs["custom"])
        self._rejected: dict[str, str] = {}

    def run(self, weights: dict[str, state.Fingerprint]) -> Checked:
        """Raises Refusal unless it passes. `weights` are the model's own."""
        self._progress("Running it in eager mode")
        calls = list(self._first_series())
        is_random = any(each.eager and "python" in each.eager.draws for each in calls)
        while True:
            self._progress("Running the archive in a fresh process")
            replay = self._replay(calls, weights)
            made = [each for each in calls if each.eager]
            kept, fault = self._judge(made, replay, is_random)
            if len(kept) < len(calls) and (fault or is_random):
                calls = self._again(kept)
            elif fault and not is_random and self._is_unsteady(calls):
                is_random, calls = True, self._again(calls)
            elif fault:
                raise fault
            else:
                break
        agreed = [each.eager for each in kept if each.eager]
        rounds = 0
        if is_random:
            self._progress("Comparing many runs, since it draws random numbers outside torch")
            rounds, count = self._compare_samples(kept)
            agreed = agreed[:count]
        return {
            "signatures": sorted(
                self._needs["methods"], key=lambda each: not each.startswith(f"{self._method}(")
            ),
            "operators": self._needs["operators"],
            "custom_operators": self._needs["custom"],
            "libraries": self._libraries,
            "named_devices": self._needs["named_devices"],
            "calls": len(agreed),
            "sizes": len({_sizes(each) for each in agreed if each.method == self._method}),
            "rejected": list(self._rejected.items()),
            "samples": rounds,
        }

    def write_test_data(self, path: str) -> None:
        count = len(self._example.calls)
        self._runtime.run(0, runtime.write_test_data, self._archive, self._recording, count, path)

    def _first_series(self) -> Iterator[_Call]:
        model, method, examples = self._model, self._method, self._example.calls
        first = run_examples(self._example, method)
        yield from (_Call(method, *each) for each in zip(examples, first, strict=True))
        for number, inputs in enumerate(examples * (_ROUNDS - 1), len(examples)):
            yield self._call(method, inputs, number, True)
        for name, inputs in self._other_methods():
            yield self._call(name, inputs, 0, False)
        for inputs, like in zip(examples, first, strict=True):
            varied = recordings.record_variations(
                model, inputs, like, _FOR_VARIATIONS / len(examples)
            )
            yield from (_Call(method, *each) for each in varied)
        # What other sizes have left in a cache must not change these.
        yield from (self._call(method, inputs, 0, False) for inputs in examples)

    def _other_methods(self) -> Iterator[tuple[str, Inputs]]:
        """The exported ones that take no arguments, or those of the first example."""
        kind = type(self._model)
        for name in dir(kind):
            function = inspect.getattr_static(kind, name, None)
            if name != self._method and marking(function).startswith("export"):
                yield from ((name, each) for each in (Inputs((), {}), self._example.calls[0]))

    def _call(self, method: str, inputs: Inputs, number: int, is_example: bool) -> _Call:
        try:
            eager = recordings.record(self._model, method, inputs, number, is_example)
        except (Exception, SystemExit):
            eager = None
        return _Call(method, inputs, eager)

    def _again(self, calls: Sequence[_Call]) -> list[_Call]:
        self._saved_state.restore()
        return [
            self._call(method, inputs, eager.seed, eager.is_example)
            for method, inputs, eager in calls
            if eager
        ]

    def _is_unsteady(self, calls: Sequence[_Call]) -> bool:
        """Whether eager mode disagrees with itself, as it does with a generator of its own."""
        return any(
            old.eager and new.eager and recordings.disagreement(old.eager.result, new.eager.result)
            for old, new in zip(calls, self._again(calls), strict=True)
        )

    def _replay(
        self, calls: Sequence[_Call], weights: dict[str, state.Fingerprint]
    ) -> runtime.Replay:
        recorded = [each.eager for each in calls if each.eager]
        recordings.save(recorded, self._recording)
        now, tensors = state.fingerprints(self._model), state.weights(self._model)
        # One that has changed its shape is a cache, which the archive may compute anew instead.
        kept = [name for name in weights if name in now and now[name][:2] == weights[name][:2]]
        changed = {name: tensors[name].detach() for name in kept if now[name] != weights[name]}
        torch.save((changed, [name for name in kept if name not in changed]), self._final_state)
        paths = self._archive, self._recording, self._final_state
        replay = self._runtime.run(_patience(recorded), runtime.replay, *paths, self._libraries)
        if replay.load_error:
            raise self._unloadable(replay.load_error)
        for name, fingerprint in weights.items():
            if replay.fingerprints.get(name) != fingerprint:
                fault = "holds other values for" if name in replay.fingerprints else "lacks"
                raise Refusal(f"its archive {fault} `{name}`", _REPORT_IT)
        return replay

    def _unloadable(self, reason: str) -> Refusal:
        if custom := self._needs["custom"]:
            return Refusal(
                f"its archive needs {', '.join(f'`{each}`' for each in custom)}, and does not load "
                f"without the project: {reason}",
                "A C++ runtime cannot call an operator that is defined in Python. Call its "
                "implementation directly, or define it in a library that "
                "`torch.ops.load_library` loads",
            )
        return Refusal(f"its archive does not load: {reason}", _REPORT_IT)

    def _judge(
        self, calls: Sequence[_Call], replay: runtime.Replay, is_random: bool
    ) -> tuple[list[_Call], Refusal | None]:
        """The calls that are worth making again, and the first fault."""
        kept: list[_Call] = []
        for index, (call, run) in enumerate(zip(calls, replay.runs, strict=True)):
            assert call.eager is not None
            if run["outcome"] == "raises" and not call.eager.is_example:
                self._rejected.setdefault(str(call.eager), run["problem"]["reason"])
                continue
            if run["outcome"] == "raises" or (run["outcome"] == "differs" and not is_random):
                verb = "raises" if run["outcome"] == "raises" else "differs from eager mode"
                problem = run["problem"]
                reason = f"its archive {verb} in {_ordinal(call, kept)}: {problem['reason']}"
                fault = Refusal(reason, _REPORT_IT, _stack(problem["places"]))
                return [*kept, *calls[index:]], fault
            kept.append(call)
        if replay.state_difference and not is_random:
            reason = f"after {len(kept)} calls of its archive, {replay.state_difference}"
            return kept, Refusal(reason, _REPORT_IT)
        return kept, None

    def _compare_samples(self, calls: Sequence[_Call]) -> tuple[int, int]:
        """Returns how many rounds there were, and of how many of the calls."""
        recorded: list[Recorded] = []
        for eager in (each.eager for each in calls if each.eager):
            is_over = sum(each.seconds for each in recorded) * _FEWEST_SAMPLES > _FOR_SAMPLES
            if is_over and len(recorded) >= len(self._example.calls):
                break
            recorded.append(eager)
        affordable = int(_FOR_SAMPLES / (sum(each.seconds for each in recorded) + 1e-9))
        rounds = max(_FEWEST_SAMPLES, min(_MOST_SAMPLES, affordable))
        has_extras = any(leaf.is_optional for each in recorded for leaf in each.result)
        live = [(each.method, each.inputs) for each in calls[: len(recorded)]]
        plan = sampling.Plan(len(live), rounds, has_extras)
        eager_runs = sampling.samples(self._restored, live, plan, 0)
        own_runs = self._runtime.run(
            _patience(recorded) * rounds, runtime.samples, self._archive, self._recording, plan
        )
        for call, *sides in zip(recorded, eager_runs, own_runs, strict=True):
            old, new = ([each for each in side if isinstance(each, dict)] for side in sides)
            error = next((each for each in sides[1] if isinstance(each, str)), None)
            if len(old) < rounds:
                continue
            if error and call.is_example:
                raise Refusal(f"its archive raises in some runs of `{call}`: {error}", _REPORT_IT)
            if error:
                self._rejected.setdefault(str(call), error)
            elif found := sampling.mismatch(old, new):
                reason = f"its archive differs from eager mode in `{call}`: {found}"
                raise Refusal(reason, "Draw every random number with torch's own generator")
        return rounds, len(recorded)

    def _restored(self) -> torch.nn.Module:
        self._saved_state.restore()
        return self._model


def _patience(calls: Sequence[Recorded]) -> float:
    """Seconds after which an archive is taken never to end."""
    return 300 + 50 * sum(each.seconds for each in calls)


def _ordinal(call: _Call, earlier: Sequence[_Call]) -> str:
    assert call.eager is not None
    what = "an example" if call.eager.is_example else "like an example"
    return f"call {len(earlier) + 1}, `{call.eager}`, which is {what}"


def _sizes(call: Recorded) -> tuple[Any, ...]:
    return tuple(each.shape for each in held_in(call.inputs) if isinstance(each, torch.Tensor))


def _stack(places: Sequence[tuple[str, int]]) -> tuple[Location, ...]:
    return tuple(Location(*place) for place in reversed(places))
