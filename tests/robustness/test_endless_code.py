"""Code that would take for ever, or all memory, to run is still checked to its end.

The caps on the process are far above what it needs. They turn a runaway into a failure.
"""

import json
import resource

from tslint.syntax.parsing import MAX_NESTING

DEEP = MAX_NESTING - 20


def model(init="pass", forward="pass", top=""):
    """With one known mistake after the awkward part."""
    init, forward = (code.replace("\n", "\n        ") for code in (init, forward))
    return f"""\
import torch
from torch import nn
{top}

class Net(nn.Module):
    def __init__(self, n, config):
        super().__init__()
        {init}

    def forward(self, x):
        {forward}
        return torch.zeros_like(torch.ones(1), dytpe=torch.half)
"""


def numbered(line, count):
    return "\n".join(line.format(i=i, next=i + 1) for i in range(count))


PROGRAMS = {
    "huge_range": model("self.all = nn.ModuleList(nn.ReLU() for _ in range(10**9))"),
    "nested_ranges": model("a = [[[0 for _ in range(99)] for _ in range(99)] for _ in range(99)]"),
    "huge_power": model("self.a = 2 ** 10**9\nself.b = 1 << 10**10\nself.c = pow(9, 9**9)"),
    "huge_power_scripted": model(forward="a = 2 ** 1000000000\nb = 1 << 10000000000"),
    "squaring": model("a = 3\nfor _ in range(60):\n    a = a * a"),
    "huge_repeat": model("a = 'ab' * 10**10\nb = [nn.ReLU()] * 10**10\nc = 10**10 * (1,)"),
    "huge_text": model("a = '%10000000000d' % 1\nb = '{:10000000000}'.format(1)"),
    "doubling_text": model("a = 'ab'\nfor _ in range(60):\n    a = a + a"),
    "replacing_text": model("a = 'aa'\nfor _ in range(60):\n    a = a.replace('a', a)"),
    "doubling_list": model("a = [1]\nfor _ in range(60):\n    a += a\n    a = [*a, *a]"),
    "doubling_tuple": model("a = 1\nfor _ in range(60):\n    a = (a, a)\nself.a = a\nb = a == a"),
    "huge_functions": model("a = math.factorial(10**9)\nb = round(1, -(10**9))", top="import math"),
    "list_in_itself": model("a = []\na.append(a)\nself.a = a\nb = a == a\nc = str(a)"),
    "endless_loop": model("while True:\n    self.a = 1"),
    "recursive_constructor": model("self.a = Net(n, config)\nself.b = Net(n - 1, config)"),
    "module_in_itself": model("self.a = nn.Sequential(self)", "x = self.a(x)"),
    "shared_tree": model(
        "a = nn.ReLU()\nfor _ in range(60):\n    a = nn.Sequential(a, a)\nself.a = a"
    ),
    "many_flags": model(numbered("if config.flag{i}:\n    self.a{i} = nn.ReLU()", 60)),
    "many_branches": model(forward=numbered("if x.size(0) > {i}:\n    x = x + 1", 300)),
    "doubling_type": model(forward="a0 = x\n" + numbered("a{next} = (a{i}, a{i})", 60)),
    "nested_loops": model(
        forward="\n".join(" " * i + "for _ in range(2):" for i in range(19)) + " x = x + 1"
    ),
    "long_sum": model("self.a = 1" + " + 1" * DEEP, "x = x" + " + x" * DEEP),
    "long_chain": model(forward="x = x" + ".abs()" * (DEEP // 2)),
    "long_elif": model(
        forward="if x.dim() == 0:\n    x = -x\n"
        + numbered("elif x.dim() == {i}:\n    x = -x", DEEP)
    ),
    "long_call_chain": model(
        forward="f0(x)",
        top=numbered("def f{i}(x): return f{next}(x)", 1000) + "\ndef f1000(x): return x",
    ),
    "long_inheritance": model(
        top="class A0(nn.Module): pass\n" + numbered("class A{next}(A{i}): pass", 200)
    ),
    "cycle_a": model("self.a = B", top="from cycle_b import *\nfrom cycle_b import B\nA = B"),
    "cycle_b": model("self.a = A", top="from cycle_a import *\nfrom cycle_a import A\nB = A"),
}
REFUSED = {"too_deep": "x = 1" + " + 1" * 200_000, "too_large": "x = 1\n" * 1_000_000}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def test_each_ends_with_its_finding(tree, run_tslint):
    tree({f"{name}.py": text.encode() for name, text in (PROGRAMS | REFUSED).items()})
    done = run_tslint("check", "--output-format", "json", cwd=tree.root, preexec_fn=capped)
    assert done.returncode == 1, done.stderr
    found = {(each["filename"][:-3], each["name"]) for each in json.loads(done.stdout)}
    assert {name for name, rule in found if rule == "unknown-keyword"} == set(PROGRAMS)
    assert {name for name, rule in found if rule == "limit-exceeded"} == set(REFUSED)


def found_in(programs, tree, run_tslint):
    tree({f"{name}.py": text.encode() for name, text in programs.items()})
    done = run_tslint("check", "--output-format", "json", cwd=tree.root, preexec_fn=capped)
    assert done.returncode == 1, done.stderr
    return {(each["filename"][:-3], each["name"]) for each in json.loads(done.stdout)}


def tree_of(first, second):
    init = f"self.a = {first}\nself.b = {second}"
    return model(init, "x = self.b(self.a(x))").replace("n, config", "d=24")


TREES = {
    "endless": tree_of("Net(d + 1)", "Net(d + 1)"),
    "uneven": tree_of("Net(d + 1)", "Net(d + 2)"),
    "finite": tree_of(*["Net(d - 1) if d else nn.ReLU()"] * 2),
    "listed": tree_of("nn.Sequential(*[Net(d + 1) for _ in range(3)])", "nn.ReLU()"),
    "of_classes": model(
        "self.a = A30()",
        top="class A0(nn.Module): pass\n"
        + numbered(
            "class A{next}(nn.Module):\n    def __init__(self):\n"
            "        super().__init__()\n        self.a, self.b = A{i}(), A{i}()",
            30,
        ),
    ),
    "copied": model(
        "a = nn.ReLU()\nfor _ in range(60):\n    a = nn.Sequential(a, deepcopy(a))\nself.a = a",
        top="from copy import deepcopy",
    ),
}


def test_a_tree_of_modules_is_judged_without_building_it_all(tree, run_tslint):
    assert found_in(TREES, tree, run_tslint) == {(name, "unknown-keyword") for name in TREES}


def doubled(step, top=""):
    lines = "a0 = (x, x)\n" + numbered("a{next} = " + step.replace("@", "a{i}"), 60)
    return model(forward=lines + "\nb = a60 + 1", top=top)


WIDE = "a = 1\nfor _ in range(6):\n    a = {}\nself.a = a"
TYPES = {
    "tuples": doubled("(@, @)"),
    "lists": doubled("[(@, @)]"),
    "dicts": doubled("{{'a': (@, @)}}"),
    "sums": doubled("@ + @"),
    "spread": doubled("(*@, *@)"),
    "choices": doubled("(@, @) if x.dim() > 1 else None"),
    "calls": model(
        forward="b = f60(x) + 1",
        top="def f0(x): return x\n" + numbered("def f{next}(x): return f{i}(x), f{i}(x)", 60),
    ),
    "aliases": model(
        forward="b = f(x) + 1",
        top="from typing import Tuple\nA0 = int\n"
        + numbered("A{next} = Tuple[A{i}, A{i}]", 60)
        + "\ndef f(a: A60): return a",
    ),
    "named_tuples": model(
        forward="b = f(x) + 1",
        top="from typing import NamedTuple\nA0 = int\n"
        + numbered("class A{next}(NamedTuple):\n    a: A{i}\n    b: A{i}", 40)
        + "\ndef f(a: A40): return a",
    ),
    "wide_tuple": model(WIDE.format("(a,) * 100"), "b = self.a + 1"),
    "wide_list": model(WIDE.format("[a] * 100"), "b = self.a + 1"),
    "wide_dict": model(WIDE.format("{i: a for i in range(100)}"), "b = self.a + 1"),
    "wide_constant": model(WIDE.format("(a,) * 100") + "\nNet.__constants__ = ['a']", "b = self.a"),
}


def test_a_type_that_keeps_doubling_is_given_up(tree, run_tslint):
    found = found_in(TYPES, tree, run_tslint)
    assert {name for name, rule in found if rule == "unknown-keyword"} == set(TYPES)
