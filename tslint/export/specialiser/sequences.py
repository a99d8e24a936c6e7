"""Lists and tuples whose length only the archive knows."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable

from . import containers, fixing, iteration, scalars
from .errors import Raised, Restart, Unsupported
from .evaluation import Evaluation
from .program import type_arguments
from .records import as_tuples
from .samples import NoSample, sample
from .spelling import (
    OPTIONAL_TENSOR,
    argument,
    as_symbol,
    common_item_type,
    common_rank,
    common_type,
    holds_tensors,
    item_type,
    list_type,
    structured,
    unpack,
)
from .values import CONTENTS, Dependence, Symbol, Value, class_of, is_dynamic_list


def read(
    ev: Evaluation,
    form: str,
    type_: str,
    function: Callable[..., Value],
    container: Symbol,
    *operands: Value,
) -> Value:
    """`function(container, *operands)`, which is written `form.format(container, *operands)`."""
    result = scalars.compute(ev, form, type_, function, container, *operands)
    if type(result) is Symbol and holds_tensors(type_):
        result.rank = container.rank
    return result


def change(
    ev: Evaluation, container: Symbol, form: str, function: Callable[..., Value], *operands: Value
) -> None:
    """Changes `container` in place, as `read` reads it."""
    ev.plain_throughout(operands)  # decides all before anything changes
    element = type_arguments(container.type)[-1]
    operands = ev.plain_throughout(tuple(_by_reference(ev, v, element) for v in operands))
    texts = [argument(ev, v, element if item_type(ev, v) == element else "") for v in operands]
    text = form.format(container.text, *texts)
    _admit(ev, container, operands)
    container.dependence = ev.dependence(text)
    ev.emit(text, effect=True)
    ev.container_changes += 1
    ev.forget_contents()
    for example in ev.path.examples:
        if example in container.samples:
            ev.samples.save(container.samples[example])
            try:
                function(container.samples[example], *sample(as_tuples(operands), example))
            except (NoSample, LookupError):
                continue


def length(ev: Evaluation, items: Symbol) -> Value:
    result = read(ev, "len({})", "int", len, items)
    if type(result) is Symbol and not ev.path.is_repeated:
        result.dependence = min(result.dependence, Dependence.SIZES)
    return result


def item(ev: Evaluation, items: Symbol, index: Value) -> Value:
    if isinstance(index, slice):
        bounds = [ev.plain(bound) for bound in (index.start, index.stop, index.step)]
        given = [bound for bound in bounds if bound is not None]
        form = "{}[" + ":".join("" if b is None else "{}" for b in bounds).removesuffix(":") + "]"

        def sliced(values: list[Value], *numbers: int) -> list[Value]:
            rest = iter(numbers)
            return list(values[slice(*(b if b is None else next(rest) for b in bounds))])

        return _new_list(ev, form, sliced, items, *given)
    element = read(ev, "{}[{}]", items.type[5:-1], operator.getitem, items, index)
    return structured(ev, element) if type(element) is Symbol else element


def unpacked(ev: Evaluation, items: Symbol, count: int) -> tuple[Value, ...]:
    """The items of a list that must have `count`, in eager mode too."""
    return unpack(ev, items, [items.type[5:-1]] * count)


def copy(ev: Evaluation, items: Symbol, cls: type) -> Symbol:
    result = _new_list(ev, "{}.copy()", list, items)
    result.cls = cls
    return result


def concatenate(ev: Evaluation, a: Value, b: Value) -> Value:
    """`a + b`, where either may be static. It is static if no one type holds the items."""
    types = [
        v.type if is_dynamic_list(v) else list_type(ev, ev.plain_throughout(v)) for v in (a, b)
    ]
    if (type_ := common_type(*types)) is None:
        return class_of(a)([*static_items(ev, a), *static_items(ev, b)])
    rank = common_rank(ev, (a, b))
    first, second = (v if is_dynamic_list(v) else as_symbol(ev, v, type_) for v in (a, b))
    result = _new_list(ev, "{} + {}", lambda x, y: [*x, *y], first, second)
    result.rank = rank
    return result


def repeat(ev: Evaluation, items: Value, times: Value) -> Value:
    if not is_dynamic_list(items):
        type_ = list_type(ev, items := ev.plain_throughout(items))
        if type_ is None or "?" in type_:
            return items * fixing.static(ev, times, "repeating a sequence")
        items = as_symbol(ev, items, type_)
    return _new_list(ev, "{} * {}", operator.mul, items, times)


def static_items(ev: Evaluation, items: Value) -> list[Value]:
    if not is_dynamic_list(items):
        return list(items)
    count = fixing.static(ev, length(ev, items), "the length of a sequence")
    return [item(ev, items, index) for index in range(count)]


def method(ev: Evaluation, items: Symbol, name: str, *args: Value) -> Value:
    element = items.type[5:-1]
    if name == "copy":
        return copy(ev, items, items.cls)
    if name == "pop":
        index = args[0] if args else -1
        result = item(ev, items, index)
        change(ev, items, "{}.pop({})", list.pop, index)
        return result
    if name == "extend" and not is_dynamic_list(args[0]):
        return iteration.for_each(ev, args[0], functools.partial(containers.append, ev, items))
    if name in ("append", "insert", "__setitem__", "extend"):
        expected = items.type if name == "extend" else element
        if common_item_type(item_type(ev, ev.plain_throughout(args[-1])), expected) != expected:
            if element == OPTIONAL_TENSOR and ev.assumptions.lists_hold_records:
                ev.stop_holding_records()
            raise Unsupported(
                "this list's length depends on the call, and its items differ in type",
                "keep values of one type in it",
            )
    elif name not in ("reverse", "clear"):
        raise Unsupported(f"this list's length depends on the call, so `{name}` cannot be kept")
    if items.cls is not list:
        raise Raised(AttributeError(f"'{items.cls.__name__}' object has no attribute '{name}'"))
    form = (
        "{}[{}] = {}" if name == "__setitem__" else f"{{}}.{name}({', '.join(['{}'] * len(args))})"
    )
    return change(ev, items, form, getattr(list, name), *args)


def spill(ev: Evaluation, items: Value, type_: str) -> Symbol | None:
    """Moves a static list into the residual program, if `type_` can hold its items."""
    if not isinstance(items, list) or common_type(list_type(ev, items), type_) != type_:
        return None
    symbol = as_symbol(ev, items, type_)
    ev.heap.write(items, {CONTENTS: symbol})
    return symbol


def _by_reference(ev: Evaluation, value: Value, type_: str) -> Value:
    """A list that goes into a residual container may still change."""
    spilled = spill(ev, ev.plain(value), type_)
    return value if spilled is None else spilled


def _new_list(
    ev: Evaluation, form: str, function: Callable[..., Value], items: Symbol, *operands: Value
) -> Symbol:
    """Each evaluation makes a list of its own, so it is not shared with a later one."""
    computed = ev.path.computed.copy()
    result: Symbol = read(ev, form, items.type, function, items, *operands)
    result.cls = items.cls
    if items.cls is list or form.endswith("copy()"):
        ev.path.computed = computed
    return result


def _admit(ev: Evaluation, container: Symbol, values: Value) -> None:
    """Code that is written already may rely on the rank of the container's tensors."""
    if container.rank is not None and common_rank(ev, (container, values)) is None:
        ev.assumptions.lists_keep_rank = False
        raise Restart
