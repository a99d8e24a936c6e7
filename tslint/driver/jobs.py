"""The unit of work: one file, checked for the roots that it declares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tslint.diagnostics import Definition, Diagnostic, Root
from tslint.intents import anchor
from tslint.spans import Span

# Diagnostics with the same identity are one, whichever files' roots found them.
Identity = tuple[Span, str, str, str]


def identity(diagnostic: Diagnostic) -> Identity:
    return diagnostic.at, diagnostic.code, diagnostic.severity, diagnostic.message


class Job(NamedTuple):
    path: Path
    # False for a file that can declare no root, and is only parsed.
    has_roots: bool = True
    names: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    all_modules: bool = False


@dataclass(frozen=True)
class FileResult:
    """The outcome for the roots that one file declares, wherever their code lies."""

    roots: tuple[Root, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    # Every function that the compiler would reach from those roots.
    reached: frozenset[Definition] = frozenset()
    # Every file that the outcome was read from.
    dependencies: frozenset[Path] = frozenset()
    # `*_like` calls that only torch 1.4 and older reject, when that is not the target.
    partial_like_calls: frozenset[Span] = frozenset()
    # The arguments of scripting calls that could not be worked out, and so were not judged.
    unresolved: frozenset[Span] = frozenset()
    # Internal errors, each of which cost one definition: (where, traceback).
    crashes: tuple[tuple[Definition, str], ...] = ()
    # The diagnostics whose repairs were not asked for: they are hidden, or another job has them.
    unrepaired: frozenset[Identity] = frozenset()

    @cached_property
    def compiled_files(self) -> set[Path]:
        """The files of what was reached, and of all that the diagnostics point at or edit."""
        spans = [each.at for each in self.diagnostics]
        spans += (place.at for each in self.diagnostics for place in each.related)
        fixes = (fix for each in self.diagnostics for fix in each.fixes)
        spans += (anchor(intent) for fix in fixes for intent in fix.intents)
        return {span.path for span in spans} | {each.path for each in self.reached}


# Chooses the diagnostics of a job whose repairs are to be worked out.
Wanted = Callable[[Job, FileResult], Iterable[Diagnostic]]
