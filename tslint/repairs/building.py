"""Putting a fix together."""

import re
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer.script.units import Compiled
from tslint.intents import Intent, ref

SCRIPTING = f"{ref('torch.jit.is_scripting')}()"
# An int and the equal float give results of different dtypes with an integer tensor.
TAKES_A_FLOAT = "its uses take a float as they did the int"
NUMBERS = ("int", "float")


def fix(message: str, *intents: Intent, assuming: str | None = None) -> Fix:
    """A fix that is safe unless it needs an assumption."""
    return Fix(message, intents, assuming)


def in_either_mode(change: Fix, compiled: Compiled) -> Fix:
    """For a fix that gives compiled code Python's meaning, which `@torch.jit.script` never had."""
    if change.assumption or "script" not in compiled.function.marks:
        return change
    return replace(change, assumption="the function is meant to do what it does in Python")


def annotation(spelled: str) -> str | None:
    """A type as code for an intent, or None if it names anything but TorchScript's own types."""
    homes = {
        **dict.fromkeys(("List", "Tuple", "Dict", "Optional", "Union"), "typing.{}"),
        "Tensor": "torch.Tensor",
        "Device": "torch.device",
    }
    words = set(re.findall(r"[\w.]+", spelled))
    if not words or not words <= {*homes, *NUMBERS, "bool", "str", "None"}:
        return None
    return re.sub(
        r"\w+", lambda w: ref(homes[w[0]].format(w[0])) if w[0] in homes else w[0], spelled
    )
