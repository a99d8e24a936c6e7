import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tslint.project import Project, load_settings

CHECKOUT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    """Output must not depend on the terminal or the CI service that runs the tests."""
    for name in ("NO_COLOR", "FORCE_COLOR", "GITHUB_WORKSPACE", "TSLINT_TRACEBACK"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def checkout():
    return CHECKOUT


@pytest.fixture
def path_with_tools():
    """A PATH that starts with the environment of the tests, as if it were active."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


@pytest.fixture
def run_tslint(tmp_path):
    """Runs the real command, by default in `tmp_path`."""

    def run(*arguments, cwd=tmp_path, env=None, text=True, **options):
        return subprocess.run(
            [sys.executable, "-m", "tslint", *map(str, arguments)],
            cwd=cwd,
            env=os.environ | (env or {}),
            capture_output=True,
            text=text,
            **options,
        )

    return run


@pytest.fixture
def founding(tmp_path):
    """A copy of the founding example, in `tmp_path`."""
    return Path(shutil.copy(CHECKOUT / "fixtures/founding/model.py", tmp_path))


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Writes files into a fresh repository, and gives a new snapshot of it."""
    root = tmp_path / "repo"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PRE_COMMIT", "PYTHONPATH", "TSLINT_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)

    def write(files=None, **overrides):
        for name, contents in (files or {}).items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents if isinstance(contents, bytes) else dedent(contents).encode())
        return Project(load_settings(root, **overrides))

    write.root = root
    return write
