"""Asking which files may use a word, by their text, for a fix that must know all of its uses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from tslint.project.words import may_change_attribute, may_quote, mentions

if TYPE_CHECKING:
    from tslint.project.project import Project

# Characters in the other files that use one word. Reading more would cost seconds for one fix.
MAX_SEARCHED = 1_000_000

Kind = Literal[
    # A top-level name of the file, as far as imports lead.
    "name",
    # In any file, even one that the settings exclude: the mere word, or a change of that attribute.
    "word",
    "change",
    # The others are sought as far as the file's objects may be passed.
    "attribute",
    "string",
    "mention",
    # These have no word.
    "computed-write",
    "computed-read",
    "pickle",
    "computed-bases",
    "stray-self",
    "tracer",
    "transform",
]

# Each starts with a literal, which lets the search run at the speed of `str.find`.
_SIGNS = {
    "computed-write": (
        r"attr(?:(?<=setattr)|(?<=delattr))(?:__)?\((?!\s*[\w.]+,\s*[\"']\w+[\"']\s*[,)])",
        r"__dict__(?:\s*\|?=[^=]|\.(?:update|setdefault|pop|clear)|\[.*\]\s*=[^=])",
        r"vars\(.*\)(?:\.(?:update|setdefault|pop)|\[.*\]\s*=[^=])",
        r"globals\(\)(?:\.(?:update|setdefault|pop)|\[.*\]\s*=[^=])",
        r"patch\.object\((?!\s*[\w.]+,\s*[\"'])",
    ),
    "computed-read": (
        r"attr(?:(?<=getattr)|(?<=hasattr))(?:__|ibute__)?\((?!\s*[\w.]+,\s*[\"']\w+[\"']\s*[,)])",
        r"attrgetter\(",
        r"methodcaller\(",
        r"__dict__",
        r"vars\(",
        r"globals\(\)",
    ),
    "computed-bases": (r"type\((?<!\wtype\().*,\s*\(.*,", r"class (?<=[ \t]class )\w+\(.*,"),
    "stray-self": (
        r"\ndef \w+\(self\b",
        r"class (?<=[ \t]class )\w+\([a-z_]+[,)]",
        r"class \w+\([^()\n]*[(\[]",
    ),
    "tracer": (r"trace(?<!set_trace)(?:_module)?\b", r"onnx", r"torch\.(?:export|compile)\b"),
    "transform": (r"torch(?:\.| import .*\b)func\b", r"functorch", r"vmap\b"),
    "pickle": (r"torch\.save\(", r"weights_only", r"pickle\b", r"dill\b", r"joblib\b"),
}


class Found(NamedTuple):
    # The other files that spell the word.
    users: list[Path]
    # For a name, the files from which it can be imported, its own included.
    carriers: frozenset[Path]


class Search(NamedTuple):
    word: str
    path: Path
    kind: Kind = "name"

    def run(self, project: Project) -> Found | None:
        users, carriers, size = [], [], 0
        for file, spells in self._files(project):
            carriers.append(file)
            if spells and file != self.path:
                users.append(file)
                size += len(project.text(file))
                if size > MAX_SEARCHED or self.kind == "mention":
                    return None
        return Found(sorted(users, key=str), frozenset(carriers if self.kind == "name" else ()))

    def _files(self, project: Project) -> Iterator[tuple[Path, bool]]:
        word, path, kind = self
        graph, text = project.graph, project.text
        files: Iterable[Path]
        everywhere = _files_with(word, project)
        match kind:
            case "name":
                return graph.carriers(word, path)
            case "word":
                files = everywhere
            case "change":
                files = (f for f in everywhere if may_change_attribute(word, text(f)))
            case "attribute":
                files = graph.attribute_users(word, path)
            case "string":
                files = (f for f in graph.holders_with(word, path) if may_quote(word, text(f)))
            case "mention":
                files = graph.holders_with(word, path)
            case _:
                files = (f for f in graph.holders(path) if graph.shows(_SIGNS[kind], f))
        return ((file, True) for file in files)


def shows(kind: Kind, path: Path, project: Project) -> bool:
    """Whether a file, or one that can get hold of its objects, has the signs of a kind of code."""
    found = project.search(Search("", path, kind))
    is_here = any(re.search(sign, project.text(path)) for sign in _SIGNS[kind])
    return is_here or found is None or bool(found.users)


def _files_with(word: str, project: Project) -> Iterator[Path]:
    yield from project.graph.files_with(word)
    yield from (file for file in project.left_out if mentions(word, project.text(file)))
