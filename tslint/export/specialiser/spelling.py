"""Values as TorchScript expressions, and their TorchScript types."""

from __future__ import annotations

import math
from collections.abc import Iterable

import torch

from . import records
from .errors import Unsupported
from .evaluation import Evaluation, quoted
from .program import type_arguments
from .samples import samples_of
from .values import (
    SCALAR_TYPES,
    Symbol,
    Value,
    Variants,
    class_of,
    is_numpy,
    is_tensor,
    leaves,
)

OPTIONAL_TENSOR = "Optional[Tensor]"
_IDENTITIES = {"add": 0, "sub": 0, "mul": 1, "div": 1}


def python_scalar(value: Value) -> Value:
    """A NumPy number or a member of an `IntEnum` as the plain number that torch takes it for."""
    if type(value) in SCALAR_TYPES or type(value) is Symbol:
        return value
    if is_numpy(value, "generic") or (is_numpy(value, "ndarray") and value.ndim == 0):
        return value.item()
    return int(value) if isinstance(value, int) else value


def type_of(ev: Evaluation, value: Value) -> str | None:
    """The one type that can hold `value`, if there is one."""
    value = python_scalar(ev.resolve(value))
    if type(value) is Symbol:
        return value.type
    if type(value) is tuple and value:
        types = ["None" if ev.resolve(item) is None else type_of(ev, item) for item in value]
        return None if None in types else f"Tuple[{', '.join(map(str, types))}]"
    if isinstance(value, list) or class_of(value) is torch.Size:
        return list_type(ev, value)
    return SCALAR_TYPES.get(type(value))


def list_type(ev: Evaluation, items: Iterable[Value]) -> str | None:
    element: str | None = "?"
    for item in items:
        element = common_item_type(element, item_type(ev, item))
    return element and f"List[{element}]"


def item_type(ev: Evaluation, value: Value) -> str | None:
    """The type of `value` as an item of a list, which can be a record too."""
    fields = records.fields_of(value := ev.resolve(value))
    if value is None and ev.assumptions.lists_hold_records:
        return OPTIONAL_TENSOR  # as in `[None] * count`, which is filled later
    if not fields or not ev.assumptions.lists_hold_records:
        return type_of(ev, value)
    types = tuple(
        "None" if ev.resolve(f) is None else type_of(ev, f) or "?" for f in fields.values()
    )
    if "?" in "".join(types) or not any(type(ev.resolve(f)) is Symbol for f in leaves(fields)):
        return None
    record, known = (
        records.RecordType(type(value), tuple(fields), types),
        ev.assumptions.record_types,
    )
    name = next((name for name, other in known.items() if other == record), f"Item{len(known)}")
    known[name] = record
    return name


def common_item_type(a: str | None, b: str | None) -> str | None:
    return OPTIONAL_TENSOR if {a, b} == {"Tensor", OPTIONAL_TENSOR} else common_type(a, b)


def common_type(a: str | None, b: str | None) -> str | None:
    """The type that both are, where `?` stands for the element of an empty list."""
    if a is None or b is None:
        return None
    if a == b or b == "?":
        return a
    if a == "?":
        return b
    if a.startswith("List[") and b.startswith("List["):
        element = common_type(a[5:-1], b[5:-1])
        return element and f"List[{element}]"
    return None


def holds_tensors(type_: str) -> bool:
    return "Tensor" in type_ or "Item" in type_


def common_rank(ev: Evaluation, value: Value) -> int | None:
    """The rank of every tensor in `value`, if they have one between them."""
    resolved = (ev.resolve(leaf) for leaf in leaves(records.as_tuples(ev.resolve(value))))
    ranks = {s.rank for s in resolved if type(s) is Symbol and holds_tensors(s.type)}
    return ranks.pop() if len(ranks) == 1 else None


def spell(ev: Evaluation, value: Value, type_: str = "") -> str:
    """An expression for `value`, safe as an operand. `type_` is needed for an empty list."""
    value = python_scalar(ev.plain(value))
    if type(value) is Symbol:
        return value.text
    if record := ev.assumptions.record_types.get(type_):
        fields = records.fields_of(ev.heap.freeze(value)) or {}
        parts = (argument(ev, f, t) for f, t in zip(fields.values(), record.types, strict=True))
        return f"{type_}({', '.join(parts)})"
    if isinstance(value, (list, tuple)):
        return _sequence(ev, value, type_)
    if isinstance(value, float):
        return _float(ev, value)
    if isinstance(value, torch.device):
        home = ev.weights.home
        if home is not None and value.type == home.samples[0].type:
            return home.text
        return f'torch.device("{value}")'
    if isinstance(value, str) and value.isascii() and value.isprintable():
        return quoted(value)
    if isinstance(value, int) and abs(value) < 2**63:
        return f"({value})" if value < 0 else str(value)
    if isinstance(value, complex):
        return f"complex({_float(ev, value.real)}, {_float(ev, value.imag)})"
    if value is None or isinstance(value, (torch.dtype, torch.layout, torch.memory_format)):
        return str(value)
    raise Unsupported(f"TorchScript has no value like this {class_of(value).__name__}")


def argument(ev: Evaluation, value: Value, type_: str = "") -> str:
    """An expression for `value`, to stand between commas."""
    text = spell(ev, value, type_)
    return text[1:-1] if text.startswith("(-") and "," not in text else text


def without_identity(ev: Evaluation, operation: str, operand: Value) -> Value:
    """The executor drops `x * 1` and `x + 0`, though they copy and may change the dtype."""
    is_identity = type(operand) in (int, float) and operand == _IDENTITIES.get(operation)
    return ev.weights.number(operand) if is_identity else operand


def structured(ev: Evaluation, symbol: Symbol) -> Value:
    """A symbol of a tuple type as a tuple of symbols, and an optional one as variants."""

    def part(type_: str, samples: dict[int, Value]) -> Symbol:
        variable = ev.program.variable(type_)
        return ev.symbol(variable, samples, symbol.dependence, rank=symbol.rank)

    if symbol.type in ("None", "NoneType"):
        return None
    if record := ev.assumptions.record_types.get(symbol.type):
        fields = dict(zip(record.keys, unpack(ev, symbol, list(record.types)), strict=True))
        return ev.heap.freeze(ev.heap.new(records.rebuild(record.cls, fields)))
    if symbol.type.startswith("Tuple["):
        return unpack(ev, symbol, type_arguments(symbol.type))
    if symbol.type.startswith("Optional["):
        given = {e: s for e, s in symbol.samples.items() if s is not None}
        value = part(type_arguments(symbol.type)[0], given)
        is_given = {e: e in given for e in symbol.samples}
        present = ev.define(f"{symbol.text} is not None", "bool", is_given)
        with ev.trial() as path:
            ev.emit(symbol.text, value.variable)
            inner = structured(ev, value)
        ev.emit(f"if {symbol.text} is not None:", blocks=(path.block, []))
        return Variants([(present, inner), (negation(ev, present), None)])
    return symbol


def unpack(ev: Evaluation, symbol: Symbol, types: list[str]) -> tuple[Value, ...]:
    parts = []
    for index, type_ in enumerate(types):
        samples = {e: s[index] for e, s in symbol.samples.items() if len(s) == len(types)}
        variable = ev.program.variable(type_)
        parts.append(ev.symbol(variable, samples, symbol.dependence, rank=symbol.rank))
    if parts:
        ev.emit(symbol.text, *(part.variable for part in parts), unpacks=True)
    return tuple(structured(ev, part) for part in parts)


def negation(ev: Evaluation, condition: Value) -> Value:
    if type(condition := ev.resolve(condition)) is not Symbol:
        return not condition
    text = f"not {condition.text}"
    if text not in ev.path.computed:
        negated = ev.define(text, "bool", {e: not s for e, s in condition.samples.items()})
        for truth in (True, False):
            negated.implies[truth] = [(condition, not truth)]
            condition.implies.setdefault(truth, []).append((negated, not truth))
        ev.path.computed[text] = negated
    return ev.path.computed[text]


def as_symbol(ev: Evaluation, value: Value, type_: str) -> Symbol:
    """A new variable that holds `value`, a list or a number that has been static so far."""
    value = ev.plain_throughout(value)
    samples = samples_as(value, type_, ev.path.examples)
    rank = value.rank if is_tensor(value) else common_rank(ev, value)
    return ev.define(argument(ev, value, type_), type_, samples, class_of(value), rank)


def samples_as(value: Value, type_: str, examples: Iterable[int]) -> dict[int, Value]:
    """The samples for a variable of `type_` that is assigned `value`."""
    samples = samples_of(records.as_tuples(python_scalar(value)), examples)
    if type_.startswith("List[") and type(value) is not Symbol:
        return {example: list(items) for example, items in samples.items()}
    return samples


def _sequence(ev: Evaluation, items: Value, type_: str) -> str:
    if type(items) is tuple and not type_.startswith("List["):
        types = type_arguments(type_) if type_ else [""] * len(items)
        texts = [argument(ev, item, t) for item, t in zip(items, types, strict=True)]
        return f"({', '.join(texts)}{',' * (len(texts) == 1)})"
    text = f"[{', '.join(argument(ev, item, type_[5:-1]) for item in items)}]"
    return (
        f"torch.jit.annotate({type_}, {text})"
        if type_ and (not items or "Optional" in type_)
        else text
    )


def _float(ev: Evaluation, value: float) -> str:
    if not math.isfinite(value):
        return f'float("{value}")'
    if 1e9 < abs(value) < 1e20:  # an archive reloads such a literal as an integer
        return ev.weights.number(value).text
    return f"({value!r})" if math.copysign(1, value) < 0 else repr(value)
