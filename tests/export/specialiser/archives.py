"""Exports a model, loads the archive again, and compares it with eager mode."""

import copy
import dataclasses
import io

import numpy as np
import torch

from tslint.export.specialiser import specialise

SHAPES = [(3, 4), (1, 4), (6, 4), (2, 4), (3, 4)]


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args, **kwargs):
        return self.function(*args, **kwargs)


def rows():
    """Calls with one matrix: of other heights and of either sign."""
    generator = torch.Generator().manual_seed(0)
    matrices = [torch.rand(shape, generator=generator) for shape in SHAPES]
    return [(matrix * sign,) for matrix in matrices for sign in (1, -3)]


def export(model, *examples, method="forward"):
    model = model if isinstance(model, torch.nn.Module) else Function(model).eval()
    result = specialise(model, [(args, {}) for args in examples], method)
    torch.jit.save(result.module, buffer := io.BytesIO())
    return torch.jit.load(io.BytesIO(buffer.getvalue())), result


def flat(value):
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in flat(item)]
    if isinstance(value, np.ndarray | np.generic):
        return [torch.tensor(value) if isinstance(value, np.ndarray) else value.item()]
    return [] if value is None else [value.detach().clone() if torch.is_tensor(value) else value]


def assert_agrees(model, calls=None, examples=1):
    """The first calls are the examples. All are made in a row, so state counts."""
    calls = calls or rows()
    archive, result = export(model, *calls[:examples])
    for args in calls:
        torch.manual_seed(1)
        expected = flat(model(*copy.deepcopy(args)))
        torch.manual_seed(1)
        actual = flat(archive(*copy.deepcopy(args)))
        assert list(map(type, actual)) == list(map(type, expected))
        for got, wanted in zip(actual, expected, strict=True):
            if isinstance(wanted, str):
                assert got == wanted
            else:
                torch.testing.assert_close(got, wanted, rtol=1e-5, atol=1e-6)
    return result


def cases(table):
    """A decorator that adds a function to `table`."""
    return lambda function: table.append(function) or function
