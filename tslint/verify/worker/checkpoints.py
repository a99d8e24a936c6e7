"""A checkpoint with random weights: fresh ones are often zero, and so hide differences."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any, NamedTuple

import torch

from .instances import seed


class _Random(NamedTuple):
    shape: tuple[int, ...]
    dtype: str


class RandomWeights(NamedTuple):
    """What a checkpoint is made from. It is small even for a large model."""

    entries: dict[str, Any]
    metadata: Any

    def checkpoint(self) -> dict[str, Any]:
        seed(1)
        state: Any = OrderedDict(
            (key, _drawn(each) if isinstance(each, _Random) else each)
            for key, each in self.entries.items()
        )
        state._metadata = self.metadata
        return state  # type: ignore[no-any-return]


def randomise(target: Any) -> RandomWeights | None:
    """Give a module random weights. None for one that cannot take its own checkpoint."""
    if not isinstance(target, torch.nn.Module):
        return None
    try:
        weights = _weights_of(target)
        target.load_state_dict(weights.checkpoint())
    except Exception:
        # Lazy layers, for one, have no weights before their first call.
        return None
    return weights


def _weights_of(module: torch.nn.Module) -> RandomWeights:
    state = module.state_dict(keep_vars=True)
    entries = {}
    for key, value in state.items():
        if isinstance(value, torch.Tensor) and (value.requires_grad or _is_uninitialised(value)):
            value = _Random(tuple(value.shape), str(value.dtype).rpartition(".")[2])
        entries[key] = value.detach().clone() if isinstance(value, torch.Tensor) else value
    return RandomWeights(entries, getattr(state, "_metadata", None))


def key_changes(old: Any, new: Any) -> str | None:
    """How the keys of two `state_dict`s differ."""
    changes = {
        "lacks": [key for key in old if key not in new],
        "adds": [key for key in new if key not in old],
    }
    parts = (
        f"{verb} {', '.join(keys[:4])}{f' and {len(keys) - 4} more' if len(keys) > 4 else ''}"
        for verb, keys in changes.items()
        if keys
    )
    return " and ".join(parts) or None


def _is_uninitialised(value: torch.Tensor) -> bool:
    if not value.is_floating_point() or value.layout != torch.strided:
        return False
    # Minus infinity is what a mask holds.
    return not ((value.double().abs() < 1e20) | (value.double() == -float("inf"))).all()


def _drawn(entry: _Random) -> torch.Tensor:
    values = torch.empty(entry.shape)
    if len(entry.shape) < 2:
        # Scales, variances and exponents are vectors, and have to be positive.
        values.uniform_(0.1, 0.9)
    else:
        bound = (3 / max(torch.Size(entry.shape[1:]).numel(), 1)) ** 0.5
        values.uniform_(-bound, bound)
    return values.to(getattr(torch, entry.dtype))
