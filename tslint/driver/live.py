"""Following the keystrokes in an editor, without building the project's models again for each."""

from __future__ import annotations

import ast
from functools import cached_property

from tslint.driver import surviving
from tslint.driver.checker import Checker
from tslint.driver.file_checker import compilers_for
from tslint.infer.script.compiler import Compiler
from tslint.project import Project
from tslint.syntax.grafting import graft


class LiveChecker(Checker):
    """Most typing is inside a function that no constructor runs, and then all instances still hold.

    It changes its trees of the open files in place, so those are copies that nobody else sees.
    """

    def __init__(self, project: Project) -> None:
        self._texts = dict(project.overlay)
        super().__init__(project.with_own_copies())

    @cached_property
    def compilers(self) -> list[Compiler]:
        compilers = compilers_for(self._project)
        for each in compilers:
            each.program.default_builds = {}
        return compilers

    def follow(self, project: Project) -> bool:
        """Serve a later snapshot. If that gives False, the checker is of no more use.

        Raises SourceError, and stays as it was, while an edited file does not parse.
        """
        if project.overlay.keys() != self._texts.keys() or self._dropped:
            return False
        edited = [path for path, text in project.overlay.items() if text != self._texts[path]]
        sources = [project.source(path) for path in edited]
        copies = [source.with_text(source.text) for source in sources]
        for copy in copies:
            _ = copy.tree
        if any(self._problems_with(path) or path.suffix != ".py" for path in edited):
            return False
        for copy in copies:
            if not (done := graft(self._project.source(copy.path), copy, self._has_not_run)):
                return False
            self.compilers = [surviving.after(done, each) for each in self.compilers]
        self._texts = dict(project.overlay)
        return True

    def _has_not_run(self, function: ast.FunctionDef) -> bool:
        return not any(function in each.program.entered for each in self.compilers)
