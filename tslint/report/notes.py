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
    # A safe fix already says what to do.
    if diagnostic.help and not has_safe_fix(diagnostic):
        yield "help: " + "\n".join(map(printable, uncapitalised(diagnostic.help).split("\n")))
    for index, fix in enumerate(diagnostic.fixes):
        kind = "or" if index else "fix"
        label = kind if fix.assumption is None else f"{kind} (unsafe)"
        yield f"{label}: {printable(uncapitalised(described(fix)))}"


def with_help(diagnostic: Diagnostic) -> str:
    """The message, for formats that have no other place for the help."""
    help = diagnostic.help
    return f"{diagnostic.message}\nhelp: {uncapitalised(help)}" if help else diagnostic.message


def has_safe_fix(diagnostic: Diagnostic) -> bool:
    return any(fix.assumption is None for fix in diagnostic.fixes)


def described(fix: Fix) -> str:
    if fix.assumption is None:
        return fix.message
    return f"{fix.message}, assuming {uncapitalised(fix.assumption)}"
