import ast
import json
import os
import pty
import resource
import subprocess
import sys
from functools import partial

import pytest

from tslint.driver import catalogue

TYPO = "model.py:6:39: error[TS101 unknown-keyword]: `torch.full_like` has no keyword `dytpe`\n"
CONCISE = ("check", "--output-format", "concise")


def test_findings_and_summary_take_different_streams(run_tslint, founding):
    done = run_tslint(*CONCISE)
    assert (done.returncode, done.stdout) == (1, TYPO)
    assert done.stderr.startswith("Checked 1 file from 1 root (half_like), for torch ")
    assert done.stderr.endswith("Found 1 error. `tslint fix` can repair 1.\n")

    done = run_tslint(*CONCISE, "--exit-zero", "--quiet")
    assert (done.returncode, done.stdout, done.stderr) == (0, TYPO, "")


def test_old_torch_is_mentioned_only_without_a_target(run_tslint, founding):
    founding.write_text(founding.read_text().replace("dytpe", "dtype"))
    done = run_tslint("check")
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.splitlines()[1:] == [
        "1 `*_like` call would need a rewrite for torch 1.4 and older; see `--target-torch 1.4`.",
        "No problems found.",
    ]
    assert "1.4" not in run_tslint("check", "--target-torch", "2.13").stderr
    assert run_tslint("check", "--target-torch", "1.4").returncode == 1


@pytest.mark.parametrize("arguments", [["plain.py"], ["--exclude", "plain.py", "plain.py"]])
def test_zero_roots_do_not_read_as_clean(run_tslint, tmp_path, arguments):
    (tmp_path / "plain.py").write_text("x = 1\n")
    done = run_tslint("check", "--output-format", "json", *arguments)
    assert (done.returncode, done.stdout) == (0, "[]\n")
    assert done.stderr.startswith("Nothing was checked")
    assert "No problems" not in done.stderr


def test_a_scripted_helper_does_not_make_unchecked_modules_look_clean(run_tslint, tmp_path):
    helper = "import torch\n@torch.jit.script\ndef double(x):\n    return x * 2\n"
    (tmp_path / "model.py").write_text(helper)
    assert "--all-modules" not in run_tslint("check").stderr
    (tmp_path / "model.py").write_text(f"{helper}class Net(torch.nn.Module):\n    pass\n")
    assert "--all-modules" in run_tslint("check").stderr
    assert "--all-modules" not in run_tslint("check", "model.py::double").stderr


def test_check_imports_neither_torch_nor_the_project(run_tslint, founding, tmp_path):
    (tmp_path / "helper.py").write_text("open('helper ran', 'w')\n")
    founding.write_text(f"import helper\n{founding.read_text()}open('model ran', 'w')\n")
    done = run_tslint("check", "--output-format", "json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout)[0]["fix"]["edits"][0]["content"] == "dtype"
    timed = [line for line in done.stderr.splitlines() if line.startswith("import time:")]
    imported = {line.split("|")[-1].strip().split(".")[0] for line in timed}
    assert "tslint" in imported
    assert imported.isdisjoint({"torch", "numpy", "pygls", "lsprotocol", "model", "helper"})
    assert list(tmp_path.glob("* ran")) == []


def test_standard_input_stands_for_a_file(run_tslint, founding):
    source = founding.read_text()
    founding.write_text("")
    assert run_tslint(*CONCISE, "-", "--stdin-filename", "model.py", input=source).stdout == TYPO
    assert run_tslint(*CONCISE, "-", input=source).stdout == TYPO.replace("model.py", "-")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "missing.py"], "There is no file or folder"),
        (["check", "--select", "unknown-keywrod"], "did you mean `unknown-keyword`?"),
        (["check", "--statistics", "--output-format", "sarif"], "no `sarif` format"),
        (["check", "--per-file-ignores", "TS101"], "PATTERN:RULE"),
        (["check", "-", "model.py"], "must be the only TARGET"),
        (["rule", "unknown-keywrod"], "did you mean `unknown-keyword`?"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(run_tslint, founding, arguments, message):
    done = run_tslint(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_options_override_settings(run_tslint, founding, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.tslint]\noutput-format = "concise"\n')
    assert run_tslint("check").stdout == TYPO
    counts = json.loads(run_tslint("check", "--statistics", "--output-format", "json").stdout)
    assert [(row["code"], row["count"], row["fixable"]) for row in counts] == [("TS101", 1, 1)]
    assert run_tslint("check", "--per-file-ignores", "mod*.py:TS101").returncode == 0


def test_a_closed_pipe_changes_nothing(founding, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tslint", "check", "--quiet"]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_terminal_that_lacks_a_character_gets_an_escape(run_tslint, founding):
    founding.rename(founding.with_name("重.py"))
    done = run_tslint(*CONCISE, env={"PYTHONIOENCODING": "latin-1"})
    assert done.stdout == TYPO.replace("model", r"\u91cd")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour(founding, tmp_path, no_color):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    command = [sys.executable, "-m", "tslint", *CONCISE]
    subprocess.run(command, cwd=tmp_path, env=environment, stdout=terminal, stderr=terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"dytpe" in shown
    assert (b"\x1b[" in shown) == (not no_color)


def test_rule_lists_every_rule_and_shows_a_page(run_tslint, checkout):
    listed = run_tslint("rule").stdout
    assert [line.split()[:3] for line in listed.splitlines()] == list(map(list, catalogue()))
    assert "`tslint export` wrote no archive" in listed
    assert ".md" not in listed
    page = (checkout / "rules/unknown-keyword.md").read_text(encoding="utf-8")
    assert run_tslint("rule", "TS101").stdout == page


def test_bash_completes_rule_names(path_with_tools):
    script = """
        eval "$(tslint completion bash)"
        COMP_WORDS=(tslint check --select TS001,unknown-keyw) COMP_CWORD=3
        _tslint_completion tslint
        echo "${COMPREPLY[@]}"
    """
    environment = os.environ | {"PATH": path_with_tools}
    completed = subprocess.check_output(["bash", "-c", script], env=environment, text=True)
    assert completed == "TS001,unknown-keyword\n"


def test_a_linked_cache_folder_is_not_written_through(run_tslint, founding, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / ".tslint_cache").symlink_to("elsewhere")
    assert run_tslint(*CONCISE, env={"TSLINT_CACHE_DIR": ""}).stdout == TYPO
    assert not any((tmp_path / "elsewhere").iterdir())


def test_a_staged_file_may_be_named_like_an_option(run_tslint, founding):
    founding.rename(founding.with_name("-x.py"))
    assert run_tslint(*CONCISE, "-x.py").stdout == TYPO.replace("model", "-x")


def test_lack_of_memory_is_called_that(run_tslint, tmp_path):
    (tmp_path / "flat.py").write_text("v = [1, 0]\n" * 300_000)
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (400 * 2**20,) * 2)
    done = run_tslint("check", preexec_fn=limit)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("tslint: there is not enough memory")


OLD_FINDINGS = """\
import torch


@torch.jit.script
def f(x):
    a = x.sum(dimm=0) + x.nothing()  # why
    b = x.sum(dimm=0)  # type: ignore
    c = x.nothing() + x.sum(dimm=0)  # tslint: ignore[unknown-keyword]
    return x.sum(dimm=0) + \\
        a + b + c
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_added_ignores_silence_todays_findings_and_no_others(run_tslint, tmp_path, newline):
    file = tmp_path / "model.py"
    file.write_bytes(OLD_FINDINGS.replace("\n", newline).encode())
    done = run_tslint("check", "--add-ignores")
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.startswith("Silenced 5 findings with comments in 1 file.")
    after = file.read_bytes().decode()
    assert ast.dump(ast.parse(after)) == ast.dump(ast.parse(OLD_FINDINGS))
    assert f"keyword]{newline}    b = x.sum(dimm=0)  # type: ignore{newline}" in after
    assert run_tslint("check").returncode == 0
    file.write_bytes(after.replace("    return", f"    x.sum(new=0){newline}    return").encode())
    assert run_tslint(*CONCISE).stdout.count("\n") == 1


def test_a_terminal_is_told_which_file_is_being_checked(founding, tmp_path):
    (tmp_path / "other.py").write_text("x = 1\n")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tslint", *CONCISE]
    options = {"cwd": tmp_path, "env": os.environ | {"TERM": "xterm"}}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, text=True, **options)
    shown = os.read(ours, 4096).decode().split("\r")
    assert shown[:3] == ["[0/2] Checking model.py", "[1/2] Checking other.py", " " * 23]
    assert done.stdout == TYPO


def test_a_broken_cell_leaves_the_rest_of_a_notebook_checked(run_tslint, founding):
    model = founding.read_text().replace("return ", "return from_the_broken_cell + ")
    cells = [{"cell_type": "code", "source": text} for text in ("from_the_broken_cell = (", model)]
    founding.with_suffix(".ipynb").write_text(json.dumps({"cells": cells}))
    found = json.loads(run_tslint("check", "model.ipynb", "--output-format", "json").stdout)
    assert [(each["cell"], each["code"]) for each in found] == [(1, "TS001"), (2, "TS101")]
