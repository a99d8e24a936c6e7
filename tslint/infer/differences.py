"""The records of those changes in meaning that are mended in `tslint.repairs`."""

from __future__ import annotations

from typing import NamedTuple

from tslint.infer.python import values as eager
from tslint.infer.script.values import Typed
from tslint.syntax.sites import Site


class BooleanAsValue(NamedTuple):
    """`at` is an `and` or an `or` of which more than the truth is used."""

    at: Site
    shown: Site


class DroppedDecorator(NamedTuple):
    at: Site
    function: eager.Function
    # The library's name for it; None for a wrapper that is written in source.
    library: str | None


class RuntimeAutocast(NamedTuple):
    """`at` is an argument of `autocast` that is no constant."""

    at: Site
    value: Typed
    is_dtype: bool
    # False for a parameter, since the compiler inlines calls and their callers may pass constants.
    is_certain: bool


class HiddenAttribute(NamedTuple):
    """`at` calls `hasattr` or `getattr`, for an attribute that only Python sees."""

    at: Site
    name: str
    defined: Site
    # The class that defines it, unless it is the instance's own.
    cls: eager.Class | None
    value: eager.Value
