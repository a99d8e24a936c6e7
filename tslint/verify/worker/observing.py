"""Noting the types that the project's functions are called with while an example runs."""

from __future__ import annotations

from typing import Any, Mapping

import torch

from . import instances
from .coverage import tracing
from .programs import Workspace
from .serving import report
from .steps import set_mode


def observe(workspace: Workspace, request: Mapping[str, Any]) -> None:
    seen: set[tuple[str, int, str, str]] = set()

    def on_call(frame: Any, event: str, _: object) -> None:
        code = frame.f_code
        if code.co_filename in workspace.loaded:
            for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
                spelled = _spelled(frame.f_locals.get(name))
                seen.add((code.co_filename, code.co_firstlineno, name, spelled))

    [recipe] = request["recipes"]
    report(doing="build")
    try:
        subject = next(instances.subjects(workspace, recipe, request["configuration"]))
        target = subject.build()
        report(doing="eager", configurations=subject.configurations())
        assert subject.arguments is not None
        args, kwargs = subject.arguments()
        for training in (False, True):
            set_mode(target, training)
            with tracing(on_call):
                target(*args, **kwargs)
            report(observed=sorted(seen))
    except (Exception, SystemExit):
        # The trial of this example gives the reason.
        return


def _spelled(value: Any) -> str:
    """As TorchScript spells the type, with "?" for what it has no word for."""
    if isinstance(value, torch.Tensor):
        return "Tensor"
    if isinstance(value, (torch.dtype, torch.device)):
        return f"torch.{type(value).__name__}"
    if value is None or type(value) in (bool, int, float, str):
        return "None" if value is None else type(value).__name__
    if type(value) in (list, torch.Size):
        return f"List[{_common(value)}]"
    if type(value) is tuple and value:
        return f"Tuple[{', '.join(map(_spelled, value))}]"
    if isinstance(value, dict):
        return f"Dict[{_common(value)}, {_common(value.values())}]"
    return "?"


def _common(values: Any) -> str:
    spellings = set(map(_spelled, values))
    return spellings.pop() if len(spellings) == 1 else "?"
