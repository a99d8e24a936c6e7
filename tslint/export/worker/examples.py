"""Running the user's function as Python would, to get the model and its example calls."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from functools import reduce
from types import ModuleType
from typing import Any, NamedTuple

import torch

from tslint.export.findings import Refusal
from tslint.export.messages import Place, Request
from tslint.spelling import suggestion
from tslint.verify.worker.variations import Inputs

_FORM = "Return `(model, args)`, `(model, args, kwargs)`, or a list of those with one model"


class BadRequest(Exception):
    """The command asks for something that is not there, whatever the model is like."""


class Example(NamedTuple):
    model: torch.nn.Module
    # Of the model's class, or of the function that stands for a model.
    name: str
    calls: list[Inputs]
    definition: Place | None


class _Function(torch.nn.Module):
    """An archive is always a module."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.forward = function
        self.training = False


def example_function(request: Request) -> Callable[[], Any]:
    """Imports its file, and so raises whatever that raises."""
    sys.path[:0] = request["path"]
    sys.argv[:] = [request["file"]]
    module, name = _imported(request["file"], request["module"]), request["function"]
    try:
        function: Callable[[], Any] = reduce(getattr, name.split("."), module)  # type: ignore[assignment]
    except AttributeError:
        hint = suggestion(name, vars(module))
        raise BadRequest(f"{request['file']} defines no `{name}`{hint}") from None
    if isinstance(function, (type, torch.nn.Module)) or not callable(function):
        raise BadRequest(
            f"`{name}` is not a function. `export` needs one that builds the model, loads its "
            "weights and returns `(model, args)`."
        )
    return function


def example_from(result: object, method: str) -> Example:
    entries: list[Any] = result if isinstance(result, list) else [result]
    if not entries or not all(isinstance(each, tuple) and len(each) in (2, 3) for each in entries):
        raise Refusal(f"its function returns {_kind(result)}, not a model with arguments", _FORM)
    target = entries[0][0]
    if any(each[0] is not target and each[0] != target for each in entries):
        raise Refusal("its function returns several models, and an archive holds one", _FORM)
    calls = [_inputs(*each[1:]) for each in entries]
    if isinstance(target, torch.nn.Module):
        # What `torch.compile` wraps.
        target = dict(target.named_children()).get("_orig_mod", target)
        model, name = target, getattr(target, "original_name", type(target).__name__)
    elif isinstance(getattr(target, "__self__", None), torch.nn.Module):
        advice = f"Return the model itself, and pass `--method {target.__name__}`"
        raise Refusal("its function returns a method, not a model", advice)
    elif callable(target) and not isinstance(target, type):
        model, name = _Function(target), getattr(target, "__name__", type(target).__name__)
    else:
        raise Refusal(f"its function returns {_kind(target)} in the place of the model", _FORM)
    entry = getattr(model, method, None)
    if not callable(entry):
        raise BadRequest(f"`{name}` has no method `{method}`{suggestion(method, dir(model))}")
    code = getattr(inspect.unwrap(entry), "__code__", None)
    return Example(model, name, calls, code and (code.co_filename, code.co_firstlineno))


def watch_for_reading(paths: list[str]) -> set[str]:
    """Those of the files that get opened from now on."""
    watched = {os.path.realpath(path): path for path in paths if os.path.exists(path)}
    opened: set[str] = set()

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            opened.update(filter(None, [watched.get(os.path.realpath(arguments[0]))]))

    if watched:
        sys.addaudithook(audit)
    return opened


def _imported(path: str, name: str) -> ModuleType:
    if "." in name and not os.path.basename(path).startswith(name):
        return importlib.import_module(name)
    # A script may have the name of a module that is imported already, such as `code`.
    while name in sys.modules:
        name += "_"
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _inputs(args: object, kwargs: object = None) -> Inputs:
    if not isinstance(kwargs, (Mapping, type(None))):
        raise Refusal(f"its function returns {_kind(kwargs)} in the place of `kwargs`", _FORM)
    return Inputs(tuple(args) if isinstance(args, (tuple, list)) else (args,), dict(kwargs or {}))


def _kind(value: object) -> str:
    if isinstance(value, type):
        return f"the class `{value.__name__}`"
    return "None" if value is None else f"a value of type `{type(value).__name__}`"
