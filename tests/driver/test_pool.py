import os
from itertools import islice
from pathlib import Path

import pytest

from tslint.diagnostics import Diagnostic
from tslint.driver.jobs import FileResult, Job
from tslint.driver.owners import Owners
from tslint.driver.pool import Stretches, in_parallel
from tslint.project import TslintError
from tslint.spans import Position, Span

# Other tests may have left a thread in this process, and these children take no lock of its.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_a_worker_gets_neighbours_and_then_the_far_half_of_what_is_left():
    stretches = Stretches(12, 2)
    first, second = stretches.of(0), stretches.of(1)
    assert [*islice(first, 2)] == [0, 1]
    assert [*islice(second, 8)] == [6, 7, 8, 9, 10, 11, 4, 5]
    assert [*first] == [2, 3]
    assert [*second] == []


@pytest.mark.parametrize("joins", [True, False])
@pytest.mark.parametrize(("count", "workers"), [(2, 2), (3, 3), (16, 2), (201, 4)])
def test_each_job_is_done_once(count, workers, joins):
    done = [*in_parallel(lambda n: (-n, os.getpid()), range(count), workers, joins=joins)]
    assert sorted((index, value) for index, (value, _) in done) == [(n, -n) for n in range(count)]
    assert joins or os.getpid() not in {pid for _, (_, pid) in done}


def test_a_worker_that_dies_is_an_error_and_no_missing_result():
    with pytest.raises(TslintError, match="killed"):
        [*in_parallel(os._exit, [1, 1], 2, joins=False)]


def test_the_first_job_owns_a_repair_even_if_it_is_done_last():
    at = Span(Path("shared.py"), Position(1, 1), Position(1, 2))
    found = FileResult(diagnostics=(Diagnostic("TS101", "some-rule", "error", "wrong", at),))
    first, second, third = (Job(Path(name)) for name in "abc")
    owners = Owners()
    owners.enlist([first, second, third])
    wanted = owners.unless_owned(lambda job, result: result.diagnostics)
    owners.note(second, found)
    assert [*wanted(third, found)] == []
    assert [*wanted(first, found)] == [*found.diagnostics]
