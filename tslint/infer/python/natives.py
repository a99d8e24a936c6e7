"""Python's built-in functions."""

from __future__ import annotations

import ast
import builtins

from tslint.infer.python import (
    arrays,
    calls,
    changes,
    containers,
    definitions,
    lineage,
    objects,
    operators,
)
from tslint.infer.python.frames import Frame
from tslint.infer.python.values import (
    FALSE,
    NONE,
    NUMPY_INT,
    SCALARS,
    TRUE,
    Arguments,
    Bound,
    Class,
    Const,
    Entries,
    External,
    Foreign,
    Function,
    Instance,
    Items,
    Member,
    Partial,
    Super,
    Tensor,
    Unknown,
    Value,
    derived,
    kind_of,
    modules_in,
    sequence,
    text_of,
)

# The abstract classes that a built-in type is an instance of.
_ABSTRACT: dict[str, tuple[type, ...]] = {
    "numbers.Number": (int, float, complex),
    "numbers.Real": (int, float),
    "numbers.Integral": (int,),
    "typing.Sequence": (list, tuple, str, range),
    "typing.Iterable": (list, tuple, str, range, dict, set, map),
    "typing.Mapping": (dict,),
    "typing.Dict": (dict,),
    "typing.List": (list,),
    "typing.Tuple": (tuple,),
}


def call(name: str, arguments: Arguments, frame: Frame) -> Value:
    if arguments.more_positional:
        return Unknown("starred argument")
    for model in (_reflective, _numeric, _sequential):
        if (result := model(name, arguments, frame)) is not None:
            return result
    return (
        NONE
        if name == "print"
        else derived("result of a built-in function", None, *modules_in(*arguments.positional))
    )


def _numeric(name: str, arguments: Arguments, frame: Frame) -> Value | None:
    values = arguments.positional
    match name, values:
        case "int" | "float" | "str" | "repr", [value]:
            return operators.computed(getattr(builtins, name), SCALARS.get(name, str), value)
        case "bool", [value]:
            return operators.unary(ast.Not(), operators.unary(ast.Not(), value))
        case "abs", [value]:
            return (
                value
                if isinstance(value, Tensor)
                else operators.computed(abs, kind_of(value), value)
            )
        case "round", [value]:
            return operators.computed(round, int if kind_of(value) else None, value)
        case "pow", [base, exponent]:
            return operators.binary(ast.Pow(), base, exponent)
        case "divmod", [_, _]:
            return operators.computed(divmod, None, *values)
        case "min" | "max" | "sum", [first, *rest] if not arguments.keywords:
            spread = values if rest and name != "sum" else containers.items_of(first).items
            if name == "sum" and NUMPY_INT in spread:
                return Unknown(arrays.NUMBER)
            kind = kind_of(containers.some_item(spread))
            kind = int if kind is bool and name == "sum" else kind
            return operators.computed(getattr(builtins, name), kind, *values)
        case "len", [value]:
            items = containers.items_of(value)
            return Const(len(items.items)) if items.exact else derived("length", int, value)
        case "any" | "all", [value]:
            items = containers.items_of(value)
            truths = {operators.truth(item) for item in items.items}
            if None in truths or not items.exact:
                return derived(name, bool, *items.items)
            return TRUE if getattr(builtins, name)(truths) else FALSE
    return None


def _sequential(name: str, arguments: Arguments, frame: Frame) -> Value | None:
    values = arguments.positional
    match name, values:
        case "range", _:
            made = operators.computed(range, None, *values)
            exact = isinstance(made, Items) and made.exact and len(made.items) <= 64
            return made if exact else Items(range, [derived("counter", int, *values)], exact=False)
        case "list" | "tuple" | "set", [] | [_]:
            items = containers.items_of(values[0]) if values else Items(list, [])
            if name == "set":
                return containers.as_set(items.items, exact=items.exact)
            return Items(getattr(builtins, name), list(items.items), items.exact)
        case "next", [Items() as iterator, *_]:
            taken = derived("next item", None, iterator)
            containers.delete_item(iterator, Unknown("taken"))
            return taken
        case "slice", _:
            return Unknown("slice", slice)
        case "dict", [] | [_]:
            result = Entries({})
            containers.call_method(result, "update", arguments, frame)
            return result
        case "reversed" | "iter", [value]:
            items = containers.items_of(value)
            return Items(map, items.items[:: -1 if name == "reversed" else 1], items.exact)
        case "sorted", [value]:
            made = (
                Unknown("sorted") if arguments.keywords else operators.computed(sorted, None, value)
            )
            unordered = Items(list, list(containers.items_of(value).items), exact=False)
            return made if isinstance(made, Items) else unordered
        case "enumerate", [value, *_]:
            items, start = containers.items_of(value), arguments.get(1, "start") or Const(0)
            counts = [
                operators.binary(ast.Add(), start, Const(i))
                if items.exact
                else Unknown("counter", int)
                for i in range(len(items.items))
            ]
            return _zipped([Items(list, counts, items.exact), items])
        case "zip", _:
            return _zipped([containers.items_of(value) for value in values])
        case "map", [function, *sources]:
            rows = _zipped([containers.items_of(source) for source in sources])
            given = (containers.items_of(row).items for row in rows.items)
            results = [
                calls.call(function, Arguments(row, {}, arguments.site), frame) for row in given
            ]
            return sequence(map, results, exact=rows.exact)
    return None


def _zipped(columns: list[Items]) -> Items:
    if all(column.exact for column in columns):
        rows = zip(*(column.items for column in columns), strict=False)
        return Items(map, [Items(tuple, list(row)) for row in rows])
    sample = [containers.some_item(column.items) for column in columns]
    return Items(map, [Items(tuple, sample)], exact=False)


def _reflective(name: str, arguments: Arguments, frame: Frame) -> Value | None:
    site = arguments.site
    match name, arguments.positional:
        case "isinstance" | "issubclass", [value, wanted]:
            cls = _type_of(value) if name == "isinstance" else value
            outcome = _is_subclass(cls, wanted, frame)
            return derived(name, bool, value) if outcome is None else TRUE if outcome else FALSE
        case "getattr" | "hasattr", [owner, key, *default]:
            attribute = text_of(key)
            found = objects.get_attribute(owner, attribute, frame, site.node) if attribute else key
            if name == "getattr":
                missing = default[0] if default else Unknown("no such attribute")
                return (
                    (found or missing) if attribute else derived("unknown name", None, key, owner)
                )
            is_set = isinstance(owner, Instance) and attribute in owner.attributes
            if isinstance(found, Unknown) and not is_set:
                return derived("hasattr", bool, owner, key)
            return TRUE if found else FALSE
        case "setattr", [owner, key, value]:
            if (attribute := text_of(key)) is None:
                changes.before_write(owner, key, value, site, frame.run)
            if attribute is None and isinstance(owner, Instance):
                owner.open, attribute = True, f"?{len(owner.attributes)}"
            if attribute:
                objects.set_attribute(owner, attribute, value, site, frame.run)
            return NONE
        case "delattr", [owner, key]:
            if attribute := text_of(key):
                objects.delete_attribute(owner, attribute, site, frame.run)
            else:
                changes.before_write(owner, key, Unknown("deleted"), site, frame.run)
            return NONE
        case "vars", [Instance() as owner]:
            return objects.get_attribute(owner, "__dict__", frame, site.node)
        case "type", [value]:
            return _type_of(value)
        case "callable", [value]:
            if isinstance(value, Unknown | Instance | Foreign) and not getattr(
                value, "is_module", False
            ):
                return FALSE if kind_of(value) else derived(name, bool, value)
            return FALSE if kind_of(value) or isinstance(value, Tensor) else TRUE
        case "super", [Class() as after, receiver]:
            return Super(after, receiver)
        case "super", [External() as after, Instance() as receiver]:
            # Naming the base class skips its constructor.
            return Super(after, receiver)
        case "staticmethod" | "classmethod" | "property", [Function() as function, *_]:
            return definitions.marked(function, name)
    return None


def _type_of(value: Value) -> Value:
    if (kind := kind_of(value)) and not (type(value) is Items and value.cls):
        return External(f"builtins.{kind.__name__}")
    match value:
        case Instance(cls) | Member(cls) | Items(cls=Class() as cls):
            return cls
        case Tensor(role):
            return External("torch.nn.Parameter" if role == "parameter" else "torch.Tensor")
        case Foreign(name):
            return External(name)
        case Function() | Bound():
            return External("types.FunctionType")
        case Partial():
            return External("functools.partial")
        case Class():
            return External("builtins.type")
        case External(name) if name.startswith("torch.nn."):
            is_class = name.rpartition(".")[2][0].isupper()
            return External("builtins.type" if is_class else "types.FunctionType")
    return derived("type", None, value)


def _is_subclass(cls: Value, wanted: Value, frame: Frame) -> bool | None:
    if isinstance(wanted, Items):
        outcomes = {_is_subclass(cls, each, frame) for each in wanted.items}
        return True if True in outcomes else None if None in outcomes else False
    if not isinstance(cls, (Class, External)) or not isinstance(wanted, (Class, External)):
        return None
    table = frame.run.program.table
    ancestors = lineage.ancestry(cls, table)
    if wanted in ancestors:
        return True
    if wanted.name == "typing.Callable":
        return cls.name in ("builtins.type", "types.FunctionType", "functools.partial") or None
    if isinstance(cls, External) and cls.name.startswith("builtins."):
        kind = getattr(builtins, cls.name.removeprefix("builtins."), type(None))
        named = getattr(builtins, wanted.name.removeprefix("builtins."), ())
        if (wanted.name, kind) in (("collections.OrderedDict", dict), ("torch.Size", tuple)):
            return None
        bases = _ABSTRACT.get(wanted.name) or (named if isinstance(named, type) else ())
        return isinstance(kind, type) and issubclass(kind, bases)
    if isinstance(cls, Class) and "namedtuple" in cls.marks:
        return tuple in _ABSTRACT.get(wanted.name, ()) or wanted.name == "builtins.tuple"
    is_numpy = cls.name.startswith("numpy.") and wanted.name.startswith("numpy.")
    if is_numpy and "numpy.ndarray" not in (cls.name, wanted.name):
        return None
    if wanted.name in _ABSTRACT or any(isinstance(each, Unknown) for each in ancestors):
        return None
    return False
