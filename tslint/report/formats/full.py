"""Each diagnostic with its source, its related places and what to do."""

from collections.abc import Iterator

from tslint.diagnostics import Diagnostic
from tslint.project import Project
from tslint.report import Report
from tslint.report.formats.concise import label
from tslint.report.notes import notes
from tslint.report.places import Place
from tslint.report.wording import SEVERITY_COLOURS, as_text, bold, printable, width

_MOST_ROWS = 4
# How much of a very long line is shown before the span, and from its start on.
_MOST_BEFORE, _MOST_AFTER = 120, 160


def render(report: Report) -> str:
    return as_text(line for each, project in report for line in (*_lines(each, project), ""))


def _lines(diagnostic: Diagnostic, project: Project) -> Iterator[str]:
    place = Place.of(diagnostic.at, project)
    margin = " " * len(str(min(place.end.row, place.start.row + _MOST_ROWS - 1)))
    yield f"{label(diagnostic)}: {bold(printable(diagnostic.message))}"
    yield f"{margin}{_frame('-->')} {place.to_column}"
    if project.text(diagnostic.at.path):
        yield f"{margin} {_frame('|')}"
        yield from _excerpt(diagnostic, place.start.row, margin, project)
    for note in notes(diagnostic, project):
        yield f"{margin} {_frame('=')} " + note.replace("\n", f"\n{margin} {_frame('|')} ")


def _excerpt(diagnostic: Diagnostic, first: int, margin: str, project: Project) -> Iterator[str]:
    """`first` is the number to show for the first row, which differs in a notebook."""
    path, start, end = diagnostic.at
    source, colour = project.source(path), SEVERITY_COLOURS[diagnostic.severity]
    rows = range(start.row, end.row + 1)
    for number, row in enumerate(rows[:_MOST_ROWS], first):
        line = source.line(row)
        left = start.column - 1 if row == start.row else len(line) - len(line.lstrip())
        right = end.column - 1 if row == end.row else len(line)
        before, marked, after = _pieces(line, left, right)
        yield f"{_frame(f'{number:{len(margin)}} |')} {before}{marked}{after}".rstrip()
        if marked or row == start.row:
            carets = bold("^" * max(width(marked), 1), colour)
            yield f"{margin} {_frame('|')} {' ' * width(before)}{carets}"
    if len(rows) > _MOST_ROWS:
        yield f"{margin} {_frame('|')} ..."


def _pieces(line: str, left: int, right: int) -> list[str]:
    first, last = max(left - _MOST_BEFORE, 0), left + _MOST_AFTER
    pieces = (
        "..." * (first > 0) + line[first:left],
        line[left : min(right, last)],
        line[right:last] + "..." * (last < len(line)),
    )
    return [printable(piece.replace("\t", "    ")) for piece in pieces]


def _frame(text: str) -> str:
    return bold(text, "blue")
