"""One view of the user's files."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tslint.errors import SourceError
from tslint.project.discovery import SUFFIXES, Listing, list_files
from tslint.project.environment import Environment
from tslint.project.graph import ImportGraph
from tslint.project.imports import Resolver
from tslint.project.interpreters import find_environment
from tslint.project.layout import INSTALL_FOLDERS, is_marked, is_shared
from tslint.project.observations import Observations
from tslint.project.patterns import Patterns, setting_patterns
from tslint.project.readings import Readings
from tslint.project.requirements import PythonVersion, lower_bounds
from tslint.project.searches import Found, Search
from tslint.project.settings import Settings, settings_table
from tslint.project.words import WordIndex
from tslint.syntax.source import Source, decode, read_bytes

# What stands in for files on disk: a `Source.text`, or the bytes of a whole file.
Overlay = Mapping[Path, str | bytes]

# What is assumed where nothing tells.
_OLDEST_PYTHON = (3, 7)
_RELATIVE_IMPORT = re.compile(r"(?m)^[ \t]*from +(\.+)")


class Project:
    """A snapshot: each file and folder is read once, when it is first needed."""

    def __init__(self, settings: Settings, overlay: Overlay | None = None) -> None:
        self.settings = settings
        self.overlay: Overlay = dict(overlay or {})
        self.observed = Observations()
        # A result depends on the answers that it was given, as it does on the contents of files.
        # These are the modules that each file has sought so far, with their leading dots.
        self.sought: defaultdict[Path, set[str]] = defaultdict(set)
        # The packages without an `__init__.py` that each file has imported so far.
        self.namespaces: defaultdict[Path, set[Path]] = defaultdict(set)
        # And these are the searches since someone last emptied the set.
        self.searched: set[Search] = set()
        # What the index has answered, with the searches that each answer took.
        self.answers: dict[object, tuple[object, set[Search]]] = {}
        self._found: dict[Search, Found | None] = {}
        self._readings = Readings()
        self._contents: dict[Path, bytes] = {}
        self._sources: dict[Path, Source] = {}
        self._saved: dict[Path, Source] = {}
        self._subprojects: dict[Path, Path | None] = {}
        self._owned: dict[Path, bool] = {}
        self._listings: dict[tuple[Path, bool], Listing] = {}

    def with_overlay(self, overlay: Overlay) -> Project:
        """The same snapshot with `overlay` laid over the present one."""
        project = Project(self.settings, {**self.overlay, **overlay})
        project.observed = self.observed
        project._contents = self._contents
        project._readings = self._readings
        project._saved = self._saved
        project._listings = self._listings
        project._subprojects = self._subprojects
        project._sources = dict(self._sources)
        project.environment = self.environment
        if not overlay:
            project._resolver, project.graph = self._resolver, self.graph
            project._found, project._texts, project._words = self._found, self._texts, self._words
            return project
        edited = [path for path, new in overlay.items() if self.overlay.get(path) != new]
        for path in edited:
            project._sources.pop(path, None)
        if "_resolver" in vars(self) and all(path in self._texts for path in edited):
            # There is no new file, so only a change to `sys.path` can lead an import elsewhere.
            edits = {path: project.text(path) for path in edited}
            project._texts, project._words = self._texts | edits, self._words.after(edits)
            if not any("sys.path" in self._texts[p] + project._texts[p] for p in edited):
                project._resolver = self._resolver
        return project

    def with_own_copies(self) -> Project:
        """The same snapshot, which shares the overlay's sources with no other."""
        project = self.with_overlay({})
        for path in self.overlay:
            with suppress(SourceError):
                project._sources[path] = self.source(path).with_text(self.text(path))
        return project

    def with_observed(self, observed: Observations) -> Project:
        """The same snapshot, with what was learnt by running the project's examples."""
        project = self.with_overlay({})
        project.observed = observed
        return project

    def refreshed(self, overlay: Overlay) -> Project:
        """A new snapshot under `overlay` alone, which keeps the trees of unchanged files."""
        project = Project(self.settings, overlay)
        project._readings = self._readings
        for path, source in self._sources.items():
            try:
                if project.contents(path) == self.contents(path):
                    project._sources[path] = source
            except SourceError:
                continue
        return project

    def without_trees(self, kept: Mapping[Path, Source]) -> Project:
        """The same snapshot, in which all but `kept` is parsed anew, and for itself alone."""
        project = self.with_overlay({})
        project._sources, project._saved = dict(kept), {}
        return project

    @contextmanager
    def for_a_while(self, paths: Iterable[Path]) -> Iterator[Project]:
        """A view of some files only. What is parsed in it is freed at its end."""
        sources = {path: self.source(path) for path in paths}
        copies = {p: each.with_text(each.text) for p, each in sources.items() if not each.is_parsed}
        view = Project(self.settings)
        view._sources = sources | copies
        yield view
        for copy in copies.values():
            # These refer back to the source, and the collector of cycles may be off.
            copy.derived.clear()

    def parsed(self, among: Iterable[Path] | None = None) -> dict[Path, Source]:
        """The files whose trees are held. Those are 30 times the size of their text."""
        sources = self._sources.values() if among is None else map(self._sources.get, among)
        return {source.path: source for source in sources if source and source.is_parsed}

    def source(self, path: Path) -> Source:
        """Raises SourceError if the file cannot be read or decoded."""
        if path not in self._sources:
            self._sources[path] = self._load(path)
        return self._sources[path]

    def text(self, path: Path) -> str:
        """The source's text, or nothing for a file that cannot be read."""
        try:
            return self.source(path).text
        except SourceError:
            return ""

    def contents(self, path: Path) -> str | bytes:
        """What the source is made from, which is cheaper to get. Raises SourceError."""
        return self.overlay[path] if path in self.overlay else self.saved_bytes(path)

    def saved_bytes(self, path: Path) -> bytes:
        """The file on disk as this snapshot first saw it. Raises SourceError."""
        if path not in self._contents:
            self._contents[path] = read_bytes(path)
        return self._contents[path]

    def files(self) -> list[Path]:
        """The project's Python files and notebooks, without the ignored and the excluded."""
        return list(self._texts) if "_texts" in vars(self) else self._whole().files

    def _whole(self) -> Listing:
        root = self.settings.root
        return self.listing(root, recursive=not is_shared(root))

    def importers(self, path: Path) -> frozenset[Path]:
        """A file and all of `files()` that import it, directly or not."""
        return self.graph.importers(path)

    def users_of(self, name: str, path: Path) -> list[Path]:
        """The files that may use a file's top-level name, that file included."""
        return sorted((file for file, uses in self.graph.carriers(name, path) if uses), key=str)

    def search(self, search: Search) -> Found | None:
        """None if the other files that use the word hold more than `MAX_SEARCHED` characters."""
        self.searched.add(search)
        if search not in self._found:
            self._found[search] = search.run(self)
        return self._found[search]

    def listing(self, folder: Path, *, recursive: bool = True) -> Listing:
        key = folder, recursive
        if key not in self._listings:
            self._listings[key] = list_files(folder, self._excluded, recursive=recursive)
        saved = self._listings[key]
        unsaved = [
            path
            for path in self.overlay
            if path.suffix in SUFFIXES and folder in path.parents
            if self.owns(path) and not self.excludes(path)
        ]
        return saved._replace(files=sorted({*saved.files, *unsaved}, key=str)) if unsaved else saved

    def owns(self, path: Path) -> bool:
        """False for installed packages and for other projects' files: read, but never edited."""
        if path not in self._owned:
            self._owned[path] = self._is_below_root(path) and not self.subproject(path.parent)
        return self._owned[path]

    def includes(self, folder: Path) -> bool:
        """Whether a folder below the root is a part of this project."""
        is_below = self._is_below_root(folder) and not is_shared(self.settings.root)
        return is_below and not self.subproject(folder)

    def subproject(self, folder: Path) -> Path | None:
        """The top of the project inside this one that holds a folder, if there is one.

        Such a project has settings of its own, or else an interpreter of its own.
        """
        if folder not in self._subprojects:
            top = None
            if folder != self.settings.root and self._is_below_root(folder):
                top = self.subproject(folder.parent) or (folder if self._is_apart(folder) else None)
            self._subprojects[folder] = top
        return self._subprojects[folder]

    def _is_apart(self, folder: Path) -> bool:
        if not is_marked(folder):
            return False
        if settings_table(folder) is not None:
            return True
        return (
            settings_table(self.settings.root) is None
            and find_environment(replace(self.settings, root=folder)).python != self.python
        )

    def _is_below_root(self, path: Path) -> bool:
        parts, root = path.parts, self.settings.root.parts
        return parts[: len(root)] == root and INSTALL_FOLDERS.isdisjoint(parts[len(root) :])

    def excludes(self, path: Path) -> bool:
        return bool(self._excluded and self._excluded.cover(path))

    def why_not_editable(self, path: Path) -> str | None:
        """A file is edited only if it is the project's both by its name and where links lead."""
        root = self.settings.root
        real, real_root = Path(os.path.realpath(path)), os.path.realpath(root)
        target = root / real.relative_to(real_root) if real.is_relative_to(real_root) else real
        for each, verb in ((path, "is"), (target, f"is a link to {target}, which is")):
            if not self.owns(each):
                return f"{path.name} {verb} not a part of this project"
            if self.excludes(each):
                return f"{path.name} {verb} excluded"
        return None

    def find_module(self, dotted: str, level: int, importer: Path) -> Path | None:
        """A `.py` file, an `__init__.py`, or the folder of a namespace package.

        None for the standard library, for extension modules, and for what is not installed.
        """
        self.sought[importer].add("." * level + dotted)
        found = self._resolver.find(dotted, level, importer)
        if found and not found.suffix:
            self.namespaces[importer].add(found)
        return found

    def find_spelled(self, module: str, importer: Path) -> Path | None:
        """As `find_module`, for a name that is written with its leading dots."""
        dotted = module.lstrip(".")
        return self.find_module(dotted, len(module) - len(dotted), importer)

    def search_path(self, path: Path) -> list[Path]:
        """The folders in which the absolute imports of a file are sought, in order."""
        return self._resolver.search_path(path)

    def own_import_path(self, path: Path) -> list[Path]:
        """What goes before the interpreter's `sys.path`, for a file and its imports to be found."""
        # The interpreter has its own folders on its path, behind the standard library.
        installed = [each for each in self.environment.import_path if not self.owns(each)]
        entries = dict.fromkeys([self.module_name(path)[0], *self.search_path(path)])
        return [each for each in entries if each not in installed]

    def module_name(self, path: Path) -> tuple[Path, str]:
        """The `sys.path` entry and the dotted name under which a file is imported."""
        entry = self._resolver.import_root(path.parent)
        dots = max(map(len, _RELATIVE_IMPORT.findall(self.text(path))), default=0)
        # Relative imports show the packages that have no `__init__.py`.
        if len(path.parents) > dots and path.parents[dots] in entry.parents:
            entry = path.parents[dots]
        parts = path.relative_to(entry).with_suffix("").parts
        return entry, ".".join(parts[:-1] if parts[-1] == "__init__" and parts[:-1] else parts)

    @cached_property
    def environment(self) -> Environment:
        return find_environment(self.settings)

    @property
    def python(self) -> Path:
        return self.environment.python

    @property
    def runtime(self) -> Path | None:
        """The interpreter whose torch is to load the archives, if that is another one."""
        asked = self.settings.runtime
        return asked and find_environment(replace(self.settings, python=asked)).python

    @property
    def torch_version(self) -> str | None:
        return self.environment.torch_version

    @property
    def target_torch(self) -> str | None:
        """The release to judge for, as "X.Y": the setting, else the environment's, else None."""
        version = self.settings.target_torch or self.torch_version
        return version and ".".join(version.split(".")[:2])

    @cached_property
    def python_version(self) -> PythonVersion:
        """The oldest Python that must be able to run what a fix writes.

        That is the lowest of the interpreter's version and of what any package in the project
        requires. An interpreter without torch is not the one that runs the project.
        """
        bounds = [bound for folder in self._whole().marked for bound in lower_bounds(folder)]
        if self.torch_version and self.environment.python_version:
            bounds.append(self.environment.python_version)
        return min(bounds, default=_OLDEST_PYTHON)

    @cached_property
    def left_out(self) -> set[Path]:
        """What would be among `files()` but for the `exclude` setting."""
        root = self.settings.root
        listing = self._excluded and list_files(root, None, recursive=not is_shared(root))
        return set(listing.files).difference(self.files()) if listing else set()

    @cached_property
    def _texts(self) -> dict[Path, str]:
        return {path: self.text(path) for path in self.files()}

    @cached_property
    def graph(self) -> ImportGraph:
        return ImportGraph(self._texts, self._resolver, self._readings, self._words)

    @cached_property
    def _words(self) -> WordIndex:
        return WordIndex(self._texts)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.settings.root, self.environment, self.overlay, self._texts)

    @cached_property
    def _excluded(self) -> Patterns | None:
        settings = self.settings
        return setting_patterns(settings.root, settings.exclude) if settings.exclude else None

    def _load(self, path: Path) -> Source:
        replacement = self.overlay.get(path)
        if isinstance(replacement, bytes):
            return _decode(path, replacement)
        try:
            if path not in self._saved:
                self._saved[path] = _decode(path, self.saved_bytes(path))
        except SourceError:
            if replacement is None:
                raise
            return Source(path, replacement.removeprefix("\ufeff"))
        saved = self._saved[path]
        if replacement is None or replacement == saved.text:
            return saved
        return saved.with_text(replacement.removeprefix("\ufeff"))


def _decode(path: Path, contents: bytes) -> Source:
    if path.suffix != ".ipynb":
        return decode(path, contents)
    from tslint.project.notebooks import decode_notebook

    return decode_notebook(path, contents)
