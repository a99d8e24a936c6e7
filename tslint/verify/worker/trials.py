"""Taking one version of one root through eager mode and the compiler.

The original's trial leaves a record of its calls and their results. The trial of a fixed version
repeats those calls, so that all three ways of running them can be compared.
"""

from __future__ import annotations

import inspect
import io
import os
import pickle
import re
from itertools import islice
from typing import IO, Any, Iterator, Mapping, NamedTuple

import torch

from . import instances, substitutes
from .calls import Call
from .checkpoints import Layout, key_changes, layout_of
from .comparison import Frozen, difference, frozen, holds_objects, is_informative
from .errors import described
from .instances import Subject
from .programs import Workspace
from .search import Search
from .serving import report
from .signatures import declared_types, entries, has_forward, marking

# How many calls a search may try: for a given instance, and for each of several guessed ones.
_EFFORT, _EFFORT_PER_GUESS = 600, 200
_MAX_GUESSES, _MAX_GUESSES_SEARCHED = 150, 4
_WRONG_ARGUMENT = re.compile(
    r"\w+\(\) (Expected a value of type|expected at most|is missing value)|Unknown keyword argument"
)
_NO_GPU = re.compile(r"CUDA|NVIDIA")


class Step(NamedTuple):
    call: Call
    training: bool

    def __str__(self) -> str:
        return f"{self.call}{' in training mode' if self.training else ''}"


class Outcome(NamedTuple):
    """Of one step in eager mode."""

    result: Frozen
    arguments: Frozen
    state: Frozen


class Record(NamedTuple):
    layout: Layout | None
    steps: list[Step]
    # None for a step that raises, or that does not give the same twice.
    results: list[Outcome | None]


class Trial:
    def __init__(self, workspace: Workspace, request: Mapping[str, Any]) -> None:
        self._workspace = workspace
        self._request = request
        self._checkpoint: dict[str, Any] | None = None
        self._layout: Layout | None = None
        self._no_input: str | None = None

    def run(self, earlier: Record | None, keep: IO[bytes] | None) -> None:
        report(doing="build")
        try:
            found = self._choose(search=not (earlier and earlier.steps))
        except instances.OtherRoot as other:
            report(other_root=True, configurations=other.args[0])
            return
        report(failed_statements=sorted({repr(each) for _, each in self._workspace.failures}))
        if found is None:
            return
        subject, calls = found
        report(doing="eager", files=list(self._workspace.loaded))
        steps = earlier.steps if earlier and earlier.steps else _steps(calls, self._request)
        if earlier and earlier.layout:
            self._layout, self._checkpoint = earlier.layout, earlier.layout.checkpoint()
            try:
                self._fresh(subject)
            except Exception as error:
                report(changed=f"the old checkpoint does not load: {self._reason(error)}")
                return
        results = self._eager(subject, steps)
        if earlier and earlier.steps:
            report(changed=self._change(earlier, results))
            known = [old and not isinstance(new, str) for old, new in zip(earlier.results, results)]
        else:
            known = list(map(_same, results, self._eager(subject, steps)))
        steady = [
            new if ok and not isinstance(new, str) else None for new, ok in zip(results, known)
        ]
        if keep:
            pickle.dump(Record(self._layout, steps if any(steady) else [], steady), keep)
            keep.flush()
        report(
            recorded=bool(keep),
            steps=list(map(str, steps)),
            compared=any(each and is_informative(each[0]) for each in steady),
            no_input=self._no_input or next((r for r in results if isinstance(r, str)), None),
        )
        self._compile(subject, steps, steady)

    def _choose(self, search: bool) -> tuple[Subject, list[Call]] | None:
        """The first instance that can be called; else the first that can be built."""
        problems = []
        for index, recipe in enumerate(self._request["recipes"]):
            unusable = []
            report(recipe=index)
            try:
                for subject, target in islice(self._built(recipe), _MAX_GUESSES_SEARCHED):
                    report(choice=subject.choice, configurations=subject.configurations())
                    calls = self._calls(subject, target) if search else []
                    if calls or not search or self._request.get("without_calls"):
                        return subject, calls
                    unusable.append(subject)
            except (Exception, SystemExit) as error:
                problems.append(described(self._workspace.cause(error), self._workspace))
                report(unbuilt=problems)
            if unusable:
                report(choice=unusable[0].choice)
                self._randomise(unusable[0].build())
                return unusable[0], []
        return None

    def _built(self, recipe: Mapping[str, Any]) -> Iterator[tuple[Subject, Any]]:
        request, errors, any_built = self._request, [], False
        ways = instances.subjects(
            self._workspace, recipe, request["configuration"], request.get("arguments")
        )
        for subject in islice(ways, _MAX_GUESSES):
            report(doing="build")
            try:
                target = instances.build(subject, recipe)
            except (ImportError, OSError, MemoryError):
                # Other arguments would not help.
                raise
            except Exception as error:
                errors.append(error)
            else:
                any_built = True
                yield subject, target
        if not any_built:
            raise errors[0]

    def _calls(self, subject: Subject, target: Any) -> list[Call]:
        self._randomise(target)
        if self._request.get("without_calls"):
            return []
        if subject.arguments:
            return [Call("", None)]
        report(doing="eager")
        _set_mode(target, False)
        effort = _EFFORT_PER_GUESS if subject.choice.get("used") else _EFFORT
        found: dict[str, Call] = {}
        for entry in entries(target):
            search = Search(target, entry, self._workspace.loaded, effort)
            for types in self._typings(entry.function):
                found.update((repr(call), call) for call in search.calls(types))
                # Calls by the present annotations matter only if they may work when scripted.
                search = Search(target, entry, self._workspace.loaded, 30) if found else search
            self._no_input = None if found else search.furthest_error
        return list(found.values())

    def _typings(self, function: Any) -> list[dict[str, Any]]:
        """The parameters' types as a fix plans them, and as they are."""
        path = function.__code__.co_filename if inspect.isfunction(function) else ""
        if path not in self._workspace.loaded:
            return [dict(getattr(function, "__annotations__", {}))]
        present = declared_types(function, self._workspace.text(path)) or {}
        texts = {os.path.realpath(key): text for key, text in self._request["planned"].items()}
        text = texts.get(os.path.realpath(path))
        planned = declared_types(function, text) if text else None
        return [planned, present] if planned and repr(planned) != repr(present) else [present]

    def _randomise(self, target: Any) -> None:
        self._layout = self._checkpoint = None
        if isinstance(target, torch.nn.Module):
            try:
                layout = layout_of(target)
                checkpoint = layout.checkpoint()
                target.load_state_dict(checkpoint)
            except Exception:
                # Lazy layers, for one, have no weights before their first call.
                return
            self._layout, self._checkpoint = layout, checkpoint

    def _fresh(self, subject: Subject) -> Any:
        target = subject.build()
        if self._checkpoint is not None:
            target.load_state_dict(self._checkpoint)
        _set_mode(target, False)
        return target

    def _eager(self, subject: Subject, steps: list[Step]) -> list[Outcome | str]:
        """What each step gives, or why it fails."""
        target: Any = self._fresh(subject) if steps else None
        results: list[Outcome | str] = []
        for step in steps:
            try:
                result, arguments = _perform(target, step, subject)
                state = target.state_dict() if step.training and self._layout else {}
                # Of the state, only statistics and counters are small and likely to move.
                small = {k: v for k, v in state.items() if getattr(v, "ndim", 2) < 2}
                results.append(Outcome(result, frozen(arguments), frozen(small)))
            except (Exception, SystemExit) as error:
                results.append(self._reason(error))
        return results

    def _change(self, earlier: Record, results: list[Any]) -> str | None:
        for step, old, new in zip(earlier.steps, earlier.results, results):
            # What scripts already is called with the types that the script takes.
            if step.call.unusual and self._request["scripted_before"]:
                continue
            if old and isinstance(new, str):
                return f"eager mode raises for {step}: {new}"
            parts = zip(Outcome._fields, old, new) if old else ()
            for what, before, after in parts:
                found = difference(before, after, self._request["exact"])
                if found:
                    return f"the eager {what} changed for {step}: {found}"
        return None

    def _compile(self, subject: Subject, steps: list[Step], expected: list[Outcome | None]) -> None:
        target = self._fresh(subject)
        stage = "script"
        try:
            keys = list(target.state_dict()) if self._checkpoint is not None else None
            report(doing=stage)
            scripted = substitutes.compile_script(target)
            _require_compiled(target, scripted)
            if isinstance(target, type):
                report(script=True)
                return
            report(script=True, doing="save")
            stage, archive = "save", io.BytesIO()
            torch.jit.save(scripted, archive)
            report(save=True, doing="load")
            stage = "load"
            archive.seek(0)
            loaded = torch.jit.load(archive)  # type: ignore[no-untyped-call]
        except (Exception, SystemExit) as error:
            cause = self._workspace.cause(error)
            if cause is error or "undefined value" not in str(error):
                report(**{stage: described(error, self._workspace)})
            else:
                report(unbuilt=[described(cause, self._workspace)])
            return
        changes = None if keys is None else key_changes(keys, loaded.state_dict())
        report(load=True, doing="run", keys=changes)
        runs = [self._scripted(scripted, s, subject, result) for s, result in zip(steps, expected)]
        # Objects of the user's classes cannot pass into or out of a loaded archive.
        if (
            runs
            and runs[0]["outcome"] == "agrees"
            and not any(map(holds_objects, expected[0] or ()))
        ):
            runs[0] = self._scripted(loaded, steps[0], subject, expected[0])
        report(runs=runs)

    def _scripted(
        self, target: Any, step: Step, subject: Subject, expected: Outcome | None
    ) -> dict[str, Any]:
        try:
            result, _ = _perform(target, step, subject)
        except Exception as error:
            text = str(error)
            is_guess = step.call.values is not None or step.training
            if (expected is None and is_guess) or _NO_GPU.search(text.rpartition("<--- HERE")[2]):
                return {"outcome": "unknown"}
            outcome = "refused" if is_guess and _WRONG_ARGUMENT.match(text) else "raises"
            outcome = "broken" if expected is None else outcome
            return {"outcome": outcome, **described(error, self._workspace)}
        if expected is None:
            return {"outcome": "ran"}
        found = difference(expected.result, result)
        return {"outcome": "differs", "reason": found} if found else {"outcome": "agrees"}

    def _reason(self, error: BaseException) -> str:
        return str(described(self._workspace.cause(error), self._workspace)["reason"])


def _steps(calls: list[Call], request: Mapping[str, Any]) -> list[Step]:
    steps = [Step(call, False) for call in calls]
    # Training comes early, since a later call that the script refuses leaves other state.
    trained = [Step(call, True) for call in calls[:2] if request["kind"] == "module"]
    return steps[:2] + trained + steps[2:]


def _perform(target: Any, step: Step, subject: Subject) -> tuple[Frozen, Any]:
    instances.seed()
    args, kwargs = subject.arguments() if subject.arguments else step.call.arguments()
    _set_mode(target, step.training)
    instances.seed(2)
    function = getattr(target, step.call.method) if step.call.method else target
    return frozen(function(*args, **kwargs)), (args, kwargs)


def _set_mode(target: Any, training: bool) -> None:
    # An overridden `train` is lost in scripting, and so must not count in eager mode either.
    for module in target.modules() if isinstance(target, torch.nn.Module) else ():
        module.training = training


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return False
    return not any(map(difference, first, second))


def _require_compiled(target: Any, scripted: Any) -> None:
    """Scripting succeeds on a module of which nothing gets compiled."""
    if isinstance(target, torch.nn.Module):
        if re.match("ignore|unused", marking(target.forward)):
            raise RuntimeError(
                "its `forward` is marked as ignored or unused, so it is not compiled"
            )
        if not has_forward(target) and not any(each.method for each in entries(target)):
            report(empty=True)
            raise RuntimeError("it has no `forward` and exports no method, so nothing is compiled")
