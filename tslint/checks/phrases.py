"""Phrases that several rules share."""

from tslint.infer.python import values as eager
from tslint.infer.script.values import Origin, Typed
from tslint.syntax.sites import Site


def why(value: Typed) -> str | None:
    """Where a value's type came from, as a clause that follows "because"."""
    match value.origin:
        case Origin("unannotated", site):
            return f"`{site.text}` has no annotation"
        case Origin("empty"):
            return "an empty container is taken to hold tensors"
        case Origin("mixed"):
            return "the container's items have several types"
        case Origin("power"):
            return "`**` gives a float even for ints"
        case Origin("boolean"):
            return "`and` and `or` always give a bool"
        case Origin("field", name=name):
            return f"the field `{name}` has no annotation"
        case Origin("attribute", name=name):
            return f"that is what `{name}` holds when the module is scripted"
    return None


def typed(value: Typed) -> str:
    """A type, with its reason if that may surprise."""
    surprising = value.origin and value.origin.kind in ("power", "boolean", "field", "empty")
    return f"`{value.type}` ({why(value)})" if surprising else f"`{value.type}`"


def origin(value: Typed) -> tuple[str, Site | None]:
    """The related place that gave a value its type."""
    found = value.origin
    if found and found.kind == "attribute":
        return f"`{found.name}` is set", found.site
    return "it gets its type", found.site if found and found.kind != "first-class" else None


def literal(value: eager.Value | None) -> tuple[str, Site | None]:
    """The related place at which a constant is written."""
    return "the value is written", value.site if isinstance(value, eager.Const) else None


def python_value(value: eager.Value) -> str:
    """What kind of object a value is, with its article."""
    match value:
        case eager.Items(kind, []) if kind is list:
            return "an empty list"
        case eager.Entries(entries) if not entries:
            return "an empty dict"
        case eager.Items(items=items) if any(map(_holds_module, items)):
            return f"a plain {_kind(value)} of modules"
        case eager.Entries(entries) if any(_holds_module(item) for _, item in entries.values()):
            return "a plain dict of modules"
        case eager.Function():
            return "a lambda" if value.name == "<lambda>" else "a function"
        case eager.Const(None):
            return "None"
    noun = _kind(value)
    return f"an {noun}" if noun.lstrip("`")[0] in "aeiouAEIOU" else f"a {noun}"


def _holds_module(value: eager.Value) -> bool:
    if isinstance(value, eager.Items):
        return any(isinstance(item, eager.Instance) and item.is_module for item in value.items)
    return isinstance(value, eager.Instance) and value.is_module


def _kind(value: eager.Value) -> str:
    match value:
        case eager.Instance():
            return f"`{value.class_name}` object"
        case eager.Foreign(name):
            return f"`{name}`"
        case eager.Bound():
            return "bound method"
        case eager.Partial():
            return "`functools.partial`"
        case eager.Tensor():
            return "tensor"
        case eager.Class():
            return "class"
        case eager.External(name):
            return f"reference to `{name}`"
    kind = eager.kind_of(value)
    return "iterator" if kind is map else kind.__name__ if kind else "Python object"
