"""What a statement binds, reads and changes, going by its text."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import Any, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*FUNCTIONS, ast.Lambda, *_COMPREHENSIONS)


def string(node: Any) -> str | None:
    """The value of a string literal, for which Python 3.7 has a node of its own."""
    value = getattr(node, {"Constant": "value", "Str": "s"}.get(type(node).__name__, ""), None)
    return value if isinstance(value, str) else None


def callee(call: ast.Call) -> str:
    return last_name(call.func)


def last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c`."""
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def base(node: ast.AST) -> str:
    """The `model` of `model.layers[0].eval()`."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call, ast.Starred)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def is_main_block(node: ast.AST) -> bool:
    if not (isinstance(node, ast.If) and isinstance(node.test, ast.Compare)):
        return False
    sides = [node.test.left, *node.test.comparators]
    return isinstance(node.test.ops[0], ast.Eq) and "__main__" in map(string, sides)


def executed(node: ast.AST) -> Iterator[ast.AST]:
    """A node and those below it, but not the insides of definitions."""
    yield node
    if not isinstance(node, (*DEFINITIONS, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            yield from executed(child)


def calls(node: ast.AST) -> list[ast.Call]:
    return [each for each in executed(node) if isinstance(each, ast.Call)]


@lru_cache(maxsize=None)
def binds(node: ast.AST) -> frozenset[str]:
    """A star import binds "*"."""
    if isinstance(node, DEFINITIONS):
        return frozenset([node.name])
    if isinstance(node, ast.alias):
        return frozenset([node.asname or node.name.partition(".")[0]])
    if isinstance(node, ast.Name):
        return frozenset([node.id] if isinstance(node.ctx, ast.Store) else [])
    if isinstance(node, (ast.Lambda, *_COMPREHENSIONS)):
        return frozenset()
    return frozenset().union(*map(binds, ast.iter_child_nodes(node)))


@lru_cache(maxsize=None)
def reads(node: ast.AST) -> frozenset[str]:
    """The free names, including those that a function reads only once it is called."""
    found: set[str] = set()
    local: set[str] = set()
    pending = [node]
    outside: set[str] = set()
    if isinstance(node, (*FUNCTIONS, ast.Lambda)):
        for part in (node.args, *getattr(node, "decorator_list", ())):
            outside |= reads(part)
    while pending:
        each = pending.pop()
        if each is not node and isinstance(each, _SCOPES):
            found |= reads(each)
            continue
        if isinstance(each, ast.Name):
            (local if isinstance(each.ctx, ast.Store) else found).add(each.id)
        elif isinstance(each, ast.arg):
            local.add(each.arg)
        elif isinstance(each, ast.Global):
            outside.update(each.names)
        elif isinstance(each, ast.AugAssign):
            found.add(base(each.target))
        annotation = getattr(each, "annotation", None) or getattr(each, "returns", None)
        for part in ast.walk(annotation) if annotation else ():
            found.update(re.findall(r"\w+", string(part) or ""))
        pending += ast.iter_child_nodes(each)
    if isinstance(node, _SCOPES):
        found -= local
    return frozenset(found | outside)


def assigns_into(node: ast.AST) -> set[str]:
    """The names whose attributes or items are set or deleted."""
    return {
        base(each)
        for each in executed(node)
        if isinstance(each, (ast.Attribute, ast.Subscript)) and not isinstance(each.ctx, ast.Load)
    }
