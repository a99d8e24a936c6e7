"""The use-def map and the guards. In each program, `x` marked by `HERE(x)` is asked about."""

import ast
import copy
from pathlib import Path

import pytest

from tslint.syntax.flow import use_def
from tslint.syntax.guards import guards
from tslint.syntax.nodes import is_same, nodes_in, walk
from tslint.syntax.places import Place
from tslint.syntax.sites import Site
from tslint.syntax.source import Source


def marked(body):
    lines = "".join(f"\n    {line}" for line in body.split("\n"))
    source = Source(Path("f.py"), f"def f(self, c):{lines}")
    [function] = source.tree.body
    [call] = (n for n in nodes_in(function, ast.Call) if ast.unparse(n.func) == "HERE")
    return function, Site(source, call.args[0])


@pytest.mark.parametrize(
    ("body", "rows", "may_be_unset"),
    [
        ("x = 1\nx = 2\nHERE(x)", {2}, False),
        ("if c:\n  x = 1\nHERE(x)", {2}, True),
        ("x = 0\nif c:\n  x = 1\n  return\nHERE(x)", {1}, False),
        ("x = 0\nfor i in c:\n  HERE(x)\n  x = 1\n  x = 2", {1, 5}, False),
        ("x = 0\nfor i in c:\n  x = 1\n  if i: break\n  x = 2\nHERE(x)", {1, 3, 5}, False),
        ("x = 0\nwhile c:\n  HERE(x)\n  x = 1\n  if c: continue\n  x = 2", {1, 4, 6}, False),
        ("x = 0\nwhile True:\n  x = 1\n  break\nHERE(x)", {3}, False),
        ("x = 0\ntry:\n  x = 1\n  x = 2\nexcept E:\n  HERE(x)", {1, 3, 4}, False),
        ("x = 0\n[x for x in c]\nHERE(x)", {1}, False),
        ("x = 0\n[HERE(x) for x in c]", {2}, False),
        ("x = 0\nc and (x := 1)\nHERE(x)", {1, 2}, False),
        ("x = 0\ng = lambda: HERE(x)\nx = 1", {1, 3}, False),
        ("x = 0\ndel x\nHERE(x)", {2}, True),
        ("self.a = 0\nif c:\n  self.a = 1\nHERE(self.a)", {1, 3}, False),
        ("self.a.b = 0\nself.a = c\nHERE(self.a.b)", {2}, False),
    ],
)
def test_reaching_definitions(body, rows, may_be_unset):
    function, read = marked(body)
    flow = use_def(function)
    assert {each.lineno - 1 for each in flow.definitions(read.node)} == rows
    assert flow.may_be_unset(read.node) is may_be_unset
    assert all(read.node in flow.uses(each) for each in flow.definitions(read.node))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if c:\n  self.a = 1\nelse:\n  raise E", True),
        ("if c:\n  return\nself.a = 1", False),
        ("for i in c:\n  self.a = i", False),
    ],
)
def test_what_every_call_sets(body, expected):
    function, _ = marked(f"HERE(c)\n{body}")
    assert use_def(function).always_sets(Place("self", ("a",))) is expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if a:\n  pass\nelif b:\n  HERE(x)", [("b", True), ("a", False)]),
        ("assert a\nif b: return\nHERE(x)", [("b", False), ("a", True)]),
        ("for i in c:\n  if a: continue\n  b or HERE(x)", [("b", False), ("a", False)]),
        ("[HERE(x) if a else 0 for x in c if b]", [("a", True), ("b", True)]),
        ("if a:\n  pass\nHERE(x)", []),
        ("if a:\n  g = lambda: HERE(x)", []),
    ],
)
def test_guards(body, expected):
    _, site = marked(body)
    assert [(ast.unparse(each.test), each.needs) for each in guards(site)] == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [("c and x is not None", True), ("not (c or x is None)", True), ("c or x is not None", False)],
)
def test_a_guard_that_excludes_none(test, expected):
    _, site = marked(f"if {test}:\n  HERE(x)")
    assert next(guards(site)).excludes_none(Place("x")) is expected


def test_a_copy_does_not_inherit_what_is_known_of_a_node():
    function, _ = marked("HERE(c)")
    for changed in (copy.copy(function), copy.deepcopy(function)):
        changed.body = []
        assert not nodes_in(changed, ast.Call)
    assert nodes_in(function, ast.Call)


def test_walking_leaves_out_only_operators_and_contexts():
    tree = ast.parse(Path(ast.__file__).read_bytes())
    plain = (ast.expr_context, ast.operator, ast.unaryop, ast.cmpop, ast.boolop)
    assert walk(tree) == [each for each in ast.walk(tree) if not isinstance(each, plain)]
    assert is_same(tree, copy.deepcopy(tree))
    assert not is_same(ast.parse("x[1]"), ast.parse("x[True]"))
