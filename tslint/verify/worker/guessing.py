"""Small constructor arguments, guessed from annotations and names.

A guess is source text, so that it can be shown to the user and used again on the fixed code.
"""

from __future__ import annotations

import dataclasses
import inspect
import re
from itertools import islice, product
from typing import Any, Callable, Iterator, Mapping

import torch

_SIZES = ["4", "16", "64", "1"]
_ANYTHING = ["4", "[4, 4]", "torch.nn.Identity()", "torch.rand(4, 4)", "None", "1", "64", "False"]
_BY_NAME = (
    (r"^(args?|opts?|options|cfg|conf|hp|hps|h?params)$|config|settings", ["Guessed()"]),
    (r"^(use|is|has|with|do|no|add|apply|enable)_|^(bias|affine|bn|train\w*)$", ["False", "True"]),
    (r"^(pretrained|bidirectional|batch_first|inplace|residual|cuda|gpu)$", ["False", "True"]),
    (r"^(d|dim)_", _SIZES),
    (r"device", ["'cpu'"]),
    (r"dtype", ["torch.float32"]),
    (r"drop|prob|^p$|momentum|eps|smooth", ["0.25", "False"]),
    (r"kernel|^k_?size$|^ks$|filter_size", ["3", "1", "4", "(3, 3)", "[3, 3]"]),
    (r"stride|dilation|groups|^pad|padding", ["1", "2", "(1, 1)", "[1, 1]"]),
    (r"heads?$|^(n|num)_?(layers?|blocks?)$|depth|factor|ratio|reduction|upscale", ["2", "1"]),
    (r"alpha|beta|gamma|margin|temperature|lambda|sigma|thresh|slope", ["0.5", "2"]),
    (r"^act|activation|nonlin", ["torch.nn.ReLU()", "'relu'", "torch.nn.ReLU", "None"]),
    (r"norm", ["torch.nn.BatchNorm2d", "False", "None", "torch.nn.Identity()"]),
    (r"(^|_)(fn|func|module|model|net|backbone|encoder|decoder|layer)$", ["torch.nn.Identity()"]),
    (r"(sizes|dims|shape|_list|layers|blocks|scales)$", ["[4, 4]", "4", "[1, 1, 1, 1]"]),
    (r"vocab|tokens|max_|block_size", ["16"]),
)
_BY_ANNOTATION = (
    (r"^bool", ["False", "True"]),
    (r"^float", ["0.5"]),
    (r"(?i)^(typing\.)?(list|sequence|iterable)", ["[4, 4]", "[1, 1, 1, 1]", "[4, 4, 4]"]),
    (r"(?i)^(typing\.)?tuple", ["(4, 4)", "(4, 4, 4)"]),
    (r"Tensor$", ["torch.rand(4, 4)", "torch.rand(4)"]),
    (r"Module$", ["torch.nn.Identity()"]),
)


class Guessed:
    """A configuration object that has every field."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, guess(name))
        return vars(self)[name]

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __contains__(self, name: str) -> bool:
        return name in vars(self)

    def get(self, name: str, default: object = None) -> Any:
        return vars(self).get(name, default)


def guess(name: str) -> Any:
    return value_of(_likeliest(name.lower()), {})


def value_of(text: str, namespace: Mapping[str, Any]) -> Any:
    return eval(text, {**namespace, "torch": torch, "Guessed": Guessed})


def argument_sets(
    maker: Callable[..., Any], known: Mapping[str, str], namespace: Mapping[str, Any]
) -> Iterator[dict[str, str]]:
    """Arguments for the parameters that have no default, the likeliest first."""
    options = {
        each.name: _options(maker, each, namespace)
        for each in _parameters(maker)
        if each.default is each.empty and each.name not in known
    }
    first = {**known, **{name: texts[0] for name, texts in options.items()}}
    yield first
    for size in _SIZES[1:] if "4" in first.values() else ():
        yield {name: size if text == "4" else text for name, text in first.items()}
    for rank in range(1, max(map(len, options.values()), default=0)):
        for name, texts in options.items():
            if rank < len(texts):
                yield {**first, name: texts[rank]}
    for mix in islice(product(*(each[:3] for each in options.values())), 1, 100):
        yield {**known, **dict(zip(options, mix))}


def other_than_defaults(maker: Callable[..., Any], arguments: Mapping[str, str]) -> dict[str, str]:
    defaults = {each.name: repr(each.default) for each in _parameters(maker)}
    return {name: text for name, text in arguments.items() if defaults.get(name, text) != text}


def flipped(maker: Callable[..., Any], arguments: Mapping[str, str]) -> dict[str, str]:
    """The same arguments with every flag the other way."""
    flags = {each.name: each.default for each in _parameters(maker)}
    flags.update((name, {"True": True, "False": False}.get(v)) for name, v in arguments.items())
    return {**arguments, **{n: str(not v) for n, v in flags.items() if isinstance(v, bool)}}


def strings_in(function: Any) -> list[str]:
    """The short words in a function's code, which may be the choices of one of its parameters."""
    code = getattr(function, "__code__", None)
    constants = (*code.co_consts, *map(function.__globals__.get, code.co_names)) if code else ()
    flat = [each for c in constants for each in (c if isinstance(c, (tuple, frozenset)) else [c])]
    words = (each for each in flat if isinstance(each, str) and re.fullmatch(r"[\w-]{1,20}", each))
    return list(dict.fromkeys(words))[:6]


def _parameters(maker: Callable[..., Any]) -> list[inspect.Parameter]:
    """With those of the base classes, where `**kwargs` passes them on."""
    bases = getattr(maker, "__mro__", None)
    functions = [vars(each).get("__init__") for each in bases] if bases else [maker]
    found: dict[str, inspect.Parameter] = {}
    for function in filter(inspect.isfunction, functions):
        own = list(inspect.signature(function).parameters.values())[1 if bases else 0 :]
        for each in own:
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                found.setdefault(each.name, each)
        if not any(each.kind == each.VAR_KEYWORD for each in own) or found:
            break
    return list(found.values())


def _options(
    maker: Callable[..., Any], parameter: inspect.Parameter, namespace: Mapping[str, Any]
) -> list[str]:
    name, annotation = parameter.name.lower(), parameter.annotation
    spelled = annotation.__name__ if type(annotation) is type else str(annotation)
    words = list(map(repr, strings_in(maker.__init__ if isinstance(maker, type) else maker)))  # type: ignore[misc]
    classes = {key: each for key, each in namespace.items() if isinstance(each, type)}
    options = _matching(_BY_ANNOTATION, spelled)
    if spelled in classes and dataclasses.is_dataclass(classes[spelled]):
        options.append(_small_dataclass(spelled, classes[spelled]))
    if spelled == "str" or re.search(r"mode$|type$|name$|method$", name):
        options += words
    if name.endswith("block"):
        options += [key for key in classes if re.search("Block|Bottleneck", key)]
    options += _matching(_BY_NAME, name)
    if _is_called(maker, parameter.name):
        options = [each for each in options if not each.isdigit()] + ["torch.nn.Identity()"]
    if spelled == "int":
        options = [*filter(str.isdigit, options), *_SIZES]
    return list(dict.fromkeys([*options, *_ANYTHING, *words]))


def _is_called(maker: Callable[..., Any], name: str) -> bool:
    """Whether `forward` calls an attribute of that name."""
    try:
        return f"self.{name}(" in inspect.getsource(vars(maker)["forward"])
    except (KeyError, OSError, TypeError):
        return False


def _small_dataclass(name: str, kind: Any) -> str:
    """Default sizes are those of the real model, which takes long to build."""
    fields = (
        f"{each.name}={_likeliest(each.name)}"
        for each in dataclasses.fields(kind)
        if (type(each.default) is int and each.default > 4)
        or each.default is each.default_factory is dataclasses.MISSING
    )
    return f"{name}({', '.join(fields)})"


def _likeliest(name: str) -> str:
    return [*_matching(_BY_NAME, name), *_SIZES][0]


def _matching(table: tuple[tuple[str, list[str]], ...], text: str) -> list[str]:
    return [option for pattern, options in table if re.search(pattern, text) for option in options]
