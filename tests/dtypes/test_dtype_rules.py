"""Beyond the rules' pages: each verdict and each fix here is put to the real compiler."""

import pytest
from real_compiler import assert_repairs, attempt, findings, fixed

PROGRAM = """\
from typing import List

import numpy as np
import torch


def indices(x):
    return x.argmax(0)


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("visible", torch.ones(4, dtype=torch.bool).view(1, 4))
        self.steps = torch.zeros(4).long()
        self.floor = -1e9

    def forward(self, x, n: int, flag: bool):
        {body}


def example():
    return Model(), (torch.arange(8.0).view(2, 4) - 2.5, 2, True)
"""


def program(body):
    return PROGRAM.format(body=body.replace("; ", "\n        "))


FIXED = [
    ("bool-becomes-int", "return torch.where(x > 0, flag, False)"),
    ("bool-becomes-int", "mask = x > 0; mask *= flag; return mask"),
    ("bool-becomes-int", "return self.visible & flag"),
    ("dtype-spelling", "return x.to(int)"),
    ("dtype-spelling", "return x.to('float16')"),
    ("dtype-spelling", "return torch.ones(n, dtype=np.uint8)"),
    ("dtype-spelling", "return torch.ones(n, dtype='int32')"),
    ("dtype-spelling", "return x.dtype == np.int64"),
    ("positional-dtype", "return torch.full([n], 1, x.dtype)"),
    ("positional-dtype", "return x.new_ones(n, (torch.int8))"),
    ("tensor-type", "y = x.long(); return x.type() == y.type()"),
    ("separate-sizes", "return torch.flip(x, 0)"),
    ("separate-sizes", "return torch.tile(x, (n), (n + 1))"),
    ("size-as-list", "sizes = x.size(); sizes[0] = -1; return x.view(sizes)"),
    ("size-as-list", "sizes = x.shape[:1]; sizes += [2, 2]; return x.view(sizes)"),
    ("legacy-size", "sizes = x.shape; return torch.ByteTensor(sizes).zero_()"),
    ("unreadable-data", "return torch.tensor([[n, 0], [0.5, -1.0]])"),
    ("unreadable-data", "row = [0.5, -1]; return torch.as_tensor(row)"),
    ("unreadable-data", "return torch.tensor([(0, 1), (n, 2)])"),
    ("unreadable-data", "return torch.tensor([], dtype=torch.long)"),
    ("unreadable-data", "return torch.LongTensor([])"),
    ("tensor-from-tensors", "return torch.tensor(x, dtype=torch.float64)"),
    ("tensor-from-tensors", "return torch.tensor(x.argmax())"),
    ("tensor-from-tensors", "return torch.tensor([row.argmax().item() for row in x])"),
    ("tensor-from-tensors", "return torch.tensor((x > 0).sum().item())"),
    ("tensor-from-tensors", "return torch.FloatTensor([x.min(), x.max()])"),
    ("rounded-data", "y = x.double(); y[0] = 0.1; return (y - 0.1) * 1e9"),
]
UNFIXED = [
    ("in-place-dtype", "self.steps[0] /= 2; return x"),
    ("in-place-dtype", "return indices(x).mul_(x * 0.5)"),
    ("in-place-dtype", "return (x > 0).add_(1)"),
    ("refused-dtype", "return indices(x).softmax(0)"),
    ("refused-dtype", "return ~(x / 2)"),
    ("refused-dtype", "return (x > 0) - x"),
    ("refused-dtype", "return x[torch.arange(n) / 2]"),
    ("refused-dtype", "return x.masked_fill(self.steps, 0.0)"),
    ("refused-dtype", "return torch.rand_like(self.steps)"),
    ("refused-dtype", "return x.long() @ x.float().T"),
    ("fill-out-of-range", "return x.half().masked_fill(x > 0, self.floor)"),
    ("fill-out-of-range", "lowest = -(2**32) + 1; return x.int().fill_(lowest)"),
    ("fill-out-of-range", "y = x.long(); y[0] = float('-inf'); return y"),
    ("dtype-as-value", "return f'{x.dtype}'"),
    ("dtype-as-value", "return x.dtype == 6"),
    ("tolist-dtype", "return torch.jit.annotate(List[float], indices(x).tolist())"),
]
FINE = [
    "return x * ((x > 0) * flag).float() + x * flag",
    "return (x > 0) == flag",
    "return x.long() & flag",
    "return x.masked_fill(x > 0, -1e30)",
    "return x.half().masked_fill(x > 0, float('-inf'))",
    "y = x.half(); y[0] = -1e9; return y",
    "return torch.full([n], 255.0, dtype=torch.uint8)",
    "return x.softmax(0, torch.float64).to(x.device, torch.int8)",
    "return torch.ones(1).type(x.type())",
    "assert x.dtype == torch.float32, f'not {x.dtype}'; return x",
    "return x.view(x.shape[:1] + (2, 2)).flip(0, 1).expand([3] + list(x.shape[:1]) + [2, 2])",
    "return torch.tensor([x.shape[0], n]) + torch.tensor(x.sum().item())",
    "return torch.tensor([0.5, 2.0], dtype=torch.float64)",
    "y = x.long(); y = y / 2 if flag else y; return y.mean()",
]


@pytest.mark.parametrize(("rule", "body"), FIXED)
def test_a_fix_makes_both_modes_agree(rule, body, tmp_path):
    assert {each.name for each in findings(program(body), tmp_path)} == {rule}
    repaired, _ = fixed(program(body), tmp_path)
    assert_repairs(program(body), repaired)
    assert not findings(repaired, tmp_path)


@pytest.mark.parametrize(("rule", "body"), UNFIXED)
def test_a_fault_without_a_fix(rule, body, tmp_path):
    [found] = findings(program(body), tmp_path)
    real = attempt(program(body))
    assert (found.name, found.fixes) == (rule, ())
    assert real.fault
    assert (found.severity == "error") == bool(real.scripted_error)


@pytest.mark.parametrize("body", FINE)
def test_what_is_fine_is_left_alone(body, tmp_path):
    assert not findings(program(body), tmp_path)
    assert not attempt(program(body)).fault


def test_an_attribute_that_is_assigned_again_has_no_known_dtype(tmp_path):
    assert not findings(program("self.steps = x; return self.steps.mean()"), tmp_path)


def test_code_that_never_runs_eagerly_may_treat_a_shape_as_a_list(tmp_path):
    text = program("return x").replace(
        "def indices(x):\n    return x.argmax(0)",
        "@torch.jit.script\ndef wider(x):\n    return torch.reshape(x.view(x.shape + [1]), -1)",
    )
    assert not findings(text, tmp_path)


@pytest.mark.parametrize(
    ("body", "settings", "expected"),
    [
        ("return x.long() / 2", {}, []),
        ("return x.long() / 2", {"target_torch": "1.4"}, ["TS703"]),
        ("return x.long() / 2", {"target_torch": "1.8"}, []),
        ("return x.long().eq_(x.float())", {}, []),
        ("return x.long().eq_(x.float())", {"select": ["TS703"]}, ["TS703"]),
        ("return x.long().eq_(x.float())", {"target_torch": "1.4"}, ["TS702"]),
        ("return x.masked_fill(x.byte(), 0.0)", {"target_torch": "1.4"}, ["TS703"]),
        ("return x.masked_fill(x.byte(), 0.0)", {}, ["TS702"]),
    ],
)
def test_the_target_release_decides(body, settings, expected, tmp_path):
    assert [each.code for each in findings(program(body), tmp_path, **settings)] == expected
