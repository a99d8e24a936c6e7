"""The module classes of `torch.nn`."""

from __future__ import annotations

import inspect
from typing import Any

from .attributes import attributes
from .literals import stored
from .methods import is_method, methods, own_members
from .namespaces import Member, ancestors
from .probing import annotation, complaint, first_sentence, isolated, jit_script, torch
from .samples import constructor_parameters, sample_arguments
from .variants import Study

_KINDS = ("positional-only", "ordinary", "star", "keyword-only", "double-star")


def modules(found: list[Member], canonical: dict[int, str]) -> dict[str, Any]:
    classes = {
        canonical[id(member.value)]: member.value
        for member in found
        if inspect.isclass(member.value)
        and issubclass(member.value, torch.nn.Module)
        and member.value.__module__.startswith(("torch.nn.modules.", "torch.nn.parallel."))
    }
    return {f"module {name}": isolated(_describe, cls, canonical) for name, cls in classes.items()}


def _parameter(parameter: inspect.Parameter) -> dict[str, Any]:
    described = {"name": parameter.name, "kind": _KINDS[parameter.kind]}
    if parameter.default is parameter.empty:
        return described
    return {**described, "default": stored(parameter.default)}


def _annotations(cls: Any) -> dict[str, str | None]:
    """Only those of the nearest class that has any count."""
    declared = (vars(base).get("__annotations__") for base in cls.__mro__)
    nearest: dict[str, Any] = next((each for each in declared if each), {})
    convert = torch.jit.annotations.ann_to_type
    # Later releases also take a source range, which they use only in messages.
    place = [None] * (min(len(inspect.signature(convert).parameters), 2) - 1)
    return {
        name: None if complaint(convert, hint, *place) else annotation(convert(hint, *place))
        for name, hint in nearest.items()
    }


def _describe(cls: Any, canonical: dict[int, str]) -> dict[str, Any]:
    members = own_members(cls)
    arguments = sample_arguments(cls)
    described = {
        "bases": ancestors(cls, canonical),
        "constructor": [_parameter(each) for each in constructor_parameters(cls)],
        "constants": sorted(getattr(cls, "__constants__", ())),
        "annotations": _annotations(cls),
        "class_attributes": sorted(
            name
            for name, member in members.items()
            if not is_method(member) and not name.startswith("__")
        ),
    }
    if arguments is None:
        return described
    sample = cls(**arguments)
    message = isolated(complaint, jit_script, sample)
    # A lazy module scripts once it has run, and a private base class once a subclass completes it.
    if message and (cls.__name__.startswith("_") or "uninitialized parameters" in message):
        return described
    described["sample"] = {name: stored(value) for name, value in arguments.items()}
    if message:
        described["reason"] = first_sentence(message)
    else:
        # The functions that it calls are now compiled once, for all the forks to come.
        jit_script(cls(**arguments))
    described["methods"] = methods(sample, scripts=not message)
    if complaint(attributes, sample, canonical):
        return described
    study = Study(cls, arguments, canonical)
    described["attributes"] = study.origins()
    described["variants"] = [] if message else study.variants()
    return described
