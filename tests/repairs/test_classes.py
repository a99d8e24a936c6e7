"""What the rest of a project does with a module decides the names, and the safety, of its fixes."""

import textwrap

import pytest
from real_compiler import assert_repairs, fixed

MODEL = """\
import torch
from torch import nn

{above}

class Net(nn.Module):
    def __init__(self, norm="none"):
        super().__init__()
        self.norm = norm
        self.depth = 2
        self.ln = nn.LayerNorm(4) if norm == "layer" else None
        self.layers = nn.ModuleList([nn.Linear(4, 4) for _ in range(self.depth)])

    def forward(self, x):
{forward}

def example():
    return Net(), (torch.randn(3, 4),)
"""
TESTS_NORM = 'return self.ln(x) if self.norm == "layer" else x'
COUNTS = "for i in range(self.depth):\n    x = self.layers[i](x)\nreturn x"


def repaired(folder, forward, *, above="", other=""):
    (folder / "other.py").write_text(f"import torch\nfrom model import Net\n\n{other}\n")
    body = textwrap.indent(forward, " " * 8)
    before = MODEL.format(above=above, forward=body)
    after, fixes = fixed(before, folder)
    assert_repairs(before, after)
    return after, " ".join(each.assumption for each in fixes if each.assumption)


@pytest.mark.parametrize(
    "other",
    [
        "class Sub(Net):\n    def norm_is_layer(self): ...",
        "class Mixin:\n    norm_is_layer = 1\n\nclass Sub(Mixin, Net): ...",
        "def mark(net):\n    net.norm_is_layer = True",
        "def ask(net):\n    return hasattr(net, 'norm_is_layer')",
        "def ask(net):\n    try:\n        return net.norm_is_layer\n    except AttributeError: ...",
        "class Sub(Net):\n    def load(self, key, value):\n        setattr(self, key, value)",
    ],
)
def test_new_name_is_none_that_the_project_uses(other, tmp_path):
    after, _ = repaired(tmp_path, TESTS_NORM, other=other)
    assert "def _norm_is_layer(self):" in after


def test_new_name_hides_no_member_of_torch(tmp_path):
    after, _ = repaired(tmp_path, "return x + CUDA", above="CUDA = torch.ones(4)")
    assert "self._cuda = CUDA" in after


def test_base_and_subclass_keep_their_own_globals(tmp_path):
    other = "GAIN = 3.0\n\nclass Sub(Net):\n    def scaled(self, x):\n        return x * GAIN"
    after, assumed = repaired(tmp_path, "return x * GAIN", above="GAIN = 2.0", other=other)
    assert "def _net_gain(self):" in after
    assert not assumed


@pytest.mark.parametrize(
    "other",
    [
        "def ablate(net):\n    net.norm = 'layer'",
        "def put(net, key):\n    setattr(net, key, 1)\n\nput(torch.jit.script(Net()), 'norm')",
    ],
)
def test_constant_is_unsafe_if_a_caller_may_set_what_it_reads(other, tmp_path):
    assert "nothing sets `norm`" in repaired(tmp_path, TESTS_NORM, other=other)[1]


def test_constant_property_needs_no_state_in_a_pickle(tmp_path):
    other = "torch.save(Net(), 'whole.pt')"
    assert not repaired(tmp_path, "return x * GAIN", above="GAIN = 2.0", other=other)[1]
    _, assumed = repaired(tmp_path, "return x * GAIN", above="GAIN = torch.ones(4)", other=other)
    assert "pickled whole" in assumed


@pytest.mark.parametrize(
    ("other", "is_guarded"),
    [
        ("", False),
        ("def exit_early(net):\n    net.depth = 1", True),
        ("def grow(net):\n    net.layers.add_module('2', torch.nn.Tanh())", True),
        ("class Sub(Net):\n    def grow(self):\n        self.layers.append(torch.nn.Tanh())", True),
    ],
)
def test_count_is_the_length_only_if_nothing_changes_either(other, is_guarded, tmp_path):
    after, assumed = repaired(tmp_path, COUNTS, other=other)
    assert ("if i < self.depth:" in after) == is_guarded
    assert not assumed
