"""How a root gets built and called when nobody says how."""

import json

import pytest

NET = """
class Net(nn.Module):
    def __init__(self, width, gated=False):
        super().__init__()
        self.linear = nn.Linear(width, 2)
        self.gated = gated

    def forward(self, x):
        return self.linear(x).sigmoid() if self.gated else self.linear(x)
"""


def agrees(verdict):
    return verdict.stages["agrees"].status == "passed"


@pytest.mark.parametrize(
    "site",
    [
        "width = 3 + 4\nnet = Net(width).cuda().eval()\ntorch.jit.script(net)",
        "def export(width=7):\n    net = Net(width).to('cuda:0')\n    return torch.jit.script(net)",
        "def export(path, net):\n    torch.jit.script(net).save(path)\nexport('out.pt', Net(7))",
        """
import argparse
def main(args):
    device = torch.device("cuda")
    net = Net(args.width).to(device)
    net.load_state_dict(torch.load(args.checkpoint or "gone.pt")["weights"])
    with torch.no_grad():
        torch.jit.script(net).save("out.pt")
if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--checkpoint", required=True)
    parser.add_argument("--width", type=int, default=7)
    main(parser.parse_args())
""",
        """
import json
with open("config.json") as file:
    config = json.load(file)
    torch.jit.script(Net(**config))
""",
        """
import not_installed_anywhere as tracker
options = {}
options["width"] = 7
tracker.init(options)
torch.jit.script(Net(**options))
""",
    ],
    ids=["top level", "defaults", "caller", "argparse", "config file", "unneeded import"],
)
def test_the_construction_site_gives_the_instance(verified, site):
    outcome = verified(NET + site, {"config.json": json.dumps({"width": 7})})
    verdict = outcome.verdicts[-1]
    assert (verdict.instance.startswith("built at model.py"), verdict.notes) == (True, ())
    assert agrees(verdict)
    assert verdict.inputs[0].endswith("7]")


def test_changes_to_the_instance_count(verified):
    code = NET + "net = Net(3)\nfor m in net.modules():\n    m.gated = {1}\ntorch.jit.script(net)"
    assert verified(code).verdicts[0].failed


def test_every_round_of_a_loop_is_a_configuration(verified):
    outcome = verified(NET + "for width in (3, 5):\n    torch.jit.script(Net(width))")
    assert [verdict.inputs[0][-2] for verdict in outcome.verdicts] == ["3", "5"]


def test_a_named_class_is_built_as_elsewhere_in_the_project(verified):
    user = {"train.py": "from model import Net\n\ndef main():\n    net = Net(width=2 * 3)\n"}
    [verdict] = verified(NET, user, roots=["model.py::Net"]).verdicts
    assert (verdict.instance, agrees(verdict)) == ("built at train.py:4", True)


def test_examples_give_instances_and_inputs(verified):
    code = """
class Other(nn.Module):
    def forward(self, x, scale: float = 1.0):
        return x * scale

def cases():
    return [
        (Net(3), (torch.rand(3),)),
        (Other(), (torch.rand(3),), {"scale": 2.0}),
        (Net(5, True), (torch.rand(4),)),
    ]
"""
    outcome = verified(NET + code, examples=["model.py::cases"])
    found = sorted((v.root.name, v.stages["run"].status) for v in outcome.verdicts)
    assert found == [("Net", "failed"), ("Net", "passed"), ("Other", "passed")]


def test_a_registry_across_a_package_is_filled(verified):
    files = {
        "zoo/__init__.py": "from . import small\nfrom .registry import create\n",
        "zoo/registry.py": """
            MODELS = {}
            def register(cls):
                MODELS[cls.__name__] = cls
                return cls
            def create(name):
                return MODELS[name]()
        """,
        "zoo/small.py": """
            import torch
            from .registry import register
            @register
            class Small(torch.nn.Module):
                def forward(self, x):
                    return x + 1
        """,
    }
    code = "import zoo\ndef small():\n    return zoo.create('Small'), (torch.ones(2),)\n"
    [verdict] = verified(code, files, examples=["model.py::small"]).verdicts
    assert agrees(verdict)


@pytest.mark.parametrize(
    ("parameters", "layer"),
    [
        ("channels, kernel_size, use_bias", "nn.Conv2d(channels, 2, kernel_size, bias=use_bias)"),
        ("dims", "nn.Sequential(*(nn.Linear(a, b) for a, b in zip(dims, dims[1:])))"),
        ("config", "nn.Embedding(config.vocab_size, config.n_embd)"),
        ("width", "nn.GroupNorm(32, width)"),
        ("mode", "{'max': nn.MaxPool1d, 'avg': nn.AvgPool1d}[mode](2)"),
        ("configs", "nn.Linear(configs.d_model, 2)"),
    ],
)
def test_arguments_are_guessed_last(verified, parameters, layer):
    [verdict] = verified(f"""
        class Net(nn.Module):
            def __init__(self, {parameters}):
                super().__init__()
                self.layer = {layer}

            def forward(self, x):
                return self.layer(x)
    """).verdicts
    assert verdict.instance.startswith("built as `Net(")
    assert agrees(verdict)


@pytest.mark.parametrize(
    ("parameters", "body", "expected"),
    [
        ("x", "self.head(self.conv(x).flatten(1))", "x: float32[4, 3, 12, 12]"),
        ("x, y", "nn.functional.embedding(y, self.head.weight) + x.sum()", "y: int64"),
        ("xs: List[Tensor], n: int", "xs[3] * n", "n: 2"),
        ("x, mask: Optional[Tensor] = None", "x if mask is None else x * mask", "mask: float32"),
        ("batch: Dict[str, Tensor]", "batch['image']", "{'image': float32"),
        ("x, how: str = 'sum'", "x.mean() if how == 'mean' else x.sum()", "how: 'mean'"),
        ("point: Point", "point.at * point.scale", "point: Point("),
    ],
)
def test_inputs_come_from_types_layers_and_errors(verified, parameters, body, expected):
    [verdict] = verified(f"""
        class Point(NamedTuple):
            at: Tensor
            scale: float

        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.conv = nn.Conv2d(3, 2, 1)
                self.head = nn.Linear(2 * 12 * 12, 5)

            def forward(self, {parameters}):
                return {body}

        torch.jit.script(Net())
    """).verdicts
    assert agrees(verdict)
    assert any(expected in call for call in verdict.inputs), verdict.inputs


def test_an_argument_is_read_before_a_parameter_of_its_name_is_bound(verified):
    [verdict] = verified("""
        def export(rows, columns):
            torch.jit.script(Wide(columns, rows))

        class Wide(nn.Module):
            def __init__(self, inputs, outputs):
                super().__init__()
                self.fc = nn.Linear(inputs, outputs)

            def forward(self, x):
                return self.fc(x)

        def main():
            rows = 7
            export(3, rows)
    """).verdicts
    assert verdict.inputs[0].endswith("7]")


def test_an_example_may_give_a_traced_module(verified):
    code = "def traced():\n    x = torch.ones(2)\n    return torch.jit.trace(nn.ReLU(), x), (x,)\n"
    assert all(map(agrees, verified(code, examples=["model.py::traced"]).verdicts))
