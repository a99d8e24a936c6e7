"""Reaching the compiler in a release that still has it, but has dropped its public names."""

from __future__ import annotations

import importlib
from contextlib import suppress

import torch

_HOMES = {
    "_script": "script script_method interface Attribute CompilationUnit RecursiveScriptModule",
    "_serialization": "save load",
    "_trace": "trace trace_module",
    "_async": "fork wait",
    "_freeze": "freeze optimize_for_inference",
}


def restore_public_names() -> str | None:
    """Put them back in `torch.jit`. Gives the reason if that leaves no way to script."""
    public = vars(torch.jit)
    for home, names in _HOMES.items():
        for name in set(names.split()) - public.keys():
            with suppress(ImportError, AttributeError):
                public[name] = getattr(importlib.import_module(f"torch.jit.{home}"), name)
    missing = [name for name in ("script", "save", "load") if name not in public]
    return f"torch {torch.__version__} has no `torch.jit.{missing[0]}`" if missing else None
