"""Scripting, saving, loading and running a target, and reporting how far it gets."""

from __future__ import annotations

import inspect
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterator, Sequence

import torch

from . import archives, deferral
from .checkpoints import key_changes
from .comparison import holds_objects
from .errors import described
from .modes import overrides_modes
from .programs import Workspace
from .serving import report
from .signatures import entries, has_forward, marking
from .steps import Outcome, Runner, Step, mismatch

if TYPE_CHECKING:
    from .messages import Run, RunOutcome, Stage

_WRONG_ARGUMENT = re.compile(
    r"\w+\(\) (Expected a value of type|expected at most|is missing value)|Unknown keyword argument"
)
_ON_PURPOSE = re.compile(r"(?m)^(builtins\.\w+|RuntimeError: This Python function is annotated)")
_NO_GPU = re.compile(r"CUDA|NVIDIA")


def pass_through(
    target: Any,
    steps: Sequence[Step],
    expected: Sequence[Outcome | None],
    workspace: Workspace,
    keep: str | None = None,
) -> None:
    """`keep` names a file in which to leave the archive."""
    try:
        report(doing="script")
        scripted = deferral.compile_script(target)
        _require_compiled(target)
    except (Exception, SystemExit) as error:
        report_failure("script", error, workspace)
        return
    report(passed=["script"])
    known = deferral.deferred(target)
    passes = known.passes if known else ()
    for each in passes:
        try:
            scripted = deferral.apply_pass(each, scripted)
            reason = _dropped_method(scripted, target)
        except Exception as error:
            reason = f"fails: {described(error, workspace)['reason']}"
        if reason:
            report(failed=("save", {"reason": f"`{each.name}` {reason}", "places": [each.place]}))
            return
    if isinstance(target, type):
        return
    loaded, notes = saved_and_loaded(scripted, workspace, keep)
    if loaded is None:
        return
    if isinstance(target, torch.nn.Module) and not passes:
        keys = key_changes(target.state_dict(), loaded.state_dict())
        notes += [f"the archive's `state_dict` {keys}"] if keys else []
    report(notes=notes)
    # Objects of the user's classes cannot pass into or out of a loaded archive.
    values = (part for each in expected if each for part in (each.result, each.arguments))
    runnable = scripted if any(map(holds_objects, values)) else _with_defaults(loaded, target)
    report(runs=list(_runs(runnable, steps, expected, overrides_modes(target), workspace)))


def saved_and_loaded(
    scripted: Any, workspace: Workspace, keep: str | None
) -> tuple[Any, list[str]]:
    """What its archive loads as, or None, with notes on what that needs."""
    stage: Stage = "save"
    try:
        report(passed=["script"], doing="save")
        archive = io.BytesIO()
        torch.jit.save(scripted, archive)
        stage = "load"
        report(passed=["script", "save"], doing="load")
        notes = _kept(archive, keep) if keep else []
        archive.seek(0)
        loaded = torch.jit.load(archive)  # type: ignore[no-untyped-call]
    except (Exception, SystemExit) as error:
        report_failure(stage, error, workspace)
        return None, []
    report(passed=["script", "save", "load"], doing="run")
    return loaded, notes


def _kept(archive: io.BytesIO, path: str) -> list[str]:
    Path(path).write_bytes(archive.getbuffer())
    custom = archives.requirements(path)["custom"]
    in_python = getattr(getattr(torch, "library", None), "_defs", ())
    if not custom or {each.partition(".")[0] for each in in_python}.intersection(custom):
        return []
    report(needs_library=True)
    return [f"the runtime must load the library that defines {', '.join(custom)}"]


def _dropped_method(scripted: Any, target: Any) -> str | None:
    for entry in entries(target):
        if entry.method and not hasattr(scripted, entry.method):
            return f"drops the exported method `{entry.method}`, unless told to preserve it"
    return None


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


def _runs(
    scripted: Any,
    steps: Sequence[Step],
    expected: Sequence[Outcome | None],
    has_own_modes: bool,
    workspace: Workspace,
) -> Iterator[Run]:
    runner, has_trained = Runner(scripted), False
    for step, outcome in zip(steps, expected):
        run = _run(runner, step, outcome, workspace)
        has_trained = has_trained or step.training
        if run["outcome"] == "differs" and has_own_modes and has_trained and run["problem"]:
            run["outcome"] = "differs_otherwise"
            run["problem"]["reason"] += " (scripting loses the model's own `train` and `eval`)"
        yield run
        if outcome and outcome.changes_state and run["outcome"] != "agrees":
            # From here on the two modes start from different states.
            return


def _run(runner: Runner, step: Step, expected: Outcome | None, workspace: Workspace) -> Run:
    try:
        actual = runner.perform(step)
    except Exception as error:
        outcome = _kind_of_failure(str(error), step, expected)
        problem = None if outcome == "unknown" else described(error, workspace)
        return {"outcome": outcome, "problem": problem}
    if expected is None:
        return {"outcome": "ran", "problem": None}
    found = mismatch(expected, actual)
    if found is None:
        return {"outcome": "agrees", "problem": None}
    outcome = "differs" if found.aspect in ("result", "state") else "differs_otherwise"
    context = "in the arguments that it leaves, " if found.aspect == "arguments" else ""
    return {"outcome": outcome, "problem": {"reason": context + found.detail, "places": []}}


def _kind_of_failure(text: str, step: Step, expected: Outcome | None) -> RunOutcome:
    is_example = step.call.example is not None
    is_as_given = is_example and step == Step(step.call) and step.call.purpose == "ordinary"
    if _NO_GPU.search(text.rpartition("<--- HERE")[2]):
        return "unknown"
    if expected is None:
        return "broken" if is_as_given else "unknown"
    if not is_as_given and _WRONG_ARGUMENT.match(text):
        return "refused"
    if is_example and not is_as_given and _ON_PURPOSE.search(text):
        return "declines"
    return "differs_otherwise" if step.with_gradients else "raises"
