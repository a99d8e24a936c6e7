"""Numbers that are put into a tensor whose dtype cannot hold them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.infer.problems import Problem
from tslint.infer.tensors import problems
from tslint.infer.tensors.facts import Inferred
from tslint.infer.tensors.ranges import misfit
from tslint.infer.tensors.results import LEGACY_DTYPES, leaves
from tslint.tables.dtypes import REFUSED, fill_outcome

# Each function's name in the tables, and the parameters that may hold the value.
_FILLS = {
    **{name: (name, ("fill_value",)) for name in ("full", "full_like", "new_full")},
    **{name: (name, ("data", "t")) for name in ("tensor", "as_tensor")},
    **dict.fromkeys(("fill", "fill_"), ("fill_", ("value",))),
    **dict.fromkeys(("masked_fill", "masked_fill_"), ("masked_fill", ("value",))),
    **dict.fromkeys(("index_fill", "index_fill_"), ("index_fill", ("value",))),
}


def misfits(inferred: Inferred) -> Iterator[Problem]:
    for invocation in inferred.invocations:
        node, name, _ = invocation
        if name in _FILLS and (given := invocation.argument(*_FILLS[name][1])):
            yield from _check(inferred, _FILLS[name][0], node, given)
        elif name in LEGACY_DTYPES and node.args and isinstance(node.args[0], ast.List | ast.Tuple):
            yield from _check(inferred, "tensor", node, node.args[0])
    # The compiler makes a tensor of an assigned number, and copies that in.
    for target, value in inferred.item_assignments:
        yield from _check(inferred, "tensor", target.value, value)


def _check(inferred: Inferred, name: str, filled: ast.expr, given: ast.expr) -> Iterator[Problem]:
    dtype = inferred.tensor(filled).dtype
    for leaf in leaves(given) if dtype else ():
        number = inferred.number(leaf)
        if not dtype or not number or number.value is None:
            continue
        way = misfit(number.value, dtype)
        if way == "fraction":
            yield problems.FillTruncated(inferred.site(leaf), number.value, dtype)
            return
        modes = fill_outcome(inferred.table, name, dtype, way) if way else None
        # A float that overflows to infinity in both modes is what a mask usually wants.
        if way and modes and (REFUSED in modes or "float" not in dtype):
            yield problems.FillOutOfRange(inferred.site(leaf), dtype, modes)
            return
