"""Checking one fix in a part of its root, for when the whole still fails."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tslint.edits import plan
from tslint.project import Project, split_lines
from tslint.verify.fix_loop.outcome import Evidence, Refusal
from tslint.verify.fix_loop.steps import Step
from tslint.verify.trials import Failure, Trial
from tslint.verify.verifier import Part, Verifier


class Findings(NamedTuple):
    """What the analysis has left to say about a fix's roots."""

    any: bool
    # Those that the user is shown.
    has_errors: bool


def isolated(
    parts: Sequence[tuple[Part, Part]],
    texts: tuple[Mapping[Path, str], Mapping[Path, str]],
    wholes: Sequence[Trial],
    findings: Findings,
    written: Container[tuple[Path, int]],
    verifier: Verifier,
) -> Evidence | Refusal:
    """Look for a part that fails in the first of `texts` and compiles in the second."""
    whole = max(wholes, key=lambda trial: trial.was_built, default=None)
    obstacle = whole.obstacle if whole else None
    cause = (
        _described(obstacle, verifier.project.with_overlay(texts[1]))
        if obstacle
        else "no root reaches it"
    )
    is_compiler_error = obstacle is not None and obstacle.stage != "build"
    is_unexplained = is_compiler_error and not findings.any
    # A part may compile where the fix, among its real neighbours, does not.
    if obstacle and is_unexplained and any(place in written for place in obstacle.places[:1]):
        return Refusal("failed", cause)
    for old, new in parts:
        if verifier.part(new, texts[1], whole).compiles:
            failure = verifier.part(old, texts[0], whole).obstacle
            if failure and failure.stage != "build":
                is_listed = is_compiler_error and findings.has_errors
                return Evidence("isolated", "other errors remain" if is_listed else cause)
    if is_unexplained:
        return Refusal("failed", cause)
    # The errors that remain may be in code that only this fix reaches, and then are never listed.
    return Refusal("unchecked", f"no part of the code could show that it works, and {cause}")


def _described(obstacle: Failure, project: Project) -> str:
    if obstacle.stage == "build":
        return f"the root could not be built: {obstacle.reason}"
    # A row would be one of a text that may never be written.
    lines = ((path, project.source(path).line(row).strip()) for path, row in obstacle.places[:1])
    place = "".join(f" at `{line}` in {path.name}" for path, line in lines)
    return f"the root fails to {obstacle.stage}{place}: {obstacle.reason}"


def rows_written(step: Step, final: Project) -> set[tuple[Path, int]]:
    """Where the lines that a step wrote are in the final text."""
    rows = set()
    for path, text in plan([step.fix], step.before).texts.items():
        new = set(split_lines(text)) - set(step.before.source(path).lines)
        lines = enumerate(final.source(path).lines, 1)
        rows |= {(path, row) for row, line in lines if line in new}
    return rows
