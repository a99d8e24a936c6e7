"""What a repair is given: one diagnostic's problem, and all that it may ask about it."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

from tslint.infer import types
from tslint.infer.judging import Build
from tslint.infer.problems import Problem
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.units import Compiled, Unit
from tslint.infer.types import Type
from tslint.intents import Replace, keep, ref
from tslint.project import Project
from tslint.spans import Position, Span
from tslint.syntax.nodes import number
from tslint.syntax.outline import Outline, outline
from tslint.syntax.scopes import call_of, dotted_name, fresh_name
from tslint.syntax.sites import Site
from tslint.syntax.source import Located, Source

_Problem = TypeVar("_Problem", bound=Problem, covariant=True)
_Derived = TypeVar("_Derived")


class Sighting(NamedTuple):
    problem: Problem
    unit: Unit


@dataclass(frozen=True)
class RepairContext(Generic[_Problem]):
    problem: _Problem
    # Where the problem stands, unless `at` has moved on.
    source: Source
    node: ast.AST
    # The function around it, once for each way that it was compiled and met the problem.
    units: tuple[Compiled, ...]
    # Each time that it was met: in other uses, or in other types of the module.
    sightings: tuple[Sighting, ...]
    # The roots that reach it, as they were built.
    builds: tuple[Build, ...]
    compiler: Compiler
    # What the repairs of one file's diagnostics share. A global cache would keep old snapshots.
    memo: dict[object, Any]

    @classmethod
    def of(
        cls,
        sightings: tuple[Sighting, ...],
        builds: tuple[Build, ...],
        compiler: Compiler,
        memo: dict[object, Any],
    ) -> Context:
        problem = sightings[0].problem
        units = tuple(dict.fromkeys(unit for _, unit in sightings if isinstance(unit, Compiled)))
        return RepairContext(problem, *problem.at, units, sightings, builds, compiler, memo)

    @property
    def site(self) -> Site:
        return Site(self.source, self.node)

    @property
    def sighted_sites(self) -> list[Site]:
        return list(dict.fromkeys(problem.at for problem, _ in self.sightings))

    @property
    def compiled(self) -> Compiled | None:
        """The function in which it was first met, unless that was in a module or class."""
        unit = self.sightings[0].unit
        return unit if isinstance(unit, Compiled) else None

    def shared(self, derive: Callable[[Context], _Derived]) -> _Derived:
        """What depends on the builds alone. The diagnostics of one set of roots come in a row."""
        builds, derived = self.memo.get(derive, ((), None))
        if builds is not self.builds:
            is_same = [each.unit for each in builds] == [each.unit for each in self.builds]
            is_known = is_same and derive in self.memo
            self.memo[derive] = self.builds, derived if is_known else derive(self)
        return cast(_Derived, self.memo[derive][1])

    def at(self, node: ast.AST, source: Source | None = None) -> Self:
        return replace(self, node=node, source=source or self.source)

    def at_use(self) -> Self:
        """Where the compiler would complain, for a problem that is blamed on its origin."""
        use = getattr(self.problem, "use", None)
        return self.at(use.node) if use and use.source is self.source else self

    def everywhere(self) -> Self:
        """The same place, knowing the types in all code that its roots reach."""
        units = (unit for build in self.builds for unit, _ in build.unit.closure())
        return replace(self, units=tuple(unit for unit in units if isinstance(unit, Compiled)))

    @property
    def project(self) -> Project:
        return self.compiler.program.project

    @property
    def outline(self) -> Outline:
        return outline(self.source)

    @property
    def parent(self) -> ast.AST | None:
        return self.outline.parent(self.node)

    @property
    def statement(self) -> ast.stmt:
        return self.outline.statement(self.node)

    @cached_property
    def function(self) -> ast.FunctionDef | ast.Module:
        return self.outline.enclosing(self.node, ast.FunctionDef) or self.source.tree

    def type_of(self, node: ast.AST) -> Type:
        """Unknown also if it is not always the same."""
        found = {unit.type_of(node) for unit in self.units if node in unit.values}
        return found.pop() if len(found) == 1 else types.UNKNOWN

    def is_assumed(self, node: ast.expr) -> bool:
        """Whether it is a Tensor only for want of an annotation, and so anything in eager mode."""
        origins = (value.origin for unit in self.units if (value := unit.typed(node)))
        return any(origin and origin.kind == "unannotated" for origin in origins)

    def dotted(self, node: ast.expr) -> str:
        return dotted_name(node, self.source) or ""

    def is_call(self, node: ast.AST | None, *names: str) -> bool:
        return isinstance(node, ast.Call) and self.dotted(node.func) in names

    def is_torch_call(self, node: ast.AST | None) -> bool:
        """Whether a node calls one of torch's functions or a tensor's method."""
        match node:
            case ast.Call(func=ast.Attribute(value=owner)) if self.type_of(owner) == types.TENSOR:
                return True
            case ast.Call(func=callee):
                return self.dotted(callee).startswith("torch.")
        return False

    def call_of(self, callee: ast.AST) -> ast.Call | None:
        return call_of(callee, self.source)

    def calls_among(self, uses: Iterable[ast.expr]) -> list[ast.Call]:
        return list(filter(None, map(self.call_of, uses)))

    def fresh(self, wanted: str) -> str:
        return fresh_name(wanted, self.function)

    def span(self, node: Located) -> Span:
        return self.source.span(node)

    def stretch(self, nodes: Sequence[Located]) -> Span:
        """From the first of some neighbours to the last."""
        return self.span(nodes[0])._replace(end=self.span(nodes[-1]).end)

    def keep(self, node: Located) -> str:
        return keep(self.span(node))

    def keep_all(self, nodes: Sequence[ast.expr | ast.keyword]) -> str:
        """Neighbouring arguments or items, with the commas and line breaks between them."""
        if not nodes:
            return ""
        # A keyword may stand before a starred argument.
        nodes = sorted(nodes, key=self.span)
        whole = self.stretch(nodes)
        # The span of a parenthesised item lacks its parentheses, so the stretch may be lopsided.
        try:
            ast.parse(f"f({self.source.segment(whole)})")
        except SyntaxError:
            return ", ".join(map(self.keep, nodes))
        return keep(whole)

    def inside(self, node: ast.expr) -> str:
        """What lies between an expression's own brackets."""
        path, (row, column), (end_row, end_column) = self.span(node)
        return keep(Span(path, Position(row, column + 1), Position(end_row, end_column - 1)))

    def replace(self, node: Located, code: str) -> Replace:
        return Replace(self.span(node), code)

    def wrap(self, node: ast.expr, function: str) -> Replace:
        """Pass an expression through a function, given by its dotted name."""
        return self.replace(node, f"{ref(function)}({self.keep(node)})")

    def as_float(self, node: ast.expr) -> Replace:
        if (value := number(node)) is None:
            return self.wrap(node, "builtins.float")
        return self.replace(node, repr(float(value)))

    def text(self, node: ast.expr | ast.stmt, changes: Mapping[ast.expr, str]) -> str:
        """A node's code, flush left, with some of the expressions in it replaced."""
        offset, text = self.source.offset, self.source.text
        span = self.span(node)
        pieces, position = [], offset(span.start)
        for inner in sorted(changes, key=self.span):
            pieces += [text[position : offset(self.span(inner).start)], changes[inner]]
            position = offset(self.span(inner).end)
        code = "".join(pieces) + text[position : offset(span.end)]
        line = self.source.line(span.start.row)
        return re.sub(rf"(?:\r\n|\r|\n)(?:{line[: len(line) - len(line.lstrip())]})?", "\n", code)


# For code that serves problems of any kind.
Context = RepairContext[Any]
