"""Which numbers a dtype can hold."""

import math
from typing import Literal

from tslint.tables.dtypes import Misfit

_INTEGER_RANGES = {"uint8": (0, 255)} | {
    f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)
}
_LARGEST_FLOATS = {
    "float16": (2 - 2**-10) * 2.0**15,
    "bfloat16": (2 - 2**-7) * 2.0**127,
    "float32": (2 - 2**-23) * 2.0**127,
}


def limits(dtype: str) -> tuple[float, float] | None:
    """The least and the greatest finite value, for a dtype that a Python number can overflow."""
    if dtype in _LARGEST_FLOATS:
        return -_LARGEST_FLOATS[dtype], _LARGEST_FLOATS[dtype]
    return _INTEGER_RANGES.get(dtype)


def misfit(value: float, dtype: str) -> Misfit | Literal["fraction"] | None:
    """How a number fails to fit a dtype. Rounding to a nearby float is no failure."""
    bounds = limits(dtype)
    if bounds is None:
        return None
    least, greatest = bounds
    is_integer = dtype in _INTEGER_RANGES
    if isinstance(value, float) and not math.isfinite(value):
        return "infinite" if is_integer else None
    # torch lets a negative int wrap around in an unsigned dtype.
    if least == 0 and isinstance(value, int) and -greatest <= value < 0:
        return "negative"
    if not least <= value <= greatest:
        return "overflow"
    return "fraction" if is_integer and value != int(value) else None
