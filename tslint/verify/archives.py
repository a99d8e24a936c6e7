"""The verdict on a file that exists already: what it is, and whether libtorch would load it."""

from collections.abc import Sequence
from pathlib import Path

from tslint.diagnostics import Diagnostic
from tslint.driver.catalogue import LIMIT_EXCEEDED, UNLOADABLE_ARCHIVE
from tslint.project import Project
from tslint.spans import Position, Span
from tslint.verify import old_targets
from tslint.verify.client import Worker
from tslint.verify.loading import Loaded, load
from tslint.verify.model_files import ModelFile, identify
from tslint.verify.progress import Progress
from tslint.verify.verdicts import ArchiveVerdict, VerifyOutcome


def verify_archives(
    project: Project, paths: Sequence[Path], progress: Progress | None = None
) -> VerifyOutcome:
    """Raises TorchMissing if one is a TorchScript archive, and there is no torch to load it."""
    verdicts, diagnostics = [], []
    with Worker(project.runtime or project.python, preload=False) as worker:
        for done, path in enumerate(paths):
            if progress:
                progress(f"Loading {path.name}", done, len(paths))
            file = identify(path)
            loaded = load(worker, path) if file.needs else None
            found = _finding(path, file, loaded, project)
            verdicts.append(_verdict(path, file, loaded))
            diagnostics += [found] if found else []
    return VerifyOutcome((), tuple(diagnostics), worker.toolchain, tuple(verdicts))


def _verdict(path: Path, file: ModelFile, loaded: Loaded | None) -> ArchiveVerdict:
    if not (file.needs and loaded):
        return ArchiveVerdict(path, file.kind, file.writer)
    return ArchiveVerdict(
        path,
        file.kind,
        file.writer,
        loaded_by=loaded.toolchain,
        loads=loaded.error is None,
        signatures=tuple(file.needs.methods),
        operators=tuple(file.needs.operators),
        custom_operators=loaded.custom_operators,
        weight_devices=tuple(file.needs.weight_devices),
        named_devices=tuple(file.needs.named_devices),
    )


def _finding(
    path: Path, file: ModelFile, loaded: Loaded | None, project: Project
) -> Diagnostic | None:
    at = Span(path, Position(1, 1), Position(1, 1))
    if file.is_too_large:
        return LIMIT_EXCEEDED.diagnostic(f"This file is {file.kind}", at)
    if loaded is None:
        message = f"libtorch cannot load this file: it is {file.kind}"
        return UNLOADABLE_ARCHIVE.diagnostic(message, at, file.help)
    torch = loaded.toolchain.torch
    if loaded.error:
        message = f"torch {torch} cannot load this archive: {loaded.error}"
        return UNLOADABLE_ARCHIVE.diagnostic(message, at, loaded.advice)
    if unmet := old_targets.unmet_by_target(path, torch, project):
        message = f"torch {torch} loads this archive, but {unmet}"
        return UNLOADABLE_ARCHIVE.diagnostic(message, at, old_targets.HELP)
    return None
