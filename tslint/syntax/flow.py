"""Which assignments to a function's variables can reach which readings of them."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tslint.syntax.nodes import Function, parameters

# A parameter, or a name that is assigned. The target of `+=` is both this and a reading.
Binder = ast.arg | ast.Name
_State = dict[str, frozenset[Binder]]


class Reaching:
    def __init__(self, function: Function) -> None:
        self.binders: dict[ast.Name, frozenset[Binder]] = {}
        self.readings: dict[Binder, list[ast.Name]] = defaultdict(list)
        self._block(function.body, {each.arg: frozenset([each]) for each in parameters(function)})

    def _block(self, statements: Iterable[ast.stmt], state: _State) -> _State:
        for statement in statements:
            state = self._statement(statement, state)
        return state

    def _statement(self, statement: ast.stmt, state: _State) -> _State:
        match statement:
            case ast.If(test, body, orelse):
                self._touch(test, state)
                ends = self._block(body, dict(state)), self._block(orelse, state)
                return _merged(ends[0], ends[1].items())
            case ast.For() | ast.While():
                return self._loop(statement, state)
            case ast.With(items, body):
                for item in items:
                    self._touch(item, state)
                return self._block(body, state)
        self._touch(statement, state)
        leaves = isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue)
        return {} if leaves else state

    def _loop(self, loop: ast.For | ast.While, state: _State) -> _State:
        """Whatever the loop assigns may be there when a round starts, and when the loop ends."""
        if isinstance(loop, ast.For):
            self._touch(loop.iter, state)
        state = _merged(state, ((name.id, frozenset([name])) for name in _assigned(loop)))
        inner = dict(state)
        self._touch(loop.target if isinstance(loop, ast.For) else loop.test, inner)
        self._block(loop.body, inner)
        return state

    def _touch(self, node: ast.AST, state: _State) -> None:
        """Link the readings in a simple statement or an expression, then take its assignments."""
        self._read(node, state)
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            self._link(node.target, state)
        state.update((name.id, frozenset([name])) for name in _assigned(node))

    def _read(self, node: ast.AST, state: _State) -> None:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            self._link(node, state)
        for clause in getattr(node, "generators", ()):
            self._read(clause.iter, state)
            state = state | {name.id: frozenset([name]) for name in _assigned(clause.target)}
        for child in _children(node):
            self._read(child, state)

    def _link(self, name: ast.Name, state: _State) -> None:
        self.binders[name] = state.get(name.id, frozenset())
        for binder in self.binders[name]:
            self.readings[binder].append(name)


def _merged(state: _State, more: Iterable[tuple[str, frozenset[Binder]]]) -> _State:
    for name, binders in more:
        state[name] = state.get(name, binders) | binders
    return state


def _children(node: ast.AST) -> Iterator[ast.AST]:
    return (each for each in ast.iter_child_nodes(node) if type(each) is not ast.comprehension)


def _assigned(node: ast.AST) -> Iterator[ast.Name]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node
    for child in _children(node):
        yield from _assigned(child)


@lru_cache(maxsize=64)
def reaching(function: Function) -> Reaching:
    return Reaching(function)
