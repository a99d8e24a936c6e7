"""The table of roots against the stages of `verify`."""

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
            _where(verdict, outcome.verdicts, project),
            *(_CELLS[verdict.stages[stage].status] for stage in STAGES),
        ]
        for verdict in outcome.verdicts
    ]
    header, *lines = aligned([[bold(title) for title in ("root", "at", *STAGES)], *rows])
    yield header
    for line, verdict in zip(lines, outcome.verdicts, strict=True):
        yield line
        yield from (style(f"  {printable(detail)}", dim=True) for detail in details(verdict))


def _where(verdict: Verdict, every: Sequence[Verdict], project: Project) -> str:
    """With the column, if only that tells it from another."""
    at = verdict.root.at
    namesakes = (each.root.at for each in every if each.name == verdict.name)
    shares_row = any(
        other != at and (other.path, other.start.row) == (at.path, at.start.row)
        for other in namesakes
    )
    place = Place.of(at, project)
    return place.to_column if shares_row else place.to_row


def details(verdict: Verdict) -> Iterator[str]:
    if verdict.instance:
        yield verdict.instance
    if verdict.inputs:
        first, *others = verdict.inputs
        more = f" and {counted(len(others), 'other input')}" if others else ""
        yield f"called with ({first}){more}"
    # The first stage that did not pass explains those after it.
    if stage := next((s for s in STAGES if verdict.stages[s].status != "passed"), None):
        status, reason = verdict.stages[stage]
        yield f"{stage} {status}: {reason}" if reason else f"{stage} {status}"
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
    if all(stage.status == "passed" for stage in verdict.stages.values()):
        return "passed"
    return "compiled, with no comparison of outputs"
