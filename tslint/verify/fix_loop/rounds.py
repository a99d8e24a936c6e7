"""Fixing, analysing again, and fixing what that shows, until nothing changes."""

from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path

from tslint.diagnostics import Diagnostic, Fix
from tslint.driver import Analysis
from tslint.edits import plan
from tslint.project import Project, Source
from tslint.verify.fix_loop.choices import Choices, kind_and_scope
from tslint.verify.fix_loop.outcome import Refusal
from tslint.verify.fix_loop.regressions import brought_findings, new_findings
from tslint.verify.fix_loop.steps import Round, Step

# One fix uncovers the next, but real chains are a few links long.
MAX_ROUNDS = 16
# A round hands new trees on to the next only up to this many characters of text.
_MAX_KEPT = 4_000_000


class Rewriter:
    """The steps so far, the project that they lead to, and its analysis.

    `analyse` is told whether a provisional analysis will do, as it does between rounds.
    """

    def __init__(
        self, start: Project, analyse: Callable[[Project, bool], Analysis], choices: Choices
    ) -> None:
        self.steps: list[Step] = []
        self.project = start
        self.analysis = Analysis()
        self._bare = start.without_trees({})
        self._analyse = analyse
        self._choices = choices
        self._rounds: list[Round] = []
        self._kept: set[Source] = set()

    @property
    def texts(self) -> dict[Path, str]:
        """Of the files that the steps edit."""
        paths = {path for step in self.steps for path in step.paths}
        return {path: self.project.text(path) for path in sorted(paths)}

    def settle(self) -> None:
        """Apply all that may be applied, but for fixes that never end or leave a new problem."""
        while True:
            while refusals := self._apply_all() or self._regressions():
                self.refuse(refusals)
            if self._choices.put_first(self.steps):
                # Start again for those roots, so that code which is given up on is not rewritten.
                resorts = (step.diagnostic.roots for step in self.steps if step.fix.last_resort)
                roots = set[str]().union(*resorts)
                self._take_back({s for s in self.steps if roots.issuperset(s.diagnostic.roots)})
                continue
            provisional, self.analysis = self.analysis, self._analyse(self.project, False)
            if provisional.diagnostics == self.analysis.diagnostics:
                return

    def refuse(self, refusals: Mapping[Step, Refusal]) -> None:
        """Take steps back for good, and for now all that may rest on them."""
        for step, refusal in refusals.items():
            self._choices.refuse(step.diagnostic, step.fix, step.before, refusal)
        self._take_back(refusals)

    def _take_back(self, unwanted: Container[Step]) -> None:
        # For each file, its text before the first edit that is undone.
        restored: dict[Path, str] = {}
        roots: set[str] = set()
        kept: list[Step] = []
        for each in self._rounds:
            steps = [step for step in self.steps if step.round is each]
            stale = {s for s in steps if s in unwanted or not roots.isdisjoint(s.diagnostic.roots)}
            if restored:
                each.before = each.before.with_overlay(restored)
            paths = _linked({*restored, *(p for step in stale for p in step.paths)}, steps)
            for path in paths - restored.keys():
                restored[path] = each.before.text(path)
            for step in steps:
                if step.paths.isdisjoint(paths):
                    kept.append(step)
                elif step in stale:
                    roots.update(step.diagnostic.roots)
        self.steps = kept
        self._advance(restored)

    def _apply_all(self) -> dict[Step, Refusal]:
        """The steps that never bring their problem to an end."""
        first = len(self.steps)
        self.analysis = self._analyse(self.project, True)
        for _ in range(MAX_ROUNDS):
            if not self._apply_round():
                return {}
        latest = (step for step in self.steps if step.round is self._rounds[-1])
        endless = {kind_and_scope(step.diagnostic) for step in latest}
        steps = (each for each in self.steps[first:] if kind_and_scope(each.diagnostic) in endless)
        return dict.fromkeys(steps, Refusal("failed", "the problem is still there afterwards"))

    def _apply_round(self) -> bool:
        chosen, texts = self._plan()
        if not chosen:
            return False
        latest = Round(self._bare.with_overlay(self.project.overlay), texts)
        self._rounds.append(latest)
        self.steps += (Step(diagnostic, fix, latest) for diagnostic, fix in chosen)
        fixed = {id(diagnostic) for diagnostic, _ in chosen}
        latest.old_findings = [d for d in _findings_in(self.analysis, texts) if id(d) not in fixed]
        self._advance(texts)
        self.analysis = self._analyse(self.project, True)
        latest.new_findings = new_findings(latest.old_findings, _findings_in(self.analysis, texts))
        return True

    def _plan(self) -> tuple[list[tuple[Diagnostic, Fix]], dict[Path, str]]:
        project, choices = self.project, self._choices
        while True:
            chosen = choices.due(self.analysis, project)
            planned = plan((fix for _, fix in chosen), project)
            failed = [(each, fix) for each, fix in chosen if fix in planned.failed]
            for diagnostic, fix in failed:
                choices.refuse(diagnostic, fix, project, Refusal("failed", planned.failed[fix]))
            has_others = any(choices.preferred(diagnostic, project) for diagnostic, _ in failed)
            if not failed or (planned.applied and not has_others):
                applied = set(planned.applied)
                return [(each, fix) for each, fix in chosen if fix in applied], planned.texts

    def _advance(self, texts: Mapping[Path, str]) -> None:
        project = self.project.with_overlay(texts)
        parsed = project.parsed()
        if sum(len(each.text) for each in parsed.values()) <= _MAX_KEPT:
            self._kept, self.project = set(parsed.values()), project
        else:
            kept = {path: source for path, source in parsed.items() if source in self._kept}
            self._kept, self.project = set(kept.values()), project.without_trees(kept)

    def _regressions(self) -> dict[Step, Refusal]:
        def refusal(finding: Diagnostic) -> Refusal:
            is_unsafe = self._choices.needs_unsafe(finding)
            remedy = "only an unsafe fix" if is_unsafe else "no fix"
            return Refusal("failed", f"it brings a problem that {remedy} clears: {finding.message}")

        found = brought_findings(self.steps, self.analysis.diagnostics, self._choices.needs_unsafe)
        return {step: refusal(finding) for step, finding in found}


def _findings_in(analysis: Analysis, texts: Mapping[Path, str]) -> list[Diagnostic]:
    return [each for each in (*analysis.diagnostics, *analysis.hidden) if each.at.path in texts]


def _linked(paths: set[Path], steps: Sequence[Step]) -> set[Path]:
    """With the other files of each step that edits one of them, since a fix is undone whole."""
    several = [step.paths for step in steps if len(step.paths) > 1]
    while more := {path for each in several if each & paths for path in each} - paths:
        paths |= more
    return paths
