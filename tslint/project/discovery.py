"""Finding the files of a folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tslint.project.gitignore import Ignores
from tslint.project.layout import INSTALL_FOLDERS, ROOT_MARKERS, is_environment
from tslint.project.patterns import Patterns

SUFFIXES = (".py", ".ipynb")
_SKIPPED = INSTALL_FOLDERS | {
    *(".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".direnv", ".ipynb_checkpoints"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache", ".tslint_cache"),
    *("__pycache__", "__pypackages__", "node_modules"),
}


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
    pending = [(folder, Ignores.above(folder))]
    while pending:
        current, ignores = pending.pop()
        try:
            entries = list(os.scandir(current))
        except OSError as error:
            unreadable.append((current, error.strerror or str(error)))
            continue
        if not ROOT_MARKERS.isdisjoint(entry.name for entry in entries):
            marked.append(current)
        ignores = ignores.inside(current)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (recursive if is_folder else entry.name.endswith(SUFFIXES)):
                continue
            if entry.name in _SKIPPED or (
                excluded and excluded.cover(entry.path, is_folder=is_folder)
            ):
                continue
            path = current / entry.name
            if (is_folder and is_environment(path)) or ignores.hide(path, is_folder=is_folder):
                continue
            if is_folder:
                pending.append((path, ignores))
            else:
                (links if entry.is_symlink() else files).append(path)
    return Listing(sorted([*files, *_new_links(links, files)], key=str), unreadable, sorted(marked))


def _new_links(links: list[Path], files: list[Path]) -> Iterator[Path]:
    seen = {os.path.realpath(file) for file in files} if links else set()
    for link in sorted(links):
        real = os.path.realpath(link)
        if real not in seen and os.path.isfile(real):
            seen.add(real)
            yield link
