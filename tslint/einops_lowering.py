"""Writes an einops pattern as torch operations that TorchScript compiles.

Export loads this under the project's interpreter, so it imports only the standard library.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_REDUCTIONS = {"sum": "sum", "mean": "mean", "max": "amax", "min": "amin"}
_REDUCTIONS_OF_ONE_AXIS = ("prod", "any", "all")
_TOKEN = re.compile(r"\.\.\.|\w+|\S")
# An ellipsis of unknown length, any axes that were flattened, and the group `(...)`.
_ELLIPSIS, _MERGED = "...", "()"
_MERGED_ELLIPSIS = [_MERGED, _ELLIPSIS]


class PatternError(ValueError):
    """einops would reject the pattern, or it cannot be lowered from what is known."""


@dataclass(frozen=True)
class Lowering:
    """`expression` gives einops' result wherever einops gives one.

    einops also checks `conditions`, and raises where one is false.
    """

    expression: str
    conditions: tuple[str, ...]
    # Without a rank, an ellipsis that is merged or reduced alone must stand for at least one axis.
    needs_axes: bool = False


def lower(
    operation: str,
    pattern: str,
    tensor: str,
    lengths: Mapping[str, str],
    rank: int | None = None,
) -> Lowering:
    """Lowers `operation`: "rearrange", "repeat", or the name of a reduction such as "mean".

    `tensor` and the `lengths` of axes are source text, which may be repeated or left out: it must
    be free of effects. The expression repeats `tensor` only for an ellipsis without a `rank`.
    """
    left, right, sizes = _parse(pattern, rank)
    before = [axis for group in left for axis in group]
    after = [axis for group in right for axis in group if axis != _MERGED]
    if unused := set(lengths) - {*before, *after}:
        raise PatternError(f"axis {min(unused)} is not in the pattern")
    sizes |= lengths
    added = [axis for axis in after if axis not in before]
    reduced = [axis for axis in before if axis not in after]
    if added and (operation != "repeat" or not set(added) <= set(sizes)):
        raise PatternError(f"axis {added[0]} is only on the right")
    if reduced and operation in ("rearrange", "repeat"):
        raise PatternError(f"axis {reduced[0]} is only on the left")

    steps = _Steps(tensor, left)
    for group in reversed(left):
        steps.split(group, sizes)
    steps.reduce(reduced, operation)
    steps.permute([axis for axis in after if axis in before])
    steps.expand(after, {axis: sizes[axis] for axis in added})
    for position, group in enumerate(right):
        steps.merge(position, group)
    is_lone = _ELLIPSIS in reduced or any(group == _MERGED_ELLIPSIS for group in right)
    return Lowering(steps.code, tuple(_conditions(tensor, left, sizes)), is_lone)


class _Steps:
    """A chain of method calls, and the dimensions that its result has."""

    def __init__(self, tensor: str, groups: list[list[str]]) -> None:
        self.code = self._tensor = tensor
        self._given = len(groups)
        # Each is a group of axes, told from its neighbours by identity.
        self._dims = list(groups)

    def split(self, group: list[str], sizes: Mapping[str, str]) -> None:
        position = next(n for n, each in enumerate(self._dims) if each is group)
        if not group:
            self._call("squeeze", _dim(position, self._dims))
        elif len(group) > 1:
            if len(unknown := [axis for axis in group if axis not in sizes]) > 1:
                raise PatternError(f"the sizes of {' and '.join(unknown)} cannot be inferred")
            parts = ", ".join(sizes.get(axis, "-1") for axis in group)
            self._call("unflatten", _dim(position, self._dims), f"({parts})")
        self._dims[position : position + 1] = ([axis] for axis in group)

    def reduce(self, axes: list[str], operation: str) -> None:
        if axes and operation not in (*_REDUCTIONS, *_REDUCTIONS_OF_ONE_AXIS):
            raise PatternError(f"unknown reduction `{operation}`")
        if _ELLIPSIS in axes:
            self.merge(self._dims.index([_ELLIPSIS]), _MERGED_ELLIPSIS)
            axes = [_MERGED if axis == _ELLIPSIS else axis for axis in axes]
        at_once = operation in _REDUCTIONS
        for some in [axes] if at_once and axes else ([axis] for axis in axes):
            dims = [_dim(self._dims.index([axis]), self._dims) for axis in some]
            self._call(_REDUCTIONS.get(operation, operation), dims if dims[1:] else dims[0])
            self._dims = [each for each in self._dims if each[0] not in some]

    def permute(self, axes: list[str]) -> None:
        old, self._dims = self._dims, [[axis] for axis in axes]
        moves = {
            _dim(old.index(each), old): _dim(position, self._dims)
            for position, each in enumerate(self._dims)
            if each != [_ELLIPSIS]
        }
        moved = {source: target for source, target in moves.items() if source != target}
        if len(moved) == 2 and set(moved) == set(moved.values()):
            self._call("transpose", *sorted(moved))
        elif moved and _ELLIPSIS not in axes:
            self._call("permute", *moves)
        elif len(moved) == 1:
            self._call("movedim", *moved, *moved.values())
        elif moved:
            self._call("movedim", list(moved), list(moved.values()))

    def expand(self, axes: list[str], added: Mapping[str, str]) -> None:
        if not added:
            return
        for position, axis in enumerate(axes):
            if axis in added:
                self._dims.insert(position, [axis])
                self._call("unsqueeze", _dim(position, self._dims))
        sizes = [added.get(axis, "-1") for axis in axes]
        if _ELLIPSIS not in axes:
            self._call("expand", *sizes)
            return
        # The ellipsis, and the named axes next to it, keep their sizes.
        start = end = axes.index(_ELLIPSIS)
        while start and axes[start - 1] not in added:
            start -= 1
        while end < len(axes) and axes[end] not in added:
            end += 1
        more = end - start - self._given
        count = f"({self._tensor}.dim() {'+-'[more < 0]} {abs(more)})"
        middle = f"[-1] * {count if more else f'{self._tensor}.dim()'}"
        first, last = (f"[{', '.join(part)}]" for part in (sizes[:start], sizes[end:]))
        self._call("expand", " + ".join(part for part in (first, middle, last) if part != "[]"))

    def merge(self, position: int, group: list[str]) -> None:
        axes = [axis for axis in group if axis != _MERGED]
        if not group:
            self._dims.insert(position, [])
            self._call("unsqueeze", _dim(position, self._dims))
        elif len(group) > 1:
            last = position + len(axes) - 1
            end = last - len(self._dims) if axes[-1] == _ELLIPSIS else _dim(last, self._dims)
            self._call("flatten", _dim(position, self._dims), end)
            self._dims[position : last + 1] = [[_MERGED]]

    def _call(self, method: str, *arguments: object) -> None:
        step = f"{method}({', '.join(map(str, arguments))})"
        undone = f".{step.removeprefix('un')}"
        if method == "unsqueeze" and self.code != self._tensor and self.code.endswith(undone):
            self.code = self.code.removesuffix(undone)
        else:
            self.code += f".{step}"


def _dim(position: int, dims: list[list[str]]) -> int:
    """What follows an ellipsis is counted from the end."""
    return position - len(dims) if [_ELLIPSIS] in dims[:position] else position


def _conditions(tensor: str, groups: list[list[str]], sizes: Mapping[str, str]) -> Iterator[str]:
    is_open = [_ELLIPSIS] in groups
    yield f"{tensor}.dim() {'>=' if is_open else '=='} {len(groups) - is_open}"
    for position, group in enumerate(groups):
        size = f"{tensor}.size({_dim(position, groups)})"
        known = [_operand(sizes[axis]) for axis in group if axis in sizes]
        if len(known) == len(group):
            yield f"{size} == {' * '.join(known) or 1}"
        elif known:
            yield f"{size} % {_operand(' * '.join(known))} == 0"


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
    ellipsis = [_ELLIPSIS]
    if "..." in sides[1] and "..." not in sides[0]:
        raise PatternError("the ellipsis is only on the right")
    if re.search(r"\([^)]*\.\.\.", sides[0]):
        raise PatternError("an ellipsis cannot be split")
    if rank is not None:
        ellipsis = [f"...{n}" for n in range(rank - len(_groups(sides[0], [], {})))]
    return _groups(sides[0], ellipsis, sizes), _groups(sides[1], ellipsis, sizes), sizes


def _groups(side: str, ellipsis: list[str], sizes: dict[str, str]) -> list[list[str]]:
    groups: list[list[str]] = []
    grouping = False
    for token in _TOKEN.findall(side):
        if token == (")" if grouping else "("):
            grouping = not grouping
            if grouping:
                groups.append([])
            elif groups[-1] == [_ELLIPSIS]:
                groups[-1] = _MERGED_ELLIPSIS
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


def _operand(text: str) -> str:
    return text if re.fullmatch(r"[\w.]+", text) else f"({text})"
