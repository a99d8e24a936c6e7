"""What the code around an expression does with its value."""

import ast

from tslint.syntax.sites import Site


def receiving_call(use: Site) -> ast.Call | None:
    """The call of which it is an argument, by position or by keyword."""
    user = use.parent
    call = use.at(user).parent if isinstance(user, ast.keyword) else user
    return call if isinstance(call, ast.Call) and call.func is not use.node else None


def is_given_to(use: Site, *builtins: str) -> bool:
    """Whether it is an argument of one of these builtins."""
    call = receiving_call(use)
    return call is not None and use.at(call).called in [f"builtins.{each}" for each in builtins]


def is_test(use: Site) -> bool:
    """Whether only its truth matters."""
    match parent := use.parent:
        case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.Assert(test):
            return test is use.node
        case ast.BoolOp():
            return is_test(use.at(parent))
    return isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)


def is_looped_over(use: Site) -> bool:
    return getattr(use.parent, "iter", None) is use.node or is_given_to(use, "enumerate", "zip")


def sought_in(use: Site) -> ast.expr | None:
    """The `x` of `x in use` and of `x not in use`."""
    match use.parent:
        case ast.Compare(sought, [ast.In() | ast.NotIn()], [place]) if place is use.node:
            return sought
    return None


def indexed_by(use: Site) -> ast.expr | None:
    """The `x` of `x[use]` and of `x[0, use]`."""
    index = use.at(use.parent) if isinstance(use.parent, ast.Tuple) else use
    whole = index.parent
    return whole.value if isinstance(whole, ast.Subscript) and whole.slice is index.node else None
