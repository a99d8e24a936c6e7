"""The repairs that annotate, each from a program that fails to one that agrees with eager mode."""

import tomllib
from pathlib import Path

import pytest
from real_compiler import assert_case, attempt, findings, fixed

from tslint.repairs.annotate import trials

CASES = tomllib.loads(Path(__file__).with_name("annotations.toml").read_text())
IMPORTS = """\
from collections import namedtuple
from dataclasses import dataclass
from typing import Any, Dict, Final, List, Optional, Sequence, Tuple, Union

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

"""


def program(case):
    """The case's own example, or else a call of `M` or `f` with one tensor."""
    code = case["code"].strip()
    target = "M()" if "class M(" in code else "f"
    example = f"def example():\n    return {target}, (torch.rand(2, 4),)\n"
    return f"{case.get('head', '')}{IMPORTS}{code}\n\n{'' if 'def example' in code else example}"


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_annotation(case, tmp_path):
    assert_case(case, program(case), tmp_path)


def test_the_int_that_a_default_suggests_would_truncate_a_tensor():
    before = program(CASES["example-gives-a-tensor"])
    wrong = attempt(before.replace("t=1", "t: int = 1"))
    assert not wrong.scripted_error
    assert wrong.fault


def test_a_caller_in_another_file_counts(tmp_path):
    (tmp_path / "train.py").write_text("from model import f\n\nrate = 0.5\nf(None, rate)\n")
    after, _ = fixed(program({"code": "def f(x, t=1):\n    return x * t"}), tmp_path)
    assert "t: float = 1" in after


def test_annotations_follow_the_style_of_the_file(tmp_path):
    code = "def g(a: list[int], b: int | None): ...\ndef f(x, rest=None):\n    {}"
    body = "return x if rest is None else torch.cat(rest)"
    after, _ = fixed(program({"code": code.format(body)}), tmp_path)
    assert "rest: list[Tensor] | None = None" in after


@pytest.mark.parametrize(
    ("use", "is_safe"),
    [
        ("scripted = torch.jit.script(M())\nscripted.save('m.pt')", True),
        ("net = M()\nnet = torch.jit.script(net)\nnet(torch.ones(1), 2)", True),
        ("a = M()\nb = torch.jit.script(a)\na = torch.jit.script(b)\na(torch.ones(1), 2)", True),
        ("net = M()\nnet.eval()\nnet = net.cpu()\nnet(torch.ones(1), 2)", True),
        ("net = M()\ntrain(net.eval())", False),
        ("train(torch.jit.script(M()))", False),
        ("net = M()\ntrain(torch.jit.script(net))", False),
    ],
)
def test_an_int_is_unsafe_where_unseen_code_may_pass_a_tensor(use, is_safe, tmp_path):
    (tmp_path / "train.py").write_text(f"import torch\nfrom model import M\n{use}\n")
    code = "class M(nn.Module):\n    def forward(self, x, t=1):\n        return x * t"
    _, [fix] = fixed(program({"code": code}), tmp_path)
    assert (fix.assumption is None) == is_safe


@pytest.mark.parametrize(
    ("head", "gives"),
    [
        ("def g(a):\n    '''a: Tensor | None'''\n", "mask: Optional[Tensor]"),
        ("def g(a: 'list[int] | None'): ...\n", "mask: Optional[Tensor]"),
        (
            "def g(a: list[int] | None, b: List[int, int]): ...\n",
            'a: "list[int] | None", b: "List[',
        ),
    ],
)
def test_nothing_is_written_that_the_oldest_python_lacks(head, gives, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nrequires-python = ">=3.8"\n')
    code = f"""{head}
class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.last = None

    def forward(self, x, mask=None):
        self.last = x
        return x if mask is None else x * mask
"""
    case = {"head": "from __future__ import annotations\n", "code": code}
    after, _ = fixed(program(case), tmp_path)
    assert gives in after
    assert "__future__" not in after
    assert not attempt(after).fault


def test_trial_compilations_of_a_long_function_are_bounded(tmp_path, monkeypatch):
    compiled, real = [], trials.statements.compile_body
    monkeypatch.setattr(
        trials.statements, "compile_body", lambda *given: compiled.append(1) or real(*given)
    )
    names = [f"p{i}" for i in range(60)]
    uses = "".join(
        f"    if {n} is not None:\n        x = x + {n}.upper()\n" + "\n" * 8 for n in names
    )
    program = (
        f"import torch\ndef f(x, {', '.join(f'{n}=None' for n in names)}):\n{uses}    return x\n"
        "def example():\n    return f, (torch.ones(1),)\n"
    )
    assert len(findings(program, tmp_path)) >= len(names)
    assert len(compiled) < len(names)
