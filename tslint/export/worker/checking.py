"""Holding a saved archive to the live model: its weights, its results and its state.

Both sides make one series of calls, so that what a call leaves behind counts in the next. A call
that only the archive rejects leaves them out of step. So a difference that follows one proves
nothing, and the series is made again without it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

import torch

from tslint.export.findings import Refusal
from tslint.export.messages import RECORDING, Checked
from tslint.export.worker import libraries, runtime, sampling, state
from tslint.export.worker.examples import Example
from tslint.export.worker.series import Series, exported_methods, stack_of
from tslint.verify.worker import archives, recordings
from tslint.verify.worker.nesting import held_in
from tslint.verify.worker.recordings import Recorded

# Of processor time in eager mode. A slower model gets fewer runs, and of fewer calls.
_SECONDS_FOR_SAMPLES = 30
_FEWEST_SAMPLES, _MOST_SAMPLES = 64, 200
_REPORT_IT = (
    "tslint should have exported this faithfully or named the cause, so it is worth a bug report. "
    "`--emit DIR` keeps the code that was compiled"
)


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
        self._example, self._method = example, method
        self._archive, self._runtime, self._progress = archive, fresh, progress
        self._recording = os.path.join(folder, RECORDING)
        self._final_state = os.path.join(folder, "state.pt")
        self._series = Series(example, method)
        self._needs = archives.requirements(archive)
        self._libraries = libraries.defining(self._needs["custom"])
        self._rejected: dict[str, str] = {}

    @property
    def _recorded(self) -> list[Recorded]:
        return [each.eager for each in self._series.calls]

    def run(self, weights: dict[str, state.Fingerprint]) -> Checked:
        """Raises Refusal unless it passes. `weights` are the model's own."""
        signatures = {each.partition("(")[0]: each for each in self._needs["methods"]}
        for name in (self._method, *exported_methods(self._example.model)):
            if name not in signatures and not name.startswith("__"):
                raise Refusal(f"its archive lacks the method `{name}`", _REPORT_IT)
        self._progress("Running it in eager mode")
        self._series.explore()
        self._progress("Running the archive in a fresh process")
        agreed, is_random = self._compare(weights)
        rounds = 0
        if is_random:
            self._progress("Comparing many runs, since it draws random numbers outside torch")
            agreed, rounds = self._compare_samples()
        return {
            "signatures": [signatures.pop(self._method), *signatures.values()],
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

    def _compare(self, weights: dict[str, state.Fingerprint]) -> tuple[list[Recorded], bool]:
        """The calls that the archive answers, and whether only distributions can agree."""
        is_random = any("python" in each.draws for each in self._recorded)
        while True:
            rejected, fault = self._judge(self._replay(weights), is_random)
            if rejected and (fault or is_random):
                self._series.repeat(without=rejected)
            elif fault and not is_random and (unsteady := self._unsteady_calls()):
                is_random = any(self._recorded[at].is_example for at in unsteady)
                if not is_random:
                    # At sizes that do not fit each other, a kernel may read stray memory.
                    self._series.repeat(without=unsteady)
            elif fault:
                raise fault
            else:
                return [r for at, r in enumerate(self._recorded) if at not in rejected], is_random

    def _unsteady_calls(self) -> list[int]:
        """Where eager mode disagrees with itself, as it does with a generator of its own."""
        before = self._recorded
        self._series.repeat()
        pairs = enumerate(zip(before, self._recorded, strict=False))
        return [at for at, (old, new) in pairs if recordings.disagreement(old.result, new.result)]

    def _replay(self, weights: dict[str, state.Fingerprint]) -> runtime.Replay:
        recordings.save(self._recorded, self._recording)
        now, tensors = state.fingerprints(self._example.model), state.weights(self._example.model)
        # One that has changed its shape is a cache, which the archive may compute anew instead.
        kept = [name for name in weights if name in now and now[name][:2] == weights[name][:2]]
        changed = {name: tensors[name].detach() for name in kept if now[name] != weights[name]}
        torch.save((changed, [name for name in kept if name not in changed]), self._final_state)
        paths = self._archive, self._recording, self._final_state
        seconds = _patience(self._recorded)
        replay = self._runtime.run(seconds, runtime.replay, *paths, self._libraries)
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

    def _judge(self, replay: runtime.Replay, is_random: bool) -> tuple[list[int], Refusal | None]:
        """The first fault, and the positions before it of calls that the archive rejects."""
        rejected: list[int] = []
        for position, run in enumerate(replay.runs):
            outcome, problem = run["outcome"], run["problem"]
            if outcome == "raises" and not run["is_example"]:
                self._rejected.setdefault(run["call"], problem["reason"])
                rejected.append(position)
            elif outcome == "raises" or (outcome == "differs" and not is_random):
                verb = "raises" if outcome == "raises" else "differs from eager mode"
                call = f"call {position + 1} of its check, `{run['call']}`"
                reason = f"its archive {verb} in {call}: {problem['reason']}"
                return rejected, Refusal(reason, _REPORT_IT, stack_of(problem["places"]))
        if replay.state_difference and not (is_random or self._series.is_fresh):
            reason = f"after {len(replay.runs)} calls of its archive, {replay.state_difference}"
            return rejected, Refusal(reason, _REPORT_IT)
        return rejected, None

    def _compare_samples(self) -> tuple[list[Recorded], int]:
        """The calls that there was time for, and how often they were made."""
        recorded, seconds = [], 1e-9
        for eager in self._recorded:
            if seconds * _FEWEST_SAMPLES > _SECONDS_FOR_SAMPLES and not eager.is_example:
                break
            recorded.append(eager)
            seconds += eager.seconds
        rounds = max(_FEWEST_SAMPLES, min(_MOST_SAMPLES, int(_SECONDS_FOR_SAMPLES / seconds)))
        has_extras = any(leaf.is_optional for each in recorded for leaf in each.result)
        plan = sampling.Plan(len(recorded), rounds, has_extras)
        live = [eager._replace(inputs=inputs) for inputs, eager in self._series.calls]
        eager_runs = sampling.samples(self._series.restarted, live, plan, 0)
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
        return recorded, rounds


def _patience(calls: Sequence[Recorded]) -> float:
    """Seconds after which an archive is taken never to end."""
    return 120 + sum(recordings.patience(each.seconds) for each in calls)


def _sizes(call: Recorded) -> tuple[Any, ...]:
    return tuple(each.shape for each in held_in(call.inputs) if isinstance(each, torch.Tensor))
