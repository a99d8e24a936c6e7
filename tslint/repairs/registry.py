"""How a repair is written and found."""

from __future__ import annotations

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

from tslint.diagnostics import Fix
from tslint.project.index import TooWidelyUsedError
from tslint.repairs.context import Context

Repair = Callable[[Context], Fix | Iterable[Fix | None] | None]
_Repair = TypeVar("_Repair", bound=Repair)
Turn = Literal["first", "usual", "last"]
_REPAIRS: dict[tuple[type, Turn], list[Repair]] = defaultdict(list)


def repair(*records: type, turn: Turn = "usual") -> Callable[[_Repair], _Repair]:
    """Register a function from a `RepairContext` to a fix, several alternatives, or None.

    One whose turn is last is asked only if no other has a safe fix.
    """

    def register(function: _Repair) -> _Repair:
        for record in records:
            _REPAIRS[record, turn].append(function)
        return function

    return register


@cache
def _discover() -> None:
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)


def fixes_for(ctx: Context) -> tuple[Fix, ...]:
    """Every fix on offer, the one that a setting asks for and the safe ones first."""
    _discover()
    fixes = _offered(ctx, "first") + _offered(ctx, "usual")
    if all(fix.assumption and not fix.requested for fix in fixes):
        fixes += _offered(ctx, "last")
    return tuple(sorted(dict.fromkeys(fixes), key=lambda f: (not f.requested, bool(f.assumption))))


def _offered(ctx: Context, turn: Turn) -> list[Fix]:
    fixes: list[Fix] = []
    for function in _REPAIRS[type(ctx.problem), turn]:
        with suppress(TooWidelyUsedError):
            made = function(ctx)
            fixes += filter(None, [made] if isinstance(made, Fix) else list(made or ()))
    return fixes
