"""What the targets of a run stand for, and which part of a result belongs to them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tslint.diagnostics import Definition, Diagnostic, Root
from tslint.driver.catalogue import UNREADABLE_FILE
from tslint.driver.jobs import FileResult
from tslint.project import Project, Target, TslintError, absolute
from tslint.spans import Position, Span


@dataclass(frozen=True)
class Scope:
    # The files that are covered whole.
    files: frozenset[Path]
    # What was asked for as `file.py::Name`.
    named: tuple[Definition, ...]
    # A diagnostic for each folder that could not be listed.
    problems: tuple[Diagnostic, ...]

    @classmethod
    def of(cls, project: Project, targets: Sequence[Target]) -> Scope:
        """Raises TslintError for a target that does not exist."""
        files: set[Path] = set()
        named: list[Definition] = []
        problems: list[Diagnostic] = []
        for target in targets:
            path = absolute(target.path)
            require_file(project, Target(path, target.name))
            if os.path.isdir(path):
                listing = project.listing(path)
                files.update(file for file in listing.files if not project.subproject(file.parent))
                problems += (_unlisted(*folder) for folder in listing.unreadable)
            elif project.excludes(path):
                continue
            elif target.name:
                named.append(Definition(path, target.name))
            else:
                files.add(path)
        return cls(frozenset(files), tuple(named), tuple(problems))

    @property
    def paths(self) -> list[Path]:
        return sorted(self.files | {definition.path for definition in self.named}, key=str)

    def part_of(self, found: FileResult, declared_in: Path) -> FileResult:
        """The roots in the targets with all that they reach, and what others reach in them."""
        if declared_in in self.files:
            return found
        asked = {
            root.key
            for root in found.roots
            if any(is_root_for(root, name, declared_in) for name in self.named)
        }
        asked_file = any(declared_in == name.path for name in self.named)
        diagnostics = tuple(
            diagnostic
            for diagnostic in found.diagnostics
            if asked.intersection(diagnostic.roots)
            or self._touches(_paths(diagnostic))
            or (asked_file and not diagnostic.roots)
        )
        reached = self._touches(definition.path for definition in found.reached)
        keys = asked.union(*(diagnostic.roots for diagnostic in diagnostics if self.files))
        roots = tuple(root for root in found.roots if reached or root.key in keys)
        likes = (at for at in found.partial_like_calls if asked or at.path in self.files)
        return replace(
            found,
            roots=roots,
            diagnostics=diagnostics,
            reached=found.reached if roots else frozenset(),
            partial_like_calls=frozenset(likes),
            unresolved=found.unresolved if asked_file else frozenset(),
        )

    def _touches(self, paths: Iterable[Path]) -> bool:
        return not self.files.isdisjoint(paths)


def is_root_for(root: Root, name: Definition, declared_in: Path) -> bool:
    return name in (root.definition, root.builder, (declared_in, root.name)) or (
        root.reason == "named" and declared_in == name.path and root.key.endswith(f"::{name.name}")
    )


def require_file(project: Project, target: Target) -> None:
    path = target.path
    if path not in project.overlay and not os.path.lexists(path):
        raise TslintError(f"There is no file or folder {path}")
    if target.name and os.path.isdir(path):
        raise TslintError(f"`::{target.name}` must follow a file, and {path} is a folder")


def _paths(diagnostic: Diagnostic) -> list[Path]:
    places = [diagnostic.at, diagnostic.within, *(related.at for related in diagnostic.related)]
    return [place.path for place in places if place]


def _unlisted(folder: Path, reason: str) -> Diagnostic:
    at = Span(folder, Position(1, 1), Position(1, 1))
    return UNREADABLE_FILE.diagnostic(f"The folder cannot be read: {reason}", at)
