"""From the open buffers to their findings, on a thread."""

import asyncio
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from tslint.driver import Analyser, Analysis
from tslint.lsp.editor import Buffers
from tslint.project import Project, Settings, Target, TslintError, load_settings

_Result = TypeVar("_Result")


class Stale(Exception):
    """The buffers have changed again, so nobody wants this analysis."""


class Request(NamedTuple):
    buffers: Buffers
    overrides: Mapping[str, object]
    # A new one has the disk read again, and the project searched for modules that use the buffers.
    # Both are too slow for each keystroke.
    survey: int
    is_stale: Callable[[], bool]


class View(NamedTuple):
    """One project as the editor has it."""

    project: Project
    analyser: Analyser
    analysis: Analysis


@dataclass(frozen=True)
class Snapshot:
    buffers: Buffers
    # For each open file that could be analysed.
    views: dict[Path, View] = field(default_factory=dict)
    # What the user must mend before there can be findings, such as an unknown setting.
    obstacles: list[str] = field(default_factory=list)
    tracebacks: list[str] = field(default_factory=list)


class Analyses:
    """Keeps what one analysis learnt for the next, for each project that has an open file."""

    def __init__(self, *, repairs: bool) -> None:
        self._repairs = repairs
        self._thread = ThreadPoolExecutor(1, "tslint-analysis")
        self._views: dict[Settings, View] = {}
        self._settings: dict[Path, Settings] = {}
        self._survey = 0
        self._running: Request | None = None

    async def consult(self, question: Callable[[], _Result]) -> _Result:
        """Call something that uses `run` or a view, both of which belong to the thread."""
        return await asyncio.wrap_future(self._thread.submit(question))

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def run(self, request: Request) -> Snapshot:
        """Raises Stale."""
        texts = request.buffers.texts
        is_survey, self._survey = request.survey != self._survey, request.survey
        if is_survey:
            self._settings.clear()
            for settings, view in self._views.items():
                self._views[settings] = view._replace(project=view.project.refreshed(texts))
        snapshot = Snapshot(request.buffers)
        projects = self._files_by_project(snapshot, request.overrides)
        self._views = {key: view for key, view in self._views.items() if key in projects}
        for settings, paths in projects.items():
            self._running = request
            try:
                view = self._analyse(settings, paths, texts, search=is_survey)
            except Stale:
                raise
            except TslintError as error:
                snapshot.obstacles.append(str(error))
            except Exception:
                snapshot.tracebacks.append(f"in {settings.root}\n{traceback.format_exc()}")
            else:
                snapshot.views.update(dict.fromkeys(paths, view))
                crashes = view.analysis.crashes
                snapshot.tracebacks.extend(f"in {at.path}\n{trace}" for at, trace in crashes)
            finally:
                self._running = None
        return snapshot

    def _files_by_project(
        self, snapshot: Snapshot, overrides: Mapping[str, object]
    ) -> dict[Settings, list[Path]]:
        projects: dict[Settings, list[Path]] = {}
        for path in snapshot.buffers.texts:
            try:
                if path.parent not in self._settings:
                    self._settings[path.parent] = load_settings(path, **overrides)
            except TslintError as error:
                snapshot.obstacles.append(str(error))
            else:
                projects.setdefault(self._settings[path.parent], []).append(path)
        return projects

    def _analyse(
        self, settings: Settings, paths: list[Path], texts: Mapping[Path, str], *, search: bool
    ) -> View:
        if earlier := self._views.get(settings):
            project, analyser = earlier.project.with_overlay(texts), earlier.analyser
        else:
            project = Project(settings, texts)
            analyser = Analyser(self._stop_if_stale, repairs=self._repairs)
        # Kept at once, so that a stale or failed analysis still leaves what it has learnt.
        self._views[settings] = View(project, analyser, Analysis())
        # A library's file that the user only looks into is not theirs to mend.
        targets = [Target(path) for path in paths if project.owns(path)]
        return View(project, analyser, analyser.analyse(project, targets, search=search))

    def _stop_if_stale(self) -> None:
        if self._running and self._running.is_stale():
            raise Stale
