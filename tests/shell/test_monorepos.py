"""Each file gets the settings of its own project, whatever else is on the command line."""

import json

import pytest

from tslint import api

TYPO = "import torch\n@torch.jit.script\ndef f(x):\n    return torch.ones_like(x, dytpe=x.dtype)\n"
SOURCES = ["top.py", "a/net.py", "a/vendor/v.py", "b/net.py", "b/deep/net.py", "plain/net.py"]
REPORTED = ["a/net.py", "b/deep/net.py", "plain/net.py", "top.py"]


@pytest.fixture
def monorepo(tree):
    tables = {
        "a/pyproject.toml": '[tool.tslint]\nexclude = ["vendor/"]',
        "b/pyproject.toml": '[tool.tslint]\nignore = ["unknown-keyword"]',
        "b/deep/pyproject.toml": "[tool.tslint]",
        "plain/setup.py": "",
    }
    tree(tables | dict.fromkeys(SOURCES, TYPO))
    return tree.root


def names(paths, root):
    return sorted(path.relative_to(root).as_posix() for path in paths)


@pytest.mark.parametrize(
    "targets", [["."], SOURCES, ["a", "b", "plain", "top.py", "a/net.py", "."]]
)
def test_check_and_fix_follow_each_projects_settings(monorepo, targets):
    found = api.check(*targets).diagnostics
    assert names((each.at.path for each in found), monorepo) == REPORTED
    api.fix(*targets, no_verify=True)
    assert sorted(name for name in SOURCES if (monorepo / name).read_text() != TYPO) == REPORTED


def test_the_command_gives_one_report_and_a_summary_for_each_project(monorepo, run_tslint):
    done = run_tslint("check", "--output-format", "json", cwd=monorepo)
    assert sorted(each["filename"] for each in json.loads(done.stdout) if each["fix"]) == REPORTED
    headings = [line for line in done.stderr.splitlines() if not line.startswith(" ")]
    assert headings == ["In .:", "In a:", "In b:", "In b/deep:"]


def test_an_excluded_folder_on_the_command_line_may_hold_a_whole_project(monorepo):
    assert not api.check("b/deep/net.py", exclude=["b"]).files


def test_a_root_of_the_outer_project_does_not_edit_the_inner_one(monorepo, tree):
    helper = TYPO.replace("@torch.jit.script\n", "")
    user = "import torch\nfrom a.vendor.v import f\ntorch.jit.script(f)\n"
    tree({"a/vendor/v.py": helper, "top.py": user})
    outcome = api.fix("top.py", no_verify=True)
    assert not outcome.texts
    assert names((each.at.path for each in outcome.remaining.diagnostics), monorepo) == ["top.py"]


def test_a_package_with_an_environment_of_its_own_is_checked_for_that_torch(monorepo, tree):
    site = "plain/.venv/lib/python3.7/site-packages"
    tree(dict.fromkeys(["plain/.venv/pyvenv.cfg", "plain/.venv/bin/python"], ""))
    tree({f"{site}/torch-1.4.0.dist-info/METADATA": ""})
    releases = {
        run.project.settings.root.name: run.project.target_torch for run in api.Run.each([])
    }
    assert releases["plain"] == "1.4" != releases["repo"]


def test_a_root_in_another_projects_file_is_refused(monorepo, tree):
    tree({"pyproject.toml": '[tool.tslint]\nroots = ["a/net.py::f"]'})
    with pytest.raises(api.TslintError, match="belongs to the project in"):
        api.check()
