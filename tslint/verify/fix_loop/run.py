"""A run of `fix`: rewrite, judge, and go on without what was refused."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from tslint.diagnostics import Diagnostic, Fix, Root
from tslint.driver import Analyser, Analysis
from tslint.driver.history import History
from tslint.driver.merging import reading_order
from tslint.edits import changed_on_disk, plan
from tslint.project import Project, Target
from tslint.verify import Progress, Worker
from tslint.verify.fix_loop.choices import Choices
from tslint.verify.fix_loop.conclusions import (
    root_states,
    roots_with_errors,
    with_compiler_findings,
    with_unreached_marked,
)
from tslint.verify.fix_loop.groups import Group
from tslint.verify.fix_loop.isolation import Isolator
from tslint.verify.fix_loop.judging import Judge, Judgement
from tslint.verify.fix_loop.observations import observe
from tslint.verify.fix_loop.outcome import Applied, Evidence, FixOutcome, Refusal
from tslint.verify.fix_loop.rounds import Rewriter
from tslint.verify.fix_loop.steps import Round, Step
from tslint.verify.trials import Trial, in_each_configuration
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
    step = Step(diagnostic, fix, Round(project, planned.texts))
    final, analyser = project.with_overlay(planned.texts), Analyser()
    targets = [Target(path) for path in sorted({diagnostic.at.path, *step.paths})]
    roots = analyser.analyse(project, targets).roots
    with verifier_for(project, worker) as verifier:
        judge = Judge(Isolator(verifier), roots, final, analyser.analyse(final, targets))
        [judgement] = judge.judge([step], {}).values()
    return judgement.verdicts[step]


def _examples(analysis: Analysis) -> list[Root]:
    return [each for each in analysis.roots if each.reason == "example"]


class _Run:
    def __init__(self, verifier: Verifier, targets: Sequence[Target], choices: Choices) -> None:
        self._verifier = verifier
        self._project = verifier.project
        self._targets = targets
        self._choices = choices
        self._analyser = Analyser(verifier.worker.raise_if_closed, history=History())

    def unverified(self) -> FixOutcome:
        rewriter = Rewriter(self._project, self._analyse, self._choices)
        rewriter.settle()
        return self._outcome(rewriter, dict.fromkeys(rewriter.steps, Evidence("unverified")), [])

    def verified(self) -> FixOutcome:
        first = self._analyse(self._project)
        # Where all is known and nothing is found, none of the project's code is run.
        examples = _examples(first) if first.diagnostics or first.unresolved else []
        if examples:
            self._project = self._project.with_observed(observe(examples, self._verifier))
            first = self._analyse(self._project)
            examples = _examples(first)
        self._verifier.meter.expect(first.roots)
        if any(self._choices.preferred(each, self._project) for each in first.diagnostics):
            # It imports torch while the rounds of fixing go on.
            self._verifier.worker.start()
        rewriter = Rewriter(self._project, self._analyse, self._choices)
        isolator = Isolator(self._verifier)
        judged: dict[Group, Judgement] = {}
        while True:
            rewriter.settle()
            roots = (*first.roots, *self._roots_elsewhere(rewriter.steps, first))
            judge = Judge(isolator, roots, rewriter.project, rewriter.analysis)
            judged = judge.judge(rewriter.steps, judged)
            refusals = {
                s: why for each in judged.items() for s, why in self._refusals(*each).items()
            }
            if not refusals:
                break
            rewriter.refuse(refusals)
        verdicts = (item for each in judged.values() for item in each.verdicts.items())
        evidence = {step: each for step, each in verdicts if isinstance(each, Evidence)}
        trials = [trial for each in judged.values() for trial in each.trials]
        return self._outcome(
            rewriter, evidence, trials + self._try_rest(examples, trials, rewriter)
        )

    def _analyse(self, project: Project, provisional: bool = False) -> Analysis:
        def tell(doing: str, done: int, total: int) -> None:
            self._verifier.meter.say(f"Working out fixes. {doing}")

        self._verifier.meter.say("Working out fixes")
        return self._analyser.analyse(
            project, self._targets, provisional=provisional, progress=tell
        )

    def _roots_elsewhere(self, steps: Iterable[Step], first: Analysis) -> Sequence[Root]:
        """An edit must not break a root that lies outside the targets."""
        edited = {path for step in steps for path in step.paths}
        whole = {target.path for target in self._targets if target.name is None}
        named = {target.path for target in self._targets if target.name} - whole
        outside = [Target(path) for path in sorted(edited - (set(first.files) - named))]
        if not outside:
            return ()
        return self._analyser.analyse(self._project, outside, provisional=True).roots

    def _refusals(self, group: Group, judgement: Judgement) -> dict[Step, Refusal]:
        refusals = judgement.refusals
        saved = group.paths - self._project.overlay.keys()
        for path in changed_on_disk(sorted(saved), self._project):
            changed = Refusal("unchecked", f"{path.name} changed during the run")
            refusals = {step: changed for step in group.steps if path in step.paths} | refusals
        return refusals

    def _try_rest(
        self, examples: Sequence[Root], trials: Sequence[Trial], rewriter: Rewriter
    ) -> list[Trial]:
        """The examples that no fix has had tried, and that may script for all that is known."""
        known = roots_with_errors(rewriter.analysis.diagnostics)
        known |= {trial.subject.root.key for trial in trials if trial.subject}
        attempt = partial(self._verifier.alone, texts=rewriter.texts)
        subjects = (self._verifier.subject(root) for root in examples if root.key not in known)
        return [t for each in subjects for t in in_each_configuration(each, attempt, guessed=False)]

    def _outcome(
        self, rewriter: Rewriter, evidence: Mapping[Step, Evidence], trials: Sequence[Trial]
    ) -> FixOutcome:
        project = rewriter.project
        left = with_compiler_findings(rewriter.analysis, trials, project, self._analyser.shown)
        left = with_unreached_marked(left, project)
        steps = sorted(rewriter.steps, key=lambda step: reading_order(step.diagnostic))
        texts = rewriter.texts.items()
        return FixOutcome(
            texts={path: text for path, text in texts if text != self._project.text(path)},
            applied=tuple(Applied(step.diagnostic, step.fix, evidence[step]) for step in steps),
            rejected=tuple(self._choices.rejected(left, project)),
            remaining=left,
            needs_unsafe=tuple(filter(self._choices.needs_unsafe, left.diagnostics)),
            toolchain=self._verifier.toolchain,
            states=root_states(left, trials),
        )
