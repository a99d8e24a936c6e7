import os

import pytest

from tslint.project import Target, TslintError, load_settings


def test_the_table_is_read_with_paths_from_its_own_folder(tree):
    tree(
        {
            "pyproject.toml": """
                [tool.tslint]
                target-torch = "1.13.1"
                roots = ["pkg/model.py::Net"]
                per-file-ignores = { "old/*" = ["TS1"] }
            """,
            "pkg/pyproject.toml": "[project]\nname = 'inner'",
        }
    )
    settings = load_settings(tree.root / "pkg" / "model.py")
    assert settings.root == tree.root
    assert settings.target_torch == "1.13"
    assert settings.roots == (Target(tree.root / "pkg/model.py", "Net"),)
    assert settings.per_file_ignores == (("old/*", ("TS1",)),)


def test_options_replace_settings_but_add_to_ignores_and_excludes(tree):
    table = '[tool.tslint]\nselect = ["a"]\nignore = ["b"]\nexclude = ["c"]\nall-modules = true'
    options = {"select": ["x"], "ignore": ["y"], "exclude": ["z"], "all_modules": None}
    settings = tree({"pyproject.toml": table}, **options).settings
    assert (settings.select, settings.ignore, settings.exclude) == (("x",), ("b", "y"), ("c", "z"))
    assert settings.all_modules


def test_an_excluded_path_on_the_command_line_starts_at_the_working_folder(tree, monkeypatch):
    tree({"pkg/old/a.py": ""})
    monkeypatch.chdir(tree.root / "pkg")
    assert tree(exclude=["./old/a.py"]).files() == []
    [(pattern, _)] = tree(per_file_ignores={"./old/a.py": ["TS1"]}).settings.per_file_ignores
    assert tree(exclude=["./old/a.py"]).settings.exclude == (pattern,)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("all_modules = true", "did you mean `all-modules`"),
        ("exlcude = []", "did you mean `exclude`"),
        ("target-torch = 1.10", 'a version such as "2.13", not 1.1'),
        ('select = "TS1"', "a list of strings"),
        ('roots = ["model.py"]', "model.py::Net"),
        ('like-style = "long"', 'one of "arguments", "full"'),
        ("select = [", "cannot be read"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(tree, line, message):
    with pytest.raises(TslintError, match=r"pyproject\.toml") as raised:
        tree({"pyproject.toml": f"[tool.tslint]\n{line}"})
    assert message in str(raised.value)


def test_settings_saved_on_windows_are_read(tree):
    table = b"\xef\xbb\xbf[tool.tslint]\r\nall-modules = true\r\n"
    assert tree({"pyproject.toml": table}).settings.all_modules


def test_an_installed_package_is_a_project_of_its_own(tree):
    package = ".venv/lib/python3.11/site-packages/pkg"
    tree({"pyproject.toml": "[tool.tslint]", f"{package}/__init__.py": ""})
    assert load_settings(tree.root / package).root == tree.root / package


def test_a_file_in_the_home_folder_does_not_make_all_below_it_a_project(tree, monkeypatch):
    monkeypatch.setenv("HOME", str(tree.root))
    assert tree({"a.py": "", "other/b.py": ""}).files() == [tree.root / "a.py"]


def test_targets(tree):
    tree({"odd::name": ""})
    assert Target.parse("a.py::Outer.Inner") == (tree.root / "a.py", "Outer.Inner")
    assert Target.parse("odd::name") == (tree.root / "odd::name", None)
    with pytest.raises(TslintError, match=r"file\.py::Name"):
        Target.parse("a.py::")


def test_the_temporary_folder_is_no_project_however_it_is_spelled(tree, monkeypatch):
    (tree.root.parent / "link").symlink_to(tree.root)
    monkeypatch.setenv("TMPDIR", f"{tree.root.parent}/link/")
    assert tree({"a.py": "", "other/b.py": ""}).files() == [tree.root / "a.py"]


def test_a_target_gets_the_case_that_it_has_on_disk(tree, monkeypatch):
    tree({"Models/Net.py": ""})
    assert Target.parse("models/NET.py").path == tree.root / "models/NET.py"
    # As on macOS and Windows, where any case names the file.
    monkeypatch.setattr(os.path, "lexists", lambda path: "::" not in str(path))
    assert Target.parse("models/NET.py::Net").path == tree.root / "Models/Net.py"
