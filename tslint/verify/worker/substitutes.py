"""Making a script runnable here: without a GPU, downloads or arguments."""

from __future__ import annotations

import argparse
import ast
import builtins
import io
import os
import re
from typing import Any, Callable, Sequence

import torch
import torch.hub
import torch.utils.model_zoo

from .statements import callee, string


class _NoWeights(dict):  # type: ignore[type-arg]
    """Stands for a checkpoint that is not here, and for any part of it."""

    def __missing__(self, key: object) -> _NoWeights:
        return self


def install(folders: Sequence[str]) -> None:
    """A relative path that is read is also sought in `folders`."""

    def open_file(real: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if isinstance(file, (str, os.PathLike)) and not set(mode) & set("wax+"):
            places = (os.path.join(folder, file) for folder in ("", *folders))
            file = next(filter(os.path.exists, places), file)
        return real(file, mode, *args, **kwargs)

    _wrap(builtins, "open", open_file)
    _wrap(io, "open", open_file)


def install_lasting() -> None:
    """These precede the import of any library, which may take its own references to them."""
    _wrap(torch, "load", _load)
    _wrap(torch.nn.Module, "load_state_dict", _load_state_dict)
    _wrap(torch.hub, "load_state_dict_from_url", lambda *_, **__: _NoWeights())
    _wrap(torch.utils.model_zoo, "load_url", lambda *_, **__: _NoWeights())
    _wrap(torch.nn.Module, "cuda", lambda real, self, *_, **__: self)
    _wrap(torch.Tensor, "cuda", lambda real, self, *_, **__: self)
    _wrap(argparse.ArgumentParser, "error", lambda *_: None)


def on_cpu(tree: ast.Module) -> ast.Module:
    """Name the CPU wherever a GPU is chosen. Tests of a device's type stay as they are."""
    for node in ast.walk(tree):
        chosen: Sequence[ast.expr | None] = ()
        if isinstance(node, ast.Call) and callee(node) in ("to", "device", "set_default_device"):
            chosen = node.args
        elif isinstance(node, ast.arguments):
            chosen = [*node.defaults, *node.kw_defaults]
        elif isinstance(node, ast.IfExp):
            chosen = [node.body, node.orelse]
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) or (
            isinstance(node, ast.keyword) and node.arg in ("device", "default")
        ):
            chosen = [node.value]
        for value in chosen:
            literal = (
                value.values[0] if isinstance(value, ast.JoinedStr) and value.values else value
            )
            name = string(literal) or ""
            if literal and re.fullmatch(r"cuda(:\d*)?", name):
                setattr(literal, literal._fields[0], name.replace("cuda", "cpu"))
    return tree


def _wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    real = getattr(owner, name)

    def substitute(*args: Any, **kwargs: Any) -> Any:
        return wrapper(real, *args, **kwargs)

    # For messages. With `functools.wraps`, the compiler would read the real function's source.
    vars(substitute)["stands_for"] = name
    setattr(owner, name, substitute)


def _load(real: Any, f: Any, map_location: object = None, *args: Any, **kwargs: Any) -> Any:
    try:
        return real(f, "cpu", *args, **kwargs)
    except FileNotFoundError:
        return _NoWeights()


def _load_state_dict(real: Any, self: Any, state_dict: Any, *args: Any, **kwargs: Any) -> Any:
    if isinstance(state_dict, _NoWeights):
        return real(self, {}, strict=False)
    return real(self, state_dict, *args, **kwargs)
