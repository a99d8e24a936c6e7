"""Reading annotations as the compiler does."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from tslint.infer import problems, types
from tslint.infer.problems import Problem
from tslint.infer.python import expressions as python
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Frame, Run
from tslint.infer.script import classes
from tslint.infer.script.units import Unit
from tslint.infer.types import UNKNOWN, Type
from tslint.syntax.nodes import walk
from tslint.syntax.sites import Site
from tslint.tables import Class as LibraryClass
from tslint.tables import Opaque

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler

_SIMPLE: dict[str, Type] = {
    **{f"builtins.{t}": t for t in (types.INT, types.FLOAT, types.BOOL, types.STR, types.COMPLEX)},
    "typing.Any": types.ANY,
    "torch.device": types.DEVICE,
    "torch.dtype": types.INT,
    "torch.qscheme": types.INT,
    "torch.SymInt": types.INT,
    "torch.Generator": Type("Generator"),
    "torch.Stream": Type("Stream"),
    "torch.types.Number": types.union([types.INT, types.FLOAT, types.BOOL]),
}
_GENERIC = {
    **{f"typing.{name}": name for name in ("List", "Tuple", "Dict", "Optional", "Union", "Final")},
    **{f"builtins.{name.lower()}": name for name in ("List", "Tuple", "Dict")},
    "torch.jit.Future": "Future",
    "torch.futures.Future": "Future",
}
# Names that the compiler's own parser knows, whether or not they are imported.
_UNIMPORTED = {
    "Tensor": "torch.Tensor",
    "Device": "torch.device",
    "Any": "typing.Any",
    "Future": "torch.jit.Future",
    **{name: f"typing.{name}" for name in ("List", "Tuple", "Dict", "Optional", "Union")},
}
_FEATURES = {
    "typing.Union": "union",
    "typing.Any": "any",
    "torch.device": "device-annotation",
    "torch.dtype": "dtype-annotation",
    "builtins.list": "builtin-generics",
    "builtins.tuple": "builtin-generics",
    "builtins.dict": "builtin-generics",
}
KEY_KINDS = ("int", "float", "complex", "bool", "str", "Tensor", "Device", "Any", "Unknown")


class Reader(NamedTuple):
    """Reads one annotation. What it cannot read is reported, and is unknown from then on."""

    compiler: Compiler
    whole: Site
    frame: Frame
    report: Callable[[Problem], None]
    reach: Callable[[Unit, ast.AST], None]
    # Python has evaluated a class-level annotation, and the compiler's parser never sees it.
    evaluated: bool = False
    # True inside an alias, a string or a comment, whose nodes are not the place to report.
    indirect: bool = False
    # The aliases read so far. One may name another many times over.
    aliases: dict[tuple[ast.expr, Frame], Type] | None = None

    def read(self, node: ast.expr) -> Type:
        match node:
            case ast.Constant(None):
                return types.NONE
            case ast.Constant(str(text)):
                return self._refuse(node, "string") if self.evaluated else self._quoted(text)
            case ast.Constant() if node.value is Ellipsis:
                return self._refuse(node, "ellipsis")
            case ast.BinOp(left, ast.BitOr(), right):
                if "union-operator" not in self.compiler.table.features:
                    return self._refuse(node, "unknown")
                return _united([self.read(left), self.read(right)])
            case ast.Subscript(head, index):
                return self._generic(node, self._named(head), index)
            case ast.Name() | ast.Attribute():
                return self.of_value(self._named(node), node)
        return self._refuse(node, "unknown")

    def of_value(self, value: eager.Value, node: ast.expr) -> Type:
        match value:
            case eager.TypeExpression(aliased, frame):
                return self._alias(aliased, frame)
            case eager.Class():
                return self._class(value, node)
            case eager.External(name):
                return self._library(name, node)
            case eager.Const(None):
                return types.NONE
        return UNKNOWN if isinstance(value, eager.Unknown) else self._refuse(node, "unknown")

    def _alias(self, node: ast.expr, frame: Frame) -> Type:
        known = self.aliases or {}
        if (node, frame) not in known:
            # For an alias that names itself.
            known[node, frame] = UNKNOWN
            known[node, frame] = self._replace(frame=frame, indirect=True, aliases=known).read(node)
        return known[node, frame]

    def _named(self, node: ast.expr) -> eager.Value:
        frame = Frame(Run(self.compiler.program), self.frame.namespace, {}, self.frame)
        value = python.evaluate(node, frame)
        if isinstance(node, ast.Name) and isinstance(value, eager.Unknown):
            return eager.External(_UNIMPORTED[node.id]) if node.id in _UNIMPORTED else value
        return value

    def _quoted(self, text: str) -> Type:
        try:
            node = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError):
            return self._refuse(self.whole.node, "unknown")
        return self._replace(indirect=True).read(node)

    def _library(self, name: str, node: ast.expr) -> Type:
        table = self.compiler.table
        last = name.rpartition(".")[2]
        if name in _FEATURES and _FEATURES[name] not in table.features and name in _SIMPLE:
            return self._refuse(node, "unknown")
        if name in _SIMPLE:
            return _SIMPLE[name]
        if name in ("builtins.list", "builtins.tuple") and not self.evaluated:
            return Type(last)
        if name in _GENERIC:
            return self._refuse(node, "bare")
        match entry := table.lookup(name):
            case LibraryClass() if last.endswith("Tensor") or "torch.Tensor" in entry.bases:
                return types.TENSOR
            case LibraryClass(kind="scriptable" | "named-tuple" | "enum"):
                return types.library_class(name) if last == "PackedSequence" else UNKNOWN
            case LibraryClass(name="torch.autograd.Variable"):
                return UNKNOWN
            case LibraryClass(kind="module"):
                return self._refuse(node, "module")
        # Aliases such as `_size_2_t` and `BroadcastingList2` are not in the tables.
        unlisted = entry is None or isinstance(entry, Opaque)
        return UNKNOWN if name.startswith("torch.") and unlisted else self._refuse(node, "unknown")

    def _class(self, cls: eager.Class, node: ast.expr) -> Type:
        found = classes.class_type(self.compiler, cls)
        if found is None:
            is_module = classes.is_module_class(self.compiler, cls)
            return self._refuse(node, "module" if is_module else "unknown")
        if unit := self.compiler.classes.get(cls):
            self.reach(unit, self.whole.node)
        return found

    def _generic(self, node: ast.expr, head: eager.Value, index: ast.expr) -> Type:
        name = head.name if isinstance(head, eager.External) else ""
        kind = _GENERIC.get(name)
        if isinstance(head, eager.Unknown) or (not kind and name.startswith("torch.")):
            return UNKNOWN
        if not kind or (name in _FEATURES and _FEATURES[name] not in self.compiler.table.features):
            return self._refuse(node, "unknown")
        args = [
            self.read(each) for each in (index.elts if isinstance(index, ast.Tuple) else [index])
        ]
        if not self.indirect and any(each.kind in ("list", "tuple") for each in args):
            return self._refuse(node, "bare")
        match kind, args:
            case "Union", _:
                return _united(args)
            case "Optional", [contained]:
                return types.optional(contained)
            case "Final", [contained]:
                return contained
            case "Dict", [key, _] if key.kind not in KEY_KINDS:
                return self._refuse(node, "key")
            case "Tuple", [*_, last] if last == UNKNOWN:
                return UNKNOWN
            case ("Tuple", _) | ("Dict", [_, _]) | ("List" | "Future", [_]):
                return types.bounded(Type(kind, tuple(args)))
        return self._refuse(node, "unknown")

    def _refuse(self, node: ast.AST, reason: problems.AnnotationFault) -> Type:
        at = self.whole if self.indirect else self.whole.at(node)
        self.report(problems.UnsupportedAnnotation(at, self.whole, reason))
        return UNKNOWN


def _united(members: list[Type]) -> Type:
    numbers = {types.INT, types.FLOAT, types.COMPLEX}
    return types.NUMBER if set(members) == numbers else types.union(members)


def is_final(node: ast.expr) -> bool:
    """Whether a class-level annotation is `Final` or `Final[...]`, under any prefix."""
    head = node.value if isinstance(node, ast.Subscript) else node
    return getattr(head, "id", getattr(head, "attr", None)) == "Final"


def in_unit(compiler: Compiler, unit: Unit, whole: Site, frame: Frame) -> Reader:
    """A reader for a class-level annotation, which reports to the unit that it is part of."""

    def reach(reached: Unit, node: ast.AST) -> None:
        unit.reaches.setdefault(reached, whole.at(node))

    return Reader(compiler, whole, frame, unit.problems.append, reach, evaluated=True)


def is_callable(node: ast.expr) -> bool:
    return any(getattr(each, "id", getattr(each, "attr", "")) == "Callable" for each in walk(node))
