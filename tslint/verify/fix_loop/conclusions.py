"""What is left after fixing, in the light of what the compiler and the examples showed."""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tslint.diagnostics import Diagnostic
from tslint.driver import Analysis
from tslint.driver.merging import reading_order
from tslint.project import Project
from tslint.syntax.outline import outline
from tslint.verify.fix_loop.outcome import RootState
from tslint.verify.roots import merged_failures
from tslint.verify.trials import Trial

_UNREACHED = "(the examples do not reach this code)"


def roots_with_errors(findings: Iterable[Diagnostic]) -> set[str]:
    return {key for each in findings if each.severity == "error" for key in each.roots}


def root_states(analysis: Analysis, trials: Sequence[Trial]) -> dict[str, RootState]:
    """By the root's key. Where the compiler was asked, its word counts."""
    failing = roots_with_errors(analysis.diagnostics)
    states: dict[str, RootState] = {
        root.key: "fails" if root.key in failing else "untried" for root in analysis.roots
    }
    # The worst of a root's configurations comes last.
    for trial in sorted(trials, key=lambda each: (not each.compiles, bool(each.failure))):
        if trial.subject and trial.subject.root.key in states and trial.was_built:
            if trial.compiles:
                states[trial.subject.root.key] = "differs" if trial.failure else "scripts"
            elif not trial.is_guessed and not trial.is_base_class:
                states[trial.subject.root.key] = "fails"
    return states


def with_compiler_findings(
    analysis: Analysis,
    trials: Iterable[Trial],
    project: Project,
    shown: Callable[[Project, list[Diagnostic]], list[Diagnostic]],
) -> Analysis:
    """Add each failure of a real instance that no finding explains.

    A warning at its line was meant for some way of building the module, which is now known to be
    this one, and so becomes an error.
    """
    everything = (*analysis.diagnostics, *analysis.hidden)
    explained = roots_with_errors(everything)
    with_findings = {key for each in everything for key in each.roots}
    roots = {root.key: root for root in analysis.roots if root.key not in explained}
    unexplained = [
        # The root's place has moved with the edits.
        replace(trial, subject=replace(trial.subject, root=roots[trial.subject.root.key]))
        for trial in trials
        if trial.subject and trial.subject.root.key in roots
        if trial.was_built and not trial.is_guessed and not trial.is_base_class
        # Most warnings are of scripts that compile and then misbehave.
        if not trial.compiles or trial.subject.root.key not in with_findings
    ]
    failures = {_line(each): each for each in shown(project, merged_failures(unexplained, project))}
    warned = {_line(each) for each in analysis.diagnostics}
    diagnostics = [
        replace(each, severity="error") if _line(each) in failures else each
        for each in analysis.diagnostics
    ]
    diagnostics += (each for line, each in failures.items() if line not in warned)
    return replace(analysis, diagnostics=tuple(sorted(diagnostics, key=reading_order)))


def with_unreached_marked(analysis: Analysis, project: Project) -> Analysis:
    def marked(finding: Diagnostic) -> Diagnostic:
        if project.observed.roots.isdisjoint(finding.roots):
            return finding
        source = project.source(finding.at.path)
        places = outline(source)
        node = next(reversed(places.starting_on(finding.at.start.row)), None)
        function = places.enclosing(node, ast.FunctionDef) if node else None
        # The examples run constructors too, and a finding there is about code elsewhere.
        is_called = function and finding.within and finding.within.name.endswith(function.name)
        if node and is_called and project.observed.never_reach(source, node):
            return replace(finding, message=f"{finding.message} {_UNREACHED}")
        return finding

    return replace(analysis, diagnostics=tuple(map(marked, analysis.diagnostics)))


def _line(finding: Diagnostic) -> tuple[object, int]:
    return finding.at.path, finding.at.start.row
