"""A read of an attribute cannot move across a call that may write it."""

import ast

import pytest

from tslint.project import Project, load_settings
from tslint.syntax.effects import may_change

PROGRAM = """\
class M(Base):
    def __init__(self):
        self.fc = Linear()
    def grow(self):
        self.table = None
    def look(self):
        return self.table
    def forward(self, x):
        {read}
        {code}
"""


@pytest.mark.parametrize(
    ("read", "code", "expected"),
    [
        ("self.table", "self.grow()", True),
        ("self.table", "self.inherited()", True),
        ("self.table", "super().grow()", True),
        ("self.table", "refresh(self)", True),
        ("self.cache.length", "self.cache.grow()", True),
        ("self.fc.calls", "self.fc(x)", True),
        ("self.table", "self.look()", False),
        ("self.table", "self.fc(x)", False),
        ("self.table.shape", "self.table.t()", False),
        ("x", "self.inherited()", False),
    ],
)
def test_may_change(read, code, expected, tmp_path):
    path = tmp_path / "model.py"
    path.write_text(PROGRAM.format(read=read, code=code))
    source = Project(load_settings(tmp_path)).source(path)
    first, second = source.tree.body[0].body[-1].body
    assert isinstance(first, ast.Expr)
    assert may_change(first.value, [second], source) == expected
