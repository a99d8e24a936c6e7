"""Running the project's files from an overlay.

A file that is imported runs as Python runs it, but for carrying on after a statement that fails. A
script, and the file that a root is taken from, runs only as far as it is asked for.
"""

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
import traceback
import types
from contextlib import nullcontext
from typing import Any, Iterable, Mapping, Sequence

from . import deferral, precompiled, side_effects
from .paths import canonical
from .slicing import Slicer, leaves_of, pruned
from .statements import DEFINITIONS, IMPORTS, binds, reads
from .timeouts import time_limit

_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
_STANDARD_LIBRARY = canonical(os.path.dirname(os.__file__))
# For a statement that is run only in case it matters.
_SET_UP_SECONDS = 10


def remember(path: str, text: str) -> None:
    """Make torch read `text` for `path`. With a time stamp it would go back to the disk."""
    lines = [f"{line}\n" for line in re.split(r"\r\n|\r|\n", text)]
    linecache.cache[path] = len(text), None, lines, path


class Workspace:
    """The project as this attempt sees it. It is also the import hook for the project's files."""

    def __init__(self, root: str, texts: Mapping[str, str]) -> None:
        self._root = os.path.join(canonical(root), "")
        self._texts = {canonical(path): text for path, text in texts.items()}
        self._unsaved = {path for path in self._texts if not os.path.exists(path)}
        # By the name that each file has in tracebacks.
        self.loaded: dict[str, str] = {}
        # Statements that raised, each with the names that it leaves unbound.
        self.failures: list[tuple[frozenset[str], BaseException]] = []
        # The module that a root is being taken from, unless its package has imported it.
        self._entry: str | None = None

    def text(self, path: str) -> str:
        if path not in self.loaded:
            text = self._texts.get(canonical(path))
            if text is None:
                with tokenize.open(path) as file:
                    text = file.read()
            self.loaded[path] = text
            remember(path, text)
        return self.loaded[path]

    def owns(self, path: str) -> bool:
        real, given = canonical(path), os.path.normcase(os.path.abspath(path))
        inside = any(each.startswith(self._root) for each in (real, given))
        inside = inside and _INSTALL_FOLDERS.isdisjoint(real[len(self._root) :].split(os.sep))
        return real in self._texts or (inside and not real.startswith(_STANDARD_LIBRARY))

    def relative(self, path: str) -> str:
        """As a message names a file."""
        return os.path.relpath(os.path.realpath(path), self._root)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = self._find_unsaved(name, path) or importlib.machinery.PathFinder.find_spec(
            name, path
        )
        if spec and spec.origin and spec.origin.endswith(".py") and self.owns(spec.origin):
            spec.loader = self  # type: ignore[assignment]
            return spec
        return None

    def _find_unsaved(
        self, name: str, path: Sequence[str] | None
    ) -> importlib.machinery.ModuleSpec | None:
        """A file that is in the overlay alone."""
        for folder in (sys.path if path is None else path) if self._unsaved else ():
            stem = os.path.join(folder, name.rpartition(".")[2])
            for file in (os.path.join(stem, "__init__.py"), f"{stem}.py"):
                if canonical(file) in self._unsaved:
                    return importlib.util.spec_from_file_location(name, file)
        return None

    def create_module(self, spec: object) -> types.ModuleType:
        return _Module("")

    def exec_module(self, module: _Module) -> None:
        assert module.__spec__ is not None and module.__spec__.origin is not None
        module.__name__ = module.__spec__.name
        path = module.__spec__.origin
        program = Program(self, module, path, *precompiled.get(path, self.text(path)))
        is_entry = module.__name__ == self._entry and os.path.basename(path) != "__init__.py"
        if is_entry or program.slicer.is_script:
            program.set_up()
        else:
            program.run_all()

    def tree(self, path: str) -> ast.Module:
        return precompiled.parsed(path, self.text(path))

    def module(self, path: str, name: str) -> Program:
        """A file as it is imported; as a script if it cannot be."""
        if all(part.isidentifier() for part in name.split(".")) and path.endswith(".py"):
            package = name.rpartition(".")[0]
            if package:
                importlib.import_module(package)
            self._entry = name
            program = vars(importlib.import_module(name)).get("__program__")
            if isinstance(program, Program) and canonical(program.path) == canonical(path):
                return program
        return self.script(path, name, self.tree(path).body)

    def script(self, path: str, name: str, body: list[ast.stmt]) -> Program:
        module = sys.modules["__main__"] = _Module("__main__")
        module.__file__, module.__package__ = path, name.rpartition(".")[0]
        program = Program(self, module, path, body, {})
        program.set_up()
        return program

    def is_expected(self, error: BaseException) -> bool:
        """Whether it is a failure to import that some running code of the project tries for."""
        running = traceback.walk_stack(None) if isinstance(error, ImportError) else ()
        return any(
            _is_tried(self.tree(frame.f_code.co_filename), row)
            for frame, row in running
            if frame.f_code.co_filename in self.loaded
        )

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
        if (
            program
            and program.is_partial
            and (name in ("__all__", "__version__") or not name.startswith("__"))
        ):
            # A star import asks for `__all__`, and without one takes whatever is there.
            is_star = name == "__all__" and name not in program.slicer.names
            program.provide(program.slicer.names if is_star else [name])
        if name not in vars(self):
            raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'")
        return vars(self)[name]


class Program:
    """One file's statements, and which of them have been run."""

    def __init__(
        self,
        workspace: Workspace,
        module: _Module,
        path: str,
        body: list[ast.stmt],
        code: Mapping[ast.stmt, types.CodeType],
    ) -> None:
        self.path = path
        self.namespace = vars(module)
        self.namespace["__program__"] = self
        self.slicer = Slicer(body)
        self._workspace = workspace
        self._done: set[ast.AST] = set()
        text = workspace.text(path)
        self._code, self._flags = code, precompiled.future_flags(body)
        self._has_script_modules = "ScriptModule" in text
        # What is run once and for all, and what of that the root may well do without.
        self._lasting: set[ast.AST] = set()
        self._optional: set[ast.AST] = set()
        self._running: ast.stmt | None = None

    @property
    def is_partial(self) -> bool:
        return len(self._done) < len(self.slicer.leaves)

    def run_all(self) -> None:
        self._done.update(self.slicer.leaves)
        for statement in self.slicer.body:
            self._run(statement)

    def set_up(self) -> None:
        """Run the statements that are there for their effects."""
        comments = re.findall(r"#\s*type:(.*)", self._workspace.text(self.path))
        leaves = side_effects.set_up(self.slicer)
        self._optional.update(each for each in leaves if isinstance(each, ast.Expr))
        self._lasting = self.slicer.needed(re.findall(r"\w+", " ".join(comments)), leaves)
        self.provide(())

    def extend(self, statements: list[ast.stmt]) -> None:
        self.slicer = Slicer([*self.slicer.body, *statements])
        self.set_up()

    def provide(self, names: Iterable[str]) -> None:
        """Run what has not yet been run of all that is needed."""
        needed = self.slicer.needed(names) | self._lasting
        for statement in self.slicer.body:
            if statement is self._running:
                # In a cycle of imports, Python has got only so far.
                break
            part = pruned(statement, needed - self._done)
            if isinstance(part, ast.stmt):
                self._done.update(needed.intersection(leaves_of(statement)))
                outer, self._running = self._running, statement
                try:
                    self._run(part)
                finally:
                    self._running = outer

    def evaluate(self, expression: ast.expr) -> Any:
        """The value, made anew each time: only what definitions rest on is not run again."""
        definitions = [each for each in self._done if isinstance(each, (*DEFINITIONS, *IMPORTS))]
        lasting = self.slicer.needed((), definitions) | self._lasting
        self._done -= self.slicer.needed(reads(expression)) - lasting
        self.provide(reads(expression))
        return eval(compile(ast.Expression(expression), self.path, "eval"), self.namespace)

    def _run(self, statement: ast.stmt) -> None:
        try:
            code = self._code.get(statement) or precompiled.code_of(
                statement, self.path, self._flags
            )
            limit = time_limit(_SET_UP_SECONDS) if statement in self._optional else nullcontext()
            with deferral.plain_script_modules(self._has_script_modules), limit:
                exec(code, self.namespace)
        except (Exception, SystemExit) as error:
            if self._workspace.is_expected(error):
                raise
            # It may not matter. If it does, this is the reason to give.
            self._workspace.failures.append((binds(statement), self._workspace.cause(error)))


def _is_tried(tree: ast.Module, row: int) -> bool:
    """Whether a row is in the body of a `try` that has a handler."""
    return any(
        node.body[0].lineno <= row < node.handlers[0].lineno
        for node in ast.walk(tree)
        if isinstance(node, ast.Try) and node.handlers
    )
