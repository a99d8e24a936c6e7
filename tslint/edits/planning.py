"""Choosing the fixes that can be applied together, and the texts that they give."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from tslint.diagnostics import Fix
from tslint.driver.machine import workers_for
from tslint.edits.layout import Layout, layout
from tslint.edits.linking import leaders
from tslint.edits.orphans import without_orphans
from tslint.edits.splices import Splice, Unfixable, differences, spliced
from tslint.intents import anchor
from tslint.project import Project, Source
from tslint.project.stars import Stars
from tslint.spans import Span

if TYPE_CHECKING:
    from tslint.edits.demands import Demand

_Demands = dict[Layout, "Demand"]
_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_MILLISECONDS_PER_FIX = 3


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
    planner = _Planner(project, project, Stars(project))
    changed = planner.splices([planner.demands(fix)]).items()
    return [edit for file, splices in changed for edit in _edits(splices, file.source)]


def edits_between(source: Source, text: str) -> list[Edit]:
    """Only what differs, so that an editor keeps its cursor, marks and folds."""
    return _edits(differences(source.text, text), source)


def plan(fixes: Iterable[Fix], project: Project) -> Plan:
    """Apply each fix whole, unless it conflicts with an earlier one."""
    paths = {fix: paths_of(fix) for fix in fixes}
    leader = leaders(filter(None, paths.values()))
    linked = defaultdict(list)
    for fix in paths:
        linked[next(map(leader.get, paths[fix]), None)].append(fix)
    groups, whole = list(linked.values()), Plan()
    work = partial(_plan_group, project, Stars(project))
    for part in on_all_cores(work, groups, len(paths)):
        whole.texts.update(part.texts)
        whole.applied.extend(part.applied)
        whole.deferred.extend(part.deferred)
        whole.failed.update(part.failed)
    return whole


def on_all_cores(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], fixes: int
) -> Iterable[_Result]:
    """Do jobs that write out so many fixes between them, in several processes if that pays."""
    if (workers := workers_for(len(jobs), _MILLISECONDS_PER_FIX * fixes)) < 2:
        return map(work, jobs)
    from tslint.driver.pool import in_parallel

    # Once, and not in each worker of each round.
    import_module("tslint.edits.demands")
    done = dict(in_parallel(work, jobs, workers))
    return [done[index] for index in range(len(jobs))]


def _plan_group(project: Project, stars: Stars, fixes: list[Fix]) -> Plan:
    # The trees of all the files that a large run changes would not fit in memory together.
    with project.for_a_while(frozenset().union(*map(paths_of, fixes))) as view:
        return _Planner(project, view, stars).plan(fixes)


class _Planner(NamedTuple):
    """Its methods import the rewriter, and with it libcst, only when there is a fix."""

    project: Project
    # Where the edited files are read.
    view: Project
    stars: Stars

    def plan(self, fixes: list[Fix]) -> Plan:
        plan, wanted = Plan(), {}
        for fix in fixes:
            try:
                wanted[fix] = self.demands(fix)
            except Unfixable as reason:
                plan.failed[fix] = str(reason)
        # Nearly always the result parses, so no fix is tried alone until it does not.
        while isinstance(texts := self._texts(chosen := _compatible(wanted)), Unfixable):
            culprit = self._first_to_break(chosen)
            if isinstance(alone := self._texts({culprit: wanted.pop(culprit)}), Unfixable):
                plan.failed[culprit] = str(alone)
            else:
                plan.deferred.append(culprit)
        plan.texts.update(texts)
        plan.applied.extend(chosen)
        plan.deferred.extend(fix for fix in wanted if fix not in chosen)
        return plan

    def demands(self, fix: Fix) -> _Demands:
        from tslint.edits.demands import Demand

        demands = {}
        for path in sorted(paths_of(fix)):
            if reason := self.project.why_not_editable(path):
                raise Unfixable(reason)
            file = layout(self.view.source(path))
            intents = [intent for intent in fix.intents if anchor(intent).path == path]
            demands[file] = Demand(intents, file, self.stars)
        if not any(demand.footprints for demand in demands.values()):
            raise Unfixable("it changes nothing")
        return demands

    def splices(self, granted: Iterable[_Demands]) -> dict[Layout, list[Splice]]:
        from tslint.edits.demands import splices_for

        by_file = defaultdict(list)
        for demands in granted:
            for file, demand in demands.items():
                by_file[file].append(demand)
        return {file: splices_for(each, file, self.stars) for file, each in by_file.items()}

    def _first_to_break(self, fixes: dict[Fix, _Demands]) -> Fix:
        def breaks(last: int) -> bool:
            return isinstance(self._texts(dict(islice(fixes.items(), last + 1))), Unfixable)

        return list(fixes)[bisect_left(range(len(fixes) - 1), True, key=breaks)]

    def _texts(self, fixes: dict[Fix, _Demands]) -> dict[Path, str] | Unfixable:
        try:
            changed = self.splices(fixes.values()).items()
            return {
                file.source.path: self._text(each, file.source) for file, each in changed if each
            }
        except Unfixable as reason:
            return reason

    def _text(self, splices: Sequence[Splice], source: Source) -> str:
        text = spliced(source.text, splices)
        try:
            source.encode(text)
        except UnicodeError as error:
            reason = f"the file's encoding, {source.encoding}, cannot hold the result"
            raise Unfixable(reason) from error
        return without_orphans(text, splices, source, self.project)


def _compatible(wanted: dict[Fix, _Demands]) -> dict[Fix, _Demands]:
    from tslint.edits.demands import Granted

    granted: defaultdict[Layout, Granted] = defaultdict(Granted)
    chosen = {}
    for fix, demands in wanted.items():
        if all(granted[file].allows(demand) for file, demand in demands.items()):
            chosen[fix] = demands
            for file, demand in demands.items():
                granted[file].add(demand)
    return chosen


def _edits(splices: Iterable[Splice], source: Source) -> list[Edit]:
    return [Edit(Span(source.path, *map(source.position, at)), text) for at, text in splices]
