"""A signature that annotations make too long."""

import subprocess
import sys

import pytest

from tslint.intents import AnnotateParameter, AnnotateReturn, RemoveParameter

LONG = "Optional[Dict[str, List[Tensor]]]"
BODY = "        pass\n"


def method(header):
    return f"class A:\n    {header}\n{BODY}"


def annotating(file, names):
    function = file.stmt("def")
    return [
        AnnotateReturn(function, LONG) if name == ">" else AnnotateParameter(function, name, LONG)
        for name in names
    ]


@pytest.mark.parametrize(
    ("names", "after"),
    [
        ("a", f"def forward(self, x, a: {LONG} = None, b=1, c=2):  # why"),
        (
            "a>",
            f"def forward(\n        self, x, a: {LONG} = None, b=1, c=2\n    ) -> {LONG}:  # why",
        ),
        (
            "ac",
            f"def forward(\n        self,\n        x,\n        a: {LONG} = None,\n        b=1,\n"
            f"        c: {LONG} = 2,\n    ):  # why",
        ),
    ],
    ids=["fits", "one line", "one to a line"],
)
def test_it_is_wrapped_in_the_style_of_the_file(styled, names, after):
    file = styled(method("def forward(self, x, a=None, b=1, c=2):  # why"))
    file.becomes(annotating(file, names), method(after))


@pytest.mark.parametrize(
    "header",
    [
        "def forward(self, a, b=None, c=(1, 2)):",
        "def forward( self, a, b, c ):",
        "def forward(self, a, b, c,):",
        "def forward(self, a, /, b, *, c=1, **others) -> int:",
        "def forward(*, a, b, c):",
        "def forward(\n        self, a, b, c\n    ):",
    ],
)
@pytest.mark.parametrize("names", ["c>", "ac", "abc>"])
def test_separate_fixes_together_give_what_ruff_gives(sample, header, names):
    file = sample(method(header))
    outcome = file.plan(*([intent] for intent in annotating(file, names)))
    text = outcome.texts[file.path]
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "-"]
    formatted = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    assert not outcome.deferred
    assert text == formatted.stdout


def test_a_lone_parameter_gets_a_comma(sample):
    file = sample("def forward_all(a):\n    pass\n")
    file.becomes(
        annotating(file, "a>"), f"def forward_all(\n    a: {LONG},\n) -> {LONG}:\n    pass\n"
    )


def test_a_parameter_can_be_removed_meanwhile(sample):
    file = sample("def forward(a, *, b, c, **k):\n    pass\n")
    removals = [RemoveParameter(file.stmt("def"), name) for name in "*k"]
    lines = "".join(f"    {name}: {LONG},\n" for name in "abc")
    file.becomes([*annotating(file, "abc"), *removals], f"def forward(\n{lines}):\n    pass\n")


@pytest.mark.parametrize(
    "code",
    [
        f"def forward(a, b, c, {'d' * 70}):\n    pass\n",
        "def forward(a, b, c):  # tslint: ignore[none-default]\n    pass\n",
        "def forward(a, b, c):  # noqa: E741\n    pass\n",
        "def forward(a, b, c,\n            d):\n    pass\n",
        "def forward(a, b, c): pass\n",
    ],
    ids=["long before", "ignore", "noqa", "wrapped by hand", "with its body"],
)
def test_it_is_left_on_its_line(sample, code):
    file = sample(code)
    assert file.plan(annotating(file, "abc")).texts[file.path].count("\n") == code.count("\n")


@pytest.mark.parametrize(
    ("name", "settings", "is_wrapped"),
    [
        ("pyproject.toml", "[tool.ruff]\nline-length = 120", False),
        ("pyproject.toml", "[tool.black]\nline-length = 120", False),
        ("ruff.toml", "line-length = 120", False),
        ("ruff.toml", "line-length = 'wide'", True),
        ("ruff.toml", "line-length =", True),
    ],
)
def test_the_line_length_is_the_projects(sample, tmp_path, name, settings, is_wrapped):
    (tmp_path / name).write_text(settings)
    file = sample("def forward(a, b, c):\n    pass\n")
    assert ("(\n" in file.plan(annotating(file, "ab")).texts[file.path]) == is_wrapped
