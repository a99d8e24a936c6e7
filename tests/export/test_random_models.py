"""No archive of a generated model is silently wrong."""

import pytest
import random_models


@pytest.mark.parametrize("seed", range(16))
def test_the_archive_is_right_or_says_why_not(seed, in_fork):
    answer = in_fork(random_models.__file__, "verdict", seed)
    assert answer.startswith(("right", "refused", "raises")), random_models.source(seed)
