"""Functions as syntax trees, and the variables of one call."""

from __future__ import annotations

import ast
import builtins
import dis
import functools
import inspect
import linecache
import tokenize
import types
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .errors import Raised
from .values import ABSENT, CONTENTS, Value

if TYPE_CHECKING:
    from .evaluation import Evaluation

FunctionNode = ast.FunctionDef | ast.Lambda
JUMP = "<jump>"
"""The variable that holds a pending "break" or "continue", or a 1-tuple of what is returned.

As a variable, it is merged after a branch like any other.
"""


@dataclass(eq=False)
class Frame:
    function: types.FunctionType
    """The real function that this code is part of."""
    variables: dict[str, Value]
    line: int
    parent: Frame | None = None
    first_argument: Value = None
    outer_names: dict[str, bool] = field(default_factory=dict)
    """The names declared `global` (True) or `nonlocal`."""
    node: FunctionNode | None = None
    on_yield: Any = None
    handling: BaseException | None = None

    @property
    def file(self) -> str:
        return self.function.__code__.co_filename

    def load(self, ev: Evaluation, name: str) -> Value:
        frame: Frame | None = self
        while frame is not None:
            if name in frame.variables:
                if (value := ev.present(frame.variables[name])) is ABSENT:
                    raise Raised(UnboundLocalError(f"`{name}` has no value"))
                return value
            frame = frame.parent
        if (cell := self.cell(name)) is not None:
            return ev.resolve(cell.cell_contents)
        for namespace in (self.function.__globals__, vars(builtins)):
            if name in namespace:
                return ev.resolve(namespace[name])
        raise Raised(NameError(f"name '{name}' is not defined"))

    def store(self, ev: Evaluation, name: str, value: Value) -> None:
        if name not in self.outer_names:
            return ev.heap.set(self.variables, name, value)
        if self.outer_names[name]:
            return ev.heap.set(self.function.__globals__, name, value)
        frame = self.parent
        while frame is not None and name not in frame.variables:
            frame = frame.parent
        if frame is None and (cell := self.cell(name)) is not None:
            return ev.heap.write(cell, {CONTENTS: value})
        return ev.heap.set((frame or self.parent or self).variables, name, value)

    def cell(self, name: str) -> types.CellType | None:
        names = self.function.__code__.co_freevars
        return self.function.__closure__[names.index(name)] if name in names else None  # type: ignore[index]

    def mangled(self, name: str) -> str:
        """The name that the compiler gave to a private attribute."""
        if not name.startswith("__") or name.endswith("__"):
            return name
        return next((n for n in _names(self.function.__code__) if n.endswith(name)), name)


class Closure:
    """A function that the evaluated code defines. Native code can call it too."""

    # `functools.wraps` overwrites what is in `__dict__`.
    __slots__ = ("__defaults__", "__dict__", "__kwdefaults__", "ev", "frame", "node")

    def __init__(
        self,
        ev: Evaluation,
        node: FunctionNode,
        frame: Frame,
        defaults: tuple[Value, ...],
        keyword_defaults: dict[str, Value],
    ) -> None:
        self.ev = ev
        self.node = node
        self.frame = frame
        self.__defaults__ = defaults
        self.__kwdefaults__ = keyword_defaults
        self.__name__ = self.__qualname__ = getattr(node, "name", "<lambda>")

    def __call__(self, *args: Value, **kwargs: Value) -> Value:
        from . import calls

        return calls.call(self.ev, self, args, kwargs)


def bind(
    function: Value, parameters: ast.arguments, args: list[Value], kwargs: dict[str, Value]
) -> dict[str, Value]:
    """The variables with which a call starts."""
    positional = [p.arg for p in (*parameters.posonlyargs, *parameters.args)]
    named = {p.arg for p in (*parameters.args, *parameters.kwonlyargs)}
    variables = dict(zip(positional, args, strict=False))
    others = {}
    problem = ""
    for name, value in kwargs.items():
        if name not in named:
            others[name] = value
        elif variables.setdefault(name, value) is not value:
            problem = f"got multiple values for argument '{name}'"
    defaults = zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False)
    variables = {**dict(defaults), **(function.__kwdefaults__ or {}), **variables}
    if missing := [name for name in (*positional, *named) if name not in variables]:
        problem = f"is missing the argument '{missing[0]}'"
    if parameters.vararg:
        variables[parameters.vararg.arg] = tuple(args[len(positional) :])
    elif len(args) > len(positional):
        problem = f"takes {len(positional)} positional arguments but {len(args)} were given"
    if parameters.kwarg:
        variables[parameters.kwarg.arg] = others
    elif others:
        problem = f"got an unexpected keyword argument '{next(iter(others))}'"
    if problem:
        raise Raised(TypeError(f"{function.__name__}() {problem}"))
    return variables


def syntax_of(function: types.FunctionType) -> FunctionNode | None:
    """None if the function's source is nowhere to be found."""
    code = function.__code__
    file = code.co_filename
    if file.startswith("<frozen "):
        file = function.__globals__.get("__file__", file)
    linecache.lazycache(file, function.__globals__)
    return _syntax_of(code, file)


@functools.cache
def is_generator(node: FunctionNode) -> bool:
    pending = list(ast.iter_child_nodes(node))
    while pending:
        if isinstance(child := pending.pop(), (ast.Yield, ast.YieldFrom)):
            return True
        if not isinstance(child, (ast.FunctionDef, ast.Lambda)):
            pending += ast.iter_child_nodes(child)
    return False


@functools.cache
def _syntax_of(code: types.CodeType, file: str) -> FunctionNode | None:
    lines = linecache.getlines(file)
    if code.co_firstlineno > len(lines):
        return None
    if code.co_name == "<lambda>":
        return _lambda(code, file)
    try:
        block = inspect.getblock(lines[code.co_firstlineno - 1 :])
        # Dedenting would change a string of several lines.
        is_indented = block[0][:1].isspace()
        statement = ast.parse("if 1:\n" * is_indented + "".join(block)).body[0]
    except (SyntaxError, tokenize.TokenError, IndexError):
        return None
    node = statement.body[0] if isinstance(statement, ast.If) else statement
    if not isinstance(node, ast.FunctionDef) or node.name != code.co_name:
        return None
    return ast.increment_lineno(node, code.co_firstlineno - 1 - is_indented)


def _lambda(code: types.CodeType, file: str) -> ast.Lambda | None:
    candidates = [node for node in _lambdas(file) if node.lineno == code.co_firstlineno]
    if len(candidates) > 1:
        candidates = [node for node in candidates if _compiles_to(node, code)]
    return candidates[0] if candidates else None


def _compiles_to(node: ast.Lambda, code: types.CodeType) -> bool:
    """Tells the lambdas of one line apart."""
    scope = ast.parse(f"lambda {', '.join(code.co_freevars)}: 0", mode="eval")
    scope.body.body = node  # type: ignore[attr-defined]
    outer = _inner_code(compile(scope, "", "eval"))[0]
    mine = _inner_code(outer)[-1]
    return _fingerprint(mine) == _fingerprint(code)


def _fingerprint(code: types.CodeType) -> object:
    constants = [
        _fingerprint(c) if isinstance(c, types.CodeType) else repr(c) for c in code.co_consts
    ]
    operations = [
        (i.opname, i.argrepr)
        for i in dis.get_instructions(code)
        if i.opname.startswith(("BINARY", "COMPARE", "UNARY", "LOAD_FAST", "LOAD_DEREF"))
    ]
    return (
        code.co_varnames,
        code.co_names,
        [c for c in constants if "<lambda>" not in str(c)[-12:]],
        operations,
    )


def _inner_code(code: types.CodeType) -> list[types.CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]


@functools.cache
def _lambdas(file: str) -> list[ast.Lambda]:
    tree = ast.parse("".join(linecache.getlines(file)))
    return [node for node in ast.walk(tree) if isinstance(node, ast.Lambda)]


def _names(code: types.CodeType) -> list[str]:
    return [*code.co_names, *(name for inner in _inner_code(code) for name in _names(inner))]
