"""Fixing to a fixed point, and keeping only the fixes that the real compiler bears out."""

from tslint.verify.fix_loop.outcome import (
    LEVELS,
    Applied,
    Evidence,
    FixOutcome,
    Level,
    Refusal,
    Rejected,
    RootState,
)
from tslint.verify.fix_loop.run import check_fix, fix

__all__ = [
    "LEVELS",
    "Applied",
    "Evidence",
    "FixOutcome",
    "Level",
    "Refusal",
    "Rejected",
    "RootState",
    "check_fix",
    "fix",
]
