"""Finding calls that a target accepts, by trying them in eager mode."""

from __future__ import annotations

import dataclasses
import heapq
import inspect
import re
import time
from functools import partial
from itertools import count
from typing import Any, Container, Iterable, Iterator, Mapping, NamedTuple

import torch

from . import shapes
from .calls import Call, RandomTensor, map_tensors, tensors_in, values_of
from .comparison import is_informative, snapshot
from .coverage import tracing
from .guessing import strings_in
from .instances import seed
from .serving import is_out_of_memory
from .signatures import Entry
from .timeouts import time_limit

_MAX_ELEMENTS = 2**21
_MAX_CALLS = 10


class Attempt(NamedTuple):
    call: Call
    # None if the call worked.
    error: str | None
    # The lines of the project and the layers that were run.
    reached: frozenset[object]
    seconds: float
    informative: bool = False
    out_of_memory: bool = False


class Search:
    """For one entry of one instance, which is of no further use afterwards."""

    def __init__(self, target: Any, entry: Entry, files: Container[str], effort: int) -> None:
        self._target = target
        self._entry = entry
        self._files = files
        layers = target.children() if isinstance(target, torch.nn.Module) else ()
        keys = [key for each in layers if isinstance(each, torch.nn.ModuleDict) for key in each]
        self._words = [*strings_in(entry.function), *keys[:3]]
        self._tried: dict[str, Attempt] = {}
        self._tries_left = effort
        # A try of a small model takes well under a hundredth of a second.
        self._deadline = time.process_time() + effort / 100

    @property
    def furthest_failure(self) -> Attempt | None:
        failed = (each for each in self._tried.values() if each.error)
        return max(failed, key=lambda each: len(each.reached), default=None)

    def calls(self, types: Mapping[str, Any]) -> list[Call]:
        """Calls that work and differ: in rank, in sign, and in the options that they pass."""
        starts = list(self._starts(types))
        first = self._first_working(starts, types)
        if first is None:
            return []
        found = [first]
        # Convolutions also take one image without its batch, which no model is written for.
        ranks = {_ranks(first.call), *((rank,) for rank in shapes.unbatched_ranks(self._target))}
        signed = dataclasses.replace(first.call, spread="signed")
        uneven = signed.with_values(map_tensors(first.call.values, _uneven))
        others = [each for each in starts if _ranks(each) not in ranks]
        # What is slow is worth repeating only where it runs other lines.
        is_quick = first.seconds < 0.05
        for group in ([uneven, signed], *self._option_groups(first.call, types), others, others):
            fresh = (each for each in group if group is not others or _ranks(each) not in ranks)
            attempt = next(self._working(fresh), None) if is_quick or group is not others else None
            if attempt and attempt not in found:
                covered = frozenset().union(*(each.reached for each in found))
                if is_quick or len(found) < 2 or attempt.reached - covered:
                    found.append(attempt)
                ranks.add(_ranks(attempt.call))
        unusual = (next(self._working(each), None) for each in self._other_kinds(first.call, types))
        # Thresholds, and what is done at zero, do not show on small random numbers.
        wide = dataclasses.replace(first.call, spread="wide", purpose="values")
        more = [next(self._working([wide] if tensors_in(wide.values) else []), None), *unusual]
        return [each.call for each in (*found[:_MAX_CALLS], *filter(None, more))]

    def _starts(self, types: Mapping[str, Any]) -> Iterator[Call]:
        parameters = self._entry.parameters
        required = [p for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
        named = [each.name for each in required if each.kind != each.VAR_POSITIONAL]
        keywords = [each.name for each in required if each.kind == each.KEYWORD_ONLY]
        extra = [0, 1, 2, 3] if len(named) < len(required) else [0]
        for tensor in shapes.likely_tensors(self._target):
            # Where everything is optional, it is likely that something must be given.
            for more in sorted(extra, key=lambda n: n == 0 and not named):
                names = [*named[: len(named) - len(keywords)], *(f"*{n}" for n in range(more))]
                values = {}
                for name in (*names, *keywords):
                    options = values_of(types.get(name), tensor.shape, self._words) or [None]
                    values[name] = map_tensors(options[0], partial(_as_dtype, tensor.dtype))
                call = Call(self._entry.method, values, len(names))
                yield call
                if not required and parameters and parameters[0].default is None:
                    yield call.with_values({parameters[0].name: tensor})

    def _first_working(self, starts: list[Call], types: Mapping[str, Any]) -> Attempt | None:
        """Go on from the failure that got furthest. A call that gives only NaN is a last resort."""
        order = count()
        queue: list[tuple[float, int, Iterator[Call]]] = [
            (-float("inf"), next(order), iter(starts))
        ]
        last_resort = None
        while queue and self._may_go_on():
            rank, _, candidates = queue[0]
            call = next(candidates, None)
            if call is None:
                heapq.heappop(queue)
            elif _size(call) <= _MAX_ELEMENTS:
                is_new = repr(call) not in self._tried
                attempt = self._try(call)
                if attempt.informative:
                    return attempt
                if not attempt.error:
                    last_resort = last_resort or attempt
                    self._tries_left = min(self._tries_left, 20)
                elif is_new or rank == -float("inf"):
                    neighbours = self._neighbours(attempt, types)
                    heapq.heappush(queue, (-len(attempt.reached), next(order), neighbours))
        return last_resort

    def _neighbours(self, failed: Attempt, types: Mapping[str, Any]) -> Iterator[Call]:
        call, error = failed.call, failed.error or ""
        values = call.values
        sizes = shapes.sizes_in(self._target)

        def reshaped(part: dict[str, Any]) -> Iterator[dict[str, Any]]:
            for old in [each.shape for each in tensors_in(part)[:1]]:
                for new in shapes.corrections(old, error, sizes):
                    yield map_tensors(part, partial(_reshaped, old, new))

        def retyped(name: str) -> Iterator[dict[str, Any]]:
            shape = [*tensors_in(values.get(name)), *tensors_in(values), RandomTensor((4, 4))][
                0
            ].shape
            return ({name: each} for each in values_of(types.get(name), shape, self._words))

        changes = [_with_missing_key(values, error), reshaped(values)]
        if len(values) > 1:
            changes += (reshaped({name: value}) for name, value in values.items())
        unset = [each.name for each in self._entry.parameters if each.default is None]
        changes += map(retyped, dict.fromkeys([*values, *(unset if "None" in error else ())]))
        changes.append(iter([map_tensors(values, partial(_as_dtype, "int64"))]))
        return map(call.with_values, _interleaved(changes))

    def _option_groups(self, call: Call, types: Mapping[str, Any]) -> Iterator[list[Call]]:
        """Groups of calls of which one is wanted: each option given, and each choice taken."""
        values = call.values
        shape = [*tensors_in(values), RandomTensor((4, 4))][0].shape
        related = [shape, shape[:2], shape[:-1], shape[:1], (*shape[:1], 1, *shape[2:])]
        related += [(*shape[:2], *shape[1:2]), (*shape[:1], *shape[2:]), shape[1:2] * 2]
        for parameter in self._entry.parameters:
            name, default = parameter.name, parameter.default
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            by_default = type(default) if isinstance(default, (int, float, str)) else None
            kind = types.get(name, by_default)
            present = values.get(name, default)
            rows = [values_of(kind, each, self._words) for each in dict.fromkeys(related)]
            options = list(_interleaved(map(iter, rows)))
            others = {repr(each): each for each in options if repr(each) != repr(present)}
            calls = [call.with_values({name: each}) for each in others.values()]
            if isinstance(present, str):
                yield from ([each] for each in calls)
            elif default is not inspect.Parameter.empty or not tensors_in(present):
                yield [each for each in calls if each.values[name] is not None][:40]
            if "None" in others and kind is not None:
                yield [call.with_values({name: None})]

    def _other_kinds(self, call: Call, types: Mapping[str, Any]) -> Iterator[list[Call]]:
        """What else callers may pass in eager mode, where no annotation says otherwise."""
        call = dataclasses.replace(call, purpose="unusual")
        for index, (name, value) in enumerate(call.values.items()):
            if isinstance(value, RandomTensor) and name not in types:
                rows = [RandomTensor(value.shape[1:]), value] if value.shape else [value]
                sequences = [(row,) * length for row in rows for length in (2, 3, 4)]
                for kinds in (sequences, [2, 0.75] if index else []):
                    yield [call.with_values({name: each}) for each in kinds]

    def _working(self, calls: Iterable[Call]) -> Iterator[Attempt]:
        for call in calls:
            if time.process_time() < self._deadline + 1 and _size(call) <= _MAX_ELEMENTS:
                attempt = self._try(call)
                if not attempt.error:
                    yield attempt

    def _may_go_on(self) -> bool:
        return self._tries_left > 0 and time.process_time() < self._deadline

    def _try(self, call: Call) -> Attempt:
        if repr(call) not in self._tried:
            self._tries_left -= 1
            self._tried[repr(call)] = self._run(call)
        return self._tried[repr(call)]

    def _run(self, call: Call) -> Attempt:
        reached: set[object] = set()

        def on_line(frame: Any, event: str, _: object) -> Any:
            reached.add((frame.f_code, frame.f_lineno))
            return on_line

        def on_call(frame: Any, event: str, _: object) -> Any:
            if frame.f_code.co_name == "forward":
                reached.add(id(frame.f_locals.get("self")))
            return on_line if frame.f_code.co_filename in self._files else None

        started = time.process_time()
        error, informative, is_exhausted = None, False, False
        try:
            seed()
            args, kwargs = call.arguments()
            with time_limit(10), tracing(on_call):
                result = call.function_of(self._target)(*args, **kwargs)
            informative = is_informative(snapshot(result))
        except (Exception, SystemExit) as raised:
            error = f"{type(raised).__name__}: {raised}"[:500]
            is_exhausted = is_out_of_memory(raised)
        seconds = time.process_time() - started
        return Attempt(call, error, frozenset(reached), seconds, informative, is_exhausted)


def _with_missing_key(values: dict[str, Any], error: str) -> Iterator[dict[str, Any]]:
    for key in re.findall(r"^KeyError: '(.+)'$", error):
        for name, value in values.items():
            if isinstance(value, dict) and value:
                yield {name: {**value, key: next(iter(value.values()))}}


def _interleaved(sources: Iterable[Iterator[Any]]) -> Iterator[Any]:
    active = list(sources)
    while active:
        for source in list(active):
            for item in source:
                yield item
                break
            else:
                active.remove(source)


def _ranks(call: Call) -> tuple[int, ...]:
    return tuple(len(each.shape) for each in tensors_in(call.values)[:1])


def _size(call: Call) -> int:
    return max((torch.Size(each.shape).numel() for each in tensors_in(call.values)), default=0)


def _as_dtype(dtype: str, tensor: RandomTensor) -> RandomTensor:
    return dataclasses.replace(tensor, dtype=dtype)


def _reshaped(old: tuple[int, ...], new: tuple[int, ...], tensor: RandomTensor) -> RandomTensor:
    return dataclasses.replace(tensor, shape=new) if tensor.shape == old else tensor


def _uneven(tensor: RandomTensor) -> RandomTensor:
    """With equal sizes, axes that are mixed up go unnoticed."""
    shape = list(tensor.shape)
    if len(shape) > 1:
        shape[0] = 3
    if len(shape) > 2:
        shape[-2] *= 2
    return dataclasses.replace(tensor, shape=tuple(shape))
