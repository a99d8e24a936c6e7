"""Result dtypes. What is known of a value is the set of dtypes that it may have."""

from functools import cache
from itertools import product
from typing import Literal, NamedTuple

from tslint.tables import Table
from tslint.tables.dtypes import CANNOT_HOLD, DTYPES, NUMBERS, REFUSED, operator_outcomes

ANY = frozenset(DTYPES)
INTEGRAL = frozenset(DTYPES[: DTYPES.index("float16")])
INEXACT = ANY - INTEGRAL
# The tables say nothing where one of these fails, since another device may have the kernel.
_PATCHY = INEXACT - {"float32", "float64"}

# A `tensor` may have dimensions or not. Those without count for less in promotion.
Form = Literal["dimensioned", "zero-dimensional", "tensor", "number"]
_OFFSETS = {"dimensioned": (0,), "zero-dimensional": (len(DTYPES),), "tensor": (0, len(DTYPES))}


class Rank(NamedTuple):
    """How many dimensions a tensor has: as a number, or as so many more than another tensor."""

    # Stands for the tensor that it is counted from; None if it is counted from zero.
    base: object
    more: int
    least: int

    @staticmethod
    def exactly(count: int) -> "Rank":
        return Rank(None, count, count)

    @staticmethod
    def at_least(count: int) -> "Rank":
        return Rank(object(), 0, count)

    @property
    def exact(self) -> int | None:
        return None if self.base else self.more

    def plus(self, count: int) -> "Rank":
        return Rank(self.base, self.more + count, max(self.least + count, 0))


class Operand(NamedTuple):
    """A tensor and the dtypes that it may have, or a number and the Python types."""

    dtypes: frozenset[str] = ANY
    form: Form = "tensor"
    rank: Rank | None = None

    def with_rank(self, rank: Rank) -> "Operand":
        if rank.least:
            return Operand(self.dtypes, "dimensioned", rank)
        return Operand(self.dtypes, "zero-dimensional" if rank.exact == 0 else "tensor", rank)

    @property
    def dtype(self) -> str | None:
        """The dtype, if only one is possible."""
        return min(self.dtypes) if len(self.dtypes) == 1 else None


def exactly(dtype: str) -> Operand:
    return Operand(frozenset({dtype}))


class Outcome(NamedTuple):
    dtypes: frozenset[str] = ANY
    # `REFUSED` or `CANNOT_HOLD`, if the call fails for every dtype that the operands may have.
    failure: str | None = None


def _places(operand: Operand) -> list[int]:
    if operand.form == "number":
        return [2 * len(DTYPES) + NUMBERS.index(name) for name in operand.dtypes]
    offsets = _OFFSETS[operand.form]
    return [offset + DTYPES.index(name) for offset in offsets for name in operand.dtypes]


_outcomes = cache(operator_outcomes)


def covers(table: Table, name: str, arity: int) -> bool:
    return bool(_outcomes(table, name, arity))


def apply(table: Table, name: str, *operands: Operand) -> Outcome:
    """The outcome of an operator, named as in the tables, on one tensor or on two operands."""
    return _apply(table, name, *[Operand(each.dtypes, each.form) for each in operands])


@cache
def _apply(table: Table, name: str, *operands: Operand) -> Outcome:
    rows = _outcomes(table, name, len(operands))
    if not rows:
        return Outcome()
    if len(operands) == 1:
        seen = {rows[0][DTYPES.index(dtype)] for dtype in operands[0].dtypes}
    else:
        seen = {rows[row][column] for row, column in product(*map(_places, operands))}
    results = ANY & seen
    patchy = [operand.dtypes for operand in operands if operand.dtypes & _PATCHY]
    if not results:
        # Where float32 was possible too, its failure speaks for the dtypes that were not seen.
        certain = None not in seen or all("float32" in dtypes for dtypes in patchy)
        failure = next((each for each in (CANNOT_HOLD, REFUSED) if each in seen), None)
        return Outcome(ANY, failure if certain else None)
    if None in seen and len(ANY & set().union(*rows)) != 1:
        results |= _PATCHY & frozenset().union(*patchy)
    return Outcome(results)
