"""What an archive takes and returns, what it guards, and what is refused."""

import dataclasses
import itertools
import random
import time

import numpy as np
import pytest
import torch
from archives import assert_agrees, export, rows

from tslint.export.findings import Refusal

X = torch.arange(8.0).view(2, 4)


class Options(torch.nn.Module):
    def forward(self, x, sizes, pair, mask=None, scale=1.0):
        y = torch.cat([x[:size] for size in sizes]) * pair[1] + pair[0]
        return y * scale if mask is None else y * mask


def test_numbers_lists_and_optional_arguments_stay_parameters():
    first = (X, [1, 2], (X[0], 2))
    assert_agrees(Options(), [first, (X, [2], (X[1], 3), X[0]), (*first, None, 0.25)])


def test_a_dict_of_mixed_values_is_an_argument():
    def scaled(batch):
        return batch["x"] * batch["scale"] + batch.get("offset", 0)

    calls = [{"x": X, "scale": 2}, {"x": X, "scale": 3, "offset": X}, {"scale": 5, "x": X[:1]}]
    assert_agrees(scaled, [(call,) for call in calls], examples=2)


def test_dataclasses_and_mixed_dicts_become_named_tuples():
    @dataclasses.dataclass
    class Output:
        logits: torch.Tensor
        extras: dict

    archive, _ = export(lambda x: Output(x, {"rows": len(x), "class": x[0]}), (X,))
    result = archive(X[:1])
    assert (type(result).__name__, result.extras.rows) == ("Output", 1)


def test_results_of_two_types_need_an_example_of_each():
    def either(x):
        return x if len(x) > 1 else (x, len(x))

    archive, result = export(either, (X,))
    assert len(result.raising) == 1
    with pytest.raises(torch.jit.Error, match="another type"):
        archive(X[:1])
    assert_agrees(either, [(X,), (X[:1],), (X + 1,)], examples=2)


def test_a_rank_is_guarded_only_if_the_code_relies_on_it():
    archive, _ = export(lambda x: x * x.shape[-1], (X,))
    assert archive(X[None]).shape == (1, 2, 4)
    archive, _ = export(lambda x: x * x.dim(), (X,))
    with pytest.raises(torch.jit.Error, match="2 dimensions"):
        archive(X[None])


def test_a_size_that_only_python_can_use_is_guarded():
    archive, result = export(lambda x: x * bin(len(x)).count("1"), (X,), (X[:1],))
    assert [archive(x).sum() for x in (X, X[:1])] == [X.sum(), X[:1].sum()]
    assert any("`bin`" in note.text for note in result.fixed)
    with pytest.raises(torch.jit.Error, match=r"tslint export: .*`bin`"):
        archive(X.repeat(2, 1))


def test_records_that_change_in_their_list_are_not_copied():
    def doubled(x):
        found = [{"row": row} for row in x]
        for item in found:
            item["row"] = item["row"] * 2
        return found

    assert_agrees(doubled, [(X,), (-X,)])


def test_an_arm_that_cannot_be_kept_raises_with_its_line():
    def noisy(x):
        if len(x) > 2:
            return x * random.random()
        return x

    archive, result = export(noisy, (X,))
    line = noisy.__code__.co_firstlineno + 2
    assert [note.location.line for note in result.raising] == [line]
    with pytest.raises(torch.jit.Error, match=f"test_signatures.py:{line}"):
        archive(X.repeat(2, 1))


def test_the_models_own_errors_keep_their_messages():
    def checked(x):
        if len(x) > 2:
            raise ValueError(f"{len(x)} rows are too many")
        return x

    archive, result = export(checked, (X,))
    assert result.raising == ()
    with pytest.raises(torch.jit.Error, match="4 rows are too many"):
        archive(X.repeat(2, 1))


COUNTER = itertools.count()


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x * random.uniform(0, 1), "Python's random"),
        (lambda x: x + np.random.randn(), "NumPy's random"),
        (lambda x: x * (time.time() % 2), "asks the system"),
        (lambda x: x * next(COUNTER), "iterator"),
        (lambda x: x * np.histogram(x.numpy())[0][0], "needs Python"),
    ],
)
def test_what_would_be_frozen_is_refused_at_its_line(function, reason):
    with pytest.raises(Refusal, match=reason) as refused:
        export(function, (X,))
    assert refused.value.location.line == function.__code__.co_firstlineno


def test_draws_and_times_without_bearing_are_fine():
    def idle(x):
        start = time.time()
        print(f"took {time.time() - start:.1f} s")
        return x + random.randrange(1) if random.random() >= 0 else -x

    assert_agrees(idle, rows()[:2])


def test_the_source_names_the_original_lines():
    def doubled(x):
        twice = x * 2
        return twice + twice

    _, result = export(doubled, (X,))
    assert (
        f"test_signatures.py:{doubled.__code__.co_firstlineno + 1}: twice = x * 2\n"
        in result.source
    )
