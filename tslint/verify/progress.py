"""Telling a front end what is running, on which root, and how many roots are done."""

from collections.abc import Iterable
from threading import Lock

from tslint.diagnostics import Root
from tslint.driver import Progress as Progress
from tslint.verify.worker.messages import Activity

_VERBS: dict[Activity, str] = {
    "build": "Building",
    "eager": "Running",
    "script": "Scripting",
    "save": "Saving",
    "load": "Loading",
    "run": "Comparing",
}


class ProgressMeter:
    """The total is 0 until the roots are known. Calls come from any thread, one at a time."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._lock = Lock()
        self._total = 0
        self._pending: set[str] = set()

    def expect(self, roots: Iterable[Root]) -> None:
        self._pending = {root.key for root in roots}
        self._total = len(self._pending)

    def finish(self, key: str) -> None:
        """Count a root as done. Its work may be repeated, but the count never goes back."""
        self._pending.discard(key)

    def say(self, text: str) -> None:
        if self._progress:
            with self._lock:
                self._progress(text, self._total - len(self._pending), self._total)

    def activity(self, name: str, activity: Activity) -> None:
        self.say(f"{_VERBS[activity]} {name}")
