"""Files that are made beside their places, and moved there only once they have passed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tslint.project import TslintError


class Destination(NamedTuple):
    path: Path
    # Where the file is to be made.
    draft: Path

    def commit(self) -> None:
        """Replace the file in one step, keeping its mode and links to it."""
        real = self.path.resolve()
        with _explained(self.path):
            with open(self.draft, "rb+") as file:
                os.fsync(file.fileno())
            real.parent.mkdir(parents=True, exist_ok=True)
            if real.exists():
                shutil.copymode(real, self.draft)
            os.replace(self.draft, real)


@contextmanager
def destination(path: Path) -> Iterator[Destination]:
    """Raises TslintError at once if the file could not be written in the end."""
    with _explained(path):
        real = path.resolve()
        if real.exists():
            if not real.is_file():
                raise TslintError(f"Cannot write {path}: it is not a regular file")
            # A rename would replace even a read-only file, whose owner has said not to change it.
            os.close(os.open(real, os.O_WRONLY))
        nearest = next(filter(Path.exists, real.parents))
        folder = TemporaryDirectory(dir=nearest, prefix=".tslint-")
    with folder:
        # torch wants a suffix, and names the folder inside an archive after the rest.
        yield Destination(path, Path(folder.name, "archive.pt"))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TslintError(f"Cannot write {path}: {error.strerror}") from error
