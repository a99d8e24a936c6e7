import pytest
from small_projects import EXPORT, HELPER, MODEL, OTHER_MODEL, PROJECT, WITHOUT_ROOTS, findings, run

from tslint.driver.file_checker import FileChecker
from tslint.project import TslintError

IN_HELPER = "helper.py unknown-keyword"
IN_OTHER = "other.py unknown-keyword"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (".", [IN_HELPER]),
        ("export.py", [IN_HELPER]),
        ("helper.py", [IN_HELPER]),
        ("other.py", []),
        ("other.py::Other", [IN_OTHER]),
        ("helper.py::blank", [IN_HELPER]),
    ],
)
def test_only_what_a_root_reaches_is_judged(tree, target, expected):
    analysis = run(tree(PROJECT), target)
    assert findings(analysis) == expected
    assert bool(analysis.roots) == bool(expected)
    assert not analysis.implied_all_modules


@pytest.mark.parametrize(
    ("target", "expected"),
    [(".", [IN_HELPER, IN_OTHER]), ("model.py", [IN_HELPER]), ("helper.py", [IN_HELPER])],
)
def test_without_any_root_every_module_is_one(tree, target, expected):
    analysis = run(tree(WITHOUT_ROOTS), target)
    assert findings(analysis) == expected
    assert analysis.implied_all_modules


def test_a_helper_is_reached_through_other_helpers_and_names(tree):
    between = "from helper import blank as empty\n\ndef step(x):\n    return empty(x)\n"
    model = MODEL.replace("helper", "between").replace("blank", "step")
    project = tree({"helper.py": HELPER, "between.py": between, "model.py": model})
    assert findings(run(project, "helper.py")) == [IN_HELPER]


def test_a_popular_helper_costs_one_of_its_users(tree):
    users = {f"model{index}.py": MODEL for index in range(20)}
    analysis = run(tree({"helper.py": HELPER, **users}), "helper.py")
    assert findings(analysis) == [IN_HELPER]
    assert len(analysis.dependencies & {tree.root / name for name in users}) == 1


def test_a_named_root_leaves_out_the_files_other_roots(tree):
    both = MODEL + OTHER_MODEL + "torch.jit.script(Other())\n"
    analysis = run(tree({"helper.py": HELPER, "model.py": both}), "model.py::Net")
    assert findings(analysis) == [IN_HELPER]


@pytest.mark.parametrize(
    ("compat", "use"),
    [
        ("from torch.jit import script as freeze", "freeze(Net())"),
        ("import torch\nfreeze = torch.jit.script", "freeze(Net())"),
        ("from torch import jit as freeze", "freeze.script(Net())"),
    ],
)
def test_a_root_is_found_through_a_name_from_another_file(tree, compat, use):
    export = f"from compat import freeze\nfrom model import Net\n{use}\n"
    analysis = run(tree(PROJECT | {"compat.py": compat, "export.py": export}))
    assert findings(analysis) == [IN_HELPER]


def test_a_named_file_is_python_whatever_its_suffix(tree):
    assert findings(run(tree({"train": OTHER_MODEL}), "train")) == ["train unknown-keyword"]


def test_the_roots_setting(tree):
    project = tree(WITHOUT_ROOTS | {"pyproject.toml": '[tool.tslint]\nroots = ["model.py::Net"]'})
    assert findings(run(project)) == findings(run(project, "helper.py")) == [IN_HELPER]


def test_one_problem_reached_from_two_files_is_one_diagnostic(tree):
    [diagnostic] = run(tree(PROJECT | {"export_again.py": EXPORT})).diagnostics
    assert {"export.py", "export_again.py"} <= {each.at.path.name for each in diagnostic.related}


def test_a_syntax_error_is_one_diagnostic_and_other_files_go_on(tree):
    analysis = run(tree(PROJECT | {"broken.py": "def f(:\n  x = = 1"}, select=["TS1"]))
    assert findings(analysis) == ["broken.py syntax-error", IN_HELPER]


def test_a_helper_that_does_not_parse_is_not_passed_as_clean(tree):
    project = tree(PROJECT | {"helper.py": "def blank(:"})
    assert findings(run(project, "export.py")) == ["helper.py syntax-error"]


def test_a_half_typed_export_script_does_not_make_every_module_a_root(tree):
    project = tree(PROJECT | {"export.py": EXPORT + "def"})
    assert findings(run(project)) == ["export.py syntax-error"]


def test_excluded_files_are_silent_however_they_come_in(tree):
    project = tree(PROJECT, exclude=["helper.py"])
    assert findings(run(project)) == []
    assert run(project, "helper.py").files == ()


@pytest.mark.parametrize(
    ("target", "message"),
    [("missing.py", "no file or folder"), (".::Net", "is a folder"), ("model.py::Nte", "`Net`")],
)
def test_a_wrong_target_is_refused(tree, target, message):
    with pytest.raises(TslintError, match=message):
        run(tree(PROJECT), target)


def test_an_internal_error_names_its_file_and_is_not_cached(tree, monkeypatch):
    real = FileChecker.run

    def fails_on_other(self, job):
        return 1 / 0 if job.path.name == "other.py" else real(self, job)

    with monkeypatch.context() as patch:
        patch.setattr(FileChecker, "run", fails_on_other)
        analysis = run(tree(WITHOUT_ROOTS))
    [(where, trace)] = analysis.crashes
    assert (where.path.name, findings(analysis)) == ("other.py", [IN_HELPER])
    assert "ZeroDivisionError" in trace
    assert findings(run(tree())) == [IN_HELPER, IN_OTHER]
