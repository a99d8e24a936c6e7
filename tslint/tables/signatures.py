"""What a callee accepts and returns. Types are spelled as TorchScript annotations."""

from enum import Enum
from typing import Any, Literal, NamedTuple


class Special(Enum):
    """Stands where a literal value would."""

    REQUIRED = "required"
    # There is a value, but it is no literal: a function, a tensor, a dtype.
    OPAQUE = "opaque"


REQUIRED = Special.REQUIRED
OPAQUE = Special.OPAQUE

Role = Literal["dtype", "layout", "memory_format"]


class Parameter(NamedTuple):
    """A parameter as the compiler sees it."""

    name: str
    type: str
    default: object = REQUIRED
    keyword_only: bool = False
    # The N of a broadcasting list such as `int[2]`, which also takes a single element.
    size: int | None = None
    # What an `int` stands for. The compiler does not tell these from other ints.
    role: Role | None = None

    @property
    def required(self) -> bool:
        return self.default is REQUIRED


class Signature(NamedTuple):
    """One overload of an operator, or a compiled function or method (without its `self`)."""

    parameters: tuple[Parameter, ...]
    returns: tuple[str, ...]
    # The names of the returned values, if all of them have one.
    fields: tuple[str, ...] = ()
    vararg: bool = False
    # The `Tensor` of `aten::add.Tensor`.
    overload: str = ""

    @property
    def result(self) -> str:
        """The type of a call: the compiler packs anything but one value into a tuple."""
        if len(self.returns) == 1:
            return self.returns[0]
        return f"Tuple[{', '.join(self.returns) or '()'}]"


class PythonParameter(NamedTuple):
    """A parameter as Python sees it."""

    name: str
    kind: Literal["positional-only", "ordinary", "star", "keyword-only", "double-star"]
    default: object = REQUIRED


def read_value(stored: Any) -> object:
    """JSON has no tuples, so a table wraps them, and its special values, in an object."""
    match stored:
        case {"tuple": items}:
            return tuple(map(read_value, items))
        case {"special": name}:
            return Special(name)
        case list():
            return [read_value(item) for item in stored]
    return stored


def _read_fields(stored: dict[str, Any]) -> dict[str, Any]:
    return {key: read_value(value) for key, value in stored.items()}


def read_signature(stored: dict[str, Any]) -> Signature:
    return Signature(
        tuple(Parameter(**_read_fields(parameter)) for parameter in stored["parameters"]),
        tuple(stored["returns"]),
        tuple(stored.get("fields", ())),
        stored.get("vararg", False),
        stored.get("overload", ""),
    )


def read_signatures(stored: list[dict[str, Any]]) -> tuple[Signature, ...]:
    return tuple(map(read_signature, stored))


def read_python_parameters(stored: list[dict[str, Any]]) -> tuple[PythonParameter, ...]:
    return tuple(PythonParameter(**_read_fields(parameter)) for parameter in stored)
