"""The built-in functions and those of the standard library, on residual values."""

from __future__ import annotations

import copy
import functools
import itertools
import logging
import math
import operator
import types
import typing
import warnings
from collections.abc import Callable

import torch

from . import (
    arrays,
    attributes,
    calls,
    fixing,
    iteration,
    operators,
    prelude,
    scalars,
    schemas,
    sequences,
    subscripts,
    tensors,
    texts,
)
from .errors import Unsupported
from .evaluation import Evaluation
from .frames import Closure
from .iteration import Cursor, Generator, Indexed
from .registry import handles
from .spelling import type_of
from .values import (
    ABSENT,
    Residual,
    Symbol,
    Unknown,
    Value,
    class_of,
    is_dynamic_list,
    is_static,
    is_tensor,
    remake,
)

_DOMAINS = {"sqrt": ">=", "log": ">", "log2": ">", "log10": ">"}


def _follows(target: Value, replacement: Callable[..., Value]) -> None:
    handles(target)(lambda ev, *args, **kwargs: calls.call(ev, replacement, args, kwargs))


for _target, _replacement in (
    (any, prelude.any_),
    (all, prelude.all_),
    (math.prod, prelude.product),
    (filter, prelude.filter_),
    (divmod, prelude.divmod_),
    (functools.reduce, prelude.reduce),
    (itertools.accumulate, prelude.accumulate),
    ("itertools.chain.from_iterable", prelude.chain),
):
    _follows(_target, _replacement)

for _sign, _function in scalars.OPERATORS.items():
    handles(_function)(functools.partial(lambda s, ev, a, b: operators.binary(ev, s, a, b), _sign))
for _unary in (operator.neg, operator.pos, operator.invert, abs):
    handles(_unary)(functools.partial(lambda f, ev, a: operators.unary(ev, f.__name__, a), _unary))
handles(len)(iteration.length)
handles(operator.getitem)(subscripts.get)
handles(operator.setitem)(subscripts.put)
handles(operator.truth)(operators.truth)
handles(super)(lambda ev, cls, instance: attributes.Super(cls, instance))
handles(typing.cast)(lambda ev, _, value: value)
handles(slice)(lambda ev, *bounds: slice(*bounds))
handles(functools.partial)(
    lambda ev, f, /, *args, **kwargs: ev.heap.new(functools.partial(f, *args, **kwargs))
)
handles(pow)(
    lambda ev, a, b, *modulus: NotImplemented if modulus else operators.binary(ev, "**", a, b)
)
handles(itertools.chain)(lambda ev, *iterables: calls.call(ev, prelude.chain, [iterables], {}))
handles(itertools.repeat)(
    lambda ev, value, *times: Cursor(
        ev, itertools.repeat(value, *fixing.static(ev, times, "`repeat`"))
    )
)
handles(callable)(lambda ev, value: callable(ev.plain(value)))
handles(bool)(lambda ev, value=False: operators.truth(ev, value))
handles(list)(lambda ev, items=(): iteration.collect(ev, items))
handles(id)(lambda ev, value: id(ev.plain(value)))


@handles(print, warnings.warn, warnings.simplefilter, warnings.filterwarnings, logging.Logger._log)
@handles(
    *(
        getattr(owner, name)
        for owner in (logging, logging.Logger)
        for name in ("debug", "info", "warning", "error", "log")
    )
)
@handles("transformers.warning_once", "transformers.info_once", "gc.collect", "time.sleep")
def _silent(ev: Evaluation, *_: Value, **__: Value) -> None:
    """An archive does not log."""


@handles("tqdm.tqdm", "tqdm.tqdm_asyncio", "tqdm.tqdm_notebook")
def _progress(ev: Evaluation, iterable: Value = None, *_: Value, **__: Value) -> Value:
    return calls.call(ev, prelude.ProgressBar, [iterable], {})


@handles(isinstance)
def _isinstance(ev: Evaluation, value: Value, classes: Value) -> Value:
    value = ev.plain(value)
    if isinstance(classes, tuple):
        return any(ev.decide(_isinstance(ev, value, cls)) for cls in classes)
    if is_tensor(value) and classes in torch._tensor_classes:
        dtype = tensors.attribute(ev, value, "dtype")
        return (
            not classes.is_cuda
            and not classes.is_sparse
            and scalars.equal(ev, dtype, classes.dtype)
        )
    if is_tensor(value) and value.constant is not None:
        return isinstance(value.constant, classes)
    if is_tensor(value) and classes is torch.autograd.Variable:
        return not arrays.is_array(value)
    if (cls := _class(value)) is not type(value):
        return calls.natively(issubclass, cls, classes)
    return calls.natively(isinstance, value, classes)


def _class(value: Value) -> type:
    stand_ins = {Closure: types.FunctionType, Generator: types.GeneratorType, Indexed: range}
    return stand_ins.get(type(value)) or class_of(value)


@handles(type)
def _type(ev: Evaluation, value: Value, *others: Value) -> Value:
    return NotImplemented if others else _class(ev.plain(value))


@handles(getattr)
def _getattr(ev: Evaluation, owner: Value, name: Value, default: Value = ABSENT) -> Value:
    name = fixing.static(ev, name, "the name of an attribute")
    if default is ABSENT:
        return attributes.get(ev, owner, name)
    found = attributes.lookup(ev, owner, name)
    return default if found is ABSENT else found


@handles(hasattr)
def _hasattr(ev: Evaluation, owner: Value, name: Value) -> bool:
    name = fixing.static(ev, name, "the name of an attribute")
    if (
        type(owner := ev.plain(owner)) is Symbol
        and owner.constant is None
        and name not in ev.tensor_attributes
    ):
        return hasattr(owner.cls, name)
    return attributes.lookup(ev, owner, name) is not ABSENT


@handles(setattr, delattr)
def _setattr(ev: Evaluation, owner: Value, name: Value, value: Value = ABSENT) -> None:
    attributes.put(ev, owner, fixing.static(ev, name, "the name of an attribute"), value)


def _number(cls: type, ev: Evaluation, value: Value = 0, *others: Value) -> Value:
    value = ev.choose(value)
    if type(value) is Unknown:
        return value
    if is_tensor(value):
        return tensors.number(ev, cls, value)
    if type(value) is Symbol and value.type in scalars.NUMBERS:
        return scalars.convert(ev, cls, value)
    if attributes.is_written_in_python(value, f"__{cls.__name__}__"):
        return calls.call_special(ev, f"__{cls.__name__}__", value)
    return NotImplemented


handles(int, operator.index)(functools.partial(_number, int))
handles(float)(functools.partial(_number, float))


@handles(round)
def _round(ev: Evaluation, value: Value, digits: Value = None) -> Value:
    value = ev.plain(value)
    if type(value) is not Symbol or digits is not None:
        return NotImplemented
    value = tensors.number(ev, float, value) if is_tensor(value) else value
    if value.type != "float":
        return scalars.convert(ev, int, value)
    return scalars.compute(ev, "int(round({}))", "int", round, value)


def _math(name: str, ev: Evaluation, *operands: Value) -> Value:
    operands = tuple(map(ev.plain, operands))
    if is_static(operands):
        return NotImplemented
    numbers = [tensors.number(ev, float, v) if is_tensor(v) else v for v in operands]
    if name in _DOMAINS:
        scalars.require(ev, scalars.compare(ev, _DOMAINS[name], numbers[0], 0), "math domain error")
    return scalars.math_function(ev, name, *numbers)


for _name in (
    "floor ceil trunc sqrt exp expm1 log log2 log10 log1p pow sin cos tan asin acos atan atan2 "
    "sinh cosh tanh erf erfc gamma lgamma fabs fmod copysign gcd isnan isinf isfinite "
    "radians degrees"
).split():
    handles(getattr(math, _name))(functools.partial(_math, _name))


def _extreme(function: Value, ev: Evaluation, *args: Value, **kwargs: Value) -> Value:
    items: Value = ev.plain(args[0]) if len(args) == 1 else tuple(map(ev.plain, args))
    if not kwargs and isinstance(items, (list, tuple)) and items:
        if is_static(items):
            return calls.natively(function, items)
        if {type_of(ev, item) for item in items} == {"int"}:
            form = f"{function.__name__}({{}}, {{}})"
            return functools.reduce(
                lambda a, b: scalars.compute(ev, form, "int", function, a, b), items
            )
    if not kwargs and is_dynamic_list(items) and items.type == "List[int]":
        return sequences.read(ev, f"{function.__name__}({{}}[:])", "int", function, items)
    beats = operator.gt if function is max else operator.lt
    return calls.call(ev, prelude.extreme, [beats, items], kwargs)


handles(max)(functools.partial(_extreme, max))
handles(min)(functools.partial(_extreme, min))


@handles(sum)
def _sum(ev: Evaluation, items: Value, start: Value = 0) -> Value:
    return calls.call(ev, prelude.sum_, [items, start], {})


@handles(str, repr, format)
def _str(ev: Evaluation, value: Value = "", *others: Value) -> Value:
    return NotImplemented if is_static(value) or others else texts.text(str, value)


@handles(copy.copy)
def _copy(ev: Evaluation, value: Value) -> Value:
    if is_dynamic_list(value := ev.plain(value)):
        return sequences.copy(ev, value, value.cls)
    if isinstance(value, Residual):
        return value
    return ev.heap.new(calls.natively(copy.copy, value))


@handles(copy.deepcopy)
def _deepcopy(ev: Evaluation, value: Value, memo: Value = None) -> Value:
    def of_leaf(leaf: Value) -> Value:
        if is_tensor(leaf):
            return arrays.like(
                leaf, schemas.call_method(ev, schemas.call_method(ev, leaf, "detach"), "clone")
            )
        if is_dynamic_list(leaf):
            return calls.call(ev, leaf.cls, [calls.call(ev, map, [copy.deepcopy, leaf], {})], {})
        if isinstance(leaf, (list, tuple)):
            return ev.heap.new(remake(leaf, [of_leaf(item) for item in leaf]))
        if type(leaf) is dict:
            return ev.heap.new({key: of_leaf(item) for key, item in leaf.items()})
        return (
            leaf if isinstance(leaf, Residual) else ev.heap.new(calls.natively(copy.deepcopy, leaf))
        )

    return of_leaf(ev.plain_throughout(value))


@handles(vars)
def _vars(ev: Evaluation, value: Value) -> Value:
    return attributes.get(ev, value, "__dict__")


@handles(eval, exec, globals)
def _dynamic_code(ev: Evaluation, *args: Value) -> Value:
    raise Unsupported("code that is run from a string cannot be followed")
