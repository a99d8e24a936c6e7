"""Which message of the protocol goes where."""

import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from lsprotocol import types

from tslint.lsp import actions
from tslint.lsp.compiler import Compiler
from tslint.lsp.editor import Editor, path_of, typed
from tslint.lsp.findings import Findings
from tslint.project import TslintError
from tslint.report.wording import printable

_WATCHED = ("**/*.py", "**/*.ipynb", "**/pyproject.toml", "**/.gitignore")


def serve() -> int:
    """Returns the exit status that the protocol asks for: 0 only after a `shutdown`."""
    # pygls could not unwind before its next message. Workers end when their pipe closes.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    editor = Editor()
    with (
        closing(Findings(editor)) as findings,
        closing(actions.Actions(editor, findings)) as offers,
        closing(Compiler(editor, findings)) as compiler,
    ):
        _route_diagnostics(editor, findings)
        _route_changes(editor, findings)
        _route_hover(editor, findings)
        _route_actions(editor, offers, compiler)
        editor.start_io()
    return 0 if editor.protocol.is_shut_down else 1


def _route_diagnostics(editor: Editor, findings: Findings) -> None:
    async def pull(
        params: types.DocumentDiagnosticParams,
    ) -> types.RelatedFullDocumentDiagnosticReport:
        return types.RelatedFullDocumentDiagnosticReport(
            await findings.of(params.text_document.uri)
        )

    def is_pull_advertised() -> bool:
        # An editor that pulls while we must push would show everything twice.
        return findings.are_pulled or not editor.capability("text_document.diagnostic")

    @editor.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        if isinstance(params.initialization_options, dict):
            editor.options = params.initialization_options
        if is_pull_advertised():
            options = types.DiagnosticOptions(
                identifier="tslint", inter_file_dependencies=True, workspace_diagnostics=False
            )
            editor.feature(types.TEXT_DOCUMENT_DIAGNOSTIC, options)(pull)

    @editor.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        if not is_pull_advertised():
            editor.feature(types.TEXT_DOCUMENT_DIAGNOSTIC)(pull)
        if editor.capability("workspace.did_change_watched_files.dynamic_registration"):
            method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
            watchers = {"watchers": [{"globPattern": pattern} for pattern in _WATCHED]}
            registration = types.Registration("tslint-files", method, watchers)
            editor.client_register_capability(types.RegistrationParams([registration]))


def _route_changes(editor: Editor, findings: Findings) -> None:
    @editor.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def buffer_changed(params: Any) -> None:
        findings.buffer_changed()

    @editor.feature(types.TEXT_DOCUMENT_DID_OPEN)
    @editor.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    @editor.feature(types.TEXT_DOCUMENT_DID_SAVE)
    @editor.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    @editor.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def disk_changed(params: Any) -> None:
        findings.survey()


def _route_hover(editor: Editor, findings: Findings) -> None:
    @editor.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        snapshot, path = await findings.current(), path_of(params.text_document.uri)
        if path is None or path not in snapshot.views:
            return None
        project, analyser, _ = snapshot.views[path]
        translator = snapshot.buffers.translator(project)

        def describe() -> types.Hover | None:
            position = translator.position_at(path, params.position.line, params.position.character)
            if not (found := analyser.describe(project, path, position)):
                return None
            # Markdown would lose the underscores of `__init__`, and could make a link of a string.
            contents = types.MarkupContent(types.MarkupKind.PlainText, f"TorchScript: {found[1]}")
            formats = editor.capability("text_document.hover.content_format")
            if formats and contents.kind not in formats:
                contents = types.MarkupContent(formats[0], f"    {printable(contents.value)}")
            return types.Hover(contents, typed(translator.range(found[0]), types.Range))

        return await findings.analyses.consult(describe)


def _route_actions(editor: Editor, offers: actions.Actions, compiler: Compiler) -> None:
    kinds = [actions.QUICK_FIX, actions.FIX_ALL, actions.VERIFY]

    @contextmanager
    def errors_shown() -> Iterator[None]:
        try:
            yield
        except TslintError as error:
            editor.show(types.MessageType.Error, str(error))

    @editor.feature(
        types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(kinds, resolve_provider=True)
    )
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        return await offers.listed(params)

    @editor.feature(types.CODE_ACTION_RESOLVE)
    async def resolve(action: types.CodeAction) -> types.CodeAction:
        if action.kind == actions.FIX_ALL and action.data and not action.command:
            cursor = typed(action.data, types.TextDocumentPositionParams)
            with errors_shown():
                action.edit = await compiler.fix_all(cursor.text_document.uri, apply=False)
        return action

    @editor.command(actions.CHECK_FIX_COMMAND)
    async def check_fix(ticket: int) -> None:
        if offer := offers.offered.get(ticket):
            await compiler.check_fix(offer)
        else:
            editor.show(types.MessageType.Warning, "The fix was listed too long ago to be checked.")

    @editor.command(actions.FIX_ALL_COMMAND)
    async def fix_all(cursor: types.TextDocumentPositionParams) -> None:
        with errors_shown():
            await compiler.fix_all(cursor.text_document.uri, apply=True)

    @editor.command(actions.VERIFY_COMMAND)
    async def verify(cursor: types.TextDocumentPositionParams) -> None:
        with errors_shown():
            await compiler.verify(cursor.text_document.uri, cursor.position.line)
