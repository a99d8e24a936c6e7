"""What operators and factories were seen to make of each dtype."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tslint.tables.table import Table

DTYPES = (
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
    "complex128",
)
NUMBERS = ("bool", "int", "float", "complex")

# An outcome is a dtype's name, one of these, or None where it was not seen.
REFUSED = "refused"
CANNOT_HOLD = "cannot-hold"

_OUTCOMES = {f"{index:x}": name for index, name in enumerate(DTYPES)}
_OUTCOMES |= {"x": REFUSED, "!": CANNOT_HOLD}

Misfit = Literal["overflow", "infinite", "negative"]


class Modes(NamedTuple):
    """The outcomes of one call."""

    eager: str | None
    scripted: str | None


def operator_outcomes(table: Table, name: str, arity: int) -> Sequence[Sequence[str | None]]:
    """A row for each left operand and a column for each right one; empty if it is not covered.

    The operands are tensors of `DTYPES` with dimensions, the same without, and then `NUMBERS`.
    An operator of one tensor has a single row, of `DTYPES`.
    """
    rows = table.member(f"dtypes {arity} {name}") or ()
    return [[_OUTCOMES.get(mark) for mark in row] for row in rows]


def factory_outcome(table: Table, name: str, number: str) -> Modes | None:
    """What a factory makes when it is given no dtype, and a number of that type."""
    marks = (table.member(f"factory {name}") or {}).get(number)
    return Modes(*map(_OUTCOMES.get, marks)) if marks else None


def fill_outcome(table: Table, name: str, dtype: str, misfit: Misfit) -> Modes | None:
    """What an operator such as `fill_` does with a value that the dtype cannot hold."""
    marks = (table.member(f"fill {name}") or {}).get(dtype, {}).get(misfit)
    return Modes(*map(_OUTCOMES.get, marks)) if marks else None
