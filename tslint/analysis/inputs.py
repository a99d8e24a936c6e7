"""What a result was made from, and whether that still holds."""

from collections.abc import Iterable
from pathlib import Path

from tslint.analysis.cache import digest
from tslint.project import Project, SourceError

# Each file that was read, with what was asked on its behalf: imports as they are written
# (`..layers`) and searches of the project (`?word`), separated by spaces.
Inputs = tuple[tuple[Path, str], ...]


class Snapshot:
    """Answers those questions again for the project as it is now.

    Asking again, and not just comparing files, is what notices a new file that shadows an old
    one, or a package that has been installed since.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self._contents: dict[Path, str] = {}
        self._states: dict[tuple[Path, str], str] = {}

    def inputs(self, dependencies: Iterable[Path]) -> Inputs:
        return tuple((path, self._questions(path)) for path in sorted(dependencies, key=str))

    def state(self, inputs: Inputs) -> str:
        for each in inputs:
            if each not in self._states:
                path, questions = each
                answers = (self._answer(question, path) for question in questions.split())
                self._states[each] = digest("\n".join((self._digest(path), *answers)))
        return digest("".join(map(self._states.__getitem__, inputs)))

    def _questions(self, path: Path) -> str:
        imports = ("." * level + dotted for dotted, level in self.project.imports.get(path, ()))
        searches = (f"?{word}" for word in self.project.searches.get(path, ()))
        return " ".join(sorted((*imports, *searches)))

    def _answer(self, question: str, asker: Path) -> str:
        if question.startswith("?"):
            files = self.project.files_mentioning(question[1:])
            return " ".join(f"{path} {self._digest(path)}" for path in files)
        dotted = question.lstrip(".")
        return str(self.project.find_module(dotted, len(question) - len(dotted), asker))

    def _digest(self, path: Path) -> str:
        if path not in self._contents:
            try:
                self._contents[path] = digest(self.project.contents(path))
            except SourceError as error:
                self._contents[path] = error.message
        return self._contents[path]
