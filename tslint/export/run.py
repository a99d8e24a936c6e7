"""One export, as tslint's own process sees it."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tslint.export import refusals
from tslint.export.destinations import destination
from tslint.export.findings import Location, Note
from tslint.export.messages import NESTING_VARIABLE, RECORDING, Failure, Remark, Report, Request
from tslint.export.outcome import Archive, ExportOutcome
from tslint.export.process import Finished, run_worker
from tslint.project import Project, Target, TslintError, absolute
from tslint.verify import Limits, Progress, Toolchain, Worker
from tslint.verify.client import cause_of_exit
from tslint.verify.loading import load
from tslint.verify.old_targets import HELP, unmet_by_target

_HEADER = "# Written by `tslint export`."
_SCRIPTS_AS_IT_IS = "# The model scripts as it is, so no code was generated.\n"
# The worker has made the same calls, so they end.
_RUNTIME_LIMITS = Limits(seconds=3600)


@dataclass(frozen=True)
class Options:
    output: Path
    method: str = "forward"
    # A folder for the generated Python, and a file for the examples with their results.
    emit: Path | None = None
    test_data: Path | None = None

    @property
    def emitted(self) -> Path | None:
        # Named after the archive alone, it might be the model's own file.
        return self.emit and self.emit / f"{self.output.stem}_exported.py"


def export(
    project: Project, target: Target, options: Options, progress: Progress | None = None
) -> ExportOutcome:
    """Raises TslintError if the request cannot be carried out, whatever the model is like."""
    if NESTING_VARIABLE in os.environ:
        raise TslintError(
            "An export was started while its own file was imported; put it under "
            '`if __name__ == "__main__":`'
        )
    example = _example(project, target)
    _refuse_clashes(options)
    runtime = project.runtime
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="tslint-")))
        archive = stack.enter_context(destination(options.output))
        data, source = (
            stack.enter_context(destination(each)) if each else None
            for each in (options.test_data, options.emitted)
        )
        request = Request(
            file=str(example.path),
            module=project.module_name(example.path)[1],
            function=example.name or "",
            path=list(map(str, project.own_import_path(example.path))),
            method=options.method,
            archive=str(archive.draft),
            test_data=str(data.draft) if data else None,
            replaced=[str(absolute(each.path)) for each in (archive, data) if each],
        )
        finished = run_worker(project.python, request, folder, progress)
        report, failure = finished.report, _failure(finished, project)
        name = report.get("model", request["function"])
        toolchain = Toolchain(project.python, report["torch"])
        outcome = ExportOutcome(name, None, (), toolchain, output=finished.output)
        if source and "source" in report:
            source.draft.write_text(f"{_HEADER}\n{report['source'] or _SCRIPTS_AS_IT_IS}", "utf-8")
            source.commit()
            outcome = replace(outcome, emitted=absolute(source.path))
        if runtime and not failure:
            if progress:
                progress(f"Running the archive with {runtime}", 0, 1)
            with Worker(runtime, _RUNTIME_LIMITS, preload=False) as worker:
                loaded = load(worker, archive.draft, folder / RECORDING)
            outcome, failure = replace(outcome, runtime=loaded.toolchain), refusals.of(loaded)
        if not failure and (unmet := unmet_by_target(archive.draft, toolchain.torch, project)):
            failure = Failure(message=unmet, help=HELP, places=[])
        if failure:
            found = refusals.diagnostic(name, failure, report, example, project)
            return replace(outcome, diagnostics=(found,))
        for each in filter(None, (data, archive)):
            each.commit()
    written = _archive(absolute(options.output), report)
    return replace(outcome, archive=written, test_data=absolute(data.path) if data else None)


def _example(project: Project, target: Target) -> Target:
    if not os.path.exists(target.path):
        raise TslintError(f"{target.path} does not exist")
    if target.name and target.path.suffix == ".ipynb":
        raise TslintError("`export` cannot import a notebook; move the function to a .py file")
    if target.name and os.path.isfile(target.path):
        return target
    known = [each for each in project.settings.examples if each.path.is_relative_to(target.path)]
    if len(known) == 1 and not target.name:
        return _example(project, known[0])
    if len(known) > 1:
        names = ", ".join(f"{os.path.relpath(each.path)}::{each.name}" for each in known)
        raise TslintError(f"There are several examples; name the one to export: {names}")
    raise TslintError(
        "Name the function to export, as `file.py::name` or in the `examples` setting. It builds "
        "the model, loads its weights and returns `(model, args)`."
    )


def _refuse_clashes(options: Options) -> None:
    files = [each for each in (options.output, options.test_data) if each]
    if len({os.path.realpath(each) for each in files}) < len(files):
        raise TslintError("The archive and the test data need a file each")
    for path in files:
        if path.suffix in (".py", ".ipynb"):
            raise TslintError(f"{path} is a name for source code; an archive's name ends in .pt")
    emitted = options.emitted
    if emitted and emitted.is_file() and not emitted.read_bytes().startswith(_HEADER.encode()):
        raise TslintError(f"{emitted} was not written by `export`, and would be overwritten")


def _failure(finished: Finished, project: Project) -> Failure | None:
    report = finished.report
    if "error" in report:
        raise TslintError(report["error"])
    if "internal_error" in report:
        error = RuntimeError(report["internal_error"].strip().rpartition("\n")[2])
        error.add_note(report["internal_error"])
        raise error
    if "torch" not in report:
        said = finished.output.rpartition("\n")[2] or cause_of_exit(finished.status)
        raise TslintError(f"{project.python} could not start the export: {said}")
    if "checked" in report or "failure" in report:
        return report.get("failure")
    doing = report.get("doing", "Starting")
    message = f"while {doing[0].lower()}{doing[1:]}, {cause_of_exit(finished.status)}"
    return Failure(message=message, help=None, places=[])


def _archive(path: Path, report: Report) -> Archive:
    checked = report["checked"]
    return Archive(
        path=path,
        signatures=tuple(checked["signatures"]),
        fixed=_notes(report["fixed"]),
        raising=_notes(report["raising"]),
        rejected=tuple((call, error) for call, error in checked["rejected"]),
        operators=tuple(checked["operators"]),
        custom_operators=tuple(checked["custom_operators"]),
        libraries=tuple(map(Path, checked["libraries"])),
        named_devices=tuple(checked["named_devices"]),
        is_training=report["is_training"],
        calls=checked["calls"],
        sizes=checked["sizes"],
        samples=checked["samples"],
    )


def _notes(remarks: Sequence[Remark]) -> tuple[Note, ...]:
    return tuple(Note(each["text"], each["place"] and Location(*each["place"])) for each in remarks)
