"""What must hold of any input: the rule pages' programs after random damage, and new ones."""

import ast
import os
import random
import re
from collections import Counter
from copy import deepcopy
from pathlib import Path

import pytest

from tslint.driver import analyse
from tslint.project import Project, Settings, Target
from tslint.verify.fix_loop import fix

PAGES = sorted((Path(__file__).parents[2] / "rules").glob("*.md"))
PROGRAMS = [
    program
    for page in PAGES
    for program in re.findall(r"(?ms)^```python.*?\n(.*?)^```", page.read_text("utf-8"))
    if "def example(" in program
]
ROUNDS = int(os.environ.get("TSLINT_TEST_ROUNDS", "90"))


def places(tree, kind):
    """Each node of a kind, as the list or the node that holds it and its key there."""
    for parent in ast.walk(tree):
        for field, value in ast.iter_fields(parent):
            if isinstance(parent, ast.JoinedStr):
                continue
            if isinstance(value, kind):
                yield vars(parent), field
            elif isinstance(value, list):
                yield from ((value, i) for i, item in enumerate(value) if isinstance(item, kind))


def grafted(chance):
    """A program with a few statements or expressions taken from others. It still parses."""
    text = chance.choice(PROGRAMS)
    for _ in range(chance.randint(1, 4)):
        tree, kind = ast.parse(text), chance.choice([ast.stmt, ast.expr, ast.expr])
        donor = ast.parse(chance.choice([text, chance.choice(PROGRAMS)]))
        holders, givers = list(places(tree, kind)), list(places(donor, kind))
        if not holders or not givers:
            break
        (holder, key), (giver, given) = chance.choice(holders), chance.choice(givers)
        if kind is ast.stmt and chance.random() < 0.5:
            holder.insert(key, deepcopy(giver[given]))
        else:
            holder[key] = deepcopy(giver[given])
        try:
            compile(candidate := ast.unparse(tree) + "\n", "graft", "exec", dont_inherit=True)
        except SyntaxError:
            continue
        text = candidate if "\ndef example(" in candidate else text
    return text


def scrambled(chance):
    """Bytes cut out or put in, as half-typed or damaged files have."""
    contents = bytearray(chance.choice(PROGRAMS).encode())
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(contents))
        noise = chance.choice([b"", b"\r", b"\f", b"\t", b"\\\n", b"(", b"'", b"\xff", b"\xc3\xa9"])
        contents[at : at + chance.choice([0, 1, 20])] = noise
    return bytes(contents)


# Any of these can stand inside any other. Most are refused by the compiler.
EXPRESSIONS = [
    "torch.zeros_like({}, dytpe=x.dtype)",
    "{}.view(*x.shape)",
    "{}.bool().float()",
    "Variable({})",
    "({} + x.new(x.size()).zero_())",
    "({} * np.sqrt(2))",
    "({} * SCALE)",
    "({} * self.config.scale)",
    "F.dropout({}, 0)",
    "self.act({})",
    "shifted({}, 1)",
    "torch.cat([{}], axis=0)",
]
STATEMENTS = [
    "x = {}",
    "if mask is not None:\n    x = {} * mask",
    "if self.with_norm:\n    x = self.norm({})",
    "if self.act:\n    x = {}",
    "for layer in self.layers[1:]:\n    x = layer({})",
    "for i in range(2):\n    x = self.layers[i]({})",
]
MODEL = """\
from types import SimpleNamespace

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.autograd import Variable

SCALE = 2.0


def shifted(x, by):
    return x + by


class Net(nn.Module):
    def __init__(self, with_norm=False):
        super().__init__()
        self.config = SimpleNamespace(scale=2.0)
        self.act = nn.ReLU()
        self.layers = nn.ModuleList([nn.Linear(4, 4), nn.Linear(4, 4)])
        self.with_norm = with_norm
        if with_norm:
            self.norm = nn.LayerNorm(4)

    def forward(self, x, mask=None):
        {}
        return x


def example():
    return Net(), (torch.rand(2, 4),)
"""


def composed(chance):
    """A model whose mistakes lie inside and beside one another, so that their fixes meet."""
    statements = []
    for statement in chance.choices(STATEMENTS, k=chance.randint(1, 4)):
        for expression in chance.choices(EXPRESSIONS, k=chance.randint(0, 3)):
            statement = statement.format(expression)
        statements.append(statement.format("x"))
    return MODEL.format("\n".join(statements).replace("\n", "\n        "))


def snapshot(folder, contents, *, with_example=True):
    path = folder / "model.py"
    path.write_bytes(contents)
    examples = (Target(path, "example"),) * with_example
    settings = Settings(folder, all_modules=True, no_cache=True, examples=examples)
    return Project(settings), [Target(path)]


def errors(analysis):
    return Counter(each.name for each in analysis.diagnostics if each.severity == "error")


def fixed_for_good(folder, text):
    """The analysis before and the outcome, having seen that a second `fix` changes nothing."""
    project, targets = snapshot(folder, text.encode())
    before, once = analyse(project, targets), fix(project, targets, unsafe=True, verify=False)
    assert not before.crashes + once.remaining.crashes, text
    if once.texts:
        twice = fix(project.with_overlay(once.texts), targets, unsafe=True, verify=False)
        assert not twice.texts, text
    return before, once


def test_nothing_crashes_on_damaged_bytes(tmp_path):
    for seed in range(ROUNDS):
        contents = scrambled(random.Random(seed))
        assert not analyse(*snapshot(tmp_path, contents, with_example=False)).crashes, contents


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_fixing_nonsense_twice_equals_fixing_it_once(tmp_path):
    outcomes = [fixed_for_good(tmp_path, grafted(random.Random(seed)))[1] for seed in range(ROUNDS)]
    assert any(outcome.texts for outcome in outcomes)
    assert not any("syntax-error" in errors(outcome.remaining) for outcome in outcomes)


def test_a_fix_never_adds_an_error(tmp_path):
    mended = 0
    for seed in range(ROUNDS // 3):
        text = composed(random.Random(seed))
        before, outcome = fixed_for_good(tmp_path, text)
        assert errors(outcome.remaining) <= errors(before), text
        mended += errors(outcome.remaining) < errors(before)
    assert mended > ROUNDS // 6
