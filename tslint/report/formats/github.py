"""Workflow commands, which GitHub Actions shows as annotations."""

from tslint.diagnostics import Diagnostic
from tslint.project import Project
from tslint.report import Report
from tslint.report.notes import notes
from tslint.report.places import Place, workspace
from tslint.report.wording import as_text, printable

_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    return "".join(f"::{_annotation(diagnostic, project)}" for diagnostic, project in report)


def _annotation(diagnostic: Diagnostic, project: Project) -> str:
    place = Place.of(diagnostic.at, project)
    path, repository = diagnostic.at.path, workspace()
    properties: dict[str, object] = {
        "title": f"tslint ({diagnostic.code} {diagnostic.name})",
        "file": (
            path.relative_to(repository) if path.is_relative_to(repository) else path
        ).as_posix(),
    }
    # A cell's rows are not the file's, and GitHub takes columns only for a single line.
    if place.cell is None:
        properties |= {"line": place.start.row, "endLine": place.end.row}
        if place.start.row == place.end.row:
            properties |= {"col": place.start.column, "endColumn": place.end.column}
    listed = ",".join(f"{k}={str(v).translate(_IN_PROPERTIES)}" for k, v in properties.items())
    lines = (f"{place.to_column}: {diagnostic.message}", *notes(diagnostic, project))
    message = "\n".join(lines).translate(_IN_MESSAGES)
    return as_text([printable(f"{diagnostic.severity} {listed}::{message}")])
