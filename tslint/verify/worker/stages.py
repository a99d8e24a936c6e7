"""Scripting, saving, loading and running a target, and reporting how far it gets."""

from __future__ import annotations

import inspect
import io
import re
from typing import TYPE_CHECKING, Any, Sequence

import torch

from . import substitutes
from .checkpoints import key_changes
from .comparison import difference, holds_objects
from .errors import described
from .programs import Workspace
from .serving import report
from .signatures import entries, has_forward, marking
from .steps import Outcome, Step, perform

if TYPE_CHECKING:
    from .messages import Run, RunOutcome, Stage

_WRONG_ARGUMENT = re.compile(
    r"\w+\(\) (Expected a value of type|expected at most|is missing value)|Unknown keyword argument"
)
_NO_GPU = re.compile(r"CUDA|NVIDIA")


def pass_through(
    target: Any, steps: Sequence[Step], expected: Sequence[Outcome | None], workspace: Workspace
) -> None:
    stage: Stage = "script"
    try:
        report(doing="script")
        scripted = substitutes.compile_script(target)
        _require_compiled(target)
        if isinstance(target, type):
            report(passed=["script"])
            return
        report(passed=["script"], doing="save")
        stage, archive = "save", io.BytesIO()
        torch.jit.save(scripted, archive)
        report(passed=["script", "save"], doing="load")
        stage = "load"
        archive.seek(0)
        loaded = torch.jit.load(archive)  # type: ignore[no-untyped-call]
    except (Exception, SystemExit) as error:
        report_failure(stage, error, workspace)
        return
    report(passed=["script", "save", "load"], doing="run")
    if isinstance(target, torch.nn.Module):
        keys = key_changes(target.state_dict(), loaded.state_dict())
        report(notes=[f"the archive's `state_dict` {keys}"] if keys else [])
    runs = [_run(scripted, *each, workspace) for each in zip(steps, expected)]
    # Objects of the user's classes cannot pass into or out of a loaded archive.
    first = expected[0] if runs and runs[0]["outcome"] == "agrees" else None
    if first and not any(map(holds_objects, first)):
        runs[0] = _run(_with_defaults(loaded, target), steps[0], first, workspace)
    report(runs=runs)


def report_failure(stage: Stage, error: BaseException, workspace: Workspace) -> None:
    """A name that is undefined because its import failed is no verdict on the code."""
    cause = workspace.cause(error)
    if cause is not error and "undefined value" in str(error):
        report(unbuilt=[described(cause, workspace)])
    else:
        report(failed=(stage, described(error, workspace)))


def _require_compiled(target: Any) -> None:
    """Scripting succeeds on a module of which nothing gets compiled."""
    if not isinstance(target, torch.nn.Module):
        return
    if re.match("ignore|unused", marking(target.forward)):
        raise RuntimeError("its `forward` is marked as ignored or unused, so it is not compiled")
    if not has_forward(target) and not any(each.method for each in entries(target)):
        report(empty=True)
        raise RuntimeError("it has no `forward` and exports no method, so nothing is compiled")


def _with_defaults(loaded: Any, target: Any) -> Any:
    """The archive of a function has lost its defaults, whatever the code is like."""
    if not inspect.isroutine(target):
        return loaded

    def call(*args: Any, **kwargs: Any) -> Any:
        bound = inspect.signature(target).bind(*args, **kwargs)
        bound.apply_defaults()
        return loaded(*bound.args, **bound.kwargs)

    return call


def _run(target: Any, step: Step, expected: Outcome | None, workspace: Workspace) -> Run:
    try:
        result = perform(target, step).result
    except Exception as error:
        text = str(error)
        is_guess = step.call.example is None or step.training
        if (expected is None and is_guess) or _NO_GPU.search(text.rpartition("<--- HERE")[2]):
            return {"outcome": "unknown", "problem": None}
        outcome: RunOutcome = "refused" if is_guess and _WRONG_ARGUMENT.match(text) else "raises"
        return {
            "outcome": outcome if expected else "broken",
            "problem": described(error, workspace),
        }
    if expected is None:
        return {"outcome": "ran", "problem": None}
    found = difference(expected.result, result)
    if found:
        return {"outcome": "differs", "problem": {"reason": found, "places": []}}
    return {"outcome": "agrees", "problem": None}
