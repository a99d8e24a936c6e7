"""When the garbage collector runs. Left to itself, it holds up one keystroke in ten."""

import asyncio
import gc

# Walking all that the server holds takes a quarter of a second, so it waits for this long a rest.
_IDLE_SECONDS = 2.0


class Collector:
    def __init__(self) -> None:
        self._idle: asyncio.Handle | None = None
        gc.disable()

    def answered(self, *, has_surveyed: bool) -> None:
        """What a survey has parsed stays for long. What a keystroke leaves is soon dead."""
        loop = asyncio.get_running_loop()
        self._idle = loop.call_later(_IDLE_SECONDS, _collect_all)
        loop.call_soon(gc.freeze if has_surveyed else gc.collect)

    def busy(self) -> None:
        if self._idle:
            self._idle.cancel()


def _collect_all() -> None:
    gc.unfreeze()
    gc.collect()
    gc.freeze()
