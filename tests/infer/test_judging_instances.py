"""Constructors are followed without running them, and what is unknown stays silent."""

import pytest

BLOCK = """
class Block(nn.Module):
    def __init__(self, {parameters}):
        super().__init__()
        self.project = {flag}
        if self.project:
            self.shortcut = nn.Linear(2, 2)

    def forward(self, x):
        return self.shortcut(x) if self.project else x
"""


def module(*constructor, forward="return x"):
    body = "\n        ".join(["super().__init__()", *constructor])
    return (
        f"class Net(nn.Module):\n    def __init__(self, size):\n        {body}\n"
        f"    def forward(self, x):\n        {forward}\n"
    )


@pytest.mark.parametrize(
    ("parameters", "flag", "severity", "ending"),
    [
        ("flash=False", "flash", "error", "is compiled"),
        ("flash", "flash", "warning", "when built with `flash=False`"),
        ("config", "config.flash", "warning", "when built with `config.flash=False`"),
    ],
)
def test_a_configuration_that_nothing_builds_is_a_warning(
    examine, parameters, flag, severity, ending
):
    source = BLOCK.format(parameters=parameters, flag=flag)
    [found] = examine(source, all_modules=True).diagnostics
    assert (found.name, found.severity) == ("conditional-attribute", severity)
    assert found.message.endswith(ending)


def test_construction_sites_win_over_defaults(findings):
    source = BLOCK.format(parameters="flash=False", flag="flash") + module(
        "self.block = Block(True)"
    )
    assert findings(source, all_modules=True) == []


def test_a_base_class_may_count_on_its_subclass(findings):
    base = module(forward="return self.body(x)")
    subclass = "class Sub(Net):\n    def __init__(self):\n        self.body = nn.ReLU()"
    assert findings(base, all_modules=True) == [("missing-attribute", "self.body")]
    assert findings(base + subclass, all_modules=True) == []


@pytest.mark.parametrize(
    "constructor",
    [
        "self.norm = size.make_norm()",
        "setattr(self, size.name, nn.ReLU())",
        "self.__dict__.update(size)",
        "self.norm = None if size else nn.ReLU()",
    ],
)
def test_an_attribute_that_may_be_anything_causes_no_error(examine, constructor):
    source = module(constructor, forward="return x if self.norm is None else self.norm(x)")
    assert not examine(source, all_modules=True).diagnostics


@pytest.mark.parametrize(
    "constructor",
    [
        "self.layers = nn.ModuleList(nn.ReLU() for _ in range(10**9))",
        "self.count = 2 ** 10**9",
        "self.table = [[0] * 10**9] * 10**9",
        "self.name = 'a' * 10**12 + '%999999999999d' % 1",
        "self.inner = Net(size)",
        "self.inner = [Net(size), Net(size)] if size else None",
        "while True: self.count = 1",
        "self.me = self",
        "self.ring = []; self.ring.append(self.ring)",
    ],
)
def test_endless_constructors_end_and_forward_is_still_judged(findings, constructor):
    source = module(constructor, forward="return x.bool()")
    assert findings(source, all_modules=True) == [("unsupported-method", "x.bool")]


def test_one_cause_is_one_diagnostic_at_its_origin(examine):
    source = """
    def pad(x, width):
        sizes = []
        sizes.append(1)
        sizes.append(2)
        return torch.zeros((width, width)) + torch.ones([width, 1])

    @torch.jit.script
    def run(x):
        return pad(x, 2)
    """
    found = sorted(examine(source).diagnostics, key=lambda each: each.at)
    assert [(each.name, each.at.start.row) for each in found] == [
        ("unannotated-parameter", 5),
        ("untyped-container", 6),
    ]
    assert {place.at.start.row for place in found[0].related} >= {9, 13}


@pytest.mark.parametrize(
    ("forward", "expected"),
    [
        ("return x.to(next(self.parameters()).device)", ("module-method", "self.parameters")),
        (
            "return y if x.dim() > 1 and (y := x + 1).dim() > 1 else x",
            ("unsupported-syntax", "y := x + 1"),
        ),
        ("return x if type(x) is torch.Tensor else -x", ("python-only-call", "type(x)")),
        ("return x if type(x) in (list, nn.Linear) else -x", ("python-only-call", "type(x)")),
        (
            "y = None\n        if x.dim():\n            y = x\n        return y",
            ("type-change", "y"),
        ),
    ],
)
def test_what_follows_from_a_cause_is_not_reported_beside_it(findings, forward, expected):
    assert findings(module("pass", forward=forward), all_modules=True) == [expected]


def test_an_installed_package_is_blamed_at_the_call(findings):
    source = (
        "import einops\n@torch.jit.script\ndef run(x):\n    return einops.rearrange(x, 'a -> a')"
    )
    assert findings(source) == [("installed-code", "einops.rearrange(x, 'a -> a')")]


@pytest.mark.parametrize(
    ("release", "expected"),
    [("1.4", [("partial-like-options", "torch.ones_like(x, dtype=torch.half)")]), ("1.5", [])],
)
def test_the_target_release_decides(findings, release, expected):
    source = "@torch.jit.script\ndef run(x):\n    return torch.ones_like(x, dtype=torch.half)"
    assert findings(source, target_torch=release) == expected


def test_between_two_tables_only_what_both_refuse_is_reported(findings):
    source = "@torch.jit.script\ndef run(x, n: int | None):\n    return x.bool()"
    assert len(findings(source, target_torch="2.1")) == 2
    assert findings(source, target_torch="2.3") == [("unsupported-method", "x.bool")]


def test_a_model_that_fails_whichever_way_it_is_built_gets_warnings(examine):
    classes = "".join(
        f"class {name}(nn.Module):\n    def forward(self, x):\n        return x.sum(dimm=0)\n"
        for name in "AB"
    )
    source = f"import json\n{classes}torch.jit.script(A() if json.load(open('c')) else B())"
    assert [each.severity for each in examine(source).diagnostics] == ["warning"] * 2
    assert not examine(source.replace("dimm", "dim", 1)).diagnostics


@pytest.mark.parametrize("size", ["np.prod(size)", "np.array(size).prod() * 2"])
def test_a_numpy_reduction_is_no_size_whatever_it_is_given(findings, size):
    source = "import numpy as np\n" + module(f"self.head = nn.Linear({size}, 4)")
    assert findings(source, all_modules=True) == [("invalid-constant", f"nn.Linear({size}, 4)")]


@pytest.mark.parametrize(
    ("row", "is_refused"),
    [(0, False), (1, True), (2, True), (3, True), (4, True), (5, True), (6, False), (7, False)],
)
def test_a_form_feed_keeps_a_method_from_being_dedented(findings, row, is_refused):
    lines = [
        "class Net(nn.Module):",
        "    def __init__(self):",
        "",
        "        super().__init__()",
        "    def forward(self, x):",
        "        y = x",
        "",
        "        # Nothing is made of a comment's indentation.",
        "        return y",
        "torch.jit.script(Net())",
    ]
    lines[row] = "\f" + lines[row]
    found = [name for name, _ in findings("\n".join(lines))]
    assert found == ["source-indentation"] * is_refused
