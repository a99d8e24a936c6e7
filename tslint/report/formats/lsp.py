"""Diagnostics and code actions as the Language Server Protocol has them.

The server sends these same objects. They are plain JSON, so the command need not import pygls.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tslint.diagnostics import Diagnostic, Fix
from tslint.driver.catalogue import UNUSED_IGNORE
from tslint.driver.comments import can_be_silenced, silencing_edits
from tslint.edits import Edit
from tslint.project import Project, SourceError
from tslint.report import Report
from tslint.report.notes import described, with_help
from tslint.report.offers import file_by_file, offers
from tslint.report.wording import as_json
from tslint.spans import Position, Span

Json = dict[str, Any]

_SEVERITIES = {"error": 1, "warning": 2}
_UNNECESSARY = 1
# For each position encoding, its codec and the bytes in one of its units.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def render(report: Report) -> str:
    return as_json(file_by_file(report, lambda here, project: [_file(here, Translator(project))]))


def _file(here: list[Diagnostic], translator: "Translator") -> Json:
    return {
        "uri": translator.uri(here[0].at.path),
        "diagnostics": [translator.diagnostic(each) for each in here],
        "codeActions": [action for each in here for action, _ in translator.actions(each)],
    }


@dataclass(frozen=True)
class Translator:
    """Between tslint's values and the protocol's, for one snapshot of a project."""

    project: Project
    encoding: str = "utf-16"
    # How the client spelled the files that it has open.
    uris: Mapping[Path, str] = field(default_factory=dict)
    # Their versions, for a client that can refuse an edit which was made for another.
    versions: Mapping[Path, int | None] | None = None

    def uri(self, path: Path) -> str:
        return self.uris.get(path) or path.as_uri()

    def diagnostic(self, diagnostic: Diagnostic) -> Json:
        return {
            "range": self.range(diagnostic.at),
            "severity": _SEVERITIES[diagnostic.severity],
            "code": diagnostic.code,
            "source": "tslint",
            "message": with_help(diagnostic),
            "tags": [_UNNECESSARY] if diagnostic.code == UNUSED_IGNORE.code else [],
            "relatedInformation": [
                {
                    "location": {"uri": self.uri(related.at.path), "range": self.range(related.at)},
                    "message": related.message,
                }
                for related in diagnostic.related
            ],
            "data": {"name": diagnostic.name},
        }

    def actions(self, diagnostic: Diagnostic) -> Iterator[tuple[Json, Fix | None]]:
        """A quick-fix for each alternative, and one that silences the diagnostic."""
        usable = [offer for offer in offers(diagnostic, self.project) if _are_text(offer.edits)]
        preferred = next((fix for fix, _ in usable if fix.assumption is None), None)
        for fix, edits in usable:
            title = described(fix) + " (unsafe)" * (fix.assumption is not None)
            yield self._action(title, diagnostic, edits, is_preferred=fix is preferred), fix
        if can_be_silenced(diagnostic):
            source, name = self.project.source(diagnostic.at.path), diagnostic.name
            edits = [Edit(*each) for each in silencing_edits(source, [diagnostic])]
            if _are_text(edits):
                title = f"Ignore `{name}` on this line"
                yield self._action(title, diagnostic, edits, is_preferred=False), None

    def workspace_edit(self, edits: Iterable[Edit]) -> Json:
        changes: dict[Path, list[Json]] = {}
        for at, content in edits:
            changes.setdefault(at.path, []).append({"range": self.range(at), "newText": content})
        if self.versions is None:
            return {"changes": {self.uri(path): listed for path, listed in changes.items()}}
        documents = ({"uri": self.uri(p), "version": self.versions.get(p)} for p in changes)
        pairs = zip(documents, changes.values(), strict=True)
        return {"documentChanges": [{"textDocument": a, "edits": b} for a, b in pairs]}

    def range(self, span: Span) -> Json:
        path, start, end = span
        return {"start": self._position(path, start), "end": self._position(path, end)}

    def position_at(self, path: Path, line: int, character: int) -> Position:
        """The inverse of the positions in `range`."""
        codec, size = _UNITS[self.encoding]
        mark = self._byte_order_mark(path, line + 1)
        units = (mark + self._line(path, line + 1)).encode(codec, "replace")[: character * size]
        return Position(line + 1, len(units.decode(codec, "ignore").removeprefix(mark)) + 1)

    def _action(
        self, title: str, diagnostic: Diagnostic, edits: list[Edit], *, is_preferred: bool
    ) -> Json:
        return {
            "title": title,
            "kind": "quickfix",
            "diagnostics": [self.diagnostic(diagnostic)],
            "isPreferred": is_preferred,
            "edit": self.workspace_edit(edits),
        }

    def _position(self, path: Path, position: Position) -> Json:
        row, column = position
        codec, size = _UNITS[self.encoding]
        before = self._byte_order_mark(path, row) + self._line(path, row)[: column - 1]
        return {"line": row - 1, "character": len(before.encode(codec, "replace")) // size}

    def _line(self, path: Path, row: int) -> str:
        try:
            return self.project.source(path).line(row)
        except SourceError:
            return ""

    def _byte_order_mark(self, path: Path, row: int) -> str:
        """Some editors keep it in the buffer, where it counts, but a source never has it."""
        buffer = self.project.overlay.get(path)
        return "\ufeff" if row == 1 and isinstance(buffer, str) and buffer[:1] == "\ufeff" else ""


def _are_text(edits: Iterable[Edit]) -> bool:
    """A notebook's rows are not those of its file."""
    return all(edit.at.path.suffix != ".ipynb" for edit in edits)
