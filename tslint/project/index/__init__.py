"""Who in the project uses a name, in eager code too: references, subclasses, callers, writers.

Each question is first put to the files' text, so that only the few that may hold an answer are
parsed, and is answered once for each snapshot. Any of them raises `TooWidelyUsedError` rather than
parse more than `MAX_SEARCHED` characters.
"""

from tslint.project.index.attributes import (
    attribute_uses,
    attribute_uses_in,
    is_mutation,
    is_write,
    may_be_missed,
    outside_changes,
    receiver_of,
)
from tslint.project.index.callers import Caller, Callers, callers
from tslint.project.index.lookup import TooWidelyUsedError, is_spelled
from tslint.project.index.references import has_other_uses, references, subclasses
from tslint.project.index.reflection import (
    computed_uses,
    in_strings,
    mixes_classes,
    name_pattern,
    whole_pickles,
)

__all__ = [
    "Caller",
    "Callers",
    "TooWidelyUsedError",
    "attribute_uses",
    "attribute_uses_in",
    "callers",
    "computed_uses",
    "has_other_uses",
    "in_strings",
    "is_mutation",
    "is_spelled",
    "is_write",
    "may_be_missed",
    "mixes_classes",
    "name_pattern",
    "outside_changes",
    "receiver_of",
    "references",
    "subclasses",
    "whole_pickles",
]
