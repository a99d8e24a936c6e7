"""Writes saved models of each kind into a folder."""

import os
from pathlib import Path
from typing import NamedTuple

import torch


class Result(NamedTuple):
    scores: torch.Tensor
    count: int


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(64, 64)
        self.place = torch.device("cuda:1")

    def forward(self, x, scale: float = 0.5):
        assert x.dim() > 0, "torch.quoted(x)"
        return Result(torch.nn.functional.silu(self.layer(x)) * scale, len(x))

    @torch.jit.export
    def width(self) -> int:
        return 64


class Custom(torch.nn.Module):
    def forward(self, x, is_wanted: bool = False):
        return torch.ops.mine.twice(x) if is_wanted else x


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def write(name):
    folder = Path(name)
    torch.jit.script(Net()).save(folder / "net.pt")
    torch.library.define("mine::twice", "(Tensor x) -> Tensor")
    torch.jit.script(Custom()).save(folder / "custom.pt")
    trap = Trap(str(folder / "unpickled"))
    torch.save(trap, folder / "pickle.pt")
    torch.save(trap, folder / "legacy.pt", _use_new_zipfile_serialization=False)
    torch.export.save(
        torch.export.export(torch.nn.ReLU(), (torch.ones(2),)), folder / "program.pt2"
    )
