"""Results as JSON and back. Reading can build only the types listed here, and runs nothing."""

import json
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tslint import diagnostics, intents
from tslint.diagnostics import Definition
from tslint.driver.catalogue import RuleInfo
from tslint.driver.inputs import Read
from tslint.driver.jobs import FileResult
from tslint.project.searches import Search
from tslint.spans import Position, Span

_RECORDS: dict[str, Any] = {
    name: kind
    for module in (diagnostics, intents)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and (is_dataclass(kind) or issubclass(kind, tuple))
} | {kind.__name__: kind for kind in (FileResult, RuleInfo, Read, Search)}

# A run meets the same few paths many thousand times.
_path = cache(Path)


def dumps(value: object) -> str:
    return json.dumps(_plain(value), separators=(",", ":"))


def loads(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_built)


def _plain(value: object) -> object:
    """Each container is an object with one member, whose name is the type."""
    match value:
        case str() | int() | None:
            return value
        case Span(path, start, end):
            return {"Span": [str(path), *start, *end]}
        case Definition(path, name):
            return {"Definition": [str(path), name]}
        case Path():
            return {"Path": [str(value)]}
        case tuple() | frozenset():
            return {type(value).__name__: [_plain(item) for item in value]}
        case _ if is_dataclass(value):
            return {type(value).__name__: [_plain(getattr(value, f.name)) for f in fields(value)]}
    raise TypeError(f"{type(value).__name__} is not plain data")


def _built(members: list[tuple[str, list[Any]]]) -> object:
    [(kind, items)] = members
    match kind:
        case "tuple":
            return tuple(items)
        case "Span":
            return Span(_path(items[0]), Position(*items[1:3]), Position(*items[3:]))
        case "Definition":
            return Definition(_path(items[0]), items[1])
        case "Path":
            return _path(items[0])
        case "frozenset":
            return frozenset(items)
    return _RECORDS[kind](*items)
