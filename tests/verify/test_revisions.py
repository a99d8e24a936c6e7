"""`verify --against`."""

import subprocess

import pytest
from small_modules import PRELUDE, net

from tslint.project import Target, TslintError
from tslint.verify import verify

LAYER = "self.fc = nn.Linear(3, 2)"
OLD = {
    "model.py": f"{PRELUDE}from ops import act\n" + net("return act(self.fc(x))", init=LAYER),
    "ops.py": "import torch\ndef act(x):\n    return x * torch.ones_like(x).bool()\n",
    "tools.py": "",
}


@pytest.fixture
def against(tree, worker):
    tree(OLD)
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Old"]):
        subprocess.run([*git, *command], check=True)

    def run(files, revision="HEAD", **settings):
        project = tree(files, **settings)
        return verify(project, [Target(tree.root)], against=revision, worker=worker)

    return run


@pytest.mark.parametrize(
    ("body", "init", "reason"),
    [
        ("self.fc(x)", LAYER, None),
        ("self.fc(x) * 2", LAYER, "the eager result changed"),
        ("self.fc(x.detach())", LAYER, "gradient"),
        ("self.head(x)", LAYER.replace("fc", "head"), "the old checkpoint does not load"),
    ],
)
def test_an_edit_is_held_to_the_revision_even_if_it_removes_a_file(
    against, tree, body, init, reason
):
    (tree.root / "ops.py").unlink()
    outcome = against({"model.py": PRELUDE + net(f"return {body}", init=init)})
    [verdict] = outcome.verdicts
    assert verdict.unchanged.status == ("failed" if reason else "passed")
    assert [reason in each.message for each in outcome.diagnostics] == [True] * bool(reason)


def test_an_example_that_was_added_since_builds_the_old_model(against):
    example = "import model, torch\ndef tiny():\n    return model.Net(), (torch.rand(3),)\n"
    files = {"tools.py": example, "ops.py": "def act(x):\n    return -x\n"}
    outcome = against(files, examples=["tools.py::tiny"])
    assert {each.unchanged.status for each in outcome.verdicts} == {"failed"}
    assert all("result changed" in each.message for each in outcome.diagnostics)


@pytest.mark.parametrize("revision", ["nowhere", "--output=x", ""])
def test_an_unknown_revision_is_an_error(against, revision):
    with pytest.raises(TslintError, match="knows no revision"):
        against({}, revision)
