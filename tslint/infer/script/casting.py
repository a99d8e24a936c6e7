"""How a Python value, such as an attribute or a default, becomes a TorchScript one."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tslint.infer import relations, types
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script import classes
from tslint.infer.script.values import VARIES, Typed
from tslint.infer.types import UNKNOWN, Type
from tslint.tables import Constant

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler

_MAX_DEPTH = 6
_CASTS: dict[str, tuple[type, ...]] = {
    "int": (int, bool),
    "float": (float, int, bool),
    "complex": (complex, float, int),
    "number": (int, float, complex, bool),
    "bool": (bool, int, float, type(None)),
    "str": (str,),
    "Device": (str,),
    "NoneType": (type(None),),
}
_Answer = TypeVar("_Answer")
_Seen = dict[object, Any]


def _once(
    ask: Callable[..., _Answer], given: object, item: eager.Value, depth: int, seen: _Seen
) -> _Answer:
    """Containers can share their items, so that there are far more paths than values."""
    if not isinstance(item, eager.Items | eager.Entries):
        return ask(given, item, depth, seen)
    key = id(given), item, depth
    if key not in seen:
        seen[key] = ask(given, item, depth, seen)
    return cast(_Answer, seen[key])


def type_of(compiler: Compiler, value: eager.Value) -> Type | None:
    """The type that the compiler infers from a value, or None if it has none."""
    return _type_of(compiler, value, 0, {})


def _type_of(compiler: Compiler, value: eager.Value, depth: int, seen: _Seen) -> Type | None:
    if depth > _MAX_DEPTH:
        return UNKNOWN
    match value:
        case eager.Const(constant):
            return types.OF_PYTHON_TYPE[type(constant)]
        case eager.Unknown(kind=kind):
            return None if kind is slice else types.OF_PYTHON_TYPE.get(kind, UNKNOWN)
        case eager.Tensor():
            return types.TENSOR
        case eager.Items(kind, items, exact) if kind in (list, tuple):
            inner = [_once(_type_of, compiler, item, depth + 1, seen) for item in items]
            if None in inner:
                return None
            if kind is tuple:
                return types.tuple_of(filter(None, inner)) if exact else UNKNOWN
            element = _common(inner, exact)
            return element and (types.list_of(element) if items else UNKNOWN)
        case eager.Entries(entries, exact):
            sides = ([pair[side] for pair in entries.values()] for side in (0, 1))
            keys, values = (
                _common([_once(_type_of, compiler, each, depth + 1, seen) for each in side], exact)
                for side in sides
            )
            return keys and values and (types.dict_of(keys, values) if entries else UNKNOWN)
        case eager.Foreign("torch.device"):
            return types.DEVICE
        case eager.External(name):
            entry = compiler.table.lookup(name)
            if isinstance(entry, Constant):
                return types.parse_type(entry.type)
            is_method = name == "torch.autograd.Function.apply"
            return None if entry or is_method or not name.startswith("torch.") else UNKNOWN
        case eager.Member(cls):
            is_plain = lineage.inherits(cls, "builtins.str", "enum.StrEnum")
            is_int = lineage.inherits(cls, "builtins.int", "enum.IntEnum")
            return (
                types.STR
                if is_plain
                else types.INT
                if is_int
                else classes.class_type(compiler, cls)
            )
        case eager.Instance(cls=eager.Class() as cls, is_module=False):
            return classes.instance_type(compiler, cls)
        case eager.NativeMethod():
            return UNKNOWN
    return None


def _common(found: list[Type | None], exact: bool) -> Type | None:
    if not found:
        return None if exact else UNKNOWN
    known = list(filter(None, found))
    return relations.unify_all(known) if len(known) == len(found) else None


def is_castable(value: eager.Value, wanted: Type) -> bool:
    """Whether Python's value can be given to a declared type. What is unknown can."""
    return _takes(wanted, value, 0, {})


def _takes(wanted: Type, value: eager.Value, depth: int, seen: _Seen) -> bool:
    kind = eager.kind_of(value)
    unsure = isinstance(value, eager.Unknown) and kind not in types.OF_PYTHON_TYPE
    if unsure or depth > _MAX_DEPTH or wanted.kind in ("Unknown", "Any"):
        return True
    if wanted.kind in ("Optional", "Union"):
        return any(_takes(member, value, depth, seen) for member in wanted.members)
    if isinstance(value, eager.External | eager.Foreign | eager.Member | eager.NativeMethod):
        return wanted != types.TENSOR
    if wanted.kind in _CASTS:
        return kind in _CASTS[wanted.kind] or (
            isinstance(value, eager.Tensor) and wanted != types.STR
        )
    if wanted == types.TENSOR:
        return isinstance(value, eager.Tensor)
    if wanted.kind == "Dict":
        return isinstance(value, eager.Entries)
    if wanted.kind not in ("List", "Tuple"):
        return kind is None or wanted.kind in ("list", "tuple")
    if not isinstance(value, eager.Items):
        return kind is str or isinstance(value, eager.Tensor)
    if wanted.kind == "List":
        return all(_once(_takes, wanted.args[0], item, depth + 1, seen) for item in value.items)
    if not value.exact:
        return True
    pairs = zip(value.items, wanted.args, strict=False)
    return len(value.items) == len(wanted.args) and all(
        _once(_takes, part, item, depth + 1, seen) for item, part in pairs
    )


def constant_of(compiler: Compiler, value: eager.Value) -> Typed | None:
    """A value as the compiler copies it into the code, or None if it cannot be a constant."""
    return _constant_of(compiler, value, 0, {})


def _constant_of(compiler: Compiler, value: eager.Value, depth: int, seen: _Seen) -> Typed | None:
    match value:
        case eager.Const(constant):
            return Typed(types.OF_PYTHON_TYPE[type(constant)], constant=constant)
        case eager.Items(kind, items, exact) if kind in (list, tuple) and depth < _MAX_DEPTH:
            parts = [_once(_constant_of, compiler, item, depth + 1, seen) for item in items]
            if None in parts:
                return None
            return Typed(types.tuple_of(part.type for part in parts if part) if exact else UNKNOWN)
        case eager.External(name) if isinstance(entry := compiler.table.lookup(name), Constant):
            return library_constant(entry)
        case eager.Unknown() | eager.External() | eager.Foreign("torch.device") | eager.Member():
            found = type_of(compiler, value)
            return found and Typed(found)
    return None


def library_constant(entry: Constant) -> Typed:
    constant = entry.value if isinstance(entry.value, int | float | str) else VARIES
    return Typed(types.parse_type(entry.type), constant=constant, named=entry.name)
