import ast
import json

import pytest

from tslint.project import SourceError
from tslint.spans import Position

CELLS = [
    "%matplotlib inline\n!pip install a \\\n    it's\nimport torch",
    "%%bash\necho 'hi\n",
    "",
    "%%time\nfor i in x:\n    out = !ls\n    torch.zeros?\nrest = (7\n% 2)\ndoc = '''\n!kept\n'''",
    "pip install torch",
    "größe = wrong\nlast = 1",
]


def notebook(cells, **layout):
    markdown = {"cell_type": "markdown", "metadata": {}, "source": ["größe = wrong"]}
    code = [
        {"cell_type": "code", "outputs": [{"source": 1.50}], "source": text.splitlines(True)}
        for text in cells
    ]
    return json.dumps({"cells": [markdown, *code], "metadata": {}, "nbformat": 4}, **layout)


def source_of(tree, document):
    return tree({"a.ipynb": document.encode()}).source(tree.root / "a.ipynb")


def test_only_ipythons_own_syntax_is_masked(tree):
    code, masks = ast.unparse(source_of(tree, notebook(CELLS)).tree), ("pass", "globals()")
    assert [line.strip() for line in code.splitlines() if line.strip() not in masks] == [
        "import torch",
        "for i in x:",
        "rest = 7 % 2",
        "doc = '\\n!kept\\n'",
        "größe = wrong",
        "last = 1",
    ]


def test_places_are_given_by_cell(tree):
    source = source_of(tree, notebook(CELLS))
    assert source.in_cell(source.span(source.tree.body[-1]).start) == (7, Position(2, 1))
    assert source.in_cell(Position(4, 8)) == (2, Position(4, 8))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", [{}, {"indent": 1, "ensure_ascii": False}, {"indent": "\t"}])
def test_an_edit_changes_nothing_else(tree, layout, line_end):
    def edit(text):
        return text.replace("wrong", "right\nmore = 2").replace("import torch", "import a, torch")

    before = notebook(CELLS, **layout).replace("\n", line_end)
    source = source_of(tree, before)
    assert source.encode(source.text) == before.encode()
    after = notebook(map(edit, CELLS), **layout).replace("\n", line_end)
    assert source.encode(edit(source.text)) == after.encode()


def test_a_cell_stored_as_one_string_stays_one(tree):
    document = '{"cells": [{"source": "x = 1\\n", "cell_type": "code"}]}'
    source = source_of(tree, document)
    assert source.encode(source.text.replace("1", "2")) == document.replace("1", "2").encode()


def test_another_languages_notebook_has_no_code(tree):
    document = json.loads(notebook(["x <- c(1"])) | {"metadata": {"kernelspec": {"language": "R"}}}
    assert source_of(tree, json.dumps(document)).tree.body == []


@pytest.mark.parametrize(
    "document",
    ["", "[]", '{"cells": [', '{"cells": [{"cell_type": "code", "source": [1]}]}', "[" * 99_999],
    ids=len,
)
def test_what_is_no_notebook_is_refused(tree, document):
    with pytest.raises(SourceError, match="not a Jupyter notebook"):
        source_of(tree, document)


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("\n  x = 1\n  if x:\n    y = 2", "x = 1\nif x:\n    y = 2"),
        (">>> if x:\n...     y = 2\n>>> z", "if x:\n    y = 2\nz"),
        ("In [1]: if x:\n   ...:     y = 2", "if x:\n    y = 2"),
        ('d["k"] = !ls\n(a, b) = %who_ls', "globals()\nglobals()"),
        ("torch.*norm*?\nx[0]??\n,f a b\n/f 1", "pass\npass\npass\npass"),
        ("  %%bash\n  echo 'a", ""),
        ("load_ext autoreload", "pass"),
        ("await f()", "await f()"),
    ],
)
def test_what_ipython_accepts_is_read(tree, cell, python):
    source = source_of(tree, notebook([cell]))
    assert (ast.unparse(source.tree), source.unread_parts) == (python, [])


def test_a_prompt_counts_in_columns_and_is_given_to_new_lines(tree):
    source = source_of(tree, notebook([">>> a = 1\n>>> old"]))
    assert source.in_cell(source.span(source.tree.body[1]).start) == (2, Position(2, 5))
    edited = source.encode(source.text.replace("old", "b = 2\nnew"))
    assert edited == notebook([">>> a = 1\n>>> b = 2\n>>> new"]).encode()


def test_a_cell_that_cannot_be_read_costs_only_itself(tree):
    cells = ["a = 1", "%time b\nprint 'old'\nc = (", "d = 1"]
    source = source_of(tree, notebook(cells))
    [error] = source.unread_parts
    assert source.in_cell(error.span.start)[0] == 3
    assert ast.unparse(source.tree) == "a = 1\nglobals()\nd = 1"
    edited = source.encode(source.text.replace("d = 1", "d = 2"))
    assert edited == notebook([*cells[:2], "d = 2"]).encode()
