"""Switching between training and eval mode, as the model's users do."""

from __future__ import annotations

import inspect
from contextlib import suppress
from typing import Any

import torch


def set_mode(target: Any, training: bool) -> None:
    """Through the model's own `train` and `eval`, unless those are loops of the same name."""
    if not isinstance(target, torch.nn.Module):
        return
    if all(map(_is_switch, _overrides(target))):
        with suppress(Exception):
            target.train() if training else target.eval()
            return
    for module in target.modules():
        module.training = training


def overrides_modes(target: Any) -> bool:
    """Whether it has a `train` or `eval` of its own, which scripting loses."""
    return isinstance(target, torch.nn.Module) and bool(_overrides(target))


def _overrides(model: torch.nn.Module) -> list[Any]:
    """Only the outermost `eval` is called, and it calls every `train`."""
    methods = [model.eval, *(each.train for each in model.modules())]
    plain = (torch.nn.Module.train, torch.nn.Module.eval)
    return [each for each in methods if getattr(each, "__func__", each) not in plain]


def _is_switch(method: Any) -> bool:
    code = getattr(method, "__code__", None)
    if code is None:
        return False
    parameters = list(inspect.signature(method).parameters.values())
    if parameters and (parameters[0].name == "mode" or isinstance(parameters[0].default, bool)):
        return True
    takes_nothing = all(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters)
    names = set(code.co_names)
    return takes_nothing and "backward" not in names and bool({"super", "training"} & names)
