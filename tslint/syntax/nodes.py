"""What can be read off a node alone, and writing a node back as code."""

import ast
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from tslint.syntax.memo import kept_with_node

_Node = TypeVar("_Node", bound=ast.AST)
_PLAIN_FIELDS = frozenset({"ctx", "op", "ops", "attr", "arg", "type_comment", "kwd_attrs"})
_LEAVES = (ast.Name, ast.Constant, ast.Global, ast.Nonlocal)
# For each class of node, the fields that may hold others.
_FIELDS = {
    kind: () if kind in _LEAVES else tuple(f for f in kind._fields if f not in _PLAIN_FIELDS)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
}
Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes`, at four times the speed, and without operators and contexts."""
    return _add_children((node,), [])


def walk(node: ast.AST) -> list[ast.AST]:
    """A node and all below it, in the order of `ast.walk`."""
    found = [node]
    return _add_children(found, found)


def _add_children(parents: Iterable[ast.AST], found: list[ast.AST]) -> list[ast.AST]:
    for parent in parents:
        for field in _FIELDS[parent.__class__]:
            value: Any = getattr(parent, field, None)
            if value.__class__ is list:
                found += filter(None, value)
            elif value.__class__ in _FIELDS:
                found.append(value)
    return found


def first_row(statement: ast.stmt) -> int:
    """Where a statement starts, counting its decorators."""
    decorators = statement.decorator_list if isinstance(statement, Definition) else []
    return decorators[0].lineno if decorators else statement.lineno


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    """Every parameter, in the order written."""
    spec = function.args
    every = (*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg)
    return [parameter for parameter in every if parameter]


def positional_names(function: Function | ast.Lambda) -> list[str]:
    return [each.arg for each in (*function.args.posonlyargs, *function.args.args)]


def defaults(function: Function | ast.Lambda) -> dict[str, ast.expr]:
    """The default of each parameter that has one."""
    spec = function.args
    positional = zip(reversed(spec.posonlyargs + spec.args), reversed(spec.defaults), strict=False)
    keyword_only = zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
    return {parameter.arg: value for parameter, value in (*positional, *keyword_only) if value}


def number(node: ast.AST) -> int | float | None:
    """The value of a literal number, signed or not."""
    match node:
        case ast.Constant(value=bool()):
            return None
        case ast.Constant(value=int(value) | float(value)):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=operand) if (size := number(operand)) is not None:
            return -size
    return None


def keyword(call: ast.Call, name: str) -> ast.keyword | None:
    return next((each for each in call.keywords if each.arg == name), None)


def argument_values(call: ast.Call) -> list[ast.expr]:
    """What is passed by position, and then by keyword."""
    return [*call.args, *(each.value for each in call.keywords)]


def is_plain(call: ast.Call) -> bool:
    """Whether a call has neither `*` nor `**`."""
    return not has_star(call.args) and all(each.arg for each in call.keywords)


def is_literal(node: ast.expr) -> bool:
    parts = (ast.Constant, ast.List, ast.Tuple, ast.UnaryOp, ast.USub, ast.Load)
    return all(isinstance(each, parts) for each in ast.walk(node))


def is_written(node: ast.AST) -> bool:
    """Whether an expression is assigned to or deleted."""
    return isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))


def is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def is_target(node: ast.AST | None) -> bool:
    """Whether an expression is assigned to."""
    return isinstance(getattr(node, "ctx", None), ast.Store)


def assigned_by(statement: ast.AST | None) -> ast.expr | None:
    """The value of a plain or annotated assignment."""
    return statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None


def has_star(items: Iterable[ast.expr]) -> bool:
    return any(isinstance(item, ast.Starred) for item in items)


def items_of(node: ast.expr) -> list[ast.expr]:
    """The items of a list or tuple that is written out; of anything else, itself."""
    return node.elts if isinstance(node, ast.List | ast.Tuple) else [node]


def indices(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def is_main_guard(node: ast.AST) -> bool:
    """Whether it is `if __name__ == "__main__":`."""
    match node:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def bound_arguments(call: ast.Call, positional: Sequence[str]) -> dict[str, ast.expr]:
    """The arguments of a plain call by name, given the names of the positional parameters."""
    by_position = dict(zip(positional, call.args, strict=False))
    return by_position | {each.arg: each.value for each in call.keywords if each.arg}


def without_docstring(function: ast.FunctionDef) -> list[ast.stmt]:
    return function.body[ast.get_docstring(function) is not None :]


def symbol(operator: ast.operator) -> str:
    return ast.unparse(ast.BinOp(ast.Name("a"), operator, ast.Name("b"))).split()[1]


def signature(function: ast.FunctionDef | ast.Lambda) -> str:
    """The parameters as code. `ast.unparse` alone writes `n: int=1`."""
    code, given = ast.unparse(function.args), defaults(function)
    for parameter in parameters(function):
        if parameter.annotation and parameter.arg in given:
            head, default = ast.unparse(parameter), ast.unparse(given[parameter.arg])
            code = code.replace(f"{head}={default}", f"{head} = {default}", 1)
    return code


def double_quoted(node: ast.expr) -> str:
    """An expression as code, with the quotes that most files use unless a string holds some."""
    code = ast.unparse(node)
    return code if '"' in code else code.replace("'", '"')


def methods_of(owner: ast.AST) -> list[ast.FunctionDef]:
    return [each for each in getattr(owner, "body", ()) if isinstance(each, ast.FunctionDef)]


def method_named(owner: ast.AST, name: str) -> ast.FunctionDef | None:
    return next((each for each in methods_of(owner) if each.name == name), None)


def receiver_name(method: ast.FunctionDef) -> str | None:
    return next(iter(positional_names(method)), None)


def decorator_names(definition: ast.AST | None) -> set[str | None]:
    """The last name of each decorator, called or not."""
    decorators = getattr(definition, "decorator_list", ())
    return {last_name(getattr(each, "func", each)) for each in decorators}


def own_attribute(node: ast.AST | None) -> str | None:
    """The name in `self.name`."""
    match node:
        case ast.Attribute(value=ast.Name(id="self"), attr=name):
            return name
    return None


def last_name(node: ast.AST) -> str | None:
    """The `c` of `a.b.c`, and of `c`."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", None)


def is_mangled(name: str) -> bool:
    """Python renames such a name after the class in which it is written."""
    return name.startswith("__") and not name.endswith("__")


def is_same(first: object, second: object) -> bool:
    """Whether two pieces of code are written alike, be they read or assigned."""
    if isinstance(first, ast.AST):
        return type(first) is type(second) and all(
            is_same(value, getattr(second, field))
            for field, value in ast.iter_fields(first)
            if field != "ctx"
        )
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(is_same, first, second))
    return type(first) is type(second) and first == second


def nodes_in(scope: ast.AST, kind: type[_Node]) -> Sequence[_Node]:
    """The nodes of exactly one class in a definition, which is walked only once for all classes."""
    return _by_class(scope).get(kind, ())


@kept_with_node
def _by_class(scope: ast.AST) -> dict[type, list[Any]]:
    found: dict[type, list[Any]] = {}
    for node in walk(scope):
        found.setdefault(type(node), []).append(node)
    return found
