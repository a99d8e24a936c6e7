"""The questions that are put to the worker about one project."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, Literal, NamedTuple

from tslint.diagnostics import Root
from tslint.project import Project
from tslint.verify.client import Worker
from tslint.verify.process import Report
from tslint.verify.recipes import Recipe, recipes
from tslint.verify.trials import Subject, Trial
from tslint.verify.verdicts import Toolchain

Texts = Mapping[Path, str]


class Part(NamedTuple):
    """Something smaller than a root to compile."""

    path: Path
    name: str
    kind: Literal["function", "class"]
    # For a function: the source of a `def stand_in` to compile in its place.
    source: str | None = None
    # For a method: whether the project's own layers give way to ones that are sure to compile.
    stubs: bool = False
    # For a class: its attributes and layers, with none of its methods.
    bare: bool = False


@dataclass(frozen=True)
class _Baseline:
    trial: Trial
    record: Path


class Verifier:
    """`texts` are laid over the project's own. Each question is asked once."""

    def __init__(self, project: Project, worker: Worker, folder: Path) -> None:
        self.project = project
        self.worker = worker
        self._folder = folder
        self._baselines: dict[Subject, _Baseline] = {}
        self._locks: dict[str, Lock] = {}
        self._answers: dict[str, Report] = {}

    @property
    def toolchain(self) -> Toolchain | None:
        """None if nothing has been run."""
        return self.worker.toolchain if self._answers else None

    def subject(self, root: Root, project: Project | None = None) -> Subject:
        return Subject(root, recipes(root, project or self.project))

    def alone(self, subject: Subject, texts: Texts) -> Trial:
        """A trial with nothing to compare it to."""
        return self._trial(subject, texts, {})

    def original(self, subject: Subject, planned: Texts) -> Trial:
        """The trial that fixed versions are held to, with calls that suit the planned one."""
        if subject not in self._baselines:
            # Roots that share their recipes share their trials.
            name = repr((subject.recipes, subject.configuration, _by_name(planned)))
            record = self._folder / sha256(name.encode(errors="replace")).hexdigest()
            details = {"keep": str(record), "planned": _by_name(planned)}
            self._baselines[subject] = _Baseline(self._trial(subject, {}, details), record)
        return self._baselines[subject].trial

    def fixed(self, subject: Subject, texts: Texts, *, exact: bool) -> Trial:
        """If `exact`, eager results must also keep their containers and need of gradients."""
        baseline = self._baselines[subject]
        if not baseline.trial.was_built:
            return self.alone(subject, texts)
        details = {
            "earlier": str(baseline.record),
            "exact": exact,
            "scripted_before": baseline.trial.compiles,
            "arguments": baseline.trial.arguments,
            "without_calls": "no_calls" in baseline.trial.report,
        }
        return self._trial(baseline.trial.chosen, texts, details)

    def part(self, part: Part, texts: Texts, whole: Trial | None) -> Trial:
        """Instances are taken from within `whole`, where that could be built."""
        subject = whole.chosen if whole and whole.was_built else None
        module = self.project.module_name(part.path)[1]
        request = self._request("part", subject, texts, part.path) | {
            "part": {**part._asdict(), "path": str(part.path), "module": module},
            "arguments": whole.arguments if whole else None,
            # A constructor that hung or crashed would do so again.
            "may_build": not (whole and not whole.was_built and "died" in whole.report),
        }
        return Trial(subject, self._ask(request))

    def observed(self, subject: Subject) -> Iterator[tuple[Path, int, str, str]]:
        """The file and first row of each function that an example calls, a parameter, its type."""
        configuration, total = 0, 1
        while configuration < total:
            one = replace(subject, configuration=configuration)
            report = self._ask(self._request("observe", one, {}))
            for path, row, parameter, spelled in report.get("observed", ()):
                yield Path(path), row, parameter, spelled
            configuration, total = configuration + 1, report.get("configurations", 0)

    def _trial(self, subject: Subject, texts: Texts, details: Mapping[str, Any]) -> Trial:
        request = {
            "planned": {},
            "without_calls": False,
            **self._request("trial", subject, texts),
            **details,
        }
        report = self._ask(request)
        if "died" in report and report.get("doing") == "eager" and "earlier" not in request:
            # It can still be compiled.
            report = self._ask(request | {"without_calls": True}) | {"no_calls": report["died"]}
        return Trial(subject, report)

    def _request(
        self, job: str, subject: Subject | None, texts: Texts, *others: Path
    ) -> dict[str, Any]:
        project = self.project
        ways: Sequence[Recipe] = subject.recipes if subject else ()
        paths = list(dict.fromkeys([*(recipe.path for recipe in ways), *others]))
        entries = (
            entry
            for path in paths
            for entry in (project.module_name(path)[0], *project.search_path(path))
        )
        # The interpreter has its own folders on its path, behind the standard library.
        installed = [each for each in project.environment.import_path if not project.owns(each)]
        own = [path for path in paths if project.owns(path)]
        snapshot = {path: project.text(path) for path in (*project.overlay, *own)}
        return {
            "job": job,
            "root": str(project.settings.root),
            "path": [str(entry) for entry in dict.fromkeys(entries) if entry not in installed],
            "folders": [str(project.settings.root), *(str(path.parent) for path in paths)],
            "texts": _by_name(snapshot | dict(texts)),
            "recipes": [recipe.as_json(project) for recipe in ways],
            "kind": subject and subject.root.kind,
            "arguments": None,
            "configuration": subject.configuration if subject else 0,
        }

    def _ask(self, request: Mapping[str, Any]) -> Report:
        key = json.dumps(request)
        with self._locks.setdefault(key, Lock()):
            if key not in self._answers:
                self._answers[key] = self.worker.ask(request)
        return self._answers[key]


@contextmanager
def bench_for(project: Project, worker: Worker | None) -> Iterator[Verifier]:
    """With the caller's worker, or else with one that lasts as long as the block."""
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="tslint-"))
        yield Verifier(project, worker or stack.enter_context(Worker(project.python)), Path(folder))


def _by_name(texts: Texts) -> dict[str, str]:
    return {str(path): text for path, text in texts.items()}
