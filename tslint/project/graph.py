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


# For each file, the text that was last read and what it imports. It outlives a snapshot, so that
# after an edit only the edited file is read again.
Readings = dict[Path, tuple[str, frozenset[Import]]]


class _Importers(NamedTuple):
    all: frozenset[Path]
    # Those that have the module itself, and so can name its globals after a dot.
    holding: frozenset[Path]


class ImportGraph:
    """It errs towards an edge: what reads like an import in a string or a comment counts."""

    def __init__(self, texts: Mapping[Path, str], resolver: Resolver, readings: Readings) -> None:
        self._texts = texts
        self._files = frozenset(texts)
        self._resolver = resolver
        self._readings = readings
        self._words = WordIndex(texts)
        self._names = cache(lambda name, file, on_self: names_attribute(name, texts[file], on_self))
        self.shows = cache(lambda signs, file: any(each.search(texts[file]) for each in signs))
        self._direct = cache(self._direct_importers)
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
        found, pending = {path: mentions(name, self._texts.get(path, ""))}, [path]
        by_name = self._importers_of_name(name)
        for file in pending:
            importers = self._direct(file)
            # A file that hands names on must be read even to learn that its own is a namesake.
            handing_on, asking = importers.all & self._reexporting, by_name.get(file, set())
            spelling = {
                each
                for each in self._words.holding(name, handing_on | importers.holding | asking)
                if self._spells(name, each, after_dot=each not in handing_on and each not in asking)
            }
            for importer in handing_on | spelling:
                pending += [importer] * (importer not in found)
                found[importer] = found.get(importer) or importer in spelling
        return iter(found.items())

    def _importers_of_name(self, name: str) -> dict[Path | None, set[Path]]:
        """By the module that they ask for it."""
        found = defaultdict(set)
        for importer, (dotted, level, _) in self._by_last_name.get(name, ()):
            found[self._resolver.find(dotted.rpartition(".")[0], level, importer)].add(importer)
        return found

    def _spells(self, name: str, file: Path, *, after_dot: bool) -> bool:
        text = self._texts[file]
        starts = (at for at in occurrences(name, text) if not after_dot or text[at - 1] == ".")
        return not all(is_in_remark(start, text) for start in starts)

    def holders(self, path: Path) -> frozenset[Path]:
        """The files that can get hold of the objects of a file.

        Those are its importers, whatever imports by a computed name or unpickles, and what these
        import and may pass the objects to.
        """
        importers = self.importers(path)
        if importers not in self._holders:
            self._holders[importers] = self._with_helpers(importers, self._dynamic_holders)
        return self._holders[importers]

    def holders_with(self, word: str, path: Path) -> Iterator[Path]:
        """Those of `holders` that hold a word."""
        return self._words.holding(word, self.holders(path))

    def attribute_users(self, name: str, path: Path) -> Iterator[Path]:
        """The `holders` that name an attribute.

        `self.name` counts only in the file and in those that may hold its base classes.
        """
        bases = {path, *self._imported_by(path)}
        return (f for f in self.holders_with(name, path) if self._names(name, f, f in bases))

    def _with_helpers(self, files: frozenset[Path], done: frozenset[Path]) -> frozenset[Path]:
        # A package's `__init__.py` imports in order to export, and passes no objects on.
        found = [file for file in files - done if file.name != "__init__.py"]
        seen = {*files, *done}
        for file in found:
            found += (new := self._imported_by(file) - seen)
            seen |= new
        return frozenset(seen)

    @cached_property
    def _dynamic_holders(self) -> frozenset[Path]:
        loaders = (p for p, text in self._texts.items() if any(e in text for e in _LOADS_BY_NAME))
        return self._with_helpers(self._with_importers(set(loaders)), frozenset())

    def _with_importers(self, files: set[Path]) -> frozenset[Path]:
        found, pending = set(files), list(files)
        for file in pending:
            if file in self._importers:
                found |= self._importers[file]
            elif new := self._direct(file).all - found:
                found |= new
                pending += new
        return frozenset(found)

    def files_with(self, word: str) -> Iterator[Path]:
        return self._words.holding(word, self._files)

    def _imported_by(self, path: Path) -> frozenset[Path]:
        if path not in self._imported:
            own = (e for e in self._imports.get(path, ()) if _last_name(e, path) in self._stems)
            files = (self._resolver.find(each.dotted, each.level, path) for each in own)
            self._imported[path] = frozenset(f for f in files if f and f in self._imports)
        return self._imported[path]

    def _direct_importers(self, path: Path) -> _Importers:
        found = [
            (importer, is_bound)
            for importer, (dotted, level, is_bound) in self._by_last_name.get(_stem(path), ())
            if self._resolver.find(dotted, level, importer) == path
        ]
        holding = frozenset(importer for importer, is_bound in found if is_bound)
        return _Importers(frozenset(importer for importer, _ in found), holding)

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
            yield Import(module, level, is_bound=False)
            yield from (Import(f"{module}.{name}".lstrip("."), level) for name in names)
            continue
        for parts in (name.split(".") for name in names):
            yield from (Import(".".join(parts[: count + 1]), 0) for count in range(len(parts)))
