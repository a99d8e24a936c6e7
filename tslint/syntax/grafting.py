"""Bringing a parsed file up to date in place, when only the bodies of functions have changed.

All other nodes keep their identity, and so whatever was worked out from them still holds.
"""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tslint.syntax.memo import forget
from tslint.syntax.mutators import mutated_by
from tslint.syntax.nodes import argument_values, first_row, is_same, own_attribute, walk
from tslint.syntax.places import place_of
from tslint.syntax.source import Source


class _Pair(NamedTuple):
    old: ast.stmt
    new: ast.stmt
    is_edited: bool


class _Restructured(Exception):
    """More than bodies has changed."""


class Graft(NamedTuple):
    # Those whose bodies were replaced.
    functions: list[ast.FunctionDef]
    # The same, with all the nodes that they had.
    removed: set[ast.AST]
    # Whether any other statement is now on other rows.
    has_moved_rows: bool


def graft(
    old: Source, new: Source, is_replaceable: Callable[[ast.FunctionDef], bool]
) -> Graft | None:
    """Make `old` read as `new`, whose tree is used up. If that cannot be done, nothing changes."""
    try:
        pairs = list(_paired(old.tree.body, new.tree.body, old, new))
    except _Restructured:
        return None
    edited = [(a, b) for a, b, is_edited in pairs if is_edited and isinstance(a, ast.FunctionDef)]
    if not all(is_replaceable(a) and _outward(a) == _outward(b) for a, b in edited):
        return None
    done = Graft(
        [function for function, _ in edited],
        {node for function, _ in edited for node in walk(function)},
        any(a.lineno != b.lineno for a, b, _ in pairs),
    )
    for before, after, is_edited in pairs:
        rows = after.lineno - before.lineno
        if is_edited:
            assert isinstance(before, ast.FunctionDef | ast.ClassDef)
            body, before.body = before.body, []
            _move(before, rows)
            before.body = after.body if isinstance(after, ast.FunctionDef) else body
            before.end_lineno, before.end_col_offset = after.end_lineno, after.end_col_offset
        elif rows:
            _move(before, rows)
    forget(old.tree)
    old.rewrite(new.text)
    return done


def _paired(
    before: list[ast.stmt], after: list[ast.stmt], old: Source, new: Source
) -> Iterator[_Pair]:
    if len(before) != len(after):
        raise _Restructured
    for first, second in zip(before, after, strict=True):
        if _lines(first, old) == _lines(second, new):
            yield _Pair(first, second, is_edited=False)
            continue
        if not isinstance(first, ast.FunctionDef | ast.ClassDef) or type(second) is not type(first):
            raise _Restructured
        assert isinstance(second, ast.FunctionDef | ast.ClassDef)
        if not _has_same_header(first, second, old, new):
            raise _Restructured
        yield _Pair(first, second, is_edited=True)
        if isinstance(first, ast.ClassDef):
            yield from _paired(first.body, second.body, old, new)


def _lines(statement: ast.stmt, source: Source) -> list[str]:
    return source.lines[first_row(statement) - 1 : statement.end_lineno]


def _has_same_header(
    first: ast.FunctionDef | ast.ClassDef,
    second: ast.FunctionDef | ast.ClassDef,
    old: Source,
    new: Source,
) -> bool:
    """The same text down to its last part, so that its nodes have only moved by whole rows."""
    fields = [name for name in first._fields if name != "body"]
    parts = (getattr(first, name) for name in fields)
    nodes = (each for part in parts for each in (part if isinstance(part, list) else [part]))
    ends = (getattr(n, "end_lineno", 0) for e in nodes if isinstance(e, ast.AST) for n in walk(e))
    length = max(first.lineno, *ends, 0) - first_row(first) + 1
    return _lines(first, old)[:length] == _lines(second, new)[:length] and all(
        is_same(getattr(first, name), getattr(second, name)) for name in fields
    )


def _outward(function: ast.stmt) -> set[object]:
    """What a body may change outside itself, as far as that is read off it without running it."""
    nodes = walk(function)
    handed = {each for node in nodes if type(node) is ast.Call for each in argument_values(node)}
    found: set[object] = set()
    for node in nodes:
        match node:
            case ast.Global(names) | ast.Nonlocal(names):
                found.update(names)
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                found.add(node.attr)
            case ast.Call(callee) if own_attribute(callee):
                found.add(place_of(callee))
            # Whoever types `self.` has a bare `self` for a moment, which changes nothing.
            case ast.Name(name) if name == "globals" or (name == "self" and node in handed):
                found.add(name)
            case ast.Attribute() | ast.Subscript() if changed := mutated_by(node):
                found.add((place_of(changed),))
    return found


def _move(statement: ast.stmt, rows: int) -> None:
    for node in walk(statement):
        forget(node)
        if getattr(node, "end_lineno", None):
            node.__dict__["lineno"] += rows
            node.__dict__["end_lineno"] += rows
