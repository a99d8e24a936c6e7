"""Strings that are made of residual values: the messages of exceptions, and the keys of caches."""

from __future__ import annotations

from collections.abc import Callable

from . import probes
from .evaluation import Evaluation, quoted
from .program import REFERENCE
from .values import Residual, Symbol, Text, Value, is_static, map_leaves

_PRINTABLE = ("int", "float", "bool", "str", "List[int]", "torch.device")


class _Hole:
    """Shows as `text`, however it is formatted."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text

    def __format__(self, specification: str) -> str:
        return self._text


class _ExactHole(_Hole):
    def __format__(self, specification: str) -> str:
        if specification not in ("", "d"):
            raise ValueError
        return self._text


def text(function: Callable[..., str], *arguments: Value) -> Value:
    return function(*arguments) if is_static(arguments) else Text(function, *arguments)


def outline(value: Value) -> str:
    """`str(value)`, with a reference to its variable for each residual number."""

    def of_leaf(leaf: Value) -> Value:
        if type(leaf) is Text:
            arguments = map_leaves(of_leaf, leaf.arguments)
            try:
                return leaf.function(*arguments)
            except (TypeError, ValueError):
                return " ".join(map(str, arguments))
        if type(leaf) is Symbol and leaf.type in _PRINTABLE:
            return _Hole(leaf.text)
        return _Hole("...") if isinstance(leaf, Residual) else leaf

    return str(map_leaves(of_leaf, value))


def as_exact(ev: Evaluation, value: Value) -> Value:
    """A text as a variable, if TorchScript writes each residual part as Python does."""
    if type(value) is not Text:
        return value

    def of_leaf(leaf: Value) -> Value:
        leaf = ev.plain(leaf)
        if type(leaf) is Text:
            return leaf.function(*map_leaves(of_leaf, leaf.arguments))
        if type(leaf) is Symbol and leaf.type in ("int", "bool", "torch.device"):
            return _ExactHole(leaf.text)
        if type(leaf) is Symbol and leaf.type == "str":
            return leaf.text
        if not is_static(leaf):
            raise TypeError
        return leaf

    try:
        outlined = of_leaf(value)
    except (TypeError, ValueError):
        return value
    bare = REFERENCE.sub("", outlined)
    if not bare.isascii() or not bare.isprintable() or "{" in bare or "}" in bare:
        return value
    return variable(ev, outlined)


def variable(ev: Evaluation, outlined: str) -> Symbol:
    text = expression(outlined)
    if text not in ev.path.computed:
        has_samples = all(operand.samples for operand in ev.operands(text))
        ev.path.computed[text] = ev.define(text, "str", probes.run(ev, text) if has_samples else {})
    return ev.path.computed[text]


def expression(outlined: str) -> str:
    """The TorchScript expression that fills in an outline."""
    references = [match[0] for match in REFERENCE.finditer(outlined)]
    if not references:
        return quoted(outlined)
    template = REFERENCE.sub("{}", outlined.replace("{", "(").replace("}", ")"))
    return f"{quoted(template)}.format({', '.join(references)})"


def exception(error: BaseException) -> str:
    """An expression for `error`, as the nearest built-in class."""
    cls = next(c for c in type(error).__mro__ if c.__module__ == "builtins")
    name = cls.__name__ if issubclass(cls, Exception) else "RuntimeError"
    return f"{name}({expression(_message(error))})"


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}({quoted(REFERENCE.sub('...', _message(error)))})"


def _message(error: BaseException) -> str:
    return " ".join(outline(argument) for argument in error.args)


def is_never_empty(value: Text) -> bool:
    return bool(REFERENCE.sub("", outline(value)).strip("."))
