"""Deciding, for each fix of a group, whether it is written and on what evidence."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from tslint.diagnostics import Diagnostic, Fix, Root
from tslint.driver import Analysis
from tslint.project import Project
from tslint.verify.fix_loop.coverage import never_run
from tslint.verify.fix_loop.evidence import Comparison
from tslint.verify.fix_loop.groups import Group, groups
from tslint.verify.fix_loop.isolation import Isolator
from tslint.verify.fix_loop.outcome import LEVELS, Evidence, Refusal
from tslint.verify.fix_loop.steps import Round, Step
from tslint.verify.trials import Subject, Trial, in_each_configuration

# A step that no whole root speaks for, with the trials of its roots.
_Unsettled = tuple[Group, Step, list[Trial]]
_MAX_FINDINGS_TRIED = 4


@dataclass(frozen=True)
class Judgement:
    # Once a step has done harm, the other steps of its group are not judged.
    verdicts: dict[Step, Evidence | Refusal]
    # Of the fixed text.
    trials: list[Trial]

    @property
    def refusals(self) -> dict[Step, Refusal]:
        return {step: why for step, why in self.verdicts.items() if isinstance(why, Refusal)}


class Judge:
    """Judges steps that lead from a project with `roots` to `final`, which has `analysis`."""

    def __init__(
        self, isolator: Isolator, roots: Sequence[Root], final: Project, analysis: Analysis
    ) -> None:
        self._isolator = isolator
        self._verifier = isolator.verifier
        self._final = final
        known = {root.key for root in roots}
        new = [root for root in analysis.roots if root.key not in known]
        self._roots = (*roots, *new)
        self._new_roots = {root.key for root in new}
        self._hidden = set(analysis.hidden)
        self._remaining: dict[str, list[Diagnostic]] = defaultdict(list)
        for diagnostic in (*analysis.diagnostics, *analysis.hidden):
            for key in diagnostic.roots:
                self._remaining[key].append(diagnostic)

    def judge(
        self, steps: Sequence[Step], earlier: Mapping[Group, Judgement]
    ) -> dict[Group, Judgement]:
        """A group that has not changed keeps its earlier judgement."""
        found = groups(steps, self._roots, self._verifier.project)
        judged = {**earlier, **self._judge([each for each in found if each not in earlier])}
        return {group: judged[group] for group in found}

    def _judge(self, groups: Sequence[Group]) -> dict[Group, Judgement]:
        each = self._verifier.worker.each
        pairs = [(group, self._subject(root)) for group in groups for root in group.roots]
        outcomes = each(lambda pair: self._compare(*pair), pairs)
        comparisons: dict[Group, dict[str, list[Comparison]]] = {group: {} for group in groups}
        verdicts: dict[Group, dict[Step, Evidence | Refusal]] = {group: {} for group in groups}
        for (group, subject), (compared, refusals) in zip(pairs, outcomes, strict=True):
            comparisons[group][subject.root.key] = compared
            verdicts[group] |= refusals

        unsettled: dict[tuple[Round, Fix], list[_Unsettled]] = defaultdict(list)
        for group in [group for group in groups if not verdicts[group]]:
            for step in group.steps:
                keys = step.diagnostic.roots or comparisons[group]
                own = [found for key in keys for found in comparisons[group].get(key, ())]
                if evidence := self._evidence(step, own):
                    verdicts[group][step] = evidence
                else:
                    wholes = [found.after for found in own]
                    unsettled[step.round, step.fix].append((group, step, wholes))
        for results in each(self._isolate_shared, list(unsettled.values())):
            for group, step, verdict in results:
                verdicts[group][step] = verdict
        return {
            group: Judgement(verdicts[group], [c.after for cs in by_root.values() for c in cs])
            for group, by_root in comparisons.items()
        }

    def _evidence(self, step: Step, own: Sequence[Comparison]) -> Evidence | None:
        """The best that whole roots give. Results speak only for the code that ran."""
        agreeing = [each.before for each in own if each.evidence == Evidence("equivalent")]
        if agreeing and (missed := never_run(step, self._verifier.project, agreeing)):
            place = f"{missed.path.name}:{missed.start.row}"
            return Evidence("compiled", f"no call that was compared ran the code at {place}")
        levels = (each.evidence for each in own if each.evidence)
        return max(levels, key=lambda each: LEVELS.index(each.level), default=None)

    def _subject(self, root: Root) -> Subject:
        return self._verifier.subject(root, self._final if root.key in self._new_roots else None)

    def _compare(
        self, group: Group, first: Subject
    ) -> tuple[list[Comparison], dict[Step, Refusal]]:
        """The root in each of its configurations, or the step that harms it."""
        texts = group.texts_in(self._final)
        if first.root.key in self._new_roots:
            return [], self._new_root_refusals(group, first)
        original = partial(self._verifier.original, planned=texts)
        if original(first).was_built and original(first).files.isdisjoint(group.paths):
            return [], {}
        found = []
        for before in in_each_configuration(first, original, guessed=True):
            assert before.subject is not None
            subject = before.subject
            if reason := before.interruption:
                why = f"the original of `{subject.root.name}` could not be run: {reason}"
                return [], dict.fromkeys(group.steps, Refusal("unchecked", why))
            compare = partial(self._after, group, subject, before)
            found.append(compare(len(group.steps)))
            if found[-1].harm:
                counts = range(1, len(group.steps))
                index = bisect_left(counts, True, key=lambda n: bool(compare(n).harm))
                harm = f"in `{subject.root.name}`, {compare(index + 1).harm}"
                return [], {group.steps[index]: Refusal("failed", harm)}
        if all(each.evidence for each in found):
            self._verifier.meter.finish(first.root.key)
        return found, {}

    def _after(self, group: Group, subject: Subject, before: Trial, count: int) -> Comparison:
        """With the group's first `count` steps applied."""
        is_whole = count == len(group.steps)
        texts = group.texts_in(self._final) if is_whole else group.texts_after(count)
        exact = all(step.fix.assumption is None for step in group.steps[:count])
        after = self._verifier.fixed(subject, texts, exact=exact)
        return Comparison(before, after, bool(self._remaining.get(subject.root.key)))

    def _new_root_refusals(self, group: Group, subject: Subject) -> dict[Step, Refusal]:
        """A decorator that a fix has added is run on import, so it must not fail."""
        obstacle = self._verifier.alone(subject, group.texts_in(self._final)).obstacle
        if subject.root.reason != "decorator" or not obstacle or obstacle.stage != "script":
            return {}
        harm = f"`{subject.root.name}` would fail to script on import: {obstacle.reason}"
        adding = [step for step in group.steps if "jit.script" in repr(step.fix.intents)]
        return dict.fromkeys(adding or group.steps, Refusal("failed", harm))

    def _isolate_shared(
        self, entries: Sequence[_Unsettled]
    ) -> list[tuple[Group, Step, Evidence | Refusal]]:
        """One fix for several findings is shown to work by any of them."""
        for entry in entries[:_MAX_FINDINGS_TRIED]:
            if isinstance(verdict := self._isolate(*entry), Evidence):
                break
        return [(group, step, verdict) for group, step, _ in entries]

    def _isolate(self, group: Group, step: Step, wholes: list[Trial]) -> Evidence | Refusal:
        remaining = [each for key in step.diagnostic.roots for each in self._remaining.get(key, ())]
        is_listed = any(each.severity == "error" for each in set(remaining) - self._hidden)
        verdict = self._isolator.judge(step, group, self._final, wholes, remaining, is_listed)
        for key in step.diagnostic.roots:
            self._verifier.meter.finish(key)
        return verdict
