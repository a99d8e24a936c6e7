"""One run shows all that is wrong, wherever the root comes from and whichever the release."""

import pytest

WRAPPERS = """
class Task(nn.Module):
    def to_torchscript(self, method="script"):
        return torch.jit.script(self.eval()) if method == "script" else torch.jit.trace(self, ())
def compile_model(model):
    model.probe = nn.Identity()
    return torch.jit.script(model)
"""
TYPO = "    def forward(self, x):\n        return x.sum(dmi=0)\n"


def test_each_call_of_einops_is_reported_with_its_result(findings):
    program = """
    from einops import rearrange as move
    @torch.jit.script
    def shuffle(x):
        x = move(x, "a b -> b a")
        return move(x, "a b -> (a b)").sum(dmi=0)
    """
    assert [name for name, _ in findings(program)] == [*["installed-code"] * 2, "unknown-keyword"]


@pytest.mark.parametrize(("result", "advice"), [("x", "a method"), ("down(x[1:])", "a loop")])
def test_the_advice_for_a_nested_function_leads_to_no_other_error(examine, result, advice):
    program = f"""
    @torch.jit.script
    def last(x):
        def down(x):
            return x if len(x) == 1 else {result}
        return down(x)
    """
    [diagnostic] = examine(program).diagnostics
    assert advice in diagnostic.help


def test_an_operand_of_unknown_type_is_not_named(examine):
    program = """
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.fc = nn.Linear(4, 4)
        def forward(self, memo: dict):
            return self.fc in memo
    torch.jit.script(Net())
    """
    messages = [each.message for each in examine(program).diagnostics]
    assert "`in` is not defined for `Linear`" in messages


def test_each_call_of_an_installed_function_is_reported(findings):
    program = """
    from libcst import parse_module
    @torch.jit.script
    def parse(text: str):
        parse_module(text)
        parse_module(text + "a")
    """
    calls = [code for name, code in findings(program) if name == "installed-code"]
    assert {"parse_module(text)", 'parse_module(text + "a")'} <= set(calls)


@pytest.mark.parametrize("call", ["super().forward(x)", "Base.forward(self, x)"])
def test_the_code_of_a_base_class_is_checked(findings, call):
    child = f"class Net(Base):\n    def forward(self, x):\n        return {call}\n"
    found = findings(f"class Base(nn.Module):\n{TYPO}{child}torch.jit.script(Net())")
    assert [name for name, _ in found] == ["super-call", "unknown-keyword"]


def test_an_example_can_be_named_as_a_target(examine):
    program = f"class Net(nn.Module):\n{TYPO}def tiny():\n    return Net(), (torch.ones(1),)"
    result = examine(program, names=("tiny",))
    assert [(root.name, root.reason) for root in result.roots] == [("Net", "example")]
    assert [each.name for each in result.diagnostics] == ["unknown-keyword"]


def test_an_example_that_passes_a_number_for_a_tensor(findings):
    program = (
        "def scale(x, by):\n    return x * by\ndef tiny():\n    return scale, (torch.ones(1), 3)"
    )
    assert findings(program, examples=("tiny",)) == [("unannotated-parameter", "by")]


@pytest.mark.parametrize(
    ("call", "is_root"),
    [
        ("Net().to_torchscript()", True),
        ("Net().to_torchscript(method='trace')", False),
        ("compile_model(Net())", True),
    ],
)
def test_a_library_that_scripts_for_its_user(findings, call, is_root):
    program = f"from wrappers import Task, compile_model\nclass Net(Task):\n{TYPO}{call}"
    assert findings(program, {"wrappers.py": WRAPPERS}) == [("unknown-keyword", "dmi")] * is_root


def test_a_function_prepares_what_it_scripts(findings):
    program = f"""from wrappers import compile_model
class Probe(nn.Module):\n{TYPO}
net = nn.Sequential()
net.probe = Probe()
compile_model(net)"""
    assert findings(program, {"wrappers.py": WRAPPERS}) == []


def test_a_patched_factory_is_followed(findings):
    library = "def part():\n    return nn.ReLU()\ndef build():\n    return nn.Sequential(part())"
    program = f"""from unittest import mock
import library
class Net(nn.Module):\n{TYPO}
with mock.patch.object(library, "part", Net):
    net = library.build()
torch.jit.script(net)"""
    assert findings(program, {"library.py": library}) == [("unknown-keyword", "dmi")]


@pytest.mark.parametrize(
    ("release", "value"),
    [("1.12", "F.silu(x)"), ("1.9", "x.isnan()"), ("2.14", "torch.jit.fork(F.relu, x).wait()")],
)
def test_code_behind_a_name_that_only_one_table_has(findings, release, value):
    program = f"@torch.jit.script\ndef run(x):\n    return {value}.sum(dmi=0)"
    assert findings(program, target_torch=release) == [("unknown-keyword", "dmi")]


def test_a_release_without_the_public_function(examine):
    [found] = examine("torch.jit.script(nn.ReLU())", target_torch="2.16").diagnostics
    assert found.message == "torch 2.16 has no `torch.jit.script`"
