"""A safe fix changes nothing for the code that uses a model, even with no verification."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from random import Random

import pytest
from real_compiler import same
from used_models import project

from tslint import api

# Set it higher to search further.
PROJECTS = int(os.environ.get("TSLINT_TEST_PROJECTS", 200))
CASES = tomllib.loads(Path(__file__).with_name("other_uses.toml").read_text())
IMPORTS = """\
import math
from functools import partial
from typing import Dict, List, Optional, Tuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

"""


@pytest.fixture(scope="module")
def use():
    command = [sys.executable, "-B", Path(__file__).with_name("run_uses.py")]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as server:

        def run(folder):
            print(folder, file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        yield run


def test_safe_fixes_keep_what_worked(tmp_path, use):
    compared, harmed = 0, []
    for seed in range(PROJECTS):
        folder = tmp_path / str(seed)
        (folder / ".git").mkdir(parents=True)
        for name, text in project(Random(seed)).items():
            (folder / name).write_text(text)
        outcome = api.fix(folder, write=False, no_verify=True, no_cache=True)
        assert not outcome.remaining.crashes, outcome.remaining.crashes[0][1]
        if not outcome.texts or "error" in (before := use(folder)):
            continue
        for path, text in outcome.texts.items():
            path.write_text(text)
        compared += 1
        if not same(before, after := use(folder)):
            fixes = ", ".join(each.fix.message for each in outcome.applied)
            harmed.append(f"{folder}: {fixes}: {after.get('error', 'another result')}")
    assert not harmed, "\n".join(harmed)
    assert compared > PROJECTS // 4


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_use_that_the_compiled_instance_does_not_show(case, tmp_path, use):
    start = f"{IMPORTS}from model import *\n\n"
    files = case.get("others", {}) | {
        "model": IMPORTS + case["model"],
        "export": f"{start}torch.jit.script({case.get('scripted', 'Net()')}).save('net.pt')\n",
        "use": f"{start}x = torch.randn(3, 4)\n{case['use']}",
    }
    (tmp_path / ".git").mkdir()
    for name, text in files.items():
        (tmp_path / f"{name}.py").write_text(text)
    before = use(tmp_path)
    assert "error" not in before, before
    outcome = api.fix(tmp_path, no_verify=True, no_cache=True)
    assert not outcome.remaining.crashes, outcome.remaining.crashes[0][1]
    assert bool(outcome.texts) == case["is_fixed"]
    assert outcome.texts or outcome.remaining.diagnostics
    assert same(before, after := use(tmp_path)), after
