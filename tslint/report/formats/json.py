"""One array, with each fix as edits."""

from tslint.diagnostics import Diagnostic
from tslint.project import Project
from tslint.report import Report
from tslint.report.offers import Offer, file_by_file, offers
from tslint.report.places import Place
from tslint.report.wording import as_json
from tslint.spans import Span


def render(report: Report) -> str:
    entries = file_by_file(report, lambda here, project: [_diagnostic(e, project) for e in here])
    return as_json(entries)


def _diagnostic(diagnostic: Diagnostic, project: Project) -> dict[str, object]:
    fixes = [_fix(offer, project) for offer in offers(diagnostic, project)]
    return {
        "code": diagnostic.code,
        "name": diagnostic.name,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        **_place(diagnostic.at, project),
        "help": diagnostic.help,
        "related": [
            {"message": related.message, **_place(related.at, project)}
            for related in diagnostic.related
        ],
        "fix": fixes[0] if fixes else None,
        "alternatives": fixes[1:],
    }


def _fix(offer: Offer, project: Project) -> dict[str, object]:
    return {
        "message": offer.fix.message,
        "applicability": offer.fix.applicability,
        "assumption": offer.fix.assumption,
        "edits": [{**_place(at, project), "content": content} for at, content in offer.edits],
    }


def _place(span: Span, project: Project) -> dict[str, object]:
    filename, cell, start, end = Place.of(span, project)
    return {
        "filename": filename,
        **({} if cell is None else {"cell": cell}),
        "location": start._asdict(),
        "end_location": end._asdict(),
    }
