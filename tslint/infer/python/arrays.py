"""NumPy, as far as it tells its own integers, which the compiler refuses, from Python's."""

from __future__ import annotations

import ast

from tslint.infer.python.values import (
    INT_ARRAY,
    NDARRAY,
    NONE,
    NUMPY_INT,
    Arguments,
    External,
    Foreign,
    Items,
    Unknown,
    Value,
    kind_of,
)

# The reason of an unknown value that is a NumPy integer if it is any kind of integer.
NUMBER = "NumPy number"
_REDUCTIONS = ("prod", "sum", "max", "min")
METHODS = (*_REDUCTIONS, "astype", "reshape", "transpose", "copy")

_KEEPS_INTS = ("array", "asarray", "cumsum", "cumprod", "argsort")
_MAKES_ARRAY = frozenset(
    "zeros ones empty full eye arange linspace concatenate stack tile zeros_like ones_like"
    " outer vstack hstack diag identity triu tril load loadtxt".split()
).union(_KEEPS_INTS)
_GIVES_FLOAT = ("sqrt", "log", "log2", "log10", "exp", "sin", "cos", "float64")
_INT_TYPES = tuple(map(External, ("builtins.int", "numpy.int64", "numpy.long", "numpy.int_")))


def is_array(value: Value) -> bool:
    return value is NDARRAY or value is INT_ARRAY


def is_number(value: Value) -> bool:
    return type(value) is Unknown and value.reason == NUMBER


def _is_int(value: Value) -> bool:
    return value is NUMPY_INT or kind_of(value) is int


def _holds_ints(value: Value) -> bool:
    if isinstance(value, Items) and value.kind in (list, tuple, range):
        return bool(value.items) and all(map(_is_int, value.items))
    return value is INT_ARRAY


def call(name: str, arguments: Arguments) -> Value:
    given = arguments.positional
    first = arguments.get(0, "a") or NONE
    # An axis, another dtype and the like make something else of the result.
    is_plain = not (arguments.more_positional or arguments.more_keywords) and all(
        keyword == "dtype" and value in _INT_TYPES for keyword, value in arguments.keywords.items()
    )
    is_sole = is_plain and len(given) == 1
    if name in _MAKES_ARRAY:
        is_range = name == "arange" and is_plain and given and all(map(_is_int, given))
        is_kept = name in _KEEPS_INTS and is_sole and _holds_ints(first)
        return INT_ARRAY if is_range or is_kept else NDARRAY
    if name in ("tril_indices", "triu_indices", "diag_indices"):
        return Items(tuple, [INT_ARRAY, INT_ARRAY])
    if name in _REDUCTIONS and is_sole:
        return NUMPY_INT if _holds_ints(first) or _is_int(first) else Unknown(NUMBER)
    if name in ("maximum", "minimum") and is_plain and given and all(map(_is_int, given)):
        return NUMPY_INT
    if name in _GIVES_FLOAT and (kind_of(first) is float or _is_int(first)):
        return _float()
    # Whether a rounded int stays an int depends on NumPy's version.
    if name in ("round", "ceil", "floor", "rint") and is_sole and kind_of(first) is float:
        return _float()
    if name in ("int64", "int32", "float32") and kind_of(first) in (int, float):
        return NUMPY_INT if name == "int64" else Foreign(f"numpy.{name}")
    return Unknown("NumPy result")


def _float() -> Unknown:
    """NumPy's float64 is a subclass of float, and passes for one."""
    return Unknown("NumPy float", float)


def call_method(owner: Value, name: str, arguments: Arguments) -> Value:
    """One of `METHODS` of an array, or `astype` of a float, which only NumPy's have."""
    if name in _REDUCTIONS:
        return call(name, arguments.after(owner))
    to_int = name == "astype" and arguments.get(0, "dtype") in _INT_TYPES
    if not is_array(owner):
        return NUMPY_INT if to_int else Unknown("NumPy result")
    return owner if to_int or name == "copy" else NDARRAY


def item(key: Value | slice) -> Value:
    """What indexing `INT_ARRAY` gives."""
    if isinstance(key, slice) or kind_of(key) is slice:
        return INT_ARRAY
    return NUMPY_INT if _is_int(key) else Unknown("NumPy result")


def binary(op: ast.operator, left: Value, right: Value) -> Value | None:
    """None if neither operand is known to be NumPy's."""
    operands = left, right
    keeps_ints = not isinstance(op, ast.Div | ast.MatMult)
    if any(map(is_array, operands)):
        if isinstance(op, ast.MatMult) or (isinstance(left, Unknown) and not left.kind):
            return Unknown("array, number or tensor")
        are_ints = keeps_ints and all(each is INT_ARRAY or _is_int(each) for each in operands)
        return INT_ARRAY if are_ints else NDARRAY
    if NUMPY_INT in operands:
        if float in map(kind_of, operands) or isinstance(op, ast.Div):
            return _float()
        if all(map(_is_int, operands)):
            return NUMPY_INT
    if any(map(is_number, operands)) and all(is_number(each) or _is_int(each) for each in operands):
        return Unknown(NUMBER) if keeps_ints else None
    return None
