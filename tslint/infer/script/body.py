"""The state of compiling one function: its blocks, their variables, and what it returns."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from tslint.infer.problems import Problem
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled, Unit
from tslint.infer.script.values import Typed, Value
from tslint.infer.types import Type
from tslint.syntax.sites import Site

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler


class Variable(NamedTuple):
    value: Value
    # The name or parameter that last gave it a value.
    node: ast.AST


@dataclass(slots=True)
class Block:
    """A function's body, a branch or a loop's body. A name's type can change only in its own."""

    typed: dict[str, Variable] = field(default_factory=dict)
    # Names for submodules and the like, which hide typed ones of the same block.
    untyped: dict[str, Variable] = field(default_factory=dict)
    # Whether every path through it has returned or raised.
    exits: bool = False


class Body:
    def __init__(self, compiler: Compiler, compiled: Compiled) -> None:
        self.compiler = compiler
        self.compiled = compiled
        self.source = compiled.site.source
        self.blocks = [Block()]
        # For a name that a branch or loop left unusable: the problem, given the place that uses it.
        self.lost: dict[str, Callable[[Site], Problem | None]] = {}
        self.declared_result: tuple[Type, Site] | None = None
        self.result: tuple[Typed, Site] | None = None
        self.loop: Literal["unrolled", "ordinary"] | None = None
        # Above zero where the compiler may or may not get to the code, so nothing is reported.
        self.doubt = 0

    def site(self, node: ast.AST) -> Site:
        return Site(self.source, node)

    def report(self, problem: Problem | None) -> None:
        if problem and not self.doubt:
            self.compiled.problems.append(problem)

    def reach(self, unit: Unit, node: ast.AST) -> None:
        if self.doubt:
            self.compiled.reaches_in_doubt.add(unit)
        else:
            self.compiled.reaches.setdefault(unit, self.site(node))
            self.compiled.uses.append((unit, self.site(node)))

    def needs_instance(self, cls: eager.Class | eager.External, otherwise: Problem) -> None:
        if not self.doubt:
            self.compiled.named_classes.append((cls, otherwise))

    def find(self, name: str, *, outer: bool = False) -> Variable | None:
        """A variable of this block or an enclosing one; with `outer`, of an enclosing one only."""
        for block in self.blocks[-2::-1] if outer else self.blocks[::-1]:
            if variable := block.untyped.get(name) or block.typed.get(name):
                return variable
        return None

    @contextmanager
    def block(self) -> Iterator[Block]:
        self.blocks.append(Block())
        try:
            yield self.blocks[-1]
        finally:
            self.blocks.pop()

    @contextmanager
    def doubtful(self, applies: bool = True) -> Iterator[None]:
        self.doubt += applies
        try:
            yield
        finally:
            self.doubt -= applies
