"""Small programs that describe vast work are judged without doing it."""

import time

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


def test_a_long_function_takes_time_in_proportion(examine):
    def seconds(rows):
        body = "".join(f"    a{row} = torch.tensor([1.0])\n" for row in range(rows))
        start = time.process_time()
        assert not examine(f"@torch.jit.script\ndef run(x):\n{body}    return x").diagnostics
        return time.process_time() - start

    assert seconds(4000) < 25 * seconds(500)
