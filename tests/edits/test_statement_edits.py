import pytest

from tslint.intents import (
    AddElse,
    AnnotateVariable,
    DeleteStatement,
    InsertAfter,
    InsertBefore,
    ReplaceStatement,
    Wrap,
    keep,
)

BLOCK = "if c:\n    d = 1"


@pytest.mark.parametrize(
    ("intent", "before", "after"),
    [
        (
            lambda at: InsertBefore(at, BLOCK),
            "def f(x):\n    # why\n    old()\n",
            "def f(x):\n    # why\n    if c:\n        d = 1\n    old()\n",
        ),
        (
            lambda at: InsertAfter(at, BLOCK),
            "def f(x):\n    old()  # why\n",
            "def f(x):\n    old()  # why\n    if c:\n        d = 1\n",
        ),
        (
            lambda at: InsertBefore(at, "new()"),
            "def f(x):\n    if x: a(); old()  # why\n",
            "def f(x):\n    if x:\n        a()\n        new()\n        old()  # why\n",
        ),
        (
            lambda at: InsertAfter(at, "new()"),
            "def f(x):\n    x = 1; old(); b()\n",
            "def f(x):\n    x = 1\n    old()\n    new()\n    b()\n",
        ),
        (
            lambda at: ReplaceStatement(at, "new()"),
            "if x: old()  # why\n",
            "if x: new()  # why\n",
        ),
        (
            lambda at: ReplaceStatement(at, f"if c:\n    {keep(at)}\nelse:\n    d()"),
            "def f(x):\n    old(x,\n        1)\n",
            "def f(x):\n    if c:\n        old(x,\n            1)\n    else:\n        d()\n",
        ),
        (DeleteStatement, "def f(x):\n    a()\n    old()\n", "def f(x):\n    a()\n"),
        (DeleteStatement, "def f(x):\n    old()\n", "def f(x):\n    pass\n"),
        (DeleteStatement, "old()  # why\nx = 1\n", "# why\nx = 1\n"),
        (DeleteStatement, "if x: old(); a()\n", "if x: a()\n"),
        (DeleteStatement, "x = 1; old()\n", "x = 1\n"),
        (
            lambda at: Wrap(at, "with g():"),
            "def f(x):\n    old(x,\n\n        '''a\nb''')\n",
            "def f(x):\n    with g():\n        old(x,\n\n            '''a\nb''')\n",
        ),
        (
            lambda at: Wrap(at, "with g():"),
            "def f(x):\n    if x: old(); a()\n",
            "def f(x):\n    if x:\n        with g():\n            old()\n        a()\n",
        ),
        (lambda at: AnnotateVariable(at, "int"), "old=x\n", "old: int = x\n"),
        (lambda at: AnnotateVariable(at, "int"), "old.a = x\n", "old.a: int = x\n"),
        (lambda at: AnnotateVariable(at, "int"), "old: str = x\n", "old: int = x\n"),
    ],
)
def test_statement(styled, intent, before, after):
    file = styled(before)
    file.becomes([intent(file.stmt("old"))], after)


CHAIN = """
    if a:
        x = 1
    elif b:
        x = 2  # two
"""


def test_code_before_an_elif_runs_only_if_its_test_does(styled):
    file = styled(CHAIN)
    expected = """
        if a:
            x = 1
        else:
            b = g()
            if b:
                x = 2  # two
    """
    file.becomes([InsertBefore(file.stmt("elif"), "b = g()")], expected)


def test_fixes_share_a_new_else(sample):
    file = sample(CHAIN)
    outcome = file.plan(
        [AddElse(file.stmt("if"), "y = 3")],
        [AddElse(file.stmt("if"), "z = 3")],
        [InsertAfter(file.stmt("if"), "after()")],
        [InsertAfter(file.stmt("x = 2"), "inside()")],
    )
    ending = "# two\n    inside()\nelse:\n    y = 3\n    z = 3\nafter()\n"
    assert outcome.texts[file.path].endswith(ending)


def test_existing_else_is_extended(styled):
    file = styled("if a:\n    x = 1\nelse: b()\n")
    file.becomes([AddElse(file.stmt("if"), "c()")], "if a:\n    x = 1\nelse:\n    b()\n    c()\n")


def test_block_emptied_by_two_fixes_gets_pass(sample):
    file = sample("if c:\n    a()\n    b()\n")
    outcome = file.plan([DeleteStatement(file.stmt("a"))], [DeleteStatement(file.stmt("b"))])
    assert outcome.texts[file.path] == "if c:\n    pass\n"


def test_mixed_line_ends_stay_and_new_lines_match_their_neighbour(sample):
    file = sample("a()\r\nb()\nc()\r\n")
    file.becomes([InsertAfter(file.stmt("b"), "new()")], "a()\r\nb()\nnew()\nc()\r\n")
