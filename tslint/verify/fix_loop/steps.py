"""A fix that has been applied, and the round that it was part of."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tslint.diagnostics import Diagnostic, Fix
from tslint.edits import paths_of
from tslint.project import Project


@dataclass(eq=False)
class Round:
    """The fixes that came from one analysis. It holds texts, and no trees until it is asked."""

    # What the steps' places refer to.
    before: Project
    # The new text of each file that it changed.
    texts: dict[Path, str]
    # In those files: what was found before it and not fixed, and what only afterwards.
    old_findings: list[Diagnostic] = field(default_factory=list)
    new_findings: list[Diagnostic] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Step:
    diagnostic: Diagnostic
    fix: Fix
    round: Round

    @property
    def before(self) -> Project:
        return self.round.before

    @cached_property
    def paths(self) -> frozenset[Path]:
        return paths_of(self.fix)
