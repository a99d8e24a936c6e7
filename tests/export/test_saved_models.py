"""`tslint verify model.pt`."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tslint import api

TORCH14 = os.environ.get("TSLINT_TEST_TORCH14_PYTHON")


@pytest.fixture(scope="module")
def saved(tmp_path_factory, in_fork):
    folder = tmp_path_factory.mktemp("saved")
    in_fork(Path(__file__).with_name("saved_models.py"), "write", folder)
    return folder


def rewritten(source, target, changes):
    """A copy of an archive, compressed, with other contents for some records."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name.partition("/")[2]) or old.read(name), None, 1)
    return target


def test_an_archive_is_described(saved, run_tslint):
    done = run_tslint("verify", "net.pt", cwd=saved)
    assert done.returncode == 0
    for fact in (
        "net.pt is a TorchScript archive in format 3, written by torch 2.1 or later.",
        "forward(x: Tensor, scale: float=0.5) -> (scores: Tensor, count: int)\n",
        "width() -> int\n",
        "aten::silu",
        "weights on cpu",
        "cuda:1 in its code or attributes",
        "yes, with torch 2.13",
    ):
        assert fact in done.stdout
    assert "quoted" not in done.stdout


def test_a_custom_operator_counts_even_in_a_branch_and_no_pickle_is_run(saved, tmp_path):
    with zipfile.ZipFile(saved / "pickle.pt") as archive:
        trap = archive.read("pickle/data.pkl")
    disguised = rewritten(saved / "net.pt", tmp_path / "disguised", {"data.pkl": trap})
    outcome = api.verify(saved / "custom.pt", shutil.copy(disguised, saved))
    custom, disguised = outcome.archives
    assert (custom.loads, custom.custom_operators) == (False, ("mine::twice",))
    assert "lacks `mine::twice`" in outcome.diagnostics[0].message
    assert not disguised.loads and not (saved / "unpickled").exists()


@pytest.mark.parametrize(
    ("name", "kind"),
    [("pickle.pt", "torch.save"), ("legacy.pt", "torch.save"), ("program.pt2", "torch.export")],
)
def test_other_kinds_of_file_are_named(name, kind, saved, run_tslint):
    done = run_tslint("verify", name, "--output-format", "json", cwd=saved)
    [finding] = json.loads(done.stdout)
    assert (done.returncode, finding["name"], finding["filename"]) == (
        1,
        "unloadable-archive",
        name,
    )
    assert kind in finding["message"]
    assert not (saved / "unpickled").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:5000] + bytes([data[5000] ^ 1]) + data[5001:], "checksum"),
        (lambda data: b"", "empty"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (lambda data: data[::-1], "not a file that torch writes"),
    ],
)
def test_a_damaged_file_is_refused_without_torch(damage, message, saved, tmp_path):
    (tmp_path / "model.pt").write_bytes(damage((saved / "net.pt").read_bytes()))
    outcome = api.verify(tmp_path / "model.pt")
    assert message in outcome.diagnostics[0].message
    assert outcome.toolchain is None


@pytest.mark.parametrize(("record", "size"), [("data.pkl", 65), ("data/0", 270)])
def test_a_file_that_unpacks_to_too_much_is_refused(record, size, saved, tmp_path):
    bomb = rewritten(saved / "net.pt", tmp_path / "model.pt", {record: bytes(size * 2**20)})
    outcome = api.verify(bomb)
    assert ([each.name for each in outcome.diagnostics], outcome.toolchain) == (
        ["limit-exceeded"],
        None,
    )


@pytest.mark.skipif(not TORCH14, reason="no interpreter with torch 1.4")
def test_the_real_torch_1_4_loads_its_own_archive_and_not_a_new_one(saved):
    script = "import torch; torch.jit.script(torch.nn.Linear(2, 2)).save('old.pt')"
    subprocess.run([TORCH14, "-c", script], cwd=saved, check=True)
    outcome = api.verify(saved / "old.pt", saved / "net.pt", python=TORCH14)
    old, new = outcome.archives
    assert (old.loads, old.writer, old.weight_devices) == (True, "torch 1.4 or older", ("cpu",))
    assert old.signatures == ("forward(input: Tensor) -> Tensor",)
    assert (new.loads, new.loaded_by.torch) == (False, "1.4.0")
    [finding] = outcome.diagnostics
    assert "reads formats up to 2" in finding.message and "`aten::silu`" in finding.message


def test_the_tables_stand_in_for_an_older_target(saved):
    [finding] = api.verify(saved / "net.pt", target_torch="1.5").diagnostics
    assert "the target, torch 1.5, would not load it: it lacks `aten::silu`" in finding.message
