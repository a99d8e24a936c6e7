"""A fix that changes a signature is safe only if it knows every call in the project."""

import subprocess
import sys

import pytest

from tslint import api

MODEL = """\
import torch
from torch import nn

def _join(*parts):
    return torch.cat(parts)

class Net(nn.Module):
    def _scale(self, x, **options):
        return x * 2

    def forward(self, x):
        return self._scale(_join(x, x))

torch.jit.script(Net()) if __name__ == "__main__" else None
"""
OTHER = "def _join(first, second):\n    return first\n"


def fixed(tree, use, others=None, **settings):
    """The model's text after the safe fixes, which must leave `use` working."""
    files = {"pkg/__init__.py": "", "pkg/from_hub.py": MODEL, **(others or {})}
    tree(files | {"use.py": f"import torch\nt = torch.ones(1)\n{use}\n"})
    api.fix(tree.root, no_verify=True, **settings)
    subprocess.run([sys.executable, "use.py"], check=True)
    return (tree.root / "pkg/from_hub.py").read_text()


def test_calls_are_updated_through_imports_and_a_namesake_is_left_alone(tree):
    use = """\
from pkg.from_hub import _join as joined
from \\
    pkg import from_hub
import other, star
joined(t, t), from_hub._join(t, t), star._join(t, t), other._join(t, t)"""
    star = "from pkg.from_hub import _join\n"
    assert "def _join(parts" in fixed(tree, use, {"other.py": OTHER, "star.py": star})


def test_a_namesake_that_a_package_exports_is_left_alone(tree):
    exports = {"pkg/__init__.py": "from .from_hub import Net\nfrom other import _join\n"}
    text = fixed(tree, "from pkg import _join\n_join(t, t)", exports | {"other.py": OTHER})
    assert "def _join(*parts" in text


@pytest.mark.parametrize(
    ("use", "exports"),
    [
        ("from pkg import join\njoin(t, t)", "from .from_hub import _join as join"),
        ("from pkg import ops\nops._join(t, t)", "from . import from_hub as ops"),
        ("import pkg.from_hub\ngetattr(pkg.from_hub, '_join')(t, t)", ""),
        ("import importlib\nimportlib.import_module('pkg.from_hub')._join(t, t)", ""),
        ("from pkg import net\nnet._scale(t, by=1)", "from .from_hub import Net\nnet = Net()"),
        (
            "from pkg import Base\nclass A(Base):\n def f(self): self._scale(t, by=1)\nA().f()",
            "from .from_hub import Net\nBase = Net",
        ),
    ],
)
def test_a_call_that_is_not_followed_keeps_working(tree, use, exports):
    text = fixed(tree, use, {"pkg/__init__.py": f"{exports}\n"})
    assert ("def _join(*parts" in text) != ("**options" in text)


def test_a_call_in_an_excluded_file_keeps_working(tree):
    use = "from pkg.from_hub import _join\n_join(t, t)"
    assert "def _join(*parts" in fixed(tree, use, exclude=["use.py"])


def test_a_file_that_does_not_parse_may_hold_a_call(tree):
    broken = {"draft.py": "from pkg.from_hub import _join\n_join(t,"}
    assert "def _join(*parts" in fixed(tree, "", broken)


IGNORING = """\
import torch

class Net(torch.nn.Module):
    def forward(self, *args):
        return torch.ones(2)

if __name__ == "__main__":
    torch.jit.script(Net())
"""


@pytest.mark.parametrize(
    ("use", "header"),
    [("", "(self, x: Optional[torch.Tensor] = None)"), ("nets = [Net()]", "(self, *args)")],
)
def test_an_ignored_input_gets_a_name_unless_calls_may_be_unseen(tmp_path, use, header):
    path = tmp_path / "model.py"
    path.write_text(IGNORING + use)
    api.fix(tmp_path, no_cache=True, unsafe_fixes=True)
    assert f"def forward{header}:" in path.read_text()
