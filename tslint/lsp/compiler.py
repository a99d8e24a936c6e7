"""What runs the workspace's code. Each public method answers an action that the user chose."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from click import unstyle
from lsprotocol import types
from lsprotocol.types import MessageType

from tslint.edits import Edit, edits_between
from tslint.edits.splices import with_newlines
from tslint.lsp.actions import OfferedFix
from tslint.lsp.analyses import Snapshot, View
from tslint.lsp.cursor import root_at
from tslint.lsp.editor import Editor, path_of, typed
from tslint.lsp.findings import Findings
from tslint.project import Project, Target, TslintError
from tslint.report.fix_summary import MEANINGS, fix_summary
from tslint.report.verdicts import details, result
from tslint.verify import Progress, VerifyOutcome, Worker, fix_loop, verify

_Result = TypeVar("_Result")


class Compiler:
    """Its methods raise TslintError, with a message for the user."""

    def __init__(self, editor: Editor, findings: Findings) -> None:
        self._editor = editor
        self._findings = findings
        self._thread = ThreadPoolExecutor(1, "tslint-compiler")
        # Not started ahead of time: the interpreter may itself be the workspace's.
        self._workers: dict[Path, Worker] = {}
        # One question at a time, so that cancelling one never ends the worker under another.
        self._turn = asyncio.Lock()

    async def check_fix(self, offer: OfferedFix) -> None:
        title = f'"{offer.fix.message}"'
        try:
            verdict = await self._ask(
                "Checking the fix", offer.project, lambda w, _: fix_loop.check_fix(*offer, worker=w)
            )
        except TslintError as error:
            verdict = fix_loop.Refusal("unchecked", str(error))
        match verdict:
            case fix_loop.Evidence(level, limit):
                meaning = MEANINGS[level] + (f" ({limit})" if limit else "")
                self._editor.show(MessageType.Info, f"{title} passed as {level}: {meaning}.")
            case fix_loop.Refusal("failed", reason):
                message = f"{title} FAILED its check, so undo it: {reason}"
                self._editor.show(MessageType.Error, message)
            case fix_loop.Refusal(_, reason):
                self._editor.show(MessageType.Warning, f"{title} could not be checked: {reason}")

    async def fix_all(self, uri: str, *, apply: bool) -> types.WorkspaceEdit:
        """The fixes for one file's diagnostics that pass their check."""
        snapshot, path, view = await self._open(uri)
        project = _apart(view)

        def fix(worker: Worker, progress: Progress) -> fix_loop.FixOutcome:
            return fix_loop.fix(
                project,
                [Target(path)],
                unsafe=project.settings.unsafe_fixes,
                only=lambda diagnostic: diagnostic.at.path == path,
                worker=worker,
                progress=progress,
            )

        outcome = await self._ask("Fixing", project, fix)
        if self._is_outdated(snapshot, project):
            raise TslintError("Nothing was fixed, because a file was edited during the check.")
        translator = self._editor.buffers().translator(project)
        edit = typed(translator.workspace_edit(_edits(outcome.texts, project)), types.WorkspaceEdit)
        if apply and outcome.texts:
            params = types.ApplyWorkspaceEditParams(edit, "tslint: fix all")
            answer = await self._editor.workspace_apply_edit_async(params)
            if not answer.applied:
                reason = f": {answer.failure_reason}" if answer.failure_reason else "."
                raise TslintError(f"The editor did not apply the fixes{reason}")
        summary = fix_summary(outcome, project.with_overlay(outcome.texts), written=True)
        kind = MessageType.Warning if outcome.rejected else MessageType.Info
        self._editor.show(kind, unstyle("\n".join(summary)))
        return edit

    async def verify(self, uri: str, line: int) -> None:
        snapshot, path, view = await self._open(uri)
        choice = await self._findings.analyses.consult(lambda: root_at(view, path, line + 1))
        if choice is None:
            raise TslintError("Put the cursor in a class or a function, or on a scripting call.")
        project, (name, target, keys) = _apart(view), choice

        def ask(worker: Worker, progress: Progress) -> VerifyOutcome:
            return verify(
                project,
                [target],
                only=lambda root: not keys or root.key in keys,
                worker=worker,
                progress=progress,
            )

        outcome = await self._ask(f"Verifying {name}", project, ask)
        if not outcome.verdicts:
            raise TslintError(f"`{name}` is nothing that could be scripted.")
        if not self._is_outdated(snapshot, project):
            self._findings.add_from_compiler(outcome.diagnostics)
        for verdict in outcome.verdicts:
            passed = MessageType.Info if verdict.reached_compiler else MessageType.Warning
            lines = (f"`{verdict.name}` {result(verdict)}.", *details(verdict))
            self._editor.show(MessageType.Error if verdict.failed else passed, "\n".join(lines))

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers.values():
            worker.close()

    async def _open(self, uri: str) -> tuple[Snapshot, Path, View]:
        self._findings.survey()
        snapshot, path = await self._findings.current(), path_of(uri)
        if path is None or path not in snapshot.views:
            raise TslintError(next(iter(snapshot.obstacles), f"{uri} is no open Python file."))
        return snapshot, path, snapshot.views[path]

    async def _ask(
        self, title: str, project: Project, question: Callable[[Worker, Progress], _Result]
    ) -> _Result:
        if not self._editor.is_trusted:
            raise TslintError("The compiler runs the workspace's code, so it needs your trust.")
        async with self._editor.busy(title) as progress, self._turn:
            if project.python not in self._workers:
                self._workers[project.python] = Worker(project.python)
            job = self._thread.submit(question, self._workers[project.python], progress)
            try:
                return await asyncio.wrap_future(job)
            except asyncio.CancelledError:
                self._workers.pop(project.python).close()
                raise

    def _is_outdated(self, snapshot: Snapshot, project: Project) -> bool:
        """Whether a buffer, even one that was opened or closed since, differs from what was run."""
        before, now = snapshot.buffers.texts, self._editor.buffers().texts
        saved = Project(project.settings)

        def text(path: Path, buffers: Mapping[Path, str]) -> str:
            buffer = buffers[path] if path in buffers else saved.text(path)
            return with_newlines(buffer.removeprefix("\ufeff"))

        return any(text(path, before) != text(path, now) for path in {*before, *now})


def _apart(view: View) -> Project:
    """The view's project, with nothing that the analysis thread could be using."""
    return Project(view.project.settings, view.project.overlay)


def _edits(texts: Mapping[Path, str], project: Project) -> Iterator[Edit]:
    for path, text in texts.items():
        if path.suffix == ".ipynb":
            raise TslintError(f"The fixes also change {path.name}; run `tslint fix` instead.")
        yield from edits_between(project.source(path), text)
