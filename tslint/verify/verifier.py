"""The questions that are put to the worker about one project."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Literal, NamedTuple, cast

from tslint.diagnostics import Root
from tslint.project import Project
from tslint.verify.client import Worker
from tslint.verify.progress import Progress, ProgressMeter
from tslint.verify.recipes import recipes
from tslint.verify.trials import Subject, Trial
from tslint.verify.verdicts import Toolchain
from tslint.verify.worker import messages
from tslint.verify.worker.messages import Original, PartRequest, Report, Request, TrialRequest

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


class _Baseline(NamedTuple):
    trial: Trial
    record: Path


class Verifier:
    """`texts` are laid over the project's own. Each question is asked once."""

    def __init__(
        self, project: Project, worker: Worker, output: Path, progress: Progress | None
    ) -> None:
        self.project = project
        self.worker = worker
        # Jobs may write here. It lasts as long as the verifier.
        self.output = output
        self.meter = ProgressMeter(progress)
        self._baselines: dict[Subject, _Baseline] = {}
        self._locks: dict[str, Lock] = {}
        self._answers: dict[str, Report] = {}

    @property
    def toolchain(self) -> Toolchain | None:
        """None if nothing has been run."""
        return self.worker.toolchain if self._answers else None

    def subject(self, root: Root, project: Project | None = None) -> Subject:
        return Subject(root, recipes(root, project or self.project))

    def ask(self, job: str, subject: Subject | None, texts: Texts, **details: object) -> Report:
        """Have `worker/<job>.py` run, with `details` as further keys of its request."""
        request = cast(Request, {**self._request(job, subject, texts), **details})
        return self._answer(request, subject.root.name if subject else "the archive")

    def alone(self, subject: Subject, texts: Texts, archive: Path | None = None) -> Trial:
        """A trial with nothing to compare it to. Its archive may be kept, inside `output`."""
        request = self._trial_request(subject, texts)
        request["archive"] = str(archive) if archive else None
        report = self._answer(request, subject.root.name)
        if "died" in report and report.get("doing") == "eager":
            # It can still be compiled.
            again = self._answer(request | {"with_calls": False}, subject.root.name)
            report = again | {"no_calls": report["died"]}
        return Trial(subject, report)

    def original(self, subject: Subject, planned: Texts) -> Trial:
        """The trial that fixed versions are held to, with calls that suit the planned one."""
        if subject not in self._baselines:
            # Roots that share their recipes share their trials.
            record = self.output / _digest(repr((subject.recipes, subject.configuration, planned)))
            request = self._trial_request(subject, {})
            request |= {"keep": str(record), "planned": _by_name(planned)}
            trial = Trial(subject, self._answer(request, subject.root.name))
            self._baselines[subject] = _Baseline(trial, record)
        return self._baselines[subject].trial

    def fixed(self, subject: Subject, texts: Texts, *, exact: bool) -> Trial:
        """If `exact`, eager results must also keep their containers and need of gradients."""
        original, record = self._baselines[subject]
        if not original.was_built:
            return self.alone(subject, texts)
        request = self._trial_request(original.chosen, texts, original)
        request["original"] = Original(record=str(record), exact=exact, scripts=original.compiles)
        return Trial(original.chosen, self._answer(request, subject.root.name))

    def part(self, part: Part, texts: Texts, whole: Trial | None) -> Trial:
        """Instances are taken from within `whole`, where that could be built."""
        subject = whole.chosen if whole and whole.was_built else None
        module = self.project.module_name(part.path)[1]
        request = PartRequest(
            **self._request("parts", subject, texts, part.path, whole=whole),
            part=cast(messages.Part, {**part._asdict(), "path": str(part.path), "module": module}),
            # A constructor that hung or crashed would do so again.
            may_build=not (whole and not whole.was_built and "died" in whole.report),
        )
        return Trial(subject, self._answer(request, part.name))

    def _trial_request(
        self, subject: Subject, texts: Texts, whole: Trial | None = None
    ) -> TrialRequest:
        job = "tracing" if subject.root.reason == "trace" else "trials"
        request = self._request(job, subject, texts, whole=whole)
        return TrialRequest(
            **request, with_calls=True, archive=None, keep=None, planned={}, original=None
        )

    def _request(
        self,
        job: str,
        subject: Subject | None,
        texts: Texts,
        *others: Path,
        whole: Trial | None = None,
    ) -> Request:
        project = self.project
        ways = subject.recipes if subject else ()
        paths = list(dict.fromkeys([*(recipe.path for recipe in ways), *others]))
        entries = (entry for path in paths for entry in project.own_import_path(path))
        own = [path for path in paths if project.owns(path)]
        snapshot = {path: project.text(path) for path in (*project.overlay, *own)}
        return Request(
            job=job,
            root=str(project.settings.root),
            path=list(map(str, dict.fromkeys(entries))),
            folders=[str(project.settings.root), *(str(path.parent) for path in paths)],
            output=str(self.output),
            texts=_by_name(snapshot | dict(texts)),
            recipes=[recipe.message(project) for recipe in ways],
            configuration=subject.configuration if subject else 0,
            arguments=whole.arguments if whole else None,
        )

    def _answer(self, request: Request, name: str) -> Report:
        key = _digest(json.dumps(request))
        with self._locks.setdefault(key, Lock()):
            if key not in self._answers:
                self.meter.activity(name, "build")
                self._answers[key] = self.worker.ask(request, partial(self.meter.activity, name))
        return self._answers[key]


@contextmanager
def verifier_for(
    project: Project, worker: Worker | None, progress: Progress | None = None
) -> Iterator[Verifier]:
    """With the caller's worker, or else with one that lasts as long as the block."""
    with ExitStack() as stack:
        output = Path(stack.enter_context(TemporaryDirectory(prefix="tslint-")))
        worker = worker or stack.enter_context(Worker(project.python))
        yield Verifier(project, worker, output, progress)


def _by_name(texts: Texts) -> dict[str, str]:
    return {str(path): text for path, text in texts.items()}


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
