"""What is known of a value in eager mode beyond its TorchScript type."""

from __future__ import annotations

import ast
from functools import cached_property
from typing import NamedTuple

from tslint.infer import types
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Call, Held, Typed
from tslint.infer.tensors.promotion import ANY, INEXACT, INTEGRAL, Operand, Outcome, Rank
from tslint.syntax.sites import Site
from tslint.tables import Table

SOME_TENSOR = Operand()
_REAL = frozenset({"bool", "int", "float"})


class Number(NamedTuple):
    """A Python number: the types that it may have, and its value if that is known."""

    kinds: frozenset[str]
    value: float | None = None


class Dtype(NamedTuple):
    """A `torch.dtype`, which the compiler takes for an int."""

    dtypes: frozenset[str]


class Size(NamedTuple):
    """A `torch.Size`, which the compiler takes for a list; with the expression that gave it."""

    node: ast.expr


class Items(NamedTuple):
    """A tuple, or a list that nothing can have changed yet."""

    items: tuple[Fact | None, ...]


class Parts(NamedTuple):
    """Any number of like tensors, as `split` gives them."""

    each: Operand


Fact = Operand | Number | Dtype | Size | Items | Parts


class Application(NamedTuple):
    """An operator of the tables, applied."""

    node: ast.AST
    name: str
    nodes: tuple[ast.expr, ...]
    operands: tuple[Operand, ...]
    outcome: Outcome


class Invocation(NamedTuple):
    """A call of one of torch's functions, or of a tensor's method."""

    node: ast.Call
    # The last part of its name: `full`, `masked_fill_`, `LongTensor`.
    name: str
    # None if the compiler has no signatures for it.
    call: Call | None

    def argument(self, *parameters: str) -> ast.expr | None:
        """What is given for the first of these parameters that is given anything."""
        call = self.call
        given = (call.argument(name) for name in parameters) if call else ()
        return next((argument.node for argument in given if argument), None)


class Inferred:
    """The facts about the expressions of one compiled function."""

    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled
        self.program = compiled.function.frame.namespace.program
        self.table: Table = self.program.table
        self.facts: dict[ast.AST | None, Fact] = {}
        self.applications: list[Application] = []
        self.invocations: list[Invocation] = []
        self.item_assignments: list[tuple[ast.Subscript, ast.expr]] = []
        # Each call of `tolist`, with its tensor.
        self.listings: list[tuple[ast.Call, ast.expr]] = []
        self.result: Fact | None = None

    def site(self, node: ast.AST) -> Site:
        return self.compiled.site.at(node)

    def tensor(self, node: ast.AST | None) -> Operand:
        """What is known of a tensor; of anything else, nothing."""
        fact = self.facts.get(node)
        return fact if isinstance(fact, Operand) else SOME_TENSOR

    def rank(self, node: ast.AST) -> Rank:
        return self.tensor(node).rank or Rank.at_least(0)

    def number(self, node: ast.AST | None) -> Number | None:
        fact = self.facts.get(node)
        if isinstance(fact, Number):
            return fact
        typed = self.compiled.typed(node) if node and not fact else None
        return _number_of(typed) if typed else None

    def operand(self, node: ast.expr) -> Operand | None:
        if self.compiled.type_of(node) == types.TENSOR:
            return self.tensor(node)
        number = self.number(node)
        return Operand(number.kinds, "number") if number else None

    def library_name(self, node: ast.AST) -> str:
        """The canonical name of what an expression stands for, if that is a library's."""
        value = self.compiled.values.get(node)
        if isinstance(value, Held) and isinstance(value.value, eager.External):
            return value.value.name
        return ""

    @cached_property
    def runs_eagerly(self) -> bool:
        """Whether Python, too, may run all that the compiler sees of it."""
        function, site = self.compiled.function, self.compiled.site
        is_scripted = "script" in function.marks
        return not is_scripted and "is_scripting" not in site.source.segment(site.span)


def _number_of(typed: Typed) -> Number | None:
    kind, origin, value = typed.type.kind, typed.origin, typed.constant
    if kind == "number" or (origin and origin.kind in ("power", "boolean") and kind in _REAL):
        # In eager mode `2 ** n` may be an int, and `a or b` anything.
        return Number(_REAL)
    if kind not in _REAL and kind != "complex":
        return None
    if origin and isinstance(origin.held, eager.Const) and origin.held.site:
        value = origin.held.value
    return Number(frozenset({kind}), value if isinstance(value, int | float) else None)


def kinds_of(tensor: Operand) -> frozenset[str]:
    """The Python types that a tensor's `item()` may have."""
    groups = {"bool": {"bool"}, "int": INTEGRAL - {"bool"}, "float": INEXACT}
    return frozenset(kind for kind, group in groups.items() if tensor.dtypes & group)


def join(first: Fact | None, second: Fact | None) -> Fact | None:
    """What holds whichever of two paths was taken."""
    if type(first) is not type(second):
        return None
    match first, second:
        case Operand(dtypes, _, rank), Operand(others, _, other):
            least = min(rank.least, other.least) if rank and other else 0
            shared = rank if rank and rank == other else Rank.at_least(least)
            return Operand(dtypes | others).with_rank(shared)
        case Dtype(dtypes), Dtype(others):
            return Dtype(dtypes | others)
        case Size(), Size():
            return first
    return first if first == second else None


def dtypes_of(fact: Fact | None) -> frozenset[str]:
    return fact.dtypes if isinstance(fact, Dtype) else ANY
