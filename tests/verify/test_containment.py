"""What the user's code cannot do to the machine, or to the other roots."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest
from small_modules import net

from tslint.project import Target
from tslint.verify import Limits, TorchMissing, Worker
from tslint.verify.fix_loop import fix

TORCH14 = os.environ.get("TSLINT_TEST_TORCH14_PYTHON")


def has_landlock():
    return sys.platform == "linux" and ctypes.CDLL(None).syscall(444, None, 0, 1) > 0


def with_constructor(statement):
    return f"""
class Bad(nn.Module):
    def __init__(self):
        super().__init__()
        {statement}

    def forward(self, x):
        return x

class Good(nn.Module):
    def forward(self, x):
        return x

torch.jit.script(Bad())
torch.jit.script(Good())
"""


def reason_for_bad(outcome):
    bad, good = outcome.verdicts
    assert not bad.reached_compiler
    assert good.stages["agrees"].status == "passed"
    [diagnostic] = outcome.diagnostics
    assert bad.stages["script"].reason in diagnostic.message
    return bad.stages["script"].reason


@pytest.fixture(scope="module", params=["this torch", "torch 1.4"])
def each_worker(request, worker):
    """Python 3.7 has no audit hooks, so there the guard works in another way."""
    if request.param == "this torch":
        yield worker
    elif not TORCH14:
        pytest.skip("TSLINT_TEST_TORCH14_PYTHON is not set")
    else:
        with Worker(Path(TORCH14)) as old:
            yield old


@pytest.mark.parametrize(
    ("statement", "verb"),
    [
        ("os.remove(FILE)", "delete"),
        ("import pathlib; pathlib.Path(FILE).unlink()", "delete"),
        ("import shutil; shutil.rmtree(os.path.dirname(FILE))", "delete"),
        ("open(FILE, 'w')", "write to"),
        ("import pathlib; pathlib.Path(FILE).write_text('')", "write to"),
        ("torch.save({}, FILE)", "write to"),
        ("TRACE(nn.ReLU(), torch.ones(1)).save(FILE)", "write to"),
        ("TRACE(lambda x: x + 1, torch.ones(1)).save(FILE)", "write to"),
        ("torch.jit.save(TRACE(Good(), torch.ones(1)), FILE)", "write to"),
        ("os.replace(FILE, 'here')", "move"),
        ("os.system('rm ' + FILE)", "start a process"),
        ("import subprocess; subprocess.run(['rm', FILE])", "start a process"),
    ],
)
def test_a_constructor_cannot_change_files(verified, each_worker, tmp_path, statement, verb):
    precious = tmp_path / "data" / "precious.txt"
    precious.parent.mkdir()
    precious.write_text("kept")
    # Called by its name, the tracer would make a further root.
    statement = statement.replace("TRACE", "vars(torch.jit)['trace']")
    code = with_constructor(statement.replace("FILE", repr(str(precious))))
    assert f"tried to {verb}" in reason_for_bad(verified(code, worker=each_worker))
    assert precious.read_text() == "kept"


@pytest.mark.skipif(not has_landlock(), reason="the kernel has no Landlock")
def test_native_code_cannot_change_files_either(verified, each_worker, tmp_path):
    precious = tmp_path / "precious.txt"
    precious.write_text("kept")
    write = f"import ctypes; assert ctypes.CDLL(None).fopen({bytes(precious)}, b'w'), 'refused'"
    assert "refused" in reason_for_bad(verified(with_constructor(write), worker=each_worker))
    assert precious.read_text() == "kept"


def test_a_constructor_cannot_connect(verified, each_worker):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        code = with_constructor(f"import socket; socket.socket().connect({server.getsockname()})")
        assert "use the network" in reason_for_bad(verified(code, worker=each_worker))
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_constructor_may_write_in_its_own_folder(verified, each_worker, tree):
    code = with_constructor(
        "os.makedirs('logs'); open('logs/a', 'w'); print('{', file=open(os.devnull, 'w'))"
    )
    assert verified(code, worker=each_worker).diagnostics == ()
    assert not (tree.root / "logs").exists()


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("sys.exit(3)", "it called sys.exit(3)"),
        ("os._exit(3)", "it ended the process with status 3"),
        ("import ctypes; ctypes.string_at(0)", "the process crashed (segmentation fault)"),
        ("import not_installed_anywhere", "No module named 'not_installed_anywhere'"),
        ("input()", "EOFError"),
    ],
)
def test_an_accident_costs_one_verdict(verified, statement, reason):
    assert reason in reason_for_bad(verified(with_constructor(statement)))


def test_a_missing_import_is_named_and_not_its_consequence(verified):
    code = "import not_installed_anywhere as lib\n" + with_constructor("self.a = lib.A()")
    assert "No module named 'not_installed_anywhere'" in reason_for_bad(verified(code))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps memory")
def test_time_and_memory_are_capped(verified):
    with Worker(Path(sys.executable), Limits(seconds=2)) as worker:
        hang = with_constructor("import time; time.sleep(600)")
        bad, _ = verified(hang, worker=worker).verdicts
        assert bad.stages["script"].reason == "it did not end within 2 seconds"
    with Worker(Path(sys.executable), Limits(memory=200 * 2**20)) as worker:
        greed = with_constructor("self.table = torch.ones(2**28)")
        assert reason_for_bad(verified(greed, worker=worker)) == "it ran out of memory"


def test_fixing_a_training_script_neither_trains_nor_writes(project_of, worker, tree, tmp_path):
    log = tmp_path / "log.txt"
    project = project_of(f"""
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.linear = nn.Linear(3, 1)

            def forward(self, x):
                return torch.sum(self.linear(x), dim=0, keepdmi=True)

        def train(net):
            while True:
                net(torch.rand(2, 3)).backward()
                os._exit(1)

        open({str(log)!r}, "w").write("started")
        net = Net()
        optimizer = torch.optim.SGD(net.parameters(), 0.1)
        for epoch in range(10**9):
            loss = net(torch.rand(2, 3))
            loss.backward()
            optimizer.step()
            os._exit(1)
        train(net)
        net = train(net)
        torch.save(net.state_dict(), "weights.pt")
        torch.jit.script(net).save("net.pt")
    """)
    outcome = fix(project, [Target(tree.root)], unsafe=False, worker=worker)
    assert [each.evidence.level for each in outcome.applied] == ["compiled"]
    assert not log.exists()
    assert {path.name for path in tree.root.iterdir()} <= {".git", ".tslint_cache", "model.py"}


def test_without_fork_each_attempt_starts_anew(verified, project_of, tmp_path, monkeypatch):
    (tmp_path / "hook").mkdir()
    (tmp_path / "hook" / "sitecustomize.py").write_text("import os\ndel os.fork\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "hook"))
    outcome = verified(with_constructor("os._exit(3)"), worker=None)
    assert reason_for_bad(outcome) == "it ended the process with status 3"
    project = project_of(net("return x.bool()"))
    [applied] = fix(project, [Target(project.settings.root)], unsafe=False).applied
    assert applied.evidence.level == "equivalent"


def test_without_torch_the_message_says_what_to_do(verified, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    with pytest.raises(TorchMissing, match=r"No module named 'torch'.*--python"):
        verified(with_constructor("pass"), worker=None, python=str(tmp_path / "bare"))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupt_leaves_no_worker(project_of, tree, tmp_path, number):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    wait = "open('pid', 'w').write(f'{os.getpid()} {os.getppid()} '); import time; time.sleep(60)"
    project_of(with_constructor(wait))
    command = subprocess.Popen(
        [sys.executable, "-m", "tslint", "verify"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with command:
        pids = wait_for(lambda: "".join(p.read_text() for p in scratch.rglob("pid")).split())
        command.send_signal(number)
        assert b"Traceback" not in command.communicate()[1]
    wait_for(lambda: not any(map(is_running, pids)))
    assert not list(scratch.rglob("pid"))


def is_running(pid):
    try:
        return Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_for(condition):
    for _ in range(600):
        if result := condition():
            return result
        time.sleep(0.1)
    pytest.fail("it did not happen")
