"""Generated loops over containers of modules: each must script, and visit what it did before."""

import random

import pytest
from real_compiler import assert_repairs, findings, fixed

HEAD = """\
import torch
from torch import nn


class Step(nn.Module):
    def __init__(self, digit):
        super().__init__()
        self.digit = digit

    def forward(self, x):
        return (x * 7 + self.digit) % 1009
"""
MODEL = """

class Net{number}(nn.Module):
    def __init__(self, first, second):
        super().__init__()
        self.cut = first - 3
        self.ups = nn.ModuleList([Step(i) for i in range(first)])
        self.downs = nn.Sequential(*[Step(10 + i) for i in range(second)])

    def forward(self, x):
        skips = [x + 1, x + 2, x + 3]
        for {target} in {source}:
            {body}
        return x
"""


def view(rng, holder):
    bounds = ["", "", "1", "2", "-1", "-2", "self.cut"]
    part = f"{rng.choice(bounds)}:{rng.choice(bounds)}{rng.choice(['', '', ':2', ':-1', ':-2'])}"
    return rng.choice([holder, f"reversed({holder})", *[f"{holder}[{part}]"] * 3])


def loop(rng):
    lanes = [("up", view(rng, "self.ups"), "x = up(x)")]
    if rng.random() < 0.3:
        lanes.append(("down", view(rng, "self.downs"), "x = down(x)"))
    if rng.random() < 0.4:
        lanes.append(
            ("skip", rng.choice(["skips", "reversed(skips)", "skips[1:]"]), "x = x + skip")
        )
    rng.shuffle(lanes)
    targets, sources, body = map(list, zip(*lanes, strict=True))
    target, source = ", ".join(targets), f"zip({', '.join(sources)})" if lanes[1:] else sources[0]
    if rng.random() < 0.5:
        target = f"n, ({target})" if lanes[1:] else f"n, {target}"
        source = f"enumerate({source}{rng.choice(['', '', ', 1'])})"
        jump = rng.choice(["x = x + 1", "continue", "break"])
        body.insert(rng.randrange(len(body) + 1), f"if n == 1:\n                {jump}")
        body.append("x = x + n")
    return {"target": target, "source": source, "body": "\n            ".join(body)}


def program(seed, count):
    rng = random.Random(seed)
    models = "".join(MODEL.format(number=number, **loop(rng)) for number in range(count))
    built = ", ".join(f"Net{n}({sizes})" for n in range(count) for sizes in ("2, 3", "5, 4"))
    example = f"def example():\n    return [(net, (torch.ones(1),)) for net in [{built}]]\n"
    return f"{HEAD}{models}\n\n{example}"


@pytest.mark.parametrize("seed", range(2))
def test_loops_visit_what_they_did(seed, tmp_path):
    before = program(seed, 8)
    after, _ = fixed(before, tmp_path, unsafe=False)
    assert not findings(after, tmp_path), after
    assert_repairs(before, after)
