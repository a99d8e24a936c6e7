"""Putting off the project's own scripting, so that each root has an eager mode and its own verdict.

What the project then does to the result, such as freezing it, is noted and done later too.
"""

from __future__ import annotations

import importlib
import sys
import traceback
from contextlib import contextmanager, suppress
from functools import partial
from typing import (
    Any,
    Callable,
    Container,
    ContextManager,
    Iterable,
    Iterator,
    NamedTuple,
    Sequence,
)

import torch

from .paths import canonical

_PASSES = {
    "freeze": "torch.jit",
    "optimize_for_inference": "torch.jit",
    "optimize_for_mobile": "torch.utils.mobile_optimizer",
}
_SAVING = ("save", "_save_for_lite_interpreter")
_ONLY_WHEN_SCRIPTED = (*_SAVING, "save_to_buffer", "_c", "code", "graph", "inlined_graph")
_script = torch.jit.script


class Pass(NamedTuple):
    """A call that turns a scripted module into another."""

    name: str
    apply: Callable[[Any], Any]
    place: tuple[str, int]
    # The mode that the module was in.
    training: bool


class Deferred(NamedTuple):
    """A module that the project takes to be scripted."""

    module: torch.nn.Module
    # The lines that were running when it was scripted.
    places: frozenset[tuple[str, int]]
    passes: tuple[Pass, ...] = ()


class Saved(BaseException):
    """Ends the user's code where it saves the module that is the argument."""


class _PlainScriptModule(torch.nn.Module):
    """A `ScriptModule` that is not compiled when built, so that it has an eager mode."""


_PLAIN = {"ScriptModule": _PlainScriptModule, "script_method": torch.jit.export}
# Classes under `@torch.jit.script`, each with the globals that its methods are compiled in.
_classes: list[tuple[type, dict[str, Any]]] = []
_modules: dict[int, Deferred] = {}
_stops_at_save = False


def install(files: Container[str]) -> None:
    """`files` are the project's own."""

    def script(target: Any, *args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1)
        if caller.f_code.co_filename not in files:
            return _script(target, *args, **kwargs)
        if isinstance(target, type):
            _classes.append((target, caller.f_globals))
        elif isinstance(target, torch.nn.Module) and not hasattr(target, "_c"):
            if not _modules:
                _serve_scripted_members(files)
            _modules[id(target)] = Deferred(target, frozenset(running_lines(caller)))
        return target

    def save(real: Callable[..., Any], m: Any, *args: Any, **kwargs: Any) -> Any:
        return real(_for_saving(m) if deferred(m) else m, *args, **kwargs)

    jit = vars(torch.jit)
    jit.update(script=script, save=partial(save, jit["save"]))
    for name, home in _PASSES.items():
        with suppress(ImportError, KeyError):
            namespace = vars(importlib.import_module(home))
            namespace[name] = partial(_note_pass, name, namespace[name])


def deferred(target: Any) -> Deferred | None:
    return _modules.get(id(target))


@contextmanager
def stopping_at_save() -> Iterator[None]:
    global _stops_at_save
    _stops_at_save = True
    try:
        yield
    finally:
        _stops_at_save = False


def script_at_once() -> None:
    """Put nothing off, as a trace keeps the branches of scripted code. Saves still stop it."""
    _PLAIN.clear()

    def stopping(real: Callable[..., Any]) -> Callable[..., Any]:
        def save(saved: Any, *args: Any, **kwargs: Any) -> Any:
            if _stops_at_save:
                raise Saved(saved)
            return real(saved, *args, **kwargs)

        return save

    jit = vars(torch.jit)
    jit.update(script=_script, save=stopping(jit["save"]))
    for name in _SAVING:
        # A traced module takes these from the one that it wraps.
        real = getattr(jit["RecursiveScriptModule"], name, None)
        setattr(jit["RecursiveScriptModule"], name, real and stopping(real))


def is_among(places: Iterable[tuple[str, int]], path: str, rows: Sequence[int]) -> bool:
    """Whether one of some places lies between a first and a last row of a file."""
    wanted = canonical(path)
    return any(rows[0] <= row <= rows[1] and canonical(file) == wanted for file, row in places)


def compile_script(target: Any) -> Any:
    """The real `torch.jit.script`, after the classes whose decorators were put off."""
    with _replaced({"script": _script}):
        failures = {}
        while _classes:
            kind, namespace = _classes.pop(0)
            try:
                # The names in a class are looked up in the frame that scripts it.
                eval("script(target)", namespace, {"script": _script, "target": kind})
            except Exception as error:
                if kind is target:
                    raise
                # Each is a root with its own verdict, and counts here only if the target uses it.
                failures[kind.__name__] = error
            if kind is target:
                return target
        try:
            return _script(target)
        except Exception as error:
            causes = (each for name, each in failures.items() if name in str(error))
            raise next(causes, error) from None


def apply_pass(step: Pass, scripted: Any) -> Any:
    if hasattr(scripted, "training"):
        scripted.train(step.training)
    return step.apply(scripted)


def is_from_pass(error: BaseException) -> bool:
    return any(each.f_code.co_name in _PASSES for each, _ in traceback.walk_tb(error.__traceback__))


def plain_script_modules(wanted: bool) -> ContextManager[None]:
    return _replaced(_PLAIN if wanted else {})


@contextmanager
def _replaced(members: dict[str, Any]) -> Iterator[None]:
    jit = vars(torch.jit)
    real = {name: jit[name] for name in members}
    jit.update(members)
    try:
        yield
    finally:
        jit.update(real)


def _note_pass(name: str, real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    module = args[0] if args else kwargs.pop("mod", None) or kwargs.pop("script_module", None)
    known = deferred(module)
    if known is None:
        return real(module, *args[1:], **kwargs)
    # The module that it was given stays as it is, and may be saved too.
    result = object.__new__(type(module))
    vars(result).update(vars(module))
    place = next(running_lines(sys._getframe(1)))
    step = Pass(name, lambda scripted: real(scripted, *args[1:], **kwargs), place, module.training)
    _modules[id(result)] = Deferred(result, known.places, (*known.passes, step))
    return result


def _serve_scripted_members(files: Container[str]) -> None:
    """Code that needs the scripted module itself, for one to load it back, gets it then."""
    real = torch.nn.Module.__getattr__

    def get(self: Any, name: str) -> Any:
        if name in _ONLY_WHEN_SCRIPTED and deferred(self):
            with suppress(AttributeError):
                return real(self, name)
            if sys._getframe(1).f_code.co_filename in files:
                return getattr(_for_saving(self) if name in _SAVING else _compiled(self), name)
        return real(self, name)

    torch.nn.Module.__getattr__ = get  # type: ignore[method-assign]


def _for_saving(module: Any) -> Any:
    if _stops_at_save:
        raise Saved(module)
    return _compiled(module)


def _compiled(module: Any) -> Any:
    scripted = compile_script(module)
    for step in _modules[id(module)].passes:
        scripted = apply_pass(step, scripted)
    return scripted


def running_lines(frame: Any) -> Iterator[tuple[str, int]]:
    while frame:
        yield frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
