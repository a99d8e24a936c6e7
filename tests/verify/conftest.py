import sys
from pathlib import Path
from textwrap import dedent

import pytest
from small_modules import PRELUDE

from tslint.project import Target
from tslint.verify import Worker, verify


@pytest.fixture(scope="session")
def worker():
    with Worker(Path(sys.executable)) as shared:
        yield shared


@pytest.fixture
def project_of(tree):
    """A project whose `model.py` is `code`, after the usual imports."""

    def make(code, files=None, **settings):
        return tree({"model.py": PRELUDE + dedent(code), **(files or {})}, **settings)

    return make


@pytest.fixture
def verified(project_of, worker):
    def run(code, files=None, *, worker=worker, **settings):
        project = project_of(code, files, **settings)
        return verify(project, [Target(project.settings.root)], worker=worker)

    return run
