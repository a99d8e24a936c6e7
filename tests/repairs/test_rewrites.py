"""Each rewrite, from code that the real compiler refuses to code that agrees with eager mode."""

import ast
import inspect
import tomllib
from pathlib import Path

import pytest
import torch
from real_compiler import assert_case, attempt, fixed

from tslint.repairs.inline.layers import FUNCTIONAL_FORMS

CASES = tomllib.loads(Path(__file__).with_name("rewrites.toml").read_text())
IMPORTS = """\
import logging
from typing import Optional

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

"""


def program(code):
    target = "M()" if "class M" in code else "f"
    # A function's archive loses its defaults, so they are passed.
    functions = [node for node in ast.parse(code).body if getattr(node, "name", "") == "f"]
    defaults = "".join(f" {ast.unparse(d)}," for each in functions for d in each.args.defaults)
    example = f"def example():\n    return {target}, (torch.rand(2, 3, 4),{defaults})\n"
    return f"{IMPORTS}{code.strip()}\n\n\n{example}"


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_rewrite(case, tmp_path):
    assert_case(case, program(case["code"]), tmp_path)


@pytest.mark.filterwarnings("ignore:reduction")
@pytest.mark.parametrize("name", FUNCTIONAL_FORMS)
def test_functional_form_takes_its_modules_settings_with_the_same_defaults(name):
    function, settings = FUNCTIONAL_FORMS[name]
    layer = getattr(torch.nn, name)
    declared = inspect.signature(layer).parameters
    assert list(declared)[: len(settings.split())] == settings.split()
    function = getattr(torch.nn.functional, function)
    required = {
        key: 2 for key, each in declared.items() if each.default is each.empty and key in settings
    }
    x = torch.rand(4, 8, *[4] * (int(name[-2]) if name[-1] == "d" and name[-2].isdigit() else 2))
    inputs = {
        "NLLLoss": (x, x[:, 0].long()),
        "Fold": (torch.rand(4, 8, 1),),
        "MarginRankingLoss": (x, -x, x.sign()),
        "CosineEmbeddingLoss": (x[0, 0], x[0, 1], torch.ones(4)),
    }.get(name, (x, x / 2) if name.endswith(("Loss", "Similarity", "Distance")) else (x,))
    required |= {
        key: 2
        for key in ("dim", "scale_factor")
        if key in declared and declared[key].default is None
    }
    torch.manual_seed(0)
    expected = layer(**required)(*inputs)
    torch.manual_seed(0)
    assert torch.equal(function(*inputs, **required), expected)


LIKE = """
def f(x):
    a = torch.full_like(x, 2, dtype=torch.float16)
    b = torch.randint_like(x.double().sum(0), 1, device=x.device)
    return a, b
"""


@pytest.mark.parametrize(
    ("style", "first", "second"),
    [
        (
            "arguments",
            "torch.full_like(x, 2, dtype=torch.float16, layout=x.layout, device=x.device)",
            "torch.randint_like(base, 1, device=x.device, dtype=base.dtype, layout=base.layout)",
        ),
        (
            "full",
            "torch.full(x.shape, 2, dtype=torch.float16, device=x.device)",
            "torch.randint(1, base.shape, device=x.device, dtype=base.dtype)",
        ),
    ],
)
def test_like_calls_evaluate_their_base_once(tmp_path, style, first, second):
    before = program(LIKE)
    after, _ = fixed(before, tmp_path, unsafe=False, target_torch="1.4", like_style=style)
    assert f"a = {first}\n    base = x.double().sum(0)\n    b = {second}\n" in after, after
    assert not attempt(after).fault
    assert attempt(after).eager == attempt(before).eager
