"""Calls. Python code is followed, torch's operators are written out, and the rest runs now."""

from __future__ import annotations

import ast
import collections
import contextvars
import dataclasses
import enum
import functools
import inspect
import operator
import random
import sys
import types
from collections.abc import Callable, Iterator, Sequence

import torch

from tslint.export.findings import Location

from . import (
    arrays,
    attributes,
    containers,
    fixing,
    iteration,
    prelude,
    schemas,
    scripted,
    statements,
    tensors,
    texts,
)
from .branches import settle
from .errors import Failure, Raised, Unsupported
from .evaluation import Evaluation, is_library
from .expressions import evaluate
from .frames import JUMP, Closure, Frame, FunctionNode, bind, is_generator, syntax_of
from .heap import is_container
from .origins import is_followed, module_of, unknown_result
from .program import walk
from .registry import handler_of
from .tensors import BoundMethod
from .values import (
    ABSENT,
    Residual,
    Unknown,
    Value,
    class_of,
    is_static,
    is_tensor,
)

Arguments = Sequence[Value]
Keywords = dict[str, Value]
_DEEPEST = 400
_DEEPEST_SPECULATIVE_RECURSION = 4
_DESCRIPTORS = (types.MethodDescriptorType, types.WrapperDescriptorType)
_BOUND = (types.BuiltinMethodType, types.MethodWrapperType)
_OPERATORS = (torch._ops.OpOverloadPacket, torch._ops.OpOverload)
_GETTERS = {operator.itemgetter: prelude.get_items, operator.attrgetter: prelude.get_attributes}
_CACHED = type(functools.cache(len))
_LIST_TAKERS = (torch.zeros, torch.ones, torch.empty, torch.rand, torch.randn, torch.meshgrid)
_SIZED = frozenset("view reshape expand repeat permute new new_zeros new_ones new_empty".split())


def call(ev: Evaluation, function: Value, args: Arguments, kwargs: Keywords) -> Value:
    return settle(ev, lambda: ev.resolve(_dispatch(ev, ev.plain(function), args, kwargs)))


def call_method(ev: Evaluation, owner: Value, name: str, /, *args: Value, **kwargs: Value) -> Value:
    return settle(ev, lambda: call(ev, attributes.get(ev, ev.plain(owner), name), args, kwargs))


def call_special(
    ev: Evaluation, name: str, owner: Value, /, *args: Value, **kwargs: Value
) -> Value:
    """Calls a method that Python looks up on the class, such as `__len__`."""

    def step() -> Value:
        plain = ev.plain(owner)
        if (method := attributes.special(class_of(plain), name)) is ABSENT:
            raise Raised(TypeError(f"'{class_of(plain).__name__}' object has no `{name}`"))
        if isinstance(plain, Residual) or class_of(plain) is not type(plain):
            return call_method(ev, plain, name, *args, **kwargs)
        if type(method) in _DESCRIPTORS:
            return call(ev, method, [plain, *args], kwargs)
        return call(ev, attributes.bind(ev, method, plain), args, kwargs)

    return settle(ev, step)


def natively(function: Callable[..., Value], /, *args: Value, **kwargs: Value) -> Value:
    try:
        return function(*args, **kwargs)
    except Exception as error:
        raise Raised(error) from None


def result_of(
    ev: Evaluation, function: Callable[..., Value], args: Arguments, kwargs: Keywords
) -> Value:
    """Runs `function` now, and tells the heap about what it gives."""
    result = natively(function, *args, **kwargs)
    unshared = object()
    if sys.getrefcount(result) <= sys.getrefcount(unshared):
        if isinstance(result, Iterator):
            return iteration.Cursor(ev, result)
        if getattr(function, "__name__", "") not in ("pop", "popleft", "popitem"):
            ev.heap.new(result)
            return arrays.made(ev, result) if arrays.is_array(result) else result
    return result


def takes_a_list(function: Value) -> bool:
    """Whether `function(*items)` is `function(items)`."""
    if type(function) is BoundMethod:
        return function.name in _SIZED
    return any(function is other for other in _LIST_TAKERS)


def _dispatch(ev: Evaluation, function: Value, args: Arguments, kwargs: Keywords) -> Value:
    cls = type(function)
    if cls is types.MethodType:
        return _dispatch(ev, function.__func__, [function.__self__, *args], kwargs)
    if cls is BoundMethod:
        return function.function(ev, function.receiver, function.name, *args, **kwargs)
    if cls is Closure:
        return _follow(ev, function, function.node, args, kwargs)
    handler = handler_of(function)
    if handler and (result := handler(ev, *args, **kwargs)) is not NotImplemented:
        return result
    if cls is types.FunctionType and is_followed(function):
        if hasattr(function, "_torchdynamo_orig_callable") and module_of(function).startswith(
            "torch._dynamo"
        ):
            return call(ev, function._torchdynamo_orig_callable, args, kwargs)
        if (node := syntax_of(function)) is not None:
            return _follow(ev, function, node, args, kwargs)
        return _without_source(ev, function, args, kwargs)
    if cls is functools.partial:
        return call(ev, function.func, [*function.args, *args], function.keywords | kwargs)
    if cls in _GETTERS:
        return call(ev, _GETTERS[cls], [args[0], function.__reduce__()[1]], {})
    if cls is _CACHED:
        return _cached(ev, function, args, kwargs)
    if isinstance(function, type):
        return _instantiate(ev, function, args, kwargs)
    if isinstance(function, _OPERATORS) or _is_operator(function):
        return schemas.call_function(ev, function, args, kwargs)
    if cls in _DESCRIPTORS and args:
        receiver = ev.plain(args[0])
        if is_tensor(receiver):
            return tensors.method(ev, receiver, function.__name__, *args[1:], **kwargs)
        if isinstance(receiver, Residual):
            return call_method(ev, receiver, function.__name__, *args[1:], **kwargs)
        return _compiled_method(
            ev, receiver, natively(function.__get__, receiver), args[1:], kwargs
        )
    if cls in _BOUND and not isinstance(function.__self__, (types.ModuleType, type, type(None))):
        return _compiled_method(ev, function.__self__, function, args, kwargs)
    if isinstance(function, (torch.jit.ScriptFunction, torch.jit.ScriptModule, torch.ScriptMethod)):
        return scripted.call(ev, function, args, kwargs)
    if attributes.is_written_in_python(function, "__call__"):
        return call_special(ev, "__call__", function, *args, **kwargs)
    if not callable(function):
        raise Raised(TypeError(f"'{class_of(function).__name__}' object is not callable"))
    return _run_now(ev, function, args, kwargs)


def _is_operator(function: Value) -> bool:
    return (
        type(function) is types.BuiltinFunctionType
        and (function.__module__ or "").startswith("torch")
        and bool(schemas.overloads(f"aten::{function.__name__}"))
    )


def _follow(
    ev: Evaluation, function: Value, node: FunctionNode, args: Arguments, kwargs: Keywords
) -> Value:
    variables = bind(function, node.args, list(args), kwargs)
    if node.args.kwarg:
        ev.heap.new(variables[node.args.kwarg.arg])
    parent = function.frame if type(function) is Closure else None
    real = parent.function if parent else function
    first = args[0] if args else None

    def run(on_yield: Callable[[Value], Value] | None) -> Value:
        frame = Frame(real, ev.heap.new({JUMP: None, **variables}), node.lineno, parent, first)
        frame.on_yield, frame.node = on_yield, node
        _check_depth(ev, node)
        ev.stack.append(frame)
        try:
            if isinstance(node, ast.Lambda):
                return evaluate(node.body, ev, frame)
            statements.run(ev, frame, node.body)
            return settle(ev, lambda: (ev.choose(frame.variables[JUMP]) or (None,))[0])
        except Failure as failure:
            failure.stack = failure.stack or ev.locations()
            raise
        finally:
            if not is_library(frame.file):
                ev.last_return = (Location(frame.file, frame.line),)
            ev.stack.pop()

    return iteration.Generator(ev, run) if is_generator(node) else run(None)


def _check_depth(ev: Evaluation, node: FunctionNode) -> None:
    if len(ev.stack) > _DEEPEST:
        raise Unsupported(f"calls are nested more than {_DEEPEST} deep")
    if not ev.path.reached:
        repeats = sum(frame.node is node for frame in ev.stack[ev.path.reached_depth :])
        if repeats > _DEEPEST_SPECULATIVE_RECURSION:
            raise Unsupported(
                "TorchScript has no recursion, and this goes deeper than the examples"
            )


def _without_source(ev: Evaluation, function: Value, args: Arguments, kwargs: Keywords) -> Value:
    """Only the methods that `dataclass` and `namedtuple` generate need no source."""
    name = function.__name__
    if name == "__init__" and dataclasses.is_dataclass(args[0]):
        return _initialise_dataclass(ev, function, args, kwargs)
    if name == "__new__" or name in ("__eq__", "__hash__", "__repr__", "__setattr__"):
        return result_of(ev, function, args, kwargs)
    raise Unsupported(
        f"the source of `{function.__qualname__}` cannot be found", "define it in a file"
    )


def _initialise_dataclass(
    ev: Evaluation, function: Value, args: Arguments, kwargs: Keywords
) -> None:
    instance = args[0]
    bases: Value = type(instance).__mro__
    owners = (c for c in bases if inspect.unwrap(c.__init__) is function)
    cls: Value = next(owners, type(instance))
    given = natively(inspect.signature(function).bind, *args, **kwargs).arguments
    put = attributes.put_ordinary if cls.__dataclass_params__.frozen else attributes.put
    fields = dataclasses.fields(cls)
    for field in fields:
        if field.name in given:
            put(ev, instance, field.name, given[field.name])
        elif field.default_factory is not dataclasses.MISSING:
            put(ev, instance, field.name, call(ev, field.default_factory, [], {}))
        elif field.default is not dataclasses.MISSING:
            put(ev, instance, field.name, field.default)
    if hasattr(cls, "__post_init__"):
        parameters = list(inspect.signature(function).parameters.values())[1:]
        extras = [p for p in parameters if p.name not in {field.name for field in fields}]
        call_method(ev, instance, "__post_init__", *(given.get(p.name, p.default) for p in extras))


def _cached(ev: Evaluation, function: Value, args: Arguments, kwargs: Keywords) -> Value:
    """A memoised function is evaluated afresh, which is the same unless it draws random numbers."""
    if is_static((tuple(args), kwargs)):
        generator = torch.get_rng_state()
        result = natively(function, *args, **kwargs)
        if torch.equal(generator, torch.get_rng_state()):
            return result
        function.cache_clear()
    start = len(ev.path.block)
    result = call(ev, function.__wrapped__, args, kwargs)
    if any(statement.random for statement in walk(ev.path.block[start:])):
        raise Unsupported("a memoised function draws random numbers", "keep them in a buffer")
    return result


def _instantiate(ev: Evaluation, cls: type, args: Arguments, kwargs: Keywords) -> Value:
    if issubclass(cls, BaseException) and not isinstance(cls.__init__, types.FunctionType):
        return natively(cls, *args, **kwargs)
    metaclass_call = attributes.special(type(cls), "__call__")
    if isinstance(metaclass_call, types.FunctionType) and is_followed(metaclass_call):
        return call(ev, metaclass_call, [cls, *args], kwargs)
    return construct(ev, cls, *args, **kwargs)


def construct(ev: Evaluation, cls: type, /, *args: Value, **kwargs: Value) -> Value:
    """`type.__call__`."""
    new, initialise = cls.__new__, attributes.special(cls, "__init__")
    has_code = [isinstance(f, types.FunctionType) and is_followed(f) for f in (new, initialise)]
    is_holder = issubclass(cls, (list, dict, types.SimpleNamespace, collections.deque))
    if issubclass(cls, enum.Enum) or not (any(has_code) or is_holder):
        return _run_now(ev, cls, args, kwargs)
    instance = call(ev, new, [cls, *args], kwargs) if has_code[0] else natively(new, cls)
    if isinstance(instance, cls):
        if not has_code[0]:
            ev.heap.new(instance)
        if initialise is not object.__init__:
            call_special(ev, "__init__", instance, *args, **kwargs)
    return instance


def _compiled_method(
    ev: Evaluation, receiver: Value, bound: Value, args: Arguments, kwargs: Keywords
) -> Value:
    name = bound.__name__
    if name in ("__setattr__", "__delattr__"):
        return attributes.put_ordinary(ev, receiver, *args)
    if name == "__getattribute__":
        return attributes.get_ordinary(ev, receiver, *args)
    if name == "__call__" and isinstance(receiver, type):
        return construct(ev, receiver, *args, **kwargs)
    if isinstance(receiver, containers.CLASSES):
        return containers.method(ev, receiver, bound, args, kwargs)
    if isinstance(receiver, torch.Tensor):
        return tensors.method(ev, ev.resolve(receiver), name, *args, **kwargs)
    if isinstance(receiver, str) and name in ("format", "join"):
        args = args if name == "format" else [iteration.items(ev, args[0], "`join`")]
        return natively(texts.text, lambda a, k: bound(*a, **k), tuple(args), kwargs)
    if isinstance(receiver, (BaseException, types.SimpleNamespace, contextvars.ContextVar)):
        return result_of(ev, bound, args, kwargs)
    if arrays.is_array(receiver):
        if not is_static((tuple(args), kwargs)):
            return arrays.method(ev, receiver, name, *args, **kwargs)
        ev.heap.touch(receiver)
    return _run_now(ev, bound, args, kwargs)


def _run_now(ev: Evaluation, function: Value, args: Arguments, kwargs: Keywords) -> Value:
    name = getattr(function, "__name__", type(function).__name__)
    if (unknown := unknown_result(function)) is not None:
        return _unknown(ev, unknown, name, args, kwargs)
    is_numpy = module_of(function).startswith("numpy") and not is_static((tuple(args), kwargs))
    if is_numpy and (result := arrays.call(ev, function, args, kwargs)) is not NotImplemented:
        return result
    lazy = (iteration.Generator, iteration.Indexed)
    args = [iteration.items(ev, a, f"`{name}`") if type(ev.plain(a)) in lazy else a for a in args]
    args, kwargs = fixing.static(ev, (tuple(args), kwargs), f"`{name}`")
    for value in (*args, *kwargs.values()):
        if is_container(value):
            ev.heap.touch(value)
    generator = torch.get_rng_state()
    result = result_of(ev, function, args, kwargs)
    if not torch.equal(generator, torch.get_rng_state()):
        raise Unsupported(f"`{name}` uses torch's random generator in a way that an archive cannot")
    return result


def _unknown(
    ev: Evaluation, unknown: Unknown, name: str, args: Arguments, kwargs: Keywords
) -> Value:
    """Draws that can only give one value are known, and so are the bounds of some others."""
    unknown.stack = ev.locations()
    args = [a for a in args if not isinstance(a, random.Random)]
    if name in ("shuffle", "seed", "set_state", "setstate", "readinto"):
        unknown.escape()
    if kwargs or not is_static(args):
        return unknown
    match name, *args:
        case ("randrange", 1):
            return 0
        case ("randint", int(low), int(high)) if low == high:
            return low
        case ("uniform", int(low) | float(low), int(high) | float(high)):
            return float(low) if low == high else unknown.derived(*sorted([low, high]))
        case ("random" | "rand" | "random_sample" | "uniform",):
            return unknown.derived(0, 1)
    return unknown
