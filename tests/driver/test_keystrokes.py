"""What an editor shows after each keystroke is what a fresh run would."""

from random import Random

import pytest

from tslint.driver import Analyser, analyse
from tslint.infer.python import calls
from tslint.infer.script import statements
from tslint.project import Target

MODEL = """\
import torch
from torch import nn


def width(scale):
    return 4 * scale


def squash(x):
    return x.tanh()


class Block(nn.Module):
    def __init__(self, gated):
        super().__init__()
        self.fc = nn.Linear(width(1), 4)
        if gated:
            self.gate = nn.Linear(4, 4)

    def forward(self, x):
        x = squash(self.fc(x))
        return x * self.gate(x)


class Net(nn.Module):
    def __init__(self, gated):
        super().__init__()
        self.block = Block(gated)

    @torch.jit.export
    def blank(
        self, x, mask=None
    ):
        return torch.zeros_like(x, dytpe=x.dtype)

    def forward(self, x):
        return self.block(x).softmax(dmi=1)
"""
LINES = [
    "",
    "# note",
    "x = x + 1",
    "x = x.bool()",
    "x = (",
    "return 1",
    "self.gate = None",
    "y = z",
    "y = self",
]


@pytest.fixture
def editor(tree):
    """Gives the diagnostics after an edit, and those of a fresh run."""
    analyser, path = Analyser(repairs=False), tree.root / "model.py"
    opened = tree({"model.py": MODEL}, no_cache=True).with_overlay({path: MODEL})
    analyser.analyse(opened, [Target(path)])

    def edit(text):
        project = opened.with_overlay({path: text})
        return analyser.analyse(project, [Target(path)], search=False).diagnostics

    edit.afresh = lambda text: analyse(tree({"model.py": text}, no_cache=True), [Target(path)])
    return edit


@pytest.mark.parametrize("seed", range(4))
def test_random_edits(editor, seed):
    random, lines = Random(seed), MODEL.split("\n")
    for _ in range(25):
        edited, row = [*lines], random.randrange(3, len(lines))
        indent = lines[row][: len(lines[row]) - len(lines[row].lstrip())]
        edited[row : row + random.choice((0, 0, 0, 1))] = [indent + random.choice(LINES)]
        found = editor(text := "\n".join(edited))
        fresh = editor.afresh(text).diagnostics
        assert [(d.at, d.message, d.related) for d in found] == [
            (d.at, d.message, d.related) for d in fresh
        ]
        if not any(each.name == "syntax-error" for each in found):
            lines = edited


def test_only_an_edit_to_what_a_constructor_runs_builds_again(editor, monkeypatch):
    built, real = [], calls.instantiate
    monkeypatch.setattr(calls, "instantiate", lambda cls, *a: built.append(cls) or real(cls, *a))
    editor(MODEL.replace("return x.tanh()", "return x.tanh("))
    found = editor(MODEL.replace("return x.tanh()", "x = x.bool()\n    return x.tanh()"))
    assert any("bool" in each.message for each in found)
    editor(MODEL.replace("x * self.gate(x)", "self.gate(x) * self"))
    assert not built
    editor(MODEL.replace("4 * scale", "8 * scale"))
    assert built


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("softmax(dmi=1)", "softmax(dim=1)", ["blank", "forward"]),
        ("x.tanh()", "(\n        x.tanh()\n    )", ["blank", "forward", "forward", "squash"]),
        ("return x + 1", "return x + 2", ["forward"]),
    ],
)
def test_only_what_rests_on_the_edited_function_is_compiled_again(
    editor, monkeypatch, old, new, expected
):
    text = f"{MODEL}\n\nclass Apart(nn.Module):\n    def forward(self, x):\n        return x + 1\n"
    editor(text)
    compiled, real = set(), statements.compile_body
    monkeypatch.setattr(statements, "compile_body", lambda b, f: compiled.add(f) or real(b, f))
    found = editor(text.replace(old, new))
    assert sorted(each.name for each in compiled) == expected
    assert [d.at for d in found] == [
        d.at for d in editor.afresh(text.replace(old, new)).diagnostics
    ]
