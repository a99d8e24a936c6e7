"""A diagnostic's fixes as concrete edits, for whoever applies them without tslint."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple, TypeVar

from tslint.diagnostics import Diagnostic, Fix
from tslint.edits import Edit, Unfixable, edits_of, on_all_cores
from tslint.project import Project
from tslint.report import Report

_Entry = TypeVar("_Entry")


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


def file_by_file(
    report: Report, entries: Callable[[list[Diagnostic], Project], list[_Entry]]
) -> list[_Entry]:
    """A format's entries for each file. Their edits take as long to work out as the check did."""
    groups = groupby(report, lambda entry: (entry[0].at.path, entry[1]))
    files = [([each for each, _ in group], project) for (_, project), group in groups]
    fixes = sum(len(each.fixes) for each, _ in report)
    parts = on_all_cores(lambda index: entries(*files[index]), range(len(files)), fixes)
    return [entry for part in parts for entry in part]
