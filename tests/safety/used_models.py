"""Small projects that build a model which does not script, and then use it in ordinary ways."""

from textwrap import dedent, indent
from typing import NamedTuple


class Part(NamedTuple):
    """A piece of a model that the compiler refuses. `$` stands for a name drawn at random."""

    forward: str
    # The constructor's parameter with its default, and other values that it may be given.
    option: str = ""
    others: tuple[str, ...] = ()
    init: str = ""
    top: str = ""
    methods: str = ""
    # An attribute of the model, or with a leading dot a global, and a new value for it.
    knob: tuple[str, str] | None = None
    # Statements that change the model `m` in another way.
    changes: tuple[str, ...] = ()
    names: tuple[str, ...] = ("gain", "half", "cuda", "apply", "type", "train")


PARTS = [
    Part("x = x * $UPPER", top="$UPPER = 0.5", knob=(".$UPPER", "3.0")),
    Part("if $UPPER:\n    x = x + 1", top="$UPPER = False", knob=(".$UPPER", "True")),
    Part("x = x + $UPPER", top="$UPPER = nn.Parameter(torch.ones(4))", knob=(".$UPPER", "2.0")),
    Part(
        "x = soften(x)",
        top="$UPPER = 2.0\ndef soften(x):\n    return x / $UPPER",
        knob=(".$UPPER", "5.0"),
    ),
    Part("x = self.__$lower(x)", methods="def __$lower(self, x):\n    return x.tanh()"),
    Part(
        'if self.norm == "layer":\n    x = self.ln(x)',
        'norm="none"',
        ('"layer"',),
        'self.norm = norm\nif norm == "layer":\n    self.ln = nn.LayerNorm(4)',
        knob=("norm", '"none"'),
    ),
    Part(
        "if self.project:\n    x = self.proj(x)",
        "project=False",
        ("True", "1"),
        "self.project = project\nif project:\n    self.proj = nn.Linear(4, 4)",
        knob=("project", "False"),
    ),
    Part(
        "for i in range(self.depth):\n    x = self.layers[i](x)",
        "depth=3",
        ("0", "1"),
        "self.depth = depth\nself.layers = nn.ModuleList([nn.Linear(4, 4) for _ in range(depth)])",
        knob=("depth", "1"),
        changes=("m.layers.append(nn.Tanh())", 'm.layers.add_module("9", nn.Tanh())'),
    ),
    Part(
        "for stage in self.stages[1:]:\n    x = stage(x)",
        "stages=3",
        ("0", "1"),
        "self.stages = nn.ModuleList([nn.Linear(4, 4) for _ in range(stages)])",
        changes=("m.stages.insert(0, nn.Tanh())", "m.stages = m.stages[:1]"),
    ),
    Part(
        "x = self.final(x)",
        "squash=False",
        ("True",),
        "self.final = nn.Sigmoid() if squash else lambda x: x",
        knob=("final", "nn.Tanh()"),
    ),
    Part(
        "x = self.act(x)",
        "slope=0.1",
        ("1",),
        "self.act = lambda x: F.leaky_relu(x, slope)",
        knob=("act", "torch.tanh"),
    ),
    Part(
        "if self.refine:\n    x = x + self.refine(x)",
        "refinements=1",
        ("0",),
        "self.refine = stack(refinements)",
        top="def stack(count):\n    return nn.Sequential(*[nn.Linear(4, 4) for _ in range(count)])",
        knob=("refine", "None"),
    ),
    Part(
        "x = x / self.total",
        "weights=(1, 2)",
        ("(0.5, 1.0)",),
        "self.total = np.sum(weights)",
        knob=("total", "np.float64(2.5)"),
    ),
    Part(
        "x = x / torch.as_tensor(np.sqrt(self.variance), dtype=x.dtype)",
        "variance=0.25",
        ("[1.0, 2.0, 3.0, 4.0]", "4"),
        "self.variance = variance",
        knob=("variance", "np.arange(1, 5)"),
    ),
    Part("x = x * np.sqrt(x.shape[0]) + np.prod(x.shape[1:])"),
    Part(
        "x = x * torch.Tensor(self.scales)",
        "scales=[1.0, 2.0, 3.0, 4.0]",
        ("[1, 2, 3, 4]",),
        "self.scales = scales",
        changes=("m.scales[0] = 9.0",),
    ),
    Part(
        "x = x * self.config.rate",
        "config=Config()",
        ("Config(2)",),
        "self.config = config",
        top="class Config:\n    def __init__(self, rate=0.5, **rest):\n        self.rate = rate",
        knob=("config", "model.Config(7.0)"),
        changes=("m.config.rate = 4.0",),
    ),
    Part(
        "real = self.w.data\nself.w.data = real.sign()\n"
        "x = F.linear(x, self.w)\nself.w.data = real",
        init="self.w = nn.Parameter(torch.randn(4, 4))",
    ),
    Part(
        "x = x - peak(x, -1)",
        top="def peak(x, dim: Optional[int] = None):\n    return x.amax(dim, True)",
    ),
    Part(
        "x = x * self.RATE",
        methods="RATE = 2",
        knob=("RATE", "0.25"),
        changes=("type(m).RATE = 3",),
    ),
    Part("x = nn.Softmax(dim=-1)(x) + sum([x, x])"),
]

BUILD = "m = Net({arguments})"
# Each leaves the model in `m`. `{target}`, `{name}` and `{value}` come from a part's knob.
WRITERS = [
    "{target}.{name} = {value}",
    'setattr({target}, "{name}", {value})',
    "configure({target}, {name}={value})",
    "vars({target}).update({name}={value})",
    'mock.patch.object({target}, "{name}", {value}).start()',
    "first, {target}.{name} = 1, {value}",
]
USES = [
    "m = copy.deepcopy(m).double()\nx = x.double()",
    "x = x[:0]",
    'm, x = m.to("meta"), x.to("meta")',
    "m.half().float().cpu().apply(lambda each: None).type(torch.float32).train(False)",
    "seen = [name for name, _ in m.named_children()], callable(m.cuda)",
    "m(x).sum().backward()\nseen = [each.grad for each in m.parameters()]\n"
    "torch.optim.SGD(m.parameters(), 0.1).step()",
    'if not os.path.exists("best.pt"):\n    torch.save(m, "best.pt")\n'
    'm = torch.load("best.pt", weights_only=False)',
    'if not os.path.exists("weights.pt"):\n    torch.save(m.state_dict(), "weights.pt")\n'
    'm.load_state_dict(torch.load("weights.pt"))',
]
SUBCLASS = """
class Tuned(Net):
    def __init__(self, **options):
        super().__init__(**options)
        self.{name} = {value}
m = Tuned({arguments})
"""
IMPORTS = [
    "import model\nfrom model import Net",
    'model = importlib.import_module("mo" + "del")\nNet = model.Net',
]
EXPORT = "import torch\nfrom model import Net\n\ntorch.jit.script(Net())\n"
HELPERS = """
def configure(target, **options):
    for name, value in options.items():
        setattr(target, name, value)
"""


def project(random):
    """The files. `use.py` ends with its `result`."""
    parts = [_named(part, random) for part in random.sample(PARTS, random.choice((1, 1, 2)))]
    changed = random.choice(parts)
    arguments = ""
    if changed.others and random.random() < 0.6:
        arguments = f"{changed.option.partition('=')[0]}={random.choice(changed.others)}"
    steps = [BUILD.format(arguments=arguments), random.choice(_steps(changed, arguments, random))]
    use = [
        "import copy, os\nimport numpy as np\nimport torch\nfrom torch import nn",
        *["import importlib"] * ((imports := random.choice(IMPORTS)) != IMPORTS[0]),
        *["from unittest import mock"] * ("mock." in steps[1]),
        *["from helpers import configure"] * ("configure(" in steps[1]),
        imports,
        "x, seen = torch.randn(3, 4), None",
        *steps,
        "result = m(x), m(x), m.state_dict(), seen",
    ]
    return {
        "model.py": _model(parts),
        "export.py": EXPORT,
        "helpers.py": HELPERS,
        "use.py": "\n".join(use) + "\n",
    }


def _steps(part, arguments, random):
    steps = [*random.sample(USES, 3), *part.changes]
    if part.knob:
        name, value = part.knob
        target = "model" if name.startswith(".") else "m"
        words = {"target": target, "name": name.lstrip("."), "value": value, "arguments": arguments}
        steps += [each.format(**words) for each in random.sample(WRITERS, 2)]
        steps += [SUBCLASS.format(**words)] * (target == "m")
    return steps


def _named(part, random):
    name = random.choice(part.names)

    def filled(field):
        if isinstance(field, tuple):
            return tuple(map(filled, field))
        return field and field.replace("$UPPER", name.upper()).replace("$lower", name)

    return Part(*map(filled, part))


def _model(parts):
    def block(field, depth):
        return indent("\n".join(filter(None, (getattr(p, field) for p in parts))), "    " * depth)

    header = """\
        from typing import Optional

        import numpy as np
        import torch
        import torch.nn.functional as F
        from torch import nn
    """
    options = "".join(f", {part.option}" for part in parts if part.option)
    return "\n".join(
        [
            dedent(header),
            block("top", 0),
            "class Net(nn.Module):",
            block("methods", 1),
            f"    def __init__(self{options}):",
            "        super().__init__()\n        self.fc = nn.Linear(4, 4)",
            block("init", 2),
            "    def forward(self, x):\n        x = self.fc(x)",
            block("forward", 2),
            "        return x\n",
        ]
    )
