"""Parentheses where an expression needs them. Only the parser knows the grammar, so it is asked."""

import ast
from collections.abc import Sequence

import libcst as cst

from tslint.syntax.nodes import walk
from tslint.syntax.parsing import parse_quietly

# The code before and after an expression's place, which together with it is a whole program.
Context = tuple[str, str]

code_of = cst.Module([]).code_for_node


def grouped(node: cst.BaseExpression, context: Context) -> cst.BaseExpression:
    """The node, in parentheses if it would be read differently without them."""
    if node.lpar or isinstance(node, cst.Name):
        return node
    code = code_of(node)
    if isinstance(node, cst.Call | cst.Attribute | cst.Subscript) and "\n" not in code:
        return node
    if not needs_parentheses(code, context):
        return node
    return node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def needs_parentheses(code: str, context: Context) -> bool:
    bare = _reading(code.join(context))
    return not bare or _reading(f"({code})".join(context)) not in (bare, None)


def ungrouped(
    node: cst.BaseExpression,
) -> tuple[Sequence[cst.LeftParen], cst.BaseExpression, Sequence[cst.RightParen]]:
    """The node as `ast` spans it, and the parentheses around that."""
    own = int(isinstance(node, cst.Tuple | cst.GeneratorExp))
    outer = len(node.lpar) - own
    if outer <= 0:
        return (), node, ()
    bare = node.with_changes(lpar=node.lpar[outer:], rpar=node.rpar[:own])
    return node.lpar[:outer], bare, node.rpar[own:]


def _reading(code: str) -> str | None:
    try:
        tree = parse_quietly(code)
    except SyntaxError:
        return None
    for node in walk(tree):
        match node:
            # `(a or b) or c` is `a or b or c`.
            case ast.BoolOp(op, [ast.BoolOp(inner, values), *_]) if type(op) is type(inner):
                node.values[:1] = values
    return ast.dump(tree)
