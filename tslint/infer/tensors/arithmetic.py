"""Operators that fail for their dtypes, or whose result depends on the mode or the release."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.infer.problems import Problem
from tslint.infer.tensors import problems, promotion
from tslint.infer.tensors.facts import Application, Inferred
from tslint.infer.tensors.promotion import ANY, INEXACT, Operand, Outcome
from tslint.infer.tensors.results import deciding_kinds, stated_dtypes
from tslint.syntax.outline import outline
from tslint.tables import Table, releases, table_for
from tslint.tables.dtypes import CANNOT_HOLD, REFUSED, factory_outcome

_FLAG = Operand(frozenset({"bool"}), "number")
_INT = Operand(frozenset({"int"}), "number")
_BITWISE = ("and", "or", "xor")
# From this release on, the operators in the tables have kept their results.
_SETTLED = (1, 13)


def failures(inferred: Inferred) -> Iterator[Problem]:
    for application in inferred.applications:
        node, name, _, operands, outcome = application
        if outcome.failure == CANNOT_HOLD:
            yield problems.CannotHold(inferred.site(node), operands[0])
        elif outcome.failure:
            yield problems.RefusedDtype(inferred.site(node), name, operands)
        elif _FLAG in operands and (problem := _flag_as_int(inferred, application)):
            yield problem


def _flag_as_int(inferred: Inferred, application: Application) -> Problem | None:
    """The compiler has no bool among its scalars, and passes an int."""
    node, name, nodes, operands, _ = application
    # What is combined bit by bit with a flag is a mask, if it can be one.
    is_bitwise = name.strip("_").removeprefix("bitwise_").removeprefix("i") in _BITWISE
    meant = [
        promotion.exactly("bool")
        if is_bitwise and each.form != "number" and "bool" in each.dtypes
        else each
        for each in operands
    ]
    eager = promotion.apply(inferred.table, name, *meant)
    scripted = promotion.apply(inferred.table, name, *(_INT if o == _FLAG else o for o in meant))
    if eager.dtypes != {"bool"} or scripted == eager:
        return None
    raises = bool(scripted.failure) and not is_bitwise
    if not raises and name != "add" and _is_absorbed(inferred, node):
        return None
    flags = tuple(each for each, operand in zip(nodes, operands, strict=True) if operand == _FLAG)
    return problems.BoolBecomesInt(inferred.site(node), flags, raises)


def _is_absorbed(inferred: Inferred, node: ast.AST) -> bool:
    """Whether the expression around it gives the same for zeros and ones of any dtype."""
    match outline(inferred.compiled.site.source).parent(node):
        case ast.Attribute(attr=method):
            return method in inferred.table.tensor.casts or method in ("to", "sum", "any", "all")
        case ast.BinOp(left, ast.Mult() | ast.Add() | ast.Div(), right):
            other = inferred.operand(right if left is node else left)
            return other is not None and other.dtypes <= INEXACT | {"float"}
    return False


def factory_differences(inferred: Inferred) -> Iterator[Problem]:
    for invocation in inferred.invocations:
        node, name, call = invocation
        if not call or not call.match or not factory_outcome(inferred.table, name, "int"):
            continue
        kinds = deciding_kinds(inferred, invocation)
        if len(kinds) != 1 or stated_dtypes(inferred, invocation):
            continue
        modes = factory_outcome(inferred.table, name, min(kinds))
        if modes and len(ANY.intersection(modes)) == 2 and not _is_absorbed(inferred, node):
            yield problems.FactoryDtype(inferred.site(node), name, modes)


def version_differences(inferred: Inferred, *, requested: bool) -> Iterator[Problem]:
    """What an old target does otherwise than the newest; on request, the reverse."""
    target = inferred.table
    is_old = target.version < _SETTLED
    if not is_old and not requested:
        return
    other = table_for(None if is_old else "{}.{}".format(*releases()[0]))
    old, new = (target, other) if is_old else (other, target)
    for node, name, _, operands, outcome in inferred.applications:
        if not outcome.failure:
            before, after = (_told(promotion.apply(t, name, *operands)) for t in (old, new))
            if before and after and before != after:
                yield _difference(inferred, node, (old, before), (new, after))
    for invocation in inferred.invocations:
        kinds = deciding_kinds(inferred, invocation)
        if len(kinds) == 1 and not stated_dtypes(inferred, invocation):
            made = (factory_outcome(table, invocation.name, min(kinds)) for table in (old, new))
            before, after = (each and each.scripted for each in made)
            if before and after and before != after:
                yield _difference(inferred, invocation.node, (old, before), (new, after))


def _told(outcome: Outcome) -> str | None:
    if outcome.failure:
        return REFUSED
    return min(outcome.dtypes) if len(outcome.dtypes) == 1 else None


def _difference(
    inferred: Inferred, node: ast.AST, older: tuple[Table, str], newer: tuple[Table, str]
) -> Problem:
    return problems.VersionDependent(
        inferred.site(node), (older[0].version, older[1]), (newer[0].version, newer[1])
    )
