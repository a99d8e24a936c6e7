"""Writes an einops pattern as torch operations that TorchScript compiles.

Export loads this under the project's interpreter, so it imports only the standard library.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

_REDUCTIONS = {"sum": "sum", "mean": "mean", "max": "amax", "min": "amin"}
_REDUCTIONS_OF_ONE_AXIS = ("prod", "any", "all")
_TOKEN = re.compile(r"\.\.\.|\w+|\S")


class PatternError(ValueError):
    """einops would reject the pattern, or it cannot be lowered from what is known."""


@dataclass(frozen=True)
class Lowering:
    """`expression` gives einops' result wherever einops gives one.

    einops also checks `conditions`, and raises where one is false.
    """

    expression: str
    conditions: tuple[str, ...]


def lower(
    operation: str,
    pattern: str,
    tensor: str,
    lengths: Mapping[str, str],
    rank: int | None = None,
) -> Lowering:
    """Lowers `operation`: "rearrange", "repeat", or the name of a reduction such as "mean".

    `tensor` and the `lengths` of axes are source text, which is repeated: it must be free of
    effects. A pattern with an ellipsis needs the tensor's `rank`.
    """
    left, right, sizes = _parse(pattern, rank)
    before = [axis for group in left for axis in group]
    after = [axis for group in right for axis in group]
    if unused := set(lengths) - {*before, *after}:
        raise PatternError(f"axis {min(unused)} is not in the pattern")
    sizes |= {axis: _operand(length) for axis, length in lengths.items()}
    conditions = [f"{tensor}.dim() == {len(left)}"]
    for dim, group in enumerate(left):
        conditions += _infer_size(group, f"{tensor}.size({dim})", sizes)
    added = [axis for axis in after if axis not in before]
    reduced = [dim for dim, axis in enumerate(before) if axis not in after]
    if added and (operation != "repeat" or not set(added) <= set(sizes)):
        raise PatternError(f"axis {added[0]} is only on the right")
    if reduced and operation in ("rearrange", "repeat"):
        raise PatternError(f"axis {before[reduced[0]]} is only on the left")

    expression = tensor
    if any(len(group) != 1 for group in left):
        expression += f".reshape({_listed(sizes[axis] for axis in before)})"
    if reduced:
        expression += _reduction(operation, reduced)
    kept = [axis for axis in before if axis in after]
    order = [kept.index(axis) for axis in after if axis in kept]
    if order != sorted(order):
        expression += f".permute({order})"
    if added:
        expression += "".join(f".unsqueeze({after.index(axis)})" for axis in added)
        expression += f".expand({_listed(sizes[a] if a in added else '-1' for a in after)})"
    if any(len(group) != 1 for group in right):
        expression += f".reshape({_listed(_product(group, sizes) for group in right)})"
    return Lowering(expression, tuple(conditions))


def einsum_equation(pattern: str) -> str:
    """The equation for `torch.einsum` that means what `pattern` means to `einops.einsum`."""
    names = list(dict.fromkeys(re.findall(r"\w+", pattern)))
    letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    if "->" not in pattern or "(" in pattern or len(names) > len(letters):
        raise PatternError("einsum takes neither this many axes nor groups, and needs `->`")
    return re.sub(r"\w+", lambda name: letters[names.index(name[0])], pattern).replace(" ", "")


def _parse(
    pattern: str, rank: int | None
) -> tuple[list[list[str]], list[list[str]], dict[str, str]]:
    """The groups of axes on each side, and the sizes of the axes that are written as numbers."""
    sides = pattern.replace("…", "...").split("->")
    if len(sides) != 2:
        raise PatternError("a pattern has one `->`")
    sizes: dict[str, str] = {}
    ellipsis: list[str] = []
    if "..." in sides[0]:
        if rank is None:
            raise PatternError("an ellipsis needs the tensor's rank")
        ellipsis = [f"...{n}" for n in range(rank - len(_groups(sides[0], [], {})))]
    elif "..." in sides[1]:
        raise PatternError("the ellipsis is only on the right")
    return _groups(sides[0], ellipsis, sizes), _groups(sides[1], ellipsis, sizes), sizes


def _groups(side: str, ellipsis: list[str], sizes: dict[str, str]) -> list[list[str]]:
    groups: list[list[str]] = []
    grouping = False
    for token in _TOKEN.findall(side):
        if token == (")" if grouping else "("):
            grouping = not grouping
            groups += [[]] if grouping else []
            continue
        if token == "...":
            axes = ellipsis
        elif token.isdecimal():
            axes = [] if int(token) == 1 else [f"{token}#{len(sizes)}"]
            sizes |= dict.fromkeys(axes, str(int(token)))
        elif token.isidentifier() and not any(token in group for group in groups):
            axes = [token]
        else:
            raise PatternError(f"unexpected `{token}`")
        if grouping:
            groups[-1] += axes
        else:
            groups += [[axis] for axis in axes] if token == "..." else [axes]
    if grouping:
        raise PatternError("a parenthesis is not closed")
    return groups


def _infer_size(group: list[str], size: str, sizes: dict[str, str]) -> list[str]:
    """Adds the group's one unknown axis to `sizes`, and gives what must hold of `size`."""
    known = [axis for axis in group if axis in sizes]
    product = _product(known, sizes)
    match [axis for axis in group if axis not in sizes]:
        case []:
            return [f"{size} == {product}"]
        case [axis] if not known:
            sizes[axis] = size
            return []
        case [axis]:
            sizes[axis] = f"({size} // {_operand(product)})"
            return [f"{size} % {_operand(product)} == 0"]
        case unknown:
            raise PatternError(f"the sizes of {' and '.join(unknown)} cannot be inferred")


def _reduction(operation: str, dims: list[int]) -> str:
    if operation in _REDUCTIONS:
        return f".{_REDUCTIONS[operation]}({dims})"
    if operation in _REDUCTIONS_OF_ONE_AXIS:
        return "".join(f".{operation}({dim})" for dim in reversed(dims))
    raise PatternError(f"unknown reduction `{operation}`")


def _product(axes: list[str], sizes: Mapping[str, str]) -> str:
    return " * ".join(sizes[axis] for axis in axes) or "1"


def _operand(text: str) -> str:
    return text if re.fullmatch(r"[\w.]+", text) else f"({text})"


def _listed(items: Iterable[str]) -> str:
    bare = (item[1:-1] if _is_parenthesised(item) else item for item in items)
    return f"[{', '.join(bare)}]"


def _is_parenthesised(text: str) -> bool:
    depth = 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if depth == 0:
            return 0 < position == len(text) - 1
    return False
