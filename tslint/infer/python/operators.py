"""Arithmetic, comparison and truth of abstract values."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from tslint.infer.python import arrays, lineage
from tslint.infer.python.values import (
    FALSE,
    MAX_ITEMS,
    NDARRAY,
    NUMPY_BOOL,
    NUMPY_INT,
    TENSOR,
    TRUE,
    Bound,
    Class,
    Const,
    Entries,
    External,
    Foreign,
    Instance,
    Items,
    Member,
    NotConcreteError,
    Tensor,
    Unknown,
    Value,
    concrete,
    derived,
    kind_of,
    lifted,
    sequence,
)

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
_NUMBERS = (bool, int, float)


def computed(function: Callable[..., Any], kind: type | None, *values: Value) -> Value:
    """Apply a pure built-in function if its arguments are known; else some value of `kind`."""
    try:
        return lifted(function(*map(concrete, values)))
    except (NotConcreteError, ArithmeticError, LookupError, TypeError, ValueError):
        return derived("computed", kind, *values)


def binary(op: ast.operator, left: Value, right: Value) -> Value:
    kinds = kind_of(left), kind_of(right)
    if kinds[0] in _NUMBERS and kinds[1] in _NUMBERS:
        kind = float if float in kinds or isinstance(op, ast.Div) else int
        if kinds == (bool, bool) and isinstance(op, ast.BitAnd | ast.BitOr | ast.BitXor):
            return computed(_OPERATORS[type(op)], bool, left, right)
        if isinstance(op, (ast.Pow, ast.LShift)) and not _is_small(right):
            return derived("power", kind if kind is float else None, left, right)
        return computed(_OPERATORS[type(op)], kind, left, right)
    if isinstance(left, Tensor) or isinstance(right, Tensor):
        return TENSOR
    if isinstance(left, Items) or isinstance(right, Items):
        return _of_sequences(op, left, right)
    if kinds[0] is str and isinstance(op, ast.Add | ast.Mod):
        plain = isinstance(op, ast.Add) or _is_modest_format(left)
        return computed(_OPERATORS[type(op)], str, left, right) if plain else Unknown("text", str)
    if isinstance(left, Entries) and isinstance(right, Entries) and isinstance(op, ast.BitOr):
        return Entries(left.entries | right.entries, left.exact and right.exact)
    return arrays.binary(op, left, right) or derived("arithmetic", None, left, right)


def _is_small(value: Value) -> bool:
    return isinstance(value, Const) and isinstance(value.value, _NUMBERS) and value.value <= 256


def _is_modest_format(template: Value) -> bool:
    """A width such as `%999999999d` would fill the memory."""
    return isinstance(template, Const) and sum(map(str.isdigit, str(template.value))) < 6


def _of_sequences(op: ast.operator, left: Value, right: Value) -> Value:
    if kind_of(left) is str and isinstance(op, ast.Mod):
        modest = _is_modest_format(left)
        return computed(operator.mod, str, left, right) if modest else Unknown("text", str)
    items, other = (left, right) if isinstance(left, Items) else (right, left)
    assert isinstance(items, Items)
    if arrays.is_array(other):
        return NDARRAY
    if isinstance(op, ast.Add) and isinstance(other, Items):
        return sequence(items.kind, items.items + other.items, exact=items.exact and other.exact)
    if isinstance(op, ast.Add):
        return derived("joined", items.kind, other)
    if isinstance(op, ast.Mult):
        times = other.value if isinstance(other, Const) else None
        if isinstance(times, int) and times <= MAX_ITEMS:
            return sequence(items.kind, items.items * times, exact=items.exact)
        return Items(items.kind, list(items.items), exact=False)
    return Unknown("set arithmetic")


def unary(op: ast.unaryop, operand: Value) -> Value:
    if not isinstance(op, ast.Not):
        if isinstance(operand, Tensor | Foreign):
            return operand
        return computed(_OPERATORS[type(op)], kind_of(operand), operand)
    known = truth(operand)
    if known is not None:
        return FALSE if known else TRUE
    result = derived("negation", bool, operand)
    if isinstance(operand, Unknown) and operand.equality:
        left, right, negated = operand.equality
        result.equality = left, right, not negated
    elif kind_of(operand) is bool:
        result.equality = operand, TRUE, True
    return result


def truth(value: Value) -> bool | None:
    if isinstance(value, Const):
        return bool(value.value)
    if isinstance(value, Items):
        # Samples stand for what it holds if it holds anything.
        return bool(value.items) if value.exact else None
    if isinstance(value, Entries):
        return bool(value.entries) if value.exact or value.entries else None
    if isinstance(value, Instance):
        if lineage.container_kind(value.cls):
            return None if value.open else bool(lineage.contents(value))
        sized = lineage.find(value.cls, "__len__") or lineage.find(value.cls, "__bool__")
        return None if sized else True
    if isinstance(value, External):
        return None if value.name.startswith(("os.", "sys.", "torch.backends")) else True
    return None if isinstance(value, (Unknown, Tensor, Foreign, Member)) else True


def compare(op: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(op, (ast.In, ast.NotIn)):
        found = _contains(right, left)
        if found is None:
            return derived("membership", bool, left, right)
        return TRUE if found == isinstance(op, ast.In) else FALSE
    by_identity = isinstance(op, (ast.Is, ast.IsNot))
    if not by_identity:
        if isinstance(left, Tensor) or isinstance(right, Tensor):
            return TENSOR
        if arrays.is_array(left) or arrays.is_array(right):
            return NDARRAY
        if NUMPY_INT in (left, right):
            return NUMPY_BOOL
    if type(op) in _OPERATORS:
        return computed(_OPERATORS[type(op)], bool, left, right)
    negated = isinstance(op, (ast.NotEq, ast.IsNot))
    # `0 == False`, but the two are not one object.
    one, other = kind_of(left), kind_of(right)
    are_apart = by_identity and one is not other and one in _NUMBERS and other in _NUMBERS
    same = False if are_apart else equal(left, right)
    if same is not None:
        return TRUE if same != negated else FALSE
    result = derived("equality", bool, left, right)
    result.equality = (left, right, negated) if type(left) is Unknown else (right, left, negated)
    return result


def equal(left: Value, right: Value) -> bool | None:
    if isinstance(left, Const) and isinstance(right, Const):
        return left.value == right.value
    if left is right:
        return None if isinstance(left, Tensor | Foreign) else True
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        kinds = {kind_of(left), kind_of(right)}
        return None if None in kinds or len(kinds) == 1 or kinds <= set(_NUMBERS) else False
    if isinstance(left, Items) and isinstance(right, Items):
        if not (left.exact and right.exact) or set in (left.kind, right.kind):
            return None
        if left.kind is not right.kind or len(left.items) != len(right.items):
            return False
        outcomes = set(map(equal, left.items, right.items))
        return False if False in outcomes else None if None in outcomes else True
    if isinstance(left, External) and isinstance(right, External):
        return left == right
    if isinstance(left, Bound) and isinstance(right, Bound):
        return left.function is right.function and left.receiver is right.receiver
    if type(left) is type(right):
        return False if isinstance(left, Class | Member) else None
    other = right if isinstance(left, Const) else left
    is_none = any(isinstance(each, Const) and each.value is None for each in (left, right))
    if isinstance(other, Member) and not is_none:
        return equal(other.value, left if other is right else right)
    return None if isinstance(other, Foreign | External) and not is_none else False


def _contains(container: Value, item: Value) -> bool | None:
    if isinstance(container, Const) and isinstance(item, Const):
        return truth(computed(operator.contains, bool, container, item))
    if not isinstance(container, Items | Entries):
        return False if container == External("os.environ") else None
    if isinstance(container, Items):
        members = container.items
    else:
        members = [key for key, _ in container.entries.values()]
    outcomes = {equal(member, item) for member in members}
    return True if True in outcomes else None if None in outcomes or not container.exact else False
