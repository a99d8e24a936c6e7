"""Taking one version of one root through eager mode and the compiler.

The original's trial leaves a record of its calls and their results. The trial of a fixed version
repeats those calls, so that all three ways of running them can be compared.
"""

from __future__ import annotations

import pickle
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, Callable, NamedTuple

import torch

from . import stages
from .checkpoints import RandomWeights
from .choosing import choose
from .comparison import Snapshot, is_informative, results_vary
from .coverage import CoverageRecorder
from .errors import described
from .handling import Handling, handling, handling_change
from .instances import OtherRoot
from .modes import set_mode
from .programs import Workspace
from .serving import report
from .steps import Outcome, Runner, Step, mismatch, repeatable

if TYPE_CHECKING:
    from .messages import Original, TrialRequest


class Record(NamedTuple):
    weights: RandomWeights | None
    steps: list[Step]
    # None for a step that raises, or that does not give the same twice.
    outcomes: list[Outcome | None]
    # None for what is no module.
    handling: Handling | None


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

    steps = repeats.steps if repeats else choice.steps
    try:
        target = fresh()
    except Exception as error:
        if not earlier:
            raise
        report(changed=f"the old checkpoint does not load: {reason(error)}")
        return
    handled = None
    if (keep or earlier) and isinstance(target, torch.nn.Module):
        handled = handling(target, steps[0].call if steps else None)
    results = _eager(Runner(target), steps, reason)
    del target
    if repeats:
        outcomes = [
            _limited(new, old) if old and isinstance(new, Outcome) else None
            for old, new in zip(repeats.outcomes, results)
        ]
    else:
        coverage = CoverageRecorder(workspace.loaded) if keep else None
        outcomes = _repeated(fresh, steps, results, reason, coverage)
        report(ran=coverage.message() if coverage else {})
    if earlier and request["original"]:
        report(changed=_change(earlier, results, handled, request["original"]))
    if keep:
        with open(keep, "wb") as record:
            pickle.dump(Record(weights, steps, outcomes, handled), record)
    errors = (each for each in results if isinstance(each, str))
    report(
        steps=list(map(str, steps)),
        no_input=choice.failure.error if choice.failure else next(errors, None),
        eager_results=sum(map(bool, outcomes)),
        inconclusive=_why_inconclusive(steps, outcomes),
    )
    stages.pass_through(fresh(), steps, outcomes, workspace, request["archive"])


def _eager(
    runner: Runner, steps: list[Step], reason: Callable[[BaseException], str]
) -> list[Outcome | str]:
    """What each step gives, or why it fails."""
    results: list[Outcome | str] = []
    for step in steps:
        try:
            results.append(runner.perform(step))
        except (Exception, SystemExit) as error:
            results.append(reason(error))
    return results


def _repeated(
    fresh: Callable[[], Any],
    steps: list[Step],
    results: list[Outcome | str],
    reason: Callable[[BaseException], str],
    coverage: CoverageRecorder | None,
) -> list[Outcome | None]:
    """What the steps give a second time too. What they run counts if it can be compared."""
    if not steps:
        return []
    with coverage.recording() if coverage else nullcontext():
        runner = Runner(fresh())
    outcomes: list[Outcome | None] = []
    for step, first in zip(steps, results):
        counts = isinstance(first, Outcome) and is_informative(first.result)
        # The script is likely to refuse an unusual call, and a backward pass follows a plain one.
        counts = counts and step.call.purpose != "unusual" and not step.with_gradients
        with coverage.recording() if coverage and counts else nullcontext():
            [second] = _eager(runner, [step], reason)
        if isinstance(first, Outcome) and isinstance(second, Outcome):
            outcomes.append(repeatable(first, second))
        else:
            outcomes.append(None)
    return outcomes


def _limited(new: Outcome, old: Outcome) -> Outcome:
    """Without what the original did not give twice."""
    state = {name: each for name, each in new.state.items() if name in old.state}
    return new._replace(state=state, gradients=new.gradients if old.gradients else {})


def _why_inconclusive(steps: list[Step], outcomes: list[Outcome | None]) -> str | None:
    results: dict[tuple[str, int], list[Snapshot]] = {}
    for step, outcome in zip(steps, outcomes):
        if outcome and is_informative(outcome.result):
            if not step.call.values:
                return None
            results.setdefault((step.call.method, step.seed), []).append(outcome.result)
    if not results:
        return "eager mode gives only empty results or NaN, or not the same twice"
    varies = any(map(results_vary, results.values()))
    return None if varies else "the results did not depend on the inputs that were tried"


def _change(
    earlier: Record, results: list[Outcome | str], handled: Handling | None, original: Original
) -> str | None:
    exact = original["exact"]
    for step, old, new in zip(earlier.steps, earlier.outcomes, results):
        if old is None:
            if isinstance(new, Outcome) and new.changes_state:
                # From here on the two versions start from different states.
                break
        elif step.call.purpose == "unusual" and original["scripts"]:
            # What scripts already is called with the types that the script takes.
            continue
        elif isinstance(new, str):
            return f"eager mode raises for {step}: {new}"
        else:
            found = mismatch(old, new, exact)
            if found:
                return f"the eager {found.aspect} changed for {step}: {found.detail}"
    return earlier.handling and handled and handling_change(earlier.handling, handled, exact)
