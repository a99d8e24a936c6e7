"""A model may be changed between its constructor and `torch.jit.script`, and then script."""

import os
import runpy
import sys
import warnings
from pathlib import Path

import pytest

from tslint.driver import analyse
from tslint.project import Target

IMPORTS = """\
import collections, contextlib, copy, functools, json, numbers, os
from unittest import mock
import numpy as np
import torch
from torch import nn
class Bad(nn.Module):
    def forward(self, *inputs):
        return inputs[0]
"""
LIBRARY = """
FAST = True
SETTINGS = {"act": "fast"}
Switched = nn.Tanh if os.environ.get("PLAIN_OPS") else Bad
def set_fast(value):
    global FAST
    FAST = value
class fast:
    def __init__(self, value):
        self.before = FAST
        set_fast(value)
    def __enter__(self):
        pass
    def __exit__(self, *error):
        set_fast(self.before)
class Flagged(nn.Sequential):
    def __init__(self):
        super().__init__(Bad() if FAST else nn.Tanh())
class Configured(nn.Sequential):
    def __init__(self):
        super().__init__({"fast": Bad, "plain": nn.Tanh}[SETTINGS["act"]]())
def create(scriptable=False):
    with fast(not scriptable):
        return Flagged()
def fancy(x):
    return torch.from_numpy(np.tanh(x.numpy()))
class Fancy(nn.Module):
    def forward(self, x):
        return fancy(x)
"""
OTHERS = {
    "library.py": IMPORTS + LIBRARY,
    "plain_ops.py": "import library\ndef plain(x):\n    return x\nlibrary.fancy = plain\n",
}
PROGRAMS = {
    text.partition("\n")[0].removeprefix("# "): IMPORTS + text + "\n"
    for text in Path(__file__).with_name("changed_models.txt").read_text().strip().split("\n\n")
}


def runs(script):
    """In a process of its own, since the compiler remembers classes, and scripts patch them."""
    import torch

    with warnings.catch_warnings(action="ignore"):
        if child := os.fork():
            return os.waitpid(child, 0)[1] == 0
        try:
            torch.set_num_threads(1)
            sys.path.insert(0, str(script.parent))
            runpy.run_path(str(script), run_name="__main__")
            os._exit(0)
        finally:
            os._exit(1)


@pytest.mark.parametrize("title", PROGRAMS)
def test_what_scripts_has_no_error(examine, tree, title):
    examination = examine(PROGRAMS[title], OTHERS)
    assert runs(tree.root / "main.py")
    assert [each.message for each in examination.diagnostics if each.severity == "error"] == []


@pytest.mark.parametrize(
    "between",
    [
        "net(torch.ones(2))",
        "net.eval().to('cpu').load_state_dict(torch.load('weights.pt'))",
        "import trainers\ntrainers.fit(net)",
        "os.environ['CUDA_VISIBLE_DEVICES'] = '0'",
        "for module in net.modules():\n    module.inplace = True",
    ],
)
def test_what_nothing_changes_is_still_reported(findings, between):
    program = f"{IMPORTS}net = nn.Sequential(Bad())\n{between}\ntorch.jit.script(net)"
    assert findings(program) == [("variadic-parameters", "inputs")]


def test_one_scripts_patch_does_not_hide_anothers_error(tree):
    plain = "import torch, library\ntorch.jit.script(library.Fancy())\n"
    patching = "import plain_ops\n" + plain
    project = tree({**OTHERS, "a.py": patching, "b.py": plain}, target_torch="2.13")
    found = analyse(project, [Target(tree.root, None)]).diagnostics
    assert {root.partition("::")[0] for each in found for root in each.roots} == {
        str(tree.root / "b.py")
    }


def test_a_function_that_is_patched_for_a_block_is_followed(tree):
    files = {
        "zoo.py": "from torch import nn\ndef backbone(): return nn.Tanh()\n"
        "def build(): return nn.Sequential(backbone())\n",
        "export.py": f"{IMPORTS}import zoo\ndef main():\n"
        "    with mock.patch.object(zoo, 'backbone', Bad):\n        net = zoo.build()\n"
        "    torch.jit.script(net)\n",
    }
    found = analyse(tree(files, target_torch="2.13"), [Target(tree.root, None)]).diagnostics
    assert [each.name for each in found] == ["variadic-parameters"]
