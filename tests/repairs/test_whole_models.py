"""What a fix does around a model's code: its imports, its handlers and its configuration."""

import pytest
from real_compiler import assert_repairs

from tslint import api

HEAD = "import torch\nfrom torch import nn\n"
EXAMPLE = "\n\ndef example():\n    return Net({}).eval(), (torch.rand(2, 4),)\n"


def fix(folder, model):
    path = folder / "model.py"
    path.write_text(model)
    api.fix(folder, examples=[f"{path}::example"], no_cache=True, unsafe_fixes=True)
    return path.read_text()


def net(imports, body):
    lines = "".join(f"        {line}\n" for line in body.splitlines())
    return f"{imports}{HEAD}\n\nclass Net(nn.Module):\n    def forward(self, x):\n{lines}" + (
        EXAMPLE.format("")
    )


TRANSPOSE = 'return rearrange(x, "a b -> b a")'


@pytest.mark.parametrize(
    ("imports", "left"),
    [
        ("from einops import rearrange\n", ""),
        ("from einops import (rearrange, repeat)\n", "from einops import (repeat)\n"),
        ("from einops import rearrange  # noqa\n", None),
        ("from einops import rearrange\n__all__ = ['rearrange']\n", None),
    ],
)
def test_an_import_goes_with_its_last_use(tmp_path, imports, left):
    after = fix(tmp_path, net(imports, TRANSPOSE))
    assert after == net(imports if left is None else left, "return x.transpose(0, 1)")


def test_an_import_stays_for_a_file_that_takes_it_from_here(tmp_path):
    (tmp_path / "user.py").write_text("from model import *\n\nflip = rearrange\n")
    imports = "from einops import rearrange\n"
    assert fix(tmp_path, net(imports, TRANSPOSE)) == net(imports, "return x.transpose(0, 1)")


FALLBACK = "try:\n    y = x.view({})\nexcept RuntimeError:\n    y = x.flatten()\nreturn y + 1"


def test_a_handler_that_no_example_needs_is_left_to_eager_mode(tmp_path):
    after = fix(tmp_path, before := net("", FALLBACK.format(-1)))
    assert "except RuntimeError:" in after
    assert_repairs(before, after)


def test_a_handler_that_an_example_needs_is_left_alone(tmp_path):
    assert fix(tmp_path, before := net("", FALLBACK.format(3))) == before


@pytest.mark.parametrize(
    ("value", "caught"),
    [("1 / (x.size(0) - 1)", "ZeroDivisionError"), ("math.sqrt(x.size(0) - 2)", "Exception")],
)
def test_a_handler_stays_where_scripted_arithmetic_would_go_on(tmp_path, value, caught):
    body = f"try:\n    scale = {value}\nexcept {caught}:\n    scale = 0.0\nreturn x * scale"
    assert fix(tmp_path, before := net("import math\n", body)) == before


CONFIGURED = """

class Options(dict):
    def __init__(self, **options):
        super().__init__(**options)
        self.__dict__ = self


class Net(nn.Module):
    def __init__(self, options):
        super().__init__()
        self.options = options
        self.layers = nn.ModuleList([nn.Linear(n, n) for n in options.sizes])

    def forward(self, x):
        first, rest = self.layers[0], self.layers[1:]
        for layer in rest:
            x = layer(x)
        return first(x) * self.options.scale
"""


def test_the_run_shows_a_dict_whose_keys_are_attributes(tmp_path):
    before = HEAD + CONFIGURED + EXAMPLE.format("Options(sizes=[4, 4, 4], scale=0.5)")
    assert_repairs(before, fix(tmp_path, before))


def test_a_package_that_was_never_imported_is_left_to_eager_mode(tmp_path):
    imports = "FAST = False\nif FAST:\n    import kernels\n"
    before = net(
        imports, "if x.dim() == 5:\n    x = kernels.relu(x)\nreturn x + torch.Tensor(4).zero_()"
    )
    assert_repairs(before, fix(tmp_path, before))
