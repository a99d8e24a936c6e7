"""Which of the project's files import which, read from their text without parsing them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from tslint.project.imports import Resolver
from tslint.project.words import WordIndex, is_in_remark, mentions, names_attribute, occurrences

# It starts with a literal, which lets the search run at the speed of `str.find`.
_IMPORT = re.compile(r"import(?<!\wimport)\b[ \t]*(\((?:#.*|[^)#])*+\)|(?:\\\r?\n?|[\w., \t*])+)")
_GAP = r"(?:[ \t]|\\\r?\n?)*+"
_FROM = re.compile(rf"from(?<![\w.]from)\b{_GAP}(\.*+){_GAP}([\w.]*+){_GAP}\Z")
_STAR = re.compile(r"import[ \t]*\*")
_NOT_NAMES = re.compile(r"#.*|\bas\s+\w+|[(),*\\]")
_LOADS_BY_NAME = tuple(
    re.compile(re.escape(sign))
    for sign in "import_module( __import__( spec_from_file_location( runpy. resolve_name( hub.load("
    " instantiate( pydoc.locate( pickle.load weights_only=False".split()
)


class Import(NamedTuple):
    dotted: str
    # The number of leading dots.
    level: int


# For each file, the text that was last read and what it imports. It outlives a snapshot, so that
# after an edit only the edited file is read again.
Readings = dict[Path, tuple[str, frozenset[Import]]]


class ImportGraph:
    """It errs towards an edge: what reads like an import in a string or a comment counts."""

    def __init__(self, texts: Mapping[Path, str], resolver: Resolver, readings: Readings) -> None:
        self._texts = texts
        self._resolver = resolver
        self._readings = readings
        self._words = WordIndex(texts)
        self._names = cache(lambda name, file, on_self: names_attribute(name, texts[file], on_self))
        self.shows = cache(lambda signs, file: any(each.search(texts[file]) for each in signs))
        self._direct: dict[Path, set[Path]] = {}
        self._importers: dict[Path, frozenset[Path]] = {}
        self._imported: dict[Path, frozenset[Path]] = {}
        # Files that import each other in a circle have the same importers, and share one set.
        self._circles: dict[frozenset[Path], frozenset[Path]] = {}
        self._holders: dict[frozenset[Path], frozenset[Path]] = {}

    def importers(self, path: Path) -> frozenset[Path]:
        """A file and all that import it, directly or not."""
        if path not in self._importers:
            whole = self._with_importers({path})
            self._importers[path] = self._circles.setdefault(whole, whole)
        return self._importers[path]

    def carriers(self, name: str, path: Path) -> Iterator[tuple[Path, bool]]:
        """The files to which imports can hand a file's top-level name, and if each spells it."""
        possible = self._words.may_hold(name)
        found, pending = {path: mentions(name, self._texts.get(path, ""))}, [path]
        for file in pending:
            importers = self._direct_importers(file)
            for importer in (importers & possible) | (importers & self._reexporting):
                if found.get(importer):
                    continue
                spells = importer in possible and self._may_fetch(name, file, importer)
                if spells or importer in self._reexporting:
                    pending += [importer] * (importer not in found)
                    found[importer] = spells
        return iter(found.items())

    def _may_fetch(self, name: str, origin: Path, file: Path) -> bool:
        """Another file's name comes by an import of that name, by a star, or after a dot."""
        text = self._texts[file]
        starts = [start for start in occurrences(name, text) if not is_in_remark(start, text)]
        # A file that hands names on must be read even to learn that its own is a namesake.
        if not starts or file in self._reexporting or any(text[at - 1] == "." for at in starts):
            return bool(starts)
        named = (each for each in self._imports[file] if _last_name(each, file) == name)
        modules = ((dotted.rpartition(".")[0], level) for dotted, level in named)
        return any(self._resolver.find(*module, file) == origin for module in modules)

    def holders(self, path: Path) -> frozenset[Path]:
        """The files that can get hold of the objects of a file.

        Those are its importers, whatever imports by a computed name or unpickles, and what these
        import and may pass the objects to.
        """
        importers = self.importers(path)
        if importers not in self._holders:
            self._holders[importers] = self._with_helpers(importers) | self._dynamic_holders
        return self._holders[importers]

    def holders_with(self, word: str, path: Path) -> frozenset[Path]:
        """Those of `holders` that may hold a word."""
        return self.holders(path) & self._words.may_hold(word)

    def attribute_users(self, name: str, path: Path) -> Iterator[Path]:
        """The `holders` that name an attribute.

        `self.name` counts only in the file and in those that may hold its base classes.
        """
        bases = {path, *self._imported_by(path)}
        return (f for f in self.holders_with(name, path) if self._names(name, f, f in bases))

    def _with_helpers(self, files: frozenset[Path]) -> frozenset[Path]:
        # A package's `__init__.py` imports in order to export, and passes no objects on.
        found = [file for file in files if file.name != "__init__.py"]
        seen = set(files)
        for file in found:
            found += (new := self._imported_by(file) - seen)
            seen |= new
        return frozenset(seen)

    @cached_property
    def _dynamic_holders(self) -> frozenset[Path]:
        loaders = (path for path in self._texts if self.shows(_LOADS_BY_NAME, path))
        return self._with_helpers(self._with_importers(set(loaders)))

    def _with_importers(self, files: set[Path]) -> frozenset[Path]:
        found, latest = set(files), files
        while latest:
            latest = set().union(*map(self._direct_importers, latest)) - found
            found |= latest
        return frozenset(found)

    def files_with(self, word: str) -> Iterator[Path]:
        return (file for file in self._words.may_hold(word) if mentions(word, self._texts[file]))

    def _imported_by(self, path: Path) -> frozenset[Path]:
        if path not in self._imported:
            own = (e for e in self._imports.get(path, ()) if _last_name(e, path) in self._stems)
            files = (self._resolver.find(*each, path) for each in own)
            self._imported[path] = frozenset(f for f in files if f and f in self._imports)
        return self._imported[path]

    def _direct_importers(self, path: Path) -> set[Path]:
        if path not in self._direct:
            self._direct[path] = {
                importer
                for importer, (dotted, level) in self._by_last_name.get(_stem(path), ())
                if self._resolver.find(dotted, level, importer) == path
            }
        return self._direct[path]

    @cached_property
    def _imports(self) -> dict[Path, frozenset[Import]]:
        for path, text in self._texts.items():
            if path not in self._readings or self._readings[path][0] != text:
                self._readings[path] = text, frozenset(_imports_in(text))
        return {path: self._readings[path][1] for path in self._texts}

    @cached_property
    def _reexporting(self) -> frozenset[Path]:
        """The files that may hand on a name without spelling it."""
        texts = self._texts.items()
        return frozenset(p for p, text in texts if p.name == "__init__.py" or _STAR.search(text))

    @cached_property
    def _by_last_name(self) -> dict[str, list[tuple[Path, Import]]]:
        """So that only the few imports that can name a given file need be resolved."""
        index = defaultdict(list)
        for path, imports in self._imports.items():
            for each in imports:
                index[_last_name(each, path)].append((path, each))
        return index

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset(map(_stem, self._texts))


def _stem(path: Path) -> str:
    return path.parent.name if path.name == "__init__.py" else path.stem


def _last_name(imported: Import, importer: Path) -> str:
    return imported.dotted.rpartition(".")[2] or importer.parts[-imported.level - 1 :][0]


def _imports_in(text: str) -> Iterator[Import]:
    """Every module that a statement may give access to."""
    for found in _IMPORT.finditer(text):
        names = _NOT_NAMES.sub(" ", found[1]).split()
        if origin := _FROM.search(text, max(found.start() - 300, 0), found.start()):
            level, module = len(origin[1]), origin[2]
            yield Import(module, level)
            yield from (Import(f"{module}.{name}".lstrip("."), level) for name in names)
            continue
        for parts in (name.split(".") for name in names):
            yield from (Import(".".join(parts[: count + 1]), 0) for count in range(len(parts)))
