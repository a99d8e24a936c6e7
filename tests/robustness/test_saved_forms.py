"""A file as people really save it gives the findings, and gets the fixes, of a clean one."""

import json

import pytest

from tslint import api

MODEL = """\
# A model.
import torch


class Net(torch.nn.Module):
    def forward(self, x, mask=None):
        if mask is not None:
            x = x * mask
        label, y = "plain", torch.zeros_like(x, dytpe=torch.float16)
        return y, label
"""


FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("label\n", "label\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "coding line": lambda text: (
        text.replace("A model.", "coding: cp1252").replace("plain", "größe").encode("cp1252")
    ),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feed": lambda text: text.replace("\n\nclass", "\n\f\nclass").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "wide characters": lambda text: text.replace("plain", "模型🔥\u2028é").encode(),
}


def outcome(tree, name, contents):
    project, path = tree({name: contents}), tree.root / name
    diagnostics = api.check(name).diagnostics
    found = [(each.name, project.source(path).segment(each.at)) for each in diagnostics]
    api.fix(name, no_verify=True)
    return found, path.read_bytes()


@pytest.fixture
def clean(tree):
    found, fixed = outcome(tree, "clean.py", MODEL.encode())
    assert [name for name, _ in found] == ["none-default", "unknown-keyword"]
    assert b"dtype=" in fixed
    assert b"Optional" in fixed
    return found, fixed.decode()


@pytest.mark.parametrize("form", FORMS)
def test_the_findings_are_the_same_and_other_bytes_are_kept(tree, clean, form):
    found, fixed = clean
    assert outcome(tree, "мой проект/模型 1.py", FORMS[form](MODEL)) == (found, FORMS[form](fixed))


def test_a_notebook_is_checked_and_fixed_by_cell(tree, clean):
    def notebook(text):
        imports, _, model = text.partition("\n\n\n")
        sources = [imports, "%matplotlib inline", model]
        cells = [{"cell_type": "code", "source": each.splitlines(True)} for each in sources]
        return json.dumps({"cells": cells, "nbformat": 4}, indent=1).encode()

    found, fixed = clean
    assert outcome(tree, "model.ipynb", notebook(MODEL)) == (found, notebook(fixed))
