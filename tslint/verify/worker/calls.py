"""Descriptions of calls, from which the same arguments can be made in any process."""

from __future__ import annotations

import dataclasses
import enum
import pickle
import sys
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, Callable, Mapping, Sequence

import torch

_MAX_ITEMS_SHOWN = 6


@dataclass(frozen=True)
class RandomTensor:
    """A random tensor."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    requires_grad: bool = False

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape)}{' with gradients' * self.requires_grad}"

    def make(self, spread: str) -> torch.Tensor:
        if self.dtype == "float32":
            values = torch.rand(self.shape) if spread == "positive" else torch.randn(self.shape)
            if spread == "wide":
                values = values * 100 * (torch.rand(self.shape) > 0.25).float()
            return values.requires_grad_(self.requires_grad)
        if self.dtype == "bool":
            return torch.rand(self.shape) > 0.4
        # Small enough for an index, and when positive, large enough for a length.
        low, high = (1, 2) if spread == "positive" else (0, 3)
        return torch.randint(low, high, self.shape)


@dataclass(frozen=True)
class Constructed:
    """An instance of one of the user's classes, or an attribute of a module such as a dtype."""

    module: str
    name: str
    args: tuple[Any, ...] | None = None

    def __repr__(self) -> str:
        return f"{self.name}{'' if self.args is None else self.args}"

    def make(self, spread: str) -> Any:
        found = getattr(sys.modules[self.module], self.name)
        return found if self.args is None else found(*_made(self.args, spread))


@dataclass(frozen=True)
class Call:
    # "" for the target itself.
    method: str
    # Literals, lists, tuples and dicts with `RandomTensor` and `Constructed` in them.
    values: dict[str, Any]
    # How many of the values are passed by position.
    positional: int = 0
    # Of the numbers in tensors: "positive" (below 1), "signed", or "wide" (hundreds, and zeros).
    spread: str = "positive"
    # "ordinary"; "values" if it only repeats another call with other numbers; or "unusual" if it
    # passes something else where the compiler would take a Tensor.
    purpose: str = "ordinary"
    # An example's (args, kwargs), pickled. The values then only describe them.
    example: bytes | None = None

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}: {value!r}" for name, value in self.values.items())
        text = f"{self.method}({arguments})" if self.method else arguments or "no arguments"
        return f"{text} with other values" if self.purpose == "values" else text

    def function_of(self, target: Any) -> Any:
        return getattr(target, self.method) if self.method else target

    def with_values(self, values: dict[str, Any]) -> Call:
        return dataclasses.replace(self, values={**self.values, **values})

    def arguments(self) -> tuple[list[Any], dict[str, Any]]:
        if self.example:
            args, kwargs = pickle.loads(self.example)
            return list(args), kwargs
        made = list(_made(self.values, self.spread).items())
        return [value for _, value in made[: self.positional]], dict(made[self.positional :])


def example_call(args: Sequence[Any], kwargs: Mapping[str, Any], names: Sequence[str]) -> Call:
    """`names` are those of the parameters that are filled by position."""
    labels = chain(names, (f"*{number}" for number in count()))
    values = {name: summarised(each) for name, each in (*zip(labels, args), *kwargs.items())}
    return Call("", values, example=pickle.dumps((args, kwargs)))


def summarised(value: Any) -> Any:
    """Something short whose `repr` is the same in every process."""
    if isinstance(value, torch.Tensor):
        return RandomTensor(tuple(value.shape), str(value.dtype).rpartition(".")[2])
    if isinstance(value, (list, tuple)) and len(value) <= _MAX_ITEMS_SHOWN:
        return (list if isinstance(value, list) else tuple)(map(summarised, value))
    if isinstance(value, dict) and len(value) <= _MAX_ITEMS_SHOWN:
        return {str(key): summarised(each) for key, each in value.items()}
    if value is None or type(value) in (bool, int, float):
        return value
    if type(value) is str:
        return value if len(value) <= 40 else f"{value[:40]}..."
    if isinstance(value, (torch.dtype, torch.device)):
        return Constructed("torch", str(value))
    return Constructed(type(value).__module__, type(value).__name__)


def _made(value: Any, spread: str) -> Any:
    return _mapped(value, (RandomTensor, Constructed), lambda each: each.make(spread))


def map_tensors(value: Any, change: Callable[[RandomTensor], RandomTensor]) -> Any:
    return _mapped(value, (RandomTensor,), change)


def tensors_in(value: Any) -> list[RandomTensor]:
    found: list[RandomTensor] = []
    _mapped(value, (RandomTensor,), found.append)
    return found


def _mapped(value: Any, kinds: tuple[type, ...], change: Callable[[Any], Any]) -> Any:
    if isinstance(value, kinds):
        return change(value)
    if isinstance(value, Constructed):
        return dataclasses.replace(value, args=_mapped(value.args, kinds, change))
    if isinstance(value, dict):
        return {key: _mapped(each, kinds, change) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(_mapped(each, kinds, change) for each in value)
    return value


def values_of(kind: Any, shape: tuple[int, ...], words: Sequence[str]) -> list[Any]:
    """Values of a type, the likeliest first. None stands for a type that is not given."""
    tensor = RandomTensor(shape)
    tensors = [
        tensor,
        RandomTensor(shape, "int64"),
        RandomTensor(shape, "bool"),
        RandomTensor(shape[:1], "int64"),
    ]
    tensors += [RandomTensor((), "int64"), RandomTensor(shape, requires_grad=True)]
    if kind is None or kind is Any:
        keyed = [dict.fromkeys(words, tensor)] if words else []
        sequences = [
            [tensor] * 2,
            (tensor, tensor),
            [tensor] * 4,
            [tensor] * 3,
            [2, 2],
            list(shape),
        ]
        return [*tensors, 2, 0, 4, 0.5, True, *sequences, *keyed, *words[:2], None]
    simple: dict[Any, list[Any]] = {
        torch.Tensor: tensors,
        int: [2, 1, 4, 0, 3],
        float: [0.75, 2.0],
        bool: [True, False],
        str: [*words, "a"],
        type(None): [None],
        torch.dtype: [Constructed("torch", "float64")],
        torch.device: [Constructed("torch", "device", ("cpu",))],
        torch.Size: [Constructed("torch", "Size", (shape,))],
    }
    if kind in simple:
        return simple[kind]
    origin = getattr(kind, "__origin__", None)
    given = (each for each in getattr(kind, "__args__", ()) if each is not Ellipsis)
    parts = [values_of(each, shape, words) for each in given]
    name = str(getattr(origin or kind, "__name__", ""))
    if name in ("list", "Sequence", "Iterable") or Ellipsis in getattr(kind, "__args__", ()):
        items = (parts or [tensors])[0][:3]
        lists = [[item] * length for item in items for length in (2, 4, 3, 1)]
        return [*lists, list(shape)] if items == simple[int][:3] else lists
    if name == "tuple":
        return [tuple(each) for each in _abreast(parts or [tensors, tensors])]
    if name in ("dict", "Mapping"):
        keys, items = parts or [simple[str], tensors]
        return [dict.fromkeys(keys, item) for item in items[:3]]
    if parts:
        # A union: one of each member comes before a second of any.
        return [each[rank] for rank in range(4) for each in parts if rank < len(each)]
    return _instances(kind, shape, words) if isinstance(kind, type) else tensors


def _instances(kind: type, shape: tuple[int, ...], words: Sequence[str]) -> list[Any]:
    if issubclass(kind, torch.Tensor):
        return values_of(torch.Tensor, shape, words)
    if issubclass(kind, enum.Enum):
        return [Constructed(kind.__module__, kind.__name__, (member.value,)) for member in kind]
    init = vars(kind).get("__init__")
    names = getattr(kind, "_fields", None)
    if names is None and hasattr(init, "__code__"):
        names = init.__code__.co_varnames[1 : init.__code__.co_argcount]  # type: ignore[union-attr]
    hints = getattr(init or kind, "__annotations__", {})
    fields = [hints.get(name) if hints.get(name) is not kind else None for name in names or ()]
    parts = [values_of(each, shape, words) for each in fields]
    return [Constructed(kind.__module__, kind.__name__, tuple(each)) for each in _abreast(parts)]


def _abreast(parts: list[list[Any]]) -> list[list[Any]]:
    return [[each[min(rank, len(each) - 1)] for each in parts if each] for rank in range(3)]
