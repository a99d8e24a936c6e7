from pathlib import Path

from tslint.project.words import WordIndex

A, B = Path("a.py"), Path("b.py")


def test_an_index_that_was_built_before_an_edit_follows_it():
    both = frozenset({A, B})
    before = WordIndex({A: "old = 1", B: "other = old"})
    # So many searches make it index the texts.
    for _ in range(100):
        assert set(before.holding("old", both)) == both
    after = before.after({A: "new = 1"}).after({})
    assert set(after.holding("old", both)) == {B}
    assert set(after.holding("new", both)) == {A}
    assert set(before.holding("new", both)) == set()
