"""What a result was made from, and whether that still holds."""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from tslint.project import Project, SourceError
from tslint.project.searches import Search


def digest(data: str | bytes) -> str:
    return sha256(
        data.encode(errors="surrogatepass") if isinstance(data, str) else data
    ).hexdigest()


class Read(NamedTuple):
    path: Path
    # The modules that were sought for it, separated by spaces.
    sought: str


Inputs = tuple[Read | Search, ...]


def inputs_of(dependencies: Iterable[Path], project: Project) -> Inputs:
    paths, pending = set(), list(dependencies)
    while pending:
        if (path := pending.pop()) not in paths:
            paths.add(path)
            # Such a package is no file to depend on, but modules are sought on its behalf.
            pending += (each / "__init__.py" for each in project.namespaces.get(path, ()))
    reads = (Read(path, " ".join(sorted(project.sought[path]))) for path in paths)
    return (*reads, *project.searched)


class Snapshot:
    """Seeks and searches again in the project as it is now.

    Asking again, and not just comparing files, is what notices a new file that shadows an old
    one, or a package that has been installed since.
    """

    def __init__(self, project: Project) -> None:
        # A view of its own, since what is asked here is no input of any job.
        self._project = project.with_overlay({})
        self._contents = cache(self._digest)
        self._state = cache(self._state_of)

    def state(self, inputs: Inputs, kind: type[Read | Search]) -> str:
        return digest("".join(self._state(each) for each in inputs if isinstance(each, kind)))

    def _state_of(self, one: Read | Search) -> str:
        return self._file_state(*one) if isinstance(one, Read) else self._search_state(one)

    def _file_state(self, path: Path, sought: str) -> str:
        found = (self._project.find_spelled(each, path) for each in sought.split())
        return digest("\n".join((self._contents(path), *map(str, found))))

    def _search_state(self, search: Search) -> str:
        if (found := self._project.search(search)) is None:
            return "too many"
        return digest(repr((found.users, sorted(found.carriers, key=str))))

    def _digest(self, path: Path) -> str:
        try:
            return digest(self._project.contents(path))
        except SourceError as error:
            return error.message
