"""A variable or a chain of attributes, as a value that facts can be keyed by."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple


class Place(NamedTuple):
    """`self.block.norm` is `Place("self", ("block", "norm"))`."""

    variable: str
    attributes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join((self.variable, *self.attributes))

    def prefixes(self) -> Iterator[Place]:
        """The variable, and each longer chain up to this one. Assigning any of them changes it."""
        for length in range(len(self.attributes) + 1):
            yield Place(self.variable, self.attributes[:length])


def place_of(node: ast.AST | None) -> Place | None:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return Place(node.id, tuple(reversed(attributes))) if isinstance(node, ast.Name) else None
