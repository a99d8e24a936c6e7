"""How the compiler relates two types. An unknown type fits everywhere."""

from tslint.infer.types import (
    ANY,
    BOOL,
    COMPLEX,
    DEVICE,
    FLOAT,
    INT,
    NONE,
    NUMBER,
    STR,
    TENSOR,
    UNKNOWN,
    Type,
    bounded,
    list_of,
    optional,
    tuple_of,
    union,
)

# The kinds that each of the schemas' wildcard types stands for.
_WILDCARDS = {
    "AnyClassType": ("class", "module"),
    "AnyEnumType": ("enum",),
    "AnyListType": ("List",),
    "AnyTupleType": ("Tuple",),
    "list": ("List",),
    "tuple": ("Tuple",),
}


def is_subtype(actual: Type, wanted: Type) -> bool:
    return actual is wanted or _is_subtype(actual, wanted)


def _is_subtype(actual: Type, wanted: Type) -> bool:
    if actual == wanted or wanted == ANY or "Unknown" in (actual.kind, wanted.kind):
        return True
    if actual.kind in ("Optional", "Union"):
        return all(is_subtype(member, wanted) for member in actual.members)
    match wanted.kind:
        case "Optional" | "Union" if actual == NUMBER and NUMBER not in wanted.members:
            return {INT, FLOAT, COMPLEX} <= set(wanted.members)
        case "Optional" | "Union":
            return any(is_subtype(actual, member) for member in wanted.members)
        case "number":
            return actual in (INT, FLOAT, COMPLEX)
        case "Tuple" if actual.kind == "Tuple":
            # A named tuple can stand for a plain one, but not the other way round.
            return (
                wanted.fields in ((), actual.fields)
                and len(actual.args) == len(wanted.args)
                and all(map(is_subtype, actual.args, wanted.args))
            )
        case "List" | "Dict" if actual.kind == wanted.kind:
            return all(map(_is_same, actual.args, wanted.args))
        case "Future" | "Await" if actual.kind == wanted.kind:
            return all(map(is_subtype, actual.args, wanted.args))
        case "interface":
            return actual.kind in ("class", "module", "interface")
    return actual.kind in _WILDCARDS.get(wanted.kind, ())


def _is_same(first: Type, second: Type) -> bool:
    if first == second or not (first.known and second.known):
        return True
    # The field names of a tuple inside a container are not compared.
    same_head = first.kind == second.kind and len(first.args) == len(second.args) > 0
    return same_head and all(map(_is_same, first.args, second.args))


def unify(first: Type, second: Type, *, to_union: bool = False) -> Type | None:
    """The type of a value that may be either, or None if the compiler has none."""
    if first == second:
        return first
    if UNKNOWN in (first, second):
        return UNKNOWN
    if is_subtype(first, second) or is_subtype(second, first):
        if not (first.known and second.known):
            return second if first.known else first
        return second if is_subtype(first, second) else first
    merged = _unify_parts(first, second, to_union)
    return union([first, second]) if merged is None and to_union else merged


def _unify_parts(first: Type, second: Type, to_union: bool) -> Type | None:
    if NONE in (first, second):
        return union([first, second])
    if "Optional" in (first.kind, second.kind):
        merged = unify(first.present, second.present)
        return merged and optional(merged)
    if first.kind == second.kind == "Tuple" and len(first.args) == len(second.args):
        pairs = zip(first.args, second.args, strict=True)
        elements = [unify(a, b, to_union=to_union) for a, b in pairs]
        return None if None in elements else tuple_of(filter(None, elements))
    return None


def converted(actual: Type, wanted: Type, *, implicit: bool = True) -> Type:
    """What a value becomes where `wanted` is expected, which may still not fit.

    A tuple always turns into a list. The other conversions need `implicit`.
    """
    if wanted.kind == "Optional" and actual.kind not in ("Optional", "NoneType"):
        wanted = wanted.present
    if actual.kind == "Tuple":
        if fits_as_list(actual, wanted):
            return wanted
        same_length = wanted.kind == "Tuple" and len(actual.args) == len(wanted.args)
        if same_length and not is_subtype(actual, wanted):
            pairs = zip(actual.args, wanted.args, strict=True)
            return tuple_of(converted(a, w, implicit=implicit) for a, w in pairs)
    elif implicit and wanted in _IMPLICIT.get(actual.kind, ()):
        return wanted
    return actual


_IMPLICIT = {
    TENSOR.kind: (INT, FLOAT, COMPLEX, NUMBER),
    NUMBER.kind: (INT, FLOAT, COMPLEX),
    BOOL.kind: (INT, FLOAT, NUMBER),
    STR.kind: (DEVICE,),
}


def fits(actual: Type, wanted: Type) -> bool:
    """Whether a value is accepted as it is or after an implicit conversion."""
    return is_subtype(actual, wanted) or is_subtype(converted(actual, wanted), wanted)


def fits_as_list(actual: Type, wanted: Type) -> bool:
    if wanted.kind != "List" or actual.kind != "Tuple":
        return False
    return all(is_subtype(element, wanted.args[0]) for element in actual.args)


def bind_variables(formal: Type, actual: Type, bound: dict[str, Type]) -> bool:
    """Extend `bound` with what `actual` says of the type variables in `formal`."""
    if formal.kind == "variable":
        previous = bound.setdefault(formal.name, actual)
        return unify(previous, actual) is not None
    if not has_variables(formal):
        return True
    if actual == UNKNOWN:
        return all(bind_variables(arg, UNKNOWN, bound) for arg in formal.args)
    if formal.kind == "Optional":
        return actual == NONE or bind_variables(formal.args[0], actual.present, bound)
    if formal.kind == "List" and actual.kind == "Tuple":
        element = unify_all(actual.args)
        return element is not None and bind_variables(formal, list_of(element), bound)
    if formal.kind != actual.kind or len(formal.args) != len(actual.args):
        return False
    return all(bind_variables(f, a, bound) for f, a in zip(formal.args, actual.args, strict=True))


def unify_all(types: tuple[Type, ...] | list[Type], *, to_union: bool = False) -> Type | None:
    merged = types[0] if types else None
    for each in types[1:]:
        merged = merged and unify(merged, each, to_union=to_union)
    return merged


def has_variables(formal: Type) -> bool:
    return formal.kind == "variable" or any(map(has_variables, formal.args))


def substitute(formal: Type, bound: dict[str, Type]) -> Type:
    if formal.kind == "variable":
        return bound.get(formal.name, UNKNOWN)
    if not has_variables(formal):
        return formal
    args = tuple(substitute(arg, bound) for arg in formal.args)
    return optional(args[0]) if formal.kind == "Optional" else bounded(formal._replace(args=args))
