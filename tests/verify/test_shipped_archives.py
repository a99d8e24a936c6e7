"""The archive that the project's own script writes: frozen, traced, or in need of operators."""

import sys
from pathlib import Path

import pytest
from small_modules import net

from tslint.project import Target
from tslint.verify import Worker
from tslint.verify.fix_loop import fix

NET = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(3, 4, 1), nn.BatchNorm2d(4))

    def forward(self, x):
        return self.layers(x)

    @torch.jit.export
    def rate(self) -> int:
        return 16000

model = torch.jit.script(Net().eval())
"""
KEEP = "preserved_attrs=['rate']"


def line_of(diagnostic):
    return diagnostic.at.path.read_text().splitlines()[diagnostic.at.start.row - 1].strip()


@pytest.mark.parametrize(
    ("script", "reasons"),
    [
        (f"model = torch.jit.freeze(model, {KEEP})\nmodel.save('a.pt')", [None]),
        ("torch.jit.save(torch.jit.freeze(model), 'a.pt')", ["drops the exported method `rate`"]),
        ("model.save('a.pt')\ntorch.jit.freeze(model).save('b.pt')", [None, "drops"]),
        (f"frozen = torch.jit.freeze(model.train(), {KEEP})", ["eval mode"]),
        (
            "other = torch.jit.script(nn.ReLU())\ntorch.jit.freeze(other).save('a.pt')",
            [None, "eval mode"],
        ),
    ],
    ids=["preserved", "dropped", "both", "not saved", "another root's"],
)
def test_freezing_is_followed_to_the_save(verified, script, reasons):
    outcome = verified(NET + script)
    found = [each.stages["save"].reason for each in outcome.verdicts]
    assert [
        b if b is None or a not in b else a for a, b in zip(reasons, found, strict=True)
    ] == reasons
    assert all("freeze" in line_of(each) for each in outcome.diagnostics)


def test_freezing_is_followed_into_a_helper(verified):
    helper = "import torch\ndef ship(m):\n    torch.jit.freeze(torch.jit.script(m)).save('a.pt')\n"
    code = NET.replace("model = torch.jit.script(", "from deploy import ship\nship(")
    assert any(
        "drops" in each.message for each in verified(code, {"deploy.py": helper}).diagnostics
    )


def test_an_operator_that_python_defines_is_missed_even_in_a_dead_branch(verified):
    operator = """
library = torch.library.Library("demo", "DEF")
library.define("twice(Tensor x) -> Tensor")
library.impl("twice", lambda x: x * 2, "CPU")
"""
    code = net("return torch.ops.demo.twice(x) if self.on else x", init="self.on = False")
    [verdict] = verified(operator + code).verdicts
    assert "lacks `demo::twice`" in verdict.stages["load"].reason


def test_tied_weights_agree_in_the_loaded_archive(verified):
    init = "self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4); self.b.weight = self.a.weight"
    assert verified(net("return self.b(self.a(x))", init=init)).diagnostics == ()


def traced(*statements, call="torch.jit.trace(Net(), torch.rand(2, 4))"):
    code = net(*statements, init="self.linear = nn.Linear(4, 4)")
    return code.replace("torch.jit.script(Net())", call)


@pytest.mark.parametrize(
    ("statements", "frozen", "line"),
    [
        (
            ["assert x.dim() == 2 and x.size(0) > 0", "n = int(x.size(0))", "return x / n"],
            "number",
            1,
        ),
        (["y = self.linear(x)", "if x.sum() > 0:", "    y = -y", "return y"], "branch", 1),
        (["y = x[:, : x.size(1) // 2]", "return torch.stack([r * 2 for r in y])"], "size", 1),
    ],
)
def test_a_trace_is_blamed_where_it_froze(verified, statements, frozen, line):
    [diagnostic] = verified(traced(*statements)).diagnostics
    assert f"frozen a {frozen} here" in diagnostic.message
    assert line_of(diagnostic) == statements[line]


@pytest.mark.parametrize(
    "call",
    [
        "torch.jit.trace(Net(), torch.rand(2, 4)).save('a.pt')",
        "from torch.jit import trace as t\nt(Net().forward, example_inputs=(torch.rand(2, 4),))",
        "torch.jit.trace_module(Net(), {'forward': torch.rand(2, 4)})",
        "m = Net().eval()\nm = torch.jit.trace(m, torch.rand(2, 4))\ntorch.jit.freeze(m).save('a')",
        "def f(x):\n    return x + 1\ntorch.jit.trace(f, torch.rand(3))",
    ],
)
def test_a_sound_trace_passes(verified, call):
    [verdict] = verified(traced("return self.linear(x).view(x.size(0), -1)", call=call)).verdicts
    assert (verdict.stages["agrees"].status, verdict.notes) == ("passed", ())
    assert len(verdict.inputs) > 3


@pytest.mark.parametrize(
    "helper",
    [
        "def ship(model):\n    torch.jit.trace(model.eval(), torch.rand(2, 4)).save('a.pt')",
        "class ship:\n    def __init__(self, m):\n        torch.jit.trace(m, torch.rand(2, 4))",
    ],
)
def test_a_trace_in_a_helper_is_a_root_where_that_is_called(verified, helper):
    code = traced("return x / int(x.size(0))", call="from deploy import ship\nship(Net())")
    [diagnostic] = verified(code, {"deploy.py": f"import torch\n{helper}"}).diagnostics
    assert diagnostic.message.startswith("`ship(Net())` differs from eager mode when traced")


def test_a_trace_keeps_the_branches_of_a_scripted_function(verified):
    flip = "@torch.jit.script\ndef flip(x):\n    return x if bool(x.sum() > 0) else -x\n"
    outcome = verified(flip + traced("return flip(x)"))
    assert [each.stages["agrees"].status for each in outcome.verdicts] == ["passed"] * 2


def test_a_frozen_device_is_noted(verified):
    [verdict] = verified(traced("return x + torch.ones(4, device=x.device)")).verdicts
    assert (verdict.failed, "the device at model.py:12" in verdict.notes[0]) == (False, True)


def test_a_trace_that_cannot_be_frozen_fails(verified):
    call = "m = torch.jit.trace(Net(), torch.rand(2, 4))\nm = torch.jit.freeze(m)\nm.save('a.pt')"
    [diagnostic] = verified(traced("return self.linear(x)", call=call)).diagnostics
    assert ("eval mode" in diagnostic.message, "freeze" in line_of(diagnostic)) == (True, True)


def test_what_cannot_be_traced_fails(verified):
    [diagnostic] = verified(traced("return 'text'")).diagnostics
    assert "cannot be traced" in diagnostic.message


def test_a_function_of_a_library_is_named_at_its_call(verified):
    code = "import textwrap\n" + net("return [textwrap.fill('') for _ in range(2)]")
    [diagnostic] = verified(code).diagnostics
    assert "`textwrap.fill` cannot be compiled" in diagnostic.message
    assert "textwrap.fill" in line_of(diagnostic)


@pytest.mark.parametrize(("function", "name"), [("open", "open"), ("torch.load", "load")])
def test_a_function_that_the_worker_replaces_keeps_its_name(verified, function, name):
    [diagnostic] = verified(net(f"return {function}('data')")).diagnostics
    assert diagnostic.message.endswith(f": `{name}` needs Python, and cannot be compiled")
    assert function in line_of(diagnostic)


def test_a_release_without_the_public_functions(project_of, tmp_path, monkeypatch):
    hook = (
        "import torch\nfor n in 'script', 'save', 'load', 'trace', 'fork':\n  delattr(torch.jit, n)"
    )
    (tmp_path / "sitecustomize.py").write_text(hook)
    project = project_of(net("return x.bool()"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Worker(Path(sys.executable)) as worker:
        outcome = fix(project, [Target(project.settings.root)], unsafe=False, worker=worker)
    assert [each.evidence.level for each in outcome.applied] == ["equivalent"]
