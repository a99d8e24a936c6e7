"""Which of the project's files import which, read from their text without parsing them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from tslint.project.imports import Resolver
from tslint.project.readings import Import, Reading, Readings
from tslint.project.words import WordIndex, is_in_remark, mentions, names_attribute, occurrences


class _Importers(NamedTuple):
    all: frozenset[Path]
    # Those that have the module itself, and so can name its globals after a dot.
    holding: frozenset[Path]


class ImportGraph:
    """It errs towards an edge: what reads like an import in a string or a comment counts."""

    def __init__(
        self, texts: Mapping[Path, str], resolver: Resolver, earlier: Readings, words: WordIndex
    ) -> None:
        self._texts = texts
        self._files = frozenset(texts)
        self._resolver = resolver
        self._earlier = earlier
        self._words = words
        self._names = cache(lambda name, file, on_self: names_attribute(name, texts[file], on_self))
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
            handing_on, asking = importers.all & self.reexporting, by_name.get(file, set())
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
        loaders = (path for path, reading in self._readings.items() if reading.loads_by_name)
        return self._with_helpers(self._with_importers(set(loaders)), frozenset())

    def _with_importers(self, files: set[Path]) -> frozenset[Path]:
        found, pending = set(files), set(files)
        while pending:
            if (file := pending.pop()) in self._importers:
                found |= self._importers[file]
                pending -= self._importers[file]
            elif new := self._direct(file).all - found:
                found |= new
                pending |= new
        return frozenset(found)

    def shows(self, patterns: tuple[str, ...], file: Path) -> bool:
        return file in self._readings and self._readings[file].shows(patterns)

    def files_with(self, word: str) -> Iterator[Path]:
        return self._words.holding(word, self._files)

    def _imported_by(self, path: Path) -> frozenset[Path]:
        if path not in self._imported:
            own = (e for e in self._imports.get(path, ()) if _last_name(e, path) in self._stems)
            files = (self._resolver.find(each.dotted, each.level, path) for each in own)
            self._imported[path] = frozenset(f for f in files if f and f in self._imports)
        return self._imported[path]

    def _direct_importers(self, path: Path) -> _Importers:
        # Many files share their last name, and texts compare faster than paths.
        name = str(path)
        found = [
            (importer, is_bound)
            for importer, (dotted, level, is_bound) in self._by_last_name.get(_stem(path), ())
            if str(self._resolver.find(dotted, level, importer)) == name
        ]
        holding = frozenset(importer for importer, is_bound in found if is_bound)
        return _Importers(frozenset(importer for importer, _ in found), holding)

    @cached_property
    def _imports(self) -> dict[Path, frozenset[Import]]:
        return {path: reading.imports for path, reading in self._readings.items()}

    @cached_property
    def _readings(self) -> dict[Path, Reading]:
        return {path: self._earlier.of(path, text) for path, text in self._texts.items()}

    @cached_property
    def reexporting(self) -> frozenset[Path]:
        """The files that may hand on a name without spelling it."""
        files = self._readings.items()
        return frozenset(p for p, each in files if p.name == "__init__.py" or each.imports_all)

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
