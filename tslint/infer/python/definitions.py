"""What `def`, `lambda` and `class` create, once their decorators have had their say."""

from __future__ import annotations

import ast
from dataclasses import replace

from tslint.infer.python import calls, changes, expressions, lineage, statements
from tslint.infer.python.frames import Frame, Run
from tslint.infer.python.values import (
    Arguments,
    Class,
    External,
    Function,
    Member,
    TypeExpression,
    Unknown,
    Value,
    Wrapper,
)
from tslint.syntax.nodes import last_name

ENUMS = ("enum.Enum", "enum.IntEnum", "enum.StrEnum", "enum.Flag", "enum.IntFlag")

# Decorators that hand back what they are given, by the last part of their name, with their mark.
_MARKS = {
    "staticmethod": "staticmethod",
    "classmethod": "classmethod",
    "property": "property",
    "cached_property": "cached_property",
    "lru_cache": "cached",
    "cache": "cached",
    "dataclass": "dataclass",
    "export": "export",
    "ignore": "ignore",
    "unused": "unused",
    "script": "script",
    "script_method": "export",
    "script_if_tracing": "script_if_tracing",
    "_script_if_tracing": "script_if_tracing",
    "interface": "interface",
    "_overload": "overload",
    "_overload_method": "overload",
    "abstractmethod": "abstract",
    "overload": "",
    "final": "",
    "override": "",
    "no_type_check": "",
    "wrap": "",
    "unique": "",
}
# Context managers that also decorate, by wrapping the function in code of their own.
_WRAPPING = frozenset(
    "no_grad enable_grad inference_mode set_grad_enabled autocast custom_fwd contextmanager".split()
)


def define_lambda(node: ast.Lambda, frame: Frame) -> Function:
    return Function(node, frame.closure(), qualified("<lambda>", frame))


def define_function(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> Value:
    function = Function(node, frame.closure(), qualified(node.name, frame), frame.defining)
    previous = frame.variables.get(node.name)
    if previous is None and frame.before and not frame.defining and not node.decorator_list:
        previous = _earlier_overload(node, frame)
    if isinstance(previous, Function) and "overload" in previous.marks:
        function.overloads = (*previous.overloads, previous)
    value: Value = function
    for decorator in reversed(node.decorator_list):
        match decorator, previous, value:
            case ast.Attribute(attr="setter"), Function() as getter, Function() as setter:
                value = replace(getter, setter=setter)
            case ast.Attribute(attr="deleter"), Function() as getter, _:
                value = getter
            case _:
                value = _decorate(decorator, value, frame)
    if isinstance(value, Function) and "overload" in value.marks and frame.before:
        earlier = None if frame.defining else _earlier_overload(node, frame)
        if isinstance(earlier, Function):
            value.overloads = (*earlier.overloads, earlier)
    return value


def _earlier_overload(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> Value | None:
    if "_overload" not in frame.namespace.source.text:
        return None
    return frame.namespace.lookup(node.name, frame.before)


def _decorate(decorator: ast.expr, target: Value, frame: Frame) -> Value:
    named = decorator.func if isinstance(decorator, ast.Call) else decorator
    if "docstring" in (last_name(named) or ""):
        # These do a great deal of work on text, and hand back what they are given.
        return target
    library = expressions.evaluate(named, frame)
    if isinstance(library, External) and library.name != "functools.wraps":
        last = library.name.rpartition(".")[2]
        if last == "ignore" and isinstance(decorator, ast.Call) and _drops(decorator):
            last = "unused"
        if last in _MARKS:
            return marked(target, _MARKS[last])
        if last in _WRAPPING and isinstance(target, Function):
            wrapper = Wrapper(frame.site(decorator), library.name)
            return replace(target, wrappers=(*target.wrappers, wrapper))
    if isinstance(target, Class):
        # Other decorators of classes mostly register them, and return them as they were.
        if isinstance(library, Function) and (
            _set_by(library) or changes.writes_of(library.original.node).computes_names
        ):
            _apply(decorator, library, target, frame)
        return target
    guesses = len(frame.run.guesses)
    arguments = Arguments([target], {}, frame.site(decorator))
    result = calls.call(expressions.evaluate(decorator, frame), arguments, frame)
    if result is target:
        # Whatever it asked on the way, a registering decorator returns its function.
        del frame.run.guesses[guesses:]
    elif isinstance(result, Function) and result.wrapped is target and isinstance(target, Function):
        result.wrappers = (*target.wrappers, Wrapper(frame.site(decorator), None))
    return result


def _drops(call: ast.Call) -> bool:
    values = (*call.args, *(keyword.value for keyword in call.keywords))
    return any(isinstance(value, ast.Constant) and value.value is True for value in values)


def marked(target: Value, mark: str) -> Value:
    if isinstance(target, Function) and mark:
        return replace(target, marks=target.marks | {mark})
    if isinstance(target, Class) and mark:
        target.marks |= {mark}
    return target


def define_class(node: ast.ClassDef, frame: Frame) -> Value:
    cls = Class(node, frame.closure(), qualified(node.name, frame))
    bases = [_base(expressions.evaluate(base, frame)) for base in node.bases]
    cls.mro = lineage.linearise(cls, bases, frame.run.program.table)
    if lineage.inherits(cls, "typing.NamedTuple") or any(
        isinstance(base, Class) and "namedtuple" in base.marks for base in bases
    ):
        cls.marks |= {"namedtuple"}
    body = Frame(frame.run, frame.namespace, cls.variables, frame, None, cls, frame.before)
    guesses = len(frame.run.guesses)
    statements.execute(node.body, body)
    if len(frame.run.guesses) > guesses:
        # The class is still itself, but nothing is sure about what its body computed.
        del frame.run.guesses[guesses:]
        plain = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
        for name, value in cls.variables.items():
            if name not in plain or (isinstance(value, Function) and value.wrappers):
                cls.variables[name] = Unknown("conditional")
    if lineage.inherits(cls, *ENUMS):
        for name, value in cls.variables.items():
            if not isinstance(value, Function) and not name.startswith("_"):
                cls.variables[name] = Member(cls, name, value)
    for base in cls.mro[1:]:
        if isinstance(base, Class) and (hook := base.variables.get("__init_subclass__")):
            for name in _set_by(hook):
                changes.forget(cls, name, cls.site)
    for keyword in node.keywords:
        metaclass = expressions.evaluate(keyword.value, frame)
        if keyword.arg == "metaclass" and isinstance(metaclass, Class):
            cls.mro.append(Unknown("metaclass"))
    for decorator in reversed(node.decorator_list):
        _decorate(decorator, cls, frame)
    return cls


def _set_by(function: Value) -> list[str]:
    """What a function that is given a new class may set on it, of all that the compiler reads."""
    if not isinstance(function, Function):
        return []
    writes = changes.writes_of(function.original.node)
    names = sorted(writes.own | writes.others)
    return [name for name in names if name[:2] != "__" or name in ("__call__", "__init__")]


def _apply(decorator: ast.expr, function: Value, cls: Class, frame: Frame) -> None:
    """What it is not seen to set, without a guess, is unknown."""
    before, inner = dict(cls.variables), replace(frame, run=Run(frame.run.program))
    calls.call(expressions.evaluate(decorator, inner), Arguments([cls], {}, cls.site), inner)
    for name in _set_by(function):
        if inner.run.guesses or cls.variables.get(name) is before.get(name):
            changes.forget(cls, name, cls.site)


def _base(value: Value) -> Value:
    if isinstance(value, TypeExpression) and isinstance(value.node, ast.Subscript):
        return _base(expressions.evaluate(value.node.value, value.frame))
    return value if isinstance(value, Class | External) else Unknown("base class")


def qualified(name: str, frame: Frame) -> str:
    if frame.defining:
        return f"{frame.defining.qualified_name}.{name}"
    return f"{frame.function.qualified_name}.<locals>.{name}" if frame.function else name
