"""The folders that a file adds to `sys.path`, where its text alone says which."""

import ast
import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tslint.syntax.nodes import last_name, nodes_in, walk
from tslint.syntax.parsing import parse_quietly

_UNCHANGED = {"str", "fspath", "normpath", "abspath", "realpath", "resolve", "absolute", "as_posix"}


class Addition(NamedTuple):
    # It may be relative to the working folder.
    folder: str
    # Whether it goes before the entries that are there.
    first: bool


@lru_cache(maxsize=256)
def additions(path: Path, text: str) -> tuple[Addition, ...]:
    try:
        return tuple(_additions(parse_quietly(text), {"__file__": str(path)}))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()


def _additions(tree: ast.Module, known: dict[str, str]) -> Iterator[Addition]:
    nodes = [node for node in walk(tree) if isinstance(node, ast.stmt)]
    # Such as the `add_path` of an `_init_paths.py`.
    wrappers = {n.name for n in nodes if isinstance(n, ast.FunctionDef) and _changes_path(n)}
    for node in sorted(nodes, key=lambda node: node.lineno):
        given: list[ast.expr] = []
        first = False
        match node:
            case ast.Assign([ast.Name(name)], value) if folder := _folder(value, known):
                known[name] = folder
            case ast.Assign([target], value) | ast.AugAssign(target, value=value):
                given, first = [value] * _changes_path(target), isinstance(node, ast.Assign)
            case ast.Expr(ast.Call(ast.Attribute(owner, method), args)) if _changes_path(owner):
                given, first = args * (method != "remove"), method == "insert"
            case ast.Expr(ast.Call(ast.Name(name), args)) if name in wrappers:
                given = args
        for value in given:
            listed = [item for each in nodes_in(value, ast.List) for item in each.elts]
            folders = (_folder(each, known) for each in listed or [value])
            yield from (Addition(folder, first) for folder in folders if folder is not None)


def _changes_path(node: ast.AST) -> bool:
    return any(
        isinstance(each, ast.Attribute) and each.attr == "path" and last_name(each.value) == "sys"
        for each in walk(node)
    )


def _folder(node: ast.expr, known: Mapping[str, str]) -> str | None:
    """The value of an expression made of literals, `__file__`, `os.path` and `pathlib`."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name(variable):
            return known.get(variable)
        case ast.Attribute(attr="pardir"):
            return ".."
        case ast.Attribute(owner, "parent"):
            return _above(_folder(owner, known), 1)
        case ast.Subscript(ast.Attribute(owner, "parents"), ast.Constant(int(index))):
            return _above(_folder(owner, known), min(index, 64) + 1)
        case ast.FormattedValue(value):
            return _folder(value, known)
        case ast.JoinedStr(parts):
            return _joined("", parts, known)
        case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
            return _joined("/" * isinstance(operator, ast.Div), [left, right], known)
        case ast.Call(callee, args):
            name = last_name(callee)
            receiver = [callee.value] if isinstance(callee, ast.Attribute) else []
            if name in ("getcwd", "cwd"):
                return "."
            if name == "dirname" and args:
                return _above(_folder(args[0], known), 1)
            if name in ("join", "Path", "joinpath"):
                return _joined("/", receiver * (name == "joinpath") + args, known)
            if name in _UNCHANGED:
                return _joined("/", args or receiver, known)
    return None


def _joined(separator: str, nodes: list[ast.expr], known: Mapping[str, str]) -> str | None:
    parts = [part for node in nodes if (part := _folder(node, known)) is not None]
    joined = separator.join(parts)
    return joined if len(parts) == len(nodes) and len(joined) < 4096 else None


def _above(folder: str | None, levels: int) -> str | None:
    return None if folder is None else os.path.normpath(os.path.join(folder, *[".."] * levels))
