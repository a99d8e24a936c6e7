"""Turning fixes into edits of the original text, and writing the result."""

from tslint.fixes.diffs import unified_diff
from tslint.fixes.planning import Edit, Plan, edits_of, plan
from tslint.fixes.splices import Unfixable
from tslint.fixes.writing import changed_on_disk, write

__all__ = [
    "Edit",
    "Plan",
    "Unfixable",
    "changed_on_disk",
    "edits_of",
    "plan",
    "unified_diff",
    "write",
]
