"""tslint must refuse what the real compiler refuses, accept the rest, and infer the same result."""

from pathlib import Path

import programs
import pytest
import results
import runnable
import verdicts

SNIPPETS = sorted((Path(__file__).parent / "snippets").glob("*.txt"))
IMPORTS = """\
import collections, dataclasses, enum, functools, math, warnings
from typing import *
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
"""


def as_program(snippet):
    """A snippet has a title, and defines a function `f` or a module `M`. Blank lines end it."""
    assert snippet.startswith("# "), f"this needs a title:\n{snippet}"
    target = "M()" if "class M(" in snippet else "f"
    main = "if __name__ == '__main__':\n    torch.jit.script(target)"
    return f"{IMPORTS}{snippet}\ntarget = {target}\n{main}\n"


def described(differing):
    return "\n\n".join(f"{source}\ntorch: {real}\ntslint: {own}" for source, real, own in differing)


@pytest.mark.parametrize("path", SNIPPETS, ids=lambda path: path.stem)
def test_snippets(path, tmp_path):
    snippets = [as_program(each) for each in path.read_text().strip().split("\n\n")]
    judged, _, differing = verdicts.disagreements(snippets, tmp_path)
    assert judged == len(snippets)
    assert not differing, described(differing)


def test_generated_programs(tmp_path):
    generated = [programs.program(seed) for seed in range(120)]
    judged, refused, differing = verdicts.disagreements(generated, tmp_path)
    assert judged > 100
    assert 25 < refused < 75
    assert not differing, described(differing)


def test_generated_results(tmp_path):
    compared = list(results.comparisons([runnable.program(seed) for seed in range(150)], tmp_path))
    assert sum(each.fate in ("differs", "raises") for each in compared) > 10
    assert not [each for each in compared if each.is_missed or each.is_false_error]
