"""The editor at the other end: what it has open, what it can do, and how to tell it things."""

from __future__ import annotations

import asyncio
import os
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from json import JSONDecodeError
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path, uri_scheme

from tslint import __version__
from tslint.lsp.protocol import Protocol
from tslint.project import Project, as_on_disk
from tslint.report.formats.lsp import Translator
from tslint.verify import Progress

_Message = TypeVar("_Message")
_CONVERTER = get_converter()


class Buffers(NamedTuple):
    """The open Python files at one moment."""

    texts: Mapping[Path, str]
    uris: Mapping[Path, str]
    versions: Mapping[Path, int | None]
    encoding: str
    # Whether the editor takes edits that name the version which they were made for.
    takes_versions: bool

    def translator(self, project: Project) -> Translator:
        versions = self.versions if self.takes_versions else None
        return Translator(project, self.encoding, self.uris, versions)


class Editor(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        # With incremental sync, pygls would count a form feed as a line end and misplace edits.
        super().__init__(
            "tslint", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol
        )
        # The client's `initializationOptions`.
        self.options: Mapping[str, Any] = {}
        self._started_in = _working_folder()

    @property
    def is_trusted(self) -> bool:
        return self.options.get("trusted") is not False

    def capability(self, name: str) -> Any:
        """By its dotted name; None where the client left out any part of it."""
        found: object = self.client_capabilities
        for part in name.split("."):
            found = getattr(found, part, None)
        return found

    def regain_folder(self) -> None:
        """A branch switch may remove the working folder, or put a new one in its place."""
        for folder in (self._started_in, *self._started_in.parents):
            with suppress(OSError):
                return os.chdir(folder)
        return None

    def buffers(self) -> Buffers:
        documents = {
            path: document
            for document in self.workspace.text_documents.values()
            if (path := path_of(document.uri)) and path.suffix != ".ipynb"
            if path.suffix == ".py" or document.language_id == "python"
        }
        return Buffers(
            texts={path: document.source for path, document in documents.items()},
            uris={path: document.uri for path, document in documents.items()},
            versions={path: document.version for path, document in documents.items()},
            encoding=types.PositionEncodingKind(self.workspace.position_encoding).value,
            takes_versions=bool(self.capability("workspace.workspace_edit.document_changes")),
        )

    def show(self, kind: types.MessageType, message: str) -> None:
        self.window_show_message(
            types.ShowMessageParams(kind, _without_links(f"tslint: {message}"))
        )

    def log_error(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Error, message))

    def report_server_error(self, error: Exception, source: object) -> None:
        if isinstance(error, JSONDecodeError):
            self.protocol.refuse(None, types.ErrorCodes.ParseError, str(error))
        if isinstance(error, JSONDecodeError | JsonRpcMethodNotFound):
            return
        # pygls wraps what a handler raised, and keeps the lines of its traceback as data.
        lines = (getattr(error, "data", None) or {}).get("traceback", ())
        self.log_error(f"Internal error: {error}\n{''.join(lines)}")

    @asynccontextmanager
    async def busy(self, title: str) -> AsyncIterator[Progress]:
        """Show progress, which any thread may report. Its button cancels the current task."""
        progress, token = self.work_done_progress, str(uuid.uuid4())
        if self.capability("window.work_done_progress"):
            with suppress(JsonRpcException):
                await progress.create_async(token)
        if token not in progress.tokens:
            yield lambda doing, done, total: None
            return
        loop, task = asyncio.get_running_loop(), asyncio.current_task()

        def report(doing: str, done: int, total: int) -> None:
            if token in progress.tokens:
                share = 100 * done // total if total else 0
                progress.report(
                    token, types.WorkDoneProgressReport(message=doing, percentage=share)
                )

        def from_thread(doing: str, done: int, total: int) -> None:
            loop.call_soon_threadsafe(report, _without_links(doing), done, total)

        progress.tokens[token].add_done_callback(lambda _: task and task.cancel())
        begin = types.WorkDoneProgressBegin(_without_links(title), cancellable=True, percentage=0)
        progress.begin(token, begin)
        try:
            yield from_thread
        finally:
            progress.tokens.pop(token, None)
            progress.end(token, types.WorkDoneProgressEnd())


def _working_folder() -> Path:
    try:
        return Path.cwd()
    except OSError:
        return Path.home()


def _without_links(message: str) -> str:
    """VS Code makes `[text](command:name)` in a notification into a link that runs the command."""
    return message.replace("](", "] (")


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri_scheme(uri) == "file" else None
    return as_on_disk(path) if path else None


def typed(json: object, kind: type[_Message]) -> _Message:
    """What `Translator` gives, as the class that pygls wants."""
    return _CONVERTER.structure(json, kind)
