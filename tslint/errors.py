"""What goes wrong before any code is judged."""

from pathlib import Path
from typing import Literal, Self

from tslint.spans import Position, Span

SourceProblem = Literal["syntax-error", "unreadable-file", "limit-exceeded"]


class TslintError(Exception):
    """tslint cannot do its job. The message is for the user, and the exit status is 2."""


class SourceError(Exception):
    """One file cannot be read as Python. It becomes a diagnostic, and other files go on."""

    def __init__(self, message: str, span: Span, problem: SourceProblem = "syntax-error") -> None:
        super().__init__(message, span, problem)
        self.message = message
        self.span = span
        self.problem = problem

    def __str__(self) -> str:
        return self.message

    @classmethod
    def at_row(cls, message: str, path: Path, problem: SourceProblem, row: int = 1) -> Self:
        start = Position(row, 1)
        return cls(message, Span(path, start, start), problem)
