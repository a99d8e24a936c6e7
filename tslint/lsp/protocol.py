"""The protocol's life cycle, where pygls would leave a request without its answer."""

import asyncio
import os
from typing import Any, NamedTuple

from lsprotocol import types
from lsprotocol.types import ErrorCodes
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol, lsp_method

# How often to look whether the editor is still there, in seconds.
_PARENT_INTERVAL = 3


class _Malformed(NamedTuple):
    """A request whose parameters do not fit its method."""

    id: int | str
    method: str


class Protocol(LanguageServerProtocol):
    is_initialized = False

    @property
    def is_shut_down(self) -> bool:
        return bool(self._shutdown)

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                return _Malformed(data["id"], data["method"])
            raise

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if refusal := self._refusal(message) if method not in (None, types.EXIT) else None:
            if hasattr(message, "id"):
                self.refuse(message.id, *refusal)
            return
        if method == types.INITIALIZE:
            self.is_initialized = True
            if _is_running(parent := message.params.process_id):
                _end_with(parent)
        super().handle_message(message)

    def refuse(self, request: int | str | None, code: int, reason: str) -> None:
        self._send_data(
            {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": reason}}
        )

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(  # type: ignore[override]
        self, params: types.ExecuteCommandParams
    ) -> Any:
        """In the request's own task. pygls starts another, which a cancellation never reaches."""
        # Given none at all, pygls would not count them.
        params.arguments = params.arguments or []
        command, arguments, keywords = next(super().lsp_workspace__execute_command(params))
        return await command(*arguments, **keywords)

    def _refusal(self, message: Any) -> tuple[int, str] | None:
        if self.is_shut_down:
            return ErrorCodes.InvalidRequest, "The server has been shut down"
        if not self.is_initialized and message.method != types.INITIALIZE:
            return ErrorCodes.ServerNotInitialized, "`initialize` must come first"
        if self.is_initialized and message.method == types.INITIALIZE:
            return ErrorCodes.InvalidRequest, "The server is initialized already"
        if isinstance(message, _Malformed):
            return ErrorCodes.InvalidParams, "The parameters do not fit the method"
        return None


def _end_with(parent: int) -> None:
    if not _is_running(parent):
        # A thread is waiting for input. Workers end when their pipe closes.
        os._exit(1)
    asyncio.get_running_loop().call_later(_PARENT_INTERVAL, _end_with, parent)


def _is_running(process: int | None) -> bool:
    """False for an editor that cannot be seen from here, as from inside a container."""
    # On Windows, signal 0 is no mere question.
    if not process or process < 0 or os.name != "posix":
        return False
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
