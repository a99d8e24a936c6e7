"""What an expression is to the compiler: a typed value, or something it only knows how to use."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Literal, NamedTuple

from tslint.infer import types
from tslint.infer.python import values as eager
from tslint.infer.types import Type
from tslint.syntax.sites import Site

if TYPE_CHECKING:
    from tslint.infer.script.module_types import ModuleType
    from tslint.infer.script.overloads import Match, Overload


class Origin(NamedTuple):
    """Why a value has its type, where that is worth telling or is the place to mend."""

    kind: Literal[
        "unannotated",  # a parameter, taken for a Tensor
        "none-default",  # a parameter annotated Tensor that defaults to None
        "annotation",
        "empty",  # an empty list or dict, or an item of one
        "mixed",  # a display with items of several types, or an item of one
        "attribute",  # the assignment in a constructor
        "power",  # `**` of ints, which is a float
        "boolean",  # `and` or `or`, which is a bool
        "field",  # a named tuple's field without annotation
        "first-class",  # a submodule that was put into a tuple, list or variable
    ]
    site: Site
    function: eager.Function | None = None
    # For an attribute: its name, its owner, and what Python holds in it.
    name: str = ""
    module_type: ModuleType | None = None
    held: eager.Value | None = None


class _Varies:
    def __repr__(self) -> str:
        return "VARIES"


VARIES = _Varies()


class Typed(NamedTuple):
    type: Type
    origin: Origin | None = None
    # Its value, if the compiler sees a constant. It forgets that once a variable holds the value.
    constant: object = VARIES
    # For one of torch's constants, which are all ints here: its name, such as `torch.float32`.
    named: str | None = None


UNKNOWN = Typed(types.UNKNOWN)
TENSOR = Typed(types.TENSOR)
INT = Typed(types.INT)
BOOL = Typed(types.BOOL)
STR = Typed(types.STR)
NONE = Typed(types.NONE, constant=None)


class Held(NamedTuple):
    """A Python object: a function, a class, a module of code, or a global that cannot be used."""

    value: eager.Value
    enclosed: bool = False


class Submodule(NamedTuple):
    """`self` or a module beneath it, still known by name and so callable."""

    module_type: ModuleType


class Method(NamedTuple):
    function: eager.Function
    receiver: Type


class Overloaded(NamedTuple):
    """A callee that is known by its signatures: an operator, or a function or method of torch."""

    name: str
    overloads: tuple[Overload, ...]
    symbol: str | None = None
    receiver: Argument | None = None


class Form(NamedTuple):
    """A callee that the compiler treats in a way of its own: `len`, `zip`, `x.tolist`."""

    name: str
    receiver: Value | None = None


class Iteration(NamedTuple):
    """A `range`, `zip` or `enumerate` of a length that is known only at run time."""

    name: str
    item: Value


class Unrolled(NamedTuple):
    """Items that are known one by one, so that a loop over them is compiled once for each."""

    items: tuple[Value, ...]
    exact: bool = True


Value = Typed | Held | Submodule | Method | Overloaded | Form | Iteration | Unrolled


class Argument(NamedTuple):
    node: ast.expr
    value: Typed
    keyword: ast.keyword | None = None
    # The items, if it is a tuple or list that is written out.
    items: tuple[Typed, ...] = ()

    @property
    def name(self) -> str | None:
        return self.keyword.arg if self.keyword else None


class Call(NamedTuple):
    """A call, or an operator applied, with its arguments typed."""

    site: Site
    # As a message names it: `torch.full_like`, `Tensor.view`, `Block.forward`, `+`.
    callee: str
    overloads: tuple[Overload, ...]
    arguments: tuple[Argument, ...]
    symbol: str | None = None
    # The value before the dot, which binds to the parameter named `self`.
    receiver: Argument | None = None
    # None if no overload takes these arguments.
    match: Match | None = None

    def argument(self, parameter: str) -> Argument | None:
        """What the matched overload's parameter was given; the first, if it gathered several."""
        for index, formal in enumerate(self.match.formals if self.match else ()):
            if formal and formal.name == parameter:
                return self.arguments[index]
        return self.receiver if parameter == "self" else None
