"""Taking one version of one root through eager mode and the compiler.

The original's trial leaves a record of its calls and their results. The trial of a fixed version
repeats those calls, so that all three ways of running them can be compared.
"""

from __future__ import annotations

import pickle
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, Callable, NamedTuple

from . import stages
from .checkpoints import RandomWeights
from .choosing import choose
from .comparison import difference, is_informative
from .coverage import CoverageRecorder
from .errors import described
from .instances import OtherRoot
from .programs import Workspace
from .serving import report
from .steps import Outcome, Step, perform, set_mode, steps_for

if TYPE_CHECKING:
    from .messages import Original, TrialRequest


class Record(NamedTuple):
    weights: RandomWeights | None
    steps: list[Step]
    # None for a step that raises, or that does not give the same twice.
    outcomes: list[Outcome | None]


def run(workspace: Workspace, request: TrialRequest) -> None:
    def reason(error: BaseException) -> str:
        return str(described(workspace.cause(error), workspace)["reason"])

    earlier: Record | None = None
    if request["original"]:
        with open(request["original"]["record"], "rb") as file:
            earlier = pickle.load(file)
    keep = request["keep"]
    repeats = earlier if earlier and any(earlier.outcomes) else None
    report(doing="build")
    try:
        choice = choose(workspace, request, with_calls=request["with_calls"] and not repeats)
    except OtherRoot as other:
        report(other_root=True, configurations=other.args[0])
        return
    # Keyed without the message, which may hold an address or the name of a scratch folder.
    failures = {f"{sorted(names)} {type(each)}": reason(each) for names, each in workspace.failures}
    report(failed_statements=failures)
    if choice is None:
        return
    report(doing="eager", files=list(workspace.loaded))
    weights = earlier.weights if earlier else choice.weights
    checkpoint = weights and weights.checkpoint()

    def fresh() -> Any:
        target = choice.builder.build()
        if checkpoint is not None:
            target.load_state_dict(checkpoint)
        set_mode(target, False)
        return target

    steps = repeats.steps if repeats else steps_for(choice.calls, choice.is_module)
    try:
        results = _eager(fresh(), steps, reason)
    except Exception as error:
        if not earlier:
            raise
        report(changed=f"the old checkpoint does not load: {reason(error)}")
        return
    if repeats and request["original"]:
        report(changed=_change(repeats, results, request["original"]))
        known = list(map(bool, repeats.outcomes))
    else:
        coverage = CoverageRecorder(workspace.loaded) if keep else None
        known = list(map(_same, results, _again(fresh, steps, results, reason, coverage)))
        report(ran=coverage.message() if coverage else {})
    outcomes = [new if ok and not isinstance(new, str) else None for new, ok in zip(results, known)]
    if keep:
        with open(keep, "wb") as record:
            pickle.dump(Record(weights, steps, outcomes), record)
    report(
        steps=list(map(str, steps)),
        compared=any(each and is_informative(each.result) for each in outcomes),
        no_input=choice.error or next((each for each in results if isinstance(each, str)), None),
    )
    stages.pass_through(fresh(), steps, outcomes, workspace)


def _eager(
    target: Any, steps: list[Step], reason: Callable[[BaseException], str]
) -> list[Outcome | str]:
    """What each step gives, or why it fails."""
    results: list[Outcome | str] = []
    for step in steps:
        try:
            results.append(perform(target, step))
        except (Exception, SystemExit) as error:
            results.append(reason(error))
    return results


def _again(
    fresh: Callable[[], Any],
    steps: list[Step],
    results: list[Outcome | str],
    reason: Callable[[BaseException], str],
    coverage: CoverageRecorder | None,
) -> list[Outcome | str]:
    """The steps once more. What they run counts only if their results can be compared."""
    if not steps:
        return []
    with coverage.recording() if coverage else nullcontext():
        target = fresh()
    repeated: list[Outcome | str] = []
    for step, first in zip(steps, results):
        counts = not isinstance(first, str) and is_informative(first.result)
        # The script is likely to refuse an unusual call.
        counts = counts and not step.call.unusual
        with coverage.recording() if coverage and counts else nullcontext():
            repeated += _eager(target, [step], reason)
    return repeated


def _change(earlier: Record, results: list[Outcome | str], original: Original) -> str | None:
    for step, old, new in zip(earlier.steps, earlier.outcomes, results):
        # What scripts already is called with the types that the script takes.
        if old is None or (step.call.unusual and original["scripts"]):
            continue
        if isinstance(new, str):
            return f"eager mode raises for {step}: {new}"
        for what, before, after in zip(Outcome._fields, old, new):
            found = difference(before, after, original["exact"])
            if found:
                return f"the eager {what} changed for {step}: {found}"
    return None


def _same(first: Outcome | str, second: Outcome | str) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return False
    return not any(map(difference, first, second))
