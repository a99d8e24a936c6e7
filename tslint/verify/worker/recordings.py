"""Eager calls with their results, kept so that another process can hold an archive to them."""

from __future__ import annotations

import pickle
import random
import sys
import time
from typing import IO, Any, Callable, Iterable, NamedTuple, Sequence

import torch

from .comparison import difference, snapshot
from .instances import seed
from .nesting import Leaf, copied, held_in, leaves, portable
from .variations import Inputs


class Recorded(NamedTuple):
    method: str
    # As an archive takes them.
    inputs: Inputs
    # Every generator was seeded with this just before.
    seed: int
    result: list[Leaf]
    # The tensors among the inputs, as the call has left them.
    arguments: list[Leaf]
    is_example: bool
    # The generators that it used, of "torch" and "python". NumPy's counts as Python's.
    draws: tuple[str, ...]
    seconds: float
    # Whether the model was put back into its first state just before.
    restarts: bool = False

    def __str__(self) -> str:
        return f"{self.method}({self.inputs})"


def method_of(target: Any, name: str) -> Callable[..., Any]:
    """`forward` stands for calling the target, so that a module's hooks run."""
    method: Callable[..., Any] = target if name == "forward" else getattr(target, name)
    return method


def record(target: Any, method: str, inputs: Inputs, number: int, is_example: bool) -> Recorded:
    """Make one eager call, on a copy of the inputs. Raises what the call raises."""
    args, kwargs = own = copied(inputs)
    seed(number)
    before, started = _generators(), time.process_time()
    result = method_of(target, method)(*args, **kwargs)
    seconds = time.process_time() - started
    draws = tuple(name for name, state in _generators().items() if state != before[name])
    # A copy, since saving a slice would save all of the tensor that it was cut from.
    plain = Inputs(*portable(copied(inputs)))
    return Recorded(
        method, plain, number, leaves(result), _tensors(own), is_example, draws, seconds
    )


def patience(seconds: float) -> float:
    """How long to wait for a call that is like one which took `seconds`."""
    return 2 + 30 * seconds


def save(calls: Iterable[Recorded], file: str | IO[bytes]) -> None:
    """In plain containers and torch's oldest format, so that any release reads it."""
    plain = [
        (method, tuple(inputs), number, list(map(tuple, result)), list(map(tuple, left)), *rest)
        for method, inputs, number, result, left, *rest in calls
    ]
    torch.save(plain, file, _use_new_zipfile_serialization=False)


def load(file: str) -> list[Recorded]:
    return [
        Recorded(method, Inputs(*inputs), number, _as_leaves(result), _as_leaves(left), *rest)
        for method, inputs, number, result, left, *rest in torch.load(file)
    ]


def replay(archive: Any, call: Recorded) -> str | None:
    """How the archive's answer differs from the recorded one. Raises what the call raises."""
    args, kwargs = own = copied(call.inputs)
    seed(call.seed)
    found = disagreement(call.result, leaves(method_of(archive, call.method)(*args, **kwargs)))
    if found:
        return found
    found = disagreement(call.arguments, _tensors(own))
    return found and f"in the arguments that it leaves, {found}"


def disagreement(expected: Sequence[Leaf], actual: Sequence[Leaf]) -> str | None:
    """None if they agree. Containers do not count, since an archive has fewer kinds of them."""
    remaining = list(actual)
    for leaf in expected:
        at = f" at {leaf.path}" if leaf.path else ""
        found = _leaf_difference(leaf, remaining[0]) if remaining else "no value"
        if not found:
            del remaining[0]
        elif not leaf.is_optional:
            return found + at
    return f"{len(actual)} values for {len(actual) - len(remaining)}" if remaining else None


def tolerance(dtype: torch.dtype) -> float:
    """The relative error that another order of the same operations explains."""
    return max(1e-4, 8 * torch.finfo(dtype).eps) if dtype.is_floating_point else 0.0


def _leaf_difference(old: Leaf, new: Leaf) -> str | None:
    key = new.path[new.path.rfind("[") :]
    if key.endswith("']") and not old.path.endswith((key, f".{key[2:-2]}")):
        return f"the key {key[1:-1]}"
    if isinstance(old.value, torch.dtype) and type(new.value) is int:
        # TorchScript has no other type for a dtype.
        return None if old.is_optional else f"{new.value} for {old.value}"
    found = difference(snapshot(old.value), snapshot(new.value))
    is_about_values = found and found.startswith("values differ")
    return None if is_about_values and _is_rounding(old.value, new.value) else found


def _is_rounding(old: torch.Tensor, new: torch.Tensor) -> bool:
    """An element near zero carries the error of the larger numbers that it was made from."""
    if not old.is_floating_point() or old.layout != torch.strided:
        return False
    relative, old, new = tolerance(old.dtype), old.double(), new.double()
    sizes = old[torch.isfinite(old) & (old != 0)].abs()
    typical = float(sizes.median()) if sizes.numel() else 0.0
    return torch.allclose(old, new, relative, relative * typical, equal_nan=True)


def _tensors(inputs: Inputs) -> list[Leaf]:
    return leaves([each for each in held_in(portable(inputs)) if isinstance(each, torch.Tensor)])


def _as_leaves(plain: Iterable[Sequence[Any]]) -> list[Leaf]:
    return [Leaf(*each) for each in plain]


def _generators() -> dict[str, object]:
    numpy = sys.modules.get("numpy")
    python = random.getstate(), numpy and pickle.dumps(numpy.random.get_state())
    return {"torch": torch.get_rng_state().tolist(), "python": python}
