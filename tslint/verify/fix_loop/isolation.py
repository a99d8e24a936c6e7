"""Checking one fix in a part of its root, for when the whole still fails."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from threading import Lock

from tslint.diagnostics import Diagnostic
from tslint.edits import plan
from tslint.project import Project, split_lines
from tslint.verify.fix_loop.choices import identity
from tslint.verify.fix_loop.groups import Group
from tslint.verify.fix_loop.outcome import Evidence, Refusal
from tslint.verify.fix_loop.parts import parts_for
from tslint.verify.fix_loop.steps import Step
from tslint.verify.trials import Failure, Trial
from tslint.verify.verifier import Part, Texts, Verifier


class Isolator:
    """It remembers what it has shown, since a refusal has other fixes made and judged again."""

    def __init__(self, verifier: Verifier) -> None:
        self.verifier = verifier
        self._shown: set[Hashable] = set()
        # Judging runs in threads, and a source indexes itself as it is read.
        self._reading = Lock()

    def judge(
        self,
        step: Step,
        group: Group,
        final: Project,
        wholes: Sequence[Trial],
        remaining: Sequence[Diagnostic],
        has_listed_errors: bool,
    ) -> Evidence | Refusal:
        """`wholes` are the trials of the step's roots in `final`, where `remaining` is found."""
        whole = max(wholes, key=lambda trial: trial.was_built, default=None)
        obstacle = whole.obstacle if whole else None
        cause = _described(obstacle, final) if obstacle else "no root reaches it"
        is_compiler_error = obstacle is not None and obstacle.stage != "build"
        is_unexplained = is_compiler_error and not remaining
        with self._reading:
            written = _rows_written(step, final) if is_unexplained else set()
            parts = parts_for(step, final, remaining)
        # A part may compile where the fix, among its real neighbours, does not.
        if obstacle and written.intersection(obstacle.places[:1]):
            return Refusal("failed", cause)
        key = identity(step.diagnostic, step.fix, step.before)
        texts = group.texts_in(step.before), group.texts_in(final)
        if key in self._shown or any(self._mends(*pair, *texts, whole) for pair in parts):
            self._shown.add(key)
            is_listed = is_compiler_error and has_listed_errors
            return Evidence("isolated", "other errors remain" if is_listed else cause)
        if is_unexplained:
            return Refusal("failed", cause)
        # The errors that remain may be in code that only this fix reaches, and so never be listed.
        return Refusal("unchecked", f"no part of the code could show that it works, and {cause}")

    def _mends(
        self, old: Part, new: Part, before: Texts, after: Texts, whole: Trial | None
    ) -> bool:
        if not self.verifier.part(new, after, whole).compiles:
            return False
        # All the fixes in one function can share an attempt on the original, if that has it.
        for texts in (before,) if old.source else ({}, before):
            failure = self.verifier.part(old, texts, whole).obstacle
            if failure is None or failure.stage != "build":
                return failure is not None
        return False


def _described(obstacle: Failure, project: Project) -> str:
    if obstacle.stage == "build":
        return f"the root could not be built: {obstacle.reason}"
    # A row would be one of a text that may never be written.
    lines = ((path, project.source(path).line(row).strip()) for path, row in obstacle.places[:1])
    place = "".join(f" at `{line}` in {path.name}" for path, line in lines)
    return f"the root fails to {obstacle.stage}{place}: {obstacle.reason}"


def _rows_written(step: Step, final: Project) -> set[tuple[Path, int]]:
    """Where the lines that a step wrote are in the final text."""
    rows = set()
    for path, text in plan([step.fix], step.before).texts.items():
        new = set(split_lines(text)) - set(step.before.source(path).lines)
        lines = enumerate(final.source(path).lines, 1)
        rows |= {(path, row) for row, line in lines if line in new}
    return rows
