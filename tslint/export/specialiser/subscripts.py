"""Reads and writes `value[index]`."""

from __future__ import annotations

import operator

from . import arrays, calls, indexing, iteration, scalars, sequences, tensors
from .branches import settle
from .evaluation import Evaluation
from .spelling import type_of
from .values import Value, is_dynamic_list, is_static, is_tensor, map_leaves


def get(ev: Evaluation, value: Value, index: Value) -> Value:
    def step() -> Value:
        owner = ev.plain(value)
        if type(owner) in (tuple, list) and type(index) is int:
            return ev.resolve(calls.natively(owner.__getitem__, index))
        if arrays.is_array(owner) and not (is_static(owner) and is_static(index)):
            return arrays.get(ev, owner, index)
        if is_tensor(owner):
            return indexing.get(ev, owner, index)
        if is_dynamic_list(owner):
            return sequences.item(ev, owner, _integers(ev, index))
        if type(owner) is iteration.Indexed:
            if type_of(ev, index) != "int":
                return get(ev, iteration.collect(ev, owner), index)
            return owner.item(scalars.binary(ev, "%", index, owner.length))
        if isinstance(owner, type):
            return calls.natively(operator.getitem, owner, index)
        return ev.resolve(calls.call_special(ev, "__getitem__", owner, index))

    return settle(ev, step)


def put(ev: Evaluation, value: Value, index: Value, item: Value) -> None:
    def step() -> None:
        owner = ev.plain(value)
        if arrays.is_array(owner) and not is_static((owner, index, item)):
            arrays.put(ev, owner, index, item)
        elif is_tensor(owner):
            indexing.put(ev, owner, index, item)
        elif is_dynamic_list(owner):
            sequences.method(ev, owner, "__setitem__", _integers(ev, index), item)
        else:
            calls.call_special(ev, "__setitem__", owner, index, item)

    settle(ev, step)


def _integers(ev: Evaluation, index: Value) -> Value:
    index = ev.plain_throughout(index)
    return map_leaves(
        lambda leaf: tensors.number(ev, int, leaf) if is_tensor(leaf) else leaf, index
    )
