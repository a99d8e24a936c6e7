import os
import signal
import subprocess
import sys
import time
import venv

import pytest

SLOW_TO_BUILD = """\
import time
import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        time.sleep(600)

    def forward(self, x):
        return x.sum(dimm=0)
"""


def test_the_demo_shows_both_rewrites_and_ends_with_an_archive(checkout, path_with_tools, tmp_path):
    fixture = checkout / "fixtures/founding"
    before = {path: path.read_bytes() for path in fixture.rglob("*")}
    shown = subprocess.check_output(
        ["sh", checkout / "fixtures/demo.sh"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path_with_tools},
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "has no keyword `dytpe`" in shown
    assert "dtype=torch.float16, layout=base.layout, device=base.device)" in shown
    assert "torch.full(base.shape, val, dtype=torch.float16, device=base.device)" in shown
    assert shown.count("compiled: ") == shown.count("1 root passed.") == 2
    assert "Exported Spotter" in shown and (tmp_path / "build/spotter.pt").is_file()
    assert {path: path.read_bytes() for path in fixture.rglob("*")} == before


def test_the_readme_shows_real_output(run_tslint, founding, checkout):
    done = run_tslint("check")
    assert f"$ tslint check\n{done.stdout}{done.stderr}" in (checkout / "README.md").read_text()


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\r\n"), ("latin-1", "\r\n"), ("utf-8", "\r")]
)
def test_a_diff_applies_to_the_file_as_it_is_saved(run_tslint, founding, tmp_path, encoding, end):
    coding = "# coding: latin-1\n" if encoding == "latin-1" else ""
    text = coding + founding.read_text().replace("16)", "16)  # é")
    saved = text.replace("\n", end).encode(encoding)
    founding.write_bytes(saved)
    done = run_tslint("fix", "--diff", "--no-verify", text=False)
    assert (done.returncode, founding.read_bytes()) == (1, saved)
    assert b"Would fix 1 problem in 1 file:" in done.stderr
    subprocess.run(
        ["git", "apply", "--whitespace=nowarn"], input=done.stdout, cwd=tmp_path, check=True
    )
    assert founding.read_bytes() == saved.replace(b"dytpe", b"dtype")


def test_standard_input_is_fixed_to_standard_output(run_tslint, founding):
    source = founding.read_text()
    done = run_tslint("fix", "--no-verify", "--stdin-filename", "model.py", input=source)
    assert (done.returncode, done.stdout) == (0, source.replace("dytpe", "dtype"))
    assert founding.read_text() == source


def test_without_torch_nothing_is_written(run_tslint, founding, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    source = founding.read_text()
    done = run_tslint("fix", "--python", "bare")
    assert (done.returncode, founding.read_text()) == (2, source)
    assert "--python" in done.stderr
    assert "--no-verify" in done.stderr


def test_verify_gives_a_table_and_the_compilers_error(run_tslint, founding):
    founding.write_text(f"{founding.read_text()}\n@torch.jit.script\ndef fine(x):\n    return -x\n")
    done = run_tslint("verify", "--output-format", "concise")
    lines = [line.split() for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert lines[0][0].startswith("model.py:6:")
    assert ["root", "at", "script", "save", "load", "run", "agrees"] in lines
    assert ["half_like", "model.py:5", "FAILED", "-", "-", "-", "-"] in lines
    assert ["fine", "model.py:9", "ok", "ok", "ok", "ok", "ok"] in lines
    assert done.stderr.endswith("1 root failed, 1 root passed.\n")


SEVERAL = """\
import torch

class Net(torch.nn.Module):
    def __init__(self, shift=0):
        super().__init__()
        self.shift = shift

    def forward(self, x, k: int = 1):
        return x * k + self.shift

def cases():
    return [(Net(), (torch.rand(2),)), (Net(), (torch.ones(3, 4).long(),), {"k": 3})]

for shift in (1, 2):
    torch.jit.script(Net(shift))
torch.jit.script(Net()), torch.jit.script(Net(3))
"""


def test_the_rows_of_one_root_can_be_told_apart(run_tslint, tmp_path):
    (tmp_path / "model.py").write_text(SEVERAL)
    (tmp_path / "pyproject.toml").write_text('[tool.tslint]\nexamples = ["model.py::cases"]')
    lines = run_tslint("verify").stdout.splitlines()
    assert [" ".join(line.split()[:-5]) for line in lines if line.startswith("Net")] == [
        "Net (entry 1) model.py:11",
        "Net (entry 2) model.py:11",
        "Net (round 1) model.py:15",
        "Net (round 2) model.py:15",
        "Net model.py:16:18",
        "Net model.py:16:43",
    ]
    assert "  called with (x: int64[3, 4], k: 3) and 4 other calls" in lines


def children(pid):
    listed = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout
    return [found for child in map(int, listed.split()) for found in (child, *children(child))]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_worker_and_no_edit(tmp_path, number):
    (tmp_path / "model.py").write_text(SLOW_TO_BUILD)
    command = [sys.executable, "-m", "tslint", "fix", "--unsafe-fixes"]

    def heed_interrupts():
        # A shell starts background jobs with SIGINT ignored, and Python leaves it so.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=heed_interrupts
    ) as process:
        while len(workers := children(process.pid)) < 2:
            assert process.poll() is None
            time.sleep(0.2)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number
    assert not any(map(is_running, workers))
    assert (tmp_path / "model.py").read_text() == SLOW_TO_BUILD


def test_a_call_that_check_cannot_work_out_is_named_and_then_verified(run_tslint, tmp_path):
    (tmp_path / "export.py").write_text(
        "import parts, torch\n"
        "torch.jit.script(eval('parts.Sum()'))\n"
        "torch.jit.script(torch.nn.ReLU())\n"
    )
    (tmp_path / "parts.py").write_text(
        "import torch\nclass Sum(torch.nn.Module):\n"
        "    def forward(self, x):\n        return x.sum(dimm=0)\n"
    )
    assert "cannot tell what is scripted at export.py:2" in run_tslint("check").stderr
    done = run_tslint("verify", "--output-format", "concise")
    assert (done.returncode, done.stdout[:10]) == (1, "parts.py:4")


def test_a_release_without_the_compiler_is_said_to_be_one(run_tslint, founding):
    assert "has no `torch.jit.script`" in run_tslint("check", "--target-torch", "2.16").stderr
    assert "has no `torch.jit.script`" not in run_tslint("check").stderr


def test_select_does_not_hide_that_verify_failed(run_tslint, tmp_path):
    code = "import torch\ndef f(x):\n    return x.sum(dimm=0)\ntorch.jit.script(f)\n"
    (tmp_path / "model.py").write_text(code)
    assert run_tslint("verify", "--select", "TS2").returncode == 1
    assert run_tslint("verify", "--ignore", "compiler-error").returncode == 0
