import sys
from base64 import urlsafe_b64encode
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import pytest

from tslint.project import Project, TslintError, load_settings

SITE = ".venv/lib/python3.12/site-packages"


def environment(name, torch=None):
    files = {f"{name}/pyvenv.cfg": "home = /nowhere", f"{name}/bin/python": "never run"}
    if torch:
        files[f"{name}/lib/python3.12/site-packages/torch-{torch}.dist-info/METADATA"] = ""
    return files


FILES = """
    train.py  common.py  einops/notes.txt  math.py
    scripts/export.py  scripts/local.py
    models/net.py  models/models.py  models/layers.py  models/timm.py
    src/pkg/__init__.py  src/pkg/a.py  src/pkg/einops.py  src/pkg/plain/b.py
    src/pkg/both.py  src/pkg/both/__init__.py
    ../linked/by_path.py  ../hooked/code/__init__.py  ../hooked/code/inner.py
"""


@pytest.fixture
def project(tree):
    hooked = {"by_hook": str(tree.root.parent / "hooked/code")}
    return tree(
        {
            **dict.fromkeys(FILES.split(), ""),
            **environment(".venv", "2.1.0"),
            "models/net.py": "from .layers import Block",
            f"{SITE}/einops/__init__.py": "",
            f"{SITE}/timm/__init__.py": "",
            f"{SITE}/linked.pth": f"import os\n{tree.root.parent / 'linked'}\n",
            f"{SITE}/__editable___x_1_finder.py": f"MAPPING: dict[str, str] = {hooked!r}\n",
        }
    )


@pytest.mark.parametrize(
    ("importer", "name", "found"),
    [
        ("train.py", "pkg.a", "src/pkg/a.py"),
        ("train.py", "pkg.both", "src/pkg/both/__init__.py"),
        ("train.py", "pkg.a.attribute", None),
        ("train.py", "models", "models"),
        ("train.py", "math", None),
        ("train.py", "local", None),
        ("train.py", "einops", f"{SITE}/einops/__init__.py"),
        ("train.py", "by_path", "../linked/by_path.py"),
        ("train.py", "by_hook.inner", "../hooked/code/inner.py"),
        ("scripts/export.py", "local", "scripts/local.py"),
        ("scripts/export.py", "common", "common.py"),
        ("models/net.py", "models.layers", "models/layers.py"),
        ("models/net.py", ".layers", "models/layers.py"),
        ("models/timm.py", "timm", f"{SITE}/timm/__init__.py"),
        ("src/pkg/a.py", "einops", f"{SITE}/einops/__init__.py"),
        ("src/pkg/a.py", ".", "src/pkg/__init__.py"),
        ("src/pkg/plain/b.py", "..a", "src/pkg/a.py"),
        ("src/pkg/a.py", "." * 99, None),
    ],
)
def test_imports(project, importer, name, found):
    root, dotted = project.settings.root, name.lstrip(".")
    path = project.find_module(dotted, len(name) - len(dotted), root / importer)
    assert path == (found and (root / found).resolve())


@pytest.mark.parametrize(
    ("file", "entry", "name"),
    [
        ("scripts/export.py", "scripts", "export"),
        ("models/net.py", "", "models.net"),
        ("src/pkg/__init__.py", "src", "pkg"),
        ("src/pkg/plain/b.py", "src", "pkg.plain.b"),
        (f"{SITE}/einops/__init__.py", SITE, "einops"),
    ],
)
def test_module_names(project, file, entry, name):
    root = project.settings.root
    assert project.module_name(root / file) == (root / entry, name)


def test_installed_code_is_not_owned(project):
    root = project.settings.root
    assert project.owns(root / "train.py")
    assert not project.owns(root / SITE / "einops/__init__.py")
    assert not project.owns(root.parent / "linked/by_path.py")


def test_an_unsaved_file_can_be_imported(project):
    root = project.settings.root
    edited = project.with_overlay({root / "new/file.py": ""})
    assert edited.find_module("new.file", 0, root / "train.py") == root / "new/file.py"


def test_the_interpreter_is_the_given_then_the_active_then_the_projects(tree, monkeypatch):
    assert (tree().python, tree().torch_version) == (
        Path(sys.executable),
        version("torch").partition("+")[0],
    )
    tree(environment(".venv", "2.1.0+cpu") | environment("active", "1.13.1") | environment("bare"))
    assert (tree().torch_version, tree().target_torch) == ("2.1.0", "2.1")
    monkeypatch.setenv("VIRTUAL_ENV", str(tree.root / "active"))
    assert tree().python == tree.root / "active/bin/python"
    assert tree(python="bare").torch_version is None
    assert tree(target_torch="1.4").target_torch == "1.4"
    with pytest.raises(TslintError, match="no Python interpreter"):
        _ = tree(python="missing/python").python


def test_under_pre_commit_the_users_environment_is_found_on_the_path(tree, monkeypatch):
    tree(environment("hook") | environment("users", "1.5.1") | environment(".venv", "2.1.0"))
    monkeypatch.setenv("PRE_COMMIT", "1")
    monkeypatch.setenv("VIRTUAL_ENV", str(tree.root / "hook"))
    monkeypatch.setenv("PATH", f"{tree.root}/hook/bin:{tree.root}/users/bin")
    assert tree().torch_version == "1.5.1"


@pytest.mark.parametrize(
    "statement",
    [
        "import pkg.a",
        "import os, pkg.a as b",
        "from pkg.a import *",
        "if x: from pkg import (  # why (not)\r\n    c as d,\r\n    a,\r\n)",
        "from pkg \\\n    import c, \\\n    a",
        "from pkg.between import c",
    ],
)
def test_importers_are_found_without_parsing(tree, statement):
    files = {"pkg/a.py": "", "pkg/between.py": "from . import a", "other.py": "import a, pkg.c"}
    project = tree({**files, "user.py": statement.encode()})
    importers = project.importers(tree.root / "pkg/a.py")
    assert {path.name for path in importers} == {"a.py", "between.py", "user.py"}


@pytest.mark.parametrize(
    "change",
    [
        "sys.path.append('core')",
        "sys.path.insert(0, '../core/')",
        "sys.path += [os.getcwd() + '/core']",
        "sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), '..', 'core'))",
        "ROOT = Path(__file__).resolve().parents[1]\nif x:\n    sys.path.append(f'{ROOT}/core')",
        "def add(p): sys.path.insert(0, p)\nadd(str(Path(__file__).parent.parent / 'core'))",
    ],
)
def test_what_a_script_adds_to_the_path_is_searched(tree, change):
    project = tree({"core/raft.py": "", "tools/demo.py": change.encode(), "other/user.py": ""})
    for importer in ("tools/demo.py", "other/user.py"):
        assert project.find_module("raft", 0, tree.root / importer) == tree.root / "core/raft.py"


@pytest.mark.parametrize(
    ("files", "oldest"),
    [
        ({}, (3, 12)),
        ({"pyproject.toml": '[project]\nrequires-python = "<3.7.9, !=3.6.*, >= 3.8.1"'}, (3, 8)),
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.13"'}, (3, 12)),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.10"'}, (3, 10)),
        ({"setup.cfg": "[options]\npython_requires = ~=3.9"}, (3, 9)),
        ({"libs/old/setup.py": "setup(python_requires='>=3.6', version='1.0')"}, (3, 6)),
        ({"pyproject.toml": "[broken", "a.py": '"""Needs Python 3.6."""'}, (3, 12)),
    ],
)
def test_the_oldest_python_is_the_lowest_of_the_requirements_and_the_interpreter(
    tree, files, oldest
):
    assert tree(environment(".venv", "2.1.0") | files).python_version == oldest


def test_an_interpreter_without_torch_says_nothing_about_the_oldest_python(tree):
    assert tree(environment("bare"), python="bare").python_version == (3, 7)


@pytest.mark.parametrize("prefix", [".venv", ".pixi/envs/default", ".pixi/envs/cuda"])
def test_a_workspaces_member_has_the_environment_at_its_top(tree, prefix):
    tree(environment(prefix, "2.1.0") | {"packages/net/pyproject.toml": ""})
    found = Project(load_settings(tree.root / "packages/net")).environment
    assert (found.python, found.is_obvious) == (tree.root / prefix / "bin/python", False)


def test_poetrys_environment_is_found_by_the_projects_path(tree, monkeypatch):
    mark = urlsafe_b64encode(sha256(bytes(tree.root)).digest()).decode()[:8]
    home = "../cache/virtualenvs"
    monkeypatch.setenv("POETRY_CACHE_DIR", str(tree.root.parent / "cache"))
    tree(environment(f"{home}/net-00000000-py3.12", "1.5.1") | {"poetry.lock": ""})
    assert tree(environment(f"{home}/net-{mark}-py3.11", "2.1.0")).torch_version == "2.1.0"
    tree({f"{home}/envs.toml": f'["net-{mark}"]\nminor = "3.12"'})
    assert tree(environment(f"{home}/net-{mark}-py3.12", "2.6.0")).torch_version == "2.6.0"


@pytest.mark.parametrize(
    ("hook", "line"),
    [
        ("__editable___net_finder.py", "MAPPING: dict[str, str] = {{'acme.net': '{}'}}"),
        ("_editable_impl_net.py", "F.map_module('acme.net', '{}/__init__.py')"),
    ],
)
def test_an_editable_namespace_package_is_followed(tree, hook, line):
    package = tree.root.parent / "lib/acme/net"
    files = dict.fromkeys(["../lib/acme/net/__init__.py", "../lib/acme/net/h.py"], "")
    project = tree(environment(".venv", "2.1.0") | files | {f"{SITE}/{hook}": line.format(package)})
    found = [project.find_module(name, 0, tree.root / "m.py") for name in ("acme.net.h", "acme")]
    assert found == [package / "h.py", package.parent]
