"""What a result was made from, and whether that still holds."""

from collections.abc import Iterable
from pathlib import Path

from tslint.analysis.cache import digest
from tslint.project import Project, SourceError

# Each file that was read, with the `Project.questions` asked for its sake, separated by spaces.
Inputs = tuple[tuple[Path, str], ...]


class Snapshot:
    """Answers those questions again for the project as it is now.

    Asking again, and not just comparing files, is what notices a new file that shadows an old
    one, or a package that has been installed since.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self._contents: dict[Path, str] = {}
        self._answers: dict[tuple[str, Path], str] = {}
        self._states: dict[tuple[Path, str], str] = {}

    def inputs(self, dependencies: Iterable[Path]) -> Inputs:
        paths, pending = set(), list(dependencies)
        while pending:
            if (path := pending.pop()) not in paths:
                paths.add(path)
                # Such a package is no file to depend on, but modules are sought on its behalf.
                pending += (each / "__init__.py" for each in self.project.namespaces.get(path, ()))
        return tuple((path, self._questions(path)) for path in sorted(paths, key=str))

    def state(self, inputs: Inputs) -> str:
        for each in inputs:
            if each not in self._states:
                path, questions = each
                answers = (self._answer(question, path) for question in questions.split())
                self._states[each] = digest("\n".join((self._digest(path), *answers)))
        return digest("".join(map(self._states.__getitem__, inputs)))

    def _questions(self, path: Path) -> str:
        return " ".join(sorted(self.project.questions[path]))

    def _answer(self, question: str, asker: Path) -> str:
        if (question, asker) not in self._answers:
            named, read = self.project.answer(question, asker)
            self._answers[question, asker] = " ".join(
                map(str, (*named, *read, *map(self._digest, read)))
            )
        return self._answers[question, asker]

    def _digest(self, path: Path) -> str:
        if path not in self._contents:
            try:
                self._contents[path] = digest(self.project.contents(path))
            except SourceError as error:
                self._contents[path] = error.message
        return self._contents[path]
