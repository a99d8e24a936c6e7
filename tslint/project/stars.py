"""What `from module import *` carries into a file, and out of it."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tslint.errors import SourceError
from tslint.project.index.lookup import answered_once
from tslint.project.project import Project
from tslint.project.words import mentions
from tslint.syntax.nodes import nodes_in
from tslint.syntax.outline import outline
from tslint.syntax.scopes import binders_of

_STAR = re.compile(r"from(?<![\w.]from)[ \t]*([\w.]+)[\s\\]+import[\s\\]*\*")
# The builtins that these libraries have their own versions of.
_OF_ARRAYS = "abs all any bool max min round sum".split()
_HIDING = {
    "numpy": _OF_ARRAYS,
    "pylab": _OF_ARRAYS,
    "torch": [*_OF_ARRAYS, "float", "int", "range"],
}


class Stars:
    """It errs towards a clash: what reads like such an import in a string or a comment counts."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def may_rebind(self, name: str, target: str, path: Path) -> bool:
        """Whether a file's star imports may make a name mean anything but the dotted `target`."""
        seen, pending = {path}, [path]
        while pending:
            importer = pending.pop()
            for module in _STAR.findall(self._project.text(importer)):
                found = self._project.find_spelled(module, importer)
                if not found and name in _HIDING.get(module, ()) and target != f"{module}.{name}":
                    return True
                if found and found not in seen and self._exports(name, found):
                    if self._meanings(name, found) - {target}:
                        return True
                    seen.add(found)
                    pending.append(found)
        return False

    def may_be_noticed(self, name: str, target: str, path: Path) -> bool:
        """Whether a new global would replace something, here or in a file that imports all."""
        if path.name == "__init__.py" and self._project.find_module(name, 1, path):
            return True
        seen, pending = {path}, [path]
        for file in pending:
            if self._meanings(name, file) - {target} or self.may_rebind(name, target, file):
                return True
            if self._takes_on_trust(name, target, file):
                return True
            importers = set(self._importers(file)) - seen
            if importers and self._exports(name, file):
                seen |= importers
                pending += importers
        return False

    def _takes_on_trust(self, name: str, target: str, path: Path) -> bool:
        """Whether a file reads a name that may come from a module which cannot be read."""
        modules = set(_STAR.findall(self._project.text(path))) - {target.rpartition(".")[0]}
        unread = (each for each in modules if not self._project.find_spelled(each, path))
        if name in sys.stdlib_module_names or not any(unread) or self._meanings(name, path):
            return False
        return any(node.id == name for node in nodes_in(self._tree(path), ast.Name))

    def _meanings(self, name: str, path: Path) -> set[str | None]:
        """The dotted names that a file imports as a global, and None for any other binding."""
        if not mentions(name, self._project.text(path)):
            return set()
        binders = binders_of(name, self._tree(path))
        return {outline(self._project.source(path)).imported(each) for each in binders}

    def _exports(self, name: str, path: Path) -> bool:
        text = self._project.text(path)
        if "__all__" not in text or re.search(rf"['\"]{name}['\"]|__all__ *\.", text):
            return True
        binders = binders_of("__all__", self._tree(path))
        statements = (outline(self._project.source(path)).parent(each) for each in binders)
        values = [getattr(statement, "value", None) for statement in statements]
        return not values or not all(
            isinstance(value, ast.List | ast.Tuple) and not nodes_in(value, ast.Starred)
            for value in values
        )

    def _tree(self, path: Path) -> ast.Module:
        try:
            return self._project.source(path).tree
        except SourceError:
            return ast.Module([], [])

    def _importers(self, path: Path) -> Iterator[Path]:
        stem = path.parent.name if path.name == "__init__.py" else path.stem
        for importer, module in _star_imports(self._project):
            is_likely = module.rpartition(".")[2] in (stem, "")
            if is_likely and self._project.find_spelled(module, importer) == path:
                yield importer


@answered_once
def _star_imports(project: Project) -> list[tuple[Path, str]]:
    files = (*project.graph.reexporting, *project.left_out)
    return [(file, each) for file in files for each in _STAR.findall(project.text(file))]
