"""One diagnostic for each problem, however many files' roots reach it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from tslint.diagnostics import Diagnostic
from tslint.spans import Span


def merged(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """In the order of files and places."""
    at_place: dict[tuple[Span, str], list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        at_place.setdefault((diagnostic.at, diagnostic.code), []).append(diagnostic)
    return sorted(chain.from_iterable(map(_distinct, at_place.values())), key=reading_order)


def reading_order(diagnostic: Diagnostic) -> tuple[object, ...]:
    at = diagnostic.at
    return str(at.path), at.start, at.end, diagnostic.code, diagnostic.message


def _distinct(same_place: list[Diagnostic]) -> list[Diagnostic]:
    """A warning is worded for the configuration that would fail; an error shows that one does."""
    if len(same_place) == 1:
        return same_place
    errors = [each for each in same_place if each.severity == "error"]
    problems: dict[str, list[Diagnostic]] = {}
    for diagnostic in errors or same_place:
        problems.setdefault(diagnostic.message, []).append(diagnostic)
    if errors:
        problems[errors[0].message] += (each for each in same_place if each.severity != "error")
    return [_united(sightings) for sightings in problems.values()]


def _united(sightings: list[Diagnostic]) -> Diagnostic:
    return replace(
        sightings[0],
        related=tuple(dict.fromkeys(place for each in sightings for place in each.related)),
        roots=tuple(dict.fromkeys(root for each in sightings for root in each.roots)),
    )
