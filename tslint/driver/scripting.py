"""Which files can declare a root, judged mostly by their text.

A file that is listed needlessly costs a little time. One that is left out is never checked, so
each test here errs towards listing.
"""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tslint.project import Project, SourceError
from tslint.project.words import occurrences
from tslint.project.wrappers import wrapper_names
from tslint.syntax.nodes import last_name, nodes_in, walk
from tslint.syntax.parsing import parse_quietly
from tslint.syntax.source import Source, kept_with_source

_NAMES = frozenset(
    {"script", "script_method", "script_if_tracing", "_script_if_tracing", "ScriptModule"}
)
# Each starts with a literal, which lets the search run at the speed of `str.find`.
_SCRIPT = re.compile(r"script(?<![^\W_]script)(?:_method|_if_tracing)?\b")
_CODE_BEFORE = re.compile(r"(?:\w\s*\.|@|\bimport|[,(=])\s*_?\Z")
_CODE_AFTER = re.compile(r"\s*[(),]|\s+as\b|[ \t]*(?:#|\r|\n|\Z)|\s+(?:if|else)\b")
_BEFORE_STATEMENT = re.compile(r"\n(?=def |class )")


def scripting_files(project: Project, files: list[Path]) -> set[Path]:
    """Those of `files` that use torch's scripting names, or the project's own names for them."""
    found = {path for path in files if project.text(path) and _uses_scripting(project.source(path))}
    pending = [(path, _NAMES) for path in found]
    seen = set()
    while pending:
        path, names = pending.pop()
        for alias in _aliases(_statements_with(names, project, path), names):
            if (path, alias) not in seen:
                seen.add((path, alias))
                users = project.users_of(alias, path)
                found.update(users)
                pending += ((user, frozenset({alias})) for user in users)
    return found


def plainly_scripts(text: str) -> bool:
    """For a file that does not parse, and so cannot be examined."""
    return "jit.script" in text


@kept_with_source
def _uses_scripting(source: Source) -> bool:
    text = source.text
    return (
        "ScriptModule" in text
        or bool(wrapper_names(source))
        or any(
            _CODE_AFTER.match(text, found.end())
            and (
                text.startswith("(", found.end())
                or _CODE_BEFORE.search(text, max(found.start() - 40, 0), found.start())
            )
            for found in _SCRIPT.finditer(text)
        )
    )


def _statements_with(names: frozenset[str], project: Project, path: Path) -> list[ast.stmt]:
    """At least the top-level statements that hold one of `names`, parsing little else."""
    text = project.text(path)
    starts = [0, *(found.end() for found in _BEFORE_STATEMENT.finditer(text)), len(text)]
    hits = {bisect_right(starts, at) for name in names for at in occurrences(name, text)}
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        pieces = (text[starts[index - 1] : starts[index]] for index in hits)
        return [statement for piece in pieces for statement in parse_quietly(piece).body]
    # A cut went through a string, or the file is broken.
    with suppress(SourceError):
        return project.source(path).tree.body
    return []


def _aliases(statements: list[ast.stmt], names: frozenset[str]) -> Iterator[str]:
    """The names under which a file may hand one of `names` on to other files."""
    pending: list[ast.AST] = list(statements)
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


def _passes_on(value: ast.expr, names: frozenset[str]) -> bool:
    """Whether an expression names one of `names` other than to call it."""
    called = {node.func for node in nodes_in(value, ast.Call)}
    return any(last_name(node) in names for node in walk(value) if node not in called)


def _wraps(function: ast.FunctionDef, names: frozenset[str]) -> bool:
    """Whether a function scripts what it is given, or returns something that does."""
    nodes = walk(function)
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in nodes:
        match node:
            case ast.Call(func=callee, args=[ast.Name(id=argument), *_]):
                if last_name(callee) in names and argument in parameters:
                    return True
            case ast.Return(value=ast.expr() as value) if _passes_on(value, names):
                return True
    return False
