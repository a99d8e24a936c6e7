"""The use-def map: which assignments in a function can reach which readings."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import Definition, Function, children, parameters, walk
from tslint.syntax.places import Place, place_of
from tslint.syntax.scopes import binders_in, bound_name


class UseDef:
    """For the variables of one function, and the chains of attributes that it assigns.

    A definition is the node that binds: a parameter, a target, a `def`, an import's alias. The
    target of `+=` is both a reading and a definition. What a call may do to an attribute is a
    question for `effects`.
    """

    def __init__(self, function: Function) -> None:
        self._function = function
        flow = _Walk(function)
        self._reaching = {read: _resolved(found) for read, found in flow.reaching.items()}
        self._at_exit = flow.at_exit

    def definitions(self, read: ast.AST) -> frozenset[ast.AST]:
        return self._reaching.get(read, frozenset()) - {self._function}

    def may_be_unset(self, read: ast.AST) -> bool:
        """Whether some path gets to a reading without passing a definition."""
        return self._function in self._reaching.get(read, (self._function,))

    def uses(self, definition: ast.AST) -> list[ast.expr]:
        return self._uses.get(definition, [])

    def at_exit(self, place: Place) -> frozenset[ast.AST]:
        """The definitions that may be in force when the function returns."""
        return _resolved(self._at_exit.get(place, ())) - {self._function}

    def always_sets(self, place: Place) -> bool:
        return self._function not in _resolved(self._at_exit.get(place, (self._function,)))

    def web(self, definition: ast.AST) -> set[ast.AST]:
        """The definitions and readings that must keep one name with a definition."""
        found, seen = [definition], {definition}
        for each in found:
            found += (new := {*self.uses(each), *self.definitions(each)} - seen)
            seen |= new
        return seen

    @cached_property
    def _uses(self) -> dict[ast.AST, list[ast.expr]]:
        uses = defaultdict(list)
        for read, definitions in self._reaching.items():
            assert isinstance(read, ast.expr)
            for definition in definitions:
                uses[definition].append(read)
        return uses


@kept_with_node
def use_def(function: Function) -> UseDef:
    return UseDef(function)


class _Later:
    """Definitions that are known only further on: at the end of a loop, or of the function."""

    def __init__(self) -> None:
        self.definitions: set[ast.AST | _Later] = set()


# The function itself stands for what a place holds on entry. Unreachable code has an empty state.
_Reaching = frozenset[ast.AST | _Later]
_State = dict[Place, _Reaching]


class _Walk:
    """One pass over the statements, however deeply loops are nested."""

    def __init__(self, function: Function) -> None:
        self.reaching: dict[ast.AST, _Reaching] = {}
        self.at_exit: _State = {}
        self._function = function
        self._breaks: _State = {}
        self._continues: _State = {}
        # A closure may run at any later time, and so sees every definition.
        self._ever: dict[Place, _Later] = defaultdict(_Later)
        # For each place that is assigned, the places that an assignment to it defines.
        self._below: dict[Place, set[Place]] = defaultdict(set)
        assigned = {place for place, _ in _assignments(function.body)}
        for place in assigned:
            for prefix in place.prefixes():
                self._below[prefix].add(place)
        state: _State = dict.fromkeys(assigned, frozenset([function]))
        for parameter in parameters(function):
            state[Place(parameter.arg)] = frozenset([parameter])
            self._ever[Place(parameter.arg)].definitions.add(parameter)
        _merge(self.at_exit, self._block(function.body, state))

    def _block(self, statements: Iterable[ast.stmt], state: _State) -> _State:
        for statement in statements:
            state = self._statement(statement, state)
        return state

    def _statement(self, statement: ast.stmt, state: _State) -> _State:
        match statement:
            case ast.If(test, body, orelse):
                self._run(test, state)
                return _merge(self._block(body, dict(state)), self._block(orelse, state))
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._loop(statement, state)
            case ast.With(items, body) | ast.AsyncWith(items, body):
                for item in items:
                    self._run(item, state)
                return self._block(body, state)
            case ast.Try() | ast.TryStar():
                return self._try(statement, state)
            case ast.Match(subject, cases):
                self._run(subject, state)
                for case in cases:
                    inner = dict(state)
                    for part in filter(None, (case.pattern, case.guard)):
                        self._run(part, inner)
                    _merge(state, self._block(case.body, inner))
                return state
        self._run(statement, state)
        match statement:
            case ast.Return():
                _merge(self.at_exit, state)
            case ast.Break():
                _merge(self._breaks, state)
            case ast.Continue():
                _merge(self._continues, state)
            case ast.Raise():
                pass
            case _:
                return state
        return {}

    def _loop(self, loop: ast.For | ast.AsyncFor | ast.While, state: _State) -> _State:
        is_while = isinstance(loop, ast.While)
        head = loop.test if isinstance(loop, ast.While) else loop.target
        if not isinstance(loop, ast.While):
            self._run(loop.iter, state)
        repeated = {place: _Later() for place, _ in self._defined([head, *loop.body])}
        _merge(state, {place: frozenset([later]) for place, later in repeated.items()})
        outer = self._breaks, self._continues
        self._breaks, self._continues = {}, {}
        breaks, continues = self._breaks, self._continues
        inner = dict(state)
        self._run(head, inner)
        # A `while` ends after its test, and a `for` before it assigns its target.
        done = state if not is_while else {} if getattr(head, "value", 0) is True else dict(inner)
        ends = _merge(self._block(loop.body, inner), continues)
        for place, later in repeated.items():
            later.definitions.update(ends.get(place, ()))
        self._breaks, self._continues = outer
        return _merge(self._block(loop.orelse, done), breaks)

    def _try(self, statement: ast.Try | ast.TryStar, state: _State) -> _State:
        """An exception may come between any two steps."""
        failed = self._with_any_of(statement.body, dict(state))
        ends = self._block(statement.orelse, self._block(statement.body, state))
        for handler in statement.handlers:
            inner = dict(failed)
            if handler.type:
                self._run(handler.type, inner)
            if handler.name:
                self._assign(Place(handler.name), handler, inner)
            _merge(ends, self._block(handler.body, inner))
        if not statement.finalbody:
            return ends
        after = self._block(statement.finalbody, self._with_any_of([statement], failed))
        for jumped in filter(None, (self.at_exit, self._breaks, self._continues)):
            self._with_any_of(statement.finalbody, jumped)
        return after if ends else {}

    def _with_any_of(self, code: Iterable[ast.AST], state: _State) -> _State:
        for place, node in self._defined(code):
            _merge(state, {place: frozenset([node])})
        return state

    def _defined(self, code: Iterable[ast.AST]) -> Iterator[tuple[Place, ast.AST]]:
        return ((each, node) for place, node in _assignments(code) for each in self._below[place])

    def _run(self, node: ast.AST, state: _State) -> None:
        """Link the readings in a simple statement or an expression, then take its assignments."""
        self._read(node, state)
        if isinstance(node, ast.AugAssign):
            self._link(node.target, state)
        for place, target in _assignments([node], walrus=False):
            self._assign(place, target, state)

    def _assign(self, place: Place, target: ast.AST, state: _State) -> None:
        is_deleted = isinstance(getattr(target, "ctx", None), ast.Del)
        for each in self._below[place]:
            self._ever[each].definitions.add(target)
            state[each] = frozenset([target, self._function] if is_deleted else [target])

    def _read(self, node: ast.AST, state: _State) -> None:
        match node:
            case ast.Name(ctx=context) | ast.Attribute(ctx=context):
                if not isinstance(context, ast.Store):
                    self._link(node, state)
            case ast.NamedExpr(target, value):
                # It may stand where it is skipped, so what was there before stays possible.
                self._read(value, state)
                self._ever[Place(target.id)].definitions.add(target)
                self._with_any_of([node], state)
                return
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._read_comprehension(node, state)
                return
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
                self._read_closure(node, state)
                return
        for child in children(node):
            self._read(child, state)

    def _read_comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, state: _State
    ) -> None:
        hidden: dict[Place, _Reaching | None] = {}
        for clause in node.generators:
            self._read(clause.iter, state)
            for place, target in _assignments([clause.target]):
                hidden.setdefault(place, state.get(place))
                state[place] = frozenset([target])
            for condition in clause.ifs:
                self._read(condition, state)
        for part in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
            self._read(part, state)
        for place, before in hidden.items():
            del state[place]
            if before is not None:
                state[place] = before

    def _read_closure(self, node: Definition | ast.Lambda, state: _State) -> None:
        body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
        for child in children(node):
            if child not in body:
                self._read(child, state)
        inner = [each for part in body for each in walk(part)]
        shared = {name for each in inner if isinstance(each, ast.Nonlocal) for name in each.names}
        own = () if isinstance(node, ast.ClassDef) else binders_in(node).keys() - shared
        for each in inner:
            if isinstance(each, ast.Name) and each.id not in own:
                self.reaching[each] = frozenset([self._ever[Place(each.id)]])

    def _link(self, read: ast.AST, state: _State) -> None:
        if (place := place_of(read)) in state:
            self.reaching[read] = state[place]


def _merge(state: _State, other: _State) -> _State:
    for place, reaching in other.items():
        if (own := state.get(place)) is not reaching:
            state[place] = own | reaching if own else reaching
    return state


def _resolved(reaching: Iterable[ast.AST | _Later]) -> frozenset[ast.AST]:
    found = list(reaching)
    seen = set(found)
    for each in found:
        if isinstance(each, _Later):
            found += (new := each.definitions - seen)
            seen |= new
    return frozenset(each for each in found if isinstance(each, ast.AST))


def _assignments(code: Iterable[ast.AST], walrus: bool = True) -> Iterator[tuple[Place, ast.AST]]:
    """What some code binds in its own scope, in the order written."""
    pending = [*code][::-1]
    while pending:
        node = pending.pop()
        if name := bound_name(node):
            yield Place(name), node
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()) if place := place_of(node):
                yield place, node
            case ast.comprehension(_, values, conditions):
                pending += (values, *conditions)
            case ast.AnnAssign(value=None) | ast.Lambda():
                pass
            case ast.NamedExpr() if not walrus:
                pass
            case _ if not isinstance(node, Definition):
                pending += children(node)[::-1]
