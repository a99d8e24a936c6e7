"""Finding the files of a folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tslint.errors import TslintError
from tslint.project.layout import (
    INSTALL_FOLDERS,
    ROOT_MARKERS,
    enclosing_folders,
    is_environment,
    text_of,
)

SUFFIXES = (".py", ".ipynb")
_SKIPPED = INSTALL_FOLDERS | {
    *(".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".direnv", ".ipynb_checkpoints"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache", ".tslint_cache"),
    *("__pycache__", "__pypackages__", "node_modules"),
}


class Patterns:
    """The lines of a `.gitignore`, and the folder that they start from."""

    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        import pathspec

        self._prefix = os.path.join(folder, "")
        try:
            self._spec = pathspec.GitIgnoreSpec.from_lines(lines)
        except re.error as error:
            raise ValueError(error.msg) from error

    def verdict(self, path: Path | str, *, is_folder: bool = False) -> bool | None:
        """True for a match, False where a `!` line takes it back, None if no line speaks of it."""
        text = os.fspath(path)
        if not text.startswith(self._prefix):
            return None
        return self._spec.check_file(text[len(self._prefix) :] + "/" * is_folder).include


def setting_patterns(root: Path, lines: Iterable[str]) -> Patterns:
    try:
        return Patterns(root, lines)
    except ValueError as error:
        raise TslintError(f"A file pattern in the settings cannot be read: {error}") from error


class Listing(NamedTuple):
    files: list[Path]
    # Folders that could not be opened, each with the reason.
    unreadable: list[tuple[Path, str]]
    # The folders that look like the top of a project, by a `pyproject.toml` or the like.
    marked: list[Path]


def list_files(folder: Path, excluded: Patterns | None, *, recursive: bool = True) -> Listing:
    """The Python files and notebooks that git would not ignore, in order.

    Links to folders are not followed, so there are no loops. A link to a file counts unless the
    file is listed under its own name.
    """
    files: list[Path] = []
    links: list[Path] = []
    unreadable, marked = [], []
    pending = [(folder, _inherited_ignores(folder))]
    while pending:
        current, ignores = pending.pop()
        try:
            entries = list(os.scandir(current))
        except OSError as error:
            unreadable.append((current, error.strerror or str(error)))
            continue
        if not ROOT_MARKERS.isdisjoint(entry.name for entry in entries):
            marked.append(current)
        ignores = (*_ignores_in(current / ".gitignore", current), *ignores)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (recursive if is_folder else entry.name.endswith(SUFFIXES)):
                continue
            if entry.name in _SKIPPED or _ignored(entry.path, is_folder, excluded, ignores):
                continue
            path = current / entry.name
            if not is_folder:
                (links if entry.is_symlink() else files).append(path)
            elif not is_environment(path):
                pending.append((path, ignores))
    return Listing(sorted([*files, *_new_links(links, files)], key=str), unreadable, sorted(marked))


def _ignored(
    path: str, is_folder: bool, excluded: Patterns | None, ignores: Iterable[Patterns]
) -> bool:
    if excluded and excluded.verdict(path, is_folder=is_folder):
        return True
    verdicts = (patterns.verdict(path, is_folder=is_folder) for patterns in ignores)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _new_links(links: list[Path], files: list[Path]) -> Iterator[Path]:
    seen = {os.path.realpath(file) for file in files} if links else set()
    for link in sorted(links):
        real = os.path.realpath(link)
        if real not in seen and os.path.isfile(real):
            seen.add(real)
            yield link


def _inherited_ignores(folder: Path) -> tuple[Patterns, ...]:
    """The ignore files above `folder` in its repository, nearest first."""
    found: list[Patterns] = []
    for above in enclosing_folders(folder):
        if above != folder:
            found += _ignores_in(above / ".gitignore", above)
        if os.path.exists(above / ".git"):
            found += _ignores_in(above / ".git" / "info" / "exclude", above)
            # Whoever names an ignored folder wants to see what is in it.
            return tuple(p for p in found if not p.verdict(folder, is_folder=True))
    return ()


def _ignores_in(file: Path, folder: Path) -> list[Patterns]:
    lines = [line for line in text_of(file).splitlines() if line and not line.startswith("#")]
    if not lines:
        return []
    try:
        return [Patterns(folder, lines)]
    except ValueError:
        # git passes over a line that it cannot read.
        return [Patterns(folder, filter(_is_pattern, lines))]


def _is_pattern(line: str) -> bool:
    try:
        Patterns(Path(), [line])
    except ValueError:
        return False
    return True
