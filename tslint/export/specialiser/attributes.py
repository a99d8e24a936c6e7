"""Attribute access, by Python's rules, following any part of it that is written in Python."""

from __future__ import annotations

import functools
import math
import operator
import types
from dataclasses import dataclass

import torch

from . import arrays, caches, calls, contexts, fixing, prelude, scalars, schemas, sequences, tensors
from .branches import settle
from .errors import Raised, Unsupported
from .evaluation import Evaluation
from .frames import Closure
from .origins import is_followed
from .registry import handles
from .tensors import BoundMethod
from .values import (
    ABSENT,
    Residual,
    Shape,
    Symbol,
    Value,
    class_of,
    is_dynamic_list,
    is_tensor,
)

_MODULE_SLOTS = ("_parameters", "_buffers", "_modules")


@dataclass(eq=False)
class Super:
    cls: type
    instance: Value


def get(ev: Evaluation, value: Value, name: str) -> Value:
    def step() -> Value:
        if (found := lookup(ev, value, name)) is ABSENT:
            kind = class_of(ev.plain(value)).__name__
            raise Raised(AttributeError(f"'{kind}' object has no attribute '{name}'"))
        return found

    return settle(ev, step)


def lookup(ev: Evaluation, value: Value, name: str) -> Value:
    """`ABSENT` if there is no such attribute."""
    owner = ev.plain(value)
    if isinstance(owner, Residual) or type(owner) is Shape:
        return _of_residual(ev, owner, name)
    if type(owner) is Super:
        return _of_super(ev, owner, name)
    if isinstance(owner, (type, types.ModuleType, torch.jit.ScriptModule)):
        return ev.present(calls.natively(getattr, owner, name, ABSENT))
    try:
        if is_written_in_python(owner, "__getattribute__"):
            return calls.call_special(ev, "__getattribute__", owner, name)
        if (found := _ordinary(ev, owner, name)) is not ABSENT:
            return found
    except Raised as raised:
        if not isinstance(raised.error, AttributeError):
            raise
    fallback = special(type(owner), "__getattr__")
    if fallback is torch.nn.Module.__getattr__:
        return _registered(ev, owner, name)
    try:
        return ABSENT if fallback is ABSENT else calls.call(ev, fallback, [owner, name], {})
    except Raised as raised:
        if not isinstance(raised.error, AttributeError):
            raise
        return ABSENT


def put(ev: Evaluation, value: Value, name: str, item: Value) -> None:
    """Sets the attribute, or deletes it if `item` is `ABSENT`."""

    def step() -> None:
        owner = ev.plain(value)
        if is_tensor(owner):
            _put_on_tensor(ev, owner, name, item)
        elif isinstance(owner, type):
            ev.heap.touch(owner)
            calls.natively(delattr, owner, name) if item is ABSENT else calls.natively(
                setattr, owner, name, item
            )
        elif item is ABSENT:
            calls.call_special(ev, "__delattr__", owner, name)
        else:
            calls.call_special(ev, "__setattr__", owner, name, item)

    settle(ev, step)


def special(cls: type, name: str) -> Value:
    """What `cls` or a base class holds under `name`, unbound."""
    for base in cls.__mro__:
        if name in vars(base):
            return vars(base)[name]
    return ABSENT


def is_written_in_python(value: Value, name: str) -> bool:
    """Whether the special method `name` of `value` has to be followed."""
    if isinstance(value, Residual):
        return False
    method = special(type(value), name)
    return type(method) is types.FunctionType and is_followed(method)


def bind(ev: Evaluation, member: Value, instance: Value) -> Value:
    """What a class's `member` is, when it is read from `instance`."""
    cls = class_of(instance)
    if type(member) in (types.FunctionType, Closure):
        return types.MethodType(member, instance)
    if isinstance(member, property):
        return calls.call(ev, member.fget, [instance], {})
    if isinstance(member, functools.cached_property):
        value = calls.call(ev, member.func, [instance], {})
        ev.heap.set(namespace(instance), member.attrname, value)
        return value
    if is_written_in_python(member, "__get__"):
        return calls.call_special(ev, "__get__", member, instance, cls)
    if not hasattr(type(member), "__get__"):
        return ev.present(member)
    return ev.resolve(calls.natively(member.__get__, instance, cls))


def _ordinary(ev: Evaluation, owner: Value, name: str) -> Value:
    if name == "training":
        ev.relied_on.add(name)
    member = special(type(owner), name)
    is_data_descriptor = hasattr(type(member), "__set__")
    held = ABSENT if is_data_descriptor else ev.present(namespace(owner).get(name, ABSENT))
    if held is not ABSENT:
        return held
    if member is ABSENT:
        # A compiled class, such as a bound method, may find attributes in a way of its own.
        hooks = special(type(owner), "__getattribute__"), special(type(owner), "__getattr__")
        is_compiled = type(hooks[0]) is not types.FunctionType and hooks[1] is ABSENT
        if is_compiled and name not in namespace(owner):
            return calls.natively(getattr, owner, name, ABSENT)
        return ABSENT
    return bind(ev, member, owner)


def namespace(owner: Value) -> dict[str, Value]:
    try:
        found: dict[str, Value] = object.__getattribute__(owner, "__dict__")
    except AttributeError:
        return {}
    return found


def _registered(ev: Evaluation, module: torch.nn.Module, name: str) -> Value:
    for slots in _MODULE_SLOTS:
        if (held := ev.present(vars(module).get(slots, {}).get(name, ABSENT))) is not ABSENT:
            return held
    return ABSENT


def _of_super(ev: Evaluation, proxy: Super, name: str) -> Value:
    instance = proxy.instance
    is_class = isinstance(instance, type) and issubclass(instance, proxy.cls)
    order = (instance if is_class else class_of(instance)).__mro__
    for base in order[order.index(proxy.cls) + 1 :]:
        if name in vars(base):
            member = vars(base)[name]
            if is_class:
                return getattr(super(proxy.cls, instance), name)
            if is_tensor(instance) and base is torch.Tensor.__base__:
                return BoundMethod(schemas.call_method, instance, name)
            return bind(ev, member, instance)
    return ABSENT


def _of_residual(ev: Evaluation, owner: Value, name: str) -> Value:
    if name == "__class__":
        return class_of(owner)
    if arrays.is_array(owner):
        return arrays.attribute(ev, owner, name)
    if is_tensor(owner):
        return tensors.attribute(ev, owner, name)
    if name in ("item", "astype") and scalars.is_number(ev, owner):
        return BoundMethod(arrays.number_method, owner, name)
    if not hasattr(class_of(owner), name):
        return ABSENT
    if name == "numel":
        return functools.partial(math.prod, owner)
    if type(owner) is Shape:
        return getattr(owner, name)
    if is_dynamic_list(owner):
        return BoundMethod(sequences.method, owner, name)
    if caches.is_cache(owner):
        return BoundMethod(caches.method, owner, name)
    if class_of(owner) is torch.device and name == "type":
        return scalars.compute(ev, "{}.type", "str", operator.attrgetter("type"), owner)
    if class_of(owner) is torch.dtype and name in ("is_floating_point", "is_complex"):
        form = f"torch.empty([0], dtype={{}}).{name}()"
        return scalars.compute(ev, form, "bool", operator.attrgetter(name), owner)
    if class_of(owner) is float and name == "is_integer":
        return functools.partial(prelude.is_integer, owner)
    return getattr(fixing.static(ev, owner, f"`.{name}`"), name)


def _put_on_tensor(ev: Evaluation, tensor: Symbol, name: str, item: Value) -> None:
    if name == "requires_grad":
        schemas.call_method(ev, tensor, "requires_grad_", item)
    elif name == "data":
        contexts.enter(ev, torch.no_grad(), lambda _: schemas.call_method(ev, tensor, "set_", item))
    elif tensor.constant is None and not hasattr(torch.Tensor, name):
        ev.tensor_attributes.add(name)
        ev.heap.set(tensor.attributes, name, item)
    else:
        raise Unsupported(f"TorchScript cannot set `{name}` on a tensor")


def get_ordinary(ev: Evaluation, owner: Value, name: str) -> Value:
    if (found := _ordinary(ev, owner, name)) is ABSENT:
        raise Raised(AttributeError(f"'{type(owner).__name__}' object has no attribute '{name}'"))
    return found


def put_ordinary(ev: Evaluation, owner: Value, name: str, item: Value = ABSENT) -> None:
    """`object.__setattr__`, or `object.__delattr__` without an item."""
    member = special(type(owner), name)
    if isinstance(member, property):
        function = member.fdel if item is ABSENT else member.fset
        if function is None:
            raise Raised(AttributeError(f"property '{name}' cannot be changed"))
        calls.call(ev, function, [owner] if item is ABSENT else [owner, item], {})
    elif is_written_in_python(member, "__set__"):
        calls.call_special(ev, "__set__", member, owner, item)
    elif hasattr(type(member), "__set__"):
        if not ev.heap.is_newer(owner, ev.path.epoch) and getattr(owner, name, ABSENT) is not item:
            raise Unsupported(
                f"`{name}`, a slot of a {type(owner).__name__}, changes between calls"
            )
        calls.natively(member.__set__, owner, item)
    elif not hasattr(owner, "__dict__") or (item is ABSENT and name not in vars(owner)):
        raise Raised(AttributeError(f"'{type(owner).__name__}' object has no attribute '{name}'"))
    else:
        ev.heap.set(namespace(owner), name, item)


@handles(torch.nn.Module.__setattr__)
def _put_on_module(ev: Evaluation, module: torch.nn.Module, name: str, item: Value) -> None:
    namespace = vars(module)
    if isinstance(item, (torch.nn.Module, torch.nn.Parameter)):
        slots = "_modules" if isinstance(item, torch.nn.Module) else "_parameters"
        ev.heap.set(namespace, name, ABSENT)
    else:
        slots = next((slots for slots in _MODULE_SLOTS if name in namespace.get(slots, ())), "")
    if slots:
        ev.heap.set(namespace[slots], name, item)
    else:
        put_ordinary(ev, module, name, item)


@handles(torch.nn.Module.register_buffer, torch.nn.Module.register_parameter)
def _register(
    ev: Evaluation, module: torch.nn.Module, name: str, *args: Value, **kwargs: Value
) -> None:
    item = args[0] if args else kwargs.get("tensor", kwargs.get("param"))
    ev.heap.set(module._parameters if name in module._parameters else module._buffers, name, item)
