"""The ways in which evaluation stops early.

None is an `Exception`, so native code that runs on the model's behalf cannot swallow one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from tslint.export.findings import Location

if TYPE_CHECKING:
    from .values import Symbol


class Failure(BaseException):
    """A path cannot go on. `stack` is filled in by the innermost statement."""

    stack: tuple[Location, ...] = ()


class Unsupported(Failure):
    """The path does something that an archive cannot do faithfully."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.advice = advice or "rewrite this with tensor operations, or move it out of the model"


class Raised(Failure):
    """The model's own code raises `error`, as it would in eager mode."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(error)
        self.error = error


class Undecided(BaseException):
    """A step needs the truth of `condition`. `settle` repeats it under each answer."""

    def __init__(self, condition: Symbol) -> None:
        super().__init__()
        self.condition = condition


class Restart(BaseException):
    """An assumption about the whole model proved false, and has been withdrawn."""


class Caught(BaseException):
    """An arm of `condition` raises what a `try` catches. The `try` is repeated in each arm."""

    def __init__(self, condition: Symbol) -> None:
        super().__init__()
        self.condition = condition
