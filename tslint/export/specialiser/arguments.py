"""The parameters of a method of the archive, from the example calls."""

from __future__ import annotations

import copy
import dataclasses
import enum
import functools
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from . import arrays, scalars
from .branches import branch
from .errors import Unsupported
from .evaluation import Evaluation, quoted
from .printing import RESERVED, is_plain_name
from .program import type_arguments
from .spelling import python_scalar
from .values import (
    ABSENT,
    SCALAR_TYPES,
    Dependence,
    Symbol,
    Value,
    Variants,
    is_numpy,
    leaves,
    remake,
)

Call = tuple[Sequence[object], Mapping[str, object]]
Examples = dict[int, Any]
"""The value of one argument, or of a part of it, in each example call that has it."""


_MOST_UNSEEN = 4
_OPTIONAL = re.compile(r"(?:Optional\[)?(?:<class ')?(Tensor|int|float|bool)(?:'>|\]| \| None)?")


@dataclass
class Arguments:
    declarations: list[str] = field(default_factory=list)
    args: list[Value] = field(default_factory=list)
    kwargs: dict[str, Value] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    """The parameters that the archive does not have, each with its default."""


def parameters(ev: Evaluation, method: Callable[..., Any], calls: Sequence[Call]) -> Arguments:
    """The examples' positional arguments come first, then their keywords as they first appear."""
    formals = inspect.signature(method).parameters
    positional = _positional_names(formals, max(len(args) for args, _ in calls))
    given = [dict(zip(positional, args, strict=False)) | dict(kwargs) for args, kwargs in calls]
    unseen = unseen_parameters(method, calls) if ev.assumptions.keeps_unseen_parameters else {}
    names = list(dict.fromkeys([*positional, *(name for call in given for name in call), *unseen]))
    defaults = {name: p.default for name, p in formals.items() if p.default is not p.empty}
    result = Arguments(left_out=[f"`{n}` is {v!r}" for n, v in defaults.items() if n not in names])
    for position, name in enumerate(names):
        default = defaults.get(name)
        examples = {example: call.get(name, default) for example, call in enumerate(given)}
        annotation = formals[name].annotation if name in formals else None
        is_float = annotation in (float, "float") or type(default) is float
        type_ = unseen.get(name) or _type(examples, name, is_float)
        if name in defaults and default is None and not type_.startswith("Optional["):
            type_ = f"Optional[{type_}]"
        spelled = name if is_plain_name(name) and name not in RESERVED else f"argument_{position}"
        suffix = _default(default, type_) if name in defaults else ""
        if not suffix:
            result.declarations = [d.partition(" = ")[0] for d in result.declarations]
        result.declarations.append(f"{spelled}: {type_}{suffix}")
        symbol = ev.symbol(ev.program.variable(type_, path=spelled), {}, Dependence.SIZES)
        value = _Reader(ev, name in unseen).read(symbol, examples, name)
        if name in positional:
            result.args.append(value)
        else:
            result.kwargs[name] = value
    return result


def unseen_parameters(method: Callable[..., Any], calls: Sequence[Call]) -> dict[str, str]:
    """The type of each optional parameter that no example passes, as far as it can be told.

    A long list of them is mostly switches for other uses of the model, and is left out.
    """
    formals = inspect.signature(method).parameters
    passed = {*_positional_names(formals, max(len(args) for args, _ in calls))}
    passed |= {name for _, kwargs in calls for name in kwargs}
    others = [p for p in formals.values() if p.name not in passed and p.default is not p.empty]
    types = {}
    for parameter in others if len(others) <= _MOST_UNSEEN else ():
        annotation = "Tensor" if parameter.annotation is parameter.empty else parameter.annotation
        optional = _OPTIONAL.fullmatch(re.sub(r"(typing|torch)\.", "", str(annotation)))
        if type(parameter.default) in (bool, int, float):
            is_float = annotation in (float, "float")
            types[parameter.name] = "float" if is_float else type(parameter.default).__name__
        elif parameter.default is None and optional:
            types[parameter.name] = f"Optional[{optional[1]}]"
        else:
            break
    return types


def _positional_names(formals: Mapping[str, inspect.Parameter], count: int) -> list[str]:
    names = [p.name for p in formals.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    star = next((p.name for p in formals.values() if p.kind is p.VAR_POSITIONAL), "args")
    return [*names, *(f"{star}_{index}" for index in range(count))][:count]


def _default(value: Any, type_: str) -> str:
    """Empty if the signature cannot hold `value`."""
    inner = type_.removeprefix("Optional[").removesuffix("]")
    value = float(value) if inner == "float" and type(value) is int else value
    if value is not None and type(value).__name__ != inner:
        return ""
    is_literal = abs(value) <= 1e9 if type(value) is float else repr(value).isascii()
    return f" = {value!r}" if is_literal and not isinstance(value, torch.Tensor) else ""


def _fields(value: Any) -> dict[Any, Any] | None:
    """The parts of a value that the archive takes as a tuple."""
    if isinstance(value, tuple) and not isinstance(value, torch.Size):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, Mapping):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    is_other = isinstance(value, (torch.Tensor, Mapping, list, enum.Enum)) or callable(value)
    return None if is_other else getattr(value, "__dict__", None)


def _type(examples: Examples, name: str, prefers_float: bool = False) -> str:
    given = {
        key: python_scalar(v.value if isinstance(v, enum.Enum) else v)
        for key, v in examples.items()
        if v is not None
    }
    if len(given) < len(examples):
        return f"Optional[{_type(given, name, prefers_float)}]"
    values = list(given.values())
    if all(isinstance(v, torch.Tensor) or is_numpy(v, "ndarray") for v in values):
        return "Tensor"
    classes = {type(value) for value in values}
    if classes == {int, float} or (classes == {int} and prefers_float):
        return "float"
    if len(classes) == 1 and classes <= SCALAR_TYPES.keys():
        return SCALAR_TYPES[classes.pop()]
    if all(isinstance(value, Mapping) for value in values):
        keys = _type(dict(enumerate(key for value in values for key in value)) or {0: ""}, name)
        kinds = dict.fromkeys(_type(_entry(given, key), name) for value in values for key in value)
        return f"Dict[{keys}, {next(iter(kinds), 'Tensor') if len(kinds) < 2 else 'Any'}]"
    layouts = [_fields(value) for value in values]
    if all(layout and list(layout) == list(layouts[0] or ()) for layout in layouts):
        parts = [_type(_field(given, key), name) for key in layouts[0] or ()]
        return f"Tuple[{', '.join(parts)}]"
    if all(isinstance(value, (list, tuple)) for value in values):
        try:
            return (
                f"List[{_type(dict(enumerate(item for value in values for item in value)), name)}]"
            )
        except Unsupported:
            if len({len(value) for value in values}) > 1:
                raise
            return _type({example: tuple(value) for example, value in given.items()}, name)
    kinds = dict.fromkeys(cls.__name__ for cls in classes)
    raise Unsupported(
        f"TorchScript has no type for the argument `{name}`, a {' or a '.join(kinds)}",
        "wrap the model in a module that takes tensors, numbers, strings, lists and dicts",
    )


def _field(examples: Examples, key: Any) -> Examples:
    return {e: (_fields(v) or dict(enumerate(v)))[key] for e, v in examples.items()}


def _entry(examples: Examples, key: Any) -> Examples:
    return {example: value[key] for example, value in examples.items() if key in value}


def _as_sample(value: Any, type_: str) -> Any:
    if is_numpy(value, "ndarray"):
        return torch.tensor(value)
    if isinstance(value, torch.Tensor):
        return value.detach().clone().requires_grad_(value.requires_grad)
    if isinstance(value, (list, tuple)):
        items = [_as_sample(item, type_) for item in value]
        return items if isinstance(value, list) or type_.startswith("List[") else tuple(items)
    value = python_scalar(value.value if isinstance(value, enum.Enum) else value)
    return float(value) if type_ == "float" else value


class _Reader:
    """Turns a parameter into what the eager method expects."""

    def __init__(self, ev: Evaluation, is_unseen: bool) -> None:
        self._ev = ev
        self._is_unseen = is_unseen

    def read(self, symbol: Symbol, examples: Examples, name: str) -> Value:
        ev = self._ev
        type_ = symbol.type
        symbol.samples = {e: _as_sample(value, type_) for e, value in examples.items()}
        first: Any = next(iter(examples.values()), None)
        if type_.startswith("Optional["):
            return self._optional(symbol, examples, name)
        if type_.startswith("Dict["):
            return self._mapping(symbol, examples, name)
        if type_.startswith("Tuple["):
            keys = list(_fields(first) or range(len(first)))
            parts = [
                self._part(f"{symbol.text}[{index}]", part, _field(examples, key), f"{name}_{key}")
                for index, (key, part) in enumerate(zip(keys, type_arguments(type_), strict=True))
            ]
            if isinstance(first, (tuple, list)):
                return ev.heap.new(remake(first, parts))
            instance = ev.heap.new(copy.copy(first))
            instance.__dict__.update(zip(keys, parts, strict=True))
            return instance
        if isinstance(first, enum.Enum):
            return Variants(
                [(scalars.equal(ev, symbol, m.value), m) for m in self._members(symbol, first)]
            )
        if type_.startswith("List["):
            symbol.cls = type(first)
        if "Tensor" in type_:
            self._tensors(symbol, name)
        return arrays.as_array(ev, symbol) if is_numpy(first, "ndarray") else symbol

    def _members(self, symbol: Symbol, member: enum.Enum) -> list[enum.Enum]:
        members = list(type(member))
        values = [m.value for m in members]
        self._ev.guard(
            f"{symbol.text} in {values!r}", f"the argument is one of {values}", listed=False
        )
        return members

    def _part(self, text: str, type_: str, examples: Examples, name: str) -> Value:
        part = self._ev.define(text, type_, {})
        part.variable.hint, part.dependence = name, Dependence.SIZES
        return self.read(part, examples, name)

    def _checked_part(self, text: str, type_: str, examples: Examples, name: str) -> Value:
        """A part that TorchScript has as `Any`. The guard gives it its type."""
        anything = self._ev.define(text, "Any", {})
        anything.variable.hint = name
        self._ev.guard(
            f"torch.jit.isinstance({anything.text}, {type_})",
            f"`{name}` is a {type_}",
            listed=False,
        )
        return self._part(anything.text, type_, examples, name)

    def _optional(self, symbol: Symbol, examples: Examples, name: str) -> Value:
        ev = self._ev
        given = {example: value for example, value in examples.items() if value is not None}
        if not given and not self._is_unseen:
            ev.guard(f"{symbol.text} is None", f"`{name}` is None")
            return None
        is_given = ev.define(
            f"{symbol.text} is not None", "bool", {e: e in given for e in examples}
        )
        text = f"torch.jit._unwrap_optional({symbol.text})"
        inner = type_arguments(symbol.type)[0]
        return branch(ev, is_given, lambda: self._part(text, inner, given, name), lambda: None)

    def _mapping(self, symbol: Symbol, examples: Examples, name: str) -> Value:
        ev = self._ev
        keys = list(dict.fromkeys(key for value in examples.values() for key in value))
        first = next(iter(examples.values()))
        result = ev.heap.new(copy.copy(first) if isinstance(first, dict) else {})
        counts = []
        for key in keys:
            given = _entry(examples, key)
            spelled = quoted(key) if isinstance(key, str) else repr(key)
            text, type_ = f"{symbol.text}[{spelled}]", _type(given, name)
            part = self._checked_part if symbol.type.endswith(" Any]") else self._part
            read = functools.partial(part, text, type_, given, str(key))
            has = ev.define(
                f"{spelled} in {symbol.text}", "bool", {e: e in given for e in examples}
            )
            if len(given) == len(examples):
                ev.guard(has.text, f"`{name}` has the key {key!r}", listed=False)
                ev.assume(has, True)
            counts.append("1" if len(given) == len(examples) else f"int({has.text})")
            result[key] = branch(ev, has, read, lambda: ABSENT)
        ev.guard(
            f"len({symbol.text}) == {' + '.join(counts) or 0}", f"`{name}` has no keys but {keys}"
        )
        expected = f"[key for key in {keys!r} if key in {symbol.text}]"
        ev.guard(
            f"list({symbol.text}.keys()) == {expected}",
            f"the keys of `{name}` are in that order",
            needed_for=id(result),
        )
        return result

    def _tensors(self, symbol: Symbol, name: str) -> None:
        ev = self._ev
        symbol.dependence = Dependence.DATA
        values = [v for v in leaves(list(symbol.samples.values())) if isinstance(v, torch.Tensor)]
        if ev.weights.home is None and values and symbol.type == "Tensor" and symbol.variable.path:
            ev.weights.settle_on(symbol.variable.path, values[0])
        ranks = {value.dim() for value in values}
        if not ev.path.reached or len(ranks) != 1 or symbol.type not in ("Tensor", "List[Tensor]"):
            return
        if symbol.type == "Tensor" or ev.assumptions.lists_keep_rank:
            symbol.rank = rank = ranks.pop()
            dimensions = f"{rank} dimension{'s' * (rank != 1)}"
            if symbol.type == "Tensor":
                ev.guard(
                    f"{symbol.text}.dim() == {rank}",
                    f"`{name}` has {dimensions}",
                    needed_for="ranks",
                )
            else:
                each = f"all([item.dim() == {rank} for item in {symbol.text}])"
                ev.guard(each, f"each tensor in `{name}` has {dimensions}", needed_for="ranks")
