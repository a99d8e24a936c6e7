"""What the user asks tslint to look at."""

import os
import unicodedata
from pathlib import Path
from typing import NamedTuple

from tslint.errors import TslintError
from tslint.project.layout import names_in


class Target(NamedTuple):
    """A file or a folder, or one definition in a file. The path is absolute."""

    path: Path
    name: str | None = None

    @classmethod
    def parse(cls, text: str, folder: Path = Path()) -> "Target":
        """Read `path` or `path::Name`, relative to `folder`."""
        path, separator, name = text.rpartition("::")
        if not separator or os.path.lexists(folder / text):
            return cls(as_on_disk(folder / text))
        if not path or not all(part.isidentifier() for part in name.split(".")):
            raise TslintError(f"`{text}` is neither a path nor of the form `file.py::Name`")
        return cls(as_on_disk(folder / path), name)


def absolute(path: Path | str) -> Path:
    """The form in which paths are compared. Links stay, since imports go by a link's place."""
    return Path(os.path.abspath(path))


def as_on_disk(path: Path | str) -> Path:
    """`absolute`, in the letters that a listing gives, where a file system takes any case."""
    anchor, *names = absolute(path).parts
    found = Path(anchor.upper() if anchor[1:2] == ":" else anchor)
    for name in names:
        if name != name.swapcase() and os.path.lexists(os.path.join(found, name.swapcase())):
            listed = names_in(found)
            same = (each for each in listed if _folded(each) == _folded(name))
            name = name if name in listed else next(same, name)
        found /= name
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
