"""TorchScript's types, as hashable values that print as annotations."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple


class Type(NamedTuple):
    # The annotation's head, such as `int` or `List`; or one of `variable`, `class`, `enum`,
    # `interface`, `module` and `Unknown`.
    kind: str
    args: tuple[Type, ...] = ()
    # For a named tuple, a type variable, or a type that the user or torch defines.
    name: str = ""
    fields: tuple[str, ...] = ()
    # What defines it: the user's class, or a `ModuleType`.
    definition: Any = None

    def __str__(self) -> str:
        if self.name:
            return self.name
        if self.kind == "Tuple" and not self.args:
            return "Tuple[()]"
        if self.args:
            return f"{self.kind}[{', '.join(map(str, self.args))}]"
        return {"NoneType": "None", "Unknown": "..."}.get(self.kind, self.kind)

    @property
    def known(self) -> bool:
        """Whether no part of it is unknown."""
        return all(arg.known for arg in self.args) if self.args else self.kind != "Unknown"

    @property
    def members(self) -> tuple[Type, ...]:
        """The alternatives of an Optional or a Union; of any other type, itself."""
        if self.kind == "Optional":
            return (*self.args[0].members, NONE)
        return self.args if self.kind == "Union" else (self,)

    @property
    def present(self) -> Type:
        """The type without None."""
        return self.args[0] if self.kind == "Optional" else self


UNKNOWN = Type("Unknown")
TENSOR = Type("Tensor")
INT = Type("int")
FLOAT = Type("float")
COMPLEX = Type("complex")
BOOL = Type("bool")
# The compiler's Scalar, which `item()` returns: an int, a float or a complex.
NUMBER = Type("number")
STR = Type("str")
NONE = Type("NoneType")
DEVICE = Type("Device")
ANY = Type("Any")

OF_PYTHON_TYPE: dict[type | None, Type] = {
    int: INT,
    float: FLOAT,
    complex: COMPLEX,
    bool: BOOL,
    str: STR,
    type(None): NONE,
}


# `a = (a, a)` doubles a type, and hashing, printing or matching one visits every part.
_MAX_PARTS = 5_000
_MAX_LEVELS = 50


def bounded(whole: Type) -> Type:
    """The type, or unknown if it is too large. Whatever puts types together ends with this."""
    parts = 0
    level: Sequence[Type] = whole.args
    for _ in range(_MAX_LEVELS):
        parts += len(level)
        if parts > _MAX_PARTS:
            break
        if not level:
            return whole
        below: list[Type] = []
        for each in level:
            below += each.args
            if len(below) > _MAX_PARTS:
                return UNKNOWN
        level = below
    return UNKNOWN


def list_of(element: Type) -> Type:
    return bounded(Type("List", (element,)))


def tuple_of(elements: Iterable[Type]) -> Type:
    return bounded(Type("Tuple", tuple(elements)))


def dict_of(key: Type, value: Type) -> Type:
    return bounded(Type("Dict", (key, value)))


def optional(contained: Type) -> Type:
    return union([contained, NONE])


def union(types: Iterable[Type]) -> Type:
    """The one spelling of a set of alternatives: sorted, with None as an Optional around it."""
    members = dict.fromkeys(member for each in types for member in each.members)
    if UNKNOWN in members:
        return UNKNOWN
    present = sorted((member for member in members if member != NONE), key=str)
    if not present:
        return NONE
    merged = present[0] if len(present) == 1 else Type("Union", tuple(present))
    return bounded(Type("Optional", (merged,)) if NONE in members else merged)


@cache
def parse_type(spelling: str) -> Type:
    """A type as the tables spell it."""
    return _parse(ast.parse(spelling, mode="eval").body)


def _parse(node: ast.expr) -> Type:
    if isinstance(node, ast.Subscript):
        head = ast.unparse(node.value)
        args = [
            *map(_parse, node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice])
        ]
        if head in ("Optional", "Union"):
            return union([*args, NONE] if head == "Optional" else args)
        return Type(head, tuple(args))
    name = node.id if isinstance(node, ast.Name) else ast.unparse(node)
    if name in ("t", "t1", "t2", "tKey", "tVal"):
        return Type("variable", name=name)
    return library_class(name) if "." in name else NONE if name == "None" else Type(name)


def library_class(dotted: str) -> Type:
    """One of torch's own classes, by its last name alone: signatures spell the rest unevenly."""
    name = dotted.rpartition(".")[2]
    if name == "PackedSequence":
        order = optional(TENSOR)
        fields = ("data", "batch_sizes", "sorted_indices", "unsorted_indices")
        return Type("Tuple", (TENSOR, TENSOR, order, order), name, fields)
    return Type("Generator") if name == "Generator" else Type("class", name=name)
