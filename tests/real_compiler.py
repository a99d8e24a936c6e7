"""What torch makes of a test program, and what tslint makes of it.

A program is the text of a file with a function `example`, as in the `examples` setting. Where
calling the target shows too little, the program also has `use(target)`, which returns the result.
"""

import atexit
import json
import math
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tslint.driver import analyse
from tslint.project import Project, Target, load_settings
from tslint.verify.fix_loop import fix


class Attempt(NamedTuple):
    # The last one begun: "script", "save", "load" or "run".
    stage: str
    eager: list | None = None
    scripted: list | None = None
    eager_error: str | None = None
    scripted_error: str | None = None
    # Those of each target's `state_dict`.
    keys: list | None = None

    @property
    def fault(self):
        """Why the program is not fine, if it is not."""
        if self.scripted_error:
            return f"{self.stage}: {self.scripted_error}"
        if self.eager_error:
            return f"eager mode: {self.eager_error}"
        if not same(self.eager, self.scripted):
            return f"eager mode gives {self.eager}, and scripted {self.scripted}"
        return None


def same(left, right):
    if type(left) is not type(right):
        return False
    match left:
        case dict():
            return same(list(left.items()), list(right.items()))
        case list() | tuple():
            return len(left) == len(right) and all(map(same, left, right))
        case float():
            return repr(left) == repr(right) or math.isclose(
                left, right, rel_tol=1e-5, abs_tol=1e-7
            )
    return left == right


@cache
def _server(python):
    script = Path(__file__).with_name("fork_server.py")
    server = subprocess.Popen(
        [python, "-I", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    atexit.register(server.communicate)
    return server


def attempt(program, python=sys.executable):
    """Run a program eagerly; then script, save, load and run it."""
    server = _server(python)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.py")
        path.write_text(program, encoding="utf-8")
        print(path, file=server.stdin, flush=True)
        return Attempt(**json.loads(server.stdout.readline()))


def assert_repairs(before, after, python=sys.executable):
    """`after` is fine, and does what `before` did in eager mode, if that worked at all."""
    original, repaired = attempt(before, python), attempt(after, python)
    assert original.fault, "there was nothing to repair"
    assert not repaired.fault, repaired.fault
    if not original.eager_error:
        assert same(original.eager, repaired.eager), (original.eager, repaired.eager)
        assert original.keys == repaired.keys


def _project(program, folder, settings):
    path = folder / "model.py"
    path.write_text(program, encoding="utf-8")
    given = {"examples": [f"{path}::example"], "no_cache": True} | settings
    return Project(load_settings(folder, **given)), Target(path, None)


def findings(program, folder, **settings):
    """tslint's diagnostics, with the example as the root."""
    project, target = _project(program, folder, settings)
    analysis = analyse(project, [target])
    assert not analysis.crashes, analysis.crashes[0][1]
    return analysis.diagnostics


def fixed(program, folder, *, unsafe=True, **settings):
    """The text after `tslint fix --no-verify`, and the fixes that went into it."""
    project, target = _project(program, folder, settings)
    outcome = fix(project, [target], unsafe=unsafe, verify=False)
    assert not outcome.remaining.crashes, outcome.remaining.crashes[0][1]
    assert not outcome.rejected, outcome.rejected[0].refusal
    return outcome.texts.get(target.path, program), [each.fix for each in outcome.applied]


def assert_case(case, before, folder):
    """Hold a program to its entry in a table of `tests/repairs/`, and give the fixed text.

    `gives` has parts of that text, and `lacks` one that it must not have. `assuming` is part of an
    assumption; without it, every fix must be safe. A case with no `gives` must be left alone.
    """
    after, fixes = fixed(before, folder)
    if "gives" not in case:
        assert findings(before, folder)
        assert after == before
        return after
    for part in [case["gives"]] if isinstance(case["gives"], str) else case["gives"]:
        assert part in after, after
    assert case.get("lacks", "\0") not in after, after
    assumptions = " ".join(fix.assumption for fix in fixes if fix.assumption)
    assert case["assuming"] in assumptions if "assuming" in case else not assumptions, assumptions
    assert_repairs(before, after)
    return after
