"""Calling functions and building instances."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tslint.infer.python import (
    changes,
    containers,
    copying,
    definitions,
    expressions,
    layers,
    libraries,
    lineage,
    objects,
    operators,
    recorded,
    remembering,
    statements,
)
from tslint.infer.python.frames import Frame, RaisedError, Run
from tslint.infer.python.values import (
    NONE,
    SCALARS,
    TENSOR,
    Arguments,
    Bound,
    Class,
    Const,
    Entries,
    External,
    Function,
    Instance,
    Items,
    Member,
    NativeMethod,
    Partial,
    Slot,
    Tensor,
    Unknown,
    Value,
    derived,
    modules_in,
)
from tslint.syntax.memo import kept_with_node


def call(callee: Value, arguments: Arguments, frame: Frame) -> Value:
    match callee:
        case External():
            return libraries.call(callee, arguments, frame)
        case NativeMethod(Instance() as instance):
            return layers.call_method(instance, callee, arguments, frame)
        case NativeMethod(Tensor() as tensor, name):
            return libraries.call_tensor_method(tensor, name, arguments, frame)
        case NativeMethod(receiver, name):
            return containers.call_method(receiver, name, arguments, frame)
        case Function():
            return remembering.invoke(callee, arguments, frame)
        case Bound(function, receiver):
            return invoke(function, arguments.after(receiver), frame)
        case Class():
            return _instantiate_or_copy(callee, arguments, frame)
        case Partial(function, given):
            merged = arguments.after(*given.positional)._replace(
                keywords=given.keywords | arguments.keywords,
                more_positional=given.more_positional or arguments.more_positional,
                more_keywords=given.more_keywords or arguments.more_keywords,
            )
            return call(function, merged, frame)
        case Instance(is_module=True):
            changes.after_module_method(callee, "__call__", arguments.site)
        case Instance() if isinstance(method := lineage.find(callee.cls, "__call__"), Function):
            return invoke(method, arguments.after(callee), frame)
        case Unknown(among=among):
            changes.after_method(among, "__call__", arguments.site)
            return unfollowed(callee, arguments, frame)
    return Unknown("result of a call")


def unfollowed(callee: Value, arguments: Arguments, frame: Frame) -> Unknown:
    """Call what cannot be read. It may change the modules it is given, and return part of one."""
    changes.after_unknown_call(arguments, frame.run)
    for given in (*arguments.positional, *arguments.keywords.values()):
        # A method may be called back, and a handle used.
        owner = getattr(given, "receiver", given)
        if isinstance(owner, Instance) and owner.cls == layers.HANDLE:
            call(NativeMethod(owner, "remove"), arguments, frame)
        elif isinstance(given, Bound) and not frame.run.constructing:
            changes.after_method(modules_in(owner), given.function.name, arguments.site)
    result = derived("result of an unknown call", None, callee)
    result.among += modules_in(*arguments.positional, *arguments.keywords.values())
    return result


def invoke(
    function: Function,
    arguments: Arguments,
    caller: Frame,
    at_yield: Callable[[Value], None] | None = None,
) -> Value:
    run = caller.run
    receiver = arguments.positional[0] if arguments.positional else None
    frame = Frame(run, function.frame.namespace, {}, function.frame, function, at_yield=at_yield)
    has_begun = False
    try:
        run.program.entered.add(function.node)
        run.writes += remembering.may_write(function.node)
        run.enter(function.node, None if run.constructing else _subject(arguments))
        has_begun = True
        bind(function, arguments, frame)
        if (
            isinstance(receiver, Instance)
            and not receiver.arguments
            and function.name == "__init__"
        ):
            receiver.arguments = dict(list(frame.variables.items())[1:])
        if isinstance(function.node, ast.Lambda):
            run.step()
            return expressions.evaluate(function.node.body, frame)
        statements.execute(function.node.body, frame)
    except RaisedError:
        if isinstance(receiver, Instance):
            receiver.open = True
        if not has_begun or run.steps < 0:
            changes.after_unfinished(function, arguments)
        return Unknown("raises")
    finally:
        run.calls.pop()
    return frame.yielded or frame.result


def _subject(arguments: Arguments) -> Instance | None:
    return next((each for each in arguments.positional[::-1] if type(each) is Instance), None)


def bind(function: Function, arguments: Arguments, frame: Frame) -> None:
    spec = function.node.args
    positional, keywords = arguments.positional, dict(arguments.keywords)
    count = len(spec.posonlyargs) + len(spec.args)
    bound: dict[str, Value] = {}
    for index, name, parameter, default in _named_parameters(spec):
        by_position = index < count
        if name in keywords:
            bound[name] = keywords.pop(name)
        elif by_position and index < len(positional):
            unsure = arguments.more_positional and index > 0
            bound[name] = Unknown("starred argument") if unsure else positional[index]
        elif default is None:
            bound[name] = free_parameter(parameter, frame)
        elif arguments.more_keywords or (by_position and arguments.more_positional):
            bound[name] = Unknown("starred argument")
        else:
            bound[name] = _default(default, function, frame)
    if spec.vararg:
        rest = positional[count:]
        bound[spec.vararg.arg] = Items(tuple, rest, not arguments.more_positional)
    if spec.kwarg:
        entries: dict[object, tuple[Value, Value]] = {k: (Const(k), v) for k, v in keywords.items()}
        bound[spec.kwarg.arg] = Entries(entries, not arguments.more_keywords)
    frame.variables = bound


@kept_with_node
def _named_parameters(spec: ast.arguments) -> list[tuple[int, str, ast.arg, ast.expr | None]]:
    """Each with its position, its name and its default."""
    ordered = spec.posonlyargs + spec.args
    defaults = [*[None] * (len(ordered) - len(spec.defaults)), *spec.defaults, *spec.kw_defaults]
    pairs = enumerate(zip(ordered + spec.kwonlyargs, defaults, strict=True))
    return [(index, each.arg, each, default) for index, (each, default) in pairs]


def _default(node: ast.expr, function: Function, frame: Frame) -> Value:
    if function.owner and type(node) is ast.Name and node.id in function.owner.variables:
        return function.owner.variables[node.id]
    return expressions.evaluate(node, frame)


def default_value(node: ast.expr, function: Function) -> Value:
    """A parameter's default, outside any call."""
    namespace = function.frame.namespace
    frame = Frame(Run(namespace.program), namespace, {}, function.frame)
    value = _default(node, function, frame)
    return Unknown("conditional") if frame.run.guesses else value


def free_parameter(parameter: ast.arg, frame: Frame) -> Value:
    """What stands for an argument that nothing is seen to give."""
    match parameter.annotation:
        case ast.Name(name) if name in SCALARS:
            return Unknown("parameter", SCALARS[name], parameter.arg)
        case ast.Name("Tensor") | ast.Attribute(attr="Tensor"):
            return TENSOR
        case ast.Name() | ast.Attribute() as annotation:
            cls = expressions.evaluate(annotation, frame)
            if isinstance(cls, Class) and "dataclass" in cls.marks:
                return instantiate(cls, Arguments([], {}, frame.site(parameter)), frame)
    return Unknown("parameter", None, parameter.arg)


def _instantiate_or_copy(cls: Class, arguments: Arguments, frame: Frame) -> Value:
    run = frame.run
    if run.program.project.observed:
        arguments = recorded.with_live_arguments(cls, arguments, frame)
    if run.has_rebound:
        run.doubts += 1
        return instantiate(cls, arguments, frame)
    call_key = copying.call_key(cls, arguments)
    key = call_key, run.repeating > 0
    if original := run.built.get(key) or run.program.built.get(key):
        run.doubts += key in run.built
        copies: dict[object, Value] = {}
        copy = copying.copy_of(original, copies)
        run.steps -= len(copies)
        run.modules_built += len(copies)
        return copy
    if key in run.too_large:
        run.doubts += 1
        return Unknown("too large to build again")
    doubts, earlier = run.doubts, run.modules_built
    built = instantiate(cls, arguments, frame)
    # A constructor that changes its arguments, as by taking from a list, must run each time.
    if (
        isinstance(built, Instance)
        and built.is_module
        and call_key
        and call_key == copying.call_key(cls, arguments)
    ):
        if run.modules_built - earlier <= copying.MAX_REPEATED and (
            kept := copying.template(built)
        ):
            keeper = run.program if run.doubts == doubts and run.steps > 0 else run
            keeper.built[key] = kept
        else:
            run.too_large.add(key)
    return built


def instantiate(cls: Class, arguments: Arguments, frame: Frame) -> Value:
    table = frame.run.program.table
    if "namedtuple" in cls.marks:
        fields = _field_values(cls, arguments, frame)
        return Items(tuple, list(fields.values()), cls=cls)
    if lineage.inherits(cls, *definitions.ENUMS):
        return _member(cls, arguments)
    if lineage.find(cls, "__new__"):
        return Unknown("built by __new__")
    instance = Instance(cls, arguments.site, lineage.is_module(cls, table))
    frame.run.modules_built += instance.is_module
    instance.open = not lineage.is_known(cls, table) or any(
        lineage.find(cls, special) for special in ("__setattr__", "__getattribute__")
    )
    if "dataclass" in cls.marks and "__init__" not in cls.variables:
        instance.arguments = _field_values(cls, arguments, frame)
        for name, value in instance.arguments.items():
            instance.attributes[name] = Slot(value, arguments.site)
        method, arguments = "__post_init__", Arguments([], {}, arguments.site)
    else:
        method = "__init__"
    initialiser = objects.get_attribute(instance, method, frame, arguments.site.node)
    if isinstance(initialiser, Unknown):
        instance.open = True
    elif initialiser:
        frame.run.constructing += instance.is_module
        try:
            call(initialiser, arguments, frame)
        finally:
            frame.run.constructing -= instance.is_module
    return instance


def field_names(cls: Class) -> list[str]:
    """The fields of a dataclass or a named tuple."""
    classes = [each for each in reversed(cls.mro) if isinstance(each, Class)]
    return list(dict.fromkeys(name for each in classes for name in each.annotations))


def _field_values(cls: Class, arguments: Arguments, frame: Frame) -> dict[str, Value]:
    values: dict[str, Value] = {}
    unsure = arguments.more_positional or arguments.more_keywords
    for index, name in enumerate(field_names(cls)):
        value = arguments.get(index, name) or (None if unsure else lineage.find(cls, name))
        values[name] = value or Unknown("field", None, None if unsure else name)
    return values


def _member(cls: Class, arguments: Arguments) -> Value:
    wanted = arguments.get(0, "value") or NONE
    for member in cls.variables.values():
        if isinstance(member, Member) and operators.equal(member, wanted):
            return member
    return Unknown("enum member")
