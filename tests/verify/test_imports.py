"""The worker sees the program that Python sees."""

import pytest
from small_modules import net

USES_KEY = "import keys\nSET_UP\n" + net("return x * len(keys.EXTRA) * keys.scale(x)")
KEYS = "def scale(x):\n    return x.bool()\n"
PATCH = "import keys\ndef scale(x):\n    return x + 1\n"
INSTALL = "def install():\n    keys.EXTRA, keys.scale = 'ab', scale\n"


def results(outcome):
    return {each.stages["agrees"].status for each in outcome.verdicts}, outcome.diagnostics


PASSED = {"passed"}, ()


@pytest.mark.parametrize(
    ("set_up", "plugin"),
    [
        ("import plugin", f"{PATCH}keys.EXTRA = 'ab'\nkeys.scale = scale"),
        ("import plugin\nprint(plugin.__name__)", f"{PATCH}{INSTALL}_ = install()"),
        ("import plugin\nplugin.install()", PATCH + INSTALL),
        ("from plugin import scale\nkeys.EXTRA = 'ab'\nsetattr(keys, 'scale', scale)", PATCH),
        ("import importlib\nimportlib.import_module('plugin')", f"{PATCH}{INSTALL}install()"),
    ],
    ids=["import", "used import", "call", "patch", "by name"],
)
def test_effects_of_other_files_count(verified, set_up, plugin):
    files = {"keys.py": KEYS, "plugin.py": plugin}
    assert results(verified(USES_KEY.replace("SET_UP", set_up), files)) == PASSED


def test_a_package_is_imported_in_its_own_order(verified):
    files = {
        "pkg/__init__.py": "from .layers import Net\nfrom .io import save\n",
        "pkg/io.py": "from .layers import Net\ndef save(net: Net): pass\n",
        "pkg/parts.py": "from torch.nn import ReLU as Layer\n",
        "pkg/layers.py": """
            from torch import nn
            from . import parts as p
            class Net(nn.Sequential):
                def __init__(self, layer: p.Layer):
                    super().__init__(layer)
        """,
    }
    code = "import pkg\ntorch.jit.script(vars(pkg)['Net'](pkg.parts.Layer()))"
    assert results(verified(code, files)) == PASSED


def test_an_import_that_is_tried_fails_as_it_does_in_python(verified):
    files = {"fast.py": "import not_installed_anywhere\ndef act(x):\n    return x.bool()\n"}
    tried = "try:\n    from fast import act\nexcept ImportError:\n    act = torch.relu\n"
    assert results(verified(tried + net("return act(x)"), files)) == PASSED


def test_a_training_script_that_is_imported_does_not_train(verified):
    script = net("return x + 1").replace("torch.jit.script(Net())", "Net().fit(os._exit(1))")
    files = {"train.py": f"import os\nfrom torch import nn\n{script}"}
    assert results(verified("from train import Net\ntorch.jit.script(Net())", files)) == PASSED


def test_a_model_may_script_a_part_and_load_it_back(verified):
    archive = "torch.jit.script(nn.Tanh()).save_to_buffer()"
    code = net("return self.part(x)", init=f"self.part = torch.jit.load(io.BytesIO({archive}))")
    assert results(verified(f"import io\n{code}")) == PASSED
