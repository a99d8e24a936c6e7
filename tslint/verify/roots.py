"""The real compiler's verdict on each root."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tslint.diagnostics import Diagnostic, Related, Root
from tslint.driver import COMPILER_ERROR, Analyser
from tslint.driver.catalogue import SOURCE_RULES
from tslint.project import Project, Target
from tslint.spans import Position, Span
from tslint.verify.client import Worker
from tslint.verify.progress import Progress
from tslint.verify.recipes import Recipe, shipping_recipes
from tslint.verify.revisions import project_at, unchanged, with_new_examples
from tslint.verify.runtimes import Runtime, runtime_for, target_findings
from tslint.verify.traces import trace_roots
from tslint.verify.trials import Failure, Subject, Trial, in_each_configuration
from tslint.verify.verdicts import Verdict, VerifyOutcome
from tslint.verify.verifier import verifier_for

_HEADLINES = {
    "build": "could not be built, so it was not verified",
    "script": "does not script",
    "save": "cannot be saved",
    "load": "cannot be loaded",
    "run": "raises when scripted",
    "agrees": "differs from eager mode when scripted",
}
_TRACE_HEADLINES = _HEADLINES | {
    "script": "cannot be traced",
    "run": "raises when traced",
    "agrees": "differs from eager mode when traced",
}
_INSTEAD_OF_TRACING = "`torch.jit.script` and `tslint export` keep sizes and branches"
_GIVE_AN_EXAMPLE = "Name a function that builds it in the `examples` setting"


def verify(
    project: Project,
    targets: Sequence[Target],
    *,
    against: str | None = None,
    only: Callable[[Root], bool] | None = None,
    worker: Worker | None = None,
    progress: Progress | None = None,
) -> VerifyOutcome:
    """`against` is a git revision. Raises TorchMissing if there is a root and no torch."""
    old = project_at(against, project) if against is not None else None
    if progress:
        progress("Looking for roots", 0, 0)
    analyser = Analyser()
    analysis = analyser.analyse(project, targets)
    # A file that cannot be read may hold roots, so it must not pass in silence.
    codes = {rule.code for rule in SOURCE_RULES}
    unread = [each for each in analysis.diagnostics if each.code in codes]
    unknown = sorted(analysis.unresolved - {root.at for root in analysis.roots})
    whole_files = set(analysis.files) - {each.path for each in targets if each.name}
    traces = trace_roots(whole_files, project)
    # A project that traces has said what it ships, which is not every module.
    scripted = () if traces and analysis.implied_all_modules else analysis.roots
    roots = list(filter(only, (*scripted, *(_whatever_is(at, project) for at in unknown), *traces)))
    if not roots:
        return VerifyOutcome((), tuple(unread), None)
    with verifier_for(project, worker, progress) as verifier, runtime_for(verifier) as runtime:
        # The roots of one loop or list of examples are the configurations of one recipe.
        distinct = {each.recipes[:1] or each: each for each in map(verifier.subject, roots)}
        subjects = [(s, list(shipping_recipes(s.root, project))) for s in distinct.values()]
        verifier.meter.expect(each.root for each in distinct.values())
        found = verifier.worker.each(lambda each: _trials(runtime, *each), subjects)
        trials = [trial for each in found for trial in each if not trial.is_base_class]
        verdicts = [trial.verdict() for trial in trials]
        if old:
            old = with_new_examples(old, project, roots)
            with verifier_for(old, verifier.worker) as earlier:
                earlier.meter = verifier.meter
                results = verifier.worker.each(lambda t: unchanged(t, project, earlier), trials)
            verdicts = [
                replace(v, unchanged=each) for v, each in zip(verdicts, results, strict=True)
            ]
    failures = [
        *merged_failures(trials, project),
        *target_findings(trials),
        *_changes(verdicts, against),
    ]
    diagnostics = (*unread, *analyser.shown(project, failures, is_asked_for=True))
    return VerifyOutcome(tuple(verdicts), diagnostics, verifier.toolchain)


def merged_failures(trials: Sequence[Trial], project: Project) -> list[Diagnostic]:
    """One diagnostic for each place and reason, however many roots fail there."""
    found: dict[tuple[Span, str], Diagnostic] = {}
    for trial in trials:
        if trial.subject and (failure := trial.failure):
            new = _diagnostic(trial.subject.root, failure, project, trial)
            old = found.setdefault((new.at, failure.reason), new)
            roots = tuple(dict.fromkeys(old.roots + new.roots))
            found[new.at, failure.reason] = replace(old, roots=roots)
    return sorted(found.values(), key=lambda each: each.at)


def _changes(verdicts: Sequence[Verdict], revision: str | None) -> Iterator[Diagnostic]:
    for verdict in verdicts:
        if verdict.unchanged and verdict.unchanged.status == "failed":
            root, reason = verdict.root, verdict.unchanged.reason
            message = f"`{verdict.name}` does not match `{revision}`: {reason}"
            yield replace(COMPILER_ERROR.diagnostic(message, root.at), roots=(root.key,))


def _whatever_is(scripted: Span, project: Project) -> Root:
    """The analysis cannot tell what a call scripts, but running the code can."""
    name = " ".join(project.source(scripted.path).segment(scripted).split())
    key = f"{scripted.path}::{name}@{scripted.start.row}"
    return Root(key, name, "module", "call", scripted, definition=None)


def _trials(runtime: Runtime, subject: Subject, shipping: list[list[Recipe]]) -> list[Trial]:
    """Of the archives that the project saves, where those are not the root just as it scripts."""

    def attempt(each: Subject) -> list[Trial]:
        return list(in_each_configuration(each, runtime.trial, guessed=False))

    trials: list[Trial] = []
    for recipes in shipping:
        found = (trial for each in recipes for trial in attempt(Subject(subject.root, (each,))))
        if trials := [each for each in found if each.was_built or each.interruption]:
            break
    trials = trials or attempt(subject)
    runtime.verifier.meter.finish(subject.root.key)
    return trials


def _diagnostic(root: Root, failure: Failure, project: Project, trial: Trial) -> Diagnostic:
    at, *callers = [line_span(project, *place) for place in failure.places] or [root.at]
    related = [Related("reached from here", place) for place in callers]
    if not any(place.contains(root.at) for place in (at, *callers)):
        related.append(Related(f"reached from {root.name}", root.at))
    help = _GIVE_AN_EXAMPLE if failure.stage == "build" else None
    if trial.is_guessed and not help:
        help = f"Its arguments were guessed. {_GIVE_AN_EXAMPLE} to use your own"
    headline = (_TRACE_HEADLINES if root.reason == "trace" else _HEADLINES)[failure.stage]
    if root.reason == "trace":
        help = None if failure.stage in ("build", "save", "load") else _INSTEAD_OF_TRACING
    if trial.is_guessed and trial.report.get("no_input") and failure.stage == "script":
        headline += " with guessed arguments, which do not run in eager mode either"
    message = f"`{root.name}` {headline}: {failure.reason}"
    diagnostic = COMPILER_ERROR.diagnostic(message, at, help)
    return replace(diagnostic, related=tuple(related), roots=(root.key,))


def line_span(project: Project, path: Path, row: int) -> Span:
    line = project.source(path).line(row).rstrip()
    indent = len(line) - len(line.lstrip())
    return Span(path, Position(row, indent + 1), Position(row, len(line) + 1))
