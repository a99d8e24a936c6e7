"""Evaluates statements."""

from __future__ import annotations

import ast
import functools
import importlib
from collections.abc import Sequence

from . import (
    attributes,
    calls,
    contexts,
    expressions,
    handlers,
    iteration,
    loops,
    operators,
    patterns,
    subscripts,
)
from .branches import branch, settle
from .errors import Failure, Raised, Unsupported
from .evaluation import Evaluation, is_library
from .expressions import evaluate
from .frames import JUMP, Frame
from .spelling import negation
from .values import ABSENT, Symbol, Value, Variants, leaves

_MOST_UNROLLED_WHILE = 10_000


def run(ev: Evaluation, frame: Frame, block: Sequence[ast.stmt]) -> None:
    for position, statement in enumerate(block):
        jump = ev.resolve(frame.variables[JUMP])
        if jump is not None:
            if type(jump) is Variants:
                rest = functools.partial(run, ev, frame, block[position:])
                branch(ev, operators.is_none(ev, jump), rest, lambda: None)
            return
        frame.line = statement.lineno
        ev.step()
        try:
            if isinstance(statement, ast.If):
                if _if(ev, frame, statement, block[position + 1 :]):
                    return
            else:
                _execute(statement, ev, frame)
        except Failure as failure:
            failure.stack = failure.stack or ev.locations()
            raise
        except Exception as error:
            # Such as an argument that a handler does not know. It ends only this path.
            unsupported = Unsupported(f"this statement cannot be followed ({error!r})")
            unsupported.stack = ev.locations()
            raise unsupported from error


def assign(ev: Evaluation, frame: Frame, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(name):
            if type(value) is Symbol and not value.variable.hint and not is_library(frame.file):
                value.variable.hint = name
            frame.store(ev, name, value)
        case ast.Attribute(owner, name):
            attributes.put(ev, evaluate(owner, ev, frame), frame.mangled(name), value)
        case ast.Subscript(owner, index):
            subscripts.put(ev, evaluate(owner, ev, frame), evaluate(index, ev, frame), value)
        case ast.Tuple(targets) | ast.List(targets):
            stars = [i for i, t in enumerate(targets) if isinstance(t, ast.Starred)]
            items = iteration.unpack(ev, value, len(targets), stars[0] if stars else None)
            for inner, item in zip(targets, items, strict=True):
                assign(ev, frame, inner.value if isinstance(inner, ast.Starred) else inner, item)


def _if(ev: Evaluation, frame: Frame, node: ast.If, rest: Sequence[ast.stmt]) -> bool:
    """Says whether it ran `rest` too, which belongs to one arm if the other always jumps."""
    condition = ev.resolve(expressions.condition(node.test, ev, frame))
    if type(condition) is not Symbol:
        run(ev, frame, node.body if condition else node.orelse)
        return False
    arms = [node.body, node.orelse]
    takes_rest = any(map(_jumps, arms))
    then, otherwise = ([*arm, *rest] if takes_rest and not _jumps(arm) else arm for arm in arms)

    def arm(block: Sequence[ast.stmt]) -> None:
        try:
            run(ev, frame, block)
        finally:
            frame.line = node.lineno

    branch(ev, condition, lambda: arm(then), lambda: arm(otherwise))
    return takes_rest


def _jumps(block: Sequence[ast.stmt]) -> bool:
    return bool(block) and isinstance(block[-1], (ast.Return, ast.Break, ast.Continue))


@functools.singledispatch
def _execute(node: ast.stmt, ev: Evaluation, frame: Frame) -> None:
    raise Unsupported(f"a statement of the kind `{type(node).__name__}` cannot be followed")


@_execute.register
def _pass(node: ast.Pass, ev: Evaluation, frame: Frame) -> None:
    pass


@_execute.register
def _expression(node: ast.Expr, ev: Evaluation, frame: Frame) -> None:
    evaluate(node.value, ev, frame)


@_execute.register
def _assign(node: ast.Assign, ev: Evaluation, frame: Frame) -> None:
    value = evaluate(node.value, ev, frame)
    for target in node.targets:
        assign(ev, frame, target, value)


@_execute.register
def _annotated(node: ast.AnnAssign, ev: Evaluation, frame: Frame) -> None:
    if node.value is not None:
        assign(ev, frame, node.target, evaluate(node.value, ev, frame))


@_execute.register
def _augmented(node: ast.AugAssign, ev: Evaluation, frame: Frame) -> None:
    def updated(old: Value) -> Value:
        operand = evaluate(node.value, ev, frame)
        return operators.binary(ev, operators.SIGNS[type(node.op)], old, operand, in_place=True)

    match node.target:
        case ast.Attribute(owner_node, name):
            owner, name = evaluate(owner_node, ev, frame), frame.mangled(name)
            attributes.put(ev, owner, name, updated(attributes.get(ev, owner, name)))
        case ast.Subscript(owner_node, index_node):
            owner, index = evaluate(owner_node, ev, frame), evaluate(index_node, ev, frame)
            subscripts.put(ev, owner, index, updated(subscripts.get(ev, owner, index)))
        case target:
            assign(ev, frame, target, updated(evaluate(target, ev, frame)))


@_execute.register
def _delete(node: ast.Delete, ev: Evaluation, frame: Frame) -> None:
    for target in node.targets:
        match target:
            case ast.Name(name):
                frame.store(ev, name, ABSENT)
            case ast.Attribute(owner, name):
                attributes.put(ev, evaluate(owner, ev, frame), frame.mangled(name), ABSENT)
            case ast.Subscript(owner, index):
                operands = evaluate(owner, ev, frame), evaluate(index, ev, frame)
                calls.call_special(ev, "__delitem__", *operands)
            case ast.Tuple(targets) | ast.List(targets):
                _delete(ast.Delete(targets), ev, frame)


@_execute.register
def _return(node: ast.Return, ev: Evaluation, frame: Frame) -> None:
    frame.store(ev, JUMP, (evaluate(node.value, ev, frame) if node.value else None,))


@_execute.register(ast.Break)
@_execute.register(ast.Continue)
def _jump(node: ast.stmt, ev: Evaluation, frame: Frame) -> None:
    frame.store(ev, JUMP, type(node).__name__.lower())


@_execute.register(ast.Global)
@_execute.register(ast.Nonlocal)
def _declaration(node: ast.Global | ast.Nonlocal, ev: Evaluation, frame: Frame) -> None:
    frame.outer_names |= dict.fromkeys(node.names, isinstance(node, ast.Global))


@_execute.register
def _function(node: ast.FunctionDef, ev: Evaluation, frame: Frame) -> None:
    decorators = [evaluate(decorator, ev, frame) for decorator in node.decorator_list]
    function = expressions.closure(node, ev, frame)
    for decorator in reversed(decorators):
        function = calls.call(ev, decorator, [function], {})
    frame.store(ev, node.name, function)


@_execute.register
def _import(node: ast.Import, ev: Evaluation, frame: Frame) -> None:
    for alias in node.names:
        module = calls.natively(importlib.import_module, alias.name)
        top = alias.name.partition(".")[0]
        frame.store(ev, alias.asname or top, module if alias.asname else __import__(top))


@_execute.register
def _import_from(node: ast.ImportFrom, ev: Evaluation, frame: Frame) -> None:
    names = [alias.name for alias in node.names]
    scope = frame.function.__globals__
    module = calls.natively(__import__, node.module or "", scope, None, names, node.level)
    for alias in node.names:
        if not hasattr(module, alias.name):
            raise Raised(ImportError(f"cannot import name '{alias.name}'"))
        frame.store(ev, alias.asname or alias.name, getattr(module, alias.name))


@_execute.register
def _assert(node: ast.Assert, ev: Evaluation, frame: Frame) -> None:
    def fail() -> None:
        raise Raised(
            AssertionError(_message(ev, frame, node.msg) if node.msg else ast.unparse(node.test))
        )

    if __debug__:
        branch(ev, expressions.condition(node.test, ev, frame), lambda: None, fail)


@_execute.register
def _raise(node: ast.Raise, ev: Evaluation, frame: Frame) -> None:
    error = frame.handling if node.exc is None else _message(ev, frame, node.exc)
    error = calls.natively(error) if isinstance(error, type) else error
    raise Raised(error if isinstance(error, BaseException) else RuntimeError(error))


def _message(ev: Evaluation, frame: Frame, node: ast.expr) -> Value:
    """The value of `node` on a path that is about to raise or, failing that, its source."""
    with ev.trial() as path:
        try:
            value = evaluate(node, ev, frame)
        except Unsupported:
            return ast.unparse(node)
    if any(type(leaf) is Variants for leaf in leaves(value)):
        return ast.unparse(node)
    ev.adopt(path)
    return value


@_execute.register
def _try(node: ast.Try, ev: Evaluation, frame: Frame) -> None:
    handlers.run_try(ev, frame, node)


@_execute.register
def _with(node: ast.With, ev: Evaluation, frame: Frame) -> None:
    item, *others = node.items
    block = [ast.copy_location(ast.With(others, node.body), node)] if others else node.body

    def body(value: Value) -> None:
        if item.optional_vars:
            assign(ev, frame, item.optional_vars, value)
        run(ev, frame, block)

    contexts.enter(ev, evaluate(item.context_expr, ev, frame), body)


@_execute.register
def _for(node: ast.For, ev: Evaluation, frame: Frame) -> None:
    def step(item: Value) -> Value:
        def body() -> None:
            frame.store(ev, JUMP, None)
            frame.line = node.lineno
            assign(ev, frame, node.target, item)
            run(ev, frame, node.body)
            _clear(ev, frame, "continue")

        branch(ev, operators.is_none(ev, frame.variables[JUMP]), body, lambda: None)
        return _has_jumped(ev, frame)

    iteration.for_each(ev, evaluate(node.iter, ev, frame), step)
    run(ev, frame, node.orelse)
    _clear(ev, frame, "break")


@_execute.register
def _while(node: ast.While, ev: Evaluation, frame: Frame) -> None:
    def step(_: Value) -> Value:
        frame.store(ev, JUMP, None)
        frame.line = node.lineno
        goes_on = expressions.condition(node.test, ev, frame)
        branch(ev, goes_on, lambda: run(ev, frame, node.body), lambda: frame.store(ev, JUMP, "end"))
        _clear(ev, frame, "continue")
        return _has_jumped(ev, frame)

    for _ in range(0 if ev.path.replaying else _MOST_UNROLLED_WHILE):
        # Steps are unrolled for as long as it is certain whether another follows.
        with ev.samples.undone() as keep_samples, ev.trial() as path:
            try:
                ends = ev.resolve(step(None))
            except Raised as raised:
                ends = raised
            if type(ends) is not Symbol:
                keep_samples()
        if type(ends) is Symbol:
            loops.dynamic_loop(ev, None, step)
            break
        ev.adopt(path)
        if isinstance(ends, Raised):
            raise ends
        if ends:
            break
    else:
        loops.dynamic_loop(ev, None, step)
    _clear(ev, frame, "end")
    run(ev, frame, node.orelse)
    _clear(ev, frame, "break")


@_execute.register
def _match(node: ast.Match, ev: Evaluation, frame: Frame) -> None:
    patterns.match(ev, frame, evaluate(node.subject, ev, frame), node.cases)


def _has_jumped(ev: Evaluation, frame: Frame) -> Value:
    return negation(ev, operators.is_none(ev, frame.variables[JUMP]))


def _clear(ev: Evaluation, frame: Frame, jump: str) -> None:
    """The loop has dealt with `jump`."""

    def cleared() -> Value:
        pending = ev.choose(frame.variables[JUMP])
        return None if type(pending) is str and pending == jump else pending

    pending = ev.resolve(frame.variables[JUMP])
    alternatives = [v for _, v in pending.alternatives] if type(pending) is Variants else [pending]
    if any(type(value) is str and value == jump for value in alternatives):
        frame.store(ev, JUMP, settle(ev, cleared))
