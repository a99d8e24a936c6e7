"""Turning fixes into edits of the original text, and writing the result."""

from tslint.fixes.diffs import unified_diff
from tslint.fixes.linking import leaders
from tslint.fixes.planning import Edit, Plan, edits_of, paths_of, plan
from tslint.fixes.splices import Unfixable
from tslint.fixes.writing import changed_on_disk, write

__all__ = [
    "Edit",
    "Plan",
    "Unfixable",
    "changed_on_disk",
    "edits_of",
    "leaders",
    "paths_of",
    "plan",
    "unified_diff",
    "write",
]
