"""Methods of the built-in containers, which may hold residual values."""

from __future__ import annotations

import collections
from collections.abc import Callable, Sequence

from . import attributes, caches, calls, fixing, iteration, prelude, scalars, sequences, tensors
from .errors import Raised, Unsupported
from .evaluation import Evaluation
from .heap import read
from .spelling import as_symbol, list_type, python_scalar
from .values import (
    ABSENT,
    Shape,
    Symbol,
    Value,
    Variants,
    is_dynamic_list,
    is_static,
    is_tensor,
    map_leaves,
    remake,
)

CLASSES = (list, tuple, dict, set, frozenset, collections.deque)
_READERS = frozenset(
    "__getitem__ __contains__ __len__ __iter__ get keys values items copy index count".split()
)
_KEYED = frozenset("__getitem__ __setitem__ __delitem__ __contains__ get pop setdefault".split())
_INDEXED = frozenset("__getitem__ __setitem__ __delitem__ pop insert".split())
_SEARCHES = {"__contains__": prelude.contains, "index": prelude.index, "count": prelude.count}


def method(
    ev: Evaluation,
    container: Value,
    bound: Callable[..., Value],
    args: Sequence[Value],
    kwargs: dict[str, Value],
) -> Value:
    """Calls `bound`, a compiled method of `container`."""
    name = bound.__name__
    if (residual := ev.resolve(container)) is not container:
        return calls.call_method(ev, residual, name, *args, **kwargs)
    if isinstance(container, dict):
        return _of_mapping(ev, container, bound, list(args), kwargs)
    if name in _SEARCHES and not (is_static(args) and is_static(container)):
        return calls.call(ev, _SEARCHES[name], [container, *args], kwargs)
    if isinstance(container, (set, frozenset)):
        args = [fixing.static(ev, _listed(ev, arg), "a set") for arg in args]
    elif name in _INDEXED and args:
        index = _index(ev, args[0])
        if not is_static(index):
            return _at_residual_index(ev, container, name, index, args[1:])
        is_slice = isinstance(index, slice)
        args = [
            index,
            *(iteration.items(ev, arg, "a slice") if is_slice else arg for arg in args[1:]),
        ]
    elif name in ("extend", "__init__") and args and not isinstance(container, tuple):
        more = ev.plain(
            iteration.collect(ev, args[0]) if not is_dynamic_list(ev.plain(args[0])) else args[0]
        )
        if (
            is_dynamic_list(more)
            and (spilled := sequences.spill(ev, container, more.type)) is not None
        ):
            return sequences.method(ev, spilled, "extend", more)
        args = [sequences.static_items(ev, more), *args[1:]]
    elif name in ("sort", "remove") and not (is_static(container) and is_static(args)):
        return calls.call(ev, getattr(prelude, name), [container, *args], kwargs)
    if name not in _READERS and not isinstance(container, (tuple, frozenset)):
        ev.heap.touch(container)
    result = calls.result_of(ev, bound, args, kwargs)
    is_shape = type(container) is Shape and name == "__getitem__" and isinstance(args[0], slice)
    return remake(container, list(result)) if is_shape else result


def append(ev: Evaluation, items: Value, value: Value) -> None:
    if type(items) is list and ev.resolve(items) is items:
        ev.heap.touch(items)
        items.append(value)
    else:
        calls.call_method(ev, items, "append", value)


def entries(ev: Evaluation, mapping: Value) -> dict[Value, Value]:
    """A copy of any mapping whose keys are static."""
    mapping = ev.plain(mapping)
    if isinstance(mapping, dict) and not attributes.is_written_in_python(mapping, "__iter__"):
        settle_keys(ev, mapping)
        return read(mapping)
    keys = iteration.items(ev, calls.call_method(ev, mapping, "keys"), "the keys of a mapping")
    return {key: calls.call_special(ev, "__getitem__", mapping, key) for key in keys}


def settle_keys(ev: Evaluation, mapping: dict[Value, Value], ordered: bool = True) -> bool:
    """Decides which keys `mapping` has. Says whether that may depend on an earlier branch."""
    if ordered:
        ev.relied_on.add(id(mapping))
    slots = read(mapping)
    present = {k: ev.present(v) if type(v) is Variants else v for k, v in slots.items()}
    if any(value is ABSENT for value in present.values()):
        ev.heap.write(mapping, {k: v for k, v in present.items() if v is not ABSENT})
    return any(type(value) is Variants for value in slots.values())


def _of_mapping(
    ev: Evaluation,
    mapping: dict[Value, Value],
    bound: Callable[..., Value],
    args: list[Value],
    kwargs: dict[str, Value],
) -> Value:
    name = bound.__name__
    if name in _KEYED:
        key = args[0] = ev.plain_throughout(args[0])
        if not is_static(key):
            is_local = ev.heap.is_newer(mapping, 1)
            if (
                name in ("__setitem__", "setdefault")
                and not is_local
                and caches.can_hold(ev, args[1])
            ):
                return caches.method(ev, caches.spill(ev, mapping, args[1]), name, *args)
            key = args[0] = _static_key(ev, mapping, name, wanted := key)
            if key is ABSENT and name in ("__getitem__", "__delitem__"):
                raise Raised(KeyError(wanted))
        held = calls.natively(dict.get, mapping, key, ABSENT)
        if name != "__setitem__" and type(held) is Variants and ev.present(held) is ABSENT:
            ev.heap.write(mapping, {k: v for k, v in read(mapping).items() if k != key})
        factory = mapping.default_factory if isinstance(mapping, collections.defaultdict) else None
        if factory and name == "__getitem__" and key not in mapping:
            ev.heap.set(mapping, key, calls.call(ev, factory, [], {}))
    elif name in ("update", "__init__"):
        if isinstance(mapping, collections.defaultdict) and name == "__init__":
            return calls.natively(bound, *args, **kwargs)
        source = ev.plain(args[0]) if args else {}
        is_mapping = attributes.lookup(ev, source, "keys") is not ABSENT
        pairs = entries(ev, source).items() if is_mapping else _pairs(ev, source)
        for key, value in (*pairs, *kwargs.items()):
            # `OrderedDict` goes through a subclass's `__setitem__`, and `dict` does not.
            cls = type(mapping) if isinstance(mapping, collections.OrderedDict) else dict
            calls.call(ev, cls.__setitem__, [mapping, key, value], {})
        return None
    elif name != "clear":
        varies = settle_keys(ev, mapping, ordered=name != "__len__")
        if varies and name in ("keys", "values", "items"):
            # A view would outlive the arm in which the keys are settled.
            return getattr(read(mapping), name)()
    if name not in _READERS or hasattr(mapping, "__missing__"):
        ev.heap.touch(mapping)
    return calls.result_of(ev, bound, args, kwargs)


def _pairs(ev: Evaluation, source: Value) -> list[Sequence[Value]]:
    return [iteration.unpack(ev, pair, 2, None) for pair in iteration.items(ev, source, "a dict")]


def _static_key(ev: Evaluation, mapping: dict[Value, Value], name: str, key: Value) -> Value:
    if is_tensor(key):
        raise Unsupported("a tensor is the key of a dict")
    if name in ("__setitem__", "setdefault") or hasattr(mapping, "__missing__"):
        return fixing.static(ev, key, "the key of a dict")
    if ev.path.could_unroll:
        raise Unsupported("a static dict is indexed by the step")
    return caches.matching_key(ev, mapping, key)


def _listed(ev: Evaluation, value: Value) -> Value:
    is_lazy = type(ev.plain(value)) in (iteration.Generator, iteration.Indexed)
    return iteration.items(ev, value, "a set") if is_lazy else value


def _index(ev: Evaluation, index: Value) -> Value:
    def of_leaf(leaf: Value) -> Value:
        return tensors.number(ev, int, leaf) if is_tensor(leaf) else python_scalar(leaf)

    return map_leaves(of_leaf, ev.plain_throughout(index))


def _at_residual_index(
    ev: Evaluation, items: Value, name: str, index: Value, args: Sequence[Value]
) -> Value:
    if ev.path.could_unroll and not all(scalars.is_number(ev, item) for item in items):
        raise Unsupported("a static sequence is indexed by the step")
    type_ = list_type(ev, items)
    if type_ is not None and "?" not in type_ and not (type(index) is Symbol and index.options):
        if name == "__getitem__":
            return sequences.item(ev, as_symbol(ev, items, type_), index)
        if (spilled := sequences.spill(ev, items, type_)) is not None:
            return sequences.method(ev, spilled, name, index, *args)
    if isinstance(index, slice):
        return calls.call_method(ev, items, name, fixing.static(ev, index, "a slice"), *args)
    return calls.call(ev, prelude.at_each_index, [items, name, index, tuple(args)], {})
