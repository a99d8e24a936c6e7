import json
import os
import signal
import subprocess

import pytest

from tslint.diagnostics import Fix
from tslint.edits import plan, unified_diff, write
from tslint.intents import Replace, ref
from tslint.project import Project, TslintError, load_settings


def fixed(folder, files, code="new"):
    """Files whose last statement is replaced, and the project that they were read in."""
    for name, contents in files.items():
        (folder / name).write_bytes(contents)
    project = Project(load_settings(folder))
    sources = [project.source(folder / name) for name in files]
    intents = [Replace(source.span(source.tree.body[-1].value), code) for source in sources]
    return plan([Fix("", tuple(intents))], project).texts, project


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "before",
    [
        b"\xef\xbb\xbfold\r\n",
        b"# coding: latin-1\n'\xe9'; old",
        b"# coding: cp932\n# \xfb\xfc \x87\x90\n'\x81\xe0'; old  # \xee\xe0 \x87\x90\n",
        b"# coding: iso2022_jp\n# \x1b$@4A\x1b(J\nold\n",
        b"a = 1\r\n\x0c\nb = 2\rold\n",
    ],
)
def test_every_other_byte_is_kept(tmp_path, before):
    write(*fixed(tmp_path, {"a.py": before}))
    assert contents(tmp_path) == {"a.py": before.replace(b"old", b"new")}


def test_text_that_the_encoding_cannot_hold_is_not_planned(tmp_path):
    texts, _ = fixed(tmp_path, {"a.py": b"# coding: latin-1\nold"}, code="ξ")
    assert not texts


def test_mode_and_link_are_kept(tmp_path):
    real, link = tmp_path / "real.py", tmp_path / "a.py"
    real.touch()
    real.chmod(0o751)
    link.symlink_to(real)
    write(*fixed(tmp_path, {"a.py": b"old"}))
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o751)


def test_file_changed_meanwhile_stops_the_whole_write(tmp_path):
    texts, project = fixed(tmp_path, {"a.py": b"old", "b.py": b"old"})
    (tmp_path / "b.py").write_text("edited")
    with pytest.raises(TslintError, match=r"b\.py changed during the run"):
        write(texts, project)
    assert contents(tmp_path) == {"a.py": b"old", "b.py": b"edited"}


def test_failure_half_way_is_undone(tmp_path, monkeypatch):
    texts, project = fixed(tmp_path, {"a.py": b"old", "b.py": b"old"})
    replace = os.replace

    def fail_on_second(source, target):
        if target.name == "b.py":
            raise OSError(28, "No space left on device", source, None, target)
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_on_second)
    with pytest.raises(TslintError, match=r"b\.py: No space left"):
        write(texts, project)
    assert contents(tmp_path) == {"a.py": b"old", "b.py": b"old"}


def test_interrupt_waits_until_every_file_is_written(tmp_path, monkeypatch):
    texts, project = fixed(tmp_path, {"a.py": b"old", "b.py": b"old"})
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *p: (replace(*p), signal.raise_signal(signal.SIGINT)))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write(texts, project)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert contents(tmp_path) == {"a.py": b"new", "b.py": b"new"}


def test_notebook_is_fixed_in_its_cells(tmp_path):
    sources = [["%%time\n", "import os"], ["# about\n", "old"]]
    cells = [{"cell_type": "code", "source": source, "outputs": []} for source in sources]
    write(*fixed(tmp_path, {"a.ipynb": json.dumps({"cells": cells}).encode()}, ref("math.pi")))
    assert [cell["source"] for cell in json.loads((tmp_path / "a.ipynb").read_text())["cells"]] == [
        ["%%time\n", "import math\n", "import os"],
        ["# about\n", "math.pi"],
    ]


def test_git_applies_the_diff(tmp_path, monkeypatch):
    files = {"a b.py": b"\xef\xbb\xbfold", "c\n+d.py": b"x = 1\r\nold\r\n", "é.py": b"\x0c\nold\n"}
    monkeypatch.chdir(tmp_path)
    diff = unified_diff(*fixed(tmp_path, files))
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff, check=True)
    assert contents(tmp_path) == {name: old.replace(b"old", b"new") for name, old in files.items()}
