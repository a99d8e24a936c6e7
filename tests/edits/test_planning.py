import libcst
import pytest

from tslint.diagnostics import Fix
from tslint.edits import Unfixable, edits_of, plan, planning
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
from tslint.spans import Position, Span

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
        edits_of(Fix("", (broken,)), file.project)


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
    assert "not a part of this project" in " ".join(outcome.failed.values())


def test_edits_are_tight_and_count_characters(sample):
    file = sample("é = wrap(a + 1).bool()\n")
    intent = Replace(file.expr("wrap(a + 1).bool()"), f"{keep(file.expr('wrap(a + 1)'))}.to(b)")
    [(at, content)] = edits_of(Fix("", (intent,)), file.project)
    assert (at.start, at.end, content) == ((1, 17), (1, 22), "to(b")


def test_edits_inside_kept_statements_go_along_only_within_one_fix(sample):
    file = sample("if c:\n    one(a)  # why\n    two()\n")
    body = file.stmt("one")._replace(end=file.stmt("two").end)
    twice = ReplaceStatement(file.stmt("if"), f"{keep(body)}\nbetween()\n{keep(body)}")
    inner = [Replace(file.expr("a"), "b"), InsertAfter(file.stmt("one"), "new()")]
    once = "one(b)  # why\nnew()\ntwo()\n"
    file.becomes([twice, *inner], f"{once}between()\n{once}")
    assert [fix.message for fix in file.plan([twice], *zip(inner)).deferred] == ["2"]


def test_edit_in_code_that_its_own_fix_removes_is_refused(sample):
    file = sample("one(a)\n")
    outcome = file.plan([Replace(file.call("one"), "b"), Replace(file.expr("a"), "c")])
    assert list(outcome.failed.values()) == ["two of its edits overlap"]


def test_what_libcst_would_write_differently_keeps_its_bytes(sample):
    code = "def f():\n    try :\n        old\n\f\n    except E :\n\f        pass\n    a = 1 ;\n"
    file = sample(code)
    file.becomes([Replace(file.expr("old"), "new")], code.replace("old", "new"))


def test_libcst_reads_only_what_is_edited(sample, monkeypatch):
    methods = "".join(f"    def m{n}(self):\n        a = 1\n        v{n}\n" for n in range(300))
    file, read, parse = sample(f"class A:\n{methods}"), [], libcst.parse_module
    monkeypatch.setattr(libcst, "parse_module", lambda code: read.append(code) or parse(code))
    assert "    new\n" in file.plan([Replace(file.expr("v150"), "new")]).texts[file.path]
    assert [code.count("\n") for code in read] == [6]


def test_a_pool_plans_as_one_process_does(tree, monkeypatch):
    project = tree({f"{name}.py": "one\n" for name in "abc"})
    places = [Span(path, Position(1, 1), Position(1, 4)) for path in project.files()]
    fixes = [Fix(code, (Replace(at, code),)) for at in places for code in ("two", "three", "(")]
    alone = plan(fixes, project)
    assert (len(alone.texts), len(alone.applied), len([*alone.deferred, *alone.failed])) == (
        3,
        3,
        6,
    )
    monkeypatch.setattr(planning, "workers_for", lambda jobs, milliseconds: 2)
    assert plan(fixes, project) == alone
