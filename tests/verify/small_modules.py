"""The source of a module with a given `forward`, and of its scripting call."""

PRELUDE = """\
import os, sys
from typing import Dict, List, NamedTuple, Optional, Tuple
import torch
from torch import Tensor, nn
"""


def net(*statements, init="pass", parameters="x"):
    body = "\n        ".join(statements)
    return f"""
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        {init}

    def forward(self, {parameters}):
        {body}

torch.jit.script(Net())
"""
