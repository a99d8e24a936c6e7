"""Results of earlier rounds of fixing, which stand in until the last analysis checks them all.

A result stands while the top-level definitions that it compiled, and those that they name in the
same file, read as they did. What it only took values from may have changed.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tslint.diagnostics import Diagnostic
from tslint.driver.jobs import FileResult, Identity, Job, Wanted, identity
from tslint.intents import anchor
from tslint.project import Project, Source
from tslint.project.project import Overlay
from tslint.project.words import mentions
from tslint.spans import Position, Span

# Parsing would cost too much. A cut through a string does no harm: rows are right all the same.
_CONTINUES = (" ", "\t", "\r", "\n", "#", ")", "]", "}")
_DEFINES = re.compile(r"(?m)^(?:def|class) (\w+)|\A(\w+) *[:=]")
_IMPORT_OR_BLANK = re.compile(r"import |from (?!__future__)|\Z")


class History:
    """For snapshots that differ only in their overlays."""

    def __init__(self) -> None:
        # By the key of a job, the latest first.
        self._results: defaultdict[str, list[tuple[FileResult, _Version]]] = defaultdict(list)
        self._now = _Version({})
        self._left: defaultdict[Job, set[Hashable]] = defaultdict(set)
        self._edits: dict[tuple[Path, str | bytes, str | bytes], _Edit] = {}

    def note_owners(self, by_job: Mapping[Job, FileResult]) -> None:
        """The first job that has a diagnostic works out its repairs."""
        seen: set[Identity] = set()
        for job, found in by_job.items():
            own = {_kind(each) for each in found.diagnostics if identity(each) not in seen}
            self._left[job] = set(map(_kind, found.diagnostics)) - own
            seen.update(map(identity, found.diagnostics))

    def as_last_time(self, wanted: Wanted) -> Wanted:
        """One process of a pool cannot see that another has a diagnostic too, and has it first."""
        return lambda job, found: (d for d in wanted(job, found) if _kind(d) not in self._left[job])

    def note(self, key: str, found: FileResult, project: Project) -> None:
        self._results[key].insert(0, (found, self._version(project)))

    def has(self, key: str) -> bool:
        return key in self._results

    def standing(self, key: str, job: Job, project: Project) -> FileResult | None:
        """The earlier result that the edits since have touched least, with its places moved."""
        now = self._version(project)

        def distance(entry: tuple[FileResult, _Version]) -> tuple[bool, bool]:
            found, edited = entry[0], now.edited_since(entry[1])
            return bool(edited & found.compiled_files), bool(edited & found.dependencies)

        for found, then in sorted(self._results.get(key, ()), key=distance):
            if job.path not in (edited := now.edited_since(then)):
                edits = {p: self._edit(p, then, project) for p in edited & found.compiled_files}
                if not edits:
                    return found
                if not _is_touched(found, edits):
                    return _moved(found, edits)
        return None

    def _version(self, project: Project) -> _Version:
        if self._now.overlay is not project.overlay:
            self._now = _Version(project.overlay)
        return self._now

    def _edit(self, path: Path, then: _Version, project: Project) -> _Edit:
        old = then.overlay[path] if path in then.overlay else project.saved_bytes(path)
        if (key := (path, old, project.contents(path))) not in self._edits:
            before = project.with_overlay({path: old}).source(path)
            self._edits[key] = _Edit(before, project.source(path))
        return self._edits[key]


def _kind(diagnostic: Diagnostic) -> Hashable:
    return diagnostic.at.path, diagnostic.within, diagnostic.code, diagnostic.message


class _Version:
    def __init__(self, overlay: Overlay) -> None:
        self.overlay = overlay
        self.edited_since = cache(self._edited_since)

    def _edited_since(self, other: _Version) -> set[Path]:
        return {path for path, _ in self.overlay.items() ^ other.overlay.items()}


class _Statement(NamedTuple):
    row: int
    text: str
    # What it defines, if that is plain to see.
    name: str | None


class _Edit:
    """What has become of the top-level statements of a file."""

    def __init__(self, before: Source, after: Source) -> None:
        old, new = list(_statements(before)), list(_statements(after))
        self.is_everywhere = _others(old) != _others(new)
        rows = defaultdict(list)
        for each in reversed(new):
            rows[each.text].append(each.row)
        shifts = {each: rows[each.text].pop() - each.row for each in old if rows[each.text]}
        touched = [each for each in old if each not in shifts]
        for name in (each.name for each in touched if each.name):
            users = [each for each in shifts if each.name and mentions(name, each.text)]
            touched += users
            for user in users:
                del shifts[user]
        self.names = {each.name for each in touched}
        self._rows = [each.row for each in old]
        self._shifts = [shifts.get(each) for each in old]

    def shift(self, at: Span) -> int | None:
        """By how many rows a place has moved. None if its statement is touched."""
        return self._shifts[bisect_right(self._rows, at.start.row) - 1]


def _statements(source: Source) -> Iterator[_Statement]:
    lines = source.lines
    starts = [index for index, line in enumerate(lines) if not line.startswith(_CONTINUES)]
    own = (b for a, b in pairwise([0, *starts]) if b and not lines[a].startswith("@"))
    for start, end in pairwise([0, *own, len(lines)]):
        text = "".join(lines[start:end]).rstrip()
        found = _DEFINES.search(text)
        yield _Statement(start + 1, text, found and (found[1] or found[2]))


def _others(statements: list[_Statement]) -> list[str]:
    """Those that may bear on any definition. A fix adds an import only for the code it writes."""
    return [text for _, text, name in statements if not (name or _IMPORT_OR_BLANK.match(text))]


def _is_touched(found: FileResult, edits: dict[Path, _Edit]) -> bool:
    places = [each.at for each in found.diagnostics]
    places += (place.at for each in found.diagnostics for place in each.related)
    intents = (each for d in found.diagnostics for fix in d.fixes for each in fix.intents)
    return (
        any(edit.is_everywhere for edit in edits.values())
        # A name that a fix would add may have been taken meanwhile.
        or any(anchor(each).path in edits for each in intents)
        or any(p in edits and name.partition(".")[0] in edits[p].names for p, name in found.reached)
        or any(at.path in edits and edits[at.path].shift(at) is None for at in places)
    )


def _moved(found: FileResult, edits: dict[Path, _Edit]) -> FileResult:
    def place(at: Span) -> Span:
        rows = edits[at.path].shift(at) or 0 if at.path in edits else 0
        return Span(at.path, *(Position(row + rows, column) for row, column in (at.start, at.end)))

    def diagnostic(old: Diagnostic) -> Diagnostic:
        related = tuple(replace(each, at=place(each.at)) for each in old.related)
        return replace(old, at=place(old.at), related=related)

    return replace(
        found,
        diagnostics=tuple(map(diagnostic, found.diagnostics)),
        unrepaired=frozenset((place(each[0]), *each[1:]) for each in found.unrepaired),
    )
