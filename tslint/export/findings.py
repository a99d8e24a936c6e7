"""What specialising says about the user's code. Imports nothing, so any process can read it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A line of the user's code, or of a package's."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Note:
    """Something that the archive takes as fixed, or a line at which it raises."""

    text: str
    location: Location | None = None


class Refusal(Exception):
    """The model does something that no archive can do faithfully.

    `stack` holds the calls that lead to it, outermost first. It is empty if no line is to blame.
    """

    def __init__(self, reason: str, advice: str = "", stack: tuple[Location, ...] = ()) -> None:
        super().__init__(reason)
        self.reason = reason
        self.advice = advice
        self.stack = stack

    @property
    def location(self) -> Location | None:
        return self.stack[-1] if self.stack else None
