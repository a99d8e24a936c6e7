"""Writing a type as its file would."""

import ast
import re

from tslint.infer import types
from tslint.infer.python import values as eager
from tslint.infer.script.compiler import Compiler
from tslint.infer.types import Type
from tslint.intents import ref
from tslint.syntax.sites import Site
from tslint.syntax.source import Source, kept_with_source

_LIBRARY_NAMES = {
    "Tensor": "torch.Tensor",
    "Device": "torch.device",
    "dtype": "torch.dtype",
    "Generator": "torch.Generator",
    "Any": "typing.Any",
    "PackedSequence": "torch.nn.utils.rnn.PackedSequence",
}
_SHOWN = {"Device": "torch.device", "dtype": "torch.dtype", "number": "Union[int, float, complex]"}
_FEATURES = {"Device": "device-annotation", "dtype": "dtype-annotation", "Union": "union"}
_BUILTIN_GENERIC = re.compile(r"(?:\w: |-> |\[)(?:list|tuple|dict)\[")
_UNION_OPERATOR = re.compile(r"^[^#\"'\n]*(?:\w: |-> )[\w.\[\], ]+ \| None\b", re.MULTILINE)

# An int to the compiler, but nobody would write it so.
DTYPE = Type("dtype")


def spelled(kind: Type, at: Site, compiler: Compiler) -> str | None:
    """A type as code for an intent, or None if it cannot be named there."""
    features = compiler.table.features
    if kind.kind != "Optional" and types.NUMBER in kind.members:
        members = (*kind.members, types.INT, types.FLOAT, types.COMPLEX)
        kind = Type("Union", tuple(dict.fromkeys(each for each in members if each != types.NUMBER)))
    if kind.kind in _FEATURES and _FEATURES[kind.kind] not in features:
        return None
    # Such a type is a sign of values that were joined by mistake, and nobody could read it.
    if kind.kind == "Union" and any(map(_holds_union, kind.args)):
        return None
    if kind in (types.INT, types.FLOAT, types.COMPLEX, types.BOOL, types.STR, types.NONE):
        return str(kind)
    if name := _LIBRARY_NAMES.get(kind.name or kind.kind):
        return ref(name)
    if kind.name:
        row = getattr(at.node, "lineno", None)
        visible = compiler.program.namespace(at.source.path).lookup(kind.name, row)
        is_around = isinstance(visible, eager.Class) and _holds(visible.site, at)
        return kind.name if visible and kind.kind != "module" and not is_around else None
    parts = [spelled(each, at, compiler) for each in kind.args]
    if not parts or None in parts:
        return None
    inner = [*filter(None, parts)]
    if kind.kind in ("Optional", "Union"):
        if "union-operator" in features and _uses_union_operator(at.source):
            return " | ".join(inner + ["None"] * (kind.kind == "Optional"))
    elif "builtin-generics" in features and _uses_builtin_generics(at.source):
        return f"{ref(f'builtins.{kind.kind.lower()}')}[{', '.join(inner)}]"
    return f"{ref(f'typing.{kind.kind}')}[{', '.join(inner)}]"


@kept_with_source
def _uses_union_operator(source: Source) -> bool:
    return _UNION_OPERATOR.search(source.text) is not None


@kept_with_source
def _uses_builtin_generics(source: Source) -> bool:
    return _BUILTIN_GENERIC.search(source.text) is not None


def shown(kind: Type) -> str:
    """A type for a fix's message."""
    return re.sub(r"\w+", lambda word: _SHOWN.get(word[0], word[0]), f"`{kind}`")


def _holds_union(kind: Type) -> bool:
    return kind.kind == "Union" or any(map(_holds_union, kind.args))


def _holds(definition: Site, at: Site) -> bool:
    return isinstance(definition.node, ast.ClassDef) and definition.span.contains(at.span)
