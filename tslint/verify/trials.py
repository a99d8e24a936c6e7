"""Reading the worker's report on one version of one root."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from tslint.diagnostics import Root
from tslint.verify.recipes import Recipe
from tslint.verify.verdicts import STAGES, StageResult, Verdict
from tslint.verify.worker import messages
from tslint.verify.worker.messages import Problem, Report, RunOutcome, Stage
from tslint.verify.worker.paths import canonical

COMPILING: tuple[Stage, ...] = ("script", "save", "load")
_COMPARED = {"agrees", "differs", "differs_otherwise"}
_PASSED = StageResult("passed")


@dataclass(frozen=True)
class Subject:
    """A root in one configuration: an example, a round of a loop, or a setting of guessed flags."""

    root: Root
    recipes: tuple[Recipe, ...]
    configuration: int = 0


class Failure(NamedTuple):
    stage: Stage | Literal["build"]
    reason: str
    # The user's lines that are involved, as (path, row), the innermost first.
    places: tuple[tuple[Path, int], ...] = ()


class Run(NamedTuple):
    """One call of the scripted root."""

    call: str
    outcome: RunOutcome
    failure: Failure | None


def in_each_configuration(
    first: Subject, attempt: Callable[[Subject], "Trial"], *, guessed: bool
) -> Iterator["Trial"]:
    """If `guessed`, also with flags set as nothing in the project is seen to set them."""
    trial = attempt(first)
    trials = [trial]
    if (trial.was_built or "other_root" in trial.report) and (guessed or trial.arguments is None):
        numbers = range(1, trial.report.get("configurations", 1))
        trials += (attempt(replace(trial.chosen, configuration=number)) for number in numbers)
    own = [each for each in trials if "other_root" not in each.report]
    # A guess that cannot be built says nothing about the code.
    yield from own[:1] or trials[:1]
    yield from (each for each in own[1:] if each.was_built or trial.arguments is None)


@dataclass(frozen=True)
class Trial:
    # None for a part that was compiled without its root.
    subject: Subject | None
    report: Report

    @property
    def was_built(self) -> bool:
        return "steps" in self.report or bool(self.report.get("changed"))

    @property
    def chosen(self) -> Subject:
        """The subject with only the recipe that worked."""
        assert self.subject is not None
        return replace(self.subject, recipes=(self.subject.recipes[self.report["recipe"]],))

    @property
    def arguments(self) -> dict[str, str] | None:
        """The constructor's arguments, if they were chosen here and not by the user's code."""
        guess = self.report.get("guess")
        return guess["arguments"] if guess else None

    @property
    def used_arguments(self) -> dict[str, str]:
        guess = self.report.get("guess")
        return guess["used"] if guess else {}

    @property
    def is_guessed(self) -> bool:
        return bool(self.used_arguments)

    @property
    def is_base_class(self) -> bool:
        """Whether it has nothing to compile, and is a root only because every module is one."""
        implied = self.subject is not None and self.subject.root.reason == "all-modules"
        return implied and "empty" in self.report

    @property
    def files(self) -> set[Path]:
        """Those of the project that were imported."""
        return set(map(Path, self.report.get("files", ())))

    @property
    def failed_statements(self) -> dict[str, str]:
        """Of the top-level ones that were run: something that names each, and its error."""
        return dict(self.report.get("failed_statements", {}))

    @property
    def change(self) -> str | None:
        """How eager mode or the checkpoint differs from the original's."""
        return self.report.get("changed")

    @property
    def interruption(self) -> str | None:
        """Why it was cut short, and so says nothing. A crash of the compiler does not count."""
        if self.report.get("out_of_memory"):
            return "it ran out of memory"
        return None if self.was_built and self.report.get("crashed") else self.report.get("died")

    @property
    def compiles(self) -> bool:
        return self.passed("script") and not self.obstacle

    def has_run(self, path: Path, code: ast.stmt | ast.expr) -> bool:
        """Whether building or calling it ran any part of some code. Known only of an original."""
        start, end = (
            (code.lineno, code.col_offset),
            (code.end_lineno or 0, code.end_col_offset or 0),
        )
        for name, ran in self.report.get("ran", {}).items():
            if canonical(name) != canonical(str(path)):
                continue
            # An old Python tells only the rows.
            pieces = [((row, left), (last, right)) for row, last, left, right in ran["pieces"]]
            if any(start <= first and last <= end for first, last in pieces) or (
                not pieces and any(start[0] <= row <= end[0] for row in ran["rows"])
            ):
                return True
        return False

    def passed(self, stage: Stage) -> bool:
        return stage in self.report.get("passed", ())

    @property
    def obstacle(self) -> Failure | None:
        """What kept it from being built, scripted, saved or loaded."""
        report = self.report
        if "failed" in report:
            return _failure(*report["failed"])
        if "died" in report and not self.passed("load"):
            doing = (stage for stage in COMPILING if stage == report.get("doing"))
            return Failure(next(doing, "build"), report["died"])
        if not self.passed("script"):
            nothing = Problem(reason=self.change or "there is no way to get hold of it", places=[])
            return _failure("build", report.get("unbuilt", [nothing])[0])
        return None

    @property
    def runs(self) -> list[Run]:
        calls = self.report.get("steps", ())
        if "died" in self.report and self.passed("load"):
            return [Run(call, "raises", Failure("run", self.report["died"])) for call in calls]
        return [_run(*each) for each in zip(calls, self.report.get("runs", ()), strict=False)]

    @property
    def failure(self) -> Failure | None:
        return (
            self.obstacle
            or self._first("raises")
            or self._first("broken")
            or self._first("differs")
            or self._first("differs_otherwise")
        )

    @property
    def runs_in_eager_mode(self) -> bool:
        return self.report.get("eager_results", 0) > 0

    @property
    def was_compared(self) -> bool:
        return any(run.outcome in _COMPARED for run in self.runs)

    @property
    def why_not_compared(self) -> str | None:
        """None if scripted results were held against eager ones."""
        if self.was_compared:
            return self.report.get("inconclusive")
        if "no_calls" in self.report:
            return f"in eager mode {self.report['no_calls']}"
        if self.subject and self.subject.root.kind == "class":
            return "a class is only compiled"
        if refused := self._first("refused"):
            return f"no input was found that both modes take ({refused.reason})"
        if error := self.report.get("no_input"):
            return f"no input was found that eager mode takes ({error})"
        return self.report.get("inconclusive") or "it needs a GPU"

    def verdict(self) -> Verdict:
        assert self.subject is not None
        report = self.report
        notes = list(report.get("notes", ()))
        if declined := self._first("declines"):
            notes.append(f"it refuses a call that the example does not make: {declined.reason}")
        instance = None
        if self.was_built:
            instance = self.chosen.recipes[0].phrase(self.used_arguments)
            if report["recipe"]:
                notes.append(
                    f"the project's own way to build it failed: {report['unbuilt'][0]['reason']}"
                )
        compared = tuple(run.call for run in self.runs if run.outcome in _COMPARED)
        root, number = self.subject.root, self.subject.configuration
        # Guessed flags also make configurations, but `verify` tries only the first.
        is_one_of_many = number or (report.get("configurations", 1) > 1 and self.arguments is None)
        noun = "entry" if root.reason == "example" else "round"
        which = f"{noun} {number + 1}" if is_one_of_many else None
        if root.reason == "trace":
            which = f"traced, {which}" if which else "traced"
        return Verdict(root, self._stages(), instance, compared, tuple(notes), which)

    def _stages(self) -> dict[Stage, StageResult]:
        failure = self.failure
        if failure and failure.stage == "build":
            return dict.fromkeys(STAGES, StageResult("skipped", failure.reason))
        if failure:
            index = STAGES.index(failure.stage)
            results = [*[_PASSED] * index, StageResult("failed", failure.reason)]
            skipped = StageResult("skipped")
        else:
            results = [_PASSED for stage in COMPILING if self.passed(stage)]
            results += [_PASSED] * any(run.outcome in ("agrees", "ran") for run in self.runs)
            results += [_PASSED] * (self.why_not_compared is None)
            skipped = StageResult("skipped", self.why_not_compared)
        return dict.fromkeys(STAGES, skipped) | dict(zip(STAGES, results, strict=False))

    def _first(self, outcome: str) -> Failure | None:
        return next((run.failure for run in self.runs if run.outcome == outcome), None)


def _run(call: str, said: messages.Run) -> Run:
    if said["problem"] is None:
        return Run(call, said["outcome"], None)
    failure = _failure("agrees" if said["outcome"] in _COMPARED else "run", said["problem"])
    return Run(call, said["outcome"], failure._replace(reason=f"{failure.reason}, given {call}"))


def _failure(stage: Stage | Literal["build"], said: Problem) -> Failure:
    return Failure(stage, said["reason"], tuple((Path(path), row) for path, row in said["places"]))
