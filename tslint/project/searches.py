"""Asking which files use a word, for a fix that must know all of its uses."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from tslint.project.words import mentions

if TYPE_CHECKING:
    from tslint.project.project import Project

# Characters in the other files that use one word. Reading more would cost seconds for one fix.
MAX_SEARCHED = 1_000_000


class Found(NamedTuple):
    # The other files that spell the word.
    users: list[Path]
    # For a name, the files from which it can be imported, its own included.
    carriers: frozenset[Path]


class Search(NamedTuple):
    word: str
    path: Path
    # A top-level name of the file, as far as imports lead; an attribute of its objects, as far as
    # they may be passed; or the mere word, in any file, even one that the settings exclude.
    kind: Literal["name", "attribute", "word"] = "name"

    def run(self, project: Project) -> Found | None:
        users, carriers, size = [], [], 0
        for file, spells in self._files(project):
            carriers.append(file)
            if spells and file != self.path:
                users.append(file)
                size += len(project.text(file))
                if size > MAX_SEARCHED:
                    return None
        return Found(sorted(users, key=str), frozenset(carriers if self.kind == "name" else ()))

    def _files(self, project: Project) -> Iterator[tuple[Path, bool]]:
        word, path, kind = self
        if kind == "name":
            yield from project.graph.carriers(word, path)
        elif kind == "attribute":
            yield from ((file, True) for file in project.graph.attribute_users(word, path))
        else:
            yield from ((file, True) for file in project.graph.files_with(word))
            yield from ((file, mentions(word, project.text(file))) for file in project.left_out)
