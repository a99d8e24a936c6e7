"""Small programs with one known mistake, and a short way to say what was found in them."""

from tslint.driver import analyse
from tslint.project import Target

HELPER = """
import torch

def blank(x):
    return torch.zeros_like(x, dytpe=torch.float16)
"""
SOUND_HELPER = HELPER.replace("dytpe", "dtype")
MODEL = """
import torch
from helper import blank

class Net(torch.nn.Module):
    def forward(self, x):
        return blank(x)
"""
OTHER_MODEL = """
import torch

class Other(torch.nn.Module):
    def forward(self, x):
        return torch.ones_like(x, dytpe=torch.float16)
"""
EXPORT = """
import torch
from model import Net

torch.jit.script(Net())
"""
PROJECT = {"helper.py": HELPER, "model.py": MODEL, "other.py": OTHER_MODEL, "export.py": EXPORT}
WITHOUT_ROOTS = {name: text for name, text in PROJECT.items() if name != "export.py"}


def run(project, *targets, analyse=analyse):
    return analyse(project, [Target.parse(text) for text in targets or ["."]])


def findings(analysis):
    return [f"{each.at.path.name} {each.name}" for each in analysis.diagnostics]
