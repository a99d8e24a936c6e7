"""Writing new texts so that every file is changed or none is."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tslint.project import Project, TslintError


def changed_on_disk(paths: Iterable[Path], project: Project) -> list[Path]:
    """The files that no longer hold what the project read from them."""
    return [path for path in paths if _contents(path) != project.saved_bytes(path)]


def write(texts: Mapping[Path, str], project: Project) -> None:
    """Replace files, keeping their mode, owner and links to them. Raises TslintError.

    Everything that can fail is done beside the files first. Then each is swapped in by a rename.
    """
    contents: dict[Path, bytes] = {}
    for path, text in texts.items():
        new = project.source(path).encode(text)
        if contents.setdefault(path.resolve(), new) != new:
            raise TslintError(f"{path} was fixed differently under two names; nothing was written")
    with _interrupts_postponed(), ExitStack() as cleanup:
        try:
            staged = {
                path: (_stage(path, new, cleanup), _stage(path, path.read_bytes(), cleanup))
                for path, new in contents.items()
            }
            if changed := changed_on_disk(texts, project):
                raise TslintError(f"{changed[0]} changed during the run; nothing was written")
            with ExitStack() as undo:
                for path, (new_copy, old_copy) in staged.items():
                    os.replace(new_copy, path)
                    undo.callback(os.replace, old_copy, path)
                undo.pop_all()
        except OSError as error:
            name = error.filename2 or error.filename or "the fixes"
            message = f"Cannot write {name}: {error.strerror}; nothing was written"
            raise TslintError(message) from error


def _stage(path: Path, contents: bytes, cleanup: ExitStack) -> Path:
    """A finished copy beside a file, ready to take its place."""
    # A rename would replace even a read-only file, whose owner has said not to change it.
    os.close(os.open(path, os.O_WRONLY))
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".tslint-", suffix=".tmp")
    cleanup.callback(Path(name).unlink, missing_ok=True)
    with open(handle, "wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(handle)
    status = path.stat()
    if (status.st_uid, status.st_gid) != (os.stat(name).st_uid, os.stat(name).st_gid):
        with suppress(PermissionError):
            os.chown(name, status.st_uid, status.st_gid)
    shutil.copymode(path, name)
    return Path(name)


def _contents(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes()
    return None


@contextmanager
def _interrupts_postponed() -> Iterator[None]:
    received: list[int] = []

    def deliver() -> None:
        for number in received:
            signal.raise_signal(number)

    with ExitStack() as restore:
        restore.callback(deliver)
        # Only the main thread is ever interrupted, and only it may set handlers.
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                previous = signal.signal(number, lambda number, _: received.append(number))
                restore.callback(signal.signal, number, previous)
        yield
