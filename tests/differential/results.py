"""What becomes of a runnable program in the two modes, and what tslint says of it."""

from typing import NamedTuple

from real_compiler import attempt, same

from tslint.driver.checker import Checker
from tslint.driver.jobs import Job
from tslint.project import Project, load_settings


class Comparison(NamedTuple):
    program: str
    # "agrees", "differs", "raises" (only when scripted), "rejected", or "broken" (in eager mode).
    fate: str
    detail: str | None
    # The severity and the code of each finding.
    findings: list[tuple[str, str]]

    @property
    def is_missed(self):
        return self.fate in ("differs", "raises", "rejected") and not self.findings

    @property
    def is_false_error(self):
        return self.fate == "agrees" and any(severity == "error" for severity, _ in self.findings)


def comparisons(programs, folder):
    paths = [folder / f"program_{index}.py" for index in range(len(programs))]
    for path, program in zip(paths, programs, strict=True):
        path.write_text(program, encoding="utf-8")
    checker = Checker(Project(load_settings(folder)))
    for path, program in zip(paths, programs, strict=True):
        checked, _ = checker.run(Job(path, examples=("example",)))
        assert not checked.crashes, (program, checked.crashes[0][1])
        real = attempt(program)
        findings = [(each.severity, each.code) for each in checked.diagnostics]
        yield Comparison(program, _fate(real), real.fault, findings)


def _fate(real):
    if real.eager_error:
        return "broken"
    if real.scripted_error:
        return "raises" if real.stage == "run" else "rejected"
    return "agrees" if same(real.eager, real.scripted) else "differs"
