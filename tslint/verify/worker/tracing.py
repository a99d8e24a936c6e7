"""Holding the archive that a `torch.jit.trace` call makes to eager mode, on other inputs."""

from __future__ import annotations

import inspect
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Callable, Container, Iterator, NamedTuple

import torch

from . import deferral, frozen_lines, instances, recordings, stages
from .checkpoints import randomise
from .errors import described
from .nesting import copied, held_in
from .programs import Workspace
from .serving import report
from .timeouts import time_limit
from .variations import Inputs, vary

if TYPE_CHECKING:
    from .messages import Problem, Recipe, Run, TrialRequest

# For finding other inputs, and for each of them.
_SEARCH_SECONDS, _CALL_SECONDS = 3, 20


class _Traced(NamedTuple):
    """The user's call."""

    target: Any
    examples: dict[str, Inputs]
    # Traces one method anew, on other inputs.
    again: Callable[[str, Inputs], Any]


class _TracingFailed(BaseException):
    """Carries the tracer's error past the user's own handlers."""


def run(workspace: Workspace, request: TrialRequest) -> None:
    [recipe] = request["recipes"]
    report(doing="build", recipe=0)
    calls = _watch(recipe, workspace.loaded)
    deferral.script_at_once()
    errors: list[BaseException] = []
    try:
        builder = next(instances.builders(workspace, recipe, request["configuration"]))
        traced = builder.build()
        report(configurations=builder.configurations())
    except _TracingFailed as failure:
        report(steps=[], failed=("script", described(failure.args[0], workspace)))
        return
    except (Exception, SystemExit) as error:
        errors.append(workspace.cause(error))
    raised = [*errors, *(each for _, each in workspace.failures)] if calls else []
    for each in filter(deferral.is_from_pass, raised):
        report(steps=[], passed=["script"], failed=("save", described(each, workspace)))
        return
    if errors or not calls:
        nothing: Problem = {"reason": "it did not call the tracer", "places": []}
        report(unbuilt=[described(errors[0], workspace) if errors else nothing])
        return
    call, made = calls[-1]
    # What is saved may have been optimised, or may be no more than something that holds the trace.
    traced = traced if isinstance(traced, torch.jit.ScriptModule) else made
    report(steps=[])
    loaded, notes = stages.saved_and_loaded(traced, workspace, request["archive"])
    if loaded is not None:
        runs = [each for name in call.examples for each in _runs(call, name, loaded, workspace)]
        report(
            steps=[text for text, _ in runs],
            runs=[each for _, each in runs],
            inconclusive=None if runs else "eager mode raises on the example",
            notes=notes + frozen_lines.device_notes(traced, workspace),
        )


def _watch(recipe: Recipe, files: Container[str]) -> list[tuple[_Traced, Any]]:
    """The list will hold each call of the tracer that a recipe's rows make, with its result."""
    calls: list[tuple[_Traced, Any]] = []
    path, rows = recipe["path"], recipe["rows"]

    def trace(real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        places = list(deferral.running_lines(sys._getframe(1)))
        if places[0][0] not in files or not deferral.is_among(places, path, rows):
            return real(*args, **kwargs)
        try:
            given = inspect.signature(inspect.unwrap(real)).bind(*args, **kwargs).arguments
            call = _described_call(dict(given))
            randomise(getattr(call.target, "__self__", call.target))
            report(doing="script")
            calls.append((call, real(*args, **kwargs)))
            return calls[-1][1]
        except Exception as error:
            raise _TracingFailed(error) from None

    for name in ("trace", "trace_module"):
        vars(torch.jit)[name] = partial(trace, vars(torch.jit)[name])
    return calls


def _described_call(given: dict[str, Any]) -> _Traced:
    options = {"check_trace": False, **{k: v for k, v in given.items() if k == "strict"}}

    def inputs_of(example: Any, are_keywords: bool) -> Inputs:
        if are_keywords:
            return copied(Inputs((), dict(example)))
        is_single = isinstance(example, (torch.Tensor, dict))
        return copied(Inputs((example,) if is_single else tuple(example), {}))

    if "mod" in given:
        target, are_keywords = given["mod"], given.get("example_inputs_is_kwarg", False)
        examples = {name: inputs_of(each, are_keywords) for name, each in given["inputs"].items()}
    else:
        target, keywords = given["func"], given.get("example_kwarg_inputs")
        examples = {"forward": inputs_of(keywords or given.get("example_inputs"), bool(keywords))}

    def again(method: str, inputs: Inputs) -> Any:
        args, kwargs = copied(inputs)
        if "mod" in given:
            extra = {"example_inputs_is_kwarg": True} if kwargs else {}
            return torch.jit.trace_module(target, {method: kwargs or args}, **options, **extra)  # type: ignore[no-untyped-call]
        example = {"example_kwarg_inputs": kwargs} if kwargs else {"example_inputs": args}
        return torch.jit.trace(target, **example, **options)  # type: ignore[no-untyped-call]

    return _Traced(target, examples, again)


def _runs(
    call: _Traced, method: str, loaded: Any, workspace: Workspace
) -> Iterator[tuple[str, Run]]:
    """The example, and calls like it that eager mode takes, up to the first that goes wrong."""
    example = call.examples[method]
    found: list[tuple[Inputs, Run]] = []

    def accepts(inputs: Inputs) -> bool:
        if _form(inputs) != _form(example) or (found and found[-1][1]["problem"]):
            return False
        with suppress(Exception, SystemExit), time_limit(_CALL_SECONDS):
            recorded = recordings.record(call.target, method, inputs, len(found), inputs is example)
            found.append((inputs, _compared(loaded, recorded, workspace)))
            return True
        return False

    if accepts(example):
        vary(example, accepts, _SEARCH_SECONDS)
    for inputs, result in found:
        if result["problem"]:
            retrace = partial(call.again, method)
            frozen_lines.blame(result["problem"], retrace, example, inputs, workspace)
        yield str(inputs) if method == "forward" else f"{method}({inputs})", result


def _compared(loaded: Any, recorded: recordings.Recorded, workspace: Workspace) -> Run:
    try:
        found = recordings.replay(loaded, recorded)
    except Exception as error:
        return {"outcome": "raises", "problem": described(error, workspace)}
    if found is None:
        return {"outcome": "agrees", "problem": None}
    return {"outcome": "differs", "problem": {"reason": found, "places": []}}


def _form(inputs: Inputs) -> object:
    """What no trace is expected to follow a change of: the number, ranks and dtypes of inputs."""
    leaves = held_in(inputs)
    return [(each.dim(), each.dtype) if isinstance(each, torch.Tensor) else each for each in leaves]
