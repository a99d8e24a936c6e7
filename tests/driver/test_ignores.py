import pytest
from small_projects import OTHER_MODEL, findings, run

from tslint.driver import find_rule
from tslint.driver.comments import silencing_edits
from tslint.project import TslintError

STATEMENT = "return torch.ones_like(x, dytpe=torch.float16)"
FOUND = "a.py unknown-keyword"
UNUSED = "a.py unused-ignore"


def model(statement):
    return {"a.py": OTHER_MODEL.replace(STATEMENT, statement.replace("\n", "\n        ")).encode()}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (f"{STATEMENT}  # tslint: ignore[unknown-keyword]", []),
        (f"{STATEMENT}  # noqa # tslint: ignore[TS101] on purpose", []),
        (f"{STATEMENT}  # tslint: ignore", []),
        (f"{STATEMENT}  # tslint: ignore=TS101", []),
        (f"{STATEMENT}  # tslint: ignore TS201", [FOUND, UNUSED]),
        (f"# tslint: ignore[unknown-keyword]\n# because\n{STATEMENT}", []),
        (f"{STATEMENT} + \\\n1  # tslint: ignore[unknown-keyword]", []),
        (f"{STATEMENT}, '# tslint: ignore[unknown-keyword]'", [FOUND]),
        (f"x = x  # tslint: ignore[unknown-keyword]\n{STATEMENT}", [UNUSED, FOUND]),
        (f"{STATEMENT}  # tslint: ignore[unknown-keyword, syntax-error]", [UNUSED]),
        (f"{STATEMENT}  # tslint: ignore[]", [FOUND, UNUSED]),
        ("return x  # tslint: ignore[unknown-keyword, unused-ignore]", []),
        ("return x  # tslint: ignore[compiler-error]", []),
    ],
)
def test_comments(tree, statement, expected):
    assert findings(run(tree(model(statement)))) == expected


def test_a_misspelled_rule_in_a_comment_is_pointed_out(tree):
    project = tree(model("return x  # é # tslint: ignore[unkown-keyword]"))
    [diagnostic] = run(project).diagnostics
    assert "did you mean `unknown-keyword`" in diagnostic.message
    assert project.source(diagnostic.at.path).segment(diagnostic.at) == "unkown-keyword"


def test_a_comment_for_a_rule_that_is_not_selected_is_left_alone(tree):
    project = tree(model("return x  # tslint: ignore[TS101]"), select=["unused-ignore"])
    assert findings(run(project)) == []


@pytest.mark.parametrize(
    "statement",
    [
        STATEMENT,
        f"{STATEMENT}  # why",
        f"{STATEMENT}  # tslint: ignore[compiler-error]",
        f"{STATEMENT} + \\\n1",
        f"{STATEMENT}, '''\ntext'''",
    ],
)
def test_the_edit_that_silences_a_line(tree, statement):
    project = tree(model(statement))
    [diagnostic] = run(project).diagnostics
    source = project.source(diagnostic.at.path)
    [(at, text)] = silencing_edits(source, [diagnostic])
    edited = source.text[: source.offset(at.start)] + text + source.text[source.offset(at.end) :]
    assert findings(run(project.with_overlay({source.path: edited}))) == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"select": ["TS1"]}, [FOUND]),
        ({"select": ["TS2"]}, []),
        ({"select": ["ALL"], "ignore": ["unknown-keyword"]}, []),
        ({"per_file_ignores": {"a.*": ["TS101"]}}, []),
        ({"per_file_ignores": {"b.*": ["TS101"]}}, [FOUND]),
    ],
)
def test_settings(tree, options, expected):
    assert findings(run(tree(model(STATEMENT), **options))) == expected


def test_an_unknown_rule_is_refused_with_the_nearest(tree):
    assert find_rule("TS101") == find_rule("unknown-keyword")
    with pytest.raises(TslintError, match="did you mean `unknown-keyword`"):
        run(tree(ignore=["unknown-keywrod"]))
