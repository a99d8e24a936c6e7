"""Setting the scene for one request, and doing it."""

from __future__ import annotations

import importlib
import io
import linecache
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Sequence

import torch

from . import deferral, guard, precompiled, substitutes
from .programs import Workspace
from .serving import report

if TYPE_CHECKING:
    from .messages import Request

# Slow to import, and known to do no harm in a process that forks.
_WORTH_PRELOADING = (
    "torch._dynamo",
    "torchvision",
    "torchaudio",
    "timm",
    "transformers",
    "einops",
    "pandas",
    "scipy",
    "sklearn",
    "sympy",
)


class _WarmUp(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(x)


def warm_up() -> None:
    """Have torch build its tables here, and not again in every child."""
    # Later runs would be optimised, which is slow and is not what is being judged.
    getattr(torch._C, "_jit_set_num_profiled_runs", int)(10**6)
    archive = io.BytesIO()
    torch.jit.save(torch.jit.script(_WarmUp()), archive)
    archive.seek(0)
    torch.jit.load(archive)(torch.zeros(1))  # type: ignore[no-untyped-call]
    # The first exception out of each library has C++ index it for unwinding, which is slow.
    torch.jit.script(_WarmUp()).state_dict()
    with suppress(RuntimeError):
        torch.jit.CompilationUnit("def f(x):\n  return x.nothing()")
    with suppress(RuntimeError):
        torch.conv2d(torch.zeros(2, 1, 4, 4), torch.zeros(1, 1, 3, 3)).view(7)
    preload(
        [
            "numpy.random",
            "ctypes",
            "torch.utils.mobile_optimizer",
            f"{__package__}.trials",
            f"{__package__}.parts",
        ]
    )
    substitutes.install_lasting()


def preload(names: Sequence[str]) -> None:
    for name in names:
        with suppress(Exception):
            importlib.import_module(name)


def precompile(paths: Sequence[str], request: Request) -> None:
    workspace = Workspace(request["root"], request["texts"])
    for path in paths:
        with suppress(Exception):
            workspace.text(path)
    precompiled.prepare(workspace.loaded)
    for path in workspace.loaded:
        del linecache.cache[path]


def do(request: Request) -> None:
    job = importlib.import_module(f".{request['job']}", __package__)
    workspace = Workspace(request["root"], request["texts"])
    sys.path[:0] = request["path"]
    sys.argv[1:] = []
    # After the finders of built-in modules, which no file can shadow.
    finders = [getattr(each, "__name__", "") for each in sys.meta_path]
    sys.meta_path.insert(finders.index("PathFinder"), workspace)
    guard.install([os.getcwd(), request["output"]])
    substitutes.install(request["folders"])
    deferral.install(workspace.loaded)
    job.run(workspace, request)
    report(precompile=list(workspace.loaded))
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in _WORTH_PRELOADING}
    report(preload=[name for name, file in files.items() if file and not workspace.owns(file)])
