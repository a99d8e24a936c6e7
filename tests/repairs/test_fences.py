"""What a recorded run of the example allows: fences around what it never runs, and its types."""

import pytest
from real_compiler import assert_repairs, attempt

from tslint import api

MODEL = """\
import pickle

import torch
from torch import nn


def dump(x):
    return pickle.dumps(x)


class Loss(nn.Module):
    def forward(self, *outputs):
        return dump(outputs)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.loss = Loss()

    def losses(self, x, scale=2):
        if x.dim() > 1:
            dump(x)
        return {"loss": x.bool(), "state": dump(x)}

    def forward(self, x):
        if x.dim() > 2:
            return self.losses(x)
        if x.size(0) > 4:
            return self.loss(x)
        if x.size(0) > 3:
            try:
                x = x.nope
            except AttributeError:
                x = -x
        scores = x[0].tolist()
        return x * scores[0]


def example():
    return Net().eval(), (torch.rand(2, 4),)
"""
FENCE = "if torch.jit.is_scripting():\n                raise RuntimeError("


def fix(folder, model, **settings):
    path = folder / "model.py"
    path.write_text(model)
    api.fix(folder, examples=[f"{path}::example"], no_cache=True, **settings)
    return path.read_text()


@pytest.fixture(scope="module")
def fenced(tmp_path_factory):
    return fix(tmp_path_factory.mktemp("fences"), MODEL, unsafe_fixes=True)


def test_the_model_scripts_and_eager_mode_is_unchanged(fenced):
    assert_repairs(MODEL, fenced)


@pytest.mark.parametrize(
    "call", ["Net().eval(), (torch.rand(2, 4, 1),)", "Net().eval(), (torch.rand(4, 4),)"]
)
def test_scripted_code_raises_where_eager_mode_goes_on(fenced, call):
    other = fenced.replace("Net().eval(), (torch.rand(2, 4),)", call)
    result = attempt(other.replace('"state": dump(x)', '"state": 1'))
    assert not result.eager_error
    assert "not supported in TorchScript" in result.scripted_error


def test_code_behind_a_fence_is_left_as_it_was(fenced):
    assert f"if x.dim() > 2:\n            {FENCE}" in fenced
    assert MODEL[MODEL.index("    def losses") : MODEL.index("    def forward(self, x)")] in fenced


def test_a_forward_that_nothing_calls_is_not_compiled(fenced):
    assert "@torch.jit.unused\n    def forward(self, *outputs)" in fenced


def test_a_type_comes_from_the_run(fenced):
    assert "scores: List[float] = " in fenced


def test_the_run_decides_a_flag_that_an_import_sets(tmp_path):
    model = """\
import os

import torch
from torch import nn

try:
    if "NO_KERNELS" not in os.environ:
        from no_such_kernels import fast_relu

        FAST = True
    else:
        raise ImportError
except ImportError:
    FAST = False


class Net(nn.Module):
    def forward(self, x):
        if not FAST:
            return x.relu().bool()
        return fast_relu(x)


def example():
    return Net(), (torch.rand(2, 4),)
"""
    assert_repairs(model, fix(tmp_path, model, unsafe_fixes=True))


def test_what_the_example_runs_is_never_fenced(tmp_path):
    model = MODEL.replace("Net().eval(), (torch.rand(2, 4),)", "Net().eval(), (torch.rand(5, 4),)")
    after = fix(tmp_path, model, unsafe_fixes=True)
    assert "if x.size(0) > 4:\n            return self.loss(x)" in after
    assert "unused" not in after


WITHOUT_EXAMPLE = """\
import pickle

import torch
from torch import nn


def dump(x):
    return len(pickle.dumps(x))


class Net(nn.Module):
    def scaled(self, x, noisy: bool):
        return x * dump(x) if noisy else x

    def forward(self, x, targets=None):
        has_targets = targets is not None
        if has_targets:
            x = x + len(pickle.dumps(targets))
        if not self.training:
            return x
        return self.scaled(x, True)


model = Net()
"""
SCRIPTING = 'if __name__ == "__main__":\n    scripted = torch.jit.script(model)\n'


def fix_without_example(folder, model):
    path = folder / "model.py"
    path.write_text(model)
    api.fix(folder, no_cache=True, unsafe_fixes=True)
    return path.read_text()


def test_without_an_example_inference_is_in_eval_mode_with_the_defaults(tmp_path):
    after = fix_without_example(tmp_path, WITHOUT_EXAMPLE + SCRIPTING)
    assert f"if has_targets:\n            {FENCE}" in after
    assert "            return x\n        if torch.jit.is_scripting():\n            raise" in after
    assert after.count("raise") == 2
    result = attempt(after + "def example():\n    return Net(), (torch.rand(2), torch.rand(2))")
    assert not result.eager_error
    assert "not supported in TorchScript" in result.scripted_error


@pytest.mark.parametrize("callee", ["model", "scripted"])
def test_an_argument_that_the_project_passes_is_not_fenced(tmp_path, callee):
    call = f"    {callee}(torch.rand(2), torch.rand(2))\n"
    after = fix_without_example(tmp_path, WITHOUT_EXAMPLE + SCRIPTING + call)
    assert "if has_targets:\n            x = x + len(" in after


SETTING = """\
import pickle

import torch

class Net(torch.nn.Module):
    def __init__(self, rate=0):
        super().__init__()
        self.rate = rate

    def forward(self, x):
        rate = self.rate
        if rate > 0:
            x = x * len(pickle.dumps(rate))
        return x

"""


@pytest.mark.parametrize(
    ("building", "is_fenced"),
    [
        ("model = Net()", True),
        ("model = torch.nn.Sequential(Net(), Net(1))", False),
        ("model = Net()\ndef warm_up(net):\n    net.rate = 1", False),
    ],
)
def test_without_an_example_the_settings_stay_as_they_are_built(tmp_path, building, is_fenced):
    after = fix_without_example(tmp_path, f"{SETTING}{building}\n{SCRIPTING}")
    assert (f"if rate > 0:\n            {FENCE}" in after) == is_fenced


def test_without_an_example_a_handler_is_left_to_eager_mode(tmp_path):
    model = """\
import torch

class Net(torch.nn.Module):
    def forward(self, x):
        try:
            y = x @ x
        except RuntimeError:
            y = x
        return y

model = Net()
"""
    after = fix_without_example(tmp_path, model + SCRIPTING)
    example = "def example():\n    return Net(), (torch.rand(2, 2),)"
    assert_repairs(model + example, after + example)
