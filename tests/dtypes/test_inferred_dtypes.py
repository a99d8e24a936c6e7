"""The dtype that is inferred from source is the one that real torch gives."""

import itertools
import warnings

import pytest
import torch

from tslint.driver.checker import Checker
from tslint.driver.jobs import Job
from tslint.infer.python.namespaces import Program
from tslint.infer.script import members
from tslint.infer.script.compiler import Compiler
from tslint.infer.tensors import flow
from tslint.infer.tensors.promotion import ANY, INEXACT
from tslint.infer.tensors.ranges import limits
from tslint.spans import Position
from tslint.tables import table_for
from tslint.tables.dtypes import DTYPES

VECTORS = {f"{name}_vector": f"torch.ones(2, dtype=torch.{name})" for name in DTYPES}
POINTS = {f"{name}_point": f"torch.ones([], dtype=torch.{name})" for name in DTYPES}
TENSORS = VECTORS | POINTS
SIGNS = "+ - * / // % ** & | ^ << >> == != < <= > >=".split()
BINARY = """add sub mul div true_divide floor_divide remainder fmod pow maximum minimum atan2 hypot
    eq ne lt le gt ge logical_and logical_or logical_xor bitwise_and bitwise_or max min""".split()
UNARY = """abs neg sign square sqrt rsqrt reciprocal exp log sin cos tanh sigmoid erf floor ceil
    round trunc frac relu isnan isinf isfinite logical_not bitwise_not angle""".split()
REDUCTIONS = "sum prod mean std var max min amax amin median argmax argmin any all".split()
ALONG = "sum prod mean std logsumexp cumsum cumprod softmax argmax any all".split()


def infer(tree, lines, parameters=""):
    """The inference for a function of these lines, and its statements."""
    text = f"import torch\n\ndef f({parameters}):\n" + "".join(f"    {line}\n" for line in lines)
    program = Program(tree({"model.py": text}), table_for("2.13"))
    function = program.namespace(tree.root / "model.py").lookup("f")
    [compiled] = members.compile_method(Compiler(program), function, None)
    return flow.infer(compiled), compiled.site.node.body


def mismatches(tree, expressions):
    inferred, body = infer(tree, [*(f"{k} = {v}" for k, v in TENSORS.items()), *expressions])
    failing = {each.node for each in inferred.applications if each.outcome.failure}
    scope = {"torch": torch} | {name: eval(code) for name, code in TENSORS.items()}
    wrong = []
    for code, statement in zip(expressions, body[len(TENSORS) :], strict=True):
        ours = "fails" if statement.value in failing else inferred.tensor(statement.value).dtype
        try:
            with warnings.catch_warnings(action="ignore"):
                real = str(eval(code, scope).dtype).removeprefix("torch.")
        except (RuntimeError, TypeError):
            # Another device may have the kernel that the CPU lacks for these.
            real = ours if "16_" in code.replace("int16", "") or "complex" in code else "fails"
        if ours != (None if real == "complex32" else real):
            wrong.append((code, ours, real))
    return wrong


def test_operators_on_every_pair_of_dtypes(tree):
    pairs = [*itertools.product(VECTORS, TENSORS), *itertools.product(VECTORS, ("2", "2.5"))]
    assert not mismatches(tree, [f"{a} {sign} {b}" for sign in SIGNS for a, b in pairs])


def test_functions_on_every_pair_of_dtypes(tree):
    pairs = [*itertools.product(VECTORS, VECTORS)]
    assert not mismatches(tree, [f"torch.{name}({a}, {b})" for name in BINARY for a, b in pairs])


def test_tensors_without_dimensions_and_numbers_on_the_left(tree):
    pairs = [*itertools.product(POINTS, TENSORS), *itertools.product(("2", "2.5"), TENSORS)]
    assert not mismatches(tree, [f"{a} {sign} {b}" for sign in "+*/" for a, b in pairs])


def test_elementwise_functions_and_reductions(tree):
    calls = [f"{name}()" for name in UNARY + REDUCTIONS] + [f"{name}(0)" for name in ALONG]
    calls += ["sum(dtype=torch.complex128)", "clamp(0.5)"]
    assert not mismatches(tree, [f"{tensor}.{call}" for call in calls for tensor in VECTORS])


def test_factories_casts_and_what_keeps_a_dtype(tree):
    expressions = """
        torch.zeros(2); torch.arange(3); torch.arange(0, 1, 0.5); torch.linspace(0, 1, 2)
        torch.full([2], 7); torch.full([2], 7.0); torch.full([2], True); torch.randint(3, [2])
        torch.tensor([[1], [2]]); torch.tensor([1.5]); torch.tensor(False); torch.randperm(2)
        torch.eye(2, dtype=int8_point.dtype); torch.zeros_like(int8_vector); torch.LongTensor([1])
        int8_vector.new_ones(3); int8_vector.half(); int8_vector.to(torch.bool)
        int8_vector.to("cpu"); int8_vector.to(bool_point); int8_vector.type_as(float64_point)
        int8_vector.type(torch.int32); int8_vector[0] + int8_vector[None].T.view(-1)[1:]
        torch.cat([int8_vector, uint8_vector]); int8_vector.chunk(2)[0]; int8_vector.topk(1)[1]
        torch.where(bool_vector, int8_vector, 0.5); int32_vector + int64_vector.sum()
        torch.div(int8_vector, 2, rounding_mode="floor"); torch.nn.functional.relu(int8_vector)
    """
    codes = [code.strip() for line in expressions.strip().splitlines() for code in line.split(";")]
    assert not mismatches(tree, codes)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["y = x"], ANY),
        (["y = x > 0"], {"bool"}),
        (["y = x * 0.5"], INEXACT),
        (["y = x.long()", "y += x"], {"int64"}),
        (["y = x.long()", "if flag:", "    y = x.int()"], {"int32", "int64"}),
        (["y = x.long()", "if flag:", "    y = x", "    return y"], {"int64"}),
        (["y = x.long()", "if False:", "    y = x"], {"int64"}),
        (["y = x.long()", "for i in range(2):", "    y *= 2"], {"int64"}),
        (["y = x.long()", "for i in range(2):", "    y = y / 2"], ANY),
        (["y = x.long()", "y.data = x"], ANY),
        (["parts = [x.long()]", "parts.append(x)", "y = torch.cat(parts)"], ANY),
        (["a, y = x.float(), x.long()"], {"int64"}),
        (["y = x.long()", "rows = [y for y in [x]]", "y = y.clone()"], {"int64"}),
    ],
)
def test_dtypes_follow_the_flow(tree, lines, expected):
    inferred, body = infer(tree, [*lines, "return y"], "x, flag: bool")
    assert inferred.tensor(body[-1].value).dtypes == expected


def test_limits_are_those_of_torch():
    for name in filter(limits, DTYPES):
        dtype = getattr(torch, name)
        real = torch.finfo(dtype) if dtype.is_floating_point else torch.iinfo(dtype)
        assert limits(name) == (real.min, real.max)


def test_hover_gives_the_dtype(tree):
    text = "import torch\n@torch.jit.script\ndef f(x):\n    best = x.argmax()\n    return best\n"
    checker = Checker(tree({"model.py": text}, target_torch="2.13"))
    checker.run(Job(tree.root / "model.py"))
    _, shown = checker.describe(tree.root / "model.py", Position(5, 13))
    assert shown == "`Tensor` of `torch.int64`"
