"""What the trials of a root before and after its fixes show."""

from dataclasses import dataclass

from tslint.verify.fix_loop.outcome import Evidence
from tslint.verify.trials import COMPILING, Trial

_STEPS = {"script": "scripting", "save": "saving", "load": "loading"}


@dataclass(frozen=True)
class Comparison:
    before: Trial
    after: Trial
    # Whether the analysis still has something to say about the root, which may explain a failure.
    has_findings: bool

    @property
    def harm(self) -> str | None:
        """Why the fixed text must not be written."""
        return self._eager_harm() or self._scripted_harm()

    @property
    def evidence(self) -> Evidence | None:
        """None unless the whole root compiles."""
        if not self.after.compiles:
            return None
        if failure := self.after.failure:
            verb = "raises" if failure.stage == "run" else "still differs from eager mode"
            return Evidence("compiled", f"the scripted root {verb}: {failure.reason}")
        if self.after.was_compared and not self.before.runs_in_eager_mode:
            return Evidence("compiled", "the original does not run in eager mode either")
        if reason := self.after.why_not_compared:
            return Evidence("compiled", reason)
        return Evidence("equivalent")

    def _eager_harm(self) -> str | None:
        before, after = self.before, self.after
        if after.change or not before.was_built:
            return after.change
        if not after.was_built and after.obstacle:
            return f"eager mode no longer runs: {after.obstacle.reason}"
        if new := after.failed_statements.keys() - before.failed_statements.keys():
            return f"importing now raises: {after.failed_statements[min(new)]}"
        return None

    def _scripted_harm(self) -> str | None:
        before, after = self.before, self.after
        for stage in COMPILING:
            if before.passed(stage) and not after.passed(stage) and after.obstacle:
                return f"{_STEPS[stage]} no longer works: {after.obstacle.reason}"
        earlier = {run.call: run.outcome for run in before.runs}
        for run in after.runs:
            if run.failure and earlier.get(run.call) == "agrees":
                return f"the script no longer agrees with eager mode: {run.failure.reason}"
            if run.failure and run.outcome == "differs" != earlier.get(run.call):
                return f"the script would compile, and differ from eager mode: {run.failure.reason}"
        outcomes = {run.outcome for run in after.runs} & {"agrees", "ran", "raises", "broken"}
        explained = self.has_findings or "raises" in earlier.values()
        if outcomes == {"raises"} and not explained and after.failure:
            return f"the script would compile, and then raise: {after.failure.reason}"
        return None
