"""The few kinds of change that all intents come down to, and when two of them clash."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tslint.edits.layout import Layout
from tslint.edits.splices import Range, Splice
from tslint.edits.templates import Kept, Original, Template


@dataclass(frozen=True)
class Modify:
    """Change parts of a node, which `apply` gets as libcst has it."""

    node: ast.expr | ast.stmt
    apply: Callable[[Any, Original], Any]
    # What `apply` puts in, the parts that it takes out, and a statement that it indents.
    templates: Sequence[Template] = ()
    removed: Sequence[Range] = ()
    indented: ast.stmt | None = None

    @property
    def kept(self) -> Sequence[Kept]:
        return [kept for template in self.templates for kept in template.kept]


@dataclass(frozen=True)
class Substitute:
    """Put code in the place of an expression, or of neighbouring statements."""

    old: Kept
    template: Template

    @property
    def node(self) -> ast.expr | ast.stmt:
        return nodes_of(self.old)[0]

    @property
    def kept(self) -> Sequence[Kept]:
        return self.template.kept


@dataclass(frozen=True)
class Insert:
    """Put lines beside a statement: after it, or above so many of the comment lines before it."""

    node: ast.stmt
    template: Template
    is_after: bool = False
    above: int = 0

    @property
    def kept(self) -> Sequence[Kept]:
        return self.template.kept


# A splice is for what is no node, such as a part of a string or of a comment.
Change = Modify | Substitute | Insert | Splice


class Footprint(NamedTuple):
    """The code that a change concerns."""

    change: Change
    at: Range
    # This goes, but for what is kept of it.
    removed: Sequence[Range] = ()
    kept: Sequence[Range] = ()

    @classmethod
    def of(cls, change: Change, layout: Layout) -> "Footprint":
        match change:
            case Splice(at):
                return cls(change, at, [at])
            case Substitute(old):
                at = range_of(old, layout)
                return cls(change, at, [at], [range_of(each, layout) for each in change.kept])
            case Modify(node):
                return cls(change, layout.range(node), change.removed)
        return cls(change, layout.range(change.node))

    @property
    def wraps(self) -> bool:
        return self.at in self.kept

    @property
    def is_statement(self) -> bool:
        return not isinstance(self.change, Splice) and isinstance(self.change.node, ast.stmt)

    def swallows(self, other: "Footprint", *, is_same_fix: bool) -> bool:
        """Whether the other change lies in code that this one removes.

        Statements that another fix adds or replaces must not land in a block that it does not know.
        """
        if other.change == self.change or self._is_beside(other.change):
            return False
        if is_same_fix or not other.is_statement or isinstance(other.change, Modify):
            if any(kept.contains(other.at) for kept in self.kept):
                return False
            if other.wraps and other.at == self.at and other.is_statement == self.is_statement:
                return False
        return any(
            gone.overlaps(other.at) and not self._is_in(gone, other) for gone in self.removed
        )

    def _is_beside(self, other: Change) -> bool:
        match self.change, other:
            case Substitute([*run]), Insert():
                return other.node is run[-1 if other.is_after else 0]
        return False

    def _is_in(self, part: Range, other: "Footprint") -> bool:
        if part == other.at:
            return other.is_statement and not self.is_statement
        return other.at.contains(part) and not isinstance(other.change, Splice)


def nodes_of(code: Kept) -> Sequence[ast.expr | ast.stmt]:
    return [code] if isinstance(code, ast.expr) else code


def range_of(code: Kept, layout: Layout) -> Range:
    nodes = nodes_of(code)
    return Range(layout.range(nodes[0]).start, layout.range(nodes[-1]).end)
