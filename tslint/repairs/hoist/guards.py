"""The conditions under which a piece of a method runs, and what a built module makes of them."""

import ast
from collections.abc import Iterator, Sequence

from tslint.infer.judging import Build
from tslint.infer.python import expressions
from tslint.infer.python.frames import Frame, RaisedError, Run
from tslint.infer.script.units import Compiled
from tslint.repairs.classes.hierarchy import module_type_of
from tslint.syntax.guards import Guard, guards
from tslint.syntax.nodes import own_attribute
from tslint.syntax.sites import Site


def branch_guards(site: Site) -> Iterator[Guard]:
    """The guards by which the compiler can leave code out, if their tests are constant."""
    return (each for each in guards(site) if isinstance(each.owner, ast.If | ast.IfExp))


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
    module_type, namespace = module_type_of(unit), unit.function.original.frame.namespace
    if module_type is None:
        return None
    run = Run(namespace.program)
    for build in builds:
        run.truths |= build.run.truths
        run.pinned |= build.run.pinned
    try:
        outcome = expressions.test(setting, Frame(run, namespace, {"self": module_type.instance}))
    except RaisedError:
        return None
    return None if run.guesses else outcome
