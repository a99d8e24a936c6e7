"""tslint as others get it. These tests install packages, so they need pip's index."""

import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

PUBLISHED = (".gitignore", ".pre-commit-hooks.yaml", "README.md", "pyproject.toml")
SCRIPTED_ELSEWHERE = "import torch\nfrom model import half_like\n\ntorch.jit.script(half_like)\n"


def run(*command, cwd, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    return done.returncode, done.stdout + done.stderr


def succeed(*command, cwd):
    status, output = run(*command, cwd=cwd)
    assert status == 0, output
    return output


def commit_all(folder):
    succeed("git", "init", cwd=folder)
    succeed("git", "add", ".", cwd=folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    succeed("git", *author, "-c", "commit.gpgsign=false", "commit", "-m", "All", cwd=folder)


@pytest.fixture(scope="module")
def repository(tmp_path_factory, checkout):
    """The working tree as a repository, so that changes count before they are committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in PUBLISHED:
        shutil.copy(checkout / name, folder)
    for name in ("tslint", "rules", "tests", "fixtures", "benchmarks"):
        shutil.copytree(checkout / name, folder / name, ignore=shutil.ignore_patterns("__py*"))
    commit_all(folder)
    return folder


def test_a_wheel_and_a_git_url(repository, founding, tmp_path, tmp_path_factory):
    place = tmp_path_factory.mktemp("installed")
    pip = (sys.executable, "-m", "pip")
    succeed(*pip, "wheel", "--no-deps", repository, cwd=place)
    [wheel] = place.glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"tslint"}

    venv.create(place / "venv", symlinks=True)
    python, tslint = place / "venv/bin/python", place / "venv/bin/tslint"
    source = founding.read_text()
    for origin in ([wheel], ["--no-deps", "--force-reinstall", f"git+{repository.as_uri()}"]):
        succeed(*pip, "--python", python, "install", "--no-compile", *origin, cwd=place)
        for name in ("torch", "rules", "tests", "fixtures", "benchmarks"):
            assert "ModuleNotFoundError" in run(python, "-c", f"import {name}", cwd=tmp_path)[1]
        founding.write_text(source)
        assert run(tslint, "check", cwd=tmp_path)[0] == 1
        assert "compiled: " in succeed(tslint, "fix", "--python", sys.executable, cwd=tmp_path)
        assert founding.read_text() == source.replace("dytpe", "dtype")
        assert succeed(tslint, "rule", "TS101", cwd=tmp_path).startswith("# unknown-keyword")


def test_both_hooks_judge_a_helper_from_its_root(repository, founding, tmp_path, path_with_tools):
    helper = founding.read_text().replace("@torch.jit.script\n", "")
    founding.write_text("")
    (tmp_path / "export.py").write_text(SCRIPTED_ELSEWHERE)
    commit_all(tmp_path)
    founding.write_text(helper)
    succeed("git", "add", founding, cwd=tmp_path)

    environment = os.environ | {"PATH": path_with_tools}
    status, output = run("pre-commit", "try-repo", repository, cwd=tmp_path, env=environment)
    checked, fixed = output.split("- hook id: tslint\n")[1].split("- hook id: tslint-fix\n")
    assert status == 1
    assert "exit code: 1" in checked
    assert "has no keyword `dytpe`" in checked
    assert "files were modified by this hook" in fixed
    assert "compiled: " in fixed
    assert founding.read_text() == helper.replace("dytpe", "dtype")
