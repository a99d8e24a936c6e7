"""Putting a fix together."""

from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer.script.units import Compiled
from tslint.intents import Intent, ref

SCRIPTING = f"{ref('torch.jit.is_scripting')}()"
# An int and the equal float give results of different dtypes with an integer tensor.
TAKES_A_FLOAT = "its uses take a float as they did the int"


def fix(message: str, *intents: Intent, assuming: str | None = None) -> Fix:
    """A fix that is safe unless it needs an assumption."""
    return Fix(message, intents, assuming)


def also_assuming(change: Fix, assumption: str | None) -> Fix:
    return replace(change, assumption=together(change.assumption, assumption))


def together(*assumptions: str | None) -> str | None:
    return ", and ".join(dict.fromkeys(filter(None, assumptions))) or None


def in_either_mode(change: Fix, compiled: Compiled) -> Fix:
    """For a fix that gives compiled code Python's meaning, which `@torch.jit.script` never had."""
    if change.assumption or "script" not in compiled.function.marks:
        return change
    return replace(change, assumption="the function is meant to do what it does in Python")
