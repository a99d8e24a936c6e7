"""A container that one run of a body makes, and leaves under two names.

The next run gets a copy for each name. That is right until one of them changes, and from then on
the others must not be used.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from . import records
from .errors import Unsupported
from .evaluation import Evaluation
from .heap import read
from .values import CONTENTS, Items, Unknown, Value, Variants

Slot = tuple[int, Value]
Group = tuple[Slot, ...]

_REASON = "a container that has two names is kept from one step or call for the next, and changed"
_ADVICE = "give one of the names a copy"


def groups(ev: Evaluation, held: Mapping[Slot, Value], epoch: int) -> set[Group]:
    """For each container made since `epoch` that is held more than once, the slots that hold it."""
    holders = defaultdict(list)
    for slot, value in held.items():
        for container in _containers(ev, value, epoch):
            holders[id(container)].append(slot)
    return {tuple(slots) for slots in holders.values() if len(slots) > 1}


def watch(ev: Evaluation, group: Group, owners: Mapping[int, Value], epoch: int) -> None:
    """To be called when the slots of a group have just been given their copies."""
    values = {slot: read(owners[slot[0]]).get(slot[1]) for slot in group}
    copies = {slot: list(_containers(ev, value, epoch)) for slot, value in values.items()}

    def outdate_others(changed: Slot) -> None:
        if group.count(changed) > 1:
            raise Unsupported(_REASON, _ADVICE)
        unknown = Unknown(_REASON, _ADVICE)
        for slot in values.keys() - {changed}:
            for copy in copies[slot]:
                slots = dict.fromkeys(read(copy), unknown)
                is_list = isinstance(copy, list)
                ev.heap.write(copy, {CONTENTS: Items([unknown] * len(copy))} if is_list else slots)
            if (held := read(owners[slot[0]])).get(slot[1]) is values[slot]:
                ev.heap.write(owners[slot[0]], held | {slot[1]: unknown})

    for slot, containers in copies.items():
        for container in containers:
            ev.heap.watch(container, partial(outdate_others, slot))


def _containers(ev: Evaluation, value: Value, epoch: int, depth: int = 0) -> Iterator[Value]:
    if type(value) is Variants:
        # Only one of them is there, so a container that several have is still held once.
        inner = (c for _, each in value.alternatives for c in _containers(ev, each, epoch, depth))
        yield from {id(container): container for container in inner}.values()
        return
    is_tuple = isinstance(value, (tuple, Items))
    if depth > 16 or not (is_tuple or ev.heap.is_newer(value, epoch)):
        return
    if isinstance(value, (tuple, list)):
        parts = list(value)
    elif (fields := records.fields_of(value)) is not None:
        parts = list(fields.values())
    else:
        return
    if not is_tuple:
        yield value if isinstance(value, (list, dict)) else vars(value)
    for part in parts:
        yield from _containers(ev, part, epoch, depth + 1)
