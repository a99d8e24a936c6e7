"""Which methods of a module compile, and to what."""

from __future__ import annotations

import inspect
import re
from typing import Any

from .names import stays_python
from .probing import (
    STRAY_KEYWORD,
    Answer,
    complaint,
    define,
    first_sentence,
    isolated,
    jit_script,
    read_answer,
    torch,
    without_self,
)

_HOLDER = """
class Holder(torch.nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self):
        return self.inner.{name}({keyword})
"""
_SUBCLASS = """
class Subclass(base):
    def forward(self):
        return self.{name}({keyword})
"""


def ask_method(module: Any, name: str, as_subclass: bool = False) -> Answer:
    """A subclass can replace a `forward` that does not compile, but loses overloads."""
    if as_subclass:
        source = _SUBCLASS.format(name=name, keyword=STRAY_KEYWORD)
        module.__class__ = define(source, base=type(module)).Subclass
    else:
        module = define(_HOLDER.format(name=name, keyword=STRAY_KEYWORD)).Holder(module)
    signatures, message = read_answer(complaint(jit_script, module))
    if signatures and re.search(rf"\b{name}\w*\(\S+ \w+", message):
        signatures = [without_self(signature) for signature in signatures]
    return Answer(signatures, message)


def own_members(cls: Any) -> dict[str, Any]:
    """What the class and its ancestors define, leaving out what all modules have."""
    owners = [base for base in cls.__mro__[:-1] if base is cls or base is not torch.nn.Module]
    return {name: value for base in reversed(owners) for name, value in vars(base).items()}


def is_method(member: Any) -> bool:
    return inspect.isfunction(member) or isinstance(member, (staticmethod, classmethod))


def _reads(cls: Any, name: str) -> list[str]:
    found: set[str] = set()
    waiting = [name]
    members = own_members(cls)
    while waiting:
        member = members.get(waiting.pop())
        if inspect.isfunction(member):
            used = set(re.findall(r"\bself\.(\w+)", inspect.getsource(member))) - found
            found |= used
            waiting += used
    return sorted(found)


def methods(module: Any, scripts: bool) -> dict[str, Any]:
    cls = type(module)
    described = {}
    for name, member in own_members(cls).items():
        if not is_method(member) or name == "__init__":
            continue
        answer = isolated(ask_method, module, name, not scripts and name != "forward")
        signatures, message = answer or Answer([], "The compiler crashes")
        method: dict[str, Any] = {"reads": _reads(cls, name)}
        if signatures:
            method["signatures"] = signatures
        else:
            method["reason"] = first_sentence(message)
        if stays_python(member):
            method["stays_python"] = True
        described[name] = method
    return described
