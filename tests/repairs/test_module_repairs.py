"""Each repair of a module, from code that torch refuses to code that agrees with eager mode."""

import textwrap
import tomllib
from pathlib import Path

import pytest
from real_compiler import assert_case, assert_repairs, findings, fixed

CASES = {
    name: case
    for table in ("module_repairs.toml", "whole_models.toml", "near_misses.toml")
    for name, case in tomllib.loads(Path(__file__).with_name(table).read_text()).items()
}
IMPORTS = """\
import functools
import types

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

"""


def program(case):
    def block(key, depth, default=""):
        return textwrap.indent(case.get(key, default).strip("\n"), "    " * depth) + "\n"

    return (
        f"{case.get('future', '')}{IMPORTS}{case.get('above', '')}\n"
        f"class M({case.get('base', 'nn.Module')}):\n{block('declares', 1)}"
        f"    def __init__({case.get('takes', 'self')}):\n"
        f"        super().__init__({case.get('passes', '')})\n{block('init', 2)}\n"
        f"    def forward({case.get('inputs', 'self, x')}):\n{block('forward', 2)}\n"
        f"{block('methods', 1)}\n{case.get('below', '')}\n"
        f"def example():\n    x = torch.randn({case.get('sizes', '3, 4')})\n"
        f"{block('example', 1, 'return M(), (x,)')}"
    )


@pytest.mark.parametrize("name", CASES)
def test_module_repair(name, tmp_path):
    case = CASES[name]
    after = assert_case(case, program(case), tmp_path)
    assert "gives" not in case or not findings(after, tmp_path)


LAYERS = {
    "Linear": ("4, 2", "3, 4"),
    "LayerNorm": ("4", "3, 4"),
    "GroupNorm": ("2, 4", "3, 4, 2"),
    "PReLU": ("", "3, 4"),
    "Conv1d": ("4, 2, 3, padding=1, padding_mode='reflect'", "3, 4, 5"),
    "ConvTranspose1d": ("4, 2, 3, 2, 1, 1, 2, dilation=2", "3, 4, 5"),
    "BatchNorm1d": ("4, momentum=None", "3, 4"),
    "BatchNorm2d": ("4, track_running_stats=False", "3, 4, 2, 2"),
    "Dropout": ("0.3", "3, 4"),
    "LeakyReLU": ("0.3", "3, 4"),
    "Softmax": ("0", "3, 4"),
    "MaxPool2d": ("2, 1, ceil_mode=True", "1, 2, 5, 5"),
    "AvgPool2d": ("2, 1, 1, count_include_pad=False", "1, 2, 5, 5"),
    "AdaptiveAvgPool2d": ("2", "1, 2, 5, 5"),
}


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_in_place_of_super(layer, tmp_path):
    passes, sizes = LAYERS[layer]
    forward = "return super().forward(x) + 1"
    before = program({"base": f"nn.{layer}", "passes": passes, "sizes": sizes, "forward": forward})
    assert_repairs(before, fixed(before, tmp_path, unsafe=False)[0])
