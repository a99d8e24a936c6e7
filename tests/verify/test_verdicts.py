"""Each stage of `verify`, and where its failures are reported."""

import sys
from pathlib import Path

import pytest
from small_modules import net

from tslint.project import Target
from tslint.verify import STAGES, Worker, verify


def statuses(verdict):
    return " ".join(verdict.stages[stage].status for stage in STAGES)


def line_of(diagnostic):
    return diagnostic.at.path.read_text().splitlines()[diagnostic.at.start.row - 1]


def test_a_sound_module_passes_every_stage_in_both_modes(verified):
    layers = "self.layers = nn.Sequential(nn.Conv2d(3, 5, 3), nn.BatchNorm2d(5), nn.Dropout())"
    outcome = verified(net("return self.layers(x)", init=layers))
    [verdict] = outcome.verdicts
    assert statuses(verdict) == "passed passed passed passed passed"
    assert any(call.endswith("in training mode") for call in verdict.inputs)
    assert outcome.diagnostics == ()
    assert outcome.toolchain.python == Path(sys.executable)
    assert outcome.toolchain.torch[0].isdigit()


@pytest.mark.parametrize(
    ("code", "expected", "reason", "line"),
    [
        (net("return x.bool()"), "failed skipped skipped skipped skipped", "bool", "x.bool()"),
        (
            net("return x", parameters="x, mask=None"),
            "passed failed skipped skipped skipped",
            "undefined Tensor",
            "script(Net())",
        ),
        (
            net("return x", init='self.parts = nn.ModuleDict({"class": nn.ReLU()})'),
            "passed passed failed skipped skipped",
            "class",
            "script(Net())",
        ),
        (
            net("return x.reshape(7 if torch.jit.is_scripting() else -1)"),
            "passed passed passed failed skipped",
            "invalid for input",
            "x.reshape",
        ),
        (
            net("return torch.full([2], True)"),
            "passed passed passed passed failed",
            "torch.int64 for torch.bool",
            "script(Net())",
        ),
    ],
    ids=STAGES,
)
def test_a_failure_names_its_stage_and_line(verified, code, expected, reason, line):
    outcome = verified(code)
    [verdict], [diagnostic] = outcome.verdicts, outcome.diagnostics
    assert statuses(verdict) == expected
    assert diagnostic.name == "compiler-error"
    assert reason in diagnostic.message
    assert line in line_of(diagnostic)


def test_an_error_in_another_file_stands_there_with_the_call_as_related(verified):
    helper = {"ops.py": "def mask(x):\n    return x.bool()\n"}
    [diagnostic] = verified("from ops import mask\n" + net("return mask(x)"), helper).diagnostics
    assert (diagnostic.at.path.name, diagnostic.at.start.row) == ("ops.py", 2)
    assert {related.at.path.name for related in diagnostic.related} == {"model.py"}


def test_a_bad_scripted_function_does_not_hide_the_next(verified):
    outcome = verified("""
        @torch.jit.script
        def bad(x):
            return x.bool()

        @torch.jit.script
        def good(x, times: int):
            return x * times
    """)
    assert {v.root.name: v.failed for v in outcome.verdicts} == {"bad": True, "good": False}


def test_a_bad_script_class_fails_only_what_uses_it(verified):
    library = """
        import torch

        @torch.jit.script
        class Mask:
            def __init__(self, x: torch.Tensor):
                self.x = x.bool()

        def plain(x):
            return x + 1

        def masked(x):
            return Mask(x).x
    """
    code = "from ops import *\ntorch.jit.script(plain)\ntorch.jit.script(masked)"
    outcome = verified(code, {"ops.py": library})
    failed = {each.root.name: each.failed for each in outcome.verdicts}
    assert failed == {"plain": False, "masked": True, "Mask": True}
    assert [each.at.start.row for each in outcome.diagnostics] == [7]


def test_script_classes_and_script_modules(verified):
    outcome = verified("""
        @torch.jit.script
        class Pair:
            def __init__(self, a: Tensor, scale: float):
                self.a = a * scale

        class Old(torch.jit.ScriptModule):
            @torch.jit.script_method
            def forward(self, x):
                return Pair(x, 2.0).a
    """)
    assert {v.root.name: statuses(v) for v in outcome.verdicts} == {
        "Pair": "passed skipped skipped skipped skipped",
        "Old": "passed passed passed passed passed",
    }


@pytest.mark.parametrize(
    "method", ["def encode(self, x):", "@torch.jit.unused\n    def forward(self, x):"]
)
def test_a_module_of_which_nothing_is_compiled_does_not_pass(verified, method):
    code = f"class Net(nn.Module):\n    {method}\n        return x\ntorch.jit.script(Net())\n"
    assert verified(code).verdicts[0].stages["script"].status == "failed"


def test_a_base_class_is_no_root_of_its_own(verified):
    outcome = verified("""
        class Base(nn.Module):
            def size(self):
                return 1

        class Net(Base):
            def forward(self, x):
                return x * self.size()
    """)
    assert [(each.root.name, each.failed) for each in outcome.verdicts] == [("Net", False)]


def test_exported_methods_are_compared_too(verified):
    [verdict] = verified("""
        class Net(nn.Module):
            def forward(self, x):
                return x

            @torch.jit.export
            def flags(self, n: int):
                return torch.full([n], True)

        torch.jit.script(Net())
    """).verdicts
    assert "flags(n: 2)" in verdict.stages["agrees"].reason


def test_weights_that_start_at_zero_hide_nothing(verified):
    init = "self.gate = nn.Parameter(torch.zeros(1))"
    body = "return x + self.gate * (x.dim() or 7)"
    assert verified(net(body, init=init)).verdicts[0].stages["agrees"].status == "failed"


def test_results_that_are_only_nan_prove_nothing(verified):
    [verdict] = verified(net("return x * float('nan')")).verdicts
    assert verdict.stages["agrees"].status == "skipped"


@pytest.mark.parametrize(
    ("statement", "members", "reason"),
    [
        ("if not torch.jit.is_scripting(): self.norm.bias.data.add_(1)", "", "differ"),
        ("if not torch.jit.is_scripting(): self.norm.num_batches_tracked += 1", "", "not updated"),
        (
            "x = self.frozen(x)",
            "@torch.no_grad()\n    def frozen(self, x): return x * 2",
            "gradient",
        ),
        ("x = x + x[x > 50].sum() * (x.dim() or 1)", "", "with other values"),
        ("pass", "def train(self, mode=True): self.norm.eval()", "own `train`"),
    ],
    ids=["parameter", "buffer", "gradient", "threshold", "train"],
)
def test_what_one_plain_call_does_not_show(verified, statement, members, reason):
    code = net(statement, "return self.norm(x)", init="self.norm = nn.BatchNorm1d(4)")
    [verdict] = verified(
        code.replace("    def forward", f"    {members}\n    def forward")
    ).verdicts
    assert reason in verdict.stages["agrees"].reason


def test_another_generator_does_not_agree_by_chance(verified):
    draw = "int(torch.randint(4, ())) if torch.jit.is_scripting() else random.randint(0, 3)"
    assert verified("import random\n" + net(f"return x + ({draw})")).verdicts[0].failed


def test_a_training_loop_that_is_called_train_is_not_run(verified):
    code = net("return x").replace(
        "    def f", "    def train(self, epochs): os._exit(1)\n    def f"
    )
    assert statuses(verified(code).verdicts[0]) == "passed passed passed passed passed"


def test_other_keys_in_the_archive_are_noted(verified):
    init = "self.register_buffer('table', torch.ones(4), persistent=False)"
    [verdict] = verified(net("return x + self.table", init=init)).verdicts
    assert verdict.notes == ("the archive's `state_dict` adds table",)


def test_switching_the_compiler_off_causes_no_pass(verified, monkeypatch):
    monkeypatch.setenv("PYTORCH_JIT", "0")
    with Worker(Path(sys.executable)) as worker:
        assert verified(net("return x.bool()"), worker=worker).verdicts[0].failed


def test_unsaved_text_is_what_gets_compiled(project_of, worker):
    project = project_of(net("return x.bool()"))
    path = project.settings.root / "model.py"
    edited = project.with_overlay({path: project.text(path).replace("bool", "abs")})
    assert not verify(edited, [Target(path)], worker=worker).verdicts[0].failed


def test_a_file_saved_with_crlf_and_a_coding_line_gives_the_same_place(tree, worker):
    text = (
        "# coding: latin-1\nimport torch\n\f\n@torch.jit.script\ndef f(x):  # é\n\treturn x.bool()"
    )
    project = tree({"1st try.py": text.replace("\n", "\r\n").encode("latin-1")})
    [diagnostic] = verify(project, [Target(tree.root)], worker=worker).diagnostics
    assert (diagnostic.at.start.row, "does not script" in diagnostic.message) == (6, True)


def test_a_file_that_does_not_parse_is_not_clean(verified):
    [diagnostic] = verified("def broken(:\n").diagnostics
    assert diagnostic.name == "syntax-error"
