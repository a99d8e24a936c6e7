"""`with` statements."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

import torch

from . import calls, iteration, operators
from .branches import settle
from .errors import Raised, Unsupported
from .evaluation import Evaluation
from .program import Statement
from .registry import handles
from .values import Value

Body = Callable[[Value], object]


def enter(ev: Evaluation, manager: Value, body: Body) -> None:
    settle(ev, lambda: _enter(ev, ev.plain(manager), body))


def _enter(ev: Evaluation, manager: Value, body: Body) -> None:
    if isinstance(manager, (torch.no_grad, torch.enable_grad)):
        return _with_grad_mode(ev, isinstance(manager, torch.enable_grad), body)
    if type(manager).__module__ == "_thread":  # a lock
        manager = contextlib.nullcontext()
    if isinstance(manager, torch.autocast):
        manager = _autocast(ev, manager.device, enabled=manager._enabled)
    if isinstance(manager, contextlib._GeneratorContextManager):
        return iteration.for_each(ev, manager.gen, lambda value: bool(body(value)))
    value = calls.call_special(ev, "__enter__", manager)
    try:
        body(value)
    except Raised as raised:
        error = raised.error
        swallowed = calls.call_special(ev, "__exit__", manager, type(error), error, None)
        if operators.truth(ev, swallowed) is not True:
            raise
    else:
        calls.call_special(ev, "__exit__", manager, None, None, None)
    return None


def _with_grad_mode(ev: Evaluation, enabled: bool, body: Body) -> None:
    block, location = ev.path.block, ev.location()
    start = len(block)
    try:
        with torch.set_grad_enabled(enabled):
            body(None)
    finally:
        inner = block[start:]
        del block[start:]
        if enabled:
            # `no_grad` is the one context that TorchScript has. It restores the mode on any exit.
            inner.insert(0, Statement("torch.set_grad_enabled(True)", effect=True))
        block.append(Statement("with torch.no_grad():", blocks=(inner,), location=location))


@handles(torch.set_grad_enabled)
def _set_grad_enabled(ev: Evaluation, mode: Value) -> Value:
    return torch.enable_grad() if ev.decide(operators.truth(ev, mode)) else torch.no_grad()


@handles(torch.inference_mode)
def _inference_mode(ev: Evaluation, mode: Value = True) -> Value:
    return torch.no_grad() if ev.decide(operators.truth(ev, mode)) else contextlib.nullcontext()


@handles(torch.autocast)
def _autocast(
    ev: Evaluation, device_type: Value, dtype: Value = None, enabled: Value = True, **_: Value
) -> Value:
    is_idle = type(device_type) is str and device_type == "cuda" and not torch.cuda.is_available()
    if not is_idle and ev.decide(operators.truth(ev, enabled)):
        raise Unsupported(
            "autocast chooses other dtypes in TorchScript", "convert the tensors with `.to(dtype)`"
        )
    return contextlib.nullcontext()


@handles(torch.cuda.amp.autocast)
def _cuda_autocast(ev: Evaluation, enabled: Value = True, *_: Value, **__: Value) -> Value:
    return _autocast(ev, "cuda", enabled=enabled)


@handles(
    torch.autograd.profiler.record_function,
    torch.cuda.device,
    torch.cuda.device_of,
    torch.cuda.nvtx.range,
    torch.backends.cuda.sdp_kernel,
    torch.backends.cudnn.flags,
    "torch.sdpa_kernel",
    "warnings.catch_warnings",
)
def _without_bearing(ev: Evaluation, *_: Value, **__: Value) -> Value:
    """They choose a kernel or take notes, and leave the result alone."""
    return contextlib.nullcontext()
