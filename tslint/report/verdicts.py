"""The table of roots against the stages of `verify`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from click import style

from tslint.project import Project
from tslint.report.places import Place, filename
from tslint.report.summary import roots_by_name
from tslint.report.wording import aligned, bold, counted, printable
from tslint.verify import STAGES, Verdict, VerifyOutcome

_CELLS = {"passed": style("ok", fg="green"), "failed": bold("FAILED", "red"), "skipped": "-"}


def verdict_table(outcome: VerifyOutcome, project: Project) -> Iterator[str]:
    if not outcome.verdicts:
        return
    rows = [
        [
            printable(verdict.name),
            place,
            *(_CELLS[each.status] for each in verdict.columns.values()),
        ]
        for verdict, place in zip(outcome.verdicts, _places(outcome.verdicts, project), strict=True)
    ]
    titles = ("root", "at", *outcome.verdicts[0].columns)
    header, *lines = aligned([[bold(title) for title in titles], *rows])
    yield header
    for line, verdict in zip(lines, outcome.verdicts, strict=True):
        yield line
        yield from (style(f"  {printable(detail)}", dim=True) for detail in details(verdict))


def _places(verdicts: Sequence[Verdict], project: Project) -> Iterator[str]:
    """Each with its column, if only that tells it from another."""
    distinct = {(each.name, each.root.at) for each in verdicts}
    on_row = Counter((name, at.path, at.start.row) for name, at in distinct)
    for verdict in verdicts:
        at = verdict.root.at
        place = Place.of(at, project)
        yield place.to_column if on_row[verdict.name, at.path, at.start.row] > 1 else place.to_row


def details(verdict: Verdict) -> Iterator[str]:
    if verdict.instance:
        yield verdict.instance
    if verdict.inputs:
        first, *others = verdict.inputs
        more = f" and {counted(len(others), 'other call')}" if others else ""
        yield f"called with ({first}){more}"
    # The first stage that did not pass explains those after it.
    if stage := next((s for s in STAGES if verdict.stages[s].status != "passed"), None):
        status, reason = verdict.stages[stage]
        yield f"{stage} {status}: {reason}" if reason else f"{stage} {status}"
    if verdict.unchanged and verdict.unchanged.reason:
        yield "unchanged {}: {}".format(*verdict.unchanged)
    yield from verdict.notes


def verify_summary(outcome: VerifyOutcome) -> Iterator[str]:
    verdicts = outcome.verdicts
    if not verdicts or not outcome.toolchain:
        advice = "there is no root. Name one as `file.py::Name`."
        yield f"{bold('Nothing was verified:', 'yellow')} {advice}"
        return
    python, torch = outcome.toolchain
    roots = roots_by_name([verdict.root for verdict in verdicts])
    yield f"Verified {roots} with torch {torch} ({printable(filename(python))})."
    results = [result(verdict) for verdict in verdicts]
    colour = "green" if set(results) == {"passed"} else None
    parts = (f"{counted(results.count(kind), 'root')} {kind}" for kind in dict.fromkeys(results))
    yield bold(f"{', '.join(parts)}.", colour)


def result(verdict: Verdict) -> str:
    """The end of a sentence that starts with the root's name."""
    if verdict.failed:
        return "failed"
    if not verdict.reached_compiler:
        return "did not reach the compiler"
    if all(stage.status == "passed" for stage in verdict.columns.values()):
        return "passed"
    return "compiled, with no comparison of outputs"
