"""A run of `fix`: rewrite, judge, and rewrite again without what was refused."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tslint.diagnostics import Diagnostic, Fix, Root
from tslint.driver import Analyser, Analysis
from tslint.driver.merging import reading_order
from tslint.edits import changed_on_disk, plan
from tslint.project import Project, Target
from tslint.verify import Progress, Worker
from tslint.verify.fix_loop.groups import Group, groups
from tslint.verify.fix_loop.judging import Judge, Judgement
from tslint.verify.fix_loop.observations import observe
from tslint.verify.fix_loop.outcome import Applied, Evidence, FixOutcome, Refusal
from tslint.verify.fix_loop.rounds import MAX_ROUNDS, Choices, Rewrite, Step, rewrite
from tslint.verify.roots import merged_failures
from tslint.verify.verifier import Verifier, verifier_for


def fix(
    project: Project,
    targets: Sequence[Target],
    *,
    unsafe: bool,
    verify: bool = True,
    only: Callable[[Diagnostic], bool] | None = None,
    worker: Worker | None = None,
    progress: Progress | None = None,
) -> FixOutcome:
    """Find the new texts, and write nothing. Raises TorchMissing if a fix cannot be verified."""
    with verifier_for(project, worker, progress) as verifier:
        run = _Run(verifier, targets, Choices(unsafe, only))
        return run.verified() if verify else run.unverified()


def check_fix(
    project: Project, diagnostic: Diagnostic, fix: Fix, *, worker: Worker | None = None
) -> Evidence | Refusal:
    """Judge one fix by itself, given the project as it is without it."""
    planned = plan([fix], project)
    if planned.failed:
        return Refusal("failed", planned.failed[fix])
    step, final = Step(diagnostic, fix, project), project.with_overlay(planned.texts)
    analyser = Analyser()
    targets = [Target(path) for path in sorted({diagnostic.at.path, *step.paths})]
    roots = analyser.analyse(project, targets).roots
    with verifier_for(project, worker) as verifier:
        result = Rewrite((step,), final, analyser.analyse(final, targets))
        [judgement] = _judge(verifier, result, roots, {}).values()
    return judgement.verdicts[step]


class _Run:
    def __init__(
        self,
        verifier: Verifier,
        targets: Sequence[Target],
        choices: Choices,
    ) -> None:
        self._verifier = verifier
        self._project = verifier.project
        self._targets = targets
        self._choices = choices
        # After a refusal the rounds start again, and most files go as they did before.
        self._analyser = Analyser(verifier.worker.raise_if_closed, history=MAX_ROUNDS)

    def unverified(self) -> FixOutcome:
        result = rewrite(self._project, self._analyse, self._choices)
        return self._outcome(result, dict.fromkeys(result.steps, Evidence("unverified")))

    def verified(self) -> FixOutcome:
        first = self._analyse(self._project)
        self._verifier.meter.expect(first.roots)
        examples = [root for root in first.roots if root.reason == "example"]
        if examples and first.diagnostics:
            self._project = self._project.with_observed(observe(examples, self._verifier))
        if any(self._choices.preferred(each, self._project) for each in first.diagnostics):
            # It imports torch while the rounds of fixing go on.
            self._verifier.worker.start()
        settled: dict[Group, Judgement] = {}
        start = self._project
        while True:
            result = rewrite(start, self._analyse, self._choices)
            earlier = [step for group in settled for step in group.steps]
            result = replace(result, steps=(*earlier, *result.steps))
            roots = (*first.roots, *self._roots_elsewhere(result.steps, first))
            judged = _judge(self._verifier, result, roots, settled)
            settled = {group: each for group, each in judged.items() if self._settle(group, each)}
            if len(settled) == len(judged):
                break
            texts = {p: text for g in settled for p, text in g.texts_in(result.project).items()}
            start = self._project.with_overlay(texts)
        verdicts = (item for each in settled.values() for item in each.verdicts.items())
        evidence = {step: each for step, each in verdicts if isinstance(each, Evidence)}
        return self._outcome(self._with_missed(result, settled.values()), evidence)

    def _analyse(self, project: Project) -> Analysis:
        self._verifier.meter.say("Working out fixes")
        return self._analyser.analyse(project, self._targets)

    def _roots_elsewhere(self, steps: Iterable[Step], first: Analysis) -> Sequence[Root]:
        """An edit must not break a root that lies outside the targets."""
        edited = {path for step in steps for path in step.paths}
        whole = {target.path for target in self._targets if target.name is None}
        named = {target.path for target in self._targets if target.name} - whole
        outside = [Target(path) for path in sorted(edited - (set(first.files) - named))]
        return self._analyser.analyse(self._project, outside).roots if outside else ()

    def _settle(self, group: Group, judgement: Judgement) -> bool:
        """Whether a group stands as it is. If not, what it was refused is not tried again."""
        refusals = judgement.refusals
        saved = group.paths - self._project.overlay.keys()
        for path in changed_on_disk(sorted(saved), self._project):
            changed = Refusal("unchecked", f"{path.name} changed during the run")
            refusals = {step: changed for step in group.steps if path in step.paths} | refusals
        for step, refusal in refusals.items():
            self._choices.refuse(step.diagnostic, step.fix, step.before, refusal)
        return not refusals

    def _with_missed(self, result: Rewrite, judgements: Iterable[Judgement]) -> Rewrite:
        """Add what the compiler refuses in roots that the analysis now finds clean."""
        analysis = result.analysis
        known = {key for each in (*analysis.diagnostics, *analysis.hidden) for key in each.roots}
        roots = {root.key: root for root in analysis.roots if root.key not in known}
        trials = [
            # The root's place has moved with the edits.
            replace(trial, subject=replace(trial.subject, root=roots[trial.subject.root.key]))
            for judgement in judgements
            for trial in judgement.trials
            if trial.subject and trial.subject.root.key in roots
            if trial.was_built and not trial.is_guessed and not trial.is_base_class
        ]
        missed = self._analyser.shown(result.project, merged_failures(trials, result.project))
        diagnostics = sorted((*analysis.diagnostics, *missed), key=reading_order)
        return replace(result, analysis=replace(analysis, diagnostics=tuple(diagnostics)))

    def _outcome(self, result: Rewrite, evidence: dict[Step, Evidence]) -> FixOutcome:
        paths: list[Path] = sorted({path for step in result.steps for path in step.paths})
        texts = {path: result.project.text(path) for path in paths}
        steps = sorted(result.steps, key=lambda step: reading_order(step.diagnostic))
        return FixOutcome(
            texts={path: text for path, text in texts.items() if text != self._project.text(path)},
            applied=tuple(Applied(step.diagnostic, step.fix, evidence[step]) for step in steps),
            rejected=tuple(self._choices.rejected(result.analysis, result.project)),
            remaining=result.analysis,
            needs_unsafe=tuple(filter(self._choices.needs_unsafe, result.analysis.diagnostics)),
            toolchain=self._verifier.toolchain,
        )


def _judge(
    verifier: Verifier,
    result: Rewrite,
    roots: Sequence[Root],
    settled: dict[Group, Judgement],
) -> dict[Group, Judgement]:
    analysis = result.analysis
    known = {root.key for root in roots}
    new = [root for root in analysis.roots if root.key not in known]
    found = groups(result.steps, (*roots, *new), verifier.project)
    remaining = (*analysis.diagnostics, *analysis.hidden)
    judge = Judge(verifier, result.project, remaining, {root.key for root in new})
    judged = settled | judge.judge([group for group in found if group not in settled])
    return {group: judged[group] for group in found}
