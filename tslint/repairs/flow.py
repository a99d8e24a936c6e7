"""Which assignments to a local variable can reach which of its readings."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from tslint.syntax.scopes import occurrences, parameter_named

# The assignments whose value the variable may hold. The function stands for its value on entry.
_State = frozenset[ast.AST]


def lifetime(assignment: ast.Name, function: ast.FunctionDef) -> set[ast.AST] | None:
    """The assignments and readings that must share a name with one assignment.

    The function is among them if it includes the parameter. None if the code is too involved.
    """
    opaque = (
        ast.Try,
        ast.Match,
        ast.Lambda,
        ast.FunctionDef,
        ast.Global,
        ast.Nonlocal,
        ast.NamedExpr,
    )
    if any(isinstance(node, opaque) for statement in function.body for node in ast.walk(statement)):
        return None
    walk = _Walk(assignment.id)
    is_parameter = parameter_named(assignment.id, function)
    walk.block(function.body, frozenset([function] if is_parameter else []))
    members: list[ast.AST] = [assignment]
    for member in members:
        members += walk.links[member].difference(members)
    return set(members)


class _Walk:
    def __init__(self, name: str) -> None:
        self.name = name
        self.links: dict[ast.AST, set[ast.AST]] = defaultdict(set)
        self._jumps: list[set[ast.AST]] = []

    def block(self, statements: Iterable[ast.stmt], state: _State) -> _State:
        for statement in statements:
            state = self._statement(statement, state)
        return state

    def _statement(self, statement: ast.stmt, state: _State) -> _State:
        match statement:
            case ast.If(test=test, body=body, orelse=orelse):
                self._touch(test, state)
                return self.block(body, state) | self.block(orelse, state)
            case ast.For() | ast.While():
                return self._loop(statement, state)
            case ast.With(items=items, body=body):
                for item in items:
                    state = self._touch(item, state)
                return self.block(body, state)
            case ast.Break() | ast.Continue():
                self._jumps[-1] |= state
        state = self._touch(statement, state)
        leaves = isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue)
        return frozenset() if leaves else state

    def _loop(self, loop: ast.For | ast.While, state: _State) -> _State:
        if isinstance(loop, ast.For):
            self._touch(loop.iter, state)
        head = loop.target if isinstance(loop, ast.For) else loop.test
        self._jumps.append(set())
        while True:
            more = state | self.block(loop.body, self._touch(head, state)) | self._jumps[-1]
            if more == state:
                break
            state = more
        self._jumps.pop()
        return state | self.block(loop.orelse, state)

    def _touch(self, node: ast.AST, state: _State) -> _State:
        """Link the readings in a simple statement or an expression, then take its assignments."""
        names = occurrences(self.name, node)
        # A comprehension's own variable is lumped in with the outer one, which is always valid.
        inner = {
            n
            for c in ast.walk(node)
            if isinstance(c, ast.comprehension)
            for n in ast.walk(c.target)
        }
        stores = [name for name in names if isinstance(name.ctx, ast.Store) and name not in inner]
        for name in names:
            if name not in stores or isinstance(node, ast.AugAssign):
                for other in (*state, *(each for each in names if each in inner)):
                    self.links[name].add(other)
                    self.links[other].add(name)
        return frozenset(stores) or state
