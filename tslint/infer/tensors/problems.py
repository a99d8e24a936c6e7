"""What the dtype pass finds, without wording. `at` is where the user must edit."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple

from tslint.infer.tensors.promotion import Operand
from tslint.syntax.sites import Site
from tslint.tables import Release
from tslint.tables.dtypes import Modes


class CannotHold(NamedTuple):
    """An operation in place whose result is of a wider kind than its tensor."""

    at: Site
    tensor: Operand


class RefusedDtype(NamedTuple):
    """`at` is the operation, or an argument such as a mask if `name` names a parameter."""

    at: Site
    name: str
    operands: tuple[Operand, ...]


class VersionDependent(NamedTuple):
    """The outcome, a dtype or a failure, in an older and in a newer release."""

    at: Site
    older: tuple[Release, str]
    newer: tuple[Release, str]


class FillOutOfRange(NamedTuple):
    at: Site
    dtype: str
    modes: Modes


class FillTruncated(NamedTuple):
    at: Site
    value: float
    dtype: str


class BoolBecomesInt(NamedTuple):
    """`at` is the operation, and `flags` are its Python bools."""

    at: Site
    flags: tuple[ast.expr, ...]
    raises: bool


class FactoryDtype(NamedTuple):
    """A factory without `dtype` that makes another when scripted."""

    at: Site
    name: str
    modes: Modes


class DtypeSpelling(NamedTuple):
    """Something else where a `torch.dtype` is meant."""

    at: Site
    dtype: str
    kind: Literal["python", "numpy", "string", "legacy"]
    # What eager mode does with it there: reads it as `dtype`, raises, or finds it unequal to all.
    in_eager: Literal["works", "raises", "unequal"]
    explains: tuple[ast.AST, ...]


class PositionalDtype(NamedTuple):
    """`at` is the dtype. `parameter` is what the compiler takes it for, if the call compiles."""

    at: Site
    call: ast.Call
    callee: str
    parameter: str | None
    has_keyword: bool
    explains: tuple[ast.AST, ...]


class DtypeAsValue(NamedTuple):
    """`at` is the dtype."""

    at: Site
    use: Literal["text", "number", "view"]


class TensorType(NamedTuple):
    """`at` is a call of `Tensor.type` with a type's name, or with nothing."""

    at: Site
    name: str | None


class SeparateSizes(NamedTuple):
    """`at` is the call, in which eager mode wants `sizes` as one sequence."""

    at: Site
    callee: str
    sizes: tuple[ast.expr, ...]


class SizeAsList(NamedTuple):
    """`at` is the expression that gives the `torch.Size`."""

    at: Site
    use: Site
    is_changed: bool


class LegacySize(NamedTuple):
    """`at` is a call such as `torch.FloatTensor(x.shape)`."""

    at: Site
    dtype: str


class UnreadableData(NamedTuple):
    """Data that the compiled `torch.tensor` cannot read. `at` is where it is written."""

    at: Site
    call: ast.Call
    kind: Literal["mixed", "tuples", "empty"]
    # The ints and bools among floats; empty if it is not known which they are.
    narrower: tuple[ast.expr, ...] = ()


class TensorFromTensors(NamedTuple):
    """`at` is the call of `torch.tensor` or the like."""

    at: Site
    data: ast.expr
    kind: Literal["tensor", "tensors", "items", "item"]
    # The results of `item()`, each with its Python type if that is known.
    items: tuple[tuple[ast.expr, str | None], ...] = ()
    # The dtype that a legacy constructor gives.
    legacy: str | None = None


class RoundedData(NamedTuple):
    """`at` is a call that makes a float64 tensor of Python floats, or a float assigned into one."""

    at: Site
    data: ast.expr


class ListedAs(NamedTuple):
    """`at` is a tensor whose `tolist()` is annotated with numbers that it does not hold."""

    at: Site
    tensor: Operand
    kind: str
