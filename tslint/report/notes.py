"""What is said about a diagnostic besides its message."""

from collections.abc import Iterator

from tslint.diagnostics import Diagnostic, Fix
from tslint.project import Project
from tslint.report.places import Place
from tslint.report.wording import printable, uncapitalised


def notes(diagnostic: Diagnostic, project: Project) -> Iterator[str]:
    """Printable, though one may have several lines."""
    for related in diagnostic.related:
        message = printable(uncapitalised(related.message))
        yield f"{message} at {Place.of(related.at, project).to_row}"
    if help := _help(diagnostic):
        yield "help: " + "\n".join(map(printable, help.split("\n")))
    for index, fix in enumerate(diagnostic.fixes):
        kind = "or" if index else "fix"
        label = kind if fix.assumption is None else f"{kind} (unsafe)"
        yield f"{label}: {printable(uncapitalised(described(fix)))}"


def with_help(diagnostic: Diagnostic) -> str:
    """The message, for formats that have no other place for the help."""
    help = _help(diagnostic)
    return f"{diagnostic.message}\nhelp: {help}" if help else diagnostic.message


def has_safe_fix(diagnostic: Diagnostic) -> bool:
    return any(fix.assumption is None for fix in diagnostic.fixes)


def described(fix: Fix) -> str:
    if fix.assumption is None:
        return fix.message
    return f"{fix.message}, assuming {uncapitalised(fix.assumption)}"


def _help(diagnostic: Diagnostic) -> str:
    """A safe fix already says what to do."""
    return "" if has_safe_fix(diagnostic) else uncapitalised(diagnostic.help or "")
