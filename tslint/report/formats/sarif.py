"""SARIF 2.1.0, for code scanning services."""

import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from tslint import __version__
from tslint.diagnostics import Diagnostic
from tslint.driver import find_rule
from tslint.project import Project
from tslint.report import Report
from tslint.report.notes import described, with_help
from tslint.report.offers import Offer, file_by_file, offers
from tslint.report.pages import first_paragraph, first_sentence, page
from tslint.report.places import Place, workspace
from tslint.report.wording import as_json
from tslint.spans import Position, Span

_BASE = "%SRCROOT%"
# GitHub takes no more characters than this.
_MOST_DESCRIPTION = 1024
_Object = dict[str, object]


def render(report: Report) -> str:
    rules = sorted({(each.code, each.name) for each, _ in report})
    driver = {"name": "tslint", "version": __version__, "rules": [_rule(*rule) for rule in rules]}
    entries = file_by_file(report, lambda here, project: [_result(e, project) for e in here])
    results = [
        {
            "ruleIndex": rules.index((each.code, each.name)),
            **entry,
            "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        }
        for (each, _), entry, fingerprint in zip(
            report, entries, _fingerprints(report), strict=True
        )
    ]
    run = {
        "tool": {"driver": driver},
        "originalUriBaseIds": {_BASE: {"uri": workspace().as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return as_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _rule(code: str, name: str) -> _Object:
    severity = find_rule(name).severity
    return {
        "id": code,
        "name": name,
        "shortDescription": {"text": first_sentence(name)},
        "fullDescription": {"text": textwrap.shorten(first_paragraph(name), _MOST_DESCRIPTION)},
        "help": {"text": page(name), "markdown": page(name)},
        "defaultConfiguration": {"level": severity},
        "properties": {"problem.severity": severity, "tags": ["correctness"]},
    }


def _fingerprints(report: Report) -> Iterator[str]:
    """They follow a finding when its line moves or is indented, or its message is reworded."""
    seen: Counter[str] = Counter()
    for diagnostic, project in report:
        path, start, _ = diagnostic.at
        line = project.source(path).line(start.row) if project.text(path) else ""
        within = diagnostic.within and diagnostic.within.name
        identity = diagnostic.code, _artifact(path)["uri"], within, "".join(line.split())
        digest = sha256(ascii(identity).encode()).hexdigest()[:16]
        seen[digest] += 1
        yield f"{digest}:{seen[digest]}"


def _result(diagnostic: Diagnostic, project: Project) -> _Object:
    return {
        "ruleId": diagnostic.code,
        "level": diagnostic.severity,
        "message": _message(with_help(diagnostic)),
        "locations": [_location(diagnostic.at, project)],
        "relatedLocations": [
            {"id": index, "message": _message(related.message), **_location(related.at, project)}
            for index, related in enumerate(diagnostic.related, 1)
        ],
        "fixes": [
            _fix(offer)
            for offer in offers(diagnostic, project)
            if all(edit.at.path.suffix != ".ipynb" for edit in offer.edits)
        ],
    }


def _fix(offer: Offer) -> _Object:
    changes = [
        {
            "artifactLocation": _artifact(path),
            "replacements": [
                {"deletedRegion": _region(at), "insertedContent": {"text": content}}
                for at, content in edits
            ],
        }
        for path, edits in groupby(offer.edits, lambda edit: edit.at.path)
    ]
    return {
        "description": _message(described(offer.fix)),
        "artifactChanges": changes,
        "properties": {"applicability": offer.fix.applicability},
    }


def _location(span: Span, project: Project) -> _Object:
    place = Place.of(span, project)
    artifact = {"artifactLocation": _artifact(span.path)}
    if place.cell is None:
        return {"physicalLocation": {**artifact, "region": _region(span)}}
    # A region would count the lines of the notebook's JSON.
    first = Span(span.path, Position(1, 1), Position(1, 2))
    return {
        "physicalLocation": {**artifact, "region": _region(first)},
        "logicalLocations": [{"name": f"cell {place.cell}, line {place.start.row}"}],
    }


def _artifact(path: Path) -> _Object:
    if not path.is_relative_to(workspace()):
        return {"uri": path.as_uri()}
    return {"uri": quote(os.fsencode(path.relative_to(workspace()).as_posix())), "uriBaseId": _BASE}


def _region(span: Span) -> _Object:
    keys = ("startLine", "startColumn", "endLine", "endColumn")
    return dict(zip(keys, (*span.start, *span.end), strict=True))


def _message(text: str) -> _Object:
    """SARIF takes `{0}` for a placeholder, and `layers[i](x)` for a link."""
    text = re.sub(r"\[([^][]*)\](?=\()", r"\\[\1\\]", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}
