"""The conditions under which a piece of a function runs."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tslint.syntax.nodes import Function, children
from tslint.syntax.outline import outline
from tslint.syntax.places import Place, place_of
from tslint.syntax.sites import Site
from tslint.syntax.source import Source

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LAZY = (ast.IfExp, ast.BoolOp, ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.Lambda)


class Guard(NamedTuple):
    test: ast.expr
    # The outcome that leads to the guarded code.
    needs: bool
    # What makes the test: an `if`, a `while`, an `assert`, a choice, `and`, `or`, or a filter.
    owner: ast.AST

    def parts(self) -> Iterator["Guard"]:
        """What follows from it, with `not`, `and` and `or` taken apart as far as they can be."""
        match self.test:
            case ast.UnaryOp(ast.Not(), operand):
                yield from Guard(operand, not self.needs, self.owner).parts()
            case ast.BoolOp(operator, values) if self.needs == isinstance(operator, ast.And):
                for value in values:
                    yield from self._replace(test=value).parts()
            case _:
                yield self

    def excludes_none(self, place: Place) -> bool:
        """Whether it says `place is not None`, in one way or another."""
        for test, needs, _ in self.parts():
            match test:
                case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
                    if place_of(left) == place and needs == isinstance(operator, ast.IsNot):
                        return True
        return False


def guards(site: Site) -> Iterator[Guard]:
    """The tests passed on the way to a node, innermost first, counting earlier exits.

    Whether what was tested has changed since is a question for `flow` and `effects`.
    """
    tree, child = outline(site.source), site.node
    for parent in tree.ancestors(site.node):
        if isinstance(child, ast.stmt):
            block = tree.block(child)
            for earlier in reversed(block[: block.index(child)]):
                yield from _passed(earlier)
        if isinstance(parent, Function | ast.Lambda):
            return
        yield from _around(child, parent)
        child = parent


def _around(child: ast.AST, parent: ast.AST) -> Iterator[Guard]:
    match parent:
        case ast.If(test, body) if child is not test:
            yield Guard(test, child in body, parent)
        case ast.While(test, body) if child in body:
            yield Guard(test, True, parent)
        case ast.IfExp(test, chosen) if child is not test:
            yield Guard(test, child is chosen, parent)
        case ast.Assert(test, message) if child is message:
            yield Guard(test, False, parent)
        case ast.BoolOp(operator, values) if isinstance(child, ast.expr):
            for earlier in reversed(values[: values.index(child)]):
                yield Guard(earlier, isinstance(operator, ast.And), parent)
        case _ if isinstance(parent, _COMPREHENSIONS) and isinstance(child, ast.expr):
            for clause in reversed(parent.generators):
                yield from (Guard(test, True, clause) for test in reversed(clause.ifs))


def _passed(statement: ast.stmt) -> Iterator[Guard]:
    """What must hold for the next statement to run."""
    match statement:
        case ast.Assert(test):
            yield Guard(test, True, statement)
        case ast.If(test, body, orelse) if leaves(body):
            yield Guard(test, False, statement)
            for each in orelse:
                yield from _passed(each)
        case ast.If(test, _, orelse) if leaves(orelse):
            yield Guard(test, True, statement)


def leaves(block: list[ast.stmt]) -> bool:
    """Whether every path through a block ends in `return`, `raise`, `break` or `continue`."""
    match block:
        case [*_, ast.Return() | ast.Raise() | ast.Break() | ast.Continue()]:
            return True
        case [*_, ast.If(_, body, orelse)]:
            return leaves(body) and leaves(orelse)
    return False


def jumps(loop: ast.For | ast.While | ast.comprehension) -> list[ast.stmt]:
    """The `break` and `continue` statements that belong to a loop, in the order written."""
    return [jump for statement in getattr(loop, "body", ()) for jump in _jumps_out_of(statement)]


def _jumps_out_of(node: ast.AST) -> Iterator[ast.stmt]:
    if isinstance(node, ast.Break | ast.Continue):
        yield node
    elif not isinstance(node, ast.expr):
        # The `else` of a loop is no longer in that loop.
        is_loop = isinstance(node, ast.For | ast.AsyncFor | ast.While)
        for child in getattr(node, "orelse", ()) if is_loop else children(node):
            yield from _jumps_out_of(child)


def operands(test: ast.expr) -> list[ast.expr]:
    """What `and`, `or` and `not` are applied to."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return operands(operand)
        case ast.BoolOp(values=values):
            return [each for value in values for each in operands(value)]
    return [test]


def truth_of(test: ast.expr, of_operand: Callable[[ast.expr], bool | None]) -> bool | None:
    """How a test comes out, given that of each of its `operands`. None stands for either."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            inner = truth_of(operand, of_operand)
            return None if inner is None else not inner
        case ast.BoolOp(operator, values):
            decisive = isinstance(operator, ast.Or)
            found = {truth_of(value, of_operand) for value in values}
            return decisive if decisive in found else None if None in found else not decisive
    return of_operand(test)


def is_always_reached(node: ast.expr, source: Source) -> bool:
    """Whether a node is evaluated whenever its statement runs to its end."""
    child: ast.AST = node
    for parent in outline(source).ancestors(node):
        match parent:
            case ast.IfExp(test=first) | ast.BoolOp(values=[first, *_]) if child is not first:
                return False
            case ast.Compare(comparators=[_, *later]) if child in later:
                return False
            case (
                ast.ListComp()
                | ast.DictComp()
                | ast.GeneratorExp()
                | ast.Lambda()
                | ast.While()
                | ast.Assert()
            ):
                return False
            case ast.stmt():
                break
        child = parent
    return True


def may_be_skipped(node: ast.AST, source: Source) -> bool:
    """Whether it is any part of an expression that need not evaluate all of its parts."""
    return any(
        isinstance(each, _LAZY) or (isinstance(each, ast.Compare) and len(each.ops) > 1)
        for each in outline(source).ancestors(node)
    )
