"""Seeded small models with branches, loops, caches, counters and randomness, and their judge.

`python tests/export/random_models.py FIRST LAST` tries a range of seeds, and prints each that is
not right. Many thresholds lie beyond the calls that `export` checks itself with.
"""

import random
import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path
from textwrap import indent

WIDTH = 4
SIZES = ["x.shape[0]", "x.size(1)", "x.shape[-2]", "len(x)", "x.numel()", "x.shape[1] * len(x)"]
NUMBERS = [
    "{size}",
    "{size} // 2",
    "({size} + 2) % 3",
    "-{size} // 3",
    "{size} / 4",
    "{size} ** 0.5",
    "int({size} / 3)",
    "round({size} / 2)",
    "math.ceil({size} / 4)",
    "math.log({size} + 1)",
    "np.sqrt({size})",
    "int(np.ceil({size} / 5))",
    "np.prod(x.shape[:2])",
    "max({size}, 6)",
    "min({size}, 2.5)",
    "divmod({size}, 3)[1]",
    "sum(x.shape)",
    "x.abs().max().item()",
    "float(x.mean())",
    "int((x > 0).sum())",
    "self.config['gain']",
    "self.table[min({size}, 7)]",
]
TESTS = [
    "{size} > {bound}",
    "{size} == {bound}",
    "{size} % 5 == 0",
    "{size} in (3, 11, 23)",
    "not {size} - {bound}",
    "x.shape[:2] == (2, 5)",
    "x.sum() > 0",
    "x.abs().max() > {bound}",
    "(x < -{bound}).any()",
    "x[0, 0, 0].item() < 0.1",
    "{number} > {bound}",
    "self.config['on'] and {size} < {bound}",
    "{size} > {bound} or x.mean() < 0",
]
# Each keeps `x` at (batch, length, WIDTH). `{n}` is a number that no other statement has.
PLAIN = """\
x = torch.tanh(self.layer(x))

x = x + {number} * 0.01

x = x * (0.5 if {test} else 1.5)

x = x[:, : max(1, x.size(1) - 1)]

x = torch.cat([x, x[:, -1:] * 2], 1)

x = x.flip(1) + torch.arange(x.size(1)).view(1, -1, 1) / 8

x = F.pad(x, (0, 0, 0, -x.size(1) % 3))

x = x.reshape(-1, x.size(-1)).roll(1, 0).view(*x.shape)

x = torch.stack([x[:, i] * (i % 3) for i in range(x.size(1))], 1)

x = sum(part.mean(1, keepdim=True) for part in x.split(2, 1)) + x

x = x + torch.from_numpy(np.linspace(0, 1, x.size(1))).float()[:, None]

x = x + torch.tensor(np.arange(4) / 4, dtype=x.dtype)

x = apply(lambda t: t + {number} * 0.01, x, times=2)

y{n} = x.clone()
z{n} = y{n}
z{n} += 1
x = y{n}

x = x.clone()
x[:, 0] = {number} * 0.01

parts{n} = []
for i in range(x.size(1)):
    if i % 4 != 1:
        parts{n}.append(x[:, i])
x = torch.stack(parts{n}, 1)

d{n} = {{'a': 1.0}}
if {test}:
    d{n}['a'] = 2.0
x = x * d{n}['a']

k{n} = 0
while x.abs().max() > 1 and k{n} < 9:
    x, k{n} = x / 2, k{n} + 1
x = x + k{n}

for i in range(x.size(1)):
    if x[0, i, 0] > 0.5:
        break
x = x + i * 0.1

try:
    x = x + x[:, {bound}, None]
except IndexError:
    x = x - 1

if {test}:
    return x * 3, noise

assert x.size(1) != 17""".split("\n\n")
# The first line of each goes into `__init__`.
STATEFUL = """\
self.count{n} = 0
self.count{n} += 1
x = x + self.count{n} % 7

self.count{n} = 0
self.count{n} += 1
if self.count{n} > 55:
    x = -x

self.register_buffer('ema{n}', torch.zeros(4))
self.ema{n}.lerp_(x.detach().mean((0, 1)), 0.1)
x = x - self.ema{n}

self.last{n} = None
if self.last{n} is not None:
    x = x + self.last{n}
self.last{n} = x.detach().mean().tanh()

self.first{n} = None
if self.first{n} is None:
    self.first{n} = x.size(1)
x = x + self.first{n}

self.seen{n} = []
self.seen{n}.append(x.size(1))
x = x + sum(self.seen{n}[-3:]) * 0.1

self.most{n} = 0
self.most{n} = max(self.most{n}, x.size(1))
x = x / self.most{n}

self.ready{n} = False
if not self.ready{n}:
    self.ready{n} = True
    x = x + 5

self.ramp{n} = None
if self.ramp{n} is None or len(self.ramp{n}) < x.size(1):
    self.ramp{n} = torch.arange(x.size(1)).float()
x = x + self.ramp{n}[: x.size(1), None]

self.ramp{n} = None
if self.ramp{n} is None or len(self.ramp{n}) < x.size(1):
    self.ramp{n} = torch.linspace(0, 1, x.size(1))
x = x + self.ramp{n}[: x.size(1), None]

self.cache{n} = {{}}
if x.size(1) not in self.cache{n}:
    self.cache{n}[x.size(1)] = torch.ones(x.size(1), 1).cumsum(0)
x = x / self.cache{n}[x.size(1)]

self.cache{n} = {{}}
x = x + self.cache{n}.setdefault(x.size(1), x.detach().mean())

self.state{n} = SimpleNamespace(step=0)
self.state{n}.step += 2
x = x + self.state{n}.step % 5

pass
x = x + wave(x.size(1))

pass
CALLS[0] += 1
x = x + CALLS[0] // 50""".split("\n\n")
TORCH_DRAWS = [
    "x = x + torch.randn_like(x)",
    "x = F.dropout(x, 0.3)",
    "x = x[:, torch.randperm(x.size(1))]",
    "if torch.rand(()) < 0.5:\n    x = -x",
    "torch.rand(3)\nx = x * torch.rand(1)",
]
# No seed makes these agree, so they go to a result of their own, which lies from 0 to 1.
OTHER_DRAWS = [
    "random.random()",
    "random.uniform(0.25, 1)",
    "random.randint(1, 4) / 4",
    "random.choice([0.0, 0.5, 1.0])",
    "1.0 if random.random() < 0.5 else 0.0",
    "np.random.rand()",
    "np.random.randint(3) / 2",
    "np.random.beta(2, 2)",
    "torch.from_numpy(np.random.rand(x.size(1))).float().mean()",
    "self.generator.random()",
]
TEMPLATE = """\
import functools, math, random
from types import SimpleNamespace
import numpy as np
import torch
import torch.nn.functional as F

CALLS = [0]


def apply(function, value, times=1):
    for _ in range(times):
        value = function(value)
    return value


@functools.lru_cache
def wave(length):
    return torch.arange(length).sin()[:, None]


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear({width}, {width})
        self.config = {{"gain": 0.5, "on": True}}
        self.table = [1, 2, 3, 5, 8, 13, 21, 34]
        self.generator = np.random.default_rng()
{init}

    def forward(self, x):
        noise = torch.zeros(()) + ({noise})
{body}
        return x, noise


def example():
    torch.manual_seed(0)
    return Net().eval(), (torch.randn(2, 5, {width}),)
"""


def source(seed):
    chance, init, numbers = random.Random(seed), [], iter(range(1000))
    draws = chance.choice([None, None, None, TORCH_DRAWS, OTHER_DRAWS])

    class Holes(dict):
        def __missing__(self, kind):
            bounds = ["1", "2", "4", "5", "9", "19", "30"]
            choices = {"size": SIZES, "number": NUMBERS, "test": TESTS, "bound": bounds}[kind]
            return f"({chance.choice(choices).format_map(self)})"

    def block(depth):
        return "\n".join(statement(depth) for _ in range(chance.randint(1, 2 if depth else 3)))

    def statement(depth):
        holes, kind = Holes(n=next(numbers)), chance.random()
        if kind < 0.3 and depth < 2:
            heads = ["if {test}:"] * 3 + ["for _ in range({size} % 3):", "for _ in range(2):"]
            head = chance.choice(heads)
            other = f"\nelse:\n{indent(block(depth + 1), '    ')}" if kind < 0.12 else ""
            return f"{head.format_map(holes)}\n{indent(block(depth + 1), '    ')}{other}"
        if kind < 0.5:
            first, use = chance.choice(STATEFUL).split("\n", 1)
            init.append(first.format_map(holes))
            return use.format_map(holes)
        is_draw = draws is TORCH_DRAWS and kind < 0.75
        return chance.choice(TORCH_DRAWS if is_draw else PLAIN).format_map(holes)

    body = indent(block(0), " " * 8)
    noise = chance.choice(OTHER_DRAWS) if draws is OTHER_DRAWS else "0.0"
    return TEMPLATE.format(
        width=WIDTH, init=indent("\n".join(init), " " * 8), body=body, noise=noise
    )


def verdict(seed):
    """As "right", or "refused", "raises" or "wrong" with a colon and the reason."""
    from export_forks import export, in_fork

    with tempfile.TemporaryDirectory() as folder:
        file, archive = f"{folder}/model.py", f"{folder}/model.pt"
        Path(file).write_text(source(seed))
        report = in_fork(export, file, archive)
        if "crashed" in report:
            return f"crashed: {report['crashed']}"
        if "failure" in report:
            return f"refused: {report['failure']['message']}"
        return str(in_fork(_judged, file, archive, seed))


def _judged(file, archive, seed):
    import torch

    chance, raised, noises = random.Random(seed), None, []
    model = None
    for number in range(90):
        if model is None:
            model, loaded = runpy.run_path(file)["example"]()[0], torch.jit.load(archive)
        shape = chance.choice([1, 2, 2, 3, 11]), chance.choice([1, 2, 3, 4, 5, 9, 17, 19, 23, 40])
        x = torch.randn(*shape, WIDTH) * chance.choice([0.01, 1, 1, 30])
        answers = []
        for target in (model, loaded):
            torch.manual_seed(number)
            try:
                answers.append(target(x.clone()))
            except Exception as error:
                answers.append(str(error).strip().rpartition("\n")[2])
        expected, actual = answers
        call = f"call {number}, of shape {list(x.shape)}"
        if isinstance(actual, str):
            raised = raised or (None if isinstance(expected, str) else f"raises: {call}: {actual}")
            # The two are now out of step.
            model = None
        elif isinstance(expected, str):
            return f"wrong: {call}: no error for {expected!r}"
        elif (actual[0].shape, actual[0].dtype) != (expected[0].shape, expected[0].dtype):
            return f"wrong: {call}: {actual[0].dtype} of shape {list(actual[0].shape)}"
        elif not torch.allclose(actual[0], expected[0], 1e-4, 1e-4, equal_nan=True):
            return f"wrong: {call}: other values"
        else:
            noises.append((float(expected[1]), float(actual[1])))
    if len(noises) >= 40:
        eager, own = zip(*noises, strict=True)
        is_frozen = (len(set(own)) == 1) != (len(set(eager)) == 1)
        if is_frozen or not 0 <= min(own) <= max(own) <= 1:
            return f"wrong: it draws {sorted(set(own))[:5]}"
    return raised or "right"


if __name__ == "__main__":
    from export_forks import prepare

    prepare()
    first, last = map(int, sys.argv[1:])
    count = Counter()
    for seed in range(first, last + 1):
        answer = verdict(seed)
        count[answer.partition(":")[0]] += 1
        if answer != "right":
            print(seed, " ".join(answer.split())[-300:] if "crashed" in answer else answer[:300])
        if first == last:
            print(source(seed))
    print(" ".join(f"{name}={number}" for name, number in sorted(count.items())))
