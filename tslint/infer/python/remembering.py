"""Calls of helpers that need not be run again.

Each layer's constructor asks the same few helpers for its padding and its activation, which is
half of all that building a model takes.
"""

from __future__ import annotations

import ast
from collections.abc import Hashable

from tslint.infer.python import calls
from tslint.infer.python.frames import Frame
from tslint.infer.python.values import (
    Arguments,
    Class,
    Const,
    External,
    Function,
    Items,
    Partial,
    Value,
    modules_in,
)
from tslint.syntax.memo import kept_with_node
from tslint.syntax.mutators import mutated_by
from tslint.syntax.nodes import is_written, walk

_MAX_NESTING = 3
_WRITING = frozenset({"setattr", "delattr", "next"})


def invoke(function: Function, arguments: Arguments, frame: Frame) -> Value:
    """Once for the same constants, if it is under `functools.cache` or is seen to be pure."""
    run, is_cached = frame.run, "cached" in function.marks
    given: list[Value] = []
    is_worth = is_cached or (run.constructing and not may_write(function.node))
    if run.has_rebound or not is_worth or not (frozen := _of_arguments(arguments, given, 0)):
        return calls.invoke(function, arguments, frame)
    key = function, is_cached and run.unknown_is, run.repeating > 0, frozen
    if key in run.program.results:
        result, guesses = run.program.results[key]
        run.guesses += guesses
        run.doubts += bool(guesses)
        return result
    earlier, modules, doubts, writes = len(run.guesses), run.modules_built, run.doubts, run.writes
    result = calls.invoke(function, arguments, frame)
    if is_cached:
        # A module would be changed by one root and seen by the next.
        is_lasting = not modules_in(result)
    else:
        is_lasting = (doubts, writes) == (run.doubts, run.writes) and _is_shareable(result, given)
    if is_lasting and run.steps > 0 and run.modules_built == modules:
        run.program.results[key] = result, run.guesses[earlier:]
    return result


@kept_with_node
def may_write(function: ast.AST) -> bool:
    """Whether its own code may change anything but its variables."""
    return any(
        isinstance(each, ast.Global | ast.Nonlocal)
        or (type(each) is ast.Name and each.id in _WRITING)
        or (type(each) is ast.Attribute and is_written(each))
        or mutated_by(each)
        for each in walk(function)
    )


def _is_shareable(result: Value, given: list[Value]) -> bool:
    """Whether it cannot change, and holds no literal of this call, where a fix would go."""
    parts: list[Value] = []
    return bool(_frozen(result, parts, 0)) and not any(
        each in given if type(each) is Const else "<locals>" in getattr(each, "qualified_name", "")
        for each in parts
    )


def _of_arguments(arguments: Arguments, parts: list[Value], depth: int) -> Hashable:
    if arguments.more_positional or arguments.more_keywords:
        return None
    values = (*arguments.positional, *arguments.keywords.values())
    frozen = [_frozen(each, parts, depth) for each in values]
    return all(frozen) and (Arguments, *arguments.keywords, *frozen)


def _frozen(value: Value, parts: list[Value], depth: int) -> Hashable:
    """Equal for equal constants, and false for all else. `parts` gets the value's leaves."""
    if type(value) is Const:
        parts.append(value)
        return repr(value.value)
    if type(value) in (Class, Function, External):
        parts.append(value)
        return value
    if type(value) is Partial and depth < _MAX_NESTING:
        items = [_frozen(value.function, parts, depth + 1)]
        items.append(_of_arguments(value.arguments, parts, depth + 1))
        return all(items) and (Partial, *items)
    if type(value) is Items and value.kind is tuple and value.exact and depth < _MAX_NESTING:
        items = [_frozen(each, parts, depth + 1) for each in value.items]
        return all(items) and (value.cls, *items)
    return None
