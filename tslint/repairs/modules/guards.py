"""The conditions under which a piece of a method runs, and what a built module makes of them."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tslint.infer.judging import Build
from tslint.infer.python import expressions
from tslint.infer.python.frames import Frame, RaisedError, Run
from tslint.infer.script.units import Compiled
from tslint.repairs.modules.families import own_attribute, shape_of
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site


class Guard(NamedTuple):
    test: ast.expr
    # The outcome that leads to the guarded code.
    needs: bool


def guards(site: Site) -> Iterator[Guard]:
    """From the innermost outwards, counting earlier `if`s that return or raise."""
    tree, child = outline(site.source), site.node
    for parent in tree.ancestors(site.node):
        if isinstance(parent, ast.IfExp) and child is not parent.test:
            yield Guard(parent.test, child is parent.body)
        if isinstance(child, ast.stmt):
            block = tree.block(child)
            for earlier in reversed(block[: block.index(child)]):
                yield from _exits(earlier)
            if isinstance(parent, ast.If):
                yield Guard(parent.test, block is parent.body)
        if isinstance(parent, ast.FunctionDef):
            return
        child = parent


def _exits(statement: ast.stmt) -> Iterator[Guard]:
    match statement:
        case ast.If(test, [*_, ast.Return() | ast.Raise()], orelse):
            yield Guard(test, needs=False)
            yield from _exits(orelse[0]) if len(orelse) == 1 else ()
        case ast.If(test, _, [*_, ast.Return() | ast.Raise()]):
            yield Guard(test, needs=True)


def operands(test: ast.expr) -> list[ast.expr]:
    """What `and`, `or` and `not` are applied to."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return operands(operand)
        case ast.BoolOp(values=values):
            return [each for value in values for each in operands(value)]
    return [test]


def is_setting(node: ast.expr) -> bool:
    """Whether an expression is made of literals and the module's own attributes alone."""
    match node:
        case ast.Constant():
            return True
        case ast.Attribute():
            return own_attribute(node) not in (None, "training")
        case ast.Call(func=ast.Name(id="len"), args=parts, keywords=[]):
            return all(map(is_setting, parts))
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult()):
            return is_setting(node.left) and is_setting(node.right)
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp() | ast.Tuple() | ast.List():
            inner = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
            return all(map(is_setting, inner))
    return False


def static_outcome(test: ast.expr, unit: Compiled, known: dict[ast.expr, bool]) -> bool | None:
    """What the compiler would decide about a test, if some parts of it were constants."""
    if test in known:
        return known[test]
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            inner = static_outcome(operand, unit, known)
            return None if inner is None else not inner
        case ast.BoolOp(operator, values):
            decisive = isinstance(operator, ast.Or)
            found = {static_outcome(value, unit, known) for value in values}
            return decisive if decisive in found else None if None in found else not decisive
    value = unit.typed(test)
    return value.constant if value and isinstance(value.constant, bool) else None


def built_outcome(setting: ast.expr, unit: Compiled, builds: Sequence[Build]) -> bool | None:
    """Whether a setting holds for the module as it was built. None if that would be a guess."""
    shape, namespace = shape_of(unit), unit.function.original.frame.namespace
    if shape is None:
        return None
    run = Run(namespace.program)
    for build in builds:
        run.truths |= build.run.truths
        run.pinned |= build.run.pinned
    try:
        outcome = expressions.test(setting, Frame(run, namespace, {"self": shape.instance}))
    except RaisedError:
        return None
    return None if run.guesses else outcome
