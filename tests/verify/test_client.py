"""The memory budget, progress and cancelling."""

import sys
from pathlib import Path

import pytest
from small_modules import net

from tslint.driver.machine import available_memory
from tslint.project import Target, TslintError
from tslint.verify import Limits, Worker, verify
from tslint.verify.memory import MemoryBudget

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps memory")


@on_linux
@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": "5000"}),
        ("0::/pod/job", {"pod/memory.max": "5000", "pod/job/memory.max": "max"}),
        ("4:cpu,memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": "5000\n"}),
    ],
)
def test_a_container_limits_the_memory(tmp_path, groups, files):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **named}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert available_memory(tmp_path) == 5000


def test_shares_add_up_to_the_budget():
    budget = MemoryBudget(900, 3)
    with budget.reserved(1) as first, budget.reserved(2) as second:
        assert (first, second) == (300, 600)


@on_linux
def test_an_attempt_that_outgrows_its_share_gets_the_whole_budget(verified):
    # Memory that is never touched counts against the limit, and costs nothing.
    code = net("return x", init="torch.empty(3 * 2**29, dtype=torch.uint8)")
    with Worker(Path(sys.executable), Limits(memory=2**31)) as worker:
        assert verified(code, worker=worker).diagnostics == ()


def test_progress_has_one_total_and_closing_stops_the_attempt(project_of, tree):
    slow = net("return x", init="import time; time.sleep(600)").replace("Net", "Slow")
    project, told = project_of(net("return x") + slow), []

    def progress(doing, done, total):
        told.append((doing, done, total))
        if told.count(("Building Slow", 1, 2)) == 2:
            worker.close()

    with Worker(Path(sys.executable)) as worker, pytest.raises(TslintError, match="cancelled"):
        verify(project, [Target(tree.root)], worker=worker, progress=progress)
    assert ("Scripting Net", 0, 2) in told
    assert {total for _, _, total in told} <= {0, 2}


COUNT_PARSES = """
import os, sys
log = os.open(os.path.join(os.path.dirname(__file__), "parses"), os.O_WRONLY | os.O_CREAT)
def note(event, details):
    if event == "compile" and str(details[1]).endswith("helper.py") and type(details[0]) is bytes:
        os.write(log, b".")
sys.addaudithook(note)
"""


def test_attempts_share_the_parsing_of_a_text(verified, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("site")
    (folder / "sitecustomize.py").write_text(COUNT_PARSES)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    code = "from helper import scale\n" + net("return scale(x)")
    sound, broken = (f"def scale(x):\n    return x.{name}()\n" for name in ("relu", "bool"))
    with Worker(Path(sys.executable)) as worker:
        outcomes = [verified(code, {"helper.py": t}, worker=worker) for t in [sound] * 4 + [broken]]
    assert [bool(each.diagnostics) for each in outcomes] == [False] * 4 + [True]
    # By the first attempt, and then before the fork, once for each text.
    assert (folder / "parses").read_text() == "..."
