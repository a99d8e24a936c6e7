"""What the compiler makes of a dotted name. An entry's `name` is the canonical one."""

from typing import Any, Literal, NamedTuple

from tslint.tables.signatures import (
    Signature,
    read_signature,
    read_signatures,
    read_value,
)


class Builtin(NamedTuple):
    """A call becomes the operator `symbol`, and fails if that has no overloads."""

    name: str
    symbol: str


class Function(NamedTuple):
    """A Python function that compiles. Several signatures are overloads, tried in order."""

    name: str
    signatures: tuple[Signature, ...]


class Dispatch(NamedTuple):
    """One of two functions, chosen by a bool argument that must be known when compiling."""

    name: str
    argument: str
    position: int
    default: bool
    if_true: "Signature | Dispatch"
    if_false: "Signature | Dispatch"


class Uncompilable(NamedTuple):
    """A function that the compiler refuses, whatever its arguments."""

    name: str
    reason: str


class PythonCall(NamedTuple):
    """A call compiles but stays in Python, so that saving fails."""

    name: str
    # None for a callable object, which is taken to map any number of tensors to one.
    signature: Signature | None


class SpecialForm(NamedTuple):
    """The compiler treats it in a way of its own, as it does `torch.jit.annotate`."""

    name: str


class Class(NamedTuple):
    """A class. For the kind `module`, `Table.module_class` has the rest."""

    name: str
    # A call of a `builtin` one is an operator, and that of a `python` one stays in Python.
    kind: Literal[
        "module",
        "exception",
        "builtin",
        "scriptable",
        "named-tuple",
        "enum",
        "python",
        "unscriptable",
    ]
    # Its ancestors in resolution order, without `object`.
    bases: tuple[str, ...]
    # The operator of a `builtin` one; `prim::LegacyTypedConstructor` is a form of its own.
    symbol: str | None
    # What a call takes, if the class is scriptable or a named tuple.
    constructor: Signature | None
    # A named tuple's fields, or a scriptable class's attributes: (name, type).
    fields: tuple[tuple[str, str], ...]
    methods: dict[str, Signature]


class Namespace(NamedTuple):
    """A Python module. If it is `complete`, the table has every name in it."""

    name: str
    complete: bool


class Constant(NamedTuple):
    """A value that the compiler copies in. A dtype, layout or memory format is an `int`."""

    name: str
    type: str
    value: object
    role: Literal["dtype", "layout", "memory_format", "qscheme"] | None


class Opaque(NamedTuple):
    """Any other Python object, which compiled code cannot use as a value."""

    name: str
    python_type: str


class Foreign(NamedTuple):
    """Something that torch imports from elsewhere, under its real name: `typing.List`."""

    name: str


class Absent(NamedTuple):
    """A name that its completely listed namespace does not have."""

    name: str


Entry = (
    Builtin
    | Function
    | Dispatch
    | Uncompilable
    | PythonCall
    | SpecialForm
    | Class
    | Namespace
    | Constant
    | Opaque
    | Foreign
    | Absent
)


def read_entry(name: str, stored: dict[str, Any]) -> Entry | None:
    match stored["is"]:
        case "build-dependent":
            return None
        case "foreign":
            return Foreign(stored["home"])
        case "builtin":
            return Builtin(name, stored["symbol"])
        case "function":
            return Function(name, read_signatures(stored["signatures"]))
        case "dispatch":
            return _read_dispatch(name, stored)
        case "uncompilable":
            return Uncompilable(name, stored["reason"])
        case "python-call":
            return PythonCall(name, _read_optional(stored.get("signature")))
        case "special-form":
            return SpecialForm(name)
        case "class":
            return _read_class(name, stored)
        case "namespace":
            return Namespace(name, stored["complete"])
        case "constant":
            return Constant(name, stored["type"], read_value(stored["value"]), stored.get("role"))
    return Opaque(name, stored["python_type"])


def _read_dispatch(name: str, stored: dict[str, Any]) -> Dispatch:
    if_true, if_false = (
        _read_dispatch(name, each) if "is" in each else read_signature(each)
        for each in stored["signatures"]
    )
    flag = stored["argument"], stored["position"], stored["default"]
    return Dispatch(name, *flag, if_true, if_false)


def _read_optional(stored: dict[str, Any] | None) -> Signature | None:
    return read_signature(stored) if stored else None


def _read_class(name: str, stored: dict[str, Any]) -> Class:
    return Class(
        name,
        stored["kind"],
        tuple(stored["bases"]),
        stored.get("symbol"),
        _read_optional(stored.get("constructor")),
        tuple(stored.get("fields", {}).items()),
        {method: read_signature(each) for method, each in stored.get("methods", {}).items()},
    )
