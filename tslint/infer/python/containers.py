"""Lists, tuples, dicts and strings: iterating, indexing and their methods."""

from __future__ import annotations

import ast
from typing import Any

from tslint.infer.python import arrays, calls, layers, lineage, operators
from tslint.infer.python.frames import Frame, Run
from tslint.infer.python.values import (
    INT_ARRAY,
    MAX_ITEMS,
    NONE,
    NUMPY_INT,
    TENSOR,
    Arguments,
    Class,
    Const,
    Entries,
    External,
    Foreign,
    Function,
    Instance,
    Items,
    Member,
    Tensor,
    Unknown,
    Value,
    derived,
    key_of,
    kind_of,
    lifted,
    modules_in,
    sequence,
    text_of,
    widened,
)
from tslint.syntax.sites import Site

_STRING_METHODS: dict[str, type] = {
    **dict.fromkeys("lower upper strip lstrip rstrip title capitalize casefold".split(), str),
    **dict.fromkeys("replace join format removeprefix removesuffix".split(), str),
    **dict.fromkeys("startswith endswith isdigit isalpha isnumeric islower isupper".split(), bool),
    **dict.fromkeys("isdecimal isidentifier isalnum".split(), bool),
    **dict.fromkeys("find rfind index count".split(), int),
    **dict.fromkeys(["split", "rsplit"], list),
    **dict.fromkeys(["partition", "rpartition"], tuple),
}


def items_of(value: Value) -> Items:
    """What iterating over a value gives."""
    match value:
        case Items():
            return value
        case Entries(entries, exact):
            return Items(list, [key for key, _ in entries.values()], exact)
        case Const(str(text)) if len(text) <= MAX_ITEMS:
            return Items(list, [Const(letter) for letter in text])
        case Instance() if kind := lineage.container_kind(value.cls):
            slots = lineage.contents(value)
            if kind.endswith("Dict"):
                return Items(list, [Const(name) for name in slots], not value.open)
            return Items(list, [slot.value for slot in slots.values()], not value.open)
        case Class():
            members: list[Value] = [v for v in value.variables.values() if isinstance(v, Member)]
            return Items(list, members, exact=bool(members))
        case Tensor(numbers=tuple(numbers)):
            return Items(list, [Tensor(numbers=each) for each in numbers])
        case Tensor():
            return Items(list, [TENSOR], exact=False)
        case _ if value is INT_ARRAY:
            return Items(list, [NUMPY_INT], exact=False)
    return Items(list, [derived("item of an unknown value", None, value)], exact=False)


def distinct(values: list[Value]) -> list[Value]:
    return list({key_of(each): each for each in values}.values())


def as_set(values: list[Value], *, exact: bool) -> Items:
    unique = distinct(values)
    are_distinct = len(unique) < 2 or all(type(each) in (Const, Class, External) for each in unique)
    return sequence(set, unique, exact=exact and are_distinct)


def samples(items: Items) -> list[Value]:
    """A few values that stand for the items of a sequence of unknown length."""
    # Whatever a loop does to modules, it does to each that is known.
    kept = (e for i, e in enumerate(items.items) if i < 4 or modules_in(e))
    return list(map(widened, kept)) or [Unknown("item of an unknown value")]


def some_item(items: list[Value]) -> Value:
    """What is known of one of several values, without knowing which."""
    if items and all(item is items[0] or item == items[0] for item in items):
        return widened(items[0])
    kinds = {kind_of(item) for item in items}
    kind = kinds.pop() if len(kinds) == 1 else None
    return derived("unknown index", kind if kind in (int, float, bool, str) else None, *items)


def get_item(owner: Value, key: Value | slice, frame: Frame, node: ast.AST) -> Value:
    if isinstance(owner, Instance):
        method = lineage.find(owner.cls, "__getitem__")
        if isinstance(method, Function) and not isinstance(key, slice):
            return calls.invoke(method, Arguments([owner, key], {}, frame.site(node)), frame)
        return layers.item(owner, key, frame.site(node))
    if isinstance(owner, Tensor):
        return TENSOR
    if owner is INT_ARRAY:
        return arrays.item(key)
    if isinstance(owner, Entries) and not isinstance(key, slice):
        return _looked_up(owner, key) or Unknown("missing key")
    if isinstance(owner, Class) and not isinstance(key, slice):
        return owner.variables.get(text_of(key) or "") or owner
    position: Any = key.value if isinstance(key, Const) else key
    if isinstance(owner, Const) and isinstance(owner.value, str):
        return operators.computed(lambda text: text[position], str, owner)
    if not isinstance(owner, Items):
        return derived("item of an unknown value", None, owner)
    if isinstance(key, slice) and owner.exact:
        return Items(owner.kind, owner.items[key])
    if isinstance(key, slice) or kind_of(key) is slice:
        return Items(owner.kind, list(owner.items), owner.exact and not owner.items)
    if owner.exact and isinstance(position, int):
        inside = -len(owner.items) <= position < len(owner.items)
        return owner.items[position] if inside else Unknown("index out of range")
    return some_item(owner.items)


def _looked_up(owner: Entries, key: Value) -> Value | None:
    """None only if the key is known to be missing."""
    if found := owner.entries.get(key_of(key)):
        return found[1]
    if owner.exact and is_known(key):
        return None
    return derived("unknown key", None, key, *modules_in(*(v for _, v in owner.entries.values())))


def is_known(key: Value) -> bool:
    """All NumPy integers are one abstract value, which says nothing of what they equal."""
    return not isinstance(key, Unknown | Foreign)


def put(owner: Entries, key: Value, value: Value) -> None:
    owner.entries[key_of(key)] = key, value
    owner.exact &= is_known(key)


def set_item(owner: Value, key: Value | slice, value: Value, site: Site) -> None:
    if isinstance(owner, Instance):
        layers.set_item(owner, key, value, site)
    elif isinstance(owner, Entries) and not isinstance(key, slice):
        put(owner, key, value)
    elif isinstance(owner, Items):
        position = key.value if isinstance(key, Const) and owner.exact else None
        if isinstance(position, int) and -len(owner.items) <= position < len(owner.items):
            owner.items[position] = value
        else:
            owner.items, owner.exact = [Unknown("overwritten")], False


def delete_item(owner: Value, key: Value | slice) -> None:
    if isinstance(owner, Entries) and isinstance(key, Const):
        owner.entries.pop(key.value, None)
    elif isinstance(owner, Entries):
        owner.exact = False
    elif isinstance(owner, Items):
        _remove(owner, key.value if isinstance(key, Const) else key)
    elif isinstance(owner, Instance):
        layers.delete_item(owner, key)


def _remove(owner: Items, position: object) -> None:
    """If it is not known which item goes, none can be taken to be left."""
    is_inside = isinstance(position, int) and -len(owner.items) <= position < len(owner.items)
    if owner.exact and isinstance(position, int | slice) and (is_inside or type(position) is slice):
        del owner.items[position]
    else:
        owner.items, owner.exact = [some_item(owner.items)], False


def extend(owner: Value, more: Value, site: Site, run: Run) -> None:
    added = items_of(more)
    if isinstance(owner, Instance):
        layers.append(owner, added, site, run)
    elif isinstance(owner, Items):
        owner.items += added.items[: max(MAX_ITEMS - len(owner.items), 0)]
        owner.exact &= added.exact and not run.repeating and len(owner.items) < MAX_ITEMS
        if owner.kind is set:
            owner.items = distinct(owner.items)


def update(owner: Entries, more: Value) -> None:
    if isinstance(more, Entries):
        owner.entries |= more.entries
        owner.exact &= more.exact
        return
    pairs = items_of(more)
    owner.exact &= pairs.exact
    for pair in pairs.items:
        if isinstance(pair, Items) and pair.exact and len(pair.items) == 2:
            put(owner, *pair.items)
        else:
            # The unknown pairs may replace what is there.
            owner.entries = {k: (key, Unknown("updated")) for k, (key, _) in owner.entries.items()}
            owner.exact = False


def call_method(owner: Value, name: str, arguments: Arguments, frame: Frame) -> Value:
    if isinstance(owner, Items):
        return _of_sequence(owner, name, arguments, frame)
    if isinstance(owner, Entries):
        return _of_dict(owner, name, arguments)
    if arrays.is_array(owner) or (kind_of(owner) is float and name == "astype"):
        return arrays.call_method(owner, name, arguments)
    if kind_of(owner) is str and name in _STRING_METHODS:
        kind = _STRING_METHODS[name]
        padded = name == "format" and ":" in (text_of(owner) or "")
        if arguments.keywords or padded:
            return Unknown("formatted string", kind)
        return operators.computed(getattr(str, name), kind, owner, *arguments.positional)
    return derived("method of a built-in type", None, owner)


def _of_sequence(owner: Items, name: str, arguments: Arguments, frame: Frame) -> Value:
    match name, arguments.positional:
        case "_replace" | "_asdict", [] if owner.cls:
            fields = dict(zip(calls.field_names(owner.cls), owner.items, strict=True))
            if name == "_asdict":
                return Entries({key: (Const(key), value) for key, value in fields.items()})
            if arguments.more_keywords:
                fields = {key: Unknown("replaced") for key in fields}
            replaced = [arguments.keywords.get(key, value) for key, value in fields.items()]
            return Items(tuple, replaced, cls=owner.cls)
        case "append" | "add", [item]:
            extend(owner, Items(list, [item]), arguments.site, frame.run)
        case "extend" | "update", [more]:
            extend(owner, more, arguments.site, frame.run)
        case "insert", [position, item]:
            at = position.value if isinstance(position, Const) else None
            owner.items.insert(at if isinstance(at, int) else 0, item)
            owner.exact &= isinstance(at, int) and not frame.run.repeating
        case "reverse", []:
            owner.items.reverse()
        case "copy", []:
            return Items(owner.kind, list(owner.items), owner.exact)
        case "index" | "count", [item]:
            return operators.computed(lambda a, b: getattr(a, name)(b), int, owner, item)
        case "pop", [] | [Const(0 | -1)] as where if owner.exact and owner.items:
            owner.exact = not frame.run.repeating
            return owner.items.pop(0 if where and getattr(where[0], "value", -1) == 0 else -1)
        case "pop", where:
            taken = some_item(owner.items)
            delete_item(owner, where[0] if where else Const(-1))
            owner.exact &= not frame.run.repeating
            return taken
        case "remove" | "discard", [item]:
            outcomes = [operators.equal(each, item) for each in owner.items]
            if True in outcomes or None in outcomes:
                _remove(owner, None if None in outcomes else outcomes.index(True))
            owner.exact &= not frame.run.repeating
        case "clear", []:
            owner.items = []
        case _:
            owner.exact = False
            return Unknown("method of a list")
    return NONE


def _of_dict(owner: Entries, name: str, arguments: Arguments) -> Value:
    pairs = owner.entries.values()
    match name, arguments.positional:
        case "keys", []:
            return items_of(owner)
        case "values", []:
            return Items(map, [value for _, value in pairs], owner.exact)
        case "items", []:
            return Items(map, [Items(tuple, list(pair)) for pair in pairs], owner.exact)
        case "copy", []:
            return Entries(dict(owner.entries), owner.exact)
        case "get" | "pop" | "setdefault", [key, *default]:
            found = _looked_up(owner, key) or (default[0] if default else NONE)
            if name == "pop":
                delete_item(owner, key)
            elif name == "setdefault":
                put(owner, key, found)
            return found
        case "clear", []:
            owner.entries = {}
            return NONE
        case "popitem", _:
            owner.entries = {}
        case "update", sources:
            for source in sources:
                update(owner, source)
            for keyword, value in arguments.keywords.items():
                put(owner, lifted(keyword), value)
            owner.exact &= not arguments.more_keywords
            return NONE
    owner.exact = False
    return Unknown("method of a dict")
