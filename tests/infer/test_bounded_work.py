"""Small programs that describe vast work are judged without doing it."""

import itertools
import threading

import pytest

from tslint.driver import analyse
from tslint.project import Target
from tslint.project.searches import MAX_SEARCHED

PROGRAM = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        fib = lambda n: fib(n - 1) + fib(n - 2) if n > 1 else 1
        self.held = {}

    def forward(self, x):
        return x.sum(dimm=0)
"""


@pytest.mark.parametrize("held", ["fib(40)", "[[[[0.0] * 256] * 256] * 256] * 256"])
def test_a_constructor_cannot_take_for_ever(findings, held):
    assert findings(PROGRAM.format(held), all_modules=True) == [("unknown-keyword", "dimm")]


def long_function(rows):
    body = "".join(f"    a{row} = torch.tensor([1.0])\n" for row in range(rows))
    return f"@torch.jit.script\ndef run(x):\n{body}    return x"


def many_subclasses(count):
    base = "class Base(nn.Module):\n    def forward(self, x):\n        return x\n"
    return base + "".join(f"class Kind{index}(Base):\n    pass\n" for index in range(count))


def many_arguments(count):
    """Each is a mistake, since a parameter without annotation is a Tensor."""
    names = [f"a{index}" for index in range(count)]
    given = ", ".join(f"{name}=1" for name in names)
    callee = f"def callee({', '.join(names)}):\n    return a0\n"
    return f"{callee}@torch.jit.script\ndef run(x):\n    return callee({given})"


@pytest.mark.parametrize("program", [long_function, many_subclasses, many_arguments])
def test_work_grows_in_proportion(examine, program):
    def calls(size):
        counter = itertools.count()
        # The analysis runs in a thread of its own, for the size of its stack.
        threading.setprofile(lambda *event: next(counter))
        try:
            found = examine(program(size), all_modules=True).diagnostics
        finally:
            threading.setprofile(None)
        assert len(found) == size * (program is many_arguments)
        return next(counter)

    calls(1)
    small = calls(30)
    assert 2 * small < calls(300) < 12 * small


def test_only_the_imports_that_are_read_are_followed(examine):
    package = "if True:\n    from layers import Layer\n    from other import Other\n"
    layers = "class Layer(nn.Module):\n    def forward(self, x):\n        return x.sum(dimm=0)\n"
    main = "from package import Layer\ntorch.jit.script(Layer())"
    found = examine(main, {"package.py": package, "layers.py": layers, "other.py": "Other = 1"})
    assert [each.name for each in found.diagnostics] == ["unknown-keyword"]
    assert {each.name for each in found.dependencies} == {"main.py", "package.py", "layers.py"}


def test_a_name_is_not_sought_for_ever_in_a_project_too_large_to_search(tree):
    model = """
import torch

class Net(torch.nn.Module):
    def __init__(self, options):
        super().__init__()
        self.options = options

    def forward(self, x):
        return x * self.options.scale

class Options:
    def __init__(self):
        self.scale = 2.0
        self.hook = lambda: None

torch.jit.script(Net(Options()))
"""
    stray = "import model\n\ndef method(self):\n    pass\n" + "#" * MAX_SEARCHED
    found = analyse(tree({"model.py": model, "stray.py": stray}), [Target.parse("model.py")])
    assert found.diagnostics
    assert not any(each.fixes for each in found.diagnostics)


@pytest.mark.parametrize(
    ("decorator", "effect"), [("@functools.cache", "CALLS.append(n)"), ("", "pass")]
)
def test_a_cached_or_pure_function_is_run_once_for_the_same_arguments(findings, decorator, effect):
    """Otherwise the constructor would be cut short before it makes its mistake."""
    program = f"""
    import functools

    CALLS = []

    {decorator}
    def fib(n):
        {effect}
        return fib(n - 1) + fib(n - 2) if n > 1 else 1

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = 2.0 if fib(30) == 1346269 else 2

        def forward(self, x):
            return x.sum(self.scale)
    """
    assert findings(program, all_modules=True) == [("number-type", "self.scale")]


@pytest.mark.parametrize("helper", ["scales.pop(0)", "first_of(scales)", "next(iter_scales)"])
def test_a_helper_with_an_effect_is_run_each_time(findings, helper):
    program = f"""
    def first_of(items):
        return items.pop(0)

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            scales = [2.0, 0]
            iter_scales = iter(scales)

            def scale():
                return {helper}

            self.scale = scale()
            self.dim = scale()

        def forward(self, x):
            return x.sum(self.dim) * self.scale
    """
    assert findings(program, all_modules=True) == []
