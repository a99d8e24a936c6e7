"""Branches and loops that depend on the call stay in the archive."""

import collections
import contextlib
import dataclasses
import functools
import itertools

import pytest
import torch
from archives import assert_agrees, cases

from tslint.export.findings import Refusal

case = cases(FUNCTIONS := [])


@case
def early_return_from_a_nested_branch(x):
    scale = 2
    if x.sum() > 0:
        if len(x) > 2:
            return x * scale
        scale = 3
    return x + scale


@case
def none_or_tensor(x):
    mask = x > 0.5 if len(x) > 2 else None
    y = x.exp()
    return (y if mask is None else y * mask), mask


@case
def number_or_tensor(x):
    factor = x.mean() if x.sum() > 0 else 0.5
    return x * factor


@case
def function_chosen_by_a_size(x):
    activation, name = (torch.relu, "relu") if len(x) % 2 else (lambda t: -t, "negation")
    return activation(x), name


@case
def rank_that_differs_between_arms(x):
    y = x.squeeze()
    if y.dim() == 1:
        y = y[None]
    return y.view(*y.shape[:-1], 2, 2)


@case
def dict_with_a_key_from_one_arm(x):
    extras = {"x": x}
    if len(x) > 2:
        extras["tail"] = x[2:]
    return sum(value.sum() for value in extras.values()), "tail" in extras, extras.get("tail")


@case
def list_that_grows_in_one_arm(x):
    parts = alias = [x]
    if x.sum() > 0:
        parts.append(x * 2)
    return torch.cat(alias)


@case
def lists_that_are_one_in_one_arm(x):
    if x.sum() > 0:
        first = second = [x]
    else:
        first, second = [x * 2], [x * 3]
    first.append(x)
    return torch.cat(second)


@case
def lists_with_two_names_in_a_loop(x):
    head, tail = [x[0]], [x[0] * 2]
    current, table = head, collections.defaultdict(list)
    for row in x:
        current.append(row)
        current = tail
        table["cells"].append(cells := [row[0]])
        cells.extend(row)
    return head, tail, table["cells"]


@case
def variable_bound_in_one_arm(x):
    if len(x) > 2:
        tail = x[2]
    y = x + 1
    if len(x) > 2:
        y = y + tail
    return y


@case
def accumulator_that_starts_as_a_number(x):
    total = 0
    for row in x:
        total += row
    return total


@case
def best_so_far(x):
    best = index = None
    for i, row in enumerate(x):
        if best is None or row.sum() > best:
            best, index = row.sum(), i
    return best, index


@case
def variables_that_swap(x):
    a, b = x[0], x[0] + 1
    for _ in range(len(x)):
        a, b = b, a + b
    return a, b


@case
def break_continue_and_else(x):
    kept = []
    for t in range(x.size(0)):
        if t == 1:
            continue
        if x[t].sum() < -6:
            break
        kept.append(x[t])
    else:
        kept.append(x.sum(0))
    return torch.stack([x[0], *kept])


@case
def return_from_nested_loops(x):
    for i in range(len(x)):
        for j in range(x.size(1) - 1, -1, -2):
            if x[i, j] > 0.8:
                return i, j
    return -1, -1


@case
def static_loop_with_a_dynamic_break(x):
    for step in [torch.sin, torch.cos, torch.exp]:
        x = step(x)
        if x.mean() > 0.6:
            break
    return x


@case
def while_on_values(x):
    steps = 0
    while x.abs().max() < 50:
        x, steps = x * 2, steps + 1
    return x, steps


@case
def while_true(x):
    outputs = ()
    while True:
        outputs += (x[len(outputs)],)
        if len(outputs) >= len(x):
            break
    return torch.stack(outputs)


@case
def state_of_each_layer_through_time(x):
    states = [(torch.zeros(4), 0)] * 2
    for row in x:
        for layer, (hidden, count) in enumerate(states):
            row = torch.tanh(row + hidden)
            states[layer] = (row, count + 1)
    return states


@case
def long_static_loop(x):
    for step in range(1000):
        x = x * 0.999 + step / 1e6
    return x


@case
def static_items_zipped_with_rows(x):
    return sum(f(row) for f, row in zip([torch.sin, torch.cos, abs], x, strict=False))


@case
def static_items_indexed_by_the_step(x):
    functions = [torch.sin, torch.cos]
    return torch.stack([functions[t % 2](x[t]) for t in range(len(x))])


@case
def pairs_taken_apart(x):
    lows, highs = zip(*[(row.min(), row.max()) for row in x], strict=False)
    return torch.stack(lows), torch.stack(highs)


@dataclasses.dataclass
class Peak:
    value: torch.Tensor
    row: int


@case
def records_for_each_row(x):
    peaks = [Peak(row.max(), index) for index, row in enumerate(x)]
    found = []
    for peak in peaks:
        if peak.value > 0:
            found.append({"score": peak.value * peak.row, "class": x[peak.row]})
    return found, peaks[-1]


@case
def places_that_are_filled_later(x):
    doubled, positive = [None] * len(x), [None for _ in x]
    for index in range(len(x)):
        doubled[index] = x[index] * 2
        if x[index].sum() > 0:
            positive[index] = x[index]
    return torch.stack(doubled), positive


@case
def generators_and_closures(x):
    count = 0

    def positive(rows):
        nonlocal count
        for row in rows:
            if row.sum() > 0:
                count += 1
                yield row

    total = functools.reduce(torch.add, itertools.chain([x[0]], positive(x)))
    return total, count, any(row[0] > 0.5 for row in reversed(list(x)))


@case
def iterator_read_in_both_arms(x):
    scales = iter([2, 3, 5])
    y = x * next(scales) if x.sum() > 0 else x + next(scales)
    return y * next(scales)


@case
def exception_that_depends_on_a_size(x):
    try:
        scale = {(1, "rows"): 10, (2, "rows"): 20}[len(x), "rows"]
    except KeyError:
        scale = -1
    finally:
        x = x + 1
    return x * scale


@case
def context_managers(x):
    log = []

    @contextlib.contextmanager
    def scope():
        log.append(1)
        yield 2
        log.append(3)

    with scope() as scale, torch.no_grad():
        if len(x) > 2:
            return x * scale * len(log)
    return x + sum(log)


@case
def match_on_a_shape(x):
    match x.shape:
        case (1 | 2, width):
            return x * width
        case (height, _) if height > 4:
            return x + height
    return x


@case
def sorted_by_values(x):
    order = sorted(range(len(x)), key=lambda i: float(x[i, 0]), reverse=True)
    return x[order], max(row.sum() for row in x)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_agrees_with_eager_mode(function):
    result = assert_agrees(function)
    assert [note for note in result.fixed if note.location] == []


def changed_in_the_next_step(x):
    a, b = [x[0]], [x[0]]
    for row in x:
        a[0] = a[0] + row
        a = b = [row * 2 + b[0]]
    return a[0]


def changed_after_the_loop(x):
    a, b = {"v": x[0]}, {"v": x[0]}
    for row in x:
        a = b = {"v": row * 2}
    a["v"] = a["v"] + 1
    return b["v"]


@pytest.mark.parametrize("function", [changed_in_the_next_step, changed_after_the_loop])
def test_a_change_through_another_name_is_never_lost(function):
    with pytest.raises(Refusal, match="two names"):
        assert_agrees(function)


def test_a_second_name_that_is_not_read_again_does_no_harm():
    def recur(x):
        states = [x[0], x[0]]
        for row in x:
            states[0] = states[0] * 2
            new = [each + row for each in states]
            states = new
        return states

    assert_agrees(recur)
