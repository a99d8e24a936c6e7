"""What a script changes in code that it shares with others: globals, classes, the environment.

Those are evaluated once for all runs, so what a script may patch is unknown from the start.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from tslint.infer.python import changes, expressions, lineage, objects, statements
from tslint.infer.python.frames import Frame, RaisedError, Run
from tslint.infer.python.namespaces import Namespace, Program
from tslint.infer.python.values import (
    Bound,
    Class,
    Entries,
    External,
    Function,
    Imported,
    Instance,
    Items,
    Unknown,
    Value,
    text_of,
)
from tslint.syntax.mutators import mutated_by
from tslint.syntax.nodes import Definition, is_main_guard, is_same, last_name, nodes_in, walk
from tslint.syntax.places import place_of
from tslint.syntax.scopes import binders_in
from tslint.syntax.sites import Site
from tslint.syntax.statements import bound_names

_MAX_DEPTH = 3
_GLOBALS = ast.Call(ast.Name("globals"), [], [])
_ENVIRON = External("os.environ")
# A line that a file which is imported for its effects would have.
_HAS_EFFECTS = re.compile(r"^(?:[\w.]+(?:\.\w+|\[.*\]) *=[^=]|[\w.]+\(|(?:if|try|for)\b)", re.M)


def apply(script: Namespace) -> bool:
    """Make what a file may patch unknown in its program, and say whether there was any."""
    scan = _Scan(script.program)
    scan.file(script, depth=0)
    return scan.has_patched


class _Scan:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.has_patched = False
        self._seen: set[ast.AST] = set()

    def file(self, namespace: Namespace, depth: int) -> None:
        """Of an imported file, only what importing it runs."""
        frame = Frame(Run(namespace.program), namespace, {})
        for statement in namespace.body or ():
            if not isinstance(statement, Definition):
                self._code(statement, frame, depth)
                if not depth:
                    self._rebindings(statement, frame)
            elif not depth:
                for function in _script_functions(frame.site(statement)):
                    self._function(function, namespace, depth)

    def _function(self, node: ast.AST, namespace: Namespace, depth: int) -> None:
        if node in self._seen:
            return
        self._seen.add(node)
        shared = {name for each in nodes_in(node, ast.Global) for name in each.names}
        local = Unknown("local variable")
        variables: dict[str, Value] = dict.fromkeys(binders_in(node).keys() - shared, local)
        frame = Frame(Run(namespace.program), namespace, variables)
        for name in sorted(shared & binders_in(node).keys()):
            self._patch(Imported(namespace), name, frame.site(node))
        self._code(node, frame, depth)

    def _code(self, code: ast.AST, frame: Frame, depth: int) -> None:
        for node in walk(code):
            match node:
                case ast.Import() | ast.ImportFrom() if not depth:
                    self._import(node, frame)
                case ast.Assign([ast.Attribute(ast.Name(name))]) if node is code:
                    # A namespace follows this form itself, when the name is looked up.
                    if isinstance(self._value(ast.Name(name), frame), Class | Instance):
                        self.has_patched |= _is_imported(name, frame.namespace)
                        return
                case ast.Attribute(owner, name, ast.Store() | ast.Del()):
                    self._patch(self._value(owner, frame), name, frame.site(node))
                case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name))):
                    self._patch(Imported(frame.namespace), name, frame.site(node))
                case ast.Call():
                    self._call(node, frame)
                case ast.Expr(ast.Call(callee)) | ast.withitem(ast.Call(callee)):
                    self._follow(self._value(callee, frame), frame.site(callee), depth + 1)
            if changed := mutated_by(node):
                key = getattr(getattr(node, "slice", None), "value", None)
                owner_value = self._value(changed, frame)
                if isinstance(owner_value, Entries | Items) or owner_value == _ENVIRON:
                    self._patch(owner_value, key if type(key) is str else None, frame.site(node))

    def _import(self, node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
        namespace = frame.namespace
        module, level = "", 0
        if isinstance(node, ast.ImportFrom):
            module, level = node.module or "", node.level
        if frame.variables:
            statements.execute([node], frame)
        for alias in node.names:
            imported = namespace.import_module(module or alias.name, level)
            if isinstance(imported, Imported) and _may_have_effects(imported.namespace):
                self.file(imported.namespace, depth=1)
            if module:
                break

    def _call(self, node: ast.Call, frame: Frame) -> None:
        site = frame.site(node)
        match last_name(node.func), node.args:
            case "update", given if is_same(getattr(node.func, "value", None), _GLOBALS):
                for name in [None] if given else [each.arg for each in node.keywords]:
                    self._patch(Imported(frame.namespace), name, site)
            case "putenv" | "load_dotenv", _:
                self._patch(_ENVIRON, None, site)
            case "patch" | "setattr", [ast.Constant() | ast.JoinedStr() | ast.BinOp() as path, *_]:
                owner, _, name = (text_of(_evaluated(path, frame)) or "").rpartition(".")
                self._patch(objects.named(owner, frame), name, site)
            case "setattr" | "delattr" | "object", [target, key, *_]:
                self._patch(self._value(target, frame), text_of(_evaluated(key, frame)), site)
            case "dict" | "multiple", [target, *_] if isinstance(node.func, ast.Attribute):
                found = (
                    objects.named(str(target.value), frame)
                    if type(target) is ast.Constant
                    else None
                )
                self._patch(found or self._value(target, frame), None, site)
            case "ignore" | "unused" | "export", [ast.Attribute(target, name)]:
                # These mark the function itself, whatever is done with their result.
                self._patch(self._value(target, frame), name, site)

    def _follow(self, callee: Value, site: Site, depth: int) -> None:
        """A call whose result is not kept is made for its effects."""
        found = [callee]
        if isinstance(callee, Bound):
            writes = changes.writes_of(callee.function.original.node)
            for name in sorted(writes.own | writes.filled):
                self._patch(callee.receiver, name, site)
        if isinstance(callee, Class):
            found = [lineage.find(callee, name) or callee for name in ("__init__", "__enter__")]
        for function in found if depth <= _MAX_DEPTH else ():
            function = getattr(function, "function", function)
            if isinstance(function, Function):
                self._function(function.original.node, function.original.frame.namespace, depth)

    def _rebindings(self, statement: ast.stmt, frame: Frame) -> None:
        """Functions see a global's last value, which the script's may not be, or not yet."""
        namespace = frame.namespace
        for name in bound_names(statement):
            earlier = [e for e in namespace.bindings(name) if e.lineno < statement.lineno]
            if not earlier or isinstance(statement, ast.Import | ast.ImportFrom):
                continue
            between = namespace.source.lines[earlier[-1].lineno : statement.lineno - 1]
            if (
                is_main_guard(statement) or "script(" in "".join(between)
            ) and name in namespace.free_names:
                self._patch(Imported(namespace), name, frame.site(statement))

    def _value(self, node: ast.expr, frame: Frame) -> Value:
        """What a chain of names stands for, unless it is a variable that only the script uses."""
        namespace = frame.namespace
        match node:
            case ast.Subscript(ast.Attribute(attr="modules"), key):
                return objects.named(text_of(_evaluated(key, frame)) or "", frame)
        if not (place := place_of(node)):
            return Unknown("no name")
        name = place.variable
        binders = () if name in frame.variables else namespace.bindings(name)
        is_variable = any(isinstance(each, ast.Assign | ast.AnnAssign) for each in binders)
        if is_variable and name not in namespace.free_names:
            return Unknown("variable of the script")
        return _evaluated(node, frame)

    def _patch(self, owner: Value, name: str | None, site: Site) -> None:
        match owner:
            case Imported(namespace):
                for each in [name] if name else namespace.names():
                    namespace.forget(each)
            case External("os.environ"):
                self._program.patched |= {"os.environ", "os.getenv"}
            case External(dotted) if name and not dotted.startswith(("torch.backends", "sys")):
                layer = self._program.table.module_class(dotted)
                forward = layer and dotted != lineage.MODULE.name and layer.methods.get("forward")
                # A layer whose compiled code is patched is no longer what the tables describe.
                is_other = forward and name in {"__init__", "forward", *forward.reads}
                patched = dotted if is_other else f"{dotted}.{name}"
                self._program.patched.add(self._program.external(patched).name)
            case Class() | Entries() | Items() | Instance(is_module=False):
                changes.forget(owner, name, site)
            case _:
                return
        self.has_patched = True


def _script_functions(definition: Site) -> Iterator[ast.AST]:
    """A function; of a class, the methods that script something."""
    if not isinstance(definition.node, ast.ClassDef):
        yield definition.node
        return
    for method in definition.node.body:
        if isinstance(method, ast.FunctionDef) and "script(" in definition.source.segment(method):
            yield method


def _may_have_effects(imported: Namespace) -> bool:
    project, path = imported.program.project, imported.path
    is_own = project.owns(path) and not imported.is_folder
    return is_own and _HAS_EFFECTS.search(project.text(path)) is not None


def _is_imported(name: str, namespace: Namespace) -> bool:
    return any(isinstance(each, ast.Import | ast.ImportFrom) for each in namespace.bindings(name))


def _evaluated(node: ast.expr, frame: Frame) -> Value:
    with suppress(RaisedError):
        return expressions.evaluate(node, frame)
    return Unknown("raises")
