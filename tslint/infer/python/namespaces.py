"""The globals of each file, evaluated one name at a time as they are asked for."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path

from tslint.infer.python import objects, statements
from tslint.infer.python.frames import Frame, Guess, RaisedError, Run
from tslint.infer.python.values import (
    SCALARS,
    Const,
    Entries,
    External,
    Foreign,
    Imported,
    Instance,
    Items,
    Unknown,
    Value,
    kind_of,
    text_of,
    widened,
)
from tslint.project import Project, Source, SourceError
from tslint.syntax.mutators import MUTATING
from tslint.syntax.nodes import Definition
from tslint.syntax.scopes import bound_name
from tslint.syntax.statements import bound_names, globals_used
from tslint.tables import Absent, Table

# Known from the tables or modelled in code, and never read.
_LIBRARIES = sys.stdlib_module_names | {"torch", "numpy", "scipy", "yaml", "typing_extensions"}
_RENAMED = {"typing_extensions": "typing", "collections.abc": "typing"}
_MUTATION = rf"(?:\[.*\] *=[^=]|\.(?:{'|'.join(sorted(MUTATING))})\()"


class Program:
    """All the code that can be imported, as one torch release sees it."""

    def __init__(self, project: Project, table: Table) -> None:
        self.project = project
        self.table = table
        # As `Run.built`, for the modules that come out the same in every run.
        self.built: dict[object, Instance] = {}
        # What functions under `functools.cache` have returned, and the guesses that it took.
        self.results: dict[object, tuple[Value, list[Guess]]] = {}
        # The functions that have been run, and for an editor, the modules built from defaults.
        self.entered: set[ast.AST] = set()
        self.default_builds: dict[object, tuple[Run, list[Value]]] | None = None
        # The libraries' names that a script may have given other values.
        self.patched: set[str] = set()
        self._namespaces: dict[Path, Namespace] = {}
        self._externals: dict[str, External] = {}

    def namespace(self, path: Path) -> Namespace:
        if path not in self._namespaces:
            self._namespaces[path] = Namespace(self, path)
        return self._namespaces[path]

    def external(self, dotted: str) -> External:
        if dotted not in self._externals:
            entry = self.table.lookup(dotted) if dotted.startswith("torch.") else None
            outer, _, last = dotted.rpartition(".")
            renamed = f"{_RENAMED[outer]}.{last}" if outer in _RENAMED else dotted
            self._externals[dotted] = External(entry.name if entry else renamed)
        return self._externals[dotted]


class Namespace:
    """One file, or the folder of a package without `__init__.py`."""

    def __init__(self, program: Program, path: Path) -> None:
        self.program = program
        self.path = path
        self.is_folder = not path.suffix and path.is_dir()
        self.frame = Frame(Run(program), self, {})
        # The files that names were fetched from.
        self.uses: set[Namespace] = set()
        self.literals: dict[ast.Constant, Const] = {}
        self._executed: dict[ast.stmt, Callable[[str], Value | None]] = {}
        self._imported: dict[ast.alias, Value | None] = {}
        self._final: dict[str, Value | None] = {}

    @cached_property
    def source(self) -> Source:
        return self.program.project.source(self.path)

    @cached_property
    def name(self) -> str:
        return self.program.project.module_name(self.path)[1]

    @cached_property
    def body(self) -> list[ast.stmt] | None:
        """None if the file cannot be parsed."""
        if self.is_folder:
            return []
        try:
            return self.source.tree.body
        except SourceError:
            return None

    @cached_property
    def postpones_annotations(self) -> bool:
        return "annotations" in self._bindings and any(
            isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
            for statement in self._bindings["annotations"]
        )

    def lookup(self, name: str, before: int | None = None) -> Value | None:
        """A global's last value, or its value above a row. None if nothing binds it."""
        if before is None and name in self._final:
            return self._final[name]
        if self.body is None:
            return Unknown("unreadable file")
        if before is None:
            # Star imports can go round in a circle.
            self._final[name] = None
        found = self._latest(name, before or sys.maxsize)
        if before is None:
            self._final[name] = found
        for statement in self._bindings.get(f"{name}.", ()):
            if statement.lineno < (before or sys.maxsize):
                self._execute(statement)
        return found

    def fill_registries(self) -> None:
        """Make the top-level calls, such as `register_block(...)`, that builders count on."""
        for statement in self.body or ():
            match statement:
                case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
                    if "register" in name:
                        self._execute(statement)

    def names(self) -> list[str]:
        return [name for name in self._bindings if name.isidentifier()]

    def bindings(self, name: str) -> list[ast.stmt]:
        """The top-level statements that bind a name."""
        return self._bindings.get(name, [])

    def forget(self, name: str) -> None:
        """Take a global to be unknown to functions and importers. A flag stays a flag."""
        before = self.lookup(name)
        is_scalar = isinstance(before, Const) and before.value is not None
        self._final[name] = widened(before) if before and is_scalar else Unknown("patched")

    @contextmanager
    def patched(self, name: str, value: Value) -> Iterator[None]:
        before, self._final[name] = self.lookup(name), value
        try:
            yield
        finally:
            self._final[name] = before

    @cached_property
    def free_names(self) -> frozenset[str]:
        """The globals that its functions and classes use."""
        definitions = (each for each in self.body or () if isinstance(each, Definition))
        return frozenset().union(*map(globals_used, definitions))

    def binding(self, name: str) -> ast.stmt:
        """The last statement that may bind a name that `lookup` finds."""
        return (self._bindings.get(name) or self._bindings.get("*") or self.body or [])[-1]

    def attribute(self, name: str) -> Value | None:
        """A global, or else a submodule."""
        found = self.lookup(name)
        if found is None and (self.path.stem == "__init__" or self.is_folder):
            inside = self.path / "__init__.py" if self.is_folder else self.path
            found = self._module(name, 1, inside)
        return found

    def import_module(self, dotted: str, level: int = 0) -> Value:
        if not level and dotted.partition(".")[0] in _LIBRARIES:
            return self.program.external(dotted)
        return self._module(dotted, level, self.path) or Unknown("import not found")

    def imported(self, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> Value:
        """What one name of an import statement stands for."""
        if isinstance(statement, ast.Import):
            return self.import_module(alias.name if alias.asname else alias.name.partition(".")[0])
        module = self.import_module(statement.module or "", statement.level)
        if isinstance(module, External):
            return objects.of_library(module, alias.name, self.program) or Unknown(
                "import not found"
            )
        found = module.namespace.attribute(alias.name) if isinstance(module, Imported) else None
        return found or Unknown("import not found")

    def imported_once(
        self, statement: ast.Import | ast.ImportFrom, alias: ast.alias
    ) -> Value | None:
        """None while the import leads back to itself, as when a package imports a submodule."""
        if alias not in self._imported:
            self._imported[alias] = None
            self._imported[alias] = self.imported(statement, alias)
        return self._imported[alias]

    def dependencies(self) -> set[Path]:
        """This file and all that anything evaluated in it so far was read from."""
        seen, pending = {self}, [self]
        while pending:
            fresh = pending.pop().uses - seen
            seen |= fresh
            pending += fresh
        return {namespace.path for namespace in seen if not namespace.is_folder}

    def _module(self, dotted: str, level: int, importer: Path) -> Imported | None:
        path = self.program.project.find_module(dotted, level, importer)
        if path is None:
            return None
        namespace = self.program.namespace(path)
        self.uses.add(namespace)
        return Imported(namespace)

    @cached_property
    def _bindings(self) -> dict[str, list[ast.stmt]]:
        """The statements that bind each name; under `name.`, those that set its attributes."""
        bindings: dict[str, list[ast.stmt]] = {}
        for statement in self.body or ():
            for name in dict.fromkeys(bound_names(statement)):
                bindings.setdefault(name, []).append(statement)
            match statement:
                case ast.Assign(targets=[ast.Attribute(value=ast.Name(id=name))]):
                    bindings.setdefault(f"{name}.", []).append(statement)
        return bindings

    def _latest(self, name: str, before: int) -> Value | None:
        candidates = self._bindings.get(name, [])
        if stars := self._bindings.get("*"):
            candidates = sorted({*candidates, *stars}, key=lambda statement: statement.lineno)
        fallback = None
        for statement in reversed(candidates):
            if statement.lineno >= before:
                continue
            found = self._bound_by(statement, name)
            if isinstance(found, Unknown) and found.reason == "star import":
                fallback = found
            elif found is not None:
                return found
            elif name in self._bindings and statement in self._bindings[name]:
                fallback = Unknown("bound in a branch not taken")
        if fallback is None and not self._rebound.isdisjoint((name, "*")):
            return Unknown("bound by a function")
        return fallback

    def _bound_by(self, statement: ast.stmt, name: str) -> Value | None:
        if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
            return self._starred(statement, name)
        if isinstance(statement, ast.Import | ast.ImportFrom):
            alias = next(each for each in statement.names[::-1] if bound_name(each) == name)
            return self.imported_once(statement, alias)
        found = self._execute(statement)(name)
        if found is None and statement in self._bindings.get("*", ()):
            return Unknown("star import")
        return found

    def _starred(self, statement: ast.ImportFrom, name: str) -> Value | None:
        match self.import_module(statement.module or "", statement.level):
            case Imported(namespace):
                if not namespace._may_bind(name):
                    return None
                listed = namespace.lookup("__all__")
                if isinstance(listed, Items) and listed.exact:
                    public = name in map(text_of, listed.items)
                else:
                    public = not name.startswith("_")
                return namespace.lookup(name) if public else None
            case External(module):
                has = _library_exports(self.program.table, module, name)
                if has is not None:
                    return self.program.external(f"{module}.{name}") if has else None
        return Unknown("star import")

    def _may_bind(self, name: str) -> bool:
        """Judged by its text, which spares parsing all that a package star-imports."""
        text = self.program.project.text(self.path) if not self.is_folder else ""
        return not text or name in text or "import *" in text or "globals()" in text

    def _execute(self, statement: ast.stmt) -> Callable[[str], Value | None]:
        """What a statement has bound each name to."""
        if statement not in self._executed:
            names = dict.fromkeys(bound_names(statement), Unknown("circular definition"))
            self._executed[statement] = names.get
            first = self._after(statement, unknown_is=True)
            if first and not first.run.guesses:
                first.variables.update((n, self._shared(n, v)) for n, v in first.variables.items())
                self._executed[statement] = partial(_bound_in, first)
            else:
                second = first and self._after(statement, unknown_is=False)
                self._executed[statement] = cache(
                    lambda name: _either(name, first, second) if name in names else None
                )
        return self._executed[statement]

    def _after(self, statement: ast.stmt, *, unknown_is: bool) -> Frame | None:
        """The variables that a statement leaves, or None if it raises."""
        frame = Frame(Run(self.program, unknown_is), self, {}, before=statement.lineno, imports={})
        try:
            statements.execute([statement], frame)
        except RaisedError:
            return None
        return frame

    def _shared(self, name: str, value: Value) -> Value:
        """Allow for what other code does to a global, such as filling a registry."""
        if isinstance(value, Items | Entries) and self._is_mutated(name):
            value.exact = False
        empty = isinstance(value, Const) and value.value is None
        if empty and name in self._rebound:
            return Unknown("bound by a function")
        return value

    @cached_property
    def _rebound(self) -> frozenset[str]:
        """The globals that a function may bind; `*` if it may bind any."""
        text = "" if self.is_folder else self.source.text
        lines = " ".join(re.findall(r"global (?<!\wglobal )(.*)", text))
        return frozenset(re.findall(r"\w+", lines) + ["*"] * ("globals()" in text))

    def _is_mutated(self, name: str) -> bool:
        return re.search(rf"{name}(?<!\w{name}){_MUTATION}", self.source.text) is not None


def _bound_in(frame: Frame, name: str) -> Value | None:
    follow = frame.imports and frame.imports.get(name)
    return frame.variables.get(name) or (follow() if follow else None)


def _either(name: str, one: Frame | None, other: Frame | None) -> Value:
    """A flag that an import decides is a bool, and a device a device, whichever way it goes."""
    if not (
        one and other and all(name in {*e.variables, *(e.imports or ())} for e in (one, other))
    ):
        return Unknown("conditional")
    first, second = _bound_in(one, name), _bound_in(other, name)
    if isinstance(first, Foreign) and isinstance(second, Foreign) and first.type == second.type:
        return first
    kind = first and second and kind_of(first) is kind_of(second) and kind_of(first)
    return Unknown("conditional", kind if kind and kind in SCALARS.values() else None)


def _library_exports(table: Table, module: str, name: str) -> bool | None:
    """Whether `from module import *` binds a name, or None if that is not known."""
    if module in ("typing", "math", "collections", "functools", "itertools", "enum", "abc"):
        library = __import__(module)
        return name in getattr(library, "__all__", vars(library))
    entry = table.lookup(f"{module}.{name}")
    return entry and not isinstance(entry, Absent)
