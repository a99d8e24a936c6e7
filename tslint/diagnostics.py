"""What an analysis hands on. All of it is plain data: no syntax trees, no inferred values."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from tslint.intents import Intent
from tslint.spans import Span

Severity = Literal["error", "warning"]
RootReason = Literal[
    "decorator", "call", "script-module", "named", "example", "all-modules", "trace"
]


class Definition(NamedTuple):
    """A function or class, by its file and its `__qualname__`."""

    path: Path
    name: str


@dataclass(frozen=True)
class Root:
    """Something that is handed to `torch.jit.script`."""

    # Unique in the project and unchanged by fixes, so that runs can be compared.
    key: str
    name: str
    kind: Literal["function", "module", "class"]
    reason: RootReason
    # What makes it a root: the argument of the scripting call, or the name in a definition.
    at: Span
    # None for one of torch's own classes, such as a scripted `nn.Sequential`.
    definition: Definition | None
    # The function that returns it, for an example or a builder named as a root.
    builder: Definition | None = None
    # The constructor's arguments that are known to be literals, as (parameter, source text).
    arguments: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Related:
    """Another place that explains a diagnostic."""

    message: str
    at: Span


@dataclass(frozen=True)
class Fix:
    """A rewrite whose intents are applied together or not at all."""

    message: str
    intents: tuple[Intent, ...]
    # What must hold for eager behaviour to stay the same; None for a safe fix.
    assumption: str | None = None
    # A setting asks for this very rewrite, and so accepts its assumption.
    requested: bool = False
    # It gives up on scripting some code, so it waits until no other fix is left.
    last_resort: bool = False
    # It is safe, but reads worse than an unsafe alternative, which is taken where that is allowed.
    stopgap: bool = False

    @property
    def applicability(self) -> Literal["safe", "unsafe"]:
        return "safe" if self.assumption is None else "unsafe"


@dataclass(frozen=True)
class Diagnostic:
    """One problem, at the place where the user must edit."""

    code: str
    name: str
    severity: Severity
    message: str
    at: Span
    # What to do or decide, for where there is no fix.
    help: str | None = None
    related: tuple[Related, ...] = ()
    # Alternatives, the preferred one first.
    fixes: tuple[Fix, ...] = ()
    # The keys of the roots that reach it.
    roots: tuple[str, ...] = ()
    # The function that was being compiled when it was found.
    within: Definition | None = None
