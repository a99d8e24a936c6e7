"""Running the project's files from an overlay, each only as far as it is asked for."""

from __future__ import annotations

import ast
import importlib
import importlib.machinery
import importlib.util
import linecache
import os
import re
import sys
import tokenize
import types
from typing import Any, Iterable, Mapping, Sequence

from . import substitutes
from .slicing import Slicer, leaves_of, pruned
from .statements import DEFINITIONS, IMPORTS, assigns_into, base, binds, calls, reads

_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


def remember(path: str, text: str) -> None:
    """Make torch read `text` for `path`. With a time stamp it would go back to the disk."""
    lines = [f"{line}\n" for line in re.split(r"\r\n|\r|\n", text)]
    linecache.cache[path] = len(text), None, lines, path


class Workspace:
    """The project as this attempt sees it. It is also the import hook for the project's files."""

    def __init__(self, root: str, texts: Mapping[str, str]) -> None:
        self._root = os.path.join(os.path.realpath(root), "")
        self._texts = {os.path.realpath(path): text for path, text in texts.items()}
        # By the name that each file has in tracebacks.
        self.loaded: dict[str, str] = {}
        # Statements that raised, each with the names that it leaves unbound.
        self.failures: list[tuple[frozenset[str], BaseException]] = []

    def text(self, path: str) -> str:
        if path not in self.loaded:
            text = self._texts.get(os.path.realpath(path))
            if text is None:
                with tokenize.open(path) as file:
                    text = file.read()
            self.loaded[path] = text
            remember(path, text)
        return self.loaded[path]

    def owns(self, path: str) -> bool:
        real = os.path.realpath(path)
        inside = any(each.startswith(self._root) for each in (real, os.path.abspath(path)))
        inside = inside and _INSTALL_FOLDERS.isdisjoint(real[len(self._root) :].split(os.sep))
        return real in self._texts or (inside and not real.startswith(os.path.dirname(os.__file__)))

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith(".py") and self.owns(spec.origin):
            spec.loader = self  # type: ignore[assignment]
            return spec
        return None

    def create_module(self, spec: object) -> types.ModuleType:
        return _Module("")

    def exec_module(self, module: _Module) -> None:
        assert module.__spec__ is not None and module.__spec__.origin is not None
        module.__name__ = module.__spec__.name
        path = module.__spec__.origin
        program = Program(self, module, path, self.tree(path).body)
        if os.path.basename(path) == "__init__.py":
            program.provide(program.slicer.names)
        # Registries are filled by decorators.
        leaves = program.slicer.leaves
        program.provide((), [each for each in leaves if getattr(each, "decorator_list", None)])

    def tree(self, path: str) -> ast.Module:
        text = self.text(path)
        tree = ast.parse(text, path)
        return substitutes.on_cpu(tree) if "cuda" in text else tree

    def module(self, path: str, name: str) -> Program:
        """A file as it is imported; as a script if it cannot be."""
        if all(part.isidentifier() for part in name.split(".")) and path.endswith(".py"):
            program = vars(importlib.import_module(name)).get("__program__")
            if isinstance(program, Program) and os.path.samefile(program.path, path):
                return program
        return self.script(path, name, self.tree(path).body)

    def script(self, path: str, name: str, body: list[ast.stmt]) -> Program:
        module = sys.modules["__main__"] = _Module("__main__")
        module.__file__, module.__package__ = path, name.rpartition(".")[0]
        return Program(self, module, path, body)

    def cause(self, error: BaseException) -> BaseException:
        """The earlier failure that left the name unbound which `error` misses; else `error`."""
        missing = re.search(r"(?:name|attribute) '(\w+)'|undefined value (\w+)", str(error))
        name = missing and (missing[1] or missing[2])
        for unbound, failure in reversed(self.failures):
            if name in unbound or (name and "*" in unbound and isinstance(error, NameError)):
                return failure
        return error


class _Module(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        program = vars(self).get("__program__")
        if program and (name in ("__all__", "__version__") or not name.startswith("__")):
            # A star import asks for `__all__`, and without one takes whatever is there.
            is_star = name == "__all__" and name not in program.slicer.names
            program.provide(program.slicer.names if is_star else [name])
        if name not in vars(self):
            raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'")
        return vars(self)[name]


class Program:
    """One file's statements, and which of them have been run."""

    def __init__(
        self, workspace: Workspace, module: _Module, path: str, body: list[ast.stmt]
    ) -> None:
        self.path = path
        self.namespace = vars(module)
        self.namespace["__program__"] = self
        self.slicer = Slicer(body)
        self._workspace = workspace
        self._done: set[ast.AST] = set()
        text = workspace.text(path)
        self._flags = 0
        for each in body:
            if isinstance(each, ast.ImportFrom) and each.module == "__future__":
                features = importlib.import_module("__future__")
                self._flags |= sum(getattr(features, name).compiler_flag for name in binds(each))
        self._has_script_modules = "ScriptModule" in text
        commented = re.findall(r"\w+", " ".join(re.findall(r"#\s*type:(.*)", text)))
        self._always = self.slicer.needed(commented, filter(self._is_set_up, self.slicer.leaves))

    def extend(self, statements: list[ast.stmt]) -> None:
        self.slicer = Slicer([*self.slicer.body, *statements])

    def provide(self, names: Iterable[str], leaves: Iterable[ast.AST] = ()) -> None:
        """Run what has not yet been run of all that is needed."""
        needed = self.slicer.needed(names, leaves) | self._always
        for statement in self.slicer.body:
            part = pruned(statement, needed - self._done)
            if isinstance(part, ast.stmt):
                self._done.update(needed.intersection(leaves_of(statement)))
                self._run(part)

    def evaluate(self, expression: ast.expr) -> Any:
        """The value, made anew each time: only what definitions rest on is not run again."""
        definitions = [each for each in self._done if isinstance(each, (*DEFINITIONS, *IMPORTS))]
        lasting = self.slicer.needed((), definitions) | self._always
        self._done -= self.slicer.needed(reads(expression)) - lasting
        self.provide(reads(expression))
        return eval(compile(ast.Expression(expression), self.path, "eval"), self.namespace)

    def _run(self, statement: ast.stmt) -> None:
        module = ast.parse("")
        module.body = [statement]
        try:
            code = compile(module, self.path, "exec", self._flags, dont_inherit=True)
            with substitutes.plain_script_modules(self._has_script_modules):
                exec(code, self.namespace)
        except (Exception, SystemExit) as error:
            # It may not matter. If it does, this is the reason to give.
            self._workspace.failures.append((binds(statement), self._workspace.cause(error)))

    def _is_set_up(self, leaf: ast.AST) -> bool:
        """Whether a statement is there for its effect on all that follows."""
        if not isinstance(leaf, IMPORTS):
            changed = assigns_into(leaf) | {base(call.func) for call in calls(leaf)}
            is_path = "sys" in changed and "attr='path'" in ast.dump(leaf)
            return is_path or "os" in assigns_into(leaf)
        if "*" in binds(leaf):
            return True
        # An import of the project's own that nothing uses fills a registry or patches something.
        name = leaf.names[0].name if isinstance(leaf, ast.Import) else leaf.module or ""
        top = name.partition(".")[0]
        is_own = getattr(leaf, "level", 0) or self._workspace.find_spec(top, None)
        return bool(is_own) and not any(binds(leaf) & reads(other) for other in self.slicer.body)
