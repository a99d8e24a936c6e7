"""The place of a problem, with all that a repair may ask about it."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from tslint.diagnostics import Fix
from tslint.infer.problems import Problem
from tslint.infer.script.units import Compiled
from tslint.intents import Intent, Replace, keep, ref
from tslint.project import Project, Source
from tslint.repairs.registry import Case, repair
from tslint.spans import Position, Span
from tslint.syntax.nodes import number
from tslint.syntax.outline import Outline, outline
from tslint.syntax.scopes import call_of, dotted_name, fresh_name
from tslint.syntax.sites import Site
from tslint.syntax.source import Located

SCRIPTING = f"{ref('torch.jit.is_scripting')}()"
NUMBERS = ("int", "float")


class Spot(NamedTuple):
    case: Case
    source: Source
    node: ast.AST
    # The function around it, once for each way that it was compiled and met the problem.
    units: tuple[Compiled, ...]
    problem: Any

    def at(self, node: ast.AST) -> Spot:
        return self._replace(node=node)

    def at_use(self) -> Spot:
        """Where the compiler would complain, for a problem that is blamed on its origin."""
        use = getattr(self.problem, "use", None)
        return self.at(use.node) if use and use.source is self.source else self

    def everywhere(self) -> Spot:
        """The same spot, knowing the types in all code that its roots reach."""
        units = (unit for build in self.case.builds for unit, _ in build.unit.closure())
        return self._replace(units=tuple(unit for unit in units if isinstance(unit, Compiled)))

    @property
    def project(self) -> Project:
        return self.case.project

    @property
    def outline(self) -> Outline:
        return outline(self.source)

    @property
    def parent(self) -> ast.AST | None:
        return self.outline.parent(self.node)

    @property
    def statement(self) -> ast.stmt:
        return self.outline.statement(self.node)

    @property
    def function(self) -> ast.FunctionDef | ast.Module:
        return self.outline.enclosing(self.node, ast.FunctionDef) or self.source.tree

    def type(self, node: ast.expr) -> str:
        """An expression's type as an annotation; empty if it is unknown or not always the same."""
        found = {unit.type_of(node) for unit in self.units if node in unit.values}
        return str(only) if len(found) == 1 and (only := found.pop()).known else ""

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
            case ast.Call(func=ast.Attribute(value=owner)) if self.type(owner) == "Tensor":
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


_Mend = TypeVar("_Mend", bound=Callable[[Spot], Fix | None])


def mends(*records: type) -> Callable[[_Mend], _Mend]:
    """Register a repair that needs no more than the code around a problem and its types."""

    def register(mend: _Mend) -> _Mend:
        repair(*records)(lambda problem, case: mend(spot_of(problem, case)))
        return mend

    return register


def spot_of(problem: Problem, case: Case) -> Spot:
    return Spot(case, *problem.at, sighted_units(case), problem)


def sighted_units(case: Case) -> tuple[Compiled, ...]:
    """The functions that met a problem, each once."""
    return tuple(dict.fromkeys(unit for _, unit in case.sightings if isinstance(unit, Compiled)))


def sighted_sites(case: Case) -> list[Site]:
    return list(dict.fromkeys(problem.at for problem, _ in case.sightings))


def fix(message: str, *intents: Intent, assuming: str | None = None) -> Fix:
    """A fix that is safe unless it needs an assumption."""
    return Fix(message, intents, assuming)


def in_either_mode(change: Fix, compiled: Compiled) -> Fix:
    """For a fix that gives compiled code Python's meaning, which `@torch.jit.script` never had."""
    if change.assumption or "script" not in compiled.function.marks:
        return change
    return replace(change, assumption="the function is meant to do what it does in Python")


def annotation(spelled: str) -> str | None:
    """A type as code for an intent, or None if it names anything but TorchScript's own types."""
    homes = {
        **dict.fromkeys(("List", "Tuple", "Dict", "Optional", "Union"), "typing.{}"),
        "Tensor": "torch.Tensor",
        "Device": "torch.device",
    }
    words = set(re.findall(r"[\w.]+", spelled))
    if not words or not words <= {*homes, *NUMBERS, "bool", "str", "None"}:
        return None
    return re.sub(
        r"\w+", lambda w: ref(homes[w[0]].format(w[0])) if w[0] in homes else w[0], spelled
    )
