"""Listing code actions, which runs none of the workspace's code."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from tslint.diagnostics import Diagnostic, Fix
from tslint.edits import paths_of
from tslint.lsp.analyses import Analyses, Request, Stale, View
from tslint.lsp.cursor import root_at
from tslint.lsp.editor import Buffers, Editor, path_of, typed
from tslint.lsp.findings import Findings
from tslint.project import Project

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.tslint"
VERIFY = "source.verify.tslint"

CHECK_FIX_COMMAND = "tslint.checkFix"
FIX_ALL_COMMAND = "tslint.fixAll"
VERIFY_COMMAND = "tslint.verify"

# Editors ask again at each move of the cursor, so the chosen fix is one of the latest.
_REMEMBERED_FIXES = 1000


class OfferedFix(NamedTuple):
    # As it was before the edit.
    project: Project
    diagnostic: Diagnostic
    fix: Fix


class Actions:
    def __init__(self, editor: Editor, findings: Findings) -> None:
        self._editor = editor
        self._findings = findings
        # On a thread of its own, so that slow repairs never hold up diagnostics.
        self._analyses = Analyses(repairs=True)
        self._tickets = count()
        # By the argument of the command that follows the edit.
        self.offered: dict[int, OfferedFix] = {}

    async def listed(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        snapshot, path = await self._findings.current(), path_of(params.text_document.uri)
        if path is None or path not in snapshot.views:
            return []
        view, context = snapshot.views[path], params.context
        actions = []
        if _is_wanted(QUICK_FIX, context) and any(_on_lines(view, path, params.range)):
            actions = await self._repaired(path, params.range, snapshot.buffers)
        # Editors also ask for `source.fixAll` on save, and saving must not run the user's code.
        if (
            self._editor.is_trusted
            and context.trigger_kind != types.CodeActionTriggerKind.Automatic
        ):
            offered = self._with_compiler(view, path, params)
            more = await self._findings.analyses.consult(lambda: list(offered))
            actions += (action for action in more if _is_wanted(str(action.kind), context))
        return actions

    def close(self) -> None:
        self._analyses.close()

    async def _repaired(
        self, path: Path, within: types.Range, buffers: Buffers
    ) -> list[types.CodeAction]:
        def quick_fixes(request: Request) -> list[types.CodeAction]:
            view = self._analyses.run(request).views.get(path)
            return list(self._quick_fixes(view, path, within, buffers)) if view else []

        # A survey makes a request stale too, but only an edit makes its answer wrong.
        while (request := self._findings.request()).buffers == buffers:
            with suppress(Stale):
                actions = await self._analyses.consult(partial(quick_fixes, request))
                if self._editor.buffers() == buffers:
                    return actions
        return []

    def _quick_fixes(
        self, view: View, path: Path, within: types.Range, buffers: Buffers
    ) -> Iterator[types.CodeAction]:
        project = view.project
        translator = buffers.translator(project)
        for diagnostic in _on_lines(view, path, within):
            for json, fix in translator.actions(diagnostic):
                action = typed(json, types.CodeAction)
                if fix and self._editor.is_trusted:
                    # The editor may save the files that it edits before the check reads them.
                    texts = {file: project.text(file) for file in paths_of(fix)}
                    before = Project(project.settings, {**project.overlay, **texts})
                    ticket = self._remember(OfferedFix(before, diagnostic, fix))
                    action.command = _command("Check the fix", CHECK_FIX_COMMAND, ticket)
                yield action

    def _with_compiler(
        self, view: View, path: Path, params: types.CodeActionParams
    ) -> Iterator[types.CodeAction]:
        start = params.range.start
        cursor = {
            "textDocument": {"uri": params.text_document.uri},
            "position": {"line": start.line, "character": start.character},
        }
        if any(each.at.path == path for each in view.analysis.diagnostics):
            action = types.CodeAction("tslint: fix all, checked by the compiler", FIX_ALL)
            action.data = cursor
            resolved = self._editor.capability("text_document.code_action.resolve_support")
            can_resolve = resolved and "edit" in resolved.properties
            # A command runs only when it is chosen, but an editor may resolve for a mere preview.
            if self._editor.capability("workspace.apply_edit") or not can_resolve:
                action.command = _command(action.title, FIX_ALL_COMMAND, cursor)
            yield action
        if root := root_at(view, path, start.line + 1):
            title = f"tslint: verify `{root.name}` with the compiler"
            yield types.CodeAction(title, VERIFY, command=_command(title, VERIFY_COMMAND, cursor))

    def _remember(self, offer: OfferedFix) -> int:
        ticket = next(self._tickets)
        self.offered[ticket] = offer
        self.offered.pop(ticket - _REMEMBERED_FIXES, None)
        return ticket


def _command(title: str, name: str, argument: object) -> types.Command:
    return types.Command(title=title, command=name, arguments=[argument])


def _is_wanted(kind: str, context: types.CodeActionContext) -> bool:
    wanted = context.only or [""]
    return any(not only or f"{kind}.".startswith(f"{only}.") for only in wanted)


def _on_lines(view: View, path: Path, within: types.Range) -> Iterator[Diagnostic]:
    first, last = within.start.line + 1, within.end.line + 1
    for diagnostic in view.analysis.diagnostics:
        at = diagnostic.at
        if at.path == path and at.start.row <= last and first <= at.end.row:
            yield diagnostic
