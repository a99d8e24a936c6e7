from textwrap import dedent

import pytest

from tslint.project import Project, load_settings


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
