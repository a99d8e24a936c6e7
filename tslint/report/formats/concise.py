"""One line for each diagnostic."""

from collections.abc import Sequence

from tslint.diagnostics import Diagnostic
from tslint.project import Project
from tslint.report.places import Place
from tslint.report.wording import SEVERITY_COLOURS, as_text, bold, printable


def render(diagnostics: Sequence[Diagnostic], project: Project) -> str:
    return as_text(
        f"{Place.of(each.at, project).to_column}: {label(each)}: {printable(each.message)}"
        for each in diagnostics
    )


def label(diagnostic: Diagnostic) -> str:
    text = f"{diagnostic.severity}[{diagnostic.code} {diagnostic.name}]"
    return bold(text, SEVERITY_COLOURS[diagnostic.severity])
