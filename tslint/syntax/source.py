"""The text of one file, its syntax tree, and places in both."""

from __future__ import annotations

import ast
import io
import os
import re
import stat
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, Protocol, TypeVar

from tslint.errors import SourceError
from tslint.spans import Position, Span
from tslint.syntax.parsing import parse

MAX_FILE_BYTES = 4 * 2**20
# Most of a large notebook is its outputs; its code is held to the limit above.
MAX_NOTEBOOK_BYTES = 128 * 2**20

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_DEFINED_NAME = re.compile(r"(?:async[\s\\]+)?(?:def|class)[\s\\]+([^\s\\(:\[]+)")

_Derived = TypeVar("_Derived")


class Located(Protocol):
    """A node that has a place: a statement, an expression, a parameter, a keyword, an alias."""

    @property
    def lineno(self) -> int: ...
    @property
    def col_offset(self) -> int: ...
    @property
    def end_lineno(self) -> int | None: ...
    @property
    def end_col_offset(self) -> int | None: ...


class Source:
    """Decoded text with its line ends untouched. A byte order mark is part of the encoding."""

    def __init__(self, path: Path, text: str, encoding: str = "utf-8", saved: bytes = b"") -> None:
        self.path = path
        self.text = text
        self.encoding = encoding
        # The file's bytes, if encoding its text does not give them back.
        self._saved = saved
        self.derived: dict[object, Any] = {}

    def with_text(self, text: str) -> Source:
        """The same file after an edit."""
        return Source(self.path, text, self.encoding, self._saved)

    def rewrite(self, text: str) -> None:
        """For `grafting`, which has changed the tree to match."""
        self.text = text
        self.derived.clear()
        for name in ("lines", "_line_starts"):
            vars(self).pop(name, None)

    def drop_tree(self) -> None:
        """Free the tree and all that was derived. The text is parsed again if it is asked for."""
        vars(self).pop("_parsed", None)
        self.rewrite(self.text)

    def encode(self, text: str) -> bytes:
        """What to write to the file so that it reads as `text`. Raises UnicodeError."""
        if not self._saved:
            return text.encode(self.encoding)
        from tslint.syntax.encoding import encode_like

        return encode_like(text, self._saved, self.encoding)

    def in_cell(self, position: Position) -> tuple[int | None, Position]:
        """The place as the user sees it: in a notebook, a cell (from 1) and a place in that."""
        return None, position

    def is_masked(self, row: int) -> bool:
        """Whether a line only stands for something in a notebook that is no Python."""
        return False

    @property
    def unread_parts(self) -> list[SourceError]:
        """Why some cells of a notebook are left out of the text."""
        return []

    @cached_property
    def lines(self) -> list[str]:
        """Each with its line end."""
        return split_lines(self.text)

    def line(self, row: int) -> str:
        """One line without its end; empty past the end of the file."""
        return self.lines[row - 1].rstrip("\r\n") if row <= len(self.lines) else ""

    @property
    def tree(self) -> ast.Module:
        """Raises SourceError for text that is not Python, or is nested past the limit."""
        if isinstance(self._parsed, SourceError):
            raise self._parsed.with_traceback(None)
        return self._parsed

    @property
    def is_parsed(self) -> bool:
        return "_parsed" in self.__dict__

    def span(self, node: Located) -> Span:
        start = self._position(node.lineno, node.col_offset)
        if node.end_lineno is None or node.end_col_offset is None:
            return Span(self.path, start, start)
        return Span(self.path, start, self._position(node.end_lineno, node.end_col_offset))

    def name_span(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> Span:
        found = _DEFINED_NAME.match(self.text, self.offset(self.span(node).start))
        assert found is not None
        return Span(self.path, self.position(found.start(1)), self.position(found.end(1)))

    def segment(self, place: Located | Span) -> str:
        span = place if isinstance(place, Span) else self.span(place)
        return self.text[self.offset(span.start) : self.offset(span.end)]

    def offset(self, position: Position) -> int:
        """The index into `text`."""
        if position.row > len(self._line_starts):
            return len(self.text)
        return min(self._line_starts[position.row - 1] + position.column - 1, len(self.text))

    def position(self, offset: int) -> Position:
        """The inverse of `offset`."""
        row = bisect_right(self._line_starts, offset)
        return Position(row, offset - self._line_starts[row - 1] + 1)

    @cached_property
    def _parsed(self) -> ast.Module | SourceError:
        try:
            _refuse_large(self.path, len(self.text), MAX_FILE_BYTES)
            return parse(self.path, self.lines)
        except SourceError as error:
            return error

    @cached_property
    def _line_starts(self) -> list[int]:
        starts = [0, *accumulate(map(len, self.lines))]
        return starts[:-1] if self.text and self.text[-1] not in "\r\n" else starts

    def _position(self, row: int, utf8_offset: int) -> Position:
        line = "" if self.text.isascii() or row > len(self.lines) else self.lines[row - 1]
        if line.isascii():
            return Position(row, utf8_offset + 1)
        return Position(row, len(line.encode()[:utf8_offset].decode(errors="ignore")) + 1)


def kept_with_source(derive: Callable[[Source], _Derived]) -> Callable[[Source], _Derived]:
    """A cache that ends with the source. Any other would keep the trees of old edits alive."""

    def cached(source: Source) -> _Derived:
        if derive not in source.derived:
            source.derived[derive] = derive(source)
        derived: _Derived = source.derived[derive]
        return derived

    return cached


def split_lines(text: str) -> list[str]:
    """Lines as Python counts them. `str.splitlines` also splits at form feeds and U+2028."""
    return io.StringIO(text, newline="").readlines()


def read_bytes(path: Path) -> bytes:
    limit = MAX_NOTEBOOK_BYTES if path.suffix == ".ipynb" else MAX_FILE_BYTES
    try:
        status = os.stat(path)
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(status.st_mode):
            raise SourceError.at_row("This is not a regular file", path, "unreadable-file")
        _refuse_large(path, status.st_size, limit)
        return path.read_bytes()
    except OSError as error:
        message = f"The file cannot be read: {error.strerror}"
        raise SourceError.at_row(message, path, "unreadable-file") from error


def _refuse_large(path: Path, size: int, limit: int) -> None:
    if size > limit:
        message = f"The file is larger than the limit of {limit // 2**20} MiB"
        raise SourceError.at_row(message, path, "limit-exceeded")


def decode(path: Path, contents: bytes) -> Source:
    """Decode as Python does: by the byte order mark or the coding line, else as UTF-8."""
    import tokenize

    try:
        encoding, _ = tokenize.detect_encoding((e[0] for e in _LINE.finditer(contents)).__next__)
        text = contents.decode(encoding)
        is_exact = encoding.startswith("utf-8") or text.encode(encoding, "replace") == contents
        return Source(path, text, encoding, b"" if is_exact else contents)
    except UnicodeDecodeError as error:
        row = len(error.object[: error.start + 1].splitlines())
        message = f"The file is not valid {error.encoding}; save it as UTF-8, or add a coding line"
        raise SourceError.at_row(message, path, "unreadable-file", row) from error
    except (SyntaxError, LookupError, UnicodeError) as error:
        message = f"The file cannot be decoded ({error}); save it as UTF-8"
        raise SourceError.at_row(message, path, "unreadable-file") from error
