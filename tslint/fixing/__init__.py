"""Fixing to a fixed point, and keeping only the fixes that the real compiler bears out."""

from tslint.fixing.outcome import LEVELS, Applied, Evidence, FixOutcome, Level, Refusal, Rejected
from tslint.fixing.run import check_fix, fix

__all__ = [
    "LEVELS",
    "Applied",
    "Evidence",
    "FixOutcome",
    "Level",
    "Refusal",
    "Rejected",
    "check_fix",
    "fix",
]
