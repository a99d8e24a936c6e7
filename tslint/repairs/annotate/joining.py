"""The one annotation that serves values of several types."""

from collections.abc import Iterable

from tslint.infer import types
from tslint.infer.types import UNKNOWN, Type

# A function, a module or another value for which TorchScript has no annotation.
UNTYPED = Type("untyped")
# What the compiler converts at a call, without loss.
_WIDENED = {
    frozenset((types.INT, types.FLOAT)): types.FLOAT,
    frozenset((types.INT, types.BOOL)): types.INT,
    frozenset((types.FLOAT, types.BOOL)): types.FLOAT,
    frozenset((types.NUMBER, types.FLOAT)): types.FLOAT,
    frozenset((types.STR, types.DEVICE)): types.DEVICE,
}


def join(found: Iterable[Type]) -> Type:
    """A Union only where nothing plainer will do. What is unknown is left out of account."""
    members = dict.fromkeys(member for each in found for member in each.members)
    kept: list[Type] = []
    for member in sorted(members.keys() - {types.NONE, UNKNOWN}, key=str):
        for index, other in enumerate(kept):
            if merged := _merged(member, other):
                kept[index] = merged
                break
        else:
            kept.append(member)
    kept += [types.NONE] * (types.NONE in members)
    return types.union(kept) if kept else UNKNOWN


def _merged(first: Type, second: Type) -> Type | None:
    if first == second:
        return first
    if first.kind == second.kind and len(first.args) == len(second.args) > 0:
        return Type(first.kind, tuple(map(join, zip(first.args, second.args, strict=True))))
    if {first.kind, second.kind} <= {"List", "Tuple"}:
        return types.list_of(join((*first.args, *second.args)))
    return _WIDENED.get(frozenset((first, second)))
