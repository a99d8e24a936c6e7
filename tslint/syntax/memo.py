"""Caches that end with the tree that they describe.

A bounded cache thrashes on a large project, and an unbounded one keeps old edits alive.
"""

import ast
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
_Derived = TypeVar("_Derived")


class _Memo(dict[object, Any]):
    """A copy of a node may be changed, and so must not inherit what was known of the original."""

    owner = 0

    def __deepcopy__(self, seen: object) -> "_Memo":
        return _Memo()


def kept_with_node(derive: Callable[[_Node], _Derived]) -> Callable[[_Node], _Derived]:
    @wraps(derive)
    def cached(node: _Node) -> _Derived:
        memo = node.__dict__.get("_memo")
        if memo is None or memo.owner != id(node):
            memo = node.__dict__["_memo"] = _Memo()
            memo.owner = id(node)
        if derive not in memo:
            memo[derive] = derive(node)
        derived: _Derived = memo[derive]
        return derived

    return cached


def forget(node: ast.AST) -> None:
    """For a node that has been changed in place."""
    node.__dict__.pop("_memo", None)
