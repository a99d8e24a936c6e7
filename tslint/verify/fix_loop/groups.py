"""Dividing fixes into groups that cannot affect each other's roots."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from tslint.diagnostics import Root
from tslint.edits import leaders, plan
from tslint.project import Project
from tslint.verify.fix_loop.steps import Step


@dataclass(frozen=True)
class Group:
    # In the order in which they were applied.
    steps: tuple[Step, ...]
    # Every root that may run an edited file, whether or not it had a problem there.
    roots: tuple[Root, ...]

    @property
    def paths(self) -> frozenset[Path]:
        return frozenset().union(*(step.paths for step in self.steps))

    def texts_in(self, project: Project) -> dict[Path, str]:
        return {path: project.text(path) for path in sorted(self.paths)}

    def texts_after(self, count: int) -> dict[Path, str]:
        """The files with only the first `count` steps applied."""
        taken = self.steps[:count]
        before = taken[-1].before
        last_round = takewhile(lambda step: step.round is taken[-1].round, reversed(taken))
        fixes = [step.fix for step in last_round][::-1]
        return self.texts_in(before) | plan(fixes, before).texts


def groups(steps: Sequence[Step], roots: Iterable[Root], project: Project) -> list[Group]:
    roots_in: dict[Path, list[Root]] = defaultdict(list)
    by_key = {root.key: root for root in roots}
    for root in by_key.values():
        roots_in[root.at.path].append(root)

    def reaching(step: Step) -> set[Path]:
        return {by_key[key].at.path for key in step.diagnostic.roots if key in by_key}

    edited = {path for step in steps for path in step.paths}
    leader = leaders(
        [
            *((step.diagnostic.at.path, *step.paths, *reaching(step)) for step in steps),
            *((path, *project.importers(path).intersection(roots_in)) for path in edited),
        ]
    )
    members: dict[Path, tuple[list[Step], list[Root]]] = defaultdict(lambda: ([], []))
    for step in steps:
        members[leader[step.diagnostic.at.path]][0].append(step)
    for root in by_key.values():
        if root.at.path in leader:
            members[leader[root.at.path]][1].append(root)
    return [Group(tuple(steps), tuple(roots)) for steps, roots in members.values()]
