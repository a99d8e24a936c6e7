"""The project's files, parsed and compiled before the fork, and so once for many attempts.

They are kept by their text, which each attempt reads for itself.
"""

from __future__ import annotations

import ast
import importlib
from contextlib import suppress
from types import CodeType
from typing import Mapping, NamedTuple, Sequence

from . import substitutes
from .statements import binds

# Their trees take some 30 times as much.
_MAX_CHARACTERS = 3_000_000


class Compiled(NamedTuple):
    body: list[ast.stmt]
    code: dict[ast.stmt, CodeType]


_files: dict[tuple[str, str], Compiled] = {}


def prepare(texts: Mapping[str, str]) -> None:
    if sum(len(text) for _, text in {*_files, *texts.items()}) > _MAX_CHARACTERS:
        for key in set(_files).difference(texts.items()):
            del _files[key]
    room = _MAX_CHARACTERS - sum(len(text) for _, text in _files)
    for path, text in texts.items():
        if (path, text) not in _files and len(text) <= room:
            room -= len(text)
            # The attempt meets the same error, and reports it.
            with suppress(Exception):
                body = parsed(path, text).body
                flags = future_flags(body)
                _files[path, text] = Compiled(body, {e: code_of(e, path, flags) for e in body})


def get(path: str, text: str) -> Compiled:
    """Without code, if it was not prepared."""
    return _files.get((path, text)) or Compiled(parsed(path, text).body, {})


def parsed(path: str, text: str) -> ast.Module:
    tree = ast.parse(text, path)
    return substitutes.on_cpu(tree) if "cuda" in text else tree


def future_flags(body: Sequence[ast.stmt]) -> int:
    features, flags = importlib.import_module("__future__"), 0
    for each in body:
        if isinstance(each, ast.ImportFrom) and each.module == "__future__":
            flags |= sum(getattr(features, name).compiler_flag for name in binds(each))
    return flags


def code_of(statement: ast.stmt, path: str, flags: int) -> CodeType:
    module = ast.parse("")
    module.body = [statement]
    code: CodeType = compile(module, path, "exec", flags, dont_inherit=True)
    return code
