"""The check passes right archives, random and stateful ones too, and no wrong one."""

from pathlib import Path

import pytest

PAIRS = Path(__file__).with_name("archive_pairs.py")


@pytest.mark.parametrize("name", ["same", "stream", "dict as tuple", "torch noise"])
def test_a_right_archive_is_compared_call_by_call_at_other_sizes(name, in_fork):
    found = in_fork(PAIRS, "checked", name)
    assert found["sizes"] > 5
    assert (found["rejected"], found["samples"]) == ([], 0)


@pytest.mark.parametrize(("name", "error"), [("guarded size", "to 6"), ("guarded state", "to 2")])
def test_a_call_that_raises_is_listed_and_upsets_no_later_one(name, error, in_fork):
    found = in_fork(PAIRS, "checked", name)
    assert found["rejected"] and all(error in reason for _, reason in found["rejected"])


def test_a_variation_at_which_eager_mode_disagrees_with_itself_is_left_out(in_fork):
    found = in_fork(PAIRS, "checked", "stray memory")
    assert found["sizes"] > 3
    assert found["samples"] == 0


@pytest.mark.parametrize("name", ["python noise", "own generator", "python coin"])
def test_other_generators_are_compared_by_distribution(name, in_fork):
    assert in_fork(PAIRS, "checked", name)["samples"] >= 64


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("frozen size", "forward(float32[2, 7, 4])"),
        ("frozen size of a stream", "forward(float32[3, 6, 4])"),
        ("frozen branch", "values differ"),
        ("frozen number", "forward(float32[3], 3)"),
        ("frozen list", "[float32[3], float32[3], float32[3]]"),
        ("frozen counter", "call 2 "),
        ("frozen buffer", "`total` differs"),
        ("moving buffer", "`total` has changed"),
        ("frozen torch noise", "call 1 "),
        ("frozen python noise", "distributed differently"),
        ("frozen generator", "distributed differently"),
        ("frozen coin", "distributed differently"),
        ("other distribution", "distributed differently"),
        ("other dtype", "torch.float64 for torch.float32"),
        ("other keys", "the key 'high'"),
        ("other weights", "other values for `scale`"),
        ("lost update", "the arguments"),
        ("raises on the example", "fixed to 6"),
    ],
)
def test_a_wrong_archive_is_refused(name, reason, in_fork):
    refusal = in_fork(PAIRS, "checked", name)
    assert isinstance(refusal, str) and reason in refusal, refusal
