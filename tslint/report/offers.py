"""A diagnostic's fixes as concrete edits, for whoever applies them without tslint."""

from collections.abc import Iterator
from typing import NamedTuple

from tslint.diagnostics import Diagnostic, Fix
from tslint.edits import Edit, Unfixable, edits_of
from tslint.project import Project


class Offer(NamedTuple):
    fix: Fix
    edits: list[Edit]


def offers(diagnostic: Diagnostic, project: Project) -> Iterator[Offer]:
    """Those of the alternatives that can be written, the preferred one first."""
    for fix in diagnostic.fixes:
        try:
            yield Offer(fix, edits_of(fix, project))
        except Unfixable:
            continue
