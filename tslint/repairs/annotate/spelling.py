"""The one way to write a type: as its file would, in what the project's torch and Python have."""

import ast
import re

from tslint.infer import types
from tslint.infer.python import values as eager
from tslint.infer.script.compiler import Compiler
from tslint.infer.types import Type
from tslint.intents import ref
from tslint.syntax.nodes import nodes_in, walk
from tslint.syntax.sites import Site
from tslint.syntax.source import Source, kept_with_source

_NAMES = {
    **{name: f"builtins.{name}" for name in ("int", "float", "complex", "bool", "str")},
    "Tensor": "torch.Tensor",
    "Device": "torch.device",
    "dtype": "torch.dtype",
    "Generator": "torch.Generator",
    "Any": "typing.Any",
    "PackedSequence": "torch.nn.utils.rnn.PackedSequence",
}
_SHOWN = {"Device": "torch.device", "dtype": "torch.dtype", "number": "Union[int, float, complex]"}
_FEATURES = {"Device": "device-annotation", "dtype": "dtype-annotation", "Union": "union"}
# The newer spellings, by their names in the tables, and the first Python that evaluates each.
SINCE = {"builtin-generics": (3, 9), "union-operator": (3, 10)}

# An int to the compiler, but nobody would write it so.
DTYPE = Type("dtype")


def spelled(kind: Type, at: Site, compiler: Compiler) -> str | None:
    """A type as code for an intent, or None if it cannot be named there."""
    if kind.kind != "Optional" and types.NUMBER in kind.members:
        members = (*kind.members, types.INT, types.FLOAT, types.COMPLEX)
        kind = Type("Union", tuple(dict.fromkeys(each for each in members if each != types.NUMBER)))
    if kind.kind in _FEATURES and _FEATURES[kind.kind] not in compiler.table.features:
        return None
    # Such a type is a sign of values that were joined by mistake, and nobody could read it.
    if kind.kind == "Union" and any(map(holds_union, kind.args)):
        return None
    if kind == types.NONE:
        return "None"
    if name := _NAMES.get(kind.name or kind.kind):
        return ref(name)
    if kind.name:
        return kind.name if _is_visible(kind, at, compiler) else None
    parts = [spelled(each, at, compiler) for each in kind.args]
    if not parts or None in parts:
        return None
    inner = [*filter(None, parts)]
    if kind.kind in ("Optional", "Union"):
        if _is_habit("union-operator", at.source, compiler):
            return " | ".join(inner + ["None"] * (kind.kind == "Optional"))
    elif kind.kind != "Future" and _is_habit("builtin-generics", at.source, compiler):
        return f"{ref(f'builtins.{kind.kind.lower()}')}[{', '.join(inner)}]"
    home = "torch.jit" if kind.kind == "Future" else "typing"
    return f"{ref(f'{home}.{kind.kind}')}[{', '.join(inner)}]"


def shown(kind: Type) -> str:
    """A type for a fix's message."""
    return re.sub(r"\w+", lambda word: _SHOWN.get(word[0], word[0]), f"`{kind}`")


def holds_union(kind: Type) -> bool:
    return kind.kind == "Union" or any(map(holds_union, kind.args))


def annotations_in(source: Source) -> list[ast.expr]:
    found = [each.annotation for each in nodes_in(source.tree, ast.arg)]
    found += (each.annotation for each in nodes_in(source.tree, ast.AnnAssign))
    found += (each.returns for each in nodes_in(source.tree, ast.FunctionDef))
    found += (each.returns for each in nodes_in(source.tree, ast.AsyncFunctionDef))
    return [*filter(None, found)]


def _is_visible(kind: Type, at: Site, compiler: Compiler) -> bool:
    """Whether its name means that very class, which must be complete by then."""
    row = getattr(at.node, "lineno", None)
    cls = compiler.program.namespace(at.source.path).lookup(kind.name, row)
    if not isinstance(cls, eager.Class) or cls.site.span.contains(at.span):
        return False
    return cls is kind.definition or (
        cls in compiler.classes and compiler.classes[cls].type == kind
    )


def _is_habit(spelling: str, source: Source, compiler: Compiler) -> bool:
    return (
        spelling in compiler.table.features
        and spelling in _habits(source)
        and compiler.program.project.python_version >= SINCE[spelling]
    )


@kept_with_source
def _habits(source: Source) -> set[str]:
    found = set()
    for node in (node for each in annotations_in(source) for node in walk(each)):
        match node:
            case ast.BinOp(op=ast.BitOr()):
                found.add("union-operator")
            case ast.Subscript(ast.Name("list" | "tuple" | "dict")):
                found.add("builtin-generics")
    return found
