"""The code that `speed.py` writes for tslint to work on."""

from collections.abc import Callable

NANOGPT_EXPORT = """\
import torch
from model import GPT, GPTConfig

config = GPTConfig(block_size=16, vocab_size=64, n_layer=2, n_head=2, n_embd=16)
torch.jit.script(GPT(config))
"""

# Given the file and the name of an example. That the model does not script makes no difference.
SCRIPT_EXAMPLE = """\
import runpy, sys, torch

calls = runpy.run_path(sys.argv[1])[sys.argv[2]]()
torch.jit.script((calls[0] if isinstance(calls, list) else calls)[0])
"""

HEAD = "import torch\nfrom torch import nn\n"


def module(name: str, layers: int, *, methods: bool = False, steps: int = 1) -> str:
    """A module with branches and locals, and one mistake in every ten steps."""
    lines = [f"class {name}(nn.Module):", "    def __init__(self):", "        super().__init__()"]
    lines += (f"        self.layer{i} = nn.Linear(8, 8)" for i in range(layers))
    if methods:
        for i in range(layers):
            lines += (f"    def step{i}(self, x):", f"        return self.layer{i}(x).relu()")
    lines.append("    def forward(self, x):")
    for i in range(layers * steps):
        keyword = "dytpe" if i % 10 == 9 else "dtype"
        lines += (
            f"        y{i} = self.{'step' if methods else 'layer'}{i % layers}(x)",
            f"        if y{i}.size(0) > 1:",
            f"            x = x + y{i}.softmax(-1, {keyword}=x.dtype)",
        )
    return "\n".join([*lines, "        return x\n"])


def chained(definition: str, use: str, count: int) -> str:
    """Many definitions, and a module that uses each in turn."""
    lines = [definition.format(i=i) for i in range(count)]
    lines += "class Net(nn.Module):", "    def forward(self, x):"
    lines += (f"        x = {use.format(i=i)}" for i in range(count))
    return HEAD + "\n".join([*lines, "        return x\n"])


def hierarchy(count: int, parent: Callable[[int], int]) -> str:
    """Modules that derive from each other, each with problems whose fixes concern its relatives."""
    lines = [
        HEAD,
        "SCALE = 2.0",
        "class Net0(nn.Module):",
        "    def forward(self, x):",
        "        return x",
    ]
    for i in range(1, count):
        lines += (
            f"class Net{i}(Net{parent(i)}):",
            f"    RATE{i} = {i}",
            "    def __init__(self):",
            "        super().__init__()",
            f"        self.layer{i} = nn.Linear(8, 8)",
            "    def forward(self, x, mask=None):",
            "        if mask is not None:",
            "            x = x * mask",
            f"        return self.layer{i}(x) * SCALE + self.RATE{i}",
        )
    return "\n".join([*lines, ""])


# Each gives the files of a project at scale 1 or 10. Scale 1 is large enough to outweigh start-up.
GROWTH: dict[str, Callable[[int], dict[str, str]]] = {
    "Ten times the files": lambda scale: {
        f"model{i}.py": HEAD + module("Net", 10) for i in range(200 * scale)
    },
    "A file ten times as long": lambda scale: {
        "model.py": HEAD + "".join(module(f"Net{i}", 10) for i in range(50 * scale))
    },
    "A class ten times as long": lambda scale: {
        "model.py": HEAD + module("Net", 300 * scale, methods=True)
    },
    "A function ten times as long": lambda scale: {
        "model.py": HEAD + module("Net", 10, steps=50 * scale)
    },
    "Ten times the classes in one hierarchy": lambda scale: {
        "model.py": hierarchy(60 * scale, lambda i: i // 2)
    },
    "Ten times the subclasses of one base": lambda scale: {
        "model.py": hierarchy(60 * scale, lambda i: 0)
    },
    "A script that exports ten times the models": lambda scale: {
        "model.py": HEAD + module("Net", 10) + "net = Net()\ntorch.jit.script(net)\n" * 300 * scale
    },
    "Ten times the globals that a method reads": lambda scale: {
        "model.py": chained("G{i} = {i}", "x + G{i}", 100 * scale)
    },
    "Ten times the functions to annotate": lambda scale: {
        "model.py": chained("def f{i}(x, k):\n    return x * k", "f{i}(x, 2)", 100 * scale)
    },
}
