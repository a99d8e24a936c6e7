"""What a run of `fix` decided, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from tslint.diagnostics import Diagnostic, Fix
from tslint.driver import Analysis
from tslint.verify import Toolchain

# From the weakest to the strongest. Only `verify=False` gives "unverified".
Level = Literal["unverified", "isolated", "compiled", "equivalent"]
LEVELS: tuple[Level, ...] = ("unverified", "isolated", "compiled", "equivalent")
# "differs": it scripts, and then raises or disagrees with eager mode. "untried": no error is known,
# and the compiler was not asked.
RootState = Literal["scripts", "differs", "fails", "untried"]


class Evidence(NamedTuple):
    level: Level
    # Why the level is not higher.
    limit: str | None = None


class Refusal(NamedTuple):
    """Why a fix is not written: it failed its check, or no check could be made."""

    kind: Literal["failed", "unchecked"]
    reason: str


@dataclass(frozen=True)
class Applied:
    """The diagnostic's places are those of the text in which it was found."""

    diagnostic: Diagnostic
    fix: Fix
    evidence: Evidence


@dataclass(frozen=True)
class Rejected:
    diagnostic: Diagnostic
    fix: Fix
    refusal: Refusal


@dataclass(frozen=True)
class FixOutcome:
    # The new text of each changed file. Nothing is written yet.
    texts: Mapping[Path, str]
    applied: tuple[Applied, ...]
    rejected: tuple[Rejected, ...]
    # Of the new texts. It includes what the compiler still refuses and the analysis missed.
    remaining: Analysis
    # Those of the remaining diagnostics that `unsafe=True` would try to fix.
    needs_unsafe: tuple[Diagnostic, ...]
    # None if nothing had to be run.
    toolchain: Toolchain | None
    # With the new texts, by the key of each root.
    states: Mapping[str, RootState]
