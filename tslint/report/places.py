"""Spans as users know them: from the working folder, and in a notebook by cell."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tslint.project import Project, SourceError
from tslint.report.wording import printable
from tslint.spans import Position, Span


class Place(NamedTuple):
    filename: str
    # In a notebook, rows count from the start of this cell.
    cell: int | None
    start: Position
    end: Position

    @classmethod
    def of(cls, span: Span, project: Project) -> "Place":
        name = filename(span.path)
        if span.path.suffix == ".ipynb":
            try:
                source = project.source(span.path)
            except SourceError:
                return cls(name, None, span.start, span.end)
            return cls(name, *source.in_cell(span.start), source.in_cell(span.end)[1])
        return cls(name, None, span.start, span.end)

    @property
    def to_row(self) -> str:
        """As `model.py:5`, fit for a terminal."""
        cell = "" if self.cell is None else f":cell {self.cell}"
        return f"{printable(self.filename)}{cell}:{self.start.row}"

    @property
    def to_column(self) -> str:
        return f"{self.to_row}:{self.start.column}"


def workspace() -> Path:
    """GitHub wants paths from the repository's root, whichever folder a step works in."""
    return Path(os.environ.get("GITHUB_WORKSPACE") or os.getcwd())


def filename(path: Path) -> str:
    """Relative where the file lies under the working folder, else absolute."""
    return _filename(path, os.getcwd())


@lru_cache(maxsize=256)
def _filename(path: Path, folder: str) -> str:
    name = str(path.relative_to(folder) if path.is_relative_to(folder) else path)
    # GitHub Actions takes a line that starts with `::` for a command.
    return os.path.join(".", name) if name.lstrip().startswith("::") else name
