import ast
import copy

import libcst
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tslint.intents import AddArgument, RemoveArgument, Replace, keep


@pytest.mark.parametrize(
    ("before", "code", "after"),
    [
        ("y = old * 2", "a + b", "y = (a + b) * 2"),
        ("y = old + 2", "a + b", "y = a + b + 2"),
        ("y = 2 - old", "a + b", "y = 2 - (a + b)"),
        ("y = (old) * 2", "a + b", "y = (a + b) * 2"),
        ("y = old.real", "1", "y = (1).real"),
        ("y = old ** 2", "-a", "y = (-a) ** 2"),
        ("y = f(old)", "a, b", "y = f((a, b))"),
        ("y = old", "a, b", "y = a, b"),
        ("y = not old", "a is not None", "y = not a is not None"),
        ("y = [a for a in old]", "b if c else d", "y = [a for a in (b if c else d)]"),
        ("y = f('a', old)", 'g("b")', "y = f('a', g('b'))"),
    ],
)
def test_replacement_gets_the_parentheses_it_needs(sample, before, code, after):
    file = sample(before)
    file.becomes([Replace(file.expr("old"), code)], after)


def test_starred_argument_becomes_several(sample):
    file = sample("f(*shape, 1)")
    file.becomes([Replace(file.expr("*shape"), "a, b")], "f(a, b, 1)")


def test_sole_generator_leaves_the_calls_parentheses(sample):
    file = sample("f(a for a in b)")
    file.becomes([Replace(file.expr("(a for a in b)"), "[1]")], "f([1])")


def test_unwrapped_expression_keeps_lines_and_comments(styled):
    file = styled("""
        def f(x):
            return Variable(  # wrapped
                x +  # first
                1)
    """)
    inner = file.expr("x + # first\n 1")
    file.becomes(
        [Replace(file.call("Variable"), keep(inner))],
        """
        def f(x):
            # wrapped
            return (x +  # first
                1)
        """,
    )


def test_nested_fixes_compose(sample):
    file = sample("y = wrap(a.old() + 1).bool()")
    whole, wrapped = file.expr("wrap(a.old() + 1).bool()"), file.expr("wrap(a.old() + 1)")
    outcome = file.plan(
        [Replace(whole, f"{keep(wrapped)}.to(b)")],
        [Replace(file.expr("a.old()"), f"new({keep(file.expr('a'))})")],
    )
    assert outcome.texts[file.path] == "y = wrap(new(a) + 1).to(b)"


def test_kept_expression_is_grouped_for_what_another_fix_makes_of_it(sample):
    file = sample("y = wrap(old) * 2")
    outcome = file.plan(
        [Replace(file.call("wrap"), keep(file.expr("old")))], [Replace(file.expr("old"), "a + b")]
    )
    assert outcome.texts[file.path] == "y = (a + b) * 2"


FORMS = [
    *(f"{{0}} {operator} b" for operator in ("+", "*", "**", "|", "<", "<<", "or", "and")),
    *(f"b {operator} {{0}}" for operator in ("-", "/", "**", "&", "in", "or", "and")),
    *("-{0}", "not {0}", "{0}.b", "{0}[b]", "b[{0}]", "{0}(b)", "b({0})", "b(*{0})", "[{0}]"),
    *("{0} if b else c", "b if {0} else c", "b if c else {0}", "lambda: {0}", "{0}, b", "{0}"),
]


def grouped(tree):
    """A tree's dump, in which `(a or b) or c` is `a or b or c`."""
    tree = copy.deepcopy(tree)
    for node in ast.walk(tree):
        while isinstance(node, ast.BoolOp) and type(getattr(node.values[0], "op", 0)) is type(
            node.op
        ):
            node.values[:1] = node.values[0].values
    return ast.dump(tree)


@settings(
    derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
@given(st.sampled_from(FORMS), st.sampled_from(FORMS), st.sampled_from(FORMS))
def test_grouping_is_never_changed(sample, place, code, kept):
    inner = f"({kept.format('k')})"
    file = sample(f"y = {place.format(f'old({inner})')}")
    call = next(
        n for n in ast.walk(file.source.tree) if getattr(getattr(n, "func", 0), "id", 0) == "old"
    )
    intent = Replace(file.source.span(call), code.format(keep(file.source.span(call.args[0]))))
    expected = ast.parse(f"y = {place.format(f'({code.format(inner)})')}")
    assert grouped(ast.parse(file.plan([intent]).texts[file.path])) == grouped(expected)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f()\n", "f(k=1)\n"),
        ("f((x))\n", "f((x), k=1)\n"),
        ("f(x, b,)\n", "f(x, b, k=1,)\n"),
        ("f(\n    x, b\n)\n", "f(\n    x, b, k=1\n)\n"),
        ("f(\n    x,\n    b,\n)\n", "f(\n    x,\n    b,\n    k=1,\n)\n"),
        ("f(x,\n    b)\n", "f(x,\n    b,\n    k=1)\n"),
        ("f(\n    x,\n    b,  # b\n)\n", "f(\n    x,\n    b,  # b\n    k=1,\n)\n"),
        ("f(\n    x,\n    b  # b\n)\n", "f(\n    x,\n    b,  # b\n    k=1\n)\n"),
    ],
)
def test_added_argument_follows_the_calls_layout(styled, before, after):
    file = styled(before)
    file.becomes([AddArgument(file.call("f"), "1", keyword="k")], after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(old)\n", "f()\n"),
        ("f((old), x)\n", "f(x)\n"),
        ("f(x, k=old)\n", "f(x)\n"),
        ("f(x,\n    k=old)\n", "f(x)\n"),
        ("f(x, old,\n    b)\n", "f(x,\n    b)\n"),
        ("f(\n    x,\n    old,\n    b,\n)\n", "f(\n    x,\n    b,\n)\n"),
        ("f(\n    x,  # a\n    old,\n)\n", "f(\n    x,  # a\n)\n"),
    ],
)
def test_removed_argument_takes_its_comma(styled, before, after):
    file = styled(before)
    file.becomes([RemoveArgument(file.call("f"), file.expr("old"))], after)


def test_arguments_are_added_and_removed_together(sample):
    file = sample("f(a, k=old)")
    call = file.call("f")
    intents = [
        RemoveArgument(call, file.expr("old")),
        AddArgument(call, "1", keyword="m"),
        AddArgument(call, "b"),
        AddArgument(call, "first", index=0),
    ]
    file.becomes(intents, "f(first, a, b, m=1)")


@pytest.mark.parametrize(
    ("before", "old", "kept", "code", "after"),
    [
        ("f(*(a + b))", "*(a + b)", "a + b", "{0}[0], {0}", "f((a + b)[0], a + b)"),
        ("y[a, b]", "a, b", "a, b", "g({0})", "y[g((a, b))]"),
        ("y[a, b]", "y[a, b]", "a, b", "g({0})[{0}]", "g((a, b))[a, b]"),
    ],
)
def test_grouping_holds_where_libcst_has_no_node(sample, before, old, kept, code, after):
    file = sample(before)
    file.becomes([Replace(file.expr(old), code.format(keep(file.expr(kept))))], after)


LONG = """
    def build(
        sizes: List[int] = [1, 2],
        *rest: Dict[str, int],
    ):
        return Sequential(  # stem
            Conv(3, [
                1,  # one
            ]),
            (a +
                b),
            Block(
                Norm(x for x in rest),
                {act},
                *[last(1)],
                skip={{"a": (1, 2)}},
            ),
        )
"""


def test_libcst_reads_only_the_edited_item_of_a_long_statement(sample, monkeypatch):
    read, parse = [], libcst.parse_module
    monkeypatch.setattr(
        libcst, "parse_module", lambda code, *a: read.append(code) or parse(code, *a)
    )
    file = sample(LONG.format(act="Act(old)"))
    file.becomes([Replace(file.expr("old"), "a, b")], LONG.format(act="Act((a, b))"))
    assert "Act(" in read[0]
    assert not any(word in read[0] for word in ("List", "Conv", "Norm", '"a"'))


def test_a_call_of_several_rows_keeps_its_items_when_it_gets_another(sample):
    file = sample(LONG.format(act="old"))
    expected = LONG.format(act="old").replace("(1, 2)},", "(1, 2)},\n                bias=True,")
    file.becomes([AddArgument(file.call("Block"), "True", "bias")], expected)
