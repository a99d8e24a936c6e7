"""Plain data on disk. Whatever goes wrong with it costs time and nothing else."""

import os
import stat
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import tslint
from tslint.driver import plain
from tslint.driver.inputs import digest


class Cache:
    """One file for each key, replaced whole, so that concurrent runs need no lock.

    A file begins with a checksum of its key, its contents and this build of tslint. What is
    damaged, or left from another version, is therefore never read, and is overwritten in time.
    """

    def __init__(self, root: Path) -> None:
        chosen = os.environ.get("TSLINT_CACHE_DIR")
        self._folder = Path(os.path.realpath(chosen or root)) / ("" if chosen else ".tslint_cache")
        # A link may have come with a clone, and can lead anywhere.
        self._is_link = os.path.realpath(self._folder) != str(self._folder)

    def get(self, key: str) -> Any:
        """None if there is no such entry."""
        file = self._folder / digest(key)[:32]
        try:
            if self._is_link or not stat.S_ISREG(file.lstat().st_mode):
                return None
            checksum, _, text = file.read_text("ascii").partition("\n")
        except (OSError, ValueError):
            return None
        return plain.loads(text) if checksum == _checksum(key, text) else None

    def put(self, key: str, value: object) -> None:
        if self._is_link:
            return
        text = plain.dumps(value)
        file = self._folder / digest(key)[:32]
        draft = file.with_suffix(f".{os.urandom(4).hex()}")
        try:
            self._create()
            draft.write_text(f"{_checksum(key, text)}\n{text}", "ascii")
            draft.replace(file)
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def _create(self) -> None:
        with suppress(FileExistsError):
            self._folder.mkdir(parents=True)
            (self._folder / ".gitignore").write_text("*\n")
            # The standard mark by which backup tools know a cache.
            signature = "Signature: 8a477f597d28d172789f06886806bc55\n"
            (self._folder / "CACHEDIR.TAG").write_text(signature)


def _checksum(key: str, text: str) -> str:
    return digest(f"{_build()}\n{key}\n{text}")


@cache
def _build() -> str:
    """Changes with the interpreter and with any file of tslint, as a version number would not."""
    stamps = [sys.version]
    for folder, folders, names in os.walk(os.path.dirname(tslint.__file__)):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            with suppress(OSError):
                status = os.stat(os.path.join(folder, name))
                stamps.append(f"{name} {status.st_size} {status.st_mtime_ns}")
    return digest("\n".join(stamps))
