"""Choosing the fixes that can be applied together, and the texts that they give."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from tslint.diagnostics import Fix
from tslint.edits.claims import claims
from tslint.edits.layout import Layout, layout
from tslint.edits.linking import leaders
from tslint.edits.lowering import Lowered, anchor, breaks_lines_in, lower
from tslint.edits.splices import Splice, Unfixable, in_order, overlap, spliced
from tslint.intents import Intent
from tslint.project import Project
from tslint.spans import Span
from tslint.syntax.nodes import Definition
from tslint.syntax.parsing import parse_quietly

_START = attrgetter("start")


class Edit(NamedTuple):
    at: Span
    content: str


@dataclass(frozen=True)
class Plan:
    # The new text of each file that changes.
    texts: dict[Path, str] = field(default_factory=dict)
    applied: list[Fix] = field(default_factory=list)
    # These conflict with one that is applied. A new analysis offers them again if still needed.
    deferred: list[Fix] = field(default_factory=list)
    # These cannot be applied even alone, each with the reason.
    failed: dict[Fix, str] = field(default_factory=dict)


def paths_of(fix: Fix) -> frozenset[Path]:
    return frozenset(anchor(intent).path for intent in fix.intents)


def edits_of(fix: Fix, project: Project) -> list[Edit]:
    """One fix as edits that neither overlap nor meet, in order. Raises `Unfixable`."""
    edits = []
    for file, lowered in _lower_fix(fix, project).items():
        if splices := in_order(lowered.splices):
            _require_valid(_excerpt(splices, file))
        path, position = file.source.path, file.source.position
        edits += [
            Edit(Span(path, position(start), position(end)), text)
            for start, end, text, *_ in in_order(lowered.splices + lowered.imports)
        ]
    return edits


def plan(fixes: Iterable[Fix], project: Project) -> Plan:
    """Apply each fix whole, unless it conflicts with an earlier one."""
    paths = {fix: paths_of(fix) for fix in fixes}
    leader = leaders(filter(None, paths.values()))
    linked = defaultdict(list)
    for fix in paths:
        linked[next(map(leader.get, paths[fix]), None)].append(fix)
    whole = Plan()
    for group in linked.values():
        # The trees of all the files that a large run changes would not fit in memory together.
        with project.for_a_while(frozenset().union(*map(paths.__getitem__, group))) as view:
            _Planner(view, whole).add(group)
    return whole


class _Planner:
    def __init__(self, project: Project, plan: Plan) -> None:
        self._project = project
        self._plan = plan

    def add(self, fixes: list[Fix]) -> None:
        wanted = {}
        for fix in fixes:
            try:
                wanted[fix] = {
                    file: _Taken(lowered.splices, lowered.deepened, _claims(fix, file))
                    for file, lowered in _lower_fix(fix, self._project).items()
                }
            except Unfixable as reason:
                self._plan.failed[fix] = str(reason)
        # Nearly always the result parses, so no fix is parsed alone until it does not.
        while isinstance(texts := self._texts(chosen := _compatible(wanted)), Unfixable):
            culprit = self._first_to_break(chosen)
            del wanted[culprit]
            if isinstance(alone := self._texts([culprit]), Unfixable):
                self._plan.failed[culprit] = str(alone)
            else:
                self._plan.deferred.append(culprit)
        self._plan.texts.update(texts)
        self._plan.applied.extend(chosen)
        self._plan.deferred.extend(fix for fix in wanted if fix not in chosen)

    def _first_to_break(self, fixes: Collection[Fix]) -> Fix:
        def breaks(last: int) -> bool:
            return isinstance(self._texts(islice(fixes, last + 1)), Unfixable)

        return list(fixes)[bisect_left(range(len(fixes) - 1), True, key=breaks)]

    def _texts(self, fixes: Iterable[Fix]) -> dict[Path, str] | Unfixable:
        texts = {}
        try:
            for file, group in _by_file(fixes, self._project).items():
                lowered = lower(group, file)
                text = spliced(file.text, in_order(lowered.splices + lowered.imports))
                if text != file.text:
                    _require_valid(text)
                    _require_encodable(text, file)
                    texts[file.source.path] = text
        except Unfixable as reason:
            return reason
        return texts


def _compatible(wanted: dict[Fix, dict[Layout, "_Taken"]]) -> Collection[Fix]:
    taken: dict[Layout, _Taken] = defaultdict(_Taken)
    chosen: dict[Fix, None] = {}
    for fix, by_file in wanted.items():
        if not any(taken[file].conflicts(more) for file, more in by_file.items()):
            chosen[fix] = None
            for file, more in by_file.items():
                taken[file].add(more)
    return chosen


@dataclass
class _Taken:
    """What fixes have laid claim to in one file."""

    splices: list[Splice] = field(default_factory=list)
    deepened: list[tuple[int, int]] = field(default_factory=list)
    answers: dict[Hashable, Hashable] = field(default_factory=dict)
    # Of the splices that were added, which are kept in order.
    longest: int = 0

    def conflicts(self, other: "_Taken") -> bool:
        return (
            any(self.answers.get(key, answer) != answer for key, answer in other.answers.items())
            or any(overlap(a, b) for b in other.splices for a in self._near(b))
            or self._indents_lines_of(other)
            or other._indents_lines_of(self)
        )

    def _near(self, splice: Splice) -> list[Splice]:
        first = bisect_left(self.splices, splice.start - self.longest, key=_START)
        return self.splices[first : bisect_left(self.splices, splice.end, key=_START)]

    def _indents_lines_of(self, other: "_Taken") -> bool:
        return any(
            breaks_lines_in(splice, *where) and splice not in self.splices
            for where in self.deepened
            for splice in other.splices
        )

    def add(self, other: "_Taken") -> None:
        for splice in other.splices:
            insort(self.splices, splice, key=_START)
            self.longest = max(self.longest, splice.end - splice.start)
        self.deepened += other.deepened
        self.answers |= other.answers


def _by_file(fixes: Iterable[Fix], project: Project) -> dict[Layout, list[Intent]]:
    by_path = defaultdict(list)
    for fix in fixes:
        for intent in fix.intents:
            by_path[anchor(intent).path].append(intent)
    for path in by_path:
        if reason := project.why_not_editable(path):
            raise Unfixable(reason)
    return {layout(project.source(path)): group for path, group in by_path.items()}


def _claims(fix: Fix, file: Layout) -> dict[Hashable, Hashable]:
    here = [intent for intent in fix.intents if anchor(intent).path == file.source.path]
    return dict(claim for intent in here for claim in claims(intent, file))


def _lower_fix(fix: Fix, project: Project) -> dict[Layout, Lowered]:
    lowered = {file: lower(group, file) for file, group in _by_file([fix], project).items()}
    if not any(each.splices for each in lowered.values()):
        raise Unfixable("it changes nothing")
    return lowered


def _excerpt(splices: list[Splice], file: Layout) -> str:
    """The edited code, cut down to one definition if that holds every splice: parsing costs."""
    start, end = splices[0].start, splices[-1].end
    for node in file.outline.starting_on(file.row(start))[:1]:
        for around in (node, *file.outline.ancestors(node)):
            if isinstance(around, Definition):
                first, last = file.start(around), file.line_end(file.end(around))
                if first < start and end < last:
                    code = spliced(file.text, splices, file.line_start(first), last)
                    return f"if 1:\n{code}" if around.col_offset else code
    return spliced(file.text, splices)


def _require_valid(code: str) -> None:
    try:
        parse_quietly(code)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Unfixable(f"the result would not parse: {error}") from error


def _require_encodable(text: str, file: Layout) -> None:
    try:
        file.source.encode(text)
    except UnicodeError as error:
        encoding = file.source.encoding
        raise Unfixable(f"the file's encoding, {encoding}, cannot hold the result") from error
