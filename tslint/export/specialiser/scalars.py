"""Arithmetic on residual numbers, with Python's meaning where TorchScript's differs."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable

import torch

from .errors import Raised, Unsupported
from .evaluation import Evaluation
from .samples import NoSample, sample, samples_of
from .spelling import argument, python_scalar, spell, type_of
from .values import Dependence, Symbol, Value, class_of

OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "@": operator.matmul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
NUMBERS = ("bool", "int", "float")
_LARGE_FACTOR = 2**24


def compute(
    ev: Evaluation, form: str, type_: str, function: Callable[..., Value], *operands: Value
) -> Value:
    """`function(*operands)`, which has no effect, and is written `form.format(*operands)`.

    It is computed once on a path, so a condition that is asked again is known.
    """
    operands = tuple(python_scalar(ev.plain(operand)) for operand in operands)
    spelling = argument if form.endswith(")") and " " not in form.replace(", ", "") else spell
    text = form.format(*(spelling(ev, operand) for operand in operands))
    if text not in ev.path.computed:
        samples = {}
        for example in ev.path.examples:
            try:
                samples[example] = function(*sample(operands, example))
            except NoSample:
                pass
            except Exception as error:
                if ev.path.reached:
                    raise Unsupported(f"an example raises {error!r} here") from None
        ev.path.computed[text] = ev.define(text, type_, samples)
    return ev.resolve(ev.path.computed[text])


def is_number(ev: Evaluation, value: Value) -> bool:
    return not isinstance(value, (list, tuple)) and type_of(ev, value) in NUMBERS


def convert(ev: Evaluation, cls: type, value: Value) -> Value:
    """`int(value)`, `float(value)` or `bool(value)`."""
    value = python_scalar(ev.plain(value))
    if type(value) is not Symbol:
        return cls(value)
    if value.type == cls.__name__:
        return value
    if cls is bool:
        return compare(ev, "!=", value, 0)
    return compute(ev, f"{cls.__name__}({{}})", cls.__name__, cls, value)


def equal(ev: Evaluation, a: Value, b: Value) -> Value:
    return compare(ev, "==", a, b)


def compare(ev: Evaluation, sign: str, a: Value, b: Value) -> Value:
    a, b = python_scalar(ev.plain(a)), python_scalar(ev.plain(b))
    if Symbol not in (type(a), type(b)):
        return OPERATORS[sign](a, b)
    types = type_of(ev, a), type_of(ev, b)
    if not (types[0] in NUMBERS and types[1] in NUMBERS) and types[0] != types[1]:
        if sign in ("==", "!="):
            return sign == "!="
        raise Raised(TypeError(f"cannot order {class_of(a).__name__} and {class_of(b).__name__}"))
    if a is b and types[0] != "float":
        return sign in ("==", "<=", ">=")
    if "bool" in types:
        a, b = (convert(ev, int, v) if type_of(ev, v) == "bool" else v for v in (a, b))
    result = compute(ev, f"{{}} {sign} {{}}", "bool", OPERATORS[sign], a, b)
    symbol, other = (a, b) if type(a) is Symbol else (b, a)
    settles = type(other) is symbol.cls and type(other) in (int, str, torch.dtype)
    if type(result) is Symbol and settles and sign in ("==", "!="):
        result.implies.setdefault(sign == "==", []).append((symbol, other))
    return result


def binary(ev: Evaluation, sign: str, a: Value, b: Value) -> Value:
    a, b = python_scalar(ev.plain(a)), python_scalar(ev.plain(b))
    function = OPERATORS[sign]
    if Symbol not in (type(a), type(b)):
        return function(a, b)
    if sign in COMPARISONS:
        return compare(ev, sign, a, b)
    if not (is_number(ev, a) and is_number(ev, b)):
        kinds = f"{class_of(a).__name__} and {class_of(b).__name__}"
        raise Unsupported(f"TorchScript has no `{sign}` for {kinds}")
    if type_of(ev, a) == type_of(ev, b) == "bool" and sign in "&|^":
        return compute(ev, f"{{}} {sign} {{}}", "bool", function, a, b)
    a, b = (convert(ev, int, v) if type_of(ev, v) == "bool" else v for v in (a, b))
    type_ = "int" if type_of(ev, a) == type_of(ev, b) == "int" and sign != "/" else "float"
    if type(b) is int and (sign, b) in (("+", 0), ("-", 0), ("*", 1)):
        return a
    if sign == "/" and type(b) is int and b == 1:  # the executor would drop it, and keep an int
        return convert(ev, float, a)
    if sign == "**":
        return _power(ev, a, b, type_)
    if sign in ("/", "//", "%") and type(b) is Symbol:
        # An integer `%` by zero would kill the process.
        require(ev, compare(ev, "!=", b, 0), "division by zero")
    if sign == "//" and type_ == "float":
        # Python floors the exact quotient, TorchScript the rounded one: 1 // 0.1 is 9.
        form = "float(round(({0} - {0} % {1}) / {1}))"
        return compute(ev, form, "float", function, *(convert(ev, float, v) for v in (a, b)))
    if sign == "%" and type_ == "float":
        form = "float(torch.remainder(torch.tensor({}, dtype=torch.float64), {}))"
        return compute(ev, form, "float", function, convert(ev, float, a), b)
    if type_ == "int" and sign == "<<":
        return binary(ev, "*", a, _power(ev, 2, b, "int"))
    if type_ == "int" and sign == "*" and any(map(_may_be_large, (a, b))):
        product = binary(ev, "*", convert(ev, float, a), convert(ev, float, b))
        ev.guard(
            f"abs({argument(ev, product)}) < 2.0 ** 63", "a product fits in 64 bits", listed=False
        )
    return compute(ev, f"{{}} {sign} {{}}", type_, function, a, b)


def math_function(ev: Evaluation, name: str, *operands: Value) -> Value:
    """A function of the `math` module, on numbers of which some are residual."""
    function = getattr(math, name)
    if name in ("floor", "ceil", "trunc"):
        if type_of(ev, operands[0]) != "float" or name == "trunc":
            return convert(ev, int, operands[0])
        return compute(ev, f"math.{name}({{}})", "int", function, *operands)
    if name == "gcd":
        return compute(ev, "math.gcd({}, {})", "int", function, *operands)
    operands = tuple(convert(ev, float, operand) for operand in operands)
    if name == "log" and len(operands) == 2:
        return binary(ev, "/", *(math_function(ev, "log", operand) for operand in operands))
    if name == "log2":
        form = "float(torch.log2(torch.tensor({}, dtype=torch.float64)))"
    elif torch.jit._builtins._find_builtin(function):  # type: ignore[no-untyped-call]
        form = f"math.{name}({', '.join(['{}'] * len(operands))})"
    else:
        raise Unsupported(f"TorchScript has no `math.{name}`")
    return compute(ev, form, "bool" if name.startswith("is") else "float", function, *operands)


def _may_be_large(value: Value) -> bool:
    """Sizes are far from overflowing. A hash or a running product is not."""
    if type(value) is Symbol:
        return value.dependence is Dependence.DATA
    return bool(abs(value) > _LARGE_FACTOR)


def _power(ev: Evaluation, base: Value, exponent: Value, type_: str) -> Value:
    if type_ == "int" and type(exponent) is int and 0 < exponent <= 3:
        return (
            base if exponent == 1 else binary(ev, "*", _power(ev, base, exponent - 1, type_), base)
        )
    power = compute(ev, "{} ** {}", "float", operator.pow, convert(ev, float, base), exponent)
    if type_ == "float" or any(n < 0 for n in samples_of(exponent, ev.path.examples).values()):
        if type_ == "int" and type(exponent) is Symbol:
            ev.guard(f"{exponent.text} < 0", "this exponent is negative")
        return power
    exact = f"{spell(ev, exponent)} >= 0 and abs({argument(ev, power)}) < 2.0 ** 53"
    ev.guard(exact, "a power of integers is an integer below 2 ** 53", listed=False)
    return convert(ev, int, power)


def require(ev: Evaluation, condition: Value, message: str) -> None:
    """Makes the archive raise where eager mode does."""
    if type(condition) is Symbol:
        ev.emit(f'assert {condition.text}, "{message}"', effect=True)
        ev.assume(condition, True)
