"""What one recorded run of the project's examples showed.

It speaks of those calls only: another call may take other branches and pass other types.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from tslint.diagnostics import Definition
from tslint.syntax.nodes import Function
from tslint.syntax.outline import outline
from tslint.syntax.source import Source, split_lines


class ValueType(NamedTuple):
    """The type of a value that was seen."""

    # "Tensor", "None", "bool", "int", "float", "str", "torch.dtype", "torch.device", "List" (also
    # for a `torch.Size`), "Tuple" or "Dict". For anything else its class, as in "numpy.int64".
    name: str
    # The types of a list's items, of a dict's keys and values, or at each place of a tuple. An
    # empty list has one part, which is empty.
    parts: tuple[frozenset[ValueType], ...] = ()
    # For a named tuple, the name of each part.
    fields: tuple[str, ...] = ()
    # Its class, if the project defines that.
    definition: Definition | None = None

    def __str__(self) -> str:
        """As TorchScript spells it, with "?" for what it has no one word for."""
        if self.name in ("List", "Tuple", "Dict") and self.parts:
            parts = (str(*each) if len(each) == 1 else "?" for each in self.parts)
            return f"{self.name}[{', '.join(parts)}]"
        return self.name if "." not in self.name or self.name in _TORCH_VALUES else "?"


_TORCH_VALUES = ("torch.dtype", "torch.device")


class Variable(NamedTuple):
    kind: Literal["parameter", "local", "result", "attribute"]
    # A function, or for an attribute a class.
    owner: Definition
    name: str = ""


class LiveValue(NamedTuple):
    """A value that was seen, as far as it is plain data."""

    kind: Literal["constant", "tensor", "list", "tuple", "dict", "object", "module", "other"]
    # A constant itself, or the dotted name of an object's or a module's class.
    value: object
    # Items; a dict's keys and values in turn; the attributes in `names`; or the arguments that
    # built a module, of which the last have the keywords in `names`.
    parts: tuple[LiveValue, ...]
    names: tuple[str, ...]
    # The class of a named tuple, an object or a module, if the project defines that.
    definition: Definition | None


class Construction(NamedTuple):
    """One call of a module's constructor."""

    # The parameters that can be given by position.
    positional: tuple[str, ...]
    # Of every parameter, and of what `**kwargs` took.
    values: Mapping[str, LiveValue]
    # Whether `*args` took anything.
    has_more: bool


@dataclass(frozen=True)
class Observations:
    """It holds for every round of fixing. Each question has an empty answer if nothing was run."""

    # From calls in eval and in training mode. What constructors pass is left out.
    types: Mapping[Variable, frozenset[ValueType]] = field(default_factory=dict)
    # The keys of the example roots. Empty unless every example ran to its end.
    roots: frozenset[str] = frozenset()
    # For each file that was imported, its text then and the rows that the examples' calls ran:
    # in eval mode and in the mode that they were given in, on both sides of `is_scripting()`.
    rows: Mapping[Path, tuple[str, frozenset[int]]] = field(default_factory=dict)
    # The rows of those texts that ran while the examples built their models.
    build_rows: Mapping[Path, frozenset[int]] = field(default_factory=dict)
    # By class, in the order in which the examples made them.
    constructions: Mapping[Definition, Sequence[Construction]] = field(default_factory=dict)
    # By example function, what each of its entries calls.
    targets: Mapping[Definition, Sequence[LiveValue]] = field(default_factory=dict)
    # The same for the same observations, and empty if there are none.
    key: str = ""

    def __bool__(self) -> bool:
        return bool(self.key)

    def parameter(self, function: Definition, name: str) -> frozenset[ValueType]:
        """What it was given."""
        return self.types.get(Variable("parameter", function, name), frozenset())

    def local(self, function: Definition, name: str) -> frozenset[ValueType]:
        """What a variable held at any time, be it a parameter or not."""
        return self.types.get(Variable("local", function, name), frozenset())

    def result(self, function: Definition) -> frozenset[ValueType]:
        return self.types.get(Variable("result", function), frozenset())

    def attribute(self, cls: Definition, name: str) -> frozenset[ValueType]:
        """What it held before or after a call, on the model's instances of a class or subclass."""
        return self.types.get(Variable("attribute", cls, name), frozenset())

    def never_reach(self, source: Source, node: ast.AST) -> bool:
        """Whether it is certain that no example runs the statement of a node, or calls a function.

        `source` may have been edited since the run.
        """
        if not self.roots or source.path not in self.rows:
            return False
        places, (_, rows) = outline(source), self.rows[source.path]
        statement = places.statement(node)
        # A statement that a fix has inserted counts as the block that it is in.
        for each in (statement, *places.ancestors(statement)):
            if isinstance(each, Function):
                return self._ran(source, each.body, rows) is False
            if isinstance(each, ast.stmt) and places.enclosing(each, ast.FunctionDef):
                for code in ([each], places.block(each)):
                    if (ran := self._ran(source, code, rows)) is not None:
                        return not ran
        return False

    def branch_when_built(self, source: Source, choice: ast.If) -> bool | None:
        """The way that an `if` always went while the models were built, if that is known."""
        ran = self.build_rows.get(source.path)
        if not self.roots or not ran or not self._ran(source, [choice], ran):
            return None
        if self._ran(source, choice.body, ran) is False:
            return False
        return True if self._ran(source, choice.orelse, ran) is False else None

    def _ran(self, source: Source, block: list[ast.stmt], ran: frozenset[int]) -> bool | None:
        """None if the statements are new, or are none that Python reports."""
        text = self.rows[source.path][0]
        origins = _origins(text, source.text)
        rows = {
            old
            for statement in block
            if has_effect(statement)
            for row in range(statement.lineno, (statement.end_lineno or 0) + 1)
            for old in origins.get(row, ())
        }
        return not ran.isdisjoint(rows) if rows else None


@lru_cache(maxsize=32)
def _origins(old: str, new: str) -> dict[int, range]:
    """For each row of the new text, the old rows that it is or replaces."""
    from difflib import SequenceMatcher

    olds, news = split_lines(old), split_lines(new)
    matcher = SequenceMatcher(None, [*map(str.strip, olds)], [*map(str.strip, news)])
    found = {}
    for tag, first, last, start, end in matcher.get_opcodes():
        depth = min(map(_indentation, olds[first:last]), default=0)
        is_line_for_line = tag == "equal" or (
            [*map(_indentation, olds[first:last])] == [*map(_indentation, news[start:end])]
        )
        for offset, line in enumerate(news[start:end], 1):
            if is_line_for_line:
                found[start + offset] = range(first + offset, first + offset + 1)
            elif _indentation(line) >= depth:
                found[start + offset] = range(first + 1, last + 1)
            else:
                # What follows has left the block of the replaced lines.
                break
    return found


def _indentation(line: str) -> float:
    return len(line) - len(line.lstrip()) if line.strip() else math.inf


def has_effect(statement: ast.stmt) -> bool:
    """False for what Python compiles to nothing, and so never reports as run."""
    match statement:
        case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return False
    return not isinstance(statement, ast.Pass | ast.Global | ast.Nonlocal)
