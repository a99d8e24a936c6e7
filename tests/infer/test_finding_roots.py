"""However a model gets to `torch.jit.script`, it is the root, as it was built and then changed."""

from textwrap import dedent

import pytest

from tslint.project import TslintError

NET = """
class Net(nn.Module):
    def __init__(self, gated=True):
        super().__init__()
        self.gated = gated
        if gated:
            self.gate = nn.Sigmoid()

    def forward(self, x):
        return self.gate(x) if self.gated else x
"""
UNGATED = [("conditional-attribute", "self.gate")]


@pytest.mark.parametrize(
    "script",
    [
        "torch.jit.script(Net(False))",
        "from torch.jit import script as freeze\nfreeze(Net(gated=False).eval())",
        "from torch import jit\nflags = dict(gated=False)\nnet = Net(**flags)\njit.script(net)",
        "def main():\n    net = Net(False).to('cpu')\n    torch.jit.script(net).save('a')",
        "def export(path, net):\n    torch.jit.script(net.eval()).save(path)\nexport('a', Net(0))",
        "for gated in (True, False):\n    torch.jit.script(Net(gated))",
        "def build(name):\n    return {'net': Net}[name](False)\ntorch.jit.script(build('net'))",
        "net = Net()\ndel net.gate\ntorch.jit.script(net)",
        "torch.jit.script(nn.Sequential(nn.ReLU(), Net(False)))",
        "import functools\nmake = functools.partial(Net, gated=False)\ntorch.jit.script(make())",
    ],
)
def test_the_scripted_instance_is_judged(findings, script):
    assert findings(NET + script) == UNGATED


@pytest.mark.parametrize(
    "script",
    [
        "torch.jit.script(Net())",
        "Net(False)\ntorch.jit.script(Net(True))",
        "net = Net(False)\nnet.gate = nn.Tanh()\ntorch.jit.script(net)",
        "def mend(m):\n    m.gate = nn.Tanh()\nnet = Net(False)\nmend(net)\ntorch.jit.script(net)",
        "import sys\ntorch.jit.script(Net(len(sys.argv) > 1))",
    ],
)
def test_other_instances_are_not(examine, script):
    examination = examine(NET + script)
    assert [root.name for root in examination.roots] == ["Net"]
    assert not examination.diagnostics


@pytest.mark.parametrize(
    ("files", "statement"),
    [
        ({"net.py": NET}, "from net import Net"),
        ({"net.py": NET}, "from net import *"),
        ({"net.py": NET}, "import net as n\nNet = n.Net"),
        ({"zoo/__init__.py": "from .net import *", "zoo/net.py": NET}, "from zoo import Net"),
        ({"src/zoo/__init__.py": "", "src/zoo/net.py": NET}, "from zoo.net import Net"),
        ({"zoo/a.py": "from .b.net import Net", "zoo/b/net.py": NET}, "from zoo.a import Net"),
        ({"net.py": NET}, "try:\n    from net import Net\nexcept ImportError:\n    Net = None"),
        ({"a.py": "from b import *", "b.py": "from a import *\n" + NET}, "from a import Net"),
    ],
)
def test_names_are_followed_across_files(findings, files, statement):
    assert findings(f"{statement}\ntorch.jit.script(Net(False))", files) == UNGATED


def test_a_builder_or_a_variable_can_be_named(findings):
    source = NET + "def small(**options):\n    return Net(False, **options)\nnet = small()"
    assert findings(source, names=["small"]) == findings(source, names=["net"]) == UNGATED


def test_a_name_that_is_not_defined_is_refused_with_the_nearest(examine):
    with pytest.raises(TslintError, match="did you mean `Net`"):
        examine(NET, names=["Nets"])


def test_an_example_with_one_instance_is_one_root(examine):
    source = NET + "def cases():\n    net = Net()\n    return [(net, (1,)), (net, (2,))]"
    assert [root.name for root in examine(source, examples=["cases"]).roots] == ["Net"]


def test_what_cannot_be_worked_out_is_said_to_be_unresolved(examine):
    examination = examine("from nowhere import Net\ntorch.jit.script(Net())")
    assert not examination.roots
    assert [span.start.row for span in examination.unresolved] == [5]


def test_builders_behind_registering_and_forwarding_decorators(findings):
    source = NET + dedent("""
        import functools, inspect
        BUILDERS, BLOCKS = {}, {}
        def register(builder):
            if builder.__name__ in BUILDERS:
                raise ValueError
            BUILDERS[builder.__name__] = builder
            return builder
        def register_block(name, block):
            BLOCKS[name] = block
        def by_keyword(builder):
            count = len(inspect.signature(builder).parameters)
            @functools.wraps(builder)
            def wrapper(*args, **kwargs):
                return builder(*args[:count], **kwargs)
            return wrapper
        register_block("plain", Net)
        @register
        @by_keyword
        def large(gated=True):
            return BLOCKS["plain"](gated)
        @register
        @by_keyword
        def small(gated=False):
            return BLOCKS["plain"](gated)
    """)
    assert findings(source, names=["large", "small"]) == UNGATED
