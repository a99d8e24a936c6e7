"""How many modules a container holds, in terms of what its constructor is given."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tslint.project.index import TooWidelyUsedError
from tslint.repairs.classes.assumptions import for_copy
from tslint.repairs.classes.constructors import sole_value
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of, is_write
from tslint.repairs.context import Context
from tslint.syntax.guards import jumps
from tslint.syntax.nodes import has_star, is_same, last_name, number
from tslint.syntax.scopes import dotted_name, is_only_parameter
from tslint.syntax.sites import Site
from tslint.syntax.uses import is_given_to, is_looped_over

_MAX_DEPTH = 3


class Offset(NamedTuple):
    """An expression, if any, plus a whole number."""

    term: ast.expr | None
    constant: int

    def __str__(self) -> str:
        """As code that can stand beside `<`."""
        total = self.term or ast.Constant(self.constant)
        if self.term and self.constant:
            sign = ast.Add() if self.constant > 0 else ast.Sub()
            total = ast.BinOp(self.term, sign, ast.Constant(abs(self.constant)))
        return ast.unparse(ast.Compare(ast.Name("_"), [ast.Lt()], [total])).removeprefix("_ < ")

    def plus(self, more: int) -> Offset:
        return Offset(self.term, self.constant + more)

    def is_same(self, other: Offset | None) -> bool:
        return other is not None and is_same([*self], [*other])


def offset_of(node: ast.expr) -> Offset:
    """`n - 1 + 2` is `n` plus 1."""
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, ast.Constant(int(value))):
            return offset_of(left).plus(value if isinstance(sign, ast.Add) else -value)
    return Offset(None, whole) if isinstance(whole := number(node), int) else Offset(node, 0)


def has_length(ctx: Context, holder: ast.expr, length: Offset) -> bool:
    """Whether a container has so many items, however the module is built or used."""
    measured = Offset(ast.Call(ast.Name("len"), [holder], []), 0)
    if length.is_same(measured):
        return True
    classes, read = hierarchy_of(ctx), set[str]()
    built = classes and _in_parameters(measured, classes, read)
    if not classes or not built or not built.is_same(_in_parameters(length, classes, read)):
        return False
    return not for_copy(classes, *read) and not _is_handed_out(holder, classes)


def _is_handed_out(holder: ast.expr, classes: Hierarchy) -> bool:
    """Whether other code gets hold of a container, and may change it under another name."""
    try:
        uses = classes.uses(last_name(holder) or "")
    except TooWidelyUsedError:
        return True
    return not all(
        classes.is_own(use) or _only_reads(use) or isinstance(use.parent, ast.Attribute)
        for use in uses
    )


def _in_parameters(
    count: Offset, classes: Hierarchy, read: set[str], depth: int = 0
) -> Offset | None:
    """A count by a parameter that the constructor never rebinds. Notes the attributes it reads."""
    found: Offset | None = None
    match count.term:
        case None:
            return count
        case ast.Name(name) if depth:
            return count if is_only_parameter(name, classes.constructor or classes.node) else None
        case ast.Attribute(ast.Name("self"), name) if depth < _MAX_DEPTH:
            read.add(name)
            found = offset_of(value) if (value := sole_value(classes, name)) else None
        case ast.Call(ast.Name("len"), [ast.Attribute(ast.Name("self"), name)]) if not depth:
            read.add(name)
            found = _built_length(name, classes)
    found = found and _in_parameters(found, classes, read, depth + 1)
    return found and found.plus(count.constant)


def _built_length(name: str, classes: Hierarchy) -> Offset | None:
    """From `ModuleList([... for _ in range(n)])`, a list that is written out, and `append`s."""
    made = sole_value(classes, name)
    if not isinstance(made, ast.Call) or made.keywords:
        return None
    # Any other function or class may put in modules of its own.
    if dotted_name(made.func, classes.source) != "torch.nn.ModuleList":
        return None
    match made.args:
        case []:
            parts: list[Offset | None] = []
        case [ast.List(items)] if not has_star(items):
            parts = [Offset(None, len(items))]
        case [ast.ListComp(_, [clause]) | ast.GeneratorExp(_, [clause])] if not clause.ifs:
            parts = [_rounds(clause.iter)]
        case _:
            return None
    others = (use for use in classes.own_uses(name) if not is_write(use) and not _only_reads(use))
    parts += (_times_appended(use, classes) for use in others)
    known = list(filter(None, parts))
    terms = [each.term for each in known if each.term]
    if len(known) < len(parts) or terms[1:]:
        return None
    constant = sum(each.constant for each in known)
    # `range(n - 1)` is no shorter for 0 than for 1.
    is_clipped = any(each.term and each.constant < 0 for each in known) and known[1:]
    return None if is_clipped else Offset(terms[0] if terms else None, constant)


def _only_reads(use: Site) -> bool:
    is_indexed = isinstance(use.parent, ast.Subscript) and isinstance(use.parent.ctx, ast.Load)
    return is_indexed or is_looped_over(use) or is_given_to(use, "len", "reversed")


def _times_appended(use: Site, classes: Hierarchy) -> Offset | None:
    for statement in getattr(classes.constructor, "body", ()):
        loop = statement if isinstance(statement, ast.For) and not jumps(statement) else None
        for inner in loop.body if loop else [statement]:
            match inner:
                case ast.Expr(ast.Call(ast.Attribute(owner, "append"))) if owner is use.node:
                    return _rounds(loop.iter) if loop else Offset(None, 1)
    return None


def _rounds(source: ast.expr) -> Offset | None:
    match source:
        case ast.Call(ast.Name("range"), [stop]):
            return offset_of(stop)
    return None
