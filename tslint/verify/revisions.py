"""Holding the working tree to a git revision in eager mode, as a fix is held to its original."""

import os
import subprocess
from pathlib import Path

from tslint.diagnostics import Root
from tslint.project import Project, TslintError
from tslint.project.words import mentions
from tslint.verify.trials import Trial
from tslint.verify.verdicts import StageResult
from tslint.verify.verifier import Verifier


def project_at(revision: str, project: Project) -> Project:
    """With each source as the revision has it. A file that it lacks stays as it is."""
    root = project.settings.root
    asked = ["rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
    commit = _git(root, *asked, otherwise=f"git knows no revision `{revision}`").decode().strip()
    changes = ["--name-only", "-z", "--relative", "--no-renames", "--diff-filter=MD", commit]
    listed = _git(root, "diff", *changes, "--", "*.py", "*.ipynb").split(b"\0")[:-1]
    names = map(os.fsdecode, listed)
    return project.with_overlay(
        {root / name: _git(root, "cat-file", "blob", f"{commit}:./{name}") for name in names}
    )


def unchanged(trial: Trial, current: Project, old: Verifier) -> StageResult:
    """Whether a root takes the old version's checkpoint, and then behaves as that does."""
    assert trial.subject is not None
    root = trial.subject.root
    if not trial.was_built or root.kind == "class" or root.reason == "trace":
        return StageResult("skipped")
    subject = trial.chosen
    texts = {path: current.text(path) for path in old.project.overlay if path.is_file()}
    before = old.original(subject, texts)
    if not before.was_built or before.interruption:
        if _is_new(root, old.project):
            return StageResult("skipped", "it is new")
        reason = before.interruption or (before.obstacle and before.obstacle.reason)
        return StageResult("failed", f"the old version cannot be run: {reason}")
    after = old.fixed(subject, texts, exact=False)
    if change := after.change or after.interruption:
        return StageResult("failed", change)
    if not after.was_built and after.obstacle:
        return StageResult("failed", f"it cannot be built as before: {after.obstacle.reason}")
    if limit := before.report.get("inconclusive"):
        return StageResult("skipped", before.report.get("no_input") or limit)
    return StageResult("passed")


def with_new_examples(old: Project, current: Project, roots: list[Root]) -> Project:
    """An example that has been added to a file since then builds the old model too."""
    models = {root.definition.path for root in roots if root.definition}
    added = {
        root.builder.path
        for root in roots
        if root.builder and not mentions(root.builder.name, old.text(root.builder.path))
    }
    return old.with_overlay({path: current.text(path) for path in added - models})


def _is_new(root: Root, old: Project) -> bool:
    return any(
        not mentions(name.rpartition(".")[2], old.text(path))
        for path, name in filter(None, [root.definition])
    )


def _git(folder: Path, *arguments: str, otherwise: str = "git failed") -> bytes:
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise TslintError(f"`--against` needs git: {error.strerror}") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise TslintError(f"`--against`: {said.removeprefix('fatal: ') or otherwise}")
    return done.stdout
