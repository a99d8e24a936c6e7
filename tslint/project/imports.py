"""Which file an import names."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from tslint.project.environment import Environment
from tslint.project.layout import enclosing_folders, names_in
from tslint.project.targets import absolute


class Resolver:
    """Follows Python's import system over a likely `sys.path`, listing each folder once.

    How a file will be run is not written anywhere, so the path holds every folder that a script
    could be started from: the file's own and those above it, up to the root. It ends with what
    any of the project's `texts` adds to `sys.path`, since that script may be the one that runs.
    """

    def __init__(
        self,
        root: Path,
        environment: Environment,
        unsaved: Iterable[Path],
        texts: Mapping[Path, str],
    ) -> None:
        self._root = root
        self._environment = environment
        self._unsaved = list(unsaved)
        self._added = {
            path: self._added_by(path, text) for path, text in texts.items() if "sys.path" in text
        }
        # The files of a folder find the same modules, unless they change the path.
        self._place = cache(lambda file: str(file if file in self._added else self._parent(file)))
        self._folders_above = cache(self._find_folders_above)
        self._is_package = cache(lambda folder: "__init__.py" in self._names_in(folder))
        self._descend = cache(self._one_below)
        # Paths that are one object compare many times as fast as equal ones.
        self._same = {path: path for path in texts}
        self._parent = cache(lambda path: self._same.setdefault(path.parent, path.parent))
        self._names: dict[Path, frozenset[str]] = {}
        self._paths: dict[Path, list[Path]] = {}
        self._found: dict[tuple[str, int, str], Path | None] = {}

    def find(self, dotted: str, level: int, importer: Path) -> Path | None:
        key = dotted, level, self._place(importer)
        if key not in self._found:
            self._found[key] = next(self._candidates(dotted, level, importer), None)
        found = self._found[key]
        # `import timm` in a `timm.py` of the project's own means the other one.
        if not level and str(found) == str(importer) and importer.name != "__init__.py":
            others = (each for each in self._candidates(dotted, 0, importer) if each != importer)
            return next(others, None)
        return found

    def search_path(self, importer: Path) -> list[Path]:
        """The entries of `sys.path` for a file, the likeliest first."""
        key = importer if importer in self._added else self._parent(importer)
        if key not in self._paths:
            added = self._added.get(importer, {})
            inserted = [folder for folder, is_first in reversed(added.items()) if is_first]
            others = [folder for folders in self._added.values() for folder in folders]
            above = self._folders_above(importer.parent)
            packages = [entry for entry in above if self._is_package(entry)]
            plain = [entry for entry in above if entry not in packages]
            sources = [entry / "src" for entry in above if "src" in self._names_in(entry)]
            # A package's folder is on the path only for a script that is started inside it.
            last = [*added, *packages, *others]
            entries = [*inserted, *plain, *sources, *self._environment.import_path, *last]
            self._paths[key] = list(dict.fromkeys(entries))
        return self._paths[key]

    def import_root(self, folder: Path) -> Path:
        """The folder above the outermost package that holds `folder`; `folder` if there is none."""
        root = folder
        for entry in self._folders_above(folder):
            if not entry.name.isidentifier():
                break
            # A stray `__init__.py` at the top of a repository does not make it a package.
            stray = entry == self._root and ".git" in self._names_in(entry) and entry != folder
            if self._is_package(entry) and not stray:
                root = entry.parent
        return root

    def _added_by(self, path: Path, text: str) -> dict[Path, bool]:
        """Each folder that a file adds to `sys.path`, and whether it goes first."""
        from tslint.project.path_changes import additions

        found = {}
        for folder, is_first in additions(path, text):
            places = (absolute(start / folder) for start in (path.parent, self._root))
            if place := next(filter(os.path.isdir, places), None):
                found[place] = is_first
        return found

    def _find_folders_above(self, folder: Path) -> list[Path]:
        """From `folder` up to the root, and on to the first that is not a package."""
        folders = [folder]
        inside = self._root in enclosing_folders(folder)
        while (last := folders[-1]) != self._parent(last) and (
            (inside and len(last.parts) > len(self._root.parts)) or self._is_package(last)
        ):
            folders.append(self._parent(last))
        return folders

    def _candidates(self, dotted: str, level: int, importer: Path) -> Iterator[Path]:
        parts = tuple(dotted.split(".")) if dotted else ()
        if level:
            package = importer
            for _ in range(level):
                package = self._parent(package)
            if level < len(importer.parts) and (found := self._descend(package, parts)):
                yield found
        elif parts and parts[0] not in sys.stdlib_module_names:
            yield from self._absolute(parts, importer)

    def _absolute(self, parts: tuple[str, ...], importer: Path) -> Iterator[Path]:
        above = self._folders_above(self._parent(importer))
        own = [self._parent(entry) for entry in above if entry.name == parts[0]]
        entries = [*own, *self.search_path(importer)]
        # A module or a regular package wins over a namespace package anywhere on the path.
        namespaces = []
        for entry in entries:
            if found := self._descend(entry, parts):
                if found.suffix == ".py":
                    yield found
                else:
                    namespaces.append(found)
        for name, place in self._environment.editable_packages.items():
            mapped = tuple(name.split("."))
            if parts[: len(mapped)] == mapped:
                rest = parts[len(mapped) :]
                yield from filter(None, [self._descend(place.parent, (place.name, *rest))])
            elif mapped[: len(parts)] == parts and place.parts[-len(mapped) :] == mapped:
                namespaces.append(place.parents[len(mapped) - len(parts) - 1])
        yield from namespaces

    def _one_below(self, folder: Path, parts: tuple[str, ...]) -> Path | None:
        found = self._find_below(folder, parts)
        return found and self._same.setdefault(found, found)

    def _find_below(self, folder: Path, parts: tuple[str, ...]) -> Path | None:
        for index, part in enumerate(parts, 1):
            names = self._names_in(folder)
            if f"{part}.py" in names and not (part in names and self._is_package(folder / part)):
                return folder / f"{part}.py" if index == len(parts) else None
            if part not in names or not self._names_in(folder / part):
                return None
            folder /= part
        return folder / "__init__.py" if self._is_package(folder) else folder

    def _names_in(self, folder: Path) -> frozenset[str]:
        if folder not in self._names:
            prefix = os.path.join(folder, "")
            unsaved = (
                p.parts[len(folder.parts)] for p in self._unsaved if str(p).startswith(prefix)
            )
            self._names[folder] = frozenset((*names_in(folder), *unsaved))
        return self._names[folder]
