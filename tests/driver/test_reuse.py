import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest
from small_projects import HELPER, MODEL, PROJECT, SOUND_HELPER, WITHOUT_ROOTS, findings, run

from tslint.driver import Analyser, checker
from tslint.driver.checker import Checker
from tslint.driver.diagnostic_builder import DiagnosticBuilder
from tslint.driver.history import History
from tslint.driver.jobs import FileResult, Job
from tslint.project import Target
from tslint.project.searches import Search
from tslint.spans import Position

IN_HELPER = "helper.py unknown-keyword"


@pytest.fixture
def examined(monkeypatch):
    """The names of the files whose jobs were done, and not recalled."""
    names, real = [], Checker.run
    monkeypatch.setattr(
        Checker, "run", lambda it, job, *rest: names.append(job.path.name) or real(it, job, *rest)
    )
    return names


def start(code):
    preamble = "from tslint.driver import *; from tslint.project import *; import sys\n"
    preamble += "project = Project(load_settings(absolute('.')))\n"
    return subprocess.Popen([sys.executable, "-c", preamble + code], stdout=subprocess.PIPE)


def test_a_second_run_gives_the_same_from_the_cache(tree, examined):
    first = run(tree(PROJECT))
    assert first.diagnostics[0].fixes
    examined.clear()
    assert run(tree()) == first
    assert examined == []


def test_a_cached_run_does_not_import_the_rules(tree):
    run(tree(PROJECT | {"pyproject.toml": '[tool.tslint]\nignore = ["TS2"]'}))
    process = start("analyse(project, [Target(absolute('.'))]); print(*sys.modules)")
    modules = process.communicate()[0].decode().split()
    assert "tslint.driver" in modules
    assert {"tslint.checks", "tslint.infer", "libcst", "multiprocessing"}.isdisjoint(modules)


def test_an_edit_is_seen_though_size_and_time_stay(tree, examined):
    run(tree(WITHOUT_ROOTS))
    status = os.stat("helper.py")
    project = tree({"helper.py": SOUND_HELPER})
    os.utime("helper.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    examined.clear()
    assert IN_HELPER not in findings(run(project))
    assert examined == ["helper.py", "model.py"]


@pytest.mark.parametrize("before", [{}, {"helper.py": SOUND_HELPER}], ids=["missing", "shadowed"])
def test_a_new_file_that_an_import_now_finds_is_seen(tree, before):
    assert findings(run(tree({"models/model.py": MODEL, **before}))) == []
    assert findings(run(tree({"models/helper.py": HELPER}))) == [IN_HELPER]


def test_a_new_file_in_a_namespace_package_is_seen(tree):
    model = MODEL.replace("from helper import blank", "from parts import helper")
    files = {"model.py": model.replace("blank", "helper.blank"), "parts/other.py": ""}
    assert findings(run(tree(files))) == []
    assert findings(run(tree({"parts/helper.py": HELPER}))) == [IN_HELPER]


def test_another_target_version_is_not_answered_from_the_cache(tree):
    files = PROJECT | {"helper.py": SOUND_HELPER}
    assert findings(run(tree(files))) == []
    assert len(findings(run(tree(target_torch="1.4")))) == 1


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: b"\xff" + data, lambda data: data.replace(b"dytpe", b"other")],
)
def test_a_damaged_cache_changes_nothing(tree, damage):
    first = run(tree(PROJECT))
    for file in (tree.root / ".tslint_cache").iterdir():
        file.write_bytes(damage(file.read_bytes()))
    assert run(tree()) == first


def test_a_cache_that_cannot_be_written_changes_nothing(tree):
    assert findings(run(tree(PROJECT | {".tslint_cache": "in the way"}))) == [IN_HELPER]


def test_no_cache_leaves_nothing_behind(tree):
    run(tree(PROJECT, no_cache=True))
    assert not (tree.root / ".tslint_cache").exists()


def test_concurrent_runs_and_their_pools_agree_with_one_process(tree):
    padding = f"# {'-' * 40_000}\n"
    files = {f"model{index}.py": MODEL + padding for index in range(10)}
    tree({"helper.py": HELPER, **files})
    code = "print(analyse(project, [Target(absolute('.'))]).diagnostics)"
    outputs = [process.communicate()[0].decode() for process in [start(code) for _ in range(3)]]
    tree(dict.fromkeys(files, MODEL))
    assert outputs == [f"{run(tree(no_cache=True)).diagnostics}\n"] * 3


def test_an_analyser_examines_again_only_what_an_overlay_touches(tree, examined):
    analyse, project = Analyser().analyse, tree(WITHOUT_ROOTS, no_cache=True)
    assert IN_HELPER in findings(run(project, analyse=analyse))
    examined.clear()
    edited = project.with_overlay({tree.root / "helper.py": SOUND_HELPER})
    assert IN_HELPER not in findings(run(edited, analyse=analyse))
    assert examined == ["helper.py", "model.py"]


def test_a_provisional_analysis_knows_an_earlier_text_again(tree, examined):
    analyse = partial(Analyser(history=History()).analyse, provisional=True)
    first = run(project := tree(WITHOUT_ROOTS, no_cache=True), analyse=analyse)
    run(project.with_overlay({tree.root / "helper.py": SOUND_HELPER}), analyse=analyse)
    examined.clear()
    assert run(project.with_overlay({}), analyse=analyse) == first
    assert examined == []


def test_a_result_depends_on_the_callers_that_its_own_fixes_sought(tree, examined):
    scripted = "import torch\nfrom shared import {0}\ntorch.jit.script({0})\n"
    files = {
        "shared.py": "def _wide(x, **rest):\n    return x\ndef plain(x):\n    return x\n",
        "a.py": scripted.format("_wide"),
        "b.py": scripted.format("plain"),
    }
    assert run(tree(files)).diagnostics[0].fixes
    examined.clear()
    caller = {"caller.py": "from shared import _wide\n_wide(1, **{})\n"}
    assert not run(tree(caller)).diagnostics[0].fixes
    assert examined == ["a.py", "caller.py"]


def test_letting_go_of_trees_changes_nothing(tree, monkeypatch):
    files = {"helper.py": HELPER} | {f"model{index}.py": MODEL for index in range(5)}
    expected = run(tree(files, no_cache=True))
    monkeypatch.setattr(checker, "_next_limit", lambda: 0)
    assert run(tree(no_cache=True)) == expected


def test_a_result_depends_on_what_a_caller_imports(tree):
    files = {
        "model.py": "import torch\n@torch.jit.script\ndef grow(x, k=None):\n"
        "    return x if k is None else x * k\n",
        "use.py": "from model import grow\nfrom sizes import K\ngrow(unknown, K)\n",
    }
    for value, annotation in (("3", "Optional[int]"), ("0.5", "Optional[float]")):
        [diagnostic] = run(tree(files | {"sizes.py": f"K = {value}\n"})).diagnostics
        assert annotation in diagnostic.fixes[0].message


SHARED = {
    "helper.py": "import torch\ndef blank(x):\n    return torch.zeros_like(x, dytpe=x.dtype)\n",
    **{
        f"{name}.py": "import torch\nfrom helper import blank\ntorch.jit.script(blank)\n"
        for name in ("a", "b")
    },
}


@pytest.fixture
def repaired(monkeypatch):
    """The diagnostics whose repairs were worked out."""
    asked, real = [], DiagnosticBuilder.fixes
    monkeypatch.setattr(DiagnosticBuilder, "fixes", lambda it, d: asked.append(d) or real(it, d))
    return asked


def test_repairs_are_worked_out_once_and_only_for_what_is_shown(tree, repaired):
    assert not run(tree(SHARED, ignore=["unknown-keyword"])).diagnostics
    assert repaired == []
    [shown] = run(tree()).diagnostics
    assert (len(shown.roots), len(repaired)) == (2, 1)
    assert shown.fixes


def test_a_cached_result_takes_over_the_repairs_of_a_file_that_is_gone(tree):
    [before] = run(tree(SHARED)).diagnostics
    (tree.root / "a.py").unlink()
    [after] = run(tree()).diagnostics
    assert after.fixes == before.fixes != ()


def test_a_provisional_analysis_skips_a_file_that_only_takes_values(tree, examined):
    files = SHARED | {
        "sizes.py": "WIDTH = 4\n",
        "net.py": "import torch\nfrom sizes import WIDTH\n"
        "torch.jit.script(torch.nn.Linear(WIDTH, 1))",
    }
    project, targets = tree(files, no_cache=True), [Target(tree.root)]
    analyser = Analyser(history=History())
    analyser.analyse(project, targets)
    edits = {tree.root / name: f"\n{files[name]}" for name in ("sizes.py", "helper.py")}
    edited = project.with_overlay(edits)
    examined.clear()
    assert analyser.analyse(edited, targets, provisional=True).diagnostics[0].at.start.row == 4
    # The first file that reaches the finding gives its fix.
    assert sorted(examined) == ["a.py", "helper.py", "sizes.py"]
    examined.clear()
    analyser.analyse(edited, targets)
    assert examined == ["b.py", "net.py"]


HELPERS = """\
import torch

def fixed(x):
    return x

class Base(torch.nn.Module):
    def __init__(self):
        super().__init__()

class Layer(Base):
    def forward(self, x):
        return x.unheard_of_here(missing)
"""


@pytest.mark.parametrize(
    ("old", "new", "is_checked_again"),
    [
        ("    return x\n", "    y = x\n    return y\n", False),
        ("import torch\n", "import math\nimport torch\n", False),
        ("import torch\n", "from __future__ import annotations\nimport torch\n", True),
        ("__init__()\n", "__init__()\n        self.width = 1\n", True),
        ("(missing)", "(x)", True),
    ],
)
def test_between_rounds_a_file_is_checked_again_only_for_definitions_that_it_uses(
    tree, examined, old, new, is_checked_again
):
    script = "import torch\nfrom helpers import Layer\ntorch.jit.script(Layer())\n"
    project = tree({"helpers.py": HELPERS, "net.py": script}, no_cache=True)
    analyse = partial(Analyser(history=History()).analyse, provisional=True)
    assert run(project, analyse=analyse).diagnostics
    edited = project.with_overlay({tree.root / "helpers.py": HELPERS.replace(old, new)})
    examined.clear()
    found = run(edited, analyse=analyse)
    assert ("net.py" in examined) == is_checked_again
    assert found.diagnostics == run(edited).diagnostics


def test_a_file_that_is_checked_again_leaves_repairs_to_an_earlier_one(tree, repaired):
    run(tree(SHARED))
    [shown] = run(tree({"b.py": SHARED["b.py"] + "# edited\n"})).diagnostics
    assert shown.fixes
    assert len(repaired) == 1


def test_no_search_is_repeated_for_a_result_whose_files_have_changed(tree, monkeypatch):
    script = "import torch\ndef _wide(x, **rest):\n    return x\ntorch.jit.script(_wide)\n"
    searched, real = [], Search.run
    monkeypatch.setattr(Search, "run", lambda it, project: searched.append(it) or real(it, project))
    run(tree({"wide.py": script, "caller.py": "from wide import _wide\n_wide(1)\n"}))
    assert searched
    searched.clear()
    run(tree({"wide.py": script.replace(", **rest", "")}))
    assert not searched


def test_a_job_leaves_the_repairs_that_another_had_in_the_last_round(tree):
    history, project = History(), tree(SHARED, no_cache=True)
    [shown] = run(project, analyse=Analyser(history=history).analyse).diagnostics
    moved = replace(shown, at=shown.at._replace(start=Position(9, 1)))
    # As for two workers, each of which has only one of the jobs.
    wanted = history.as_last_time(lambda job, found: found.diagnostics)
    asked = [
        list(wanted(Job(tree.root / n), FileResult(diagnostics=(moved,)))) for n in ("a.py", "b.py")
    ]
    assert asked == [[moved], []]
