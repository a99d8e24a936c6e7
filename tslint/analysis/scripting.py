"""Which files can declare a root, judged mostly by their text.

A file that is listed needlessly costs a little time. One that is left out is never checked, so
each test here errs towards listing.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from tslint.project import Project, SourceError

_NAMES = frozenset(
    {"script", "script_method", "script_if_tracing", "_script_if_tracing", "ScriptModule"}
)
# Each starts with a literal, which lets the search run at the speed of `str.find`.
_SCRIPT = re.compile(r"script(?<![^\W_]script)(?:_method|_if_tracing)?\b")
_CODE_BEFORE = re.compile(r"(?:\w\s*\.|@|\bimport|[,(=])\s*_?\Z")
_CODE_AFTER = re.compile(r"\s*[(),]|\s+as\b|[ \t]*(?:#|\r|\n|\Z)|\s+(?:if|else)\b")


def scripting_files(project: Project, files: list[Path]) -> set[Path]:
    """Those of `files` that use torch's scripting names, or the project's own names for them."""
    found = {path for path in files if _uses_scripting(project.text(path))}
    pending, names = list(found), set(_NAMES)
    while pending:
        for alias in set(_aliases(project, pending.pop(), names)) - names:
            names.add(alias)
            users = project.files_mentioning(alias)
            found.update(users)
            pending += users
    return found


def plainly_scripts(text: str) -> bool:
    """For a file that does not parse, and so cannot be examined."""
    return "jit.script" in text


def _uses_scripting(text: str) -> bool:
    return "ScriptModule" in text or any(
        _CODE_AFTER.match(text, found.end())
        and (
            text.startswith("(", found.end())
            or _CODE_BEFORE.search(text, max(found.start() - 40, 0), found.start())
        )
        for found in _SCRIPT.finditer(text)
    )


def _aliases(project: Project, path: Path, names: set[str]) -> Iterator[str]:
    """The names under which a file may hand one of `names` on to other files."""
    try:
        pending: list[ast.AST] = list(project.source(path).tree.body)
    except SourceError:
        return
    while pending:
        match node := pending.pop():
            case ast.alias(name=name, asname=str(alias)) if name in names:
                yield alias
            case (
                ast.Assign(targets=[ast.Name(id=name), *_], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                if _passes_on(value, names):
                    yield name
            case ast.ClassDef(name=name, bases=bases):
                if any(_passes_on(base, names) for base in bases):
                    yield name
            case ast.FunctionDef(name=name):
                if _wraps(node, names):
                    yield name
            case ast.ImportFrom() | ast.If() | ast.Try() | ast.ExceptHandler() | ast.With():
                pending += ast.iter_child_nodes(node)


def _passes_on(value: ast.expr, names: set[str]) -> bool:
    """Whether an expression names one of `names` other than to call it."""
    called = {node.func for node in ast.walk(value) if isinstance(node, ast.Call)}
    return any(_name(node) in names for node in ast.walk(value) if node not in called)


def _wraps(function: ast.FunctionDef, names: set[str]) -> bool:
    """Whether a function scripts what it is given, or returns something that does."""
    nodes = list(ast.walk(function))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in nodes:
        match node:
            case ast.Call(func=callee, args=[ast.Name(id=argument), *_]):
                if _name(callee) in names and argument in parameters:
                    return True
            case ast.Return(value=ast.expr() as value) if _passes_on(value, names):
                return True
    return False


def _name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return None
