"""One line for each diagnostic."""

from tslint.diagnostics import Diagnostic
from tslint.report import Report
from tslint.report.places import Place
from tslint.report.wording import SEVERITY_COLOURS, as_text, bold, printable


def render(report: Report) -> str:
    return as_text(
        f"{Place.of(each.at, project).to_column}: {label(each)}: {printable(each.message)}"
        for each, project in report
    )


def label(diagnostic: Diagnostic) -> str:
    text = f"{diagnostic.severity}[{diagnostic.code} {diagnostic.name}]"
    return bold(text, SEVERITY_COLOURS[diagnostic.severity])
