"""`tslint export` and `api.export`, from the outside."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent

import pytest

from tslint import api

HEAD = "import os, sys, torch\nfrom torch import nn\n"
NET = """
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(4, 2)
            self.options = {"scale": 2, "name": "net"}

        def forward(self, x):
            return self.layer(x) * self.options["scale"]
"""
TORCH = Path(find_spec("torch").origin).parent
TORCH14 = os.environ.get("TSLINT_TEST_TORCH14_PYTHON")


@pytest.fixture
def deploy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(*parts):
        (tmp_path / "deploy.py").write_text(HEAD + "".join(map(dedent, parts)))

    return write


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_model_goes_from_its_source_to_a_cpp_call(run_tslint, tmp_path, checkout):
    shutil.copytree(checkout / "fixtures/shipping", tmp_path, dirs_exist_ok=True)
    before = files_in(tmp_path)
    arguments = "--output", "out/model.pt", "--test-data", "out/data.pt", "--emit", "out"
    done = run_tslint("export", "deploy.py::trained", *arguments, env={"PYTHONPATH": ""})
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "forward(audio: Tensor, gain: float" in done.stderr
    assert "-> (scores: Tensor, frames: int)" in done.stderr
    written = {path.name for path in files_in(tmp_path).keys() - before.keys()}
    assert written == {"model.pt", "data.pt", "model_exported.py"}
    assert before.items() <= files_in(tmp_path).items()
    assert "spotter.py:" in (tmp_path / "out/model_exported.py").read_text()

    if not shutil.which("c++"):
        pytest.skip("no C++ compiler")
    flags = [f"-I{TORCH}/include", f"-L{TORCH}/lib", f"-Wl,-rpath,{TORCH}/lib"]
    build = ["c++", "-std=c++20", "run.cpp", *flags, "-ltorch_cpu", "-lc10", "-o", "run"]
    subprocess.run(build, cwd=tmp_path, check=True)
    ran = subprocess.run(
        ["./run", "out/model.pt", "out/data.pt"], cwd=tmp_path, capture_output=True
    )
    assert (ran.returncode, ran.stdout) == (0, b"call 0 agrees\n")


def test_the_function_runs_as_python_would_run_it(deploy, tmp_path, in_fork):
    deploy(
        NET,
        """
        class Served(Net):
            def infer(self, x, shift):
                return self(x) + shift

        def trained():
            model = Served()
            weights = {"layer.weight": torch.full((2, 4), 0.1), "layer.bias": torch.ones(2)}
            torch.save(weights, "w.pt")
            model.load_state_dict(torch.load("w.pt"))
            os.system("echo from a process")
            return model.eval(), (torch.rand(3, 4),), {"shift": 1.5}

        def call(path):
            return torch.jit.load(path).infer(torch.ones(1, 4), 10.0).tolist()

        if __name__ == "__main__":
            sys.exit("not to be run")
        """,
    )
    (tmp_path / "pyproject.toml").write_text('[tool.tslint]\nexamples = ["deploy.py::trained"]\n')
    (tmp_path / "real.pt").write_text("old")
    (tmp_path / "real.pt").chmod(0o640)
    (tmp_path / "link.pt").symlink_to("real.pt")
    outcome = api.export(output="link.pt", method="infer")
    assert (outcome.diagnostics, outcome.output) == ((), "from a process")
    assert outcome.archive.signatures[0] == "infer(x: Tensor, shift: float) -> Tensor"
    assert (tmp_path / "link.pt").is_symlink()
    assert (tmp_path / "real.pt").stat().st_mode & 0o777 == 0o640
    result = in_fork(tmp_path / "deploy.py", "call", tmp_path / "real.pt")
    assert result == [pytest.approx([12.8, 12.8])]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('torch.load("missing.pt")', "its function failed: FileNotFoundError"),
        ("return Net()", "returns a value of type `Net`, not a model with arguments"),
        ("os.abort()", "while running trained, the process crashed"),
    ],
)
def test_a_failure_is_a_finding_and_spares_the_old_file(line, message, deploy, run_tslint):
    deploy(f"def trained():\n    {line}\n", NET)
    Path("model.pt").write_text("old")
    done = run_tslint("export", "deploy.py::trained", "-o", "model.pt", "--output-format", "json")
    [finding] = json.loads(done.stdout)
    assert (done.returncode, finding["name"]) == (1, "export-refused")
    assert message in finding["message"]
    assert finding["location"]["row"] == (4 if "load" in line else 3)
    assert sorted(os.listdir()) == ["deploy.py", "model.pt"]
    assert Path("model.pt").read_text() == "old"


def test_a_refusal_stands_on_the_line_that_no_archive_can_run(deploy):
    deploy(
        """
        class Net(nn.Module):
            def forward(self, x):
                return x + hash(x.numpy().tobytes()) % 7  # tslint: ignore

        def trained():
            return Net().eval(), (torch.rand(3),)
        """
    )
    outcome = api.export("deploy.py::trained", output="model.pt", ignore=["ALL"])
    [finding] = outcome.diagnostics
    assert (finding.at.path.name, finding.at.start.row, outcome.archive) == ("deploy.py", 6, None)


def test_an_operator_that_only_python_has_is_refused(deploy):
    deploy(
        """
        @torch.library.custom_op("mine::twice", mutates_args=())
        def twice(x: torch.Tensor) -> torch.Tensor:
            return x * 2

        class Net(nn.Module):
            def forward(self, x):
                return torch.ops.mine.twice(x)

        def trained():
            return Net().eval(), (torch.rand(3),)
        """
    )
    [finding] = api.export("deploy.py::trained", output="model.pt").diagnostics
    assert "`mine::twice`" in finding.message


def test_the_checkpoint_is_not_overwritten(deploy):
    deploy(NET, "def trained():\n    open('model.pt').read()\n    return Net(), torch.rand(4)\n")
    Path("model.pt").write_text("weights")
    with pytest.raises(api.TslintError, match=r"opens .*model\.pt, which would be overwritten"):
        api.export("deploy.py::trained", output="model.pt")
    assert Path("model.pt").read_text() == "weights"


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (".", {}, "Name the function to export"),
        (".", {"examples": ["deploy.py::a", "deploy.py::b"]}, "several examples"),
        ("absent.py::trained", {}, "does not exist"),
        ("deploy.py::trained", {"output": "deploy.py"}, "a name for source code"),
        ("deploy.py::trained", {"output": "."}, "not a regular file"),
        ("deploy.py::trained", {"output": "deploy.py/model.pt"}, "Cannot write"),
        ("deploy.py::trained", {"test_data": "./model.pt"}, "a file each"),
        ("deploy.py::trained", {"emit": "."}, "was not written by `export`"),
        ("deploy.py::trained", {"runtime": "absent"}, "no Python interpreter"),
        ("deploy.py::trainde", {}, "did you mean `trained`"),
    ],
)
def test_a_request_that_cannot_be_met(target, options, message, deploy):
    deploy("def trained(): ...")
    Path("model_exported.py").write_text("mine = 1")
    with pytest.raises(api.TslintError, match=f"(?i){message}"):
        api.export(target, **{"output": "model.pt", **options})


@pytest.mark.skipif(not TORCH14, reason="no interpreter with torch 1.4")
def test_an_old_runtime_refuses_the_archive(deploy):
    deploy("def trained():\n    return nn.SiLU().eval(), torch.rand(4)\n")
    outcome = api.export("deploy.py::trained", output="model.pt", runtime=TORCH14)
    [finding] = outcome.diagnostics
    assert "torch 1.4.0 cannot load it" in finding.message and "`aten::silu`" in finding.message
    assert not Path("model.pt").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_an_interrupt_leaves_no_file_and_no_process(deploy, tmp_path):
    deploy(
        """
        def trained():
            with open("draft", "w") as file:
                file.write(str(os.getpid()))
            os.rename("draft", "pid")
            __import__("time").sleep(600)
        """
    )
    command = [sys.executable, "-m", "tslint", "export", "deploy.py::trained", "-o", "model.pt"]
    with subprocess.Popen(command) as process:
        while not Path("pid").exists() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGTERM)
    assert sorted(os.listdir()) == ["deploy.py", "pid"]
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)
