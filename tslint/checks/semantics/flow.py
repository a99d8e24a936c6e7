"""Where a value of a compiled function comes from, and whether a difference in it can show."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Literal, cast

from tslint.infer.script.overloads import Formal
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Argument, Call
from tslint.syntax.flow import use_def
from tslint.syntax.guards import may_be_skipped
from tslint.syntax.outline import outline

# What one use does with a difference: it ends there, lives on in the use's own value, or shows.
Fate = Literal["hidden", "carried", "shown"]
# Takes a value and the expression or statement that uses it.
Effect = Callable[[Compiled, ast.expr, ast.AST], Fate]

Binder = ast.arg | ast.Name

_LOGGERS = ("print", "warnings.warn", "torch._assert")


def parent(compiled: Compiled, node: ast.AST) -> ast.AST | None:
    return outline(compiled.site.source).parent(node)


def ancestors(compiled: Compiled, node: ast.AST) -> Iterator[ast.AST]:
    """What encloses a node inside the function."""
    for each in outline(compiled.site.source).ancestors(node):
        if each is compiled.site.node:
            return
        yield each


def binders(compiled: Compiled, name: ast.Name) -> list[Binder]:
    found = use_def(cast(ast.FunctionDef, compiled.site.node)).definitions(name)
    reached = (each for each in found if isinstance(each, Binder) and each in compiled.values)
    return sorted(reached, key=lambda each: (each.lineno, each.col_offset))


def readings(compiled: Compiled, binder: Binder) -> list[ast.Name]:
    found = use_def(cast(ast.FunctionDef, compiled.site.node)).uses(binder)
    return [each for each in found if isinstance(each, ast.Name) and each in compiled.values]


def assigned_value(compiled: Compiled, binder: ast.AST) -> ast.expr | None:
    """The expression that a name is bound to, if it has one of its own."""
    match holder := parent(compiled, binder):
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            return value
        case ast.Tuple(targets):
            whole = assigned_value(compiled, holder)
            if isinstance(whole, ast.Tuple) and len(whole.elts) == len(targets):
                return whole.elts[targets.index(cast(ast.expr, binder))]
    return None


def sources(compiled: Compiled, node: ast.expr) -> list[ast.expr | ast.arg]:
    """What a value may be, seen through variables and conditional expressions.

    A parameter, a loop variable and the like stand for themselves.
    """
    found: list[ast.expr | ast.arg] = []
    pending, seen = [node], set()
    for each in pending:
        if isinstance(each, ast.IfExp):
            pending += (arm for arm in (each.body, each.orelse) if arm in compiled.values)
        elif isinstance(each, ast.Name) and (bound := binders(compiled, each)):
            for binder in bound:
                if binder not in seen:
                    seen.add(binder)
                    value = assigned_value(compiled, binder)
                    pending.append(value) if value else found.append(binder)
        else:
            found.append(each)
    return found


def uses(compiled: Compiled, node: ast.expr | ast.arg) -> Iterator[tuple[ast.expr, ast.AST]]:
    """Each place that does something with a value or a variable: the value there, and its user."""
    is_binder = isinstance(node, ast.arg) or _is_assigned(node)
    pending: list[ast.expr] = (
        [*readings(compiled, cast(Binder, node))] if is_binder else [cast(ast.expr, node)]
    )
    seen = set()
    for value in pending:
        if value in seen or (user := parent(compiled, value)) is None:
            continue
        seen.add(value)
        if targets := _targets(compiled, value, user):
            for target in targets:
                if isinstance(target, ast.Name):
                    pending += readings(compiled, target)
                else:
                    yield value, parent(compiled, target) or user
        elif isinstance(user, ast.IfExp) and value is not user.test:
            pending.append(user)
        else:
            yield value, parent(compiled, user) or user if isinstance(user, ast.keyword) else user


def _is_assigned(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def _targets(compiled: Compiled, value: ast.expr, user: ast.AST) -> list[ast.expr]:
    match user:
        case ast.Assign(targets):
            return targets
        case ast.AnnAssign(target):
            return [target]
        case ast.Tuple(items):
            match parent(compiled, user):
                case ast.Assign([ast.Tuple(targets)]) if len(targets) == len(items):
                    return [targets[items.index(value)]] if value in items else []
    return []


def shown_at(compiled: Compiled, node: ast.expr | ast.arg, effect: Effect) -> ast.AST | None:
    """The first use at which a difference in a value or a variable can show, if there is one."""
    pending, seen = [node], {node}
    for each in pending:
        for value, user in uses(compiled, each):
            fate = "hidden" if _is_moot(compiled, value, user) else effect(compiled, value, user)
            carrier = user.target if isinstance(user, ast.AugAssign) else user
            if fate == "shown" or (fate == "carried" and not isinstance(carrier, ast.expr)):
                return user
            if fate == "carried" and isinstance(carrier, ast.expr) and carrier not in seen:
                seen.add(carrier)
                pending.append(carrier)
    return None


def _is_moot(compiled: Compiled, value: ast.expr, user: ast.AST) -> bool:
    """Whether a use takes only the truth of a value, logs it, or is refused by the compiler."""
    match user:
        case ast.If() | ast.While() | ast.IfExp() | ast.UnaryOp(ast.Not()):
            return True
        case ast.Expr() | ast.Assert() | ast.Raise():
            return True
    if call := compiled.calls.get(user):
        return call.match is None or call.callee in _LOGGERS
    return isinstance(parent(compiled, user), ast.Raise) or not (
        isinstance(user, ast.stmt | ast.Slice | ast.FormattedValue | ast.comprehension)
        or compiled.type_of(user).known
    )


def formal_of(call: Call, value: ast.AST) -> Formal | None:
    """The parameter that a call gives an argument to."""
    pairs = zip(call.arguments, call.match.formals, strict=True) if call.match else ()
    return next((formal for argument, formal in pairs if argument.node is value), None)


def subject_of(call: Call) -> Argument | None:
    """The value before the dot, or else the first operand."""
    return call.receiver or next(iter(call.arguments), None)


def declares_result(compiled: Compiled) -> bool:
    return getattr(compiled.site.node, "returns", None) is not None


def other_operand(user: ast.BinOp | ast.AugAssign, value: ast.expr) -> ast.expr:
    pair = (user.left, user.right) if isinstance(user, ast.BinOp) else (user.target, user.value)
    return pair[pair[0] is value]


def is_read_after(compiled: Compiled, name: ast.Name, statement: ast.AST) -> bool:
    """Whether the value that a name reads can be read again once a statement has run."""
    loops = [e for e in ancestors(compiled, statement) if isinstance(e, ast.For | ast.While)]
    row = loops[-1].lineno if loops else getattr(statement, "end_lineno", 0)
    later = (each for binder in binders(compiled, name) for each in readings(compiled, binder))
    return any(each.lineno > row and each is not name for each in later)


def is_in_message(compiled: Compiled, node: ast.AST) -> bool:
    """Whether it is part of the text of an exception, a failed assertion or a warning."""
    child = node
    for each in ancestors(compiled, node):
        call = compiled.calls.get(each)
        if isinstance(each, ast.Raise) or (isinstance(each, ast.Assert) and child is each.msg):
            return True
        if call and call.callee == "warnings.warn":
            return True
        child = each
    return False


def always_runs(compiled: Compiled, node: ast.AST) -> bool:
    """Whether each call of the function gets to a node, unless it fails an earlier test."""
    chain = [node, *ancestors(compiled, node)]
    if chain[-1] not in compiled.statements or may_be_skipped(node, compiled.site.source):
        return False
    if any(isinstance(each, ast.If | ast.For | ast.While) for each in chain[1:]):
        return False
    row = getattr(chain[-1], "lineno", 0)
    return not any(each.lineno < row for each in compiled.nodes(ast.Return))
