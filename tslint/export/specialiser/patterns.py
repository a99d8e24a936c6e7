"""Evaluates a `match` statement, as the chain of conditions that it stands for."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence

from . import attributes, calls, expressions, iteration, operators, statements
from .branches import branch
from .errors import Unsupported
from .evaluation import Evaluation
from .frames import Frame
from .values import Value

Test = Callable[[], Value]


def match(ev: Evaluation, frame: Frame, subject: Value, cases: Sequence[ast.match_case]) -> None:
    if not cases:
        return
    case, *rest = cases
    tests: list[Test] = [lambda: _matches(ev, frame, subject, case.pattern)]
    if case.guard is not None:
        tests.append(functools.partial(expressions.condition, case.guard, ev, frame))
    body = functools.partial(statements.run, ev, frame, case.body)
    branch(ev, _all(ev, tests), body, lambda: match(ev, frame, subject, rest))


def _all(ev: Evaluation, tests: Sequence[Test]) -> Value:
    return branch(ev, tests[0](), lambda: _all(ev, tests[1:]), lambda: False) if tests else True


def _matches(ev: Evaluation, frame: Frame, subject: Value, pattern: ast.pattern) -> Value:
    def is_a(cls: Value) -> Test:
        return lambda: calls.call(ev, isinstance, [subject, cls], {})

    def each(values: Callable[[], Sequence[Value]], patterns: Sequence[ast.pattern]) -> Test:
        test = functools.partial(_matches, ev, frame)
        return lambda: _all(
            ev, [functools.partial(test, v, p) for v, p in zip(values(), patterns, strict=True)]
        )

    match pattern:
        case ast.MatchValue(value):
            return operators.equal(ev, subject, expressions.evaluate(value, ev, frame))
        case ast.MatchSingleton(value):
            return operators.identical(ev, subject, value)
        case ast.MatchAs(inner, name):
            matched = inner is None or _matches(ev, frame, subject, inner)
            if name:
                branch(ev, matched, lambda: frame.store(ev, name, subject), lambda: None)
            return matched
        case ast.MatchOr([first, *others]):
            rest = functools.partial(_matches, ev, frame, subject, ast.MatchOr(others))
            return branch(ev, _matches(ev, frame, subject, first), lambda: True, rest)
        case ast.MatchOr():
            return False
        case ast.MatchClass(cls, [], names, patterns):
            fields = each(lambda: [attributes.get(ev, subject, name) for name in names], patterns)
            return _all(ev, [is_a(expressions.evaluate(cls, ev, frame)), fields])
        case ast.MatchSequence(items) if not any(isinstance(p, ast.MatchStar) for p in items):
            fits: Test = lambda: operators.equal(ev, iteration.length(ev, subject), len(items))  # noqa: E731
            parts = each(lambda: iteration.unpack(ev, subject, len(items), None), items)
            return _all(ev, [is_a((list, tuple)), fits, parts])
    raise Unsupported(f"the pattern `{ast.unparse(pattern)}` cannot be followed")
