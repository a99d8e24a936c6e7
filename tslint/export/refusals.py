"""Why there is no archive, as a finding on the user's line."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tslint.diagnostics import Diagnostic, Related
from tslint.driver.catalogue import EXPORT_REFUSED
from tslint.export.messages import Failure, Place, Report
from tslint.project import Project, SourceError, Target, absolute
from tslint.spans import Position, Span
from tslint.verify.loading import Loaded
from tslint.verify.roots import line_span

_PACKAGE = Path(__file__).parents[1]
_MOST_CALLERS = 6
_GENERATED_FILE = "tslint_generated"


def of(loaded: Loaded) -> Failure | None:
    """The verdict of the `runtime` interpreter."""
    if not loaded.fault:
        return None
    message = f"the runtime's torch {loaded.toolchain.torch} {loaded.fault}"
    return Failure(message=message, help=loaded.advice, places=[])


def diagnostic(
    name: str, failure: Failure, report: Report, example: Target, project: Project
) -> Diagnostic:
    """At the innermost line of the project's own that is involved, else at the example."""
    places = (_original(each, report.get("source", "")) for each in failure["places"])
    spans = [span for place in places if (span := _span(place, project))]
    definition = report.get("definition")
    method = _span(definition, project) if definition else None
    involved = spans or ([method] if method else [])
    own = [each for each in involved if project.owns(each.path)]
    origin = _definition(example, project)
    at, *callers = dict.fromkeys(own or [origin])
    related = [Related("reached from here", each) for each in callers[:_MOST_CALLERS]]
    if spans and not project.owns(spans[0].path):
        related.insert(0, Related("it happens in installed code", spans[0]))
    if all(each.path != origin.path for each in (at, *callers)):
        related.append(Related(f"exported by `{example.name}`", origin))
    message = f"`{name}` was not exported: {failure['message']}"
    return replace(EXPORT_REFUSED.diagnostic(message, at, failure["help"]), related=tuple(related))


def _original(place: Place, source: str) -> Place:
    """A line of generated code stands for the line that the comment above it names."""
    if os.path.basename(place[0]).startswith(_GENERATED_FILE):
        above = "\n".join(source.split("\n")[: place[1]])
        for path, row in re.findall(r"(?m)^ *# (.+?):(\d+): ", above)[-1:]:
            return path, int(row)
    return place


def _span(place: Place, project: Project) -> Span | None:
    """None for generated code, and for tslint's own."""
    path = absolute(place[0])
    if not os.path.isfile(path) or path.is_relative_to(_PACKAGE):
        return None
    try:
        return line_span(project, path, place[1])
    except SourceError:
        return None


def _definition(example: Target, project: Project) -> Span:
    """By its text, since the file may be one that does not parse."""
    name = re.escape((example.name or "").rpartition(".")[2])
    for row, line in enumerate(project.text(example.path).split("\n"), 1):
        if found := re.match(rf"\s*def\s+({name})\b", line):
            start, end = (Position(row, column + 1) for column in found.span(1))
            return Span(example.path, start, end)
    return Span(example.path, Position(1, 1), Position(1, 1))
