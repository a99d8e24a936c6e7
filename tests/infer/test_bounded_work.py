"""Small programs that describe vast work are judged without doing it."""

import itertools
import threading

import pytest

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


@pytest.mark.parametrize("program", [long_function, many_subclasses])
def test_work_grows_in_proportion(examine, program):
    def calls(size):
        counter = itertools.count()
        # The analysis runs in a thread of its own, for the size of its stack.
        threading.setprofile(lambda *event: next(counter))
        try:
            assert not examine(program(size), all_modules=True).diagnostics
        finally:
            threading.setprofile(None)
        return next(counter)

    calls(1)
    small = calls(30)
    assert 2 * small < calls(300) < 12 * small
