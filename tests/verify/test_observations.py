"""What repairs are told of one run of the examples."""

import ast

import pytest

from tslint.diagnostics import Definition
from tslint.driver import analyse
from tslint.project import Target
from tslint.verify.fix_loop.observations import observe
from tslint.verify.verifier import verifier_for

CODE = """
class Box(NamedTuple):
    at: Tensor
    size: int

class Config:
    rate = 0.0

def pad(x, sizes, fill=None):
    found = []
    for size in sizes:
        found.append(size / 2)
    return Box(x, len(found))

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.config, self.cache = Config(), None
        self.config.rate = pad(1, [])[1] + 0.5

    def loss(self, x):
        return x.sum()

    def forward(self, x):
        self.cache = {"last": x}
        if self.training:
            return self.loss(x)
        if torch.jit.is_scripting():
            x = x * 1
        if x.dim() > 5:
            x = x.flatten()
        return pad(x, [1, 2]).at

def example():
    return Net().eval(), (torch.rand(2),)
"""


@pytest.fixture
def observed(project_of, worker, tree):
    def run(code=CODE):
        project = project_of(code, examples=["model.py::example"])
        with verifier_for(project, worker) as verifier:
            found = observe(analyse(project, [Target(tree.root)]).roots, verifier)
        return found, project.source(tree.root / "model.py")

    return run


def unreached(observations, source):
    [forward] = (each for each in ast.walk(source.tree) if getattr(each, "name", 0) == "forward")
    statements = (each for each in ast.walk(forward) if isinstance(each, ast.stmt))
    rows = {each.lineno for each in statements if observations.never_reach(source, each)}
    return [source.line(row).strip() for row in sorted(rows)]


def test_types_come_from_calls_and_not_from_constructors(observed):
    seen, source = observed()
    pad, net, config = (Definition(source.path, name) for name in ("pad", "Net", "Config"))
    assert set(map(str, seen.parameter(pad, "x"))) == {"Tensor"}
    assert set(map(str, seen.parameter(pad, "fill"))) == {"None"}
    assert set(map(str, seen.local(pad, "found"))) == {"List[?]", "List[float]"}
    assert set(map(str, seen.attribute(net, "cache"))) == {"None", "Dict[str, Tensor]"}
    assert set(map(str, seen.attribute(config, "rate"))) == {"float"}
    [box] = seen.result(pad)
    assert (box.definition.name, box.fields) == ("Box", ("at", "size"))


def test_code_that_inference_never_runs_is_known_after_edits_too(observed):
    seen, source = observed()
    assert unreached(seen, source) == ["return self.loss(x)", "x = x.flatten()"]
    edited = source.text.replace("x = x.flatten()", "y = x\n            x = y.view(-1)")
    edited = edited.replace("        return pad", "        assert x.dim()\n        return pad")
    found = unreached(seen, source.with_text(f"import math\n{edited}"))
    assert found == ["return self.loss(x)", "y = x", "x = y.view(-1)"]


def test_an_example_in_training_mode_reaches_the_code_for_it(observed):
    assert unreached(*observed(CODE.replace(".eval()", ""))) == ["x = x.flatten()"]


def test_an_example_that_raises_shows_no_code_to_be_unreached(observed):
    assert unreached(*observed(CODE.replace("self.cache = {", "1 / 0; self.cache = {"))) == []
