"""Where a project begins, and which folders hold other people's code."""

import os
from itertools import takewhile
from pathlib import Path
from typing import Any

INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})
ROOT_MARKERS = frozenset({"pyproject.toml", "setup.py", "setup.cfg", ".git", ".hg"})


def enclosing_folders(folder: Path) -> list[Path]:
    """`folder` and those above it, nearest first. An installed package is a project of its own."""
    return [folder, *takewhile(lambda above: above.name not in INSTALL_FOLDERS, folder.parents)]


def project_root(start: Path) -> Path:
    """The root of a project that has no `[tool.tslint]` table to mark it."""
    folders = list(takewhile(lambda folder: not is_shared(folder), enclosing_folders(start)))
    for folder in folders:
        if is_marked(folder):
            return folder
    outermost = [start, *takewhile(is_package, folders)][-1]
    working = Path.cwd()
    return working if working in folders and working in outermost.parents else outermost


def is_marked(folder: Path) -> bool:
    return any(os.path.exists(os.path.join(folder, marker)) for marker in ROOT_MARKERS)


def is_shared(folder: Path) -> bool:
    """Whether unrelated projects lie side by side here, as they do in a home folder."""
    temporary = (os.environ.get(name) for name in ("TMPDIR", "TEMP", "TMP"))
    shared = (os.path.expanduser("~"), "/tmp", *filter(None, temporary))
    return len(folder.parts) <= 1 or any(_is_same(folder, each) for each in shared)


def _is_same(folder: Path, other: str) -> bool:
    """However they are spelled: macOS reaches its temporary folder through a link."""
    try:
        return os.path.samefile(folder, other)
    except OSError:
        return False


def is_package(folder: Path) -> bool:
    return folder.name.isidentifier() and os.path.isfile(folder / "__init__.py")


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def text_of(file: Path) -> str:
    """Another tool's file. What is wrong with it is not tslint's to complain about."""
    try:
        # Opening a named pipe would wait for ever.
        return file.read_text("utf-8-sig", "surrogateescape") if os.path.isfile(file) else ""
    except OSError:
        return ""


def toml_of(file: Path) -> dict[str, Any]:
    """As `text_of`: empty if it cannot be read."""
    if not (text := text_of(file)):
        return {}
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}
