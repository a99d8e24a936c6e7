"""Patterns with the syntax of a `.gitignore`."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from tslint.errors import TslintError

# pathspec lets a pattern match all that lies below a match, where git asks about each entry by
# itself. With one of these as the last part of both, a pattern matches only a whole path.
_FOLDER, _FILE, _EITHER = "/\0d", "/\0f", "/\0?"
_LINE = re.compile(r"(!?)((?:\\.|.)*?)(/?) *", re.DOTALL)


class Patterns:
    """Some lines, and the folder that they start from. Raises ValueError for a bad one."""

    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        import pathspec

        self._prefix = os.path.join(folder, "")
        self._folders: dict[str, bool] = {}
        try:
            with warnings.catch_warnings(action="ignore"):
                self._spec = pathspec.GitIgnoreSpec.from_lines(map(_for_whole_paths, lines))
        except re.error as error:
            raise ValueError(error.msg) from error

    def verdict(self, path: Path | str, *, is_folder: bool = False) -> bool | None:
        """True for a match, False where a `!` line takes it back, None if no line speaks of it."""
        text = os.fspath(path)
        if not text.startswith(self._prefix):
            return None
        entry = text[len(self._prefix) :] + (_FOLDER if is_folder else _FILE)
        return self._spec.check_file(entry).include

    def cover(self, path: Path | str, *, is_folder: bool = False) -> bool:
        """Whether they match a path or a folder that holds it."""
        above = os.path.dirname(path)
        if above not in self._folders:
            is_inside = len(above) > len(self._prefix)
            self._folders[above] = is_inside and self.cover(above, is_folder=True)
        return self._folders[above] or bool(self.verdict(path, is_folder=is_folder))


def setting_patterns(root: Path, lines: Iterable[str]) -> Patterns:
    try:
        return Patterns(root, lines)
    except ValueError as error:
        raise TslintError(f"A file pattern in the settings cannot be read: {error}") from error


def _for_whole_paths(line: str) -> str:
    parts = _LINE.fullmatch(line)
    if not parts or not parts[2] or line.startswith("#"):
        return ""
    negation, pattern, slash = parts.groups()
    pattern = pattern if "/" in pattern else f"**/{pattern}"
    pattern = f"{pattern}/*" if pattern.endswith("/**") else pattern
    return negation + pattern + (_FOLDER if slash else _EITHER)
