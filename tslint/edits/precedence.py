"""When an expression needs parentheses in its place."""

import ast
from enum import IntEnum, auto


class Precedence(IntEnum):
    TUPLE = auto()
    NAMED = auto()
    LAMBDA = auto()
    CONDITIONAL = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    # `1.real` does not parse, so a number binds less tightly than a name.
    NUMBER = auto()
    ATOM = auto()


_OPERATORS: dict[type[ast.AST], Precedence] = {
    ast.Or: Precedence.OR,
    ast.And: Precedence.AND,
    ast.Not: Precedence.NOT,
    ast.BitOr: Precedence.BIT_OR,
    ast.BitXor: Precedence.BIT_XOR,
    ast.BitAnd: Precedence.BIT_AND,
    ast.Pow: Precedence.POWER,
    **dict.fromkeys((ast.LShift, ast.RShift), Precedence.SHIFT),
    **dict.fromkeys((ast.Add, ast.Sub), Precedence.SUM),
    **dict.fromkeys((ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod), Precedence.PRODUCT),
    **dict.fromkeys((ast.UAdd, ast.USub, ast.Invert), Precedence.SIGN),
}


def binding(node: ast.expr, code: str) -> Precedence:
    """How tightly an expression holds together, given its text."""
    match node:
        case ast.Tuple():
            return Precedence.ATOM if _is_parenthesised_tuple(code) else Precedence.TUPLE
        case ast.Yield() | ast.YieldFrom():
            return Precedence.TUPLE
        case ast.NamedExpr():
            return Precedence.NAMED
        case ast.Lambda():
            return Precedence.LAMBDA
        case ast.IfExp():
            return Precedence.CONDITIONAL
        case ast.Compare():
            return Precedence.COMPARISON
        case ast.BoolOp() | ast.BinOp() | ast.UnaryOp():
            return _OPERATORS[type(node.op)]
        case ast.Await():
            return Precedence.POWER
        case ast.Constant(value=int()):
            return Precedence.NUMBER
    return Precedence.ATOM


def needed(parent: ast.AST | None, child: ast.AST) -> Precedence:
    """The loosest expression that can stand bare where `child` stands."""
    match parent:
        case ast.BinOp(op=ast.Pow()):
            return Precedence.NUMBER if child is parent.left else Precedence.SIGN
        case ast.BinOp():
            return Precedence(_OPERATORS[type(parent.op)] + (child is parent.right))
        case ast.BoolOp():
            return Precedence(_OPERATORS[type(parent.op)] + (child is not parent.values[0]))
        case ast.UnaryOp():
            return _OPERATORS[type(parent.op)]
        case ast.Compare() | ast.Starred():
            return Precedence.BIT_OR
        case ast.IfExp() if child is not parent.orelse:
            return Precedence.OR
        case ast.comprehension():
            return Precedence.TUPLE if child is parent.target else Precedence.OR
        case ast.Attribute() | ast.Await():
            return Precedence.ATOM
        case ast.Call(func=head) | ast.Subscript(value=head) if head is child:
            return Precedence.ATOM
        case ast.Assign() | ast.AugAssign() | ast.Return() | ast.Expr() | ast.For():
            return Precedence.TUPLE
        case ast.Subscript() | ast.Expression():
            return Precedence.TUPLE
    return Precedence.LAMBDA


def _is_parenthesised_tuple(code: str) -> bool:
    # `(a), (b)` starts and ends with parentheses too; only a whole tuple is a list's sole item.
    match ast.parse(f"[{code}\n]" if code.startswith("(") else "[]", mode="eval").body:
        case ast.List(elts=[ast.Tuple()]):
            return code.endswith(")")
    return False
