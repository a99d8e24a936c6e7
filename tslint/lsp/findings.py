"""Keeping the editor's diagnostics up to date with its buffers."""

import asyncio
from collections.abc import Iterable
from pathlib import Path
from traceback import format_exc

from lsprotocol import types

from tslint.diagnostics import Diagnostic
from tslint.lsp.analyses import Analyses, Request, Snapshot
from tslint.lsp.editor import Editor, path_of, typed
from tslint.lsp.garbage import Collector
from tslint.report.formats.lsp import Json

# By URI: the buffer's version, and its diagnostics.
_Reports = dict[str, tuple[int | None, list[Json]]]

# A survey follows when typing has paused this long.
_PAUSE_SECONDS = 1.0


class Findings:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        # Repairs read the whole project, so they are left until actions are listed.
        self.analyses = Analyses(repairs=False)
        self._collector = Collector()
        self._version = self._survey = self._surveyed = 0
        self._task: asyncio.Task[Snapshot] | None = None
        self._pause: asyncio.TimerHandle | None = None
        self._from_compiler: list[Diagnostic] = []
        self._reports: _Reports = {}
        self._pushed: _Reports = {}
        self._told: set[str] = set()

    @property
    def are_pulled(self) -> bool:
        """Pulling is of use only if the editor can be told that another file's edit mattered."""
        wanted = ("text_document.diagnostic", "workspace.diagnostics.refresh_support")
        return all(map(self._editor.capability, wanted))

    def buffer_changed(self) -> None:
        self._from_compiler = []
        self._restart()
        self._pause = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self.survey)

    def survey(self) -> None:
        """Analyse thoroughly, since anything on disk, or the set of open files, may be new."""
        self._survey += 1
        self._restart()

    def add_from_compiler(self, diagnostics: Iterable[Diagnostic]) -> None:
        """These stand until the next edit."""
        self._from_compiler = list(diagnostics)
        self._restart()

    async def current(self) -> Snapshot:
        """The analysis of the buffers as they are when this returns."""
        while task := self._task:
            await asyncio.wait([task])
            if task is self._task:
                return task.result()
        return Snapshot(self._editor.buffers())

    async def of(self, uri: str) -> list[types.Diagnostic]:
        uris = (await self.current()).buffers.uris
        path = path_of(uri)
        _, diagnostics = self._reports.get(uris.get(path, uri) if path else uri, (None, []))
        return typed(diagnostics, list[types.Diagnostic])

    def request(self) -> Request:
        """For an analysis of the buffers as they are now."""
        version, overrides = self._version, {"python": self._editor.options.get("python")}
        self._editor.regain_folder()
        buffers = self._editor.buffers()
        return Request(buffers, overrides, self._survey, lambda: version != self._version)

    def close(self) -> None:
        self._version += 1
        self.analyses.close()

    def _restart(self) -> None:
        self._version += 1
        self._collector.busy()
        for pending in (self._task, self._pause):
            if pending:
                pending.cancel()
        self._task = asyncio.create_task(self._update(self.request()))

    async def _update(self, request: Request) -> Snapshot:
        def analyse() -> tuple[Snapshot, _Reports]:
            snapshot = self.analyses.run(request)
            return snapshot, _reports(snapshot, self._from_compiler)

        try:
            snapshot, reports = await self.analyses.consult(analyse)
        except Exception:
            snapshot, reports = Snapshot(request.buffers, tracebacks=[format_exc()]), {}
        self._tell(snapshot)
        self._publish(reports, set(request.buffers.uris.values()))
        self._collector.answered(has_surveyed=request.survey != self._surveyed)
        self._surveyed = request.survey
        return snapshot

    def _publish(self, reports: _Reports, open_uris: set[str]) -> None:
        earlier, self._reports = self._reports, reports
        pulled = open_uris if self.are_pulled else set()
        # The editor asks by itself about a buffer that was edited.
        if any(
            earlier[uri][0] == reports[uri][0] and earlier[uri] != reports[uri]
            for uri in pulled & earlier.keys() & reports.keys()
        ):
            self._editor.workspace_diagnostic_refresh(None)
        pushed = {uri: report for uri, report in reports.items() if uri not in pulled}
        cleared: _Reports = {uri: (None, []) for uri in self._pushed}
        for uri, (version, diagnostics) in (cleared | pushed).items():
            if self._pushed.get(uri) != (version, diagnostics):
                listed = typed(diagnostics, list[types.Diagnostic])
                params = types.PublishDiagnosticsParams(uri, listed, version)
                self._editor.text_document_publish_diagnostics(params)
        self._pushed = pushed

    def _tell(self, snapshot: Snapshot) -> None:
        """Say each thing when it first comes up, and not again at every keystroke."""
        for obstacle in set(snapshot.obstacles) - self._told:
            self._editor.show(types.MessageType.Error, obstacle)
        for traceback in set(snapshot.tracebacks) - self._told:
            self._editor.log_error(f"Internal error {traceback}")
        self._told = {*snapshot.obstacles, *snapshot.tracebacks}


def _reports(snapshot: Snapshot, from_compiler: list[Diagnostic]) -> _Reports:
    buffers = snapshot.buffers
    reports: _Reports = {uri: (buffers.versions[path], []) for path, uri in buffers.uris.items()}
    views = {view.project.settings.root: view for view in snapshot.views.values()}
    for project, _, analysis in views.values():
        translator = buffers.translator(project)
        known = set(map(_identity, analysis.diagnostics))
        more = (d for d in from_compiler if project.owns(d.at.path) and _identity(d) not in known)
        for diagnostic in (*analysis.diagnostics, *more):
            _, listed = reports.setdefault(translator.uri(diagnostic.at.path), (None, []))
            # A package inside a project is seen from both.
            if (translated := translator.diagnostic(diagnostic)) not in listed:
                listed.append(translated)
    return reports


def _identity(diagnostic: Diagnostic) -> tuple[Path, int, str]:
    return diagnostic.at.path, diagnostic.at.start.row, diagnostic.code
