"""Turning fixes into edits of the original text, and writing the result."""

from tslint.edits.diffs import unified_diff
from tslint.edits.linking import leaders
from tslint.edits.planning import Edit, Plan, edits_between, edits_of, on_all_cores, paths_of, plan
from tslint.edits.splices import Unfixable
from tslint.edits.writing import changed_on_disk, write

__all__ = [
    "Edit",
    "Plan",
    "Unfixable",
    "changed_on_disk",
    "edits_between",
    "edits_of",
    "leaders",
    "on_all_cores",
    "paths_of",
    "plan",
    "unified_diff",
    "write",
]
