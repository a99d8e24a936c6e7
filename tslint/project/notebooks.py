"""A Jupyter notebook as one Python text, and the way back.

The text is the code cells, with a comment line between them by which it is taken apart again. So
it can be edited like any other.
"""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tslint.errors import SourceError
from tslint.project.cells import MASK, Masked, masked
from tslint.spans import Position
from tslint.syntax.parsing import parse
from tslint.syntax.source import Source, split_lines

_SEPARATOR = "# \N{SYMBOL FOR RECORD SEPARATOR} next cell"
_JSON_GAP = re.compile(r"[\s,:]*")


class Cell(NamedTuple):
    # Among all the notebook's cells, from 1.
    number: int
    code: Masked
    # Where its "source" value lies in the notebook's JSON.
    start: int
    end: int


class Notebook(Source):
    def __init__(
        self, path: Path, text: str, encoding: str, document: str, cells: tuple[Cell, ...]
    ) -> None:
        super().__init__(path, text, encoding)
        self._document = document
        self._cells = cells

    def with_text(self, text: str) -> Notebook:
        return Notebook(self.path, text, self.encoding, self._document, self._cells)

    def encode(self, text: str) -> bytes:
        """The notebook with only the "source" values of changed cells written anew."""
        document = self._document
        codes = re.split(rf"(?m)^{_SEPARATOR}\r?\n", text) if self._cells else []
        for cell, edited in reversed(list(zip(self._cells, codes, strict=True))):
            if (code := edited.removesuffix("\n")) != "".join(cell.code.lines):
                value = _as_json(cell.code.unmasked(code), like=document[cell.start : cell.end])
                document = document[: cell.start] + value + document[cell.end :]
        return document.encode(self.encoding)

    def in_cell(self, position: Position) -> tuple[int | None, Position]:
        if not self._cells:
            return None, position
        index = min(bisect_right(self._first_rows, position.row), len(self._cells)) - 1
        row = position.row - self._first_rows[index] + 1
        number, code, *_ = self._cells[index]
        return number, Position(row, position.column + len(code.prefix(row)))

    def is_masked(self, row: int) -> bool:
        return MASK in self.line(row)

    @property
    def unread_parts(self) -> list[SourceError]:
        errors = []
        for cell, first in zip(self._cells, self._first_rows, strict=False):
            try:
                if cell.code.rejected:
                    parse(self.path, ["\n"] * (first - 1) + cell.code.rejected)
            except SourceError as error:
                errors.append(error)
        return errors

    @cached_property
    def _first_rows(self) -> list[int]:
        rows = enumerate(self.lines, 1)
        return [1, *(row + 1 for row, line in rows if line.rstrip() == _SEPARATOR)]


def decode_notebook(path: Path, contents: bytes) -> Notebook:
    encoding = json.detect_encoding(contents)
    try:
        document = contents.decode(encoding)
        cells = tuple(_python_cells(document))
    except (ValueError, RecursionError) as error:
        message = f"This is not a Jupyter notebook: {error}"
        raise SourceError.at_row(message, path, "unreadable-file") from error
    text = f"{_SEPARATOR}\n".join("".join(cell.code.lines) + "\n" for cell in cells)
    return Notebook(path, text, encoding, document, cells)


def _python_cells(document: str) -> Iterator[Cell]:
    match json.loads(document):
        case {"metadata": {"kernelspec": {"language": str(language)}}} if (
            not language.lower().startswith("python")
        ):
            return
        case {"cells": list(cells)}:
            places = _members(document, dict(_members(document, 0))["cells"][0])
        case _:
            raise ValueError("it has no list of cells")
    for number, (cell, (_, (start, _))) in enumerate(zip(cells, places, strict=True), 1):
        match cell:
            case {"cell_type": "code", "source": str() | list() as source}:
                if not all(isinstance(line, str) for line in source):
                    raise ValueError(f"cell {number} holds something other than text")
                place = dict(_members(document, start))["source"]
                yield Cell(number, masked("".join(source)), *place)


def _members(document: str, start: int) -> Iterator[tuple[object, tuple[int, int]]]:
    """The key (None in an array) and place of each value in the JSON container at `start`."""
    decoder = json.JSONDecoder()

    def after_gap(index: int) -> int:
        gap = _JSON_GAP.match(document, index)
        return gap.end() if gap else index

    start = after_gap(start)
    index = after_gap(start + 1)
    while document[index] not in "]}":
        key = None
        if document[start] == "{":
            key, end = decoder.raw_decode(document, index)
            index = after_gap(end)
        _, end = decoder.raw_decode(document, index)
        yield key, (index, end)
        index = after_gap(end)


def _as_json(code: str, like: str) -> str:
    """`code` in the layout of the value that it replaces, unchanged lines spelled as before."""
    if not like.startswith("["):
        return json.dumps(code, ensure_ascii=like.isascii())
    places = [place for _, place in _members(like, 0)] or [(1, len(like) - 1)]
    spelled = {json.loads(like[a:b]): like[a:b] for a, b in places if like[a:b].strip()}
    opening, closing = like[: places[0][0]], like[places[-1][1] :]
    comma = like[places[0][1] : places[1][0]] if len(places) > 1 else f",{opening[1:]}"
    lines = (
        spelled.get(line) or json.dumps(line, ensure_ascii=like.isascii())
        for line in split_lines(code)
    )
    return opening + comma.join(lines) + closing
