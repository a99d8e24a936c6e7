"""The one expression that a fix has changed in a statement, as source for a stand-in."""

import ast
import copy
from collections.abc import Callable, Iterator, Mapping, Set

from tslint.syntax.nodes import walk

# No annotation for these works in every release, but a tensor has one of each.
_TENSOR_OPTIONS = ("dtype", "layout", "device")


def changed_expressions(
    old: ast.AST, new: ast.AST, is_near: Callable[[ast.expr | ast.keyword], bool]
) -> list[tuple[ast.expr, ast.expr]]:
    """Where two versions of a statement part ways, going only into nodes that are near.

    In a chain of method calls, each link down to the changed one is a candidate.
    """
    is_value = not isinstance(old, ast.Starred) and not isinstance(
        getattr(old, "ctx", 0), ast.Store
    )
    here = (
        [(old, new)] if is_value and isinstance(old, ast.expr) and isinstance(new, ast.expr) else []
    )
    match old, new:
        case ast.Call(ast.Attribute(a, method)), ast.Call(ast.Attribute(b, same)) if (
            method == same and ast.dump(a) != ast.dump(b) and is_near(a)
        ):
            return here + changed_expressions(a, b, is_near)
    olds, news = list(ast.iter_child_nodes(old)), list(ast.iter_child_nodes(new))
    if type(old) is not type(new) or len(olds) != len(news):
        return here
    pairs = [(a, b) for a, b in zip(olds, news, strict=True) if ast.dump(a) != ast.dump(b)]
    is_call = isinstance(old, ast.Call) and any(a is old.func for a, _ in pairs)
    inner = [(a, b) for a, b in pairs if isinstance(a, ast.expr | ast.keyword) and is_near(a)]
    return (changed_expressions(*inner[0], is_near) if inner and not is_call else []) or here


def stand_ins(old: ast.expr, new: ast.expr, variables: Set[str]) -> Iterator[tuple[str, str]]:
    """Both as functions of what they have in common, taken for tensors and then for numbers."""
    shared = {ast.dump(node) for node in walk(old)} & {ast.dump(node) for node in walk(new)}
    options = {
        ast.dump(node.value): node.arg
        for node in (*walk(old), *walk(new))
        if isinstance(node, ast.keyword) and node.arg in _TENSOR_OPTIONS
        if ast.dump(node.value) in shared and not isinstance(node.value, ast.Constant)
    }
    for annotation in ("", ": int"):
        first, second = (
            _Operands(shared, variables, options).function(each, annotation) for each in (old, new)
        )
        yield first, second


class _Operands(ast.NodeTransformer):
    def __init__(self, shared: Set[str], variables: Set[str], options: Mapping[str, str]) -> None:
        self._shared = shared
        self._variables = variables
        self._options = options
        self._names: dict[str, str] = {}

    def function(self, expression: ast.expr, annotation: str) -> str:
        body = ast.unparse(self.visit(copy.deepcopy(expression)))
        parameters = [name + annotation for name in self._names.values()]
        parameters += ["options"] * bool(self._options)
        return f"def stand_in({', '.join(parameters)}):\n    return {body}"

    def visit(self, node: ast.AST) -> ast.AST:
        if option := self._options.get(ast.dump(node)):
            return ast.Attribute(ast.Name("options"), option)
        is_operand = isinstance(node, ast.Name | ast.Call | ast.BinOp | ast.Subscript) or (
            isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"
        )
        names = {each.id for each in walk(node) if isinstance(each, ast.Name)}
        if is_operand and names & self._variables and (code := ast.dump(node)) in self._shared:
            return ast.Name(self._names.setdefault(code, f"operand{len(self._names)}"))
        return self.generic_visit(node)
