import pytest

from tslint.diagnostics import Fix
from tslint.edits import Unfixable, edits_of
from tslint.intents import (
    AddArgument,
    AnnotateParameter,
    DeclareAttribute,
    InsertAfter,
    InsertBefore,
    Replace,
    ReplaceStatement,
    Wrap,
    keep,
)

CODE = """
    class A:
        def f(self, a):
            one(a)
            two()
"""


def test_equal_intents_are_applied_once(sample):
    file = sample(CODE)
    shared = InsertBefore(file.stmt("one"), "b = 1")
    outcome = file.plan([shared], [shared, Replace(file.expr("two"), "three")])
    assert len(outcome.applied) == 2
    assert outcome.texts[file.path].count("b = 1") == 1


@pytest.mark.parametrize(
    "pair",
    [
        lambda s: [AnnotateParameter(s.stmt("def"), "a", kind) for kind in ("int", "float")],
        lambda s: [DeclareAttribute(s.stmt("class"), "a", kind) for kind in ("int", "float")],
        lambda s: [Replace(s.expr("a"), f"{name}({keep(s.expr('a'))})") for name in "gh"],
        lambda s: [ReplaceStatement(s.stmt("one"), "pass"), Replace(s.expr("a"), "b")],
        lambda s: [InsertBefore(s.stmt("one"), "t = 1"), InsertBefore(s.stmt("two"), "t = 2")],
        lambda s: [
            Wrap(s.stmt("one")._replace(end=s.stmt("two").end), "with g():"),
            InsertAfter(s.stmt("one"), "between()"),
        ],
    ],
)
def test_later_of_two_conflicting_fixes_is_deferred_whole(sample, pair):
    file = sample(CODE)
    first, second = pair(file)
    outcome = file.plan([first], [second, Replace(file.expr("two"), "three")])
    assert [fix.message for fix in outcome.deferred] == ["1"]
    assert outcome.texts == file.plan([first]).texts


def test_fix_that_would_not_parse_costs_only_itself(sample):
    file = sample(CODE)
    broken = Replace(file.expr("a"), "1 +")
    outcome = file.plan([broken], [Replace(file.expr("two"), "three")])
    assert "would not parse" in " ".join(outcome.failed.values())
    assert "three()" in outcome.texts[file.path]
    with pytest.raises(Unfixable):
        edits_of(Fix.safe("", broken), file.project)


def test_of_fixes_that_break_only_together_the_later_waits_and_the_rest_are_applied(sample):
    file = sample("one(p)\ntwo()\n")
    added = [AddArgument(file.call("one"), code) for code in ("**named", "*rest")]
    outcome = file.plan([added[0]], [added[1]], [Replace(file.expr("two"), "three")])
    assert [fix.message for fix in outcome.deferred] == ["1"]
    assert outcome.texts[file.path] == "one(p, **named)\nthree()\n"


def test_fix_across_files_is_dropped_whole_if_one_is_installed(sample, tmp_path):
    file = sample("a\n")
    installed = tmp_path / "site-packages" / "other.py"
    installed.parent.mkdir()
    installed.write_text("a\n")
    here = file.expr("a")
    outcome = file.plan([Replace(here, "b"), Replace(here._replace(path=installed), "b")])
    assert not outcome.texts
    assert "installed package" in " ".join(outcome.failed.values())


def test_edits_are_tight_and_count_characters(sample):
    file = sample("é = wrap(a + 1).bool()\n")
    intent = Replace(file.expr("wrap(a + 1).bool()"), f"{keep(file.expr('wrap(a + 1)'))}.to(b)")
    [(at, content)] = edits_of(Fix.safe("", intent), file.project)
    assert (at.start, at.end, content) == ((1, 16), (1, 23), ".to(b)")
