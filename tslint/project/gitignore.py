"""What git ignores in a folder."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from tslint.project.layout import enclosing_folders, text_of
from tslint.project.patterns import Patterns


class Ignores(NamedTuple):
    """As they hold in one folder."""

    # The nearest file first.
    patterns: tuple[Patterns, ...] = ()
    # What the repository tracks, which no pattern can ignore. It is asked only about a match.
    tracked: Callable[[], frozenset[Path]] = frozenset
    # The folder is itself ignored, and is entered only for what is tracked in it.
    is_ignored: bool = False

    @classmethod
    def above(cls, folder: Path) -> Ignores:
        """Those that a folder inherits. Whoever names an ignored one wants to see what is in it."""
        folders = enclosing_folders(folder)
        tops = (index for index, each in enumerate(folders) if os.path.exists(each / ".git"))
        ignores = cls()
        for index in range(next(tops, 0), 0, -1):
            ignores = ignores.inside(folders[index])
            if ignores._match(folders[index - 1], is_folder=True):
                ignores = cls(tracked=ignores.tracked)
        return ignores

    def inside(self, folder: Path) -> Ignores:
        """Those of a folder that lies directly in this one."""
        patterns, tracked, is_ignored = self
        if os.path.exists(folder / ".git"):
            patterns = _patterns_in(folder / ".git" / "info" / "exclude", folder)
            tracked, is_ignored = cache(partial(_tracked, folder)), False
        else:
            is_ignored = self._match(folder, is_folder=True)
        return Ignores(_patterns_in(folder / ".gitignore", folder) + patterns, tracked, is_ignored)

    def hide(self, path: Path, *, is_folder: bool) -> bool:
        return self._match(path, is_folder=is_folder) and path not in self.tracked()

    def _match(self, path: Path, *, is_folder: bool) -> bool:
        verdicts = (each.verdict(path, is_folder=is_folder) for each in self.patterns)
        return self.is_ignored or next((each for each in verdicts if each is not None), False)


def _patterns_in(file: Path, folder: Path) -> tuple[Patterns, ...]:
    lines = [line for line in text_of(file).split("\n") if line and not line.startswith("#")]
    try:
        return (Patterns(folder, lines),) if lines else ()
    except ValueError:
        # git passes over a line that it cannot read.
        return (Patterns(folder, filter(_is_pattern, lines)),)


def _is_pattern(line: str) -> bool:
    try:
        Patterns(Path(), [line])
    except ValueError:
        return False
    return True


def _tracked(repository: Path) -> frozenset[Path]:
    """The sources that were added in spite of a pattern, and the folders above them."""
    import subprocess

    # A repository's own settings can name a program to run as its file monitor.
    git = ["git", "-C", str(repository), "--git-dir=.git", "-c", "core.fsmonitor="]
    listing = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard", "*.py", "*.ipynb"]
    # A hook's variables speak of the repository that is being committed to.
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    try:
        done = subprocess.run(
            [*git, *listing], stdin=subprocess.DEVNULL, capture_output=True, env=environment
        )
    except OSError:
        return frozenset()
    files = [repository / os.fsdecode(name) for name in done.stdout.split(b"\0")[:-1]]
    return frozenset(each for file in files for each in (file, *file.parents))
