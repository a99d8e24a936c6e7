"""What users do with a module besides calling it: list, copy, pickle and move it."""

from __future__ import annotations

import copy
import io
import pickle
from contextlib import suppress
from typing import Any, Callable, NamedTuple

import torch

from .calls import Call
from .comparison import Snapshot, difference, snapshot
from .instances import seed
from .nesting import mapped

_METHODS = [name for name, each in vars(torch.nn.Module).items() if callable(each)]


class Handling(NamedTuple):
    # The names of its "children" and of its "parameters".
    members: dict[str, list[str]]
    # By what was tried, as in "be copied": None if it worked, else the error.
    errors: dict[str, str | None]
    # Of a call of a copy that has been moved to float64, where that works.
    moved_result: Snapshot | None


def handling(module: torch.nn.Module, call: Call | None) -> Handling:
    """The module stays as it is."""
    errors: dict[str, str | None] = {}

    def attempt(what: str, action: Callable[[], Any]) -> Any:
        errors[what] = None
        try:
            return action()
        except Exception as error:
            errors[what] = f"{type(error).__name__}: {error}"[:200]
            return None

    for name in _METHODS:
        is_hidden = not all(callable(getattr(each, name, None)) for each in module.modules())
        errors[f"use `{name}`"] = "an attribute hides the method" if is_hidden else None
    attempt("be pickled", lambda: _WithoutTensors(io.BytesIO()).dump(module))
    duplicate = attempt("be copied", lambda: copy.deepcopy(module))
    result = None
    if duplicate is not None:
        attempt("be moved", lambda: duplicate.cpu().double())
        with suppress(Exception, SystemExit):
            result = _call_in_float64(duplicate, call) if call else None
    members = {
        "children": [name for name, _ in module.named_modules()],
        "parameters": [name for name, _ in module.named_parameters()],
    }
    return Handling(members, errors, result)


def handling_change(old: Handling, new: Handling, exact: bool) -> str | None:
    """Unless `exact`, the fix may have said that members change, or that inputs are float32."""
    for what, error in new.errors.items():
        if error and old.errors.get(what, error) is None:
            return f"the module can no longer {what}: {error}"
    if not exact:
        return None
    for kind, names in old.members.items():
        if names != new.members[kind]:
            changed = sorted(set(names) ^ set(new.members[kind]))
            return f"its {kind} changed: {', '.join(changed[:4]) or 'their order'}"
    if old.moved_result is None:
        return None
    found = difference(old.moved_result, new.moved_result) if new.moved_result else "it raises"
    return found and f"a copy that is moved to float64 behaves differently: {found}"


class _WithoutTensors(pickle.Pickler):
    def persistent_id(self, value: Any) -> str | None:
        return "tensor" if isinstance(value, torch.Tensor) else None


def _call_in_float64(module: torch.nn.Module, call: Call) -> Snapshot:
    def widened(value: Any) -> Any:
        return value.double() if getattr(value, "dtype", None) is torch.float32 else value

    seed()
    args, kwargs = mapped(call.arguments(), widened)
    return snapshot(call.function_of(module)(*args, **kwargs))
