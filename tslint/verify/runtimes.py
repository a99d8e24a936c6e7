"""Loading each root's archive as it will be: without the project, and perhaps by another torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from uuid import uuid4

from tslint.diagnostics import Diagnostic
from tslint.driver.catalogue import NEWER_THAN_TARGET
from tslint.verify import old_targets
from tslint.verify.client import Worker
from tslint.verify.loading import load
from tslint.verify.trials import Subject, Trial
from tslint.verify.verifier import Verifier


@dataclass(frozen=True)
class Runtime:
    verifier: Verifier
    # Of the `runtime` setting. Without one, the tables stand in for `target-torch`.
    worker: Worker | None

    def trial(self, subject: Subject) -> Trial:
        verifier, project = self.verifier, self.verifier.project
        archive = verifier.output / f"{uuid4().hex}.pt"
        trial = verifier.alone(subject, {}, archive)
        report = trial.report.copy()
        if trial.passed("load") and (self.worker or "needs_library" not in report):
            loaded = load(self.worker or verifier.worker, archive)
            torch = loaded.toolchain.torch
            said = (
                f"the runtime's torch {torch}" if self.worker else "a process without the project"
            )
            if loaded.error:
                report["passed"] = ["script", "save"]
                report["failed"] = (
                    "load",
                    {"reason": f"{said} refuses it: {loaded.error}", "places": []},
                )
            elif self.worker:
                report["notes"] = [*report.get("notes", ()), f"{said} loads it too"]
        # A decorated helper is hardly ever saved on its own.
        if trial.passed("load") and verifier.toolchain and subject.root.reason != "decorator":
            unmet = old_targets.unmet_by_target(archive, verifier.toolchain.torch, project)
            report["unmet_by_target"] = unmet
        archive.unlink(missing_ok=True)
        return replace(trial, report=report)


@contextmanager
def runtime_for(verifier: Verifier) -> Iterator[Runtime]:
    python = verifier.project.runtime
    with Worker(python, preload=False) if python else nullcontext() as worker:
        yield Runtime(verifier, worker)


def target_findings(trials: Sequence[Trial]) -> list[Diagnostic]:
    found = []
    for trial in trials:
        if trial.subject and (unmet := trial.report.get("unmet_by_target")):
            root = trial.subject.root
            message = f"`{root.name}` scripts with the project's torch, but {unmet}"
            finding = NEWER_THAN_TARGET.diagnostic(message, root.at, old_targets.HELP)
            found.append(replace(finding, roots=(root.key,)))
    return list(dict.fromkeys(found))
