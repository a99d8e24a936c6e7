"""What `fix` mended and on what evidence, what it held back, and what is the user's to decide."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from click import style

from tslint.diagnostics import Diagnostic
from tslint.project import Project
from tslint.report.notes import described
from tslint.report.places import Place
from tslint.report.summary import coverage, roots_by_name, tally
from tslint.report.wording import bold, counted, printable, uncapitalised
from tslint.verify.fix_loop import Applied, FixOutcome, Level, Rejected, RootState

# From the strongest to the weakest.
MEANINGS: dict[Level, str] = {
    "equivalent": "scripts, saves, loads, and agrees with the original in eager mode",
    "compiled": "scripts, saves and loads",
    "isolated": "the edited part compiles alone, and did not before",
    "unverified": "not checked by the compiler",
}
# What is said of one root and of several, what with `--diff`, and in which colour.
_STATES: dict[RootState, tuple[tuple[str, str], str, str]] = {
    "scripts": (("scripts", "script"), "would script", "green"),
    "differs": (
        ("scripts, but differs from eager mode", "script, but differ from eager mode"),
        "would script, but differ from eager mode",
        "yellow",
    ),
    "fails": (("does not script yet", "do not script yet"), "would not script yet", "red"),
}


def fix_summary(outcome: FixOutcome, project: Project, *, written: bool) -> Iterator[str]:
    """`project` holds the fixed texts."""
    yield from _states(outcome, written)
    yield from coverage(outcome.remaining, project)
    if outcome.applied:
        problems, files = (
            counted(len(outcome.applied), "problem"),
            counted(len(outcome.texts), "file"),
        )
        torch = f", checked with torch {outcome.toolchain.torch}" if outcome.toolchain else ""
        yield bold(f"{'Fixed' if written else 'Would fix'} {problems}") + f" in {files}{torch}:"
        yield from _applied(outcome.applied, project)
    if outcome.rejected:
        count = len(outcome.rejected)
        yield bold(f"{count:,} {'fix was' if count == 1 else 'fixes were'} not written:", "red")
        yield from _rejected(outcome.rejected, project)
    if outcome.needs_unsafe:
        yield f"{bold('With `--unsafe-fixes`', 'yellow')}, tslint would also try:"
        for diagnostic in outcome.needs_unsafe:
            fix = next(fix for fix in diagnostic.fixes if fix.assumption)
            yield f"  {_entry(diagnostic, described(fix), project)}"
    left = outcome.remaining.diagnostics
    if undecided := [diagnostic for diagnostic in left if not diagnostic.fixes]:
        yield bold("Left for you to decide:")
        yield from _by_cause(undecided, project)
    if left:
        yield f"{tally(left)} {'would be ' if outcome.applied and not written else ''}left."
    elif outcome.remaining.roots and not outcome.remaining.crashes:
        after = "No problems left." if written else "No problems would be left."
        yield bold(after if outcome.applied else "Nothing to fix.", "green")
    failing = (root for root in outcome.remaining.roots if outcome.states[root.key] == "fails")
    if undecided and any(root.kind == "module" for root in failing):
        yield "To get an archive without editing the source, try `tslint export`."


def _states(outcome: FixOutcome, written: bool) -> Iterator[str]:
    """Whether the models script. Nothing is said of those for which that is not known."""
    for state, (present, future, colour) in _STATES.items():
        roots = [root for root in outcome.remaining.roots if outcome.states[root.key] == state]
        if roots:
            who = f"`{printable(roots[0].name)}`" if len(roots) == 1 else roots_by_name(roots)
            verb = present[len(roots) > 1] if written or not outcome.applied else future
            yield bold(f"{who} {verb}.", colour)


def _by_cause(diagnostics: Sequence[Diagnostic], project: Project) -> Iterator[str]:
    """Errors come first, and then the rules with the most findings."""
    by_rule: dict[tuple[str, str], list[Diagnostic]] = defaultdict(list)
    for each in diagnostics:
        by_rule[each.severity, each.name].append(each)
    for (severity, name), found in sorted(by_rule.items(), key=lambda e: (e[0][0], -len(e[1]))):
        yield f"  {name}: {counted(len(found), severity)}"
        places: dict[str, list[str]] = defaultdict(list)
        for each in found:
            places[each.message].append(Place.of(each.at, project).to_row)
        for message, rows in places.items():
            yield f"    {', '.join(dict.fromkeys(rows))} {printable(uncapitalised(message))}"


def _applied(applied: Sequence[Applied], project: Project) -> Iterator[str]:
    def order(each: Applied) -> tuple[object, ...]:
        level, limit = each.evidence
        return list(MEANINGS).index(level), limit or "", each.diagnostic.at

    for level, found in groupby(sorted(applied, key=order), lambda each: each.evidence.level):
        name = style(level, fg="green" if level == "equivalent" else "yellow")
        yield f"  {name}: {MEANINGS[level]}"
        for limit, group in groupby(found, lambda each: each.evidence.limit):
            if limit:
                yield style(f"  (no higher, as {printable(uncapitalised(limit))})", dim=True)
            for each in group:
                yield f"    {_entry(each.diagnostic, described(each.fix), project)}"


def _rejected(rejected: Sequence[Rejected], project: Project) -> Iterator[str]:
    ordered = sorted(rejected, key=lambda each: (each.refusal, each.diagnostic.at))
    for (kind, reason), group in groupby(ordered, lambda each: each.refusal):
        yield f"  {style(kind, fg='red')}: {printable(reason)}"
        for each in group:
            yield f"    {_entry(each.diagnostic, each.fix.message, project)}"


def _entry(diagnostic: Diagnostic, text: str, project: Project) -> str:
    place = Place.of(diagnostic.at, project).to_row
    return f"{place} {style(f'[{diagnostic.name}]', dim=True)} {printable(uncapitalised(text))}"
