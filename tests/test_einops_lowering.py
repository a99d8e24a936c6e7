"""A lowered pattern compiles, and gives what einops gives."""

import einops
import pytest
import torch

from tslint.einops_lowering import PatternError, einsum_equation, lower


@pytest.mark.parametrize(
    ("operation", "pattern", "shape", "lengths"),
    [
        ("rearrange", "b c (h p) (w q) -> b (h w) (p q c)", (2, 3, 4, 6), {"p": 2, "q": 3}),
        ("rearrange", "b n (k h d) -> k b h n d", (2, 3, 12), {"k": 3, "h": 2}),
        ("rearrange", "... (d r) -> r (...) d", (2, 3, 4), {"r": 2}),
        ("rearrange", "b 1 n -> n () b 1", (2, 1, 3), {}),
        ("rearrange", "a b -> a b", (0, 3), {"b": 3}),
        ("repeat", "1 n d -> b n (d 2)", (1, 2, 3), {"b": 4}),
        ("repeat", "h w -> (r h) w c", (2, 3), {"r": 2, "c": 1}),
        ("mean", "b c (h 2) w -> c b 1", (2, 3, 4, 5), {}),
        ("max", "b ... -> b", (2, 3, 4), {}),
        ("prod", "a b c -> b", (2, 3, 4), {}),
    ],
)
def test_agrees_with_einops(operation, pattern, shape, lengths):
    x = torch.randn(shape)
    texts = {axis: f"{length} + 0" for axis, length in lengths.items()}
    lowering = lower(operation, pattern, "x", texts, len(shape))
    checks = "".join(f"    assert {condition}\n" for condition in lowering.conditions)
    unit = torch.jit.CompilationUnit(f"def f(x):\n{checks}    return {lowering.expression}\n")
    torch.testing.assert_close(unit.f(x), einops.reduce(x, pattern, operation, **lengths))


@pytest.mark.parametrize(
    "pattern",
    ["a b", "a b -> a", "a -> a b", "(a b) -> a b", "a a -> a", "((a)) -> a", "... a -> a ..."],
)
def test_rejects_what_it_cannot_lower(pattern):
    with pytest.raises(PatternError):
        lower("rearrange", pattern, "x", {})


def test_einsum_names_become_letters():
    assert einsum_equation("... row k, k col -> ... row col") == "...ab,bc->...ac"
