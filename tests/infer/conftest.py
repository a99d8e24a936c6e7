from textwrap import dedent

import pytest

from tslint.driver.checker import Checker
from tslint.driver.jobs import Job

IMPORTS = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n"


@pytest.fixture
def examine(tree):
    """Examines `main.py`, given alone or among other files, each after the usual imports."""

    def run(main, others=None, target_torch="2.13", **options):
        files = {"main.py": main, **(others or {})}
        project = tree(
            {name: IMPORTS + dedent(text) for name, text in files.items()},
            target_torch=target_torch,
        )
        result, _ = Checker(project).run(Job(tree.root / "main.py", **options))
        assert not result.crashes, result.crashes[0][1]
        return result

    return run


@pytest.fixture
def findings(examine, tree):
    """Each diagnostic's rule, with the code that it underlines."""

    def run(*arguments, **options):
        found = examine(*arguments, **options).diagnostics
        return sorted((each.name, tree().source(each.at.path).segment(each.at)) for each in found)

    return run
