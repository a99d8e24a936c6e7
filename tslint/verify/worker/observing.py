"""Noting which lines the examples run, and the types of the values that they work with."""

from __future__ import annotations

import inspect
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Container, Iterable, Iterator, NamedTuple

import torch

from . import instances
from .constructions import ConstructionRecorder, definition_of
from .coverage import tracing
from .modes import set_mode
from .programs import Workspace
from .serving import report

if TYPE_CHECKING:
    from .messages import Request, ValueType, Variable

# A line's variables are looked at only so many times, and containers only so far.
_MAX_VISITS, _MAX_DEPTH, _MAX_ITEMS = 30, 4, 64
_MODULE_MEMBERS = frozenset(vars(torch.nn.Module())) - {"training"}


def run(workspace: Workspace, request: Request) -> None:
    recorder = _Recorder(workspace.loaded)
    # Before the project is imported, which may take its own reference to it.
    vars(torch.jit)["is_scripting"] = recorder.is_scripting
    # The trial of an example that fails gives the reason.
    with suppress(Exception, SystemExit):
        report(doing="build")
        example = instances.example_function(workspace, request["recipes"][0])
        constructions = ConstructionRecorder(workspace.loaded)
        with tracing(constructions.on_call):
            entries = instances.example_calls(example)
        targets = [constructions.described(each.target) for each in entries]
        report(doing="eager", constructions=constructions.calls, targets=targets)
        report(build_rows={path: list(rows) for path, rows in constructions.rows.items()})
        calls = [(entry, False) for entry in entries]
        calls += [(entry, True) for entry in entries if getattr(entry.target, "training", False)]
        others = [entry for entry in entries if not getattr(entry.target, "training", True)]
        for entry, training in calls:
            recorder.note_call(entry, training=training, counts=True)
        for entry in others:
            with suppress(Exception):
                recorder.note_call(entry, training=True, counts=False)
        if any("is_scripting" in text for text in workspace.loaded.values()):
            for entry, training in calls:
                recorder.note_scripted_branches(entry, training)
        report(ran={path: {"rows": list(rows), "pieces": []} for path, rows in recorder.rows()})
    report(variables=recorder.variables())


class _Type(NamedTuple):
    name: str
    parts: tuple[frozenset[Any], ...] = ()
    fields: tuple[str, ...] = ()
    definition: tuple[str, str] | None = None

    def message(self) -> ValueType:
        return {
            "name": self.name,
            "parts": [[each.message() for each in part] for part in self.parts],
            "fields": list(self.fields),
            "definition": self.definition,
        }


class _Recorder:
    def __init__(self, files: dict[str, str]) -> None:
        self._files = files
        self._types: dict[tuple[Any, str, int | str, str], set[_Type]] = defaultdict(set)
        self._rows: dict[str, set[int]] = defaultdict(set)
        self._visits: Counter[tuple[str, int]] = Counter()
        self._counts_rows = self._acts_as_script = False

    def rows(self) -> Iterator[tuple[str, set[int]]]:
        return ((path, self._rows[path]) for path in self._files)

    def variables(self) -> list[Variable]:
        return [
            {"kind": kind, "path": path, "owner": owner, "name": name, "types": _messages(types)}
            for (kind, path, owner, name), types in self._types.items()
        ]

    def is_scripting(self) -> bool:
        return self._acts_as_script and sys._getframe(1).f_code.co_filename in self._files

    def note_call(self, entry: instances.ExampleCall, *, training: bool, counts: bool) -> None:
        """Its rows are noted only if it `counts`."""
        self._counts_rows = counts
        set_mode(entry.target, training)
        self._note_attributes(entry.target)
        with tracing(self._on_call):
            entry.target(*entry.args, **entry.kwargs)
        self._note_attributes(entry.target)

    def note_scripted_branches(self, entry: instances.ExampleCall, training: bool) -> None:
        """They are for the compiler, and so need not work in Python."""
        self._acts_as_script = True
        with suppress(Exception):
            self.note_call(entry, training=training, counts=True)
        self._acts_as_script = False

    def _on_call(self, frame: Any, *_: object) -> Any:
        code = frame.f_code
        if code.co_filename not in self._files:
            return None
        starred = (inspect.CO_VARARGS, inspect.CO_VARKEYWORDS)
        count = code.co_argcount + code.co_kwonlyargcount
        count += sum(bool(code.co_flags & flag) for flag in starred)
        given = frame.f_locals
        self._note("parameter", code, {n: given[n] for n in code.co_varnames[:count] if n in given})
        is_raising = False

        def on_event(frame: Any, event: str, value: object) -> Any:
            nonlocal is_raising
            if event == "return" and not is_raising:
                self._note("result", code, {"": value})
            is_raising = event == "exception"
            if self._counts_rows:
                self._rows[code.co_filename].add(frame.f_lineno)
            self._visits[code.co_filename, frame.f_lineno] += 1
            if event == "return" or self._visits[code.co_filename, frame.f_lineno] <= _MAX_VISITS:
                self._note("local", code, frame.f_locals)
            return on_event

        return on_event

    def _note(self, kind: str, code: Any, values: dict[str, Any]) -> None:
        for name, value in values.items():
            key = kind, code.co_filename, code.co_firstlineno, name
            self._types[key].add(_type_of(value, self._files))

    def _note_attributes(self, target: Any) -> None:
        """Of each module, and of the project's other objects that they hold, such as configs."""
        holders = list(target.modules()) if isinstance(target, torch.nn.Module) else []
        seen = set(map(id, holders))
        for holder in holders:
            own = getattr(holder, "__dict__", {})
            values = {name: each for name, each in own.items() if name not in _MODULE_MEMBERS}
            for each in values.values():
                if id(each) not in seen and definition_of(type(each), self._files):
                    seen.add(id(each))
                    holders.append(each)
            for table in ("_parameters", "_buffers", "_modules"):
                values.update(own.get(table, {}))
            for owner in filter(
                None, (definition_of(c, self._files) for c in type(holder).__mro__)
            ):
                for name, each in values.items():
                    self._types[("attribute", *owner, name)].add(_type_of(each, self._files))


def _messages(types: Iterable[_Type]) -> list[ValueType]:
    return [each.message() for each in types]


def _type_of(value: Any, files: Container[str], depth: int = 0) -> _Type:
    def among(values: Iterable[Any]) -> frozenset[_Type]:
        return frozenset(_type_of(each, files, depth + 1) for each, _ in zip(values, limit))

    kind, limit = type(value), range(_MAX_ITEMS)
    if issubclass(kind, torch.Tensor):
        return _Type("Tensor")
    if value is None or kind in (bool, int, float, str):
        return _Type("None" if value is None else kind.__name__)
    name, definition = f"{kind.__module__}.{kind.__qualname__}", definition_of(kind, files)
    if depth < _MAX_DEPTH:
        if kind in (list, torch.Size):
            return _Type("List", (among(value),))
        if issubclass(kind, dict) and kind.__module__ in ("builtins", "collections"):
            return _Type("Dict", (among(value), among(value.values())))
        if issubclass(kind, tuple) and len(value) <= _MAX_ITEMS:
            parts, fields = tuple(among([each]) for each in value), getattr(kind, "_fields", ())
            return _Type("Tuple" if kind is tuple else name, parts, tuple(fields), definition)
    return _Type(name, definition=definition)
