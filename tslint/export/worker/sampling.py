"""Comparing results that no seed makes equal, such as those drawn with Python's or NumPy's help.

Both sides make the same calls many times. Each result is reduced to a few numbers, and each
number must be distributed alike. The thresholds are such that chance all but never passes them.
"""

from __future__ import annotations

import math
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

import torch

from tslint.verify.worker.instances import seed
from tslint.verify.worker.nesting import Leaf, copied, leaves
from tslint.verify.worker.recordings import Recorded, method_of, tolerance

# The chance that one number of a right archive fails one test.
_FALSE_ALARM = 1e-10
_MAX_LEAVES = 16


class Measure(NamedTuple):
    value: float
    # How much of it may be rounding.
    error: float


# One run of one call: its measures by name, or the error that it raised.
Sample = dict[str, Measure] | str


class Plan(NamedTuple):
    # How many of the series of calls are made, and how often.
    calls: int
    rounds: int
    # Set where eager results hold numbers that an archive may leave out.
    only_tensors: bool


def samples(
    fresh: Callable[[], Any], calls: Sequence[Recorded], plan: Plan, first_seed: int
) -> list[list[Sample]]:
    """For each call, its result in each round. A round starts from the model's first state."""
    found: list[list[Sample]] = [[] for _ in range(plan.calls)]
    for number in range(plan.rounds):
        target = fresh()
        seed(first_seed + number)
        for results, call in zip(found, calls, strict=False):
            target = fresh() if call.restarts else target
            args, kwargs = copied(call.inputs)
            try:
                result = leaves(method_of(target, call.method)(*args, **kwargs))
            except Exception as error:
                results.append(str(error).strip().rpartition("\n")[2])
            else:
                results.append(dict(_measures(result, plan.only_tensors)))
    return found


def mismatch(eager: Sequence[dict[str, Measure]], own: Sequence[dict[str, Measure]]) -> str | None:
    """The first measure that is distributed otherwise in the archive's runs."""
    absent = Measure(-math.inf, 0)
    for name in dict.fromkeys(name for sample in (*eager, *own) for name in sample):
        old, new = ([sample.get(name, absent) for sample in side] for side in (eager, own))
        error = median(each.error for each in old)
        if _differ(sorted(each.value for each in old), sorted(each.value for each in new), error):
            return f"over {len(eager)} runs, {name} is distributed differently"
    return None


def _differ(old: list[float], new: list[float], error: float) -> bool:
    """Both are sorted, and equally long."""
    # The Kolmogorov-Smirnov bound, as a count; and how often a value must occur on one side alone.
    widest_gap = math.sqrt(-math.log(_FALSE_ALARM / 2) * len(old))
    most_alone = -math.log2(_FALSE_ALARM)
    for one, other in ((old, new), (new, old)):
        for value in one:
            up_to, others_up_to = bisect_right(one, value), bisect_right(other, value + error)
            is_alone = bisect_left(other, value - error) == others_up_to
            if up_to - others_up_to > widest_gap or (
                is_alone and up_to - bisect_left(one, value) > most_alone
            ):
                return True
    return False


def _measures(result: list[Leaf], only_tensors: bool) -> Iterator[tuple[str, Measure]]:
    values = [each.value for each in result if torch.is_tensor(each.value) or not only_tensors]
    kinds = [(each.dtype, each.dim()) if torch.is_tensor(each) else type(each) for each in values]
    texts = [each for each in values if isinstance(each, str)]
    yield "the type of the result", Measure(zlib.crc32(repr((kinds, texts)).encode()), 0)
    numbers = [each for each in values if isinstance(each, (torch.Tensor, int, float))]
    for index, value in enumerate(numbers[:_MAX_LEAVES], 1):
        tensor = torch.as_tensor(value).to_dense()
        what = f"value {index} of the result" if len(numbers) > 1 else "the result"
        yield f"the shape of {what}", Measure(zlib.crc32(repr(tensor.shape).encode()), 0)
        if tensor.numel():
            flat = (torch.view_as_real(tensor) if tensor.is_complex() else tensor).reshape(-1)
            relative = tolerance(flat.dtype) or 1e-12
            flat = flat.double().nan_to_num(1e30, 2e30, -2e30)
            pattern = torch.arange(len(flat), dtype=torch.float64).mul_(2.4).cos_()
            found = {
                "magnitude": flat.abs().mean(),
                "mean": flat.mean(),
                "spread": (flat - flat.mean()).abs().mean(),
                "order of elements": (flat * pattern).mean(),
                "first element": flat[0],
                "last element": flat[-1],
            }
            for name, each in found.items():
                error = relative * (float(found["magnitude"]) + abs(float(each)))
                yield f"the {name} of {what}", Measure(float(each), error)
