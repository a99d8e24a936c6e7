"""The stand-in for a C++ runtime: a process that has torch, and never sees the project."""

from __future__ import annotations

import copy
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any, NamedTuple, TypeVar

import torch

from tslint.export.findings import Refusal
from tslint.export.worker import expectations, sampling, state
from tslint.verify.worker import archives, recordings
from tslint.verify.worker.archive_messages import Replayed
from tslint.verify.worker.errors import explained
from tslint.verify.worker.nesting import leaves

_Result = TypeVar("_Result")


class Runtime:
    """Make it before the project is imported. It is then a fork, and spared importing torch."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._pool = ProcessPoolExecutor(1, context)
        self._pool.submit(int)

    def run(self, seconds: float, work: Callable[..., _Result], *arguments: Any) -> _Result:
        """One of the functions below, with this process's threads and gradient mode."""
        threads, has_grad = torch.get_num_threads(), torch.is_grad_enabled()
        job = partial(work, *arguments)
        try:
            return self._pool.submit(_limited, seconds, threads, has_grad, job).result()
        except BrokenProcessPool:
            raise Refusal("its archive crashes the process that runs it, or never ends") from None

    def close(self) -> None:
        self._pool.shutdown()


class Replay(NamedTuple):
    # Why the archive does not load, if it does not.
    load_error: str | None
    fingerprints: dict[str, state.Fingerprint]
    runs: list[Replayed]
    # How the weights and buffers differ from the model's once all calls are made.
    state_difference: str | None


def replay(archive: str, recording: str, final_state: str, libraries: Sequence[str]) -> Replay:
    try:
        for library in libraries:
            torch.ops.load_library(library)  # type: ignore[no-untyped-call]
        loaded = archives.load(archive, None)
    except Exception as error:
        return Replay(explained(error)["reason"], {}, [], None)
    before = state.fingerprints(loaded)
    reload = partial(archives.load, archive, None)
    runs, loaded = archives.replayed(loaded, reload, recordings.load(recording))
    found = _state_difference(loaded, before, *torch.load(final_state))
    return Replay(None, before, runs, found)


def samples(archive: str, recording: str, plan: sampling.Plan) -> list[list[sampling.Sample]]:
    loaded = archives.load(archive, None)
    calls = recordings.load(recording)
    return sampling.samples(lambda: copy.deepcopy(loaded), calls, plan, plan.rounds)


def write_test_data(archive: str, recording: str, count: int, path: str) -> None:
    expectations.write(archives.load(archive, None), recordings.load(recording)[:count], path)


def _state_difference(
    loaded: torch.nn.Module,
    before: dict[str, state.Fingerprint],
    changed: dict[str, torch.Tensor],
    unchanged: list[str],
) -> str | None:
    after, tensors = state.fingerprints(loaded), state.weights(loaded)
    for name in unchanged:
        if after.get(name) != before.get(name):
            return f"`{name}` has changed, and has not in eager mode"
    for name, tensor in changed.items():
        old, new = (leaves(each) for each in (tensor, tensors.get(name)))
        if found := recordings.disagreement(old, new):
            return f"`{name}` differs: {found}"
    return None


def _limited(seconds: float, threads: int, has_grad: bool, work: Callable[[], _Result]) -> _Result:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(has_grad)
    if os.name == "posix":
        # Without a handler the signal ends the process, even in a loop inside the interpreter.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    return work()
