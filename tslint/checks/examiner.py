"""From a file to the diagnostics of the roots that it declares."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tslint.checks import hover
from tslint.checks.survey import Survey, Workbench
from tslint.diagnostics import Examination
from tslint.project import Project
from tslint.spans import Position, Span
from tslint.tables import tables_for


class Examiner:
    """Remembers what it has compiled, so it serves one snapshot of a project."""

    def __init__(self, project: Project) -> None:
        self._benches = [Workbench(project, table) for table in tables_for(project.target_torch)]

    def examine(
        self,
        path: Path,
        *,
        names: Sequence[str] = (),
        examples: Sequence[str] = (),
        all_modules: bool = False,
        repairs: bool = True,
    ) -> Examination:
        """Without `repairs`, which may read the whole project, most diagnostics have no fix."""
        *older, newest = (
            Survey(bench, path, repairs=repairs).run(names, examples, all_modules=all_modules)
            for bench in self._benches
        )
        # Between two tables, only what holds in both is reported.
        for other in older:
            shared = {(diagnostic.code, diagnostic.at) for diagnostic in other.diagnostics}
            kept = tuple(each for each in newest.diagnostics if (each.code, each.at) in shared)
            newest = replace(
                newest, diagnostics=kept, dependencies=newest.dependencies | other.dependencies
            )
        return newest

    def read_for(self, paths: Iterable[Path]) -> set[Path]:
        """Some files, and all that anything evaluated in them so far was read from."""
        programs = [bench.compiler.program for bench in self._benches]
        return set().union(*(each.namespace(p).dependencies() for p in paths for each in programs))

    def describe(self, path: Path, position: Position) -> tuple[Span, str] | None:
        """Markdown for the expression at a position, if `examine` has compiled it."""
        bench = self._benches[-1]
        return hover.describe(bench.patched.get(path, bench).compiler, path, position)
