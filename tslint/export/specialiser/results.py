"""The result of a method, as a value that TorchScript can type.

A dataclass, an object or a dict of mixed values becomes a named tuple with the same leaves.
"""

from __future__ import annotations

import dataclasses
import enum
from dataclasses import dataclass

import torch

from . import constructors, fixing, heap, texts
from .branches import examples_where, settle
from .errors import Unsupported
from .evaluation import Evaluation
from .printing import is_plain_name
from .program import Variable
from .records import field_names
from .spelling import argument, holds_tensors, python_scalar, type_of
from .values import (
    ABSENT,
    Residual,
    Symbol,
    Text,
    Unknown,
    Value,
    Variants,
    class_of,
    is_numpy,
    leaves,
)


@dataclass(frozen=True)
class Layout:
    """The form of a result: "value", "Optional", "List", "Tuple", "Dict", or a record's name."""

    kind: str
    parts: tuple[tuple[Value, Layout], ...] = ()
    type: str = ""


_NONE = Layout("value", type="None")


def write_return(ev: Evaluation, value: Value) -> str:
    """Ends the method, and gives the type of its result."""
    layout = _layout(ev, value)
    type_ = _type(ev, layout)
    ev.emit(f"return {_spell(ev, value, layout)}", effect=True)
    return type_


def _layout(ev: Evaluation, value: Value) -> Layout:
    value = python_scalar(ev.resolve(value))
    if type(value) is Variants:
        return _common_layout(ev, value)
    if type(value) is Unknown:
        value.escape()
    if value is None or value is ABSENT:
        return _NONE
    if isinstance(value, enum.Enum):
        return _layout(ev, value.value)
    if type(value) is Text:
        return Layout("value", type="str")
    if is_numpy(value, "ndarray"):
        return Layout("value", type="Tensor")
    if (fields := _fields(ev, value)) is None:
        if (type_ := type_of(ev, value)) is None or type_ in ("torch.dtype", "torch.layout"):
            raise Unsupported(
                f"the result holds a {class_of(value).__name__}, which an archive cannot return",
                "return tensors, numbers and strings, in any containers",
            )
        return Layout("value", type=type_)
    parts = tuple((key, _layout(ev, part)) for key, part in fields.items())
    is_uniform = (
        len({_type(ev, part) for _, part in parts}) < 2 and _NONE not in dict(parts).values()
    )
    if (
        isinstance(value, (list, tuple))
        and not hasattr(value, "_fields")
        and not hasattr(value, "n_fields")
    ):
        is_list = is_uniform and (isinstance(value, list) or class_of(value) is torch.Size)
        return Layout("List" if is_list else "Tuple", parts)
    is_dict = isinstance(value, dict) and not dataclasses.is_dataclass(value)
    if is_dict and is_uniform and {type(key) for key in fields} in ({str}, {int}, set()):
        return Layout("Dict", parts)
    return Layout("Result" if is_dict else type(value).__name__, parts)


def _fields(ev: Evaluation, value: Value) -> dict[Value, Value] | None:
    if isinstance(value, Residual) or callable(value):
        return None
    if isinstance(value, (list, tuple)):
        names = getattr(value, "_fields", None) or getattr(
            value, "__match_args__", range(len(value))
        )
        return dict(zip(names, value, strict=True))
    if isinstance(value, dict):
        return heap.read(value)
    if not hasattr(value, "__dict__"):
        return None
    if dataclasses.is_dataclass(value):
        return dict(vars(value))
    return {name: part for name, part in vars(value).items() if _holds_tensors(ev, part, set())}


def _holds_tensors(ev: Evaluation, value: Value, seen: set[int]) -> bool:
    for leaf in leaves(value):
        if type(leaf := ev.resolve(leaf)) is Variants:
            parts = [alternative for _, alternative in leaf.alternatives]
        elif type(leaf) is Symbol:
            parts = []
            if holds_tensors(leaf.type):
                return True
        elif id(leaf) in seen or callable(leaf):
            continue
        else:
            parts = list(getattr(leaf, "__dict__", {}).values())
        if _holds_tensors(ev, parts, seen | {id(leaf)}):
            return True
    return False


def _common_layout(ev: Evaluation, variants: Variants) -> Layout:
    """Covers what the examples return, and whichever other variants it can."""
    returned = [v for condition, v in variants.alternatives if examples_where(ev, condition)]
    others = [v for condition, v in variants.alternatives if not examples_where(ev, condition)]
    layout: Layout | None = None
    for index, value in enumerate([*returned, *others]):
        try:
            other = _layout(ev, value)
        except Unsupported:
            if index < max(len(returned), 1):
                raise
            continue
        merged = other if layout is None else _merge(ev, layout, other)
        if merged is None and index < len(returned):
            assert layout is not None
            merged = Layout("Union", tuple(enumerate([*_options(layout), other])))
        layout = merged or layout
    assert layout is not None
    return layout


def _options(layout: Layout) -> list[Layout]:
    return [part for _, part in layout.parts] if layout.kind == "Union" else [layout]


def _merge(ev: Evaluation, a: Layout, b: Layout) -> Layout | None:
    if a == b or (a.kind == "Union" and any(_merge(ev, part, b) == part for part in _options(a))):
        return a
    if _NONE in (a, b) or "Optional" in (a.kind, b.kind):
        inner = [x.parts[0][1] if x.kind == "Optional" else x for x in (a, b) if x != _NONE]
        merged = _merge(ev, inner[0], inner[-1])
        return merged and Layout("Optional", ((0, merged),))
    if a.kind == b.kind != "value" and list(dict(a.parts)) == list(dict(b.parts)):
        parts = [(key, _merge(ev, x, y)) for (key, x), (_, y) in zip(a.parts, b.parts, strict=True)]
        return None if any(part is None for _, part in parts) else Layout(a.kind, tuple(parts))  # type: ignore[arg-type]
    return a if _type(ev, a) == _type(ev, b) else None


def _type(ev: Evaluation, layout: Layout) -> str:
    types = [_type(ev, part) for _, part in layout.parts]
    match layout.kind:
        case "value":
            return layout.type
        case "List":
            return f"List[{types[0] if types else 'Tensor'}]"
        case "Dict":
            key = type(layout.parts[0][0]).__name__ if types else "str"
            return f"Dict[{key}, {types[0] if types else 'Tensor'}]"
        case "Optional" | "Tuple" | "Union":
            return f"{layout.kind}[{', '.join(types) or '()'}]"
    fields = list(zip(field_names(tuple(dict(layout.parts))), types, strict=True))
    records = ev.program.records
    stem = layout.kind.strip("_") if is_plain_name(layout.kind) else "Result"
    names = (stem + (str(n) if n > 1 else "") for n in range(1, len(records) + 2))
    return (
        next(name for name in names if records.setdefault(name, fields) == fields)
        if fields
        else "Tuple[()]"
    )


def _spell(ev: Evaluation, value: Value, layout: Layout) -> str:
    value = python_scalar(ev.resolve(value))
    type_ = _type(ev, layout)
    if type(value) is Variants:
        return str(_assign_variants(ev, value, layout))
    if layout.kind in ("Optional", "Union"):
        own = _layout(ev, value)
        options = [part for _, part in layout.parts if _merge(ev, part, own) == part]
        return f"torch.jit.annotate({type_}, {_spell(ev, value, options[0]) if options else None})"
    if isinstance(value, enum.Enum):
        return _spell(ev, value.value, layout)
    if (fields := _fields(ev, value)) is None:
        if is_numpy(value, "ndarray") and type(value) is not Symbol:
            value = constructors.tensor(ev, value)
        value = texts.as_exact(ev, value)
        value = fixing.static(ev, value, "a string") if type(value) is Text else value
        return "None" if value is ABSENT else argument(ev, value)
    if list(fields) != list(dict(layout.parts)) or layout.kind == "value":
        layout = _layout(ev, value)
    parts = [_spell(ev, fields[key], part) for key, part in layout.parts]
    match layout.kind:
        case "List":
            return f"torch.jit.annotate({type_}, [{', '.join(parts)}])"
        case "Dict":
            entries = (
                f"{argument(ev, key)}: {text}" for key, text in zip(fields, parts, strict=True)
            )
            return f"torch.jit.annotate({type_}, {{{', '.join(entries)}}})"
    listed = ", ".join(parts)
    return (
        f"({listed}{',' * (len(parts) == 1)})"
        if type_.startswith("Tuple[")
        else f"{type_}({listed})"
    )


def _assign_variants(ev: Evaluation, variants: Variants, layout: Layout) -> Variable:
    result = ev.program.variable(_type(ev, layout), "result")

    def assign() -> None:
        value = ev.choose(variants)
        if _merge(ev, layout, _layout(ev, value)) != layout:
            raise Unsupported(
                "the result has another type here than in the examples",
                "add an example that comes this way",
            )
        ev.emit(_spell(ev, value, layout), result)

    settle(ev, assign)
    return result
