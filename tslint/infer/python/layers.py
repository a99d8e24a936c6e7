"""`nn.Module` itself, its containers, and torch's own layers as the tables describe them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tslint.infer.python import arrays, calls, changes, containers, lineage, natives
from tslint.infer.python.frames import Frame, Run
from tslint.infer.python.values import (
    NONE,
    NUMPY_INT,
    SCALARS,
    TENSOR,
    Arguments,
    Bound,
    Const,
    Entries,
    External,
    Function,
    Hook,
    Instance,
    Items,
    Layer,
    NativeMethod,
    Partial,
    Slot,
    Tensor,
    Unknown,
    Value,
    derived,
    kind_of,
    lifted,
    modules_in,
    text_of,
)
from tslint.syntax.sites import Site
from tslint.tables import OPAQUE, REQUIRED, Attribute, ModuleClass, Variant

_RETURNS_SELF = frozenset(
    "to cuda cpu eval train half float double bfloat16 type requires_grad_ share_memory"
    " to_empty".split()
)
MODULE_METHODS = _RETURNS_SELF | frozenset(
    "add_module register_module register_buffer register_parameter register_forward_hook"
    " register_forward_pre_hook apply modules named_modules children named_children append"
    " extend insert update items values keys __setattr__ __delattr__".split()
)
HANDLE = External("torch.utils.hooks.RemovableHandle")


def construct(cls: External, arguments: Arguments, frame: Frame) -> Instance:
    instance = Instance(cls, arguments.site, is_module=True)
    initialise(instance, cls.name, arguments, frame)
    return instance


def initialise(instance: Instance, base: str, arguments: Arguments, frame: Frame) -> None:
    """Do what the constructor of one of torch's module classes does."""
    if base in ("torch.nn.Module", "torch.jit.ScriptModule"):
        return
    if kind := lineage.container_kind(External(base)):
        given = arguments.positional or list(arguments.keywords.values())
        if kind == "Sequential" and not (len(given) == 1 and isinstance(given[0], Entries)):
            # A single unknown argument may be a dict of many layers.
            exact = not arguments.more_positional and [*map(type, given)] != [Unknown]
            append(instance, Items(list, given, exact), arguments.site, frame.run, fresh=True)
        elif given and kind_of(given[0]) is not type(None):
            _fill(instance, given[0], arguments.site, frame.run, by_name=not kind.endswith("List"))
    elif details := frame.run.program.table.module_class(base):
        names = [each.name for each in details.constructor if each.kind == "ordinary"]
        by_position = zip(names, arguments.positional, strict=False)
        given_by_name = (
            {} if arguments.more_positional else dict(by_position)
        ) | arguments.keywords
        exact = not (arguments.more_positional or arguments.more_keywords)
        for name, value in given_by_name.items():
            if arrays.is_number(value) and _takes_only_int(details, name):
                given_by_name[name] = NUMPY_INT
        values = given_by_name.values()
        kinds = (*given_by_name, *map(given_kind, values), NUMPY_INT in values)
        instance.layer = Layer(details, given_by_name, arguments.site, exact, kinds)
        for name, value in given_by_name.items():
            # A layer that is built from other modules has them compiled too.
            if isinstance(value, Instance) and value.is_module:
                instance.attributes[name] = Slot(value, arguments.site, "module")
            elif _is_surely_callable(value) and name in called_attributes(instance.layer):
                instance.attributes[name] = Slot(value, arguments.site)
    else:
        instance.open = True


def _takes_only_int(details: ModuleClass, parameter: str) -> bool:
    whole, real = (details.variant(parameter, kind) for kind in ("int", "float"))
    return bool(whole and real and (whole.outcome, real.outcome) == ("scripts", "invalid"))


def _is_surely_callable(value: Value) -> bool:
    """A layer looks up the function that a string names, and keeps anything else as it is."""
    return not isinstance(value, (Const, Unknown, Items))


def called_attributes(layer: Layer) -> list[str]:
    """The attributes, such as `activation`, that hold a function for `forward` to call."""
    if layer.details.name == "torch.nn.Transformer":
        # It hands the function on to the layers that it builds itself.
        builds = layer.exact and not {"custom_encoder", "custom_decoder"} <= layer.arguments.keys()
        return ["activation"] if builds else []
    return [name for name, each in layer.details.attributes.items() if each.kind == "function"]


def _fill(instance: Instance, given: Value, site: Site, run: Run, *, by_name: bool) -> None:
    if not by_name:
        append(instance, containers.items_of(given), site, run, fresh=True)
        return
    named = Entries({})
    containers.update(named, given)
    instance.open |= not named.exact
    for key, value in named.entries.values():
        set_item(instance, key, value, site)


def append(instance: Instance, more: Items, site: Site, run: Run, *, fresh: bool = False) -> None:
    instance.open |= not more.exact or (run.repeating > 0 and not fresh)
    for index, value in enumerate(more.items, len(lineage.contents(instance))):
        set_item(instance, Const(str(index)), value, site)


def set_item(instance: Instance, key: Value | slice, value: Value, site: Site) -> None:
    name = None if isinstance(key, slice) else text_of(key)
    if isinstance(key, Const) and isinstance(key.value, int) and not instance.open:
        names = list(lineage.contents(instance))
        name = names[key.value] if -len(names) <= key.value < len(names) else None
    if name is None:
        instance.open = True
        name = f"?{len(instance.attributes)}"
    instance.attributes[name] = Slot(value, site, lineage.item_kind(instance.cls))


def _insert(instance: Instance, position: Value, slot: Slot) -> None:
    held = lineage.contents(instance)
    if instance.open or not (isinstance(position, Const) and isinstance(position.value, int)):
        instance.open = True
        instance.attributes[f"?{len(instance.attributes)}"] = slot
        return
    slots = list(held.values())
    slots.insert(position.value, slot)
    for name in held:
        del instance.attributes[name]
    instance.attributes.update((str(index), each) for index, each in enumerate(slots))


def delete_item(instance: Instance, key: Value | slice) -> None:
    """What is taken out of a container is not compiled. The rest may be numbered anew."""
    names = list(lineage.contents(instance)) if lineage.container_kind(instance.cls) else []
    position: Any = key.value if isinstance(key, Const) else key
    if isinstance(position, int) and -len(names) <= position < len(names):
        position = slice(position, position + 1 or None)
    is_placed = isinstance(position, slice) and not instance.open
    for name in names[position] if is_placed else [each for each in names if each == position]:
        del instance.attributes[name]
    instance.open = True


def item(instance: Instance, key: Value | slice, site: Site) -> Value:
    if not lineage.container_kind(instance.cls):
        return Unknown("item of an object")
    slots = lineage.contents(instance)
    if isinstance(key, slice):
        chosen = slots if instance.open else dict(list(slots.items())[key])
        return replace(instance, site=site, attributes=chosen)
    if (name := text_of(key)) in slots:
        return slots[name].value
    values = [slot.value for slot in slots.values()]
    position = key.value if isinstance(key, Const) and not instance.open else None
    if isinstance(position, int) and -len(values) <= position < len(values):
        return values[position]
    return derived("unknown index", None, instance)


def descendants(*instances: Instance) -> list[Instance]:
    """Some modules and all beneath them, each once."""
    found, seen = list(instances), set(instances)
    for module in found:
        for child, _, _ in module.attributes.values():
            if type(child) is Instance and child.is_module and child not in seen:
                seen.add(child)
                found.append(child)
    return found


def _named_descendants(
    instance: Instance, path: str, seen: set[Instance]
) -> Iterator[tuple[str, Instance]]:
    seen.add(instance)
    yield path, instance
    for name, slot in list(instance.attributes.items()):
        child = slot.value
        if isinstance(child, Instance) and child.is_module and child not in seen:
            yield from _named_descendants(child, f"{path}.{name}".lstrip("."), seen)


def call_method(
    instance: Instance, method: NativeMethod, arguments: Arguments, frame: Frame
) -> Value:
    name, site, run = method.name, arguments.site, frame.run
    first = arguments.get(0, "name") or NONE
    slots = lineage.contents(instance) if name.endswith(("children", "s")) else {}
    changes.after_module_method(instance, name, site)
    match name:
        case "remove" | "__exit__" if instance.cls == HANDLE:
            for module in modules_in(instance.attributes["module"].value):
                module.hooks = tuple(hook for hook in module.hooks if hook.site != instance.site)
        case "__init__":
            initialise(instance, method.owner or "torch.nn.Module", arguments, frame)
        case "add_module" | "register_module" | "register_buffer" | "register_parameter":
            _register(instance, name.rpartition("_")[2], arguments, run)
        case "__setattr__" | "__delattr__":
            return natives.call(name.strip("_"), arguments.after(instance), frame)
        case "get_submodule":
            return _submodule(instance, text_of(arguments.get(0, "target")))
        case "set_submodule":
            target = text_of(arguments.get(0, "target"))
            path, _, last = (target or "").rpartition(".")
            key = Const(last) if target else Unknown("name", str)
            given = [_submodule(instance, target and path), key, arguments.get(1, "module") or NONE]
            return natives.call("setattr", Arguments(given, {}, site), frame)
        case "register_forward_hook" | "register_forward_pre_hook":
            function = arguments.get(0, "hook") or Unknown("hook")
            instance.hooks += (Hook(function, site, "pre" if "pre" in name else "forward"),)
            return Instance(HANDLE, site, False, {"module": Slot(instance, site)})
        case _ if name.endswith(("load_state_dict_pre_hook", "load_state_dict_post_hook")):
            instance.loaders += (arguments.get(0, "hook") or NONE,)
            return Unknown("handle")
        case "append" | "extend":
            more = Items(list, [first]) if name == "append" else containers.items_of(first)
            append(instance, more, site, run)
        case "update":
            _fill(instance, first, site, run, by_name=True)
        case "pop" | "clear":
            delete_item(instance, first if name == "pop" else slice(None))
            return Unknown("method of a container")
        case "insert" if len(arguments.positional) == 2:
            instance.open |= run.repeating > 0
            _insert(instance, first, Slot(arguments.positional[1], site, "module"))
        case "insert":
            instance.open = True
            return Unknown("method of a container")
        case "apply":
            _apply(instance, arguments, frame)
        case "modules" | "named_modules":
            pairs = list(_named_descendants(instance, "", set()))
            return _listing(name, pairs, exact=not any(each.open for _, each in pairs))
        case "children" | "named_children" | "values" | "items":
            return _listing(name, [(k, s.value) for k, s in slots.items()], exact=not instance.open)
        case "keys":
            return containers.items_of(instance)
        case _ if name not in _RETURNS_SELF:
            return Unknown("method of a module")
    return instance


def _submodule(instance: Instance, path: str | None) -> Value:
    found: Value = instance
    for name in filter(None, (path or "").split(".")):
        slot = found.attributes.get(name) if isinstance(found, Instance) else None
        found = slot.value if slot else derived("submodule", None, found)
    return derived("submodule", None, instance) if path is None else found


def _listing(
    method: str, pairs: list[tuple[str, Value]] | list[tuple[str, Instance]], *, exact: bool
) -> Items:
    if method.startswith("named") or method == "items":
        return Items(map, [Items(tuple, [Const(name), value]) for name, value in pairs], exact)
    return Items(map, [value for _, value in pairs], exact)


def _register(instance: Instance, kind: str, arguments: Arguments, run: Run) -> None:
    name = arguments.get(0, "name") or NONE
    value = arguments.get(1, {"buffer": "tensor", "parameter": "param"}.get(kind, "module"))
    changes.before_write(instance, name, value or NONE, arguments.site, run)
    if kind == "module":
        set_item(instance, Const(text_of(name)), value or Unknown("module"), arguments.site)
    elif (key := text_of(name)) is None:
        instance.open = True
    else:
        held = value or Unknown("tensor")
        instance.attributes[key] = Slot(
            held, arguments.site, "buffer" if kind == "buffer" else "parameter"
        )


def function_in(value: Value) -> Function | None:
    while isinstance(value, Bound | Partial):
        value = value.function
    return value if isinstance(value, Function) else None


def _apply(instance: Instance, arguments: Arguments, frame: Frame) -> None:
    given = arguments.get(0, "fn") or NONE
    function = function_in(given)
    if function and frame.run.constructing and changes.skips(function, instance, arguments.site):
        return
    for module in descendants(instance):
        calls.call(given, Arguments([module], {}, arguments.site), frame)


def attribute(instance: Instance, name: str) -> Value | None:
    """What `nn.Module`, or the constructor of one of torch's layers, has set."""
    if name == "training":
        return Unknown("mode", bool)
    if name == "_modules":
        return _modules_view(instance)
    layer = instance.layer
    if layer is None:
        return None
    described = layer_attribute(layer, name)
    if not isinstance(described, Attribute):
        return described
    if described.copies and (given := argument(layer, described.copies)):
        return given
    if described.type == "NoneType":
        return NONE
    if described.kind in ("parameter", "buffer"):
        return Tensor(described.kind)
    if described.value is not OPAQUE:
        return lifted(described.value)
    if described.type.startswith("Tuple[int"):
        return Items(tuple, [Unknown("size", int) for _ in described.type.split(",")])
    return TENSOR if described.type == "Tensor" else Unknown("layer", SCALARS.get(described.type))


def _modules_view(instance: Instance) -> Instance:
    """`_modules` as a dict-like module that shares the instance's attributes."""
    return replace(instance, cls=External("torch.nn.ModuleDict"))


def argument(layer: Layer, parameter: str) -> Value | None:
    """What a constructor parameter was given, or its default."""
    if parameter in layer.arguments:
        return layer.arguments[parameter]
    default = layer.details.default(parameter)
    return None if default in (OPAQUE, REQUIRED) or not layer.exact else lifted(default)


def layer_attribute(layer: Layer, name: str) -> Attribute | Unknown | None:
    """An attribute of the table's sample, as this layer's arguments change it."""
    details = layer.details
    if layer.deleted and name in dict(layer.deleted):
        return None
    if details.sample is None:
        return Unknown("layer without a sample")
    found = details.attributes.get(name)
    for parameter in dict.fromkeys(v.parameter for v in details.variants if name in v.attributes):
        if parameter not in layer.arguments and layer.exact:
            continue
        variant = variant_for(details, parameter, layer.arguments.get(parameter))
        if variant is None and not _is_as_sampled(
            details, parameter, layer.arguments.get(parameter)
        ):
            return Unknown("depends on an unknown argument")
        if variant and name in variant.attributes:
            changed = variant.attributes[name]
            # An argument that removes the attribute's value wins over one that retypes it.
            found = found if found and found.type == "NoneType" and changed is None else changed
    return found


def _is_as_sampled(details: ModuleClass, parameter: str, value: Value | None) -> bool:
    sampled = (details.sample or {}).get(parameter, details.default(parameter))
    return value is not None and given_kind(value) == given_kind(lifted(sampled)) is not None


def variant_for(details: ModuleClass, parameter: str, value: Value | None) -> Variant | None:
    given = value and given_kind(value)
    return details.variant(parameter, given) if given else None


def given_kind(value: Value) -> str | None:
    """How the tables name this kind of argument."""
    kind = kind_of(value)
    if isinstance(value, Const) and (kind is bool or value.value is None):
        return str(value.value)
    if isinstance(value, Items) and kind in (list, tuple):
        inner = {kind_of(each) for each in value.items}
        return f"{kind.__name__}[{inner.pop().__name__}]" if inner in ({int}, {float}) else None  # type: ignore[union-attr]
    return kind.__name__ if kind in (int, float, str) and kind else None
