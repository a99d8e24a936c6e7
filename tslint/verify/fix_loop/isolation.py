"""Checking one fix in a part of its root, for when the whole still fails."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from tslint.edits import plan
from tslint.project import Project, split_lines
from tslint.verify.fix_loop.outcome import Evidence, Refusal
from tslint.verify.fix_loop.rounds import Step
from tslint.verify.trials import Trial
from tslint.verify.verifier import Part, Verifier


def isolated(
    parts: Sequence[tuple[Part, Part]],
    texts: tuple[Mapping[Path, str], Mapping[Path, str]],
    wholes: Sequence[Trial],
    has_findings: bool,
    written: Container[tuple[Path, int]],
    verifier: Verifier,
) -> Evidence | Refusal:
    """Look for a part that fails in the first of `texts` and compiles in the second."""
    whole = max(wholes, key=lambda trial: trial.was_built, default=None)
    limit = "no root reaches it"
    is_unexplained = False
    if whole and (obstacle := whole.obstacle):
        if obstacle.stage == "build":
            limit = f"the root could not be built: {obstacle.reason}"
        elif has_findings:
            limit = "other errors remain"
        else:
            limit, is_unexplained = f"the root fails to {obstacle.stage}: {obstacle.reason}", True
            # A part may compile where the fix, among its real neighbours, does not.
            if any(place in written for place in obstacle.places[:1]):
                return Refusal("failed", limit)
    for old, new in parts:
        if verifier.part(new, texts[1], whole).compiles:
            failure = verifier.part(old, texts[0], whole).obstacle
            if failure and failure.stage != "build":
                return Evidence("isolated", limit)
    if is_unexplained:
        return Refusal("failed", limit)
    return Refusal("unchecked", f"no part of the code could show that it works, and {limit}")


def rows_written(step: Step, final: Project) -> set[tuple[Path, int]]:
    """Where the lines that a step wrote are in the final text."""
    rows = set()
    for path, text in plan([step.fix], step.before).texts.items():
        new = set(split_lines(text)) - set(step.before.source(path).lines)
        lines = enumerate(final.source(path).lines, 1)
        rows |= {(path, row) for row, line in lines if line in new}
    return rows
