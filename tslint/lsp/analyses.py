"""From the open buffers to their findings. All of it runs on the analysis thread."""

import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tslint.analysis import Analyser, Analysis
from tslint.lsp.editor import Buffers
from tslint.project import Project, Settings, Target, TslintError, load_settings


class Stale(Exception):
    """The buffers have changed again, so nobody wants this analysis."""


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

    def __init__(self) -> None:
        self._views: dict[Settings, View] = {}
        self._settings: dict[Path, Settings] = {}
        self._disk_version = 0
        self._is_stale: Callable[[], bool] = lambda: False

    def run(
        self,
        buffers: Buffers,
        disk_version: int,
        overrides: Mapping[str, object],
        is_stale: Callable[[], bool],
    ) -> Snapshot:
        """The disk is read again only for a new `disk_version`. Raises Stale."""
        if disk_version != self._disk_version:
            self._settings.clear()
            for settings, view in self._views.items():
                self._views[settings] = view._replace(project=view.project.refreshed(buffers.texts))
            self._disk_version = disk_version
        snapshot = Snapshot(buffers)
        projects = self._files_by_project(snapshot, overrides)
        self._views = {key: view for key, view in self._views.items() if key in projects}
        for settings, paths in projects.items():
            try:
                self._is_stale = is_stale
                view = self._views[settings] = self._analyse(settings, paths, buffers)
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
                self._is_stale = lambda: False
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

    def _analyse(self, settings: Settings, paths: list[Path], buffers: Buffers) -> View:
        if earlier := self._views.get(settings):
            project, analyser = earlier.project.with_overlay(buffers.texts), earlier.analyser
        else:
            project, analyser = Project(settings, buffers.texts), Analyser(self._stop_if_stale)
        # Kept at once, so that a stale or failed analysis still leaves what it has learnt.
        self._views[settings] = View(project, analyser, Analysis())
        # A library's file that the user only looks into is not theirs to mend.
        targets = [Target(path) for path in paths if project.owns(path)]
        return View(project, analyser, analyser.analyse(project, targets))

    def _stop_if_stale(self) -> None:
        if self._is_stale():
            raise Stale
