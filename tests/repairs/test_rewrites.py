"""Each rewrite, from code that the real compiler refuses to code that agrees with eager mode."""

import importlib.util
import inspect
import io
import sys
import tomllib
from pathlib import Path

import pytest
import torch

from tslint.analysis import analyse
from tslint.fixes import plan
from tslint.project import Project, Target, load_settings
from tslint.repairs.layers import FUNCTIONAL_FORMS

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")
CASES = tomllib.loads(Path(__file__).with_name("rewrites.toml").read_text())
IMPORTS = """\
import logging
from typing import Optional

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

"""


def repaired(folder, code, **settings):
    """The text after every fix on offer, and the assumptions that those make."""
    path = folder / "model.py"
    path.write_text(code)
    project = Project(load_settings(folder, no_cache=True, **settings))
    root, assumptions = Target(path, "M" if "class M" in code else "f"), []
    for _ in range(8):
        analysis = analyse(project, [root])
        assert not analysis.crashes
        outcome = plan([each.fixes[0] for each in analysis.diagnostics if each.fixes], project)
        assert not outcome.failed
        if not outcome.texts:
            return project.source(path).text, " ".join(assumptions)
        assumptions += [fix.assumption for fix in outcome.applied if fix.assumption]
        project = project.with_overlay(outcome.texts)
    pytest.fail("the fixes never end")


def load(folder, name, code):
    path = folder / f"{name}.py"
    path.write_text(code)
    spec = importlib.util.spec_from_file_location(f"{folder.name}_{name}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.M() if hasattr(module, "M") else module.f


def scripted(target):
    script, archive = torch.jit.script(target), io.BytesIO()
    torch.jit.save(script, archive)
    loaded = torch.jit.load(io.BytesIO(archive.getvalue()))
    # A function's archive loses its defaults.
    return script if getattr(target, "__defaults__", None) else loaded


def run(target):
    torch.manual_seed(0)
    return target(torch.rand(2, 3, 4))


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-6, atol=0)
    assert getattr(actual, "requires_grad", None) == getattr(expected, "requires_grad", None)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_rewrite(case, tmp_path):
    before = f"{IMPORTS}{case['code'].strip()}\n"
    original = load(tmp_path, "before", before)
    with pytest.raises(Exception):  # noqa: B017 (the compiler's errors share no class)
        run(scripted(original))
    after, assumptions = repaired(tmp_path, before)
    if "gives" not in case:
        assert after == before
        return
    assert case["gives"] in after, after.removeprefix(IMPORTS)
    assert case["assuming"] in assumptions if "assuming" in case else not assumptions
    fixed = load(tmp_path, "after", after)
    assert_same(run(fixed), run(original))
    assert_same(run(scripted(fixed)), run(original))


@pytest.mark.filterwarnings("ignore:reduction")
@pytest.mark.parametrize("name", FUNCTIONAL_FORMS)
def test_functional_form_takes_its_modules_settings_with_the_same_defaults(name):
    function, settings = FUNCTIONAL_FORMS[name]
    layer = getattr(torch.nn, name)
    declared = inspect.signature(layer).parameters
    assert list(declared)[: len(settings.split())] == settings.split()
    function = getattr(torch.nn.functional, function)
    required = {
        key: 2 for key, each in declared.items() if each.default is each.empty and key in settings
    }
    x = torch.rand(4, 8, *[4] * (int(name[-2]) if name[-1] == "d" and name[-2].isdigit() else 2))
    inputs = {
        "NLLLoss": (x, x[:, 0].long()),
        "Fold": (torch.rand(4, 8, 1),),
        "MarginRankingLoss": (x, -x, x.sign()),
        "CosineEmbeddingLoss": (x[0, 0], x[0, 1], torch.ones(4)),
    }.get(name, (x, x / 2) if name.endswith(("Loss", "Similarity", "Distance")) else (x,))
    required |= {
        key: 2
        for key in ("dim", "scale_factor")
        if key in declared and declared[key].default is None
    }
    torch.manual_seed(0)
    expected = layer(**required)(*inputs)
    torch.manual_seed(0)
    assert_same(function(*inputs, **required), expected)


LIKE = """
def f(x):
    a = torch.full_like(x, 2, dtype=torch.float16)
    b = torch.randint_like(x.double().sum(0), 1, device=x.device)
    return a, b
"""


@pytest.mark.parametrize(
    ("style", "first", "second"),
    [
        (
            "arguments",
            "torch.full_like(x, 2, dtype=torch.float16, layout=x.layout, device=x.device)",
            "torch.randint_like(base, 1, device=x.device, dtype=base.dtype, layout=base.layout)",
        ),
        (
            "full",
            "torch.full(x.shape, 2, dtype=torch.float16, device=x.device)",
            "torch.randint(1, base.shape, device=x.device, dtype=base.dtype)",
        ),
    ],
)
def test_like_calls_evaluate_their_base_once(tmp_path, style, first, second):
    after, _ = repaired(tmp_path, IMPORTS + LIKE, target_torch="1.4", like_style=style)
    assert f"a = {first}\n    base = x.double().sum(0)\n    b = {second}\n" in after
    expected = run(load(tmp_path, "before", IMPORTS + LIKE))
    assert_same(run(scripted(load(tmp_path, "after", after))), expected)
