"""Choosing the fixes that can be applied together, and the texts that they give."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tslint.diagnostics import Fix
from tslint.fixes.claims import claims
from tslint.fixes.layout import Layout, layout
from tslint.fixes.lowering import Lowered, anchor, breaks_lines_in, lower
from tslint.fixes.splices import Splice, Unfixable, in_order, overlap, spliced
from tslint.intents import Intent
from tslint.project import Project
from tslint.project.outline import Function
from tslint.project.parsing import parse_quietly
from tslint.spans import Span


class Edit(NamedTuple):
    at: Span
    content: str


@dataclass(frozen=True)
class Plan:
    # The new text of each file that changes.
    texts: dict[Path, str]
    applied: tuple[Fix, ...]
    # These conflict with one that is applied. A new analysis offers them again if still needed.
    deferred: tuple[Fix, ...]
    # These cannot be applied even alone, each with the reason.
    failed: tuple[tuple[Fix, str], ...] = ()


def edits_of(fix: Fix, project: Project) -> list[Edit]:
    """One fix as edits that neither overlap nor meet, in order. Raises `Unfixable`."""
    return [
        Edit(Span(file.source.path, file.source.position(start), file.source.position(end)), text)
        for file, lowered in _lower_fix(fix, project).items()
        for start, end, text, *_ in in_order(lowered.splices + lowered.imports)
    ]


def plan(fixes: Iterable[Fix], project: Project) -> Plan:
    """Apply each fix whole, unless it conflicts with an earlier one."""
    taken: dict[Layout, _Taken] = defaultdict(_Taken)
    applied, deferred, failed = [], [], []
    for fix in dict.fromkeys(fixes):
        try:
            wanted = {
                file: _Taken(lowered.splices, lowered.deepened, _claims(fix, file))
                for file, lowered in _lower_fix(fix, project).items()
            }
        except Unfixable as reason:
            failed.append((fix, str(reason)))
            continue
        if any(taken[file].conflicts(more) for file, more in wanted.items()):
            deferred.append(fix)
            continue
        applied.append(fix)
        for file, more in wanted.items():
            taken[file].add(more)
    while True:
        texts, clashes = _texts(applied, project)
        if not clashes:
            return Plan(texts, tuple(applied), tuple(deferred), tuple(failed))
        for path, reason in clashes.items():
            # Each was fine alone, so some clash in a way that only the joint result shows.
            here = [fix for fix in applied if any(anchor(i).path == path for i in fix.intents)]
            dropped = dict.fromkeys(here[len(here) // 2 :])
            applied = [fix for fix in applied if fix not in dropped]
            if len(here) == 1:
                failed.append((here[0], reason))
            else:
                deferred += dropped


@dataclass
class _Taken:
    """What fixes have laid claim to in one file."""

    splices: list[Splice] = field(default_factory=list)
    deepened: list[tuple[int, int]] = field(default_factory=list)
    answers: dict[Hashable, Hashable] = field(default_factory=dict)

    def conflicts(self, other: "_Taken") -> bool:
        return (
            any(self.answers.get(key, answer) != answer for key, answer in other.answers.items())
            or any(overlap(a, b) for b in other.splices for a in self.splices)
            or self._indents_lines_of(other)
            or other._indents_lines_of(self)
        )

    def _indents_lines_of(self, other: "_Taken") -> bool:
        return any(
            breaks_lines_in(splice, *where) and splice not in self.splices
            for where in self.deepened
            for splice in other.splices
        )

    def add(self, other: "_Taken") -> None:
        self.splices += other.splices
        self.deepened += other.deepened
        self.answers |= other.answers


def _by_file(fixes: Sequence[Fix], project: Project) -> dict[Layout, list[Intent]]:
    by_path = defaultdict(list)
    for fix in fixes:
        for intent in fix.intents:
            by_path[anchor(intent).path].append(intent)
    for path in by_path:
        if not project.owns(path):
            raise Unfixable(f"{path} belongs to an installed package")
    return {layout(project.source(path)): group for path, group in by_path.items()}


def _claims(fix: Fix, file: Layout) -> dict[Hashable, Hashable]:
    here = [intent for intent in fix.intents if anchor(intent).path == file.source.path]
    return dict(claim for intent in here for claim in claims(intent, file))


def _lower_fix(fix: Fix, project: Project) -> dict[Layout, Lowered]:
    lowered = {file: lower(group, file) for file, group in _by_file([fix], project).items()}
    if not any(each.splices for each in lowered.values()):
        raise Unfixable("it changes nothing")
    for file, each in lowered.items():
        if splices := in_order(each.splices):
            _require_valid(_excerpt(splices, file))
    return lowered


def _excerpt(splices: list[Splice], file: Layout) -> str:
    """The edited code, cut down to one function if that holds every splice: parsing costs."""
    start, end = splices[0].start, splices[-1].end
    for node in file.outline.starting_on(file.row(start))[:1]:
        for function in (node, *file.outline.ancestors(node)):
            if isinstance(function, Function):
                first, last = file.start(function), file.line_end(file.end(function))
                if first < start and end < last:
                    code = spliced(file.text, splices, file.line_start(first), last)
                    return f"if 1:\n{code}" if function.col_offset else code
    return spliced(file.text, splices)


def _texts(fixes: Sequence[Fix], project: Project) -> tuple[dict[Path, str], dict[Path, str]]:
    """The new text of each file that changes, and why there is none for the others."""
    texts, clashes = {}, {}
    for file, group in _by_file(fixes, project).items():
        try:
            lowered = lower(group, file)
            text = spliced(file.text, in_order(lowered.splices + lowered.imports))
            if text != file.text:
                _require_valid(text)
                _require_encodable(text, file)
                texts[file.source.path] = text
        except Unfixable as reason:
            clashes[file.source.path] = str(reason)
    return texts, clashes


def _require_valid(code: str) -> None:
    try:
        parse_quietly(code)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Unfixable(f"the result would not parse: {error}") from error


def _require_encodable(text: str, file: Layout) -> None:
    try:
        text.encode(file.source.encoding)
    except UnicodeEncodeError as error:
        raise Unfixable(f"the file's encoding, {error.encoding}, cannot hold the result") from error
