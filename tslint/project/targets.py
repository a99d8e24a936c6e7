"""What the user asks tslint to look at."""

import os
from pathlib import Path
from typing import NamedTuple

from tslint.errors import TslintError


class Target(NamedTuple):
    """A file or a folder, or one definition in a file. The path is absolute."""

    path: Path
    name: str | None = None

    @classmethod
    def parse(cls, text: str, folder: Path = Path()) -> "Target":
        """Read `path` or `path::Name`, relative to `folder`."""
        path, separator, name = text.rpartition("::")
        if not separator or os.path.lexists(folder / text):
            return cls(absolute(folder / text))
        if not path or not all(part.isidentifier() for part in name.split(".")):
            raise TslintError(f"`{text}` is neither a path nor of the form `file.py::Name`")
        return cls(absolute(folder / path), name)


def absolute(path: Path | str) -> Path:
    """The form in which paths are compared. Links stay, since imports go by a link's place."""
    return Path(os.path.abspath(path))
