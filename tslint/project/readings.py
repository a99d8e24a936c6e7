"""What one file's text shows without parsing. It holds for each snapshot that has the same text."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

# It starts with a literal, which lets the search run at the speed of `str.find`.
_IMPORT = re.compile(r"import(?<!\wimport)\b[ \t]*(\((?:#.*|[^)#])*+\)|(?:\\\r?\n?|[\w., \t*])+)")
_GAP = r"(?:[ \t]|\\\r?\n?)*+"
_FROM = re.compile(rf"from(?<![\w.]from)\b{_GAP}(\.*+){_GAP}([\w.]*+){_GAP}\Z")
_STAR = re.compile(r"import[\s\\]*\*")
_NOT_NAMES = re.compile(r"#.*|\bas\s+\w+|[(),*\\]")
_LOADS_BY_NAME = (
    "import_module( __import__( spec_from_file_location( runpy. resolve_name( hub.load("
    " instantiate( pydoc.locate( pickle.load weights_only=False".split()
)


class Import(NamedTuple):
    dotted: str
    # The number of leading dots.
    level: int
    # False for the module in `from module import name`, of which the file gets no hold.
    is_bound: bool = True


class Reading:
    def __init__(self, text: str) -> None:
        self.text = text
        self._shown: dict[tuple[str, ...], bool] = {}

    @cached_property
    def imports(self) -> frozenset[Import]:
        return frozenset(_imports_in(self.text))

    @cached_property
    def imports_all(self) -> bool:
        return _STAR.search(self.text) is not None

    @cached_property
    def loads_by_name(self) -> bool:
        return any(each in self.text for each in _LOADS_BY_NAME)

    def shows(self, patterns: tuple[str, ...]) -> bool:
        if patterns not in self._shown:
            self._shown[patterns] = any(re.search(each, self.text) for each in patterns)
        return self._shown[patterns]


class Readings(dict[Path, Reading]):
    """The latest of each file, so that after an edit only the edited file is read again."""

    def of(self, path: Path, text: str) -> Reading:
        if (known := self.get(path)) is None or known.text != text:
            known = self[path] = Reading(text)
        return known


def _imports_in(text: str) -> Iterator[Import]:
    """Every module that a statement may give access to."""
    for found in _IMPORT.finditer(text):
        names = _NOT_NAMES.sub(" ", found[1]).split()
        if origin := _FROM.search(text, max(found.start() - 300, 0), found.start()):
            level, module = len(origin[1]), origin[2]
            yield Import(module, level, is_bound=False)
            yield from (Import(f"{module}.{name}".lstrip("."), level) for name in names)
            continue
        for parts in (name.split(".") for name in names):
            yield from (Import(".".join(parts[: count + 1]), 0) for count in range(len(parts)))
