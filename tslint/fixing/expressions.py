"""The one expression that a fix has changed in a statement, as source for a stand-in."""

import ast
import copy
from collections.abc import Callable, Iterator, Set


def changed_expression(
    old: ast.AST, new: ast.AST, is_near: Callable[[ast.expr | ast.keyword], bool]
) -> tuple[ast.expr, ast.expr] | None:
    """Where two versions of a statement part ways, going only into nodes that are near."""
    olds, news = list(ast.iter_child_nodes(old)), list(ast.iter_child_nodes(new))
    if type(old) is type(new) and len(olds) == len(news):
        pairs = [(a, b) for a, b in zip(olds, news, strict=True) if ast.dump(a) != ast.dump(b)]
        is_call = isinstance(old, ast.Call) and any(a is old.func for a, _ in pairs)
        inner = [(a, b) for a, b in pairs if isinstance(a, ast.expr | ast.keyword) and is_near(a)]
        if inner and not is_call and (found := changed_expression(*inner[0], is_near)):
            return found
    is_value = not isinstance(old, ast.Starred) and not isinstance(
        getattr(old, "ctx", 0), ast.Store
    )
    if is_value and isinstance(old, ast.expr) and isinstance(new, ast.expr):
        return old, new
    return None


def stand_ins(old: ast.expr, new: ast.expr, variables: Set[str]) -> Iterator[tuple[str, str]]:
    """Both as functions of what they have in common, taken for tensors and then for numbers."""
    shared = {ast.dump(node) for node in ast.walk(old)} & {ast.dump(node) for node in ast.walk(new)}
    for annotation in ("", ": int"):
        first, second = (
            _Operands(shared, variables).function(each, annotation) for each in (old, new)
        )
        yield first, second


class _Operands(ast.NodeTransformer):
    def __init__(self, shared: Set[str], variables: Set[str]) -> None:
        self._shared = shared
        self._variables = variables
        self._names: dict[str, str] = {}

    def function(self, expression: ast.expr, annotation: str) -> str:
        body = ast.unparse(self.visit(copy.deepcopy(expression)))
        parameters = ", ".join(name + annotation for name in self._names.values())
        return f"def stand_in({parameters}):\n    return {body}"

    def visit(self, node: ast.AST) -> ast.AST:
        is_operand = isinstance(node, ast.Name | ast.Call | ast.BinOp | ast.Subscript) or (
            isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"
        )
        names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        if is_operand and names & self._variables and (code := ast.dump(node)) in self._shared:
            return ast.Name(self._names.setdefault(code, f"operand{len(self._names)}"))
        return self.generic_visit(node)
