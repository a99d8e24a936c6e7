"""Asking which files use a word, for a fix that must know all of its uses."""

from pathlib import Path
from typing import NamedTuple

from tslint.project.graph import ImportGraph

# Characters in the other files that use one word. Reading more would cost seconds for one fix.
MAX_SEARCHED = 1_000_000


class Found(NamedTuple):
    # The other files that spell the word.
    users: list[Path]
    # The files from which a top-level name can be imported, its own included.
    carriers: frozenset[Path]


class Search(NamedTuple):
    """For a top-level name of a file, or for an attribute of the objects of its classes."""

    word: str
    path: Path
    is_attribute: bool = False

    def run(self, graph: ImportGraph) -> Found | None:
        files = (
            ((file, True) for file in graph.attribute_users(self.word, self.path))
            if self.is_attribute
            else graph.carriers(self.word, self.path)
        )
        users, carriers, size = [], [], 0
        for file, spells in files:
            carriers.append(file)
            if spells and file != self.path:
                users.append(file)
                size += len(graph.texts[file])
                if size > MAX_SEARCHED:
                    return None
        return Found(sorted(users, key=str), frozenset(() if self.is_attribute else carriers))
