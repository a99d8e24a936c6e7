import pytest

from tslint.spelling import closest

KEYWORDS = ["dtype", "device", "layout", "dim", "dims", "keepdim", "p", "min", "max", "pin_memory"]


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("dytpe", "dtype"),
        ("type", "dtype"),
        ("devcie", "device"),
        ("dmi", "dim"),
        ("keep_dim", "keepdim"),
        ("keepDims", "keepdim"),
        ("pinmemory", "pin_memory"),
        ("q", None),
        ("mix", None),
        ("shape", None),
        ("", None),
        ("x" * 100_000, None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_name_is_offered_only_when_one_is_clearly_meant(word, meant):
    assert closest(word, KEYWORDS) == meant
