"""What names mean in a file, and which ones are free to take."""

import ast
import builtins
import keyword
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import (
    Function,
    children,
    is_written,
    nodes_in,
    parameters,
    positional_names,
    walk,
)
from tslint.syntax.outline import outline
from tslint.syntax.source import Source

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_NOT_ENTERED = frozenset({*_FUNCTIONS, ast.ClassDef, ast.Name, ast.Constant})


def bindings(scope: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each name that a module, class or function binds in its own scope, with the binding node."""
    if isinstance(scope, Function | ast.Lambda):
        yield from ((parameter.arg, parameter) for parameter in parameters(scope))
    pending = children(scope)
    while pending:
        node = pending.pop()
        if name := bound_name(node):
            yield name, node
        if type(node) not in _NOT_ENTERED:
            pending += children(node)


def bound_name(node: ast.AST) -> str | None:
    """The name that a node binds or deletes, unless it is a parameter."""
    if type(node) is ast.Name:
        return node.id if is_written(node) else None
    if isinstance(node, ast.expr):
        return None
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.alias(name, renamed):
            return renamed or name.partition(".")[0]
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None


@kept_with_node
def binders_in(scope: ast.AST) -> dict[str, list[ast.AST]]:
    """A scope's `bindings` by name."""
    binders: dict[str, list[ast.AST]] = {}
    for name, node in bindings(scope):
        binders.setdefault(name, []).append(node)
    return binders


def fresh_name(wanted: str, scope: ast.AST, taken: Collection[str] = ()) -> str:
    """`wanted`, numbered if the scope (a function, class or module) uses that name at all."""
    used = _used_in(scope)
    if keyword.iskeyword(wanted) or hasattr(builtins, wanted):
        wanted += "_"
    stem = wanted + "_" * bool(re.search(r"\d$", wanted))
    names = (f"{stem}{n}" if n > 1 else wanted for n in count(1))
    return next(name for name in names if name not in used and name not in taken)


@kept_with_node
def _used_in(scope: ast.AST) -> set[str]:
    used = set()
    for node in walk(scope):
        match node:
            case ast.Name(id=name) | ast.arg(arg=name) | ast.FunctionDef(name=name):
                used.add(name)
            case ast.ClassDef(name=name) | ast.alias(asname=str(name)) | ast.alias(name=name):
                used.add(name)
            case ast.Attribute(attr=name) if isinstance(scope, ast.ClassDef):
                used.add(name)
    return used


def local_scope(name: ast.Name, source: Source) -> Function | ast.Lambda | None:
    """The function whose variable a name is, or None for a global or a builtin."""
    for scope in outline(source).ancestors(name):
        if isinstance(scope, _FUNCTIONS) and name.id in binders_in(scope):
            return scope
    return None


def dotted_name(node: ast.expr, source: Source) -> str | None:
    """What an expression names, by the file's imports: `torch.nn.Softmax`, `builtins.sum`."""
    match node:
        case ast.Attribute(value=value, attr=attribute):
            owner = dotted_name(value, source)
            return owner and f"{owner}.{attribute}"
        case ast.Name(id=name):
            binders = binders_in(local_scope(node, source) or source.tree).get(name)
            if binders is None:
                return f"builtins.{name}" if hasattr(builtins, name) else None
            meanings = set(map(outline(source).imported, binders))
            return meanings.pop() if len(meanings) == 1 else None
    return None


def occurrences(name: str, scope: ast.AST) -> list[ast.Name]:
    """Every reading, writing and deleting of a name below a node, in reading order."""
    found = _names_in(scope).get(name, ())
    return sorted(found, key=lambda node: (node.lineno, node.col_offset))


def readings(name: str, scope: ast.AST) -> list[ast.Name]:
    return [each for each in occurrences(name, scope) if isinstance(each.ctx, ast.Load)]


def binders_of(name: str, scope: ast.AST) -> Sequence[ast.AST]:
    """What binds a name in a module's, class's or function's own scope, in no fixed order."""
    return binders_in(scope).get(name, ())


def parameter_named(name: str, function: ast.AST) -> ast.arg | None:
    return next((each for each in binders_of(name, function) if isinstance(each, ast.arg)), None)


def is_only_parameter(name: str, function: ast.AST) -> bool:
    """Whether it is a parameter that the function never binds again."""
    return [type(each) for each in binders_of(name, function)] == [ast.arg]


def shared_names(scope: ast.AST) -> set[str]:
    """What a `global` or `nonlocal` below a node makes another scope's variable too."""
    declarations: list[ast.Global | ast.Nonlocal] = [*nodes_in(scope, ast.Global)]
    declarations += nodes_in(scope, ast.Nonlocal)
    return {name for each in declarations for name in each.names}


def call_of(callee: ast.AST, source: Source) -> ast.Call | None:
    """The call in which an expression is what is called."""
    parent = outline(source).parent(callee)
    return parent if isinstance(parent, ast.Call) and parent.func is callee else None


@kept_with_node
def _names_in(scope: ast.AST) -> dict[str, list[ast.Name]]:
    names: dict[str, list[ast.Name]] = {}
    for node in walk(scope):
        if isinstance(node, ast.Name):
            names.setdefault(node.id, []).append(node)
    return names


def self_class(node: ast.expr, source: Source) -> ast.ClassDef | None:
    """The class in whose method an expression is `self`."""
    if isinstance(node, ast.Name) and (method := local_scope(node, source)):
        owner = outline(source).parent(method)
        first = positional_names(method)[:1]
        if isinstance(owner, ast.ClassDef) and first == [node.id] and not is_static(method):
            return owner
    return None


def is_static(method: ast.AST) -> bool:
    decorators = getattr(method, "decorator_list", ())
    return any(isinstance(each, ast.Name) and each.id == "staticmethod" for each in decorators)
