"""Which fixes get written, and on what evidence."""

import os
from dataclasses import replace

import pytest
from small_modules import net

from tslint.diagnostics import Fix
from tslint.driver import Analyser, analyse
from tslint.intents import Replace
from tslint.project import Target
from tslint.spans import Span
from tslint.verify import verify
from tslint.verify.fix_loop import Evidence, check_fix, fix, run

# No rule can repair this.
HOPELESS = "x = x + len(os.listdir())"
on_torch_1_4 = pytest.mark.skipif(
    "TSLINT_TEST_TORCH14_PYTHON" not in os.environ, reason="TSLINT_TEST_TORCH14_PYTHON is not set"
)


def rewriting(project, path, *pairs, assuming=None):
    """A fix that replaces pieces of text, or None if the first is not there."""
    source = project.source(path)
    if pairs[0][0] not in source.text:
        return None
    intents = []
    for old, new in pairs:
        start = source.text.index(old)
        span = Span(path, source.position(start), source.position(start + len(old)))
        intents.append(Replace(span, new))
    return Fix(f"Write {pairs[0][1]}", tuple(intents), assuming)


@pytest.fixture
def fixed(project_of, worker, monkeypatch):
    """Runs `fix` with the real analysis. `offers` replace the fixes that the rules give."""

    def run_fix(code, *offers, files=None, unsafe=False, settings=None, **options):
        class Offering(Analyser):
            def analyse(self, project, targets, **options):
                def offered(diagnostic):
                    path, row = diagnostic.at.path, diagnostic.at.start.row
                    line = project.source(path).line(row)
                    fixes = (
                        rewriting(project, path, *offer, assuming="so" if unsafe is None else None)
                        for offer in offers
                        if offer[0][0] in line
                    )
                    return replace(diagnostic, fixes=tuple(filter(None, fixes)))

                analysis = super().analyse(project, targets, **options)
                return replace(analysis, diagnostics=tuple(map(offered, analysis.diagnostics)))

        if offers:
            monkeypatch.setattr(run, "Analyser", Offering)
        project = project_of(code, files, **(settings or {}))
        options.setdefault("targets", [Target(project.settings.root)])
        return fix(project, unsafe=bool(unsafe), worker=worker, **options)

    return run_fix


RIGHT = [("x.bool()", "x.to(torch.bool)")]


def fixed_on_torch_1_4(project_of, code, **settings):
    project = project_of(code, python=os.environ["TSLINT_TEST_TORCH14_PYTHON"], **settings)
    return fix(project, [Target(project.settings.root)], unsafe=False)


def levels(outcome):
    return [each.evidence.level for each in outcome.applied]


def test_a_right_fix_is_equivalent_and_nothing_is_written_yet(fixed, tree):
    calls = []
    outcome = fixed(net("return x.bool()"), RIGHT, progress=lambda *call: calls.append(call))
    assert [each.evidence for each in outcome.applied] == [Evidence("equivalent")]
    assert "x.to(torch.bool)" in outcome.texts[tree.root / "model.py"]
    assert "x.bool()" in (tree.root / "model.py").read_text()
    assert outcome.remaining.diagnostics == ()
    assert {("Building Net", 0, 1), ("Scripting Net", 0, 1)} <= set(calls)


@pytest.mark.parametrize(
    ("offer", "reason"),
    [
        ([("x.bool()", "x > 0")], "elements differ"),
        ([("x.bool()", "x.to(torch.uint8)")], "torch.uint8 for torch.bool"),
        ([("x.bool()", "x.to(torch.bool).transpose(0, 0).t()")], "eager mode raises"),
        ([("x.bool()", "x.abs_().to(torch.bool)")], "arguments changed"),
        ([("x.bool()", "x.to(torch.bool) ^ self.training")], "in training mode"),
        ([*RIGHT, ("self.old", "self.new")], "the old checkpoint does not load"),
        ([*RIGHT, ("nn.Linear(2, 2)", "missing")], "eager mode no longer runs"),
        ([("x.bool()", "(x != 0) * torch.full([1], True)")], "differ from eager mode"),
        (
            [("x.bool()", "(x.reshape(7) if torch.jit.is_scripting() else x) != 0")],
            "would compile, and then raise",
        ),
        (
            [("x.bool()", "(x.detach().numpy() != 0, x != 0)[1]")],
            "it brings a problem that no fix clears",
        ),
    ],
)
def test_a_wrong_fix_is_caught_and_not_written(fixed, offer, reason):
    code = net("return x.bool()", init="self.old = nn.Linear(2, 2)", parameters="x: Tensor")
    outcome = fixed(code, offer, settings={"ignore": ["TS7", "TS8"]})
    [rejected] = outcome.rejected
    assert reason in rejected.refusal.reason
    assert (outcome.texts, outcome.applied) == ({}, ())


STATEFUL = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(1))
        self.register_buffer("seen", torch.zeros(3000, 3))
        self.norm = nn.BatchNorm1d(4)
        self.width = 4  # end

    def train(self, mode=True):
        super().train(mode)
        self.norm.eval()
        return self

    def forward(self, x):
        self.seen[7] += 1
        return self.norm(x) * self.gain + x[x > 50].sum(), x * 1, x.bool()

torch.jit.script(Net())
"""


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("* self.gain", "* self.gain.detach()", "`gain` gets no gradient"),
        ("self.norm(x)", "self.norm(x.detach())", "`input 1` gets"),
        ("self.seen[7]", "self.seen[8]", "`seen` is left with other values"),
        ("self.seen[7] += 1", "pass", "`seen` is not updated"),
        ("self.norm.eval()", "pass", "in training mode"),
        ("x[x > 50]", "x[x > 60]", "with other values"),
        ("  # end", "; self.cuda = False", "can no longer use `cuda`"),
        ("  # end", "; self.skip = nn.Identity()", "its children changed: skip"),
        ("  # end", "; self.act = lambda x: x", "can no longer be pickled"),
        ("x * 1,", "x.float(),", "moved to float64"),
        ("  # end", "; self.count = 0", None),
    ],
)
def test_a_fix_is_held_to_more_than_the_results_of_small_inputs(fixed, old, new, reason):
    outcome = fixed(STATEFUL, [*RIGHT, (old, new)])
    refusals = [each.refusal.reason for each in outcome.rejected]
    assert any(reason in each for each in refusals) if reason else refusals == []


@pytest.mark.parametrize("result", ["x[x > 1e9].bool()", "(x * 0).bool()"])
def test_results_that_are_empty_or_constant_are_no_evidence(fixed, result):
    assert levels(fixed(net(f"return {result}"), [(".bool()", ".to(torch.bool)")])) == ["compiled"]


@pytest.mark.parametrize("accident", ["os._exit(1)", "raise MemoryError"])
@pytest.mark.parametrize("where", ["init", "forward"])
def test_a_fix_is_unchecked_if_the_attempt_on_the_original_is_cut_short(fixed, accident, where):
    check = f"if not self.is_fixed: {accident}"
    init = f"self.is_fixed = False\n        {check if where == 'init' else ''}"
    code = net(check, "return x.bool()", init=init)
    outcome = fixed(code, [*RIGHT, ("= False", "= True")])
    assert (outcome.texts, outcome.rejected[0].refusal.kind) == ({}, "unchecked")


def test_a_fix_that_is_wrong_only_when_an_option_is_given(fixed):
    code = net(
        "if mask is not None:",
        "    x = x * mask.bool()",
        "return x",
        parameters="x, mask: Optional[Tensor] = None",
    )
    [rejected] = fixed(code, [("mask.bool()", "mask")]).rejected
    assert "mask: float32" in rejected.refusal.reason


def test_a_fix_that_holds_only_for_tensors_where_a_tuple_also_works(fixed):
    [rejected] = fixed(net("return x[0].bool()"), [("x[0].bool()", "x.select(0, 0) != 0")]).rejected
    assert "'tuple' object has no attribute 'select'" in rejected.refusal.reason


def test_the_wrong_one_is_found_among_many_and_its_alternative_is_taken(fixed):
    steps = [f"y{n} = (x - {n}).bool()" for n in range(5)]
    offers = [[(f"(x - {n}).bool()", f"x != {n}")] for n in range(5)]
    wrong = [[("(x - 3).bool()", "x == 3")]]
    outcome = fixed(net(*steps, "return y0, y1, y2, y3, y4"), *wrong, *offers)
    assert levels(outcome) == ["equivalent"] * 5
    assert "x == 3" not in "".join(outcome.texts.values())


@pytest.mark.parametrize("verify", [True, False])
@pytest.mark.parametrize(
    ("body", "offers", "written"),
    [
        ("return x.bool()", [[(".bool()", ".numpy()")]], None),
        ("return x.bool()", [[("x.bool()", "x.half().bool()")], [("half().bool", "numpy")]], None),
        ("return x.bool()", [[(".bool()", ".numpy()")], RIGHT], "x.to(torch.bool)"),
        ("return x.bool(), n.relu()", [[*RIGHT, ("x, n)", "x, n: str)")]], None),
        ("return x.bool().numpy()", [RIGHT], "x.to(torch.bool).numpy()"),
    ],
    ids=["its code", "a later round's code", "alternative", "annotation", "only uncovered"],
)
def test_a_fix_that_brings_a_finding_is_not_written(fixed, verify, body, offers, written):
    outcome = fixed(net(body, parameters="x, n"), *offers, verify=verify)
    if written:
        assert written in "".join(outcome.texts.values())
    else:
        assert outcome.texts == {}
        assert "it brings a problem" in outcome.rejected[0].refusal.reason


def test_a_refusal_undoes_what_rests_on_it_and_keeps_the_rest(fixed, tree):
    files = {"other.py": "import torch\n@torch.jit.script\ndef f(x):\n    return x.bool()\n"}
    code = net("y = (x * 2).bool()", "return y, x.bool()")
    outcome = fixed(code, RIGHT, [("(x * 2).bool()", "x.numpy()")], files=files, verify=False)
    assert [text.count(".bool()") for text in outcome.texts.values()] == [1, 0]
    assert len(outcome.applied) == 2


def test_one_fix_uncovers_the_next(fixed):
    offers = [("x.bool()", "x.type_as(x).bool()")], [("type_as(x).bool()", "to(torch.bool)")]
    assert levels(fixed(net("return x.bool()"), *offers)) == ["equivalent"] * 2


def test_a_fix_that_never_ends_is_refused(fixed):
    outcome = fixed(net("return x.bool()"), [(".bool()", ".clone().bool()")])
    assert outcome.texts == {}
    assert outcome.rejected[0].refusal.reason == "the problem is still there afterwards"


def test_a_root_that_worked_must_still_work(fixed, tree):
    code = """
        def scale(x, factor):
            return x * factor

        def half(x):
            return scale(x, 0.5)

        torch.jit.script(half)
    """
    user = (
        "import torch\nfrom model import scale\n@torch.jit.script\ndef f(x):\n  return scale(x, x)"
    )
    offer = [("factor):", "factor: float):")]
    other = [("0.5", "0.5 + 0"), *offer]
    targets = [Target(tree.root / "model.py")]
    outcome = fixed(code, offer, other, files={"user.py": user}, targets=targets)
    assert outcome.texts == {}
    assert "in `f`" in outcome.rejected[0].refusal.reason


def test_every_configuration_that_is_built_is_compared(fixed):
    code = """
        class Net(nn.Module):
            def __init__(self, shift: int):
                super().__init__()
                self.shift = shift

            def forward(self, x):
                return x.bool() + self.shift

        for shift in (0, 1):
            torch.jit.script(Net(shift))
    """
    outcome = fixed(code, [("x.bool() + self.shift", "x.to(torch.bool) + 0")])
    assert (outcome.texts, len(outcome.rejected)) == ({}, 1)


def guessed(*statements, depth):
    init = f"self.layers = nn.ModuleList(nn.ReLU() for _ in range({depth}))"
    code = net(*statements, init=init).replace("torch.jit.script(Net())", "")
    return code.replace("__init__(self)", "__init__(self, width)")


@pytest.mark.parametrize(("depth", "level"), [("width // 8", "compiled"), ("width", "equivalent")])
@pytest.mark.parametrize(
    "statements",
    [
        ("for layer in self.layers:", "    x = x * layer(x).bool()", "return x"),
        ("for i in range(len(self.layers)):", "    x = self.layers[i](x)", "return x"),
        ("if len(self.layers) == 0:", "    return x", "return x.bool()"),
        ("return [x] + [layer(x).bool() for layer in self.layers]",),
        ("return x.bool() if len(self.layers) > 0 else x",),
    ],
    ids=["body", "header", "early return", "comprehension", "branch of a line"],
)
def test_a_fix_is_equivalent_only_if_the_code_that_it_edits_ran(fixed, statements, depth, level):
    [applied] = fixed(guessed(*statements, depth=depth)).applied
    assert applied.evidence.level == level
    assert level == "equivalent" or "ran the code at model.py:" in applied.evidence.limit


def test_code_that_did_not_run_is_known_again_in_a_later_round(fixed):
    code = net("y = (x * 1).bool()", "return x.bool() if x.dim() > 9 else y")
    offers = (
        [("y = (x * 1).bool()", "z = x * 1; y = z.bool()")],
        [("z.bool()", "z != 0")],
        [("x.bool()", "x.type_as(x).bool()")],
        [("type_as(x).bool()", "to(torch.bool)")],
    )
    found = {each.fix.message: each.evidence.level for each in fixed(code, *offers).applied}
    assert [found[f"Write {offer[0][1]}"] for offer in offers] == [
        *["equivalent"] * 2,
        *["compiled"] * 2,
    ]


def test_an_annotation_is_not_equivalent_if_its_function_is_never_called(fixed):
    code = "def scale(x, n):\n    return x * n\n" + net("return scale(x, 2) if x.dim() > 9 else x")
    assert levels(fixed(code)) == ["compiled"]


@on_torch_1_4
def test_an_old_python_tells_which_lines_ran(project_of):
    code = net("if x.dim() > 9:", "    return x.bool()", "return (x * 1).bool()")
    assert levels(fixed_on_torch_1_4(project_of, code)) == ["compiled", "equivalent"]


@pytest.mark.parametrize(
    "code",
    [
        net(HOPELESS, "return x.bool()"),
        net("for _ in range(2):", "    y = x.bool()", f"    {HOPELESS}", "return x"),
        net("self.nowhere = x.bool()"),
        net("return x.bool()", init="raise OSError('no data here')"),
        "def mask(x):\n    return x.bool()\n" + net(HOPELESS, "return mask(x)"),
        "class Part(nn.Module):\n    def forward(self, x):\n        return x.bool()\n"
        + net(HOPELESS, "return self.part(x)", init="self.part = Part()"),
    ],
    ids=["statement", "in a loop", "expression", "no instance", "function", "submodule"],
)
def test_where_errors_are_left_a_fix_is_checked_in_a_part(fixed, code):
    [evidence] = {each.evidence for each in fixed(code, RIGHT).applied}
    assert evidence.level == "isolated"
    assert evidence.limit.startswith(("other errors remain", "the root could not"))


@on_torch_1_4
@pytest.mark.parametrize(
    "code",
    [
        net(HOPELESS, "return self.drop(x)", init="self.drop = nn.Dropout(0)"),
        net("device = next(self.parameters()).device", "return torch.ones_like(x, device=device)"),
        net("kind = next(self.parameters()).dtype", "return torch.ones_like(x, dtype=kind)"),
        net("return torch.ones_like(x, dtype=torch.float16).new_ones([2])"),
    ],
    ids=["constructor", "device", "dtype", "chain"],
)
@pytest.mark.parametrize("style", ["arguments", "full"])
def test_torch_1_4_checks_a_fix_beside_an_error_that_stays(project_of, code, style):
    outcome = fixed_on_torch_1_4(project_of, code, like_style=style)
    assert (set(levels(outcome)), outcome.rejected) == ({"isolated"}, ())
    assert style == "arguments" or "_like" not in "".join(outcome.texts.values())


def test_an_annotation_is_checked_where_both_the_caller_and_the_callee_still_fail(fixed):
    callee = f"def repeat(x, n):\n    {HOPELESS}\n    return x * n\n"
    outcome = fixed(callee + net(HOPELESS, "return repeat(x, 2)"), [("x, n)", "x, n: int)")])
    assert levels(outcome) == ["isolated"]


def test_where_errors_are_left_eager_results_are_still_compared(fixed):
    outcome = fixed(net(HOPELESS, "return (x - 0.5).bool()"), [("(x - 0.5).bool()", "x > 0.5")])
    assert (outcome.texts, outcome.rejected[0].refusal.kind) == ({}, "failed")


def test_a_fix_that_cannot_be_checked_is_not_written(fixed):
    code = net("return x.bool()").replace("(nn.Module)", "(nn.Module, Base)")
    code = f"from not_installed_anywhere import Base\n{code}"
    outcome = fixed(code, RIGHT)
    assert (outcome.texts, outcome.rejected[0].refusal.kind) == ({}, "unchecked")
    assert "not_installed_anywhere" in outcome.rejected[0].refusal.reason
    assert levels(fixed(code, RIGHT, verify=False)) == ["unverified"]


def test_what_only_the_compiler_sees_is_reported(fixed):
    hidden = (
        "self.__dict__.update(eval('dict(hook=print)')); self.register_forward_hook(eval('id'))"
    )
    outcome = fixed(net("return x.bool()", init=hidden), RIGHT)
    assert levels(outcome) == ["isolated"]
    assert outcome.remaining.diagnostics


EXAMPLE = "def example():\n    return Net().eval(), (torch.rand(2),)\n"
WITH_EXAMPLE = {"examples": ["model.py::example"]}


def test_the_state_of_each_root_is_told(fixed):
    code = net("return x.bool()") + net(HOPELESS, "return x").replace("Net", "Other")
    outcome = fixed(code, RIGHT)
    states = {root.name: outcome.states[root.key] for root in outcome.remaining.roots}
    assert states == {"Net": "scripts", "Other": "fails"}


def test_the_live_instance_decides_where_the_constructor_cannot_be_worked_out(fixed):
    code = """
        import json

        class Block(nn.Module):
            def __init__(self, options):
                super().__init__()
                self.options = options
                self.scale = options["scale"]

            def forward(self, x):
                return x * self.scale if self.options["on"] else x

        def example():
            blocks = [Block(json.loads(f'{{"on": "yes", "scale": {n}}}')) for n in (2, 0.5)]
            return nn.Sequential(*blocks, Mask()), (torch.rand(2),)

        class Mask(nn.Module):
            def forward(self, x):
                return x.bool()
    """
    outcome = fixed(code, RIGHT, settings=WITH_EXAMPLE)
    [left] = outcome.remaining.diagnostics
    assert (left.name, left.severity) == ("unconvertible-attribute", "error")


@pytest.mark.parametrize(("change", "written"), [("pass", 1), ("model[0] = nn.ReLU()", 0)])
def test_a_model_from_a_factory_is_built_as_it_really_was(fixed, change, written):
    code = f"""
        class Mask(nn.Module):
            def forward(self, x):
                return x.bool()

        def example():
            model = eval("nn.Sequential(Mask(), nn.Flatten(0))")
            {change}
            return model, (torch.rand(2),)
    """
    outcome = fixed(code, settings=WITH_EXAMPLE)
    assert (len(outcome.applied), outcome.remaining.diagnostics) == (written, ())
    assert list(outcome.states.values()) == ["scripts"]


def test_a_constructor_takes_the_branch_that_it_really_took(fixed):
    init = "if eval('True'):\n            self.n = {1}\n        else:\n            self.n = 2"
    code = net("return x if x.dim() else self.n", init=init)
    code = code.replace("torch.jit.script(Net())", EXAMPLE) + net("return x.bool()").replace(
        "Net", "Other"
    )
    [left] = fixed(code, RIGHT, settings=WITH_EXAMPLE).remaining.diagnostics
    assert (left.name, left.severity) == ("unconvertible-attribute", "error")


def test_a_finding_says_that_the_examples_do_not_reach_it(fixed):
    code = net("if self.training:", f"    {HOPELESS}", "return x + x.numpy().size") + EXAMPLE
    unreached, reached = fixed(code, RIGHT, settings=WITH_EXAMPLE).remaining.diagnostics
    assert unreached.message.endswith("(the examples do not reach this code)")
    assert "examples" not in reached.message


def test_unsafe_fixes_wait_to_be_asked_for(fixed):
    outcome = fixed(net("return x.bool()"), RIGHT, unsafe=None)
    assert (outcome.texts, len(outcome.needs_unsafe), outcome.toolchain) == ({}, 1, None)


def test_a_file_that_changes_meanwhile_is_left_alone(fixed, tree):
    def meddle(*_):
        with open(tree.root / "model.py", "a") as file:
            file.write("# saved in an editor\n")

    outcome = fixed(net("return x.bool()"), RIGHT, progress=meddle)
    assert outcome.texts == {}
    assert outcome.rejected[0].refusal.reason == "model.py changed during the run"


def test_code_that_fails_in_eager_mode_too_can_be_fixed(fixed):
    [applied] = fixed(net("return torch.ones_like(x, dytpe=torch.float16)")).applied
    assert applied.evidence == Evidence(
        "compiled", "the original does not run in eager mode either"
    )


def test_an_example_may_leave_out_an_argument_that_a_function_has_a_default_for(fixed):
    code = """
        def scale(x, factor=0.5):
            return x * factor

        def example():
            return scale, (torch.rand(2),)
    """
    assert levels(fixed(code, settings={"examples": ["model.py::example"]})) == ["equivalent"]


def test_one_given_fix_is_checked_by_itself(project_of, worker, tree):
    project, path = project_of(net("return x.bool()")), tree.root / "model.py"
    [diagnostic] = analyse(project, [Target(path)]).diagnostics
    right, wrong = rewriting(project, path, *RIGHT), rewriting(project, path, ("x.bool()", "x"))
    assert check_fix(project, diagnostic, right, worker=worker) == Evidence("equivalent")
    assert check_fix(project, diagnostic, wrong, worker=worker).kind == "failed"


@on_torch_1_4
@pytest.mark.parametrize(
    ("style", "written"), [("arguments", "layout=base.layout"), ("full", "torch.full(base.shape")]
)
def test_both_rewrites_script_on_torch_1_4_where_the_original_does_not(project_of, style, written):
    code = """
        @torch.jit.script
        def fill(base, value: float):
            return torch.full_like(base, value, dtype=torch.float16)
    """
    project = project_of(code, python=os.environ["TSLINT_TEST_TORCH14_PYTHON"], like_style=style)
    targets = [Target(project.settings.root)]
    assert verify(project, targets).verdicts[0].stages["script"].status == "failed"
    outcome = fix(project, targets, unsafe=False)
    assert (levels(outcome), outcome.toolchain.torch[:5]) == (["equivalent"], "1.4.0")
    assert written in "".join(outcome.texts.values())
