"""What a call of a small function does, as one expression that can stand in the call's place."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from tslint.infer.python import values as eager
from tslint.infer.script.values import Typed
from tslint.intents import InsertBefore, Intent, ref
from tslint.project.index import outside_changes
from tslint.repairs.certainty import is_computed, origins
from tslint.repairs.context import Context
from tslint.repairs.inline.variables import is_hidden_at, may_have_changed, substitution
from tslint.syntax.effects import can_hoist, changes_in_place, is_pure, is_trivial, may_change
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import (
    bound_arguments,
    defaults,
    is_literal,
    is_mangled,
    is_none,
    is_plain,
    last_name,
    nodes_in,
    parameters,
    positional_names,
    walk,
    without_docstring,
)
from tslint.syntax.outline import outline
from tslint.syntax.places import place_of
from tslint.syntax.scopes import binders_in, dotted_name, local_scope, readings, shared_names
from tslint.syntax.source import Source

_Node = TypeVar("_Node", bound=ast.AST)
_MAX_DEPTH = 4
_MAX_BRANCHES = 3
# These mean something else, or cannot hold a marker, when they are moved.
_IMMOVABLE = (ast.Lambda, ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await, ast.JoinedStr)


class CannotInlineError(Exception):
    """No expression is sure to do what the call does."""


class Callee(NamedTuple):
    node: ast.FunctionDef | ast.Lambda
    source: Source
    # None for one that is written inside the calling function, and so shares its variables.
    function: eager.Function | None = None
    # The caller's expression for its first parameter.
    receiver: ast.expr | None = None

    def arguments(self, call: ast.Call) -> dict[str, ast.expr]:
        """By parameter, in the order of evaluation."""
        names, fixed = positional_names(self.node), defaults(self.node)
        given = {names.pop(0): self.receiver} if self.receiver and names else {}
        given |= bound_arguments(call, names)
        # A default is evaluated once, where the function is defined.
        given |= {
            name: ast.Constant(ast.literal_eval(value))
            for name, value in fixed.items()
            if name not in given and is_literal(value) and not isinstance(value, ast.List)
        }
        is_complete = given.keys() == {each.arg for each in parameters(self.node)}
        if not is_complete or not is_plain(call) or len(call.args) > len(names):
            raise CannotInlineError
        return given

    def meaning(self, name: ast.Name, place: Context) -> str:
        """Code that means at a place what a name means in the function, which does not bind it."""
        if name.id == "super" or is_hidden_at(place, name, place.node):
            raise CannotInlineError
        if self.function is None:
            return name.id
        dotted = dotted_name(name, self.source) or "."
        if self.source is place.source and local_scope(name, self.source) is None:
            return name.id
        if dotted.startswith(".") or name.id in shared_names(self.source.tree):
            raise CannotInlineError
        if outside_changes(name.id, self.source, place.project):
            raise CannotInlineError
        return ref(dotted)


class Expansion:
    """Nodes that have a position are the caller's own code, which is kept. The others are new."""

    def __init__(self, ctx: Context, *, joins_steps: bool = False) -> None:
        """With `joins_steps`, assignments that only lead to the next line are taken in too."""
        self._ctx, self._joins_steps = ctx, joins_steps
        self.assumptions: list[str] = []
        self._variables: dict[str, ast.expr] = {}
        # Whether an effect or a condition has been passed, which nothing may then overtake.
        self._is_under_way = False
        self._depth = 0
        # The callee's variables that are read once, by that reading, each with its value.
        self._passing: dict[ast.AST, ast.expr] = {}
        self._removals: list[Intent] = []

    def intents(self, callee: Callee) -> list[Intent]:
        """For the call at which the context stands."""
        ctx = self._ctx
        call = ctx.node
        assert isinstance(call, ast.Call)
        result = ctx.replace(call, self._code(self._call(callee, call)))
        if not self._variables:
            return [result, *self._removals]
        if not can_hoist(call, ctx.source):
            raise CannotInlineError
        lines = (f"{name} = {self._code(value)}" for name, value in self._variables.items())
        return [InsertBefore(ctx.span(ctx.statement), "\n".join(lines)), result, *self._removals]

    def _call(self, callee: Callee, call: ast.Call) -> ast.expr:
        function = callee.node
        given = {name: self._as_lambda(each) for name, each in callee.arguments(call).items()}
        self._depth += 1
        if self._depth > _MAX_DEPTH or len(nodes_in(function, ast.If)) > _MAX_BRANCHES:
            raise CannotInlineError
        body: list[ast.stmt] = (
            [ast.Return(function.body)]
            if isinstance(function, ast.Lambda)
            else without_docstring(function)
        )
        waiting = [name for name, value in given.items() if not self._can_wait(value, callee)]
        if not (len(waiting) == 1 and _comes_first(waiting[0], body, callee)):
            given |= {name: self._held(name, given[name]) for name in waiting}
        result = self._result(body, callee, given)
        self._depth -= 1
        return result

    def _as_lambda(self, argument: ast.expr) -> ast.expr:
        """The lambda in place of a variable that is there only to hand it over."""
        ctx = self._ctx
        match origins(ctx, argument) if hasattr(argument, "lineno") else []:
            case [ast.Lambda(ast.arguments(defaults=[], kw_defaults=[])) as function]:
                uses, removal = substitution(ctx, function) or ([], [])
                names = nodes_in(function, ast.Name)
                if uses == [argument] and not any(is_hidden_at(ctx, e, argument) for e in names):
                    self._removals += removal
                    return function
        return argument

    def _can_wait(self, argument: ast.expr, callee: Callee) -> bool:
        """Whether it may be evaluated where its parameter is read, however often that is."""
        function = callee.node
        if isinstance(argument, ast.Lambda | ast.Name | ast.Constant):
            return True
        if is_trivial(argument) and hasattr(argument, "lineno"):
            return not changes_in_place(function) and not may_have_changed(
                self._ctx, argument, [function]
            )
        # Any call may work in place, on the argument or on what that is computed from.
        own = (e for e in nodes_in(function, ast.Call) if last_name(e.func) in binders_in(function))
        only_tests = (
            callee.function and is_generic(callee.function) and not any(e.args for e in own)
        )
        is_shared = isinstance(argument, ast.List | ast.Dict | ast.ListComp)
        return is_pure(argument) and not is_shared and bool(only_tests or is_pure(function))

    def _held(self, wanted: str, value: ast.expr) -> ast.expr:
        match value:
            case ast.Subscript(ast.Attribute(attr=holder), ast.Constant(int(index))):
                wanted = f"{holder}_{index}"
        name = self._ctx.fresh(wanted)
        if name != wanted:
            name = self._ctx.fresh(f"{last_name(getattr(value, 'func', value)) or wanted}_out")
        if self._is_under_way or name in self._variables:
            raise CannotInlineError
        self._variables[name] = value
        return ast.Name(name)

    def _result(
        self, body: list[ast.stmt], callee: Callee, given: Mapping[str, ast.expr]
    ) -> ast.expr:
        match body:
            case [ast.Return(ast.IfExp(test, chosen, other)), *_]:
                choice = ast.If(test, [ast.Return(chosen)], [ast.Return(other)])
                return self._result([choice], callee, given)
            case [ast.Return(ast.expr() as value), *_]:
                return self._expression(value, callee, given)
            case [ast.Assign([ast.Name() as target], value), following, *rest] if self._joins_steps:
                self._passing[_next_reading(target, following, callee)] = value
                return self._result([following, *rest], callee, given)
            case [ast.If(test, first, second), *rest]:
                test = self._expression(test, callee, given)
                if isinstance(test, ast.Constant):
                    return self._result([*(first if test.value else second), *rest], callee, given)
                self._is_under_way = True
                chosen, other = (self._result([*e, *rest], callee, given) for e in (first, second))
                return ast.IfExp(test, chosen, other)
        raise CannotInlineError

    def _expression(
        self, node: ast.expr, callee: Callee, given: Mapping[str, ast.expr]
    ) -> ast.expr:
        names, was_under_way = nodes_in(node, ast.Name), self._is_under_way
        match node:
            case ast.Name() if node in self._passing:
                return self._expression(self._passing[node], callee, given)
            case ast.Name(name) if name in given:
                return given[name]
            case ast.Name(name) if name not in binders_in(callee.node):
                return ast.Name(callee.meaning(node, self._ctx))
            case ast.Name(name) if any(
                used.id == name for each in given.values() for used in nodes_in(each, ast.Name)
            ):
                raise CannotInlineError
            case ast.Attribute(attr=name) if is_mangled(name) and callee.function:
                raise CannotInlineError
            case _ if isinstance(node, _IMMOVABLE) or any(
                each.id in given and not isinstance(each.ctx, ast.Load) for each in names
            ):
                raise CannotInlineError
            case ast.BoolOp() | ast.IfExp() | ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                self._is_under_way = True

        made = _rebuilt(node, lambda part: self._expression(part, callee, given))
        if isinstance(made, ast.Call) and (inner := self._known(made, node, callee)):
            self._is_under_way = was_under_way
            return self._call(inner, made)
        return self._simplified(made, node, callee)

    def _known(self, call: ast.Call, written: ast.expr, callee: Callee) -> Callee | None:
        """The lambda that was passed in, or the helper's own helper, that a call is of."""
        match call.func, written:
            case ast.Lambda() as function, _:
                return Callee(function, self._ctx.source)
            case _, ast.Call(ast.Name(name)) if name not in binders_in(callee.node):
                found = callee.function and callee.function.frame.find(name)
                if isinstance(found, eager.Function) and is_generic(found):
                    assert isinstance(found.node, ast.FunctionDef)
                    return Callee(found.node, found.site.source, found)
        return None

    def _simplified(self, made: ast.expr, written: ast.expr, callee: Callee) -> ast.expr:
        """Settle the tests whose outcome the arguments make known."""
        match made, written:
            case ast.Compare(ast.Constant(value), [ast.Is() | ast.IsNot() as how], [other]), _ if (
                is_none(other)
            ):
                return ast.Constant((value is None) == isinstance(how, ast.Is))
            case ast.Call(_, [asked], []), ast.Call(name) if (
                test := dotted_name(name, callee.source)
            ) in ("builtins.callable", "inspect.isfunction"):
                return ast.Constant(self._is_callable(asked, test == "builtins.callable"))
        self._is_under_way |= isinstance(made, ast.Call) and not is_pure(made)
        return made

    def _is_callable(self, value: ast.expr, any_will_do: bool) -> bool:
        """Without `any_will_do`, whether it is a Python function."""
        ctx = self._ctx
        value = self._variables.get(getattr(value, "id", ""), value)
        if isinstance(value, ast.Constant):
            return False
        if not hasattr(value, "lineno"):
            raise CannotInlineError
        if all(isinstance(each, ast.Lambda | ast.FunctionDef) for each in origins(ctx, value)):
            return True
        if is_computed(ctx, value):
            return False
        answers = {not isinstance(unit.values.get(value), Typed) for unit in ctx.units}
        if len(answers) != 1 or not (any_will_do if any(answers) else ctx.type_of(value).known):
            raise CannotInlineError
        self.assumptions.append(
            f"`{ctx.site.at(value).text}` is {'always' if any(answers) else 'never'} a function"
        )
        return any(answers)

    def _code(self, node: ast.expr) -> str:
        def marked(part: ast.expr) -> ast.expr:
            is_kept = hasattr(part, "lineno")
            return ast.Name(self._ctx.keep(part)) if is_kept else _rebuilt(part, marked)

        return ast.unparse(marked(node))


def _rebuilt(node: _Node, change: Callable[[ast.expr], ast.expr]) -> _Node:
    """A new node without a position, with each of the nearest expressions below it changed."""

    def part(child: object) -> object:
        if isinstance(child, ast.AST):
            return change(child) if isinstance(child, ast.expr) else _rebuilt(child, change)
        return [*map(part, child)] if isinstance(child, list) else child

    return type(node)(*(part(value) for _, value in ast.iter_fields(node)))


def _next_reading(target: ast.Name, following: ast.stmt, callee: Callee) -> ast.Name:
    """A variable's only reading, if just names are looked up between its assignment and that."""
    assert isinstance(callee.node, ast.FunctionDef)
    flow, tree = use_def(callee.node), outline(callee.source)

    def is_steady(node: ast.expr) -> bool:
        is_kept = place_of(node) and not may_change(node, [callee.node], callee.source)
        return isinstance(node, ast.Constant | ast.Name) or bool(is_kept)

    match flow.uses(target), following:
        case [ast.Name() as use], ast.Assign(value=whole) | ast.Return(ast.expr() as whole):
            around = {use, *tree.ancestors(use)}
            others = (e for e in walk(whole) if isinstance(e, ast.expr) and e not in around)
            earlier = (e for e in others if (e.lineno, e.col_offset) < (use.lineno, use.col_offset))
            is_next = whole in around and can_hoist(use, callee.source, within=whole)
            if is_next and flow.definitions(use) == {target} and all(map(is_steady, earlier)):
                return use
    raise CannotInlineError


def _comes_first(parameter: str, body: list[ast.stmt], callee: Callee) -> bool:
    """Whether it is read exactly once, before the function does anything else."""
    match body, readings(parameter, callee.node):
        case [ast.Return(ast.expr() as whole)], [only]:
            return can_hoist(only, callee.source, within=whole)
    return False


def is_generic(function: eager.Function) -> bool:
    """Whether it only tests, calls and hands back its arguments, so that no annotation fits it."""
    node = function.node
    if not isinstance(node, ast.FunctionDef) or node.decorator_list or function.owner:
        return False
    names = {each.arg for each in parameters(node)}

    def is_test(test: ast.expr) -> bool:
        match test:
            case ast.Compare(ast.Name(), [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
                return True
            case ast.Call(ast.Name(), [ast.Name(), *_], []):
                return True
            case ast.UnaryOp(ast.Not(), operand):
                return is_test(operand)
        return isinstance(test, ast.BoolOp) and all(map(is_test, test.values))

    def is_result(part: ast.AST) -> bool:
        match part:
            case ast.If(test, first, second):
                return is_test(test) and all(map(is_result, first + second))
            case ast.IfExp(test, chosen, other):
                return is_test(test) and is_result(chosen) and is_result(other)
            case ast.Return(ast.expr() as value):
                return is_result(value)
            case ast.Call(ast.Name(name), items, []) if name in names:
                return all(map(is_result, items))
            case ast.Tuple(items):
                return all(map(is_result, items))
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp():
                return is_test(part)
        return isinstance(part, ast.Name | ast.Constant)

    return all(map(is_result, without_docstring(node)))
