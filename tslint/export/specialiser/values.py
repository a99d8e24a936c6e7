"""The values of an evaluation.

A static value is the Python object itself. So is a partly static one: a real list, dict or
instance that holds residual values. The classes here stand for what only the archive will know.
"""

from __future__ import annotations

import enum
import types
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import torch

from tslint.export.findings import Location

from .errors import Unsupported
from .program import Variable

Value = Any
SCALAR_TYPES: dict[type, str] = {
    bool: "bool",
    int: "int",
    float: "float",
    str: "str",
    torch.dtype: "torch.dtype",
    torch.device: "torch.device",
    torch.layout: "torch.layout",
}


class Marker(enum.Enum):
    ABSENT = "an unbound name, or a missing attribute or key"
    CONTENTS = "the one slot of a container that is not a mapping"


ABSENT = Marker.ABSENT
CONTENTS = Marker.CONTENTS


class Dependence(enum.IntEnum):
    """What a value may vary with. An archive fixed to its example's data would be useless."""

    WEIGHTS = 0
    SIZES = 1
    DATA = 2


class Residual:
    """Native code may move one about, and is stopped if it looks inside."""

    def escape(self, *_: object) -> NoReturn:
        raise Unsupported("Python code that cannot be followed reads a value of the call")

    __bool__ = __len__ = __iter__ = __index__ = __float__ = __str__ = __format__ = escape
    __eq__ = __lt__ = __gt__ = __hash__ = __getitem__ = __array__ = __reduce_ex__ = escape


class Symbol(Residual):
    """A variable of the residual program.

    `samples` hold its value in each example call. They advise, on types and on which arms matter,
    and nothing relies on them without a guard. `cls` is its class in eager mode. `rank` is that of
    the tensor, or of all tensors in the container, and None if it may vary.
    """

    def __init__(
        self,
        variable: Variable,
        cls: type,
        samples: dict[int, Any],
        dependence: Dependence,
        rank: int | None = None,
    ) -> None:
        self.variable = variable
        self.type = variable.type
        self.text = str(variable)
        self.cls = cls
        self.samples = samples
        self.dependence = dependence
        self.rank = rank
        self.constant: torch.Tensor | None = None
        """The model's own tensor, if it stands for one."""
        self.attributes: dict[str, Value] = {}
        """What Python code has set on the tensor."""
        self.options: tuple[Value, ...] = ()
        """All the values that it can have, if they are known."""
        self.implies: dict[bool, list[tuple[Symbol, Value]]] = {}
        """What other symbols hold when this one is true, or false."""


class Variants(Residual):
    """Values that no one type can hold, each with its condition. Exactly one condition is true."""

    def __init__(self, alternatives: list[tuple[Symbol, Value]]) -> None:
        self.alternatives = alternatives


class Unknown(Residual):
    """A value that the archive cannot have, such as the time. It is harmless until it is used."""

    def __init__(self, reason: str, advice: str = "", stack: tuple[Location, ...] = ()) -> None:
        self.reason = reason
        self.advice = advice
        self.stack = stack
        self.bounds: tuple[float, ...] = ()
        """For a number, the least that it can be and one that it stays below."""

    def derived(self, *bounds: float) -> Unknown:
        result = Unknown(self.reason, self.advice, self.stack)
        result.bounds = bounds
        return result

    def escape(self, *_: object) -> NoReturn:
        unsupported = Unsupported(self.reason, self.advice)
        unsupported.stack = self.stack
        raise unsupported


class Text(Residual):
    """The string `function(*arguments)`. Most are messages, which need not fix their arguments."""

    def __init__(self, function: Callable[..., str], *arguments: Value) -> None:
        self.function = function
        self.arguments = arguments


class Spilled(Residual):
    """The one item of a list whose length is no longer static. `value` now stands for the list."""

    def __init__(self, value: Value) -> None:
        self.value = value


class Shape(tuple[Value, ...]):
    """A `torch.Size` that can hold symbols."""

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


class Items(list[Value]):
    """A copy of a list's contents."""


def is_tensor(value: Value) -> bool:
    return type(value) is Symbol and value.type == "Tensor"


def is_dynamic_list(value: Value) -> bool:
    return type(value) is Symbol and value.type.startswith("List[")


def class_of(value: Value) -> type:
    """What `type(value)` gives in eager mode."""
    if type(value) is Symbol:
        return value.cls
    return {Shape: torch.Size, Items: list, Text: str}.get(type(value), type(value))


def is_numpy(value: Value, name: str) -> bool:
    """Whether `value` is an instance of NumPy's class `name`. NumPy need not be installed."""
    return any(c.__module__ == "numpy" and c.__name__ == name for c in class_of(value).__mro__)


def leaves(value: Value) -> Iterator[Value]:
    """What `value` holds, through any depth of built-in containers."""
    if isinstance(value, (tuple, list)):
        base: Value = tuple if isinstance(value, tuple) else list
        for item in base.__iter__(value):
            yield from leaves(item)
    elif isinstance(value, dict):
        yield from leaves(list(dict.values(value)))
    elif isinstance(value, slice):
        yield from leaves((value.start, value.stop, value.step))
    else:
        yield value


def is_static(value: Value) -> bool:
    return not any(isinstance(leaf, (Residual, torch.Tensor)) for leaf in leaves(value))


def remake(sequence: Value, items: list[Value]) -> Value:
    """A list or a tuple of the same class as `sequence`."""
    cls = type(sequence)
    if cls in (torch.Size, Shape):
        return torch.Size(items) if all(type(item) is int for item in items) else Shape(items)
    return tuple.__new__(cls, items) if hasattr(cls, "_fields") else cls(items)


def map_leaves(function: Callable[[Value], Value], value: Value) -> Value:
    """`value` with its leaves replaced. What does not change keeps its identity."""
    if isinstance(value, (tuple, list)) or type(value) is dict:
        if type(value) is list and value and type(value[0]) is Spilled:
            return function(value)
        old = list(value.values() if type(value) is dict else value)
        new = [map_leaves(function, item) for item in old]
        if all(a is b for a, b in zip(old, new, strict=True)):
            return value
        return dict(zip(value, new, strict=True)) if type(value) is dict else remake(value, new)
    if type(value) is slice:
        return slice(*map_leaves(function, (value.start, value.stop, value.step)))
    return function(value)


def same(a: Value, b: Value) -> bool:
    """Whether one value can stand for the other."""
    if a is b:
        return True
    if type(a) is not type(b):
        symbol, other = (a, b) if type(a) is Symbol else (b, a)
        return type(symbol) is Symbol and symbol.constant is not None and symbol.constant is other
    if isinstance(a, (tuple, Items)):
        return len(a) == len(b) and all(map(same, a, b))
    if type(a) is types.MethodType:
        return a.__func__ is b.__func__ and a.__self__ is b.__self__
    if type(a) in SCALAR_TYPES or type(a) in (bytes, frozenset, range) or is_numpy(a, "generic"):
        return bool(a == b)
    return False
