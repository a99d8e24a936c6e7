"""The records of those changes in meaning that are mended in `tslint.repairs`."""

from __future__ import annotations

import ast
import re
from typing import Literal, NamedTuple

from tslint.infer.python import values as eager
from tslint.infer.script.values import Call, Typed
from tslint.syntax.sites import Site

# The placeholders and escaped braces in a template for `format`.
BRACES = re.compile(r"\{\{|\}\}|\{[^{}]*\}")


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


class UnexportedMethod(NamedTuple):
    """`at` is the method."""

    at: Site


class BuiltinOfTensor(NamedTuple):
    """`at` gives a tensor to `sum`, `any`, `all`, `min` or `max`."""

    at: Site


class MathOfTensor(NamedTuple):
    at: Site
    tensors: tuple[ast.expr, ...]


class ShadowedBuiltin(NamedTuple):
    at: Site
    meant: eager.Function | eager.External


class IdentityTest(NamedTuple):
    at: Site


class FormatFields(NamedTuple):
    """`at` is the template of a call of `format`."""

    at: Site
    call: Call
    fields: list[str]


class SelfExtension(NamedTuple):
    """`at` is the list that is added to itself."""

    at: Site


class LostUpdate(NamedTuple):
    """`at` is an augmented assignment that the compiler does not make as Python does."""

    at: Site


class TensorAsIndex(NamedTuple):
    """Tensors that Python takes for ints in the subscript `at`."""

    at: Site
    indices: tuple[ast.expr, ...]
    # False if they may have dimensions after all.
    are_single: bool = True


class MisreadIndex(NamedTuple):
    """`at` is a list of bools, a mask that other indices follow, or a sequence of indices."""

    at: Site
    subscript: ast.Subscript
    # `where-mask` is for the sequence that `torch.where` makes of a bool tensor.
    reason: Literal["bools", "mask", "sequence", "where-mask"]


class ExtraDimensions(NamedTuple):
    """`at` is an assigned value with more dimensions than its target."""

    at: Site
    extra: int


class WidenedInt(NamedTuple):
    """`at` is a power of ints or a call of `round`."""

    at: Site


class StaticIsinstance(NamedTuple):
    at: Site
    # The builtin class that only the compiler needs named; None in a test for a tensor's class.
    missing: str | None


class BoolItem(NamedTuple):
    """`at` is `item()` of a bool tensor, which is only computed with."""

    at: Site


class TensorExtreme(NamedTuple):
    """`at` calls `min` or `max` with a tensor among several arguments."""

    at: Site


class TensorAsScalar(NamedTuple):
    """`at` calls an operator with a tensor, and gets a form that takes a number there."""

    at: Site


class NumberFirst(NamedTuple):
    """`at` is an operator with a number on its left and a tensor on its right."""

    at: Site
    number: ast.expr
    is_integral: bool
    # For the result of `item()`, whether its type is known; else whether a tensor is as exact.
    is_exact: bool


class StartsAsNumber(NamedTuple):
    """`at` is the first binding of a variable, to whose type its later values are converted."""

    at: Site
    becomes: Literal["tensor", "float"]


class DeclaredNumber(NamedTuple):
    """`at` is a function that is given, or returns, a tensor where it declares a number."""

    at: Site
    # None for its result.
    parameter: str | None
