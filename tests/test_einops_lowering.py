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
        ("rearrange", "b n (h d) -> b h n d", (0, 3, 4), {"h": 2}),
        ("rearrange", "b c ... -> b ... c", (2, 3, 4, 5), {}),
        ("rearrange", "a b ... c d -> d b ... a 1 c", (2, 3, 4, 5, 6), {}),
        ("rearrange", "a ... c -> c (a ...) 1", (2, 3), {}),
        ("rearrange", "b ... h d -> b (... h) d", (2, 3, 4, 5), {}),
        ("repeat", "... d -> b ... d", (2, 3), {"b": 4}),
        ("repeat", "a ... (d e) -> (a r) ... d (e s)", (2, 3, 4), {"r": 2, "s": 3, "e": 2}),
        ("sum", "a ... b c -> ... b", (2, 3, 4, 5), {}),
    ],
)
@pytest.mark.parametrize("knows_rank", [True, False])
def test_agrees_with_einops(operation, pattern, shape, lengths, knows_rank):
    x = torch.randn(shape)
    texts = {axis: f"{length} + 0" for axis, length in lengths.items()}
    lowering = lower(operation, pattern, "x", texts, len(shape) if knows_rank else None)
    checks = "".join(f"    assert {condition}\n" for condition in lowering.conditions)
    unit = torch.jit.CompilationUnit(f"def f(x):\n{checks}    return {lowering.expression}\n")
    torch.testing.assert_close(unit.f(x), einops.reduce(x, pattern, operation, **lengths))


@pytest.mark.parametrize(
    "pattern",
    ["a b", "a b -> a", "a -> a b", "(a b) -> a b", "a a -> a", "((a)) -> a", "(... a) -> a"],
)
def test_rejects_what_it_cannot_lower(pattern):
    with pytest.raises(PatternError):
        lower("rearrange", pattern, "x", {})


def test_einsum_names_become_letters():
    assert einsum_equation("... row k, k col -> ... row col") == "...ab,bc->...ac"


@pytest.mark.parametrize(
    ("pattern", "lengths", "expected"),
    [
        ("b n (h d) -> b h n d", {"h": "heads"}, "x.unflatten(2, (heads, -1)).transpose(1, 2)"),
        ("b c h w -> b (h w) c", {}, "x.permute(0, 2, 3, 1).flatten(1, 2)"),
        ("b c ... -> b ... c", {}, "x.movedim(1, -1)"),
        ("1 n d -> b n d", {"b": "b"}, "x.expand(b, -1, -1)"),
    ],
)
def test_reads_as_if_written_by_hand(pattern, lengths, expected):
    assert lower("repeat", pattern, "x", lengths).expression == expected
