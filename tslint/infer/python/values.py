"""What a Python expression is known to be."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from tslint.syntax.sites import Site

if TYPE_CHECKING:
    from tslint.infer.python.frames import Frame
    from tslint.infer.python.namespaces import Namespace
    from tslint.tables import ModuleClass


@dataclass(slots=True, eq=False)
class Unknown:
    """A value that cannot be worked out, though its Python type may be known."""

    reason: str
    kind: type | None = None
    # The constructor parameter that it stems from, if no construction site gave that a value.
    parameter: str | None = None
    # For the outcome of `==` or `is`: the operands, and whether the outcome is negated.
    equality: tuple[Value, Value, bool] | None = None
    # The modules that it may be, or be a part of. What is done to it may be done to them.
    among: tuple[Instance, ...] = ()


@dataclass(slots=True, eq=False)
class Const:
    """None, a bool, a number or a string; with its literal, if it comes straight from one."""

    value: object
    site: Site | None = None


@dataclass(slots=True, eq=False)
class Items:
    """A list, tuple, set or iterator. If it is not `exact`, its items are only samples."""

    kind: type
    items: list[Value]
    exact: bool = True
    # Its class, if it is a named tuple.
    cls: Class | None = None


@dataclass(slots=True, eq=False)
class Entries:
    """A dict, from each key's `key_of` to the key and its value."""

    entries: dict[object, tuple[Value, Value]]
    exact: bool = True


class Tensor(NamedTuple):
    role: Literal["plain", "parameter", "buffer"] = "plain"
    # What it holds, if it is a schedule such as `linspace` gives, or one value of that.
    numbers: tuple[float, ...] | float | None = None


class External(NamedTuple):
    """Something in torch, NumPy or the standard library, by its canonical dotted name."""

    name: str


@dataclass(slots=True, eq=False)
class Foreign:
    """An instance of such a library's class, of which only the class is known."""

    type: str


@dataclass(slots=True, eq=False)
class TypeExpression:
    """A subscripted or united type, kept as written for when it is used as an annotation."""

    node: ast.expr
    frame: Frame


@dataclass(slots=True, eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    # Where it was defined, which is where its free names are found.
    frame: Frame
    qualified_name: str
    owner: Class | None = None
    # What decorators made it: `staticmethod`, `property`, `export`, `ignore`, `script`...
    marks: frozenset[str] = frozenset()
    # The function that `functools.wraps` made it pass for, and whose source the compiler reads.
    wrapped: Function | None = None
    # The decorators that wrap it in other code. Those of libraries hide this file's globals.
    wrappers: tuple[Wrapper, ...] = ()
    # A property's setter, and the declarations made with `torch.jit._overload`.
    setter: Function | None = None
    overloads: tuple[Function, ...] = ()

    @property
    def name(self) -> str:
        return self.qualified_name.rpartition(".")[2]

    @property
    def site(self) -> Site:
        return Site(self.frame.namespace.source, self.node)

    @property
    def original(self) -> Function:
        return self.wrapped.original if self.wrapped else self


class Wrapper(NamedTuple):
    decorator: Site
    # The library's name for it, such as `torch.no_grad`; None for one written in Python source.
    library: str | None


@dataclass(eq=False)
class Class:
    node: ast.ClassDef | ast.Call
    frame: Frame
    qualified_name: str
    # Itself and its ancestors, in the order that attributes are sought.
    mro: list[Value] = field(default_factory=list)
    variables: dict[str, Value] = field(default_factory=dict)
    annotations: dict[str, ast.expr] = field(default_factory=dict)
    # `dataclass`, `script`, `interface`, `ignore` or `namedtuple`.
    marks: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return self.qualified_name.rpartition(".")[2]

    @property
    def site(self) -> Site:
        return Site(self.frame.namespace.source, self.node)


class Slot(NamedTuple):
    """An instance's attribute, with the statement or call that last set it."""

    value: Value
    site: Site
    kind: Literal["plain", "parameter", "buffer", "module"] = "plain"


class Layer(NamedTuple):
    """A call of the constructor of one of torch's own modules."""

    details: ModuleClass
    arguments: dict[str, Value]
    site: Site
    # False if `*args` or `**kwargs` may have given more.
    exact: bool
    # All that the compiler can tell of the arguments. Layers that agree in this are of one type.
    kinds: tuple[object, ...]
    # The attributes that were deleted afterwards, each with its place.
    deleted: tuple[tuple[str, Site], ...] = ()


class Hook(NamedTuple):
    function: Value
    site: Site
    kind: Literal["forward", "pre"]


@dataclass(slots=True, eq=False)
class Instance:
    cls: Class | External
    site: Site
    is_module: bool
    attributes: dict[str, Slot] = field(default_factory=dict)
    # What the outermost constructor was given, by parameter.
    arguments: dict[str, Value] = field(default_factory=dict)
    # Whether it may have attributes beyond these; for a container, other items.
    open: bool = False
    # Whether it has been run, which may have set attributes and sized lazy layers.
    called: bool = False
    # Whether it is the result of scripting, and so is not compiled again.
    scripted: bool = False
    layer: Layer | None = None
    hooks: tuple[Hook, ...] = ()
    # What `torch.nn.utils.parametrize` has put on it: the function that did so, and the call.
    parametrizations: tuple[tuple[str, Site], ...] = ()
    # The hooks of `load_state_dict`, which are not compiled.
    loaders: tuple[Value, ...] = ()
    # What has been put on its tensors, as by `self.weight.fast = None`, by those two names.
    tags: dict[tuple[str | None, str], Value] = field(default_factory=dict)

    def unhook(self) -> None:
        self.hooks = self.parametrizations = ()

    @property
    def class_name(self) -> str:
        return self.cls.name.rpartition(".")[2]


@dataclass(slots=True, eq=False)
class Bound:
    function: Function
    receiver: Value


@dataclass(slots=True, eq=False)
class NativeMethod:
    """A method that is not written in source that is read: of a list, a tensor, `nn.Module`."""

    receiver: Value
    name: str
    # The library class that it was found on, if `receiver` is an instance.
    owner: str | None = None


@dataclass(slots=True, eq=False)
class Partial:
    function: Value
    arguments: Arguments


@dataclass(slots=True, eq=False)
class Super:
    after: Class | External
    receiver: Value


@dataclass(slots=True, eq=False)
class Declared:
    """A value wrapped in `torch.jit.Attribute`."""

    value: Value
    annotation: TypeExpression


@dataclass(slots=True, eq=False)
class Member:
    """A member of an enum."""

    cls: Class
    name: str
    value: Value


@dataclass(slots=True, eq=False)
class Imported:
    """A module whose source is read."""

    namespace: Namespace


class Arguments(NamedTuple):
    positional: list[Value]
    keywords: dict[str, Value]
    site: Site
    # Whether an unknown `*args`, or an unknown `**kwargs`, may give more.
    more_positional: bool = False
    more_keywords: bool = False

    def get(self, index: int, keyword: str) -> Value | None:
        if index < len(self.positional):
            return self.positional[index]
        return self.keywords.get(keyword)

    def after(self, *first: Value) -> Arguments:
        positional, keywords, site, more_positional, more_keywords = self
        return Arguments([*first, *positional], keywords, site, more_positional, more_keywords)


Value = (
    Unknown
    | Const
    | Items
    | Entries
    | Tensor
    | External
    | Foreign
    | TypeExpression
    | Function
    | Class
    | Instance
    | Bound
    | NativeMethod
    | Partial
    | Super
    | Declared
    | Member
    | Imported
)

NONE = Const(None)
TRUE = Const(True)
FALSE = Const(False)
TENSOR = Tensor()
NDARRAY = Foreign("numpy.ndarray")
# An array that is known to have one dimension, and to hold ints.
INT_ARRAY = Foreign("numpy.ndarray")
NUMPY_INT = Foreign("numpy.int64")
NUMPY_BOOL = Foreign("numpy.bool")

SCALARS = {"int": int, "float": float, "bool": bool, "str": str}
# Longer sequences keep only samples, so that `[0] * 10**9` costs nothing.
MAX_ITEMS = 256


class NotConcreteError(Exception):
    """A value, or a part of it, is not known exactly."""


def concrete(value: Value, depth: int = 0) -> object:
    """The Python object, for a value made of constants alone."""
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Items) and value.exact and depth < 8:
        kind = value.kind if value.kind in (tuple, set) else list
        try:
            return kind([concrete(item, depth + 1) for item in value.items])
        except TypeError as error:
            raise NotConcreteError from error
    raise NotConcreteError


def lifted(plain: object) -> Value:
    """The inverse of `concrete`."""
    if isinstance(plain, str) and len(plain) > 4096:
        return Unknown("long string", str)
    if isinstance(plain, int) and plain.bit_length() > 256:
        return Unknown("huge number", int)
    if plain is None or isinstance(plain, (int, float, complex, str)):
        return Const(plain)
    if isinstance(plain, list | tuple | range):
        first = plain[: MAX_ITEMS + 1]
        return sequence(type(plain), [lifted(item) for item in first])
    return Unknown("unmodelled object")


def sequence(kind: type, items: list[Value], *, exact: bool = True) -> Items:
    if len(items) > MAX_ITEMS or (items and type(items[0]) is Items and _is_vast(items)):
        return Items(kind, [widened(item) for item in items[:4]], exact=False)
    return Items(kind, items, exact)


def _is_vast(rows: list[Value]) -> bool:
    """Rows that are one object cost nothing to repeat, but whoever reads them visits each."""
    cells = len(rows)
    for _ in range(8):
        if not rows or not isinstance(first := rows[0], Items):
            break
        rows = first.items
        cells *= len(rows)
    return cells > 64 * MAX_ITEMS


def widened(value: Value) -> Value:
    """Some value of the same type."""
    if isinstance(value, Const) and value.value is not None:
        return Unknown("varies", type(value.value))
    return value


def kind_of(value: Value) -> type | None:
    """The built-in Python type of a value, if it is known to have one."""
    if type(value) is Const:
        return type(value.value)
    if type(value) is Unknown or type(value) is Items:
        return value.kind
    return dict if type(value) is Entries else None


def key_of(value: Value) -> object:
    try:
        key = concrete(value)
    except NotConcreteError:
        return value
    return key if _hashable(key) else value


def _hashable(key: object) -> bool:
    return not isinstance(key, list | set) and (
        not isinstance(key, tuple) or all(map(_hashable, key))
    )


def text_of(value: Value | None) -> str | None:
    return value.value if isinstance(value, Const) and isinstance(value.value, str) else None


def derived(reason: str, kind: type | None, *sources: Value) -> Unknown:
    """An unknown value that remembers the constructor parameter and the modules behind it."""
    among = () if kind else modules_in(*sources)
    for source in sources:
        if isinstance(source, Unknown) and source.parameter:
            return Unknown(reason, kind, source.parameter, None, among)
    return Unknown(reason, kind, None, None, among)


def modules_in(*values: Value) -> tuple[Instance, ...]:
    """The modules that some values are, hold directly or may be a part of."""
    found: dict[Instance, None] = {}
    for value in values:
        for each in value.items if type(value) is Items else (value,):
            if type(each) is Instance and each.is_module:
                found[each] = None
            elif type(each) is Unknown and each.among:
                found.update(dict.fromkeys(each.among))
    return tuple(found)
