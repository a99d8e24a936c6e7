"""Noting which of the project's code runs: results say nothing about the rest."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import contextmanager
from types import CodeType
from typing import TYPE_CHECKING, Any, Callable, Container, ContextManager, Iterator

if TYPE_CHECKING:
    from .messages import Coverage

# Following single instructions is slow, so a line that is run more often is not looked into again.
_MAX_VISITS = 50


@contextmanager
def tracing(on_call: Callable[..., Any]) -> Iterator[None]:
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(None)


class CoverageRecorder:
    def __init__(self, files: Container[str]) -> None:
        self._files = files
        self._visits: Counter[tuple[str, int]] = Counter()
        # With the file, since code objects of different files can be equal.
        self._instructions: dict[tuple[str, CodeType], set[int]] = {}

    def recording(self) -> ContextManager[None]:
        # Python 3.12 reports instructions only if some frame has asked for them beforehand.
        sys._getframe().f_trace_opcodes = True
        return tracing(self._on_call)

    def message(self) -> dict[str, Coverage]:
        found: dict[str, Coverage] = {}
        for path, row in self._visits:
            found.setdefault(path, {"rows": [], "pieces": []})["rows"].append(row)
        for (path, code), offsets in self._instructions.items():
            places: list[Any] = list(code.co_positions()) if offsets else []
            for place in {places[offset // 2] for offset in offsets}:
                if None not in place:
                    found[path]["pieces"].append(place)
        return found

    def _on_call(self, frame: Any, *_: object) -> Any:
        code, path = frame.f_code, frame.f_code.co_filename
        if path not in self._files:
            return None
        offsets = self._instructions.setdefault((path, code), set())
        # Before Python 3.11, an instruction has no columns.
        has_columns, visits = hasattr(code, "co_positions"), self._visits

        def on_event(frame: Any, event: str, _: object) -> Any:
            if event == "opcode":
                offsets.add(frame.f_lasti)
            elif event == "line":
                line = path, frame.f_lineno
                visits[line] += 1
                frame.f_trace_opcodes = has_columns and visits[line] <= _MAX_VISITS
            return on_event

        return on_event
