"""The editor at the other end: what it has open, what it can do, and how to tell it things."""

from __future__ import annotations

import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path, uri_scheme

from tslint import __version__
from tslint.project import Project, absolute
from tslint.report.formats.lsp import Translator

_Message = TypeVar("_Message")
_CONVERTER = get_converter()


class Buffers(NamedTuple):
    """The open Python files at one moment."""

    texts: Mapping[Path, str]
    uris: Mapping[Path, str]
    versions: Mapping[Path, int | None]
    encoding: str

    def translator(self, project: Project) -> Translator:
        return Translator(project, self.encoding, self.uris)


class Editor(LanguageServer):
    def __init__(self) -> None:
        # With incremental sync, pygls would count a form feed as a line end and misplace edits.
        super().__init__("tslint", __version__, types.TextDocumentSyncKind.Full)
        # The client's `initializationOptions`.
        self.options: Mapping[str, Any] = {}

    @property
    def is_trusted(self) -> bool:
        return self.options.get("trusted") is not False

    def capability(self, name: str) -> Any:
        """By its dotted name; None where the client left out any part of it."""
        found: object = self.client_capabilities
        for part in name.split("."):
            found = getattr(found, part, None)
        return found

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
        )

    def show(self, kind: types.MessageType, message: str) -> None:
        self.window_show_message(
            types.ShowMessageParams(kind, _without_links(f"tslint: {message}"))
        )

    def log_error(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Error, message))

    def report_server_error(self, error: Exception, source: object) -> None:
        # pygls wraps what a handler raised, and keeps the lines of its traceback as data.
        lines = (getattr(error, "data", None) or {}).get("traceback", ())
        self.log_error(f"Internal error: {error}\n{''.join(lines)}")

    @asynccontextmanager
    async def busy(self, title: str) -> AsyncIterator[None]:
        if not self.capability("window.work_done_progress"):
            yield
            return
        token = str(uuid.uuid4())
        await self.work_done_progress.create_async(token)
        self.work_done_progress.begin(token, types.WorkDoneProgressBegin(_without_links(title)))
        try:
            yield
        finally:
            self.work_done_progress.end(token, types.WorkDoneProgressEnd())


def _without_links(message: str) -> str:
    """VS Code makes `[text](command:name)` in a notification into a link that runs the command."""
    return message.replace("](", "] (")


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri_scheme(uri) == "file" else None
    return absolute(path) if path else None


def typed(json: object, kind: type[_Message]) -> _Message:
    """What `Translator` gives, as the class that pygls wants."""
    return _CONVERTER.structure(json, kind)
