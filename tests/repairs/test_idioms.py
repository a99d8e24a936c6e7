"""Idioms and inlining: the result scripts, and what other instances and callers get stays."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from real_compiler import assert_case, attempt, fixed

CASES = tomllib.loads(Path(__file__).with_name("idioms.toml").read_text())
IMPORTS = """\
import itertools
from dataclasses import dataclass
from functools import partial
from typing import List, Optional

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

"""
MODULE = """\
class M(nn.Module):
    def __init__(self, setting={setting}):
        super().__init__()
        self.setting = setting

    def forward(self, x):
        return {returns}
"""


def program(case):
    code = case.get("code") or MODULE.format_map(case)
    target = "M()" if "class M" in code else "f"
    example = f"def example():\n    return {target}, (torch.rand(2, 3, 4),)\n"
    return f"{IMPORTS}{code.strip()}\n\n\n{example}"


def evaluated(text, expression):
    names = {"x": torch.arange(24.0).view(2, 3, 4), "np": np}
    exec(text, names)
    torch.manual_seed(0)
    return eval(expression, names)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_rewrite(case, tmp_path):
    assert_case(case, program(case), tmp_path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "still" in case])
def test_safe_fixes_keep_other_uses(name, tmp_path):
    before = program(CASES[name])
    after, _ = fixed(before, tmp_path, unsafe=False)
    assert not attempt(after).fault
    for use in CASES[name]["still"]:
        torch.testing.assert_close(evaluated(after, use), evaluated(before, use), equal_nan=True)
