"""Fixes a residual value to the examples', behind a guard, where only Python can use it."""

from __future__ import annotations

import torch

from . import scalars, sequences
from .errors import Unsupported
from .evaluation import Evaluation
from .samples import samples_of
from .values import Dependence, Residual, Symbol, Text, Value, is_dynamic_list, map_leaves, same


def static(ev: Evaluation, value: Value, purpose: str) -> Value:
    """`value` with nothing residual in it. `purpose` names what needs that, as in "`np.sort`"."""

    def of_leaf(leaf: Value) -> Value:
        chosen = ev.plain(leaf)
        if type(chosen) is Text:
            return chosen.function(*static(ev, chosen.arguments, purpose))
        if is_dynamic_list(chosen):
            length = static(ev, sequences.length(ev, chosen), purpose)
            items = [sequences.item(ev, chosen, index) for index in range(length)]
            return chosen.cls(static(ev, items, purpose))
        if type(chosen) is Symbol:
            return _fix(ev, chosen, purpose)
        if isinstance(chosen, Residual) and not callable(chosen):
            chosen.escape()
        return leaf if chosen is leaf else map_leaves(of_leaf, chosen)

    return map_leaves(of_leaf, value)


def _fix(ev: Evaluation, symbol: Symbol, purpose: str) -> Value:
    if symbol.type == "bool":
        return ev.decide(symbol)
    if symbol.options:
        *others, last = symbol.options
        return next((o for o in others if ev.decide(scalars.equal(ev, symbol, o))), last)
    values = list(samples_of(symbol, ev.path.examples).values())
    if values and ev.path.replaying:
        return values[0]
    is_tensor = symbol.type == "Tensor"
    varies = symbol.dependence > (Dependence.WEIGHTS if is_tensor else Dependence.SIZES)
    if not values or symbol.cls is dict or (varies and symbol.cls is not torch.dtype):
        raise Unsupported(f"{purpose} needs Python, and is given a value that depends on the input")
    first = values[0]
    if is_tensor:
        expected = ev.weights.symbol(first.detach().clone())
        ev.guard(
            f"torch.equal({symbol.text}, {expected.text})",
            f"the weights that {purpose} reads are unchanged",
        )
        return first if symbol.cls.__module__ != "numpy" else first.numpy()
    condition = scalars.equal(ev, symbol, first)
    if type(condition) is Symbol and all(same(first, value) for value in values):
        verb = "is" if purpose.startswith("the ") else "is given"
        ev.guard(condition.text, f"{purpose} {verb} {first!r}")
        ev.assume(condition, True)
    elif not ev.decide(condition):
        raise Unsupported(f"{purpose} needs Python, and is given a value that no example has")
    return first
