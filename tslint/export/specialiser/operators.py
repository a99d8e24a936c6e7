"""Python's operators, on any mix of static and residual operands."""

from __future__ import annotations

import ast
import numbers
import operator

import torch

from . import (
    arrays,
    attributes,
    calls,
    constructors,
    fixing,
    iteration,
    prelude,
    scalars,
    schemas,
    sequences,
    tensors,
    texts,
)
from .branches import settle
from .errors import Raised, Unsupported
from .evaluation import Evaluation
from .heap import is_container
from .spelling import negation, type_of
from .values import (
    SCALAR_TYPES,
    Residual,
    Symbol,
    Text,
    Unknown,
    Value,
    class_of,
    is_dynamic_list,
    is_static,
    is_tensor,
    remake,
)

SIGNS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def truth(ev: Evaluation, value: Value) -> Value:
    """A bool, or a symbol for one."""
    if type(value) is bool:
        return value

    def step() -> Value:
        plain = ev.plain(value)
        if is_tensor(plain):
            return tensors.number(ev, bool, plain)
        if type(plain) is Symbol and plain.type in scalars.NUMBERS:
            return scalars.convert(ev, bool, plain)
        if attributes.is_written_in_python(plain, "__bool__"):
            return truth(ev, calls.call_special(ev, "__bool__", plain))
        if type(plain) is Text and texts.is_never_empty(plain):
            return True
        if class_of(plain) is str and type(plain) is not str:
            return not ev.decide(equal(ev, plain, ""))
        cls = class_of(plain)
        if type(plain) is iteration.Indexed or (
            hasattr(cls, "__len__")
            and not hasattr(cls, "__bool__")
            and cls is not iteration.Generator
        ):
            return type(plain) is tensors.BoundMethod or scalars.compare(
                ev, ">", iteration.length(ev, plain), 0
            )
        return isinstance(plain, Residual) or calls.natively(bool, plain)

    return settle(ev, step)


def is_none(ev: Evaluation, value: Value) -> Value:
    return value is None or settle(ev, lambda: ev.choose(value) is None)


def identical(ev: Evaluation, a: Value, b: Value) -> Value:
    def step() -> Value:
        x, y = ev.plain(a), ev.plain(b)
        if x is y or Symbol not in (type(x), type(y)):
            return x is y
        if is_tensor(x) and is_tensor(y):
            if x.constant is not None and y.constant is not None:
                return False
            return scalars.compute(ev, "{} is {}", "bool", operator.is_, x, y)
        if class_of(x) is not class_of(y):
            return False
        if class_of(x) in SCALAR_TYPES:
            return scalars.equal(ev, x, y)
        raise Unsupported("TorchScript cannot tell whether two lists are one")

    return settle(ev, step)


def equal(ev: Evaluation, a: Value, b: Value) -> Value:
    return truth(ev, binary(ev, "==", a, b))


def compare(ev: Evaluation, node: ast.cmpop, a: Value, b: Value) -> Value:
    if isinstance(node, (ast.Is, ast.IsNot)):
        result = identical(ev, a, b)
    elif isinstance(node, (ast.In, ast.NotIn)):
        result = settle(ev, lambda: _contains(ev, ev.plain(b), a))
    else:
        return binary(ev, SIGNS[type(node)], a, b)
    return negation(ev, result) if isinstance(node, (ast.IsNot, ast.NotIn)) else result


def unary(ev: Evaluation, name: str, value: Value) -> Value:
    """`name` is that of a function of the `operator` module."""

    def step() -> Value:
        plain = ev.plain(value)
        if is_tensor(plain):
            method = {"neg": "neg", "pos": "positive", "invert": "bitwise_not", "abs": "abs"}[name]
            return arrays.like(plain, schemas.call_method(ev, plain, method))
        if type(plain) is not Symbol:
            return calls.call_special(ev, f"__{name}__", plain)
        plain = scalars.convert(ev, int, plain) if plain.type == "bool" else plain
        form = {"neg": "-{}", "pos": "{} * 1", "invert": "-1 - {}", "abs": "abs({})"}[name]
        return scalars.compute(ev, form, plain.type, getattr(operator, name), plain)

    return settle(ev, step)


def binary(ev: Evaluation, sign: str, a: Value, b: Value, in_place: bool = False) -> Value:
    return settle(ev, lambda: _binary(ev, sign, ev.choose(a), ev.choose(b), in_place))


def _binary(ev: Evaluation, sign: str, a: Value, b: Value, in_place: bool) -> Value:
    if sign in ("==", "!="):
        a, b = texts.as_exact(ev, a), texts.as_exact(ev, b)
    if Unknown in (type(a), type(b)):
        return _with_unknown(sign, a, b)
    name = scalars.OPERATORS[sign].__name__.strip("_")
    reflected = scalars.OPERATORS[_MIRRORED[sign]].__name__ if sign in _MIRRORED else f"r{name}"
    attempts = [(a, f"i{name}", b)] * in_place + [(a, name, b), (b, reflected, a)]
    for owner, method, other in attempts:
        if attributes.is_written_in_python(owner, f"__{method}__"):
            result = calls.call_special(ev, f"__{method}__", owner, other)
            if result is not NotImplemented:
                return result
    if sign == "!=" and attributes.is_written_in_python(a, "__eq__"):
        return negation(ev, equal(ev, a, b))
    is_on_sequences = (any if sign == "*" else all)(map(_is_sequence, (a, b)))
    if is_on_sequences and not is_static((a, b)) and not any(map(arrays.is_array, (a, b))):
        return _of_sequences(ev, sign, a, b, in_place)
    if (is_static(a) and is_static(b)) or (isinstance(a, dict) and sign == "|"):
        if in_place and is_container(a):
            ev.heap.touch(a)
        function = getattr(operator, f"i{name}") if in_place else scalars.OPERATORS[sign]
        return calls.result_of(ev, function, [a, b], {})
    if arrays.are_operands(a, b):
        return arrays.binary(ev, sign, a, b, in_place)
    if is_tensor(a) or is_tensor(b):
        if (result := tensors.binary(ev, sign, a, b, in_place)) is not NotImplemented:
            return result
    elif class_of(a) is str and sign in ("+", "%"):
        return texts.text(scalars.OPERATORS[sign], a, b)
    elif constructors.LegacyType in (type(a), type(b)) and sign in ("==", "!="):
        x, y = (constructors.legacy_dtype(ev, value) for value in (a, b))
        return scalars.compare(ev, sign, x, y)
    elif _are_scalars(ev, a, b) and (sign in _MIRRORED or scalars.is_number(ev, a)):
        return scalars.binary(ev, sign, a, b)
    elif a is not None and b is not None and (sign not in ("==", "!=") or _are_alike(a, b)):
        return calls.natively(scalars.OPERATORS[sign], *fixing.static(ev, (a, b), f"`{sign}`"))
    if sign in ("==", "!="):
        return sign == "!="
    kinds = f"'{class_of(a).__name__}' and '{class_of(b).__name__}'"
    raise Raised(TypeError(f"unsupported operand types for {sign}: {kinds}"))


def _are_scalars(ev: Evaluation, *values: Value) -> bool:
    return all(type_of(ev, value) in SCALAR_TYPES.values() for value in values)


def _are_alike(a: Value, b: Value) -> bool:
    """Whether they could be equal, though no one TorchScript type holds both."""
    kinds = [
        next((k for k in (str, dict, list, tuple) if issubclass(class_of(v), k)), None)
        for v in (a, b)
    ]
    if kinds == [None, None]:
        return all(issubclass(class_of(value), numbers.Number) for value in (a, b))
    return kinds[0] is kinds[1]


def _is_sequence(value: Value) -> bool:
    return isinstance(value, (list, tuple)) or is_dynamic_list(value)


def _of_sequences(ev: Evaluation, sign: str, a: Value, b: Value, in_place: bool) -> Value:
    if sign == "*":
        items, times = (a, b) if _is_sequence(a) else (b, a)
        times = tensors.number(ev, int, times) if is_tensor(times) else times
        if is_dynamic_list(items) or type(times) is Symbol:
            return sequences.repeat(ev, items, times)
        return calls.result_of(ev, operator.mul, [items, times], {})
    if in_place and sign == "+" and class_of(a) is list:
        calls.call_method(ev, a, "extend", b)
        return a
    is_list = [issubclass(class_of(value), list) for value in (a, b)]
    if is_list[0] != is_list[1]:
        if sign in ("==", "!="):
            return sign == "!="
        raise Raised(TypeError(f"a list and a tuple cannot be combined by `{sign}`"))
    if sign in ("==", "!="):
        lists = [v if is_dynamic_list(v) else list(ev.plain_throughout(v)) for v in (a, b)]
        if all(type_of(ev, items) == "List[int]" for items in lists):
            return scalars.compute(ev, f"{{}} {sign} {{}}", "bool", scalars.OPERATORS[sign], *lists)
    if sign in _MIRRORED:
        return calls.call(ev, prelude.compare_sequences, [scalars.OPERATORS[sign], a, b], {})
    if sign != "+":
        raise Raised(TypeError(f"sequences have no `{sign}`"))
    if is_dynamic_list(a) or is_dynamic_list(b):
        return sequences.concatenate(ev, a, b)
    like = next((value for value in (a, b) if class_of(value) is torch.Size), None)
    if like is not None and all(type_of(ev, item) == "int" for item in (*a, *b)):
        return remake(like, [*a, *b])
    return ev.heap.new([*a, *b]) if is_list[0] else (*a, *b)


def _contains(ev: Evaluation, container: Value, item: Value) -> Value:
    if is_tensor(container):
        return truth(ev, schemas.call_method(ev, binary(ev, "==", container, item), "any"))
    if class_of(container) is str and not is_static(strings := (container, item)):
        container, item = (texts.as_exact(ev, ev.plain(string)) for string in strings)
        if Text not in (type(container), type(item)):
            return scalars.compute(ev, "{1} in {0}", "bool", operator.contains, container, item)
    is_searched = isinstance(container, (set, frozenset, range)) and not is_static(item)
    is_lazy = type(container) in (iteration.Generator, iteration.Indexed, iteration.Cursor)
    if is_searched or is_lazy or is_dynamic_list(container):
        return calls.call(ev, prelude.contains, [container, item], {})
    if not hasattr(class_of(container), "__contains__"):
        return calls.call(ev, prelude.contains, [container, item], {})
    return truth(ev, calls.call_special(ev, "__contains__", container, item))


def _with_unknown(sign: str, a: Value, b: Value) -> Value:
    """Stays unknown, unless the bounds of a random number decide, as in `random() < 0`."""
    if type(a) is not Unknown:
        return _with_unknown(_MIRRORED[sign], b, a) if sign in _MIRRORED else b.derived()
    if a.bounds and sign in ("<", "<=", ">", ">=") and isinstance(b, (int, float)):
        low, high = a.bounds
        if b <= low or b >= high:
            return (b >= high) == sign.startswith("<")
    return a.derived()
