"""A real `tslint server`, driven over its standard streams."""

import asyncio
import sys

import pytest_asyncio
from lsprotocol import types
from lsprotocol.converters import get_converter
from pytest_lsp import ClientServerConfig

CONVERTER = get_converter()


class Desk:
    """The editor's side: files by name, and their buffers."""

    def __init__(self, client, folder):
        self.client = client
        self.folder = folder
        self.versions = {}
        self.applied = []

    def uri(self, name):
        return (self.folder / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def type(self, name, text):
        uri, version = self.uri(name), self.versions.get(name, 0) + 1
        self.versions[name] = version
        if version == 1:
            item = types.TextDocumentItem(uri, "python", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version, uri)
            changes = [types.TextDocumentContentChangeWholeDocument(text)]
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(document, changes)
            )

    def close(self, name):
        del self.versions[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def save(self, name, text):
        (self.folder / name).write_text(text)
        event = types.FileEvent(self.uri(name), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def pull(self, name):
        params = types.DocumentDiagnosticParams(self.document(name))
        return list((await self.client.text_document_diagnostic_async(params)).items)

    async def pushed(self, name):
        """The codes that were pushed last, once the server has caught up."""
        await self.pull(name)
        return [diagnostic.code for diagnostic in self.client.diagnostics[self.uri(name)]]

    async def actions(self, name, line, **context):
        at = types.Position(line, 0)
        params = types.CodeActionParams(
            self.document(name), types.Range(at, at), types.CodeActionContext([], **context)
        )
        return await self.client.text_document_code_action_async(params)

    async def execute(self, command):
        """Returns the message that the command ended with."""
        params = types.ExecuteCommandParams(command.command, command.arguments)
        await self.client.workspace_execute_command_async(params)
        return self.client.messages[-1]

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.05)


@pytest_asyncio.fixture
async def start_server(tmp_path):
    clients = []

    async def start(capabilities=None, options=None, command=("-m", "tslint", "server")):
        client = await ClientServerConfig([sys.executable, *command]).start()
        clients.append(client)
        # lsprotocol takes any code action that has a command for a bare command.
        client.protocol._converter.register_structure_hook(
            types.Command | types.CodeAction,
            lambda json, _: CONVERTER.structure(json, types.CodeAction),
        )
        desk = Desk(client, tmp_path)

        @client.feature(types.WORKSPACE_APPLY_EDIT)
        def apply(params):
            desk.applied.append(params.edit)
            return types.ApplyWorkspaceEditResult(True)

        @client.feature(types.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            desk.registrations = params.registrations

        able = CONVERTER.structure(capabilities or {}, types.ClientCapabilities)
        params = types.InitializeParams(able, None, root_uri=tmp_path.as_uri())
        params.initialization_options = options
        desk.capabilities = (await client.initialize_session(params)).capabilities
        return desk

    yield start
    for client in clients:
        await client.shutdown_session()
        assert client._server.returncode == 0
        await client.stop()
