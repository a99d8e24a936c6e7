"""Updates of a tensor that Python makes in place, and the compiler on a copy or otherwise."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import advice, evidence, flow
from tslint.infer import differences, types
from tslint.infer.script.units import Compiled
from tslint.infer.tensors.flow import infer, rank_of
from tslint.syntax.nodes import indices

# The operators that the compiler has no in-place form of, and the methods that Python calls.
_COPYING = {
    ast.BitOr: ("|=", "bitwise_or_"),
    ast.BitAnd: ("&=", "bitwise_and_"),
    ast.BitXor: ("^=", "bitwise_xor_"),
    ast.Pow: ("**=", "pow_"),
}
_VIEWS = frozenset(
    "view view_as reshape flatten squeeze unsqueeze t transpose permute narrow select diagonal"
    " detach contiguous split chunk unbind".split()
)
_NEVER_NEGATIVE = frozenset(
    "arange abs argmax argmin randperm rand rand_like relu exp ones".split()
)


@rule("TS831", "lost-update", "warning", on=(ast.AugAssign, ast.Subscript))
def lost_update(node: ast.AugAssign | ast.Subscript, compiled: Compiled) -> Iterator[Finding]:
    if isinstance(node, ast.Subscript):
        if selectors := selecting(compiled, node):
            yield from _through_a_copy(compiled, node, selectors)
        return
    if type(node.op) not in _COPYING or compiled.type_of(node.target) != types.TENSOR:
        return
    sign, method = _COPYING[type(node.op)]
    if loss := _loss(compiled, node):
        yield Finding(
            f"When scripted, `{sign}` makes a new tensor, so {loss}",
            f"Call `{method}`, or assign the result",
            at=compiled.site.at(node),
            record=differences.LostUpdate(compiled.site.at(node)),
        )


def selecting(compiled: Compiled, node: ast.Subscript) -> list[ast.expr]:
    """The tensors and lists among the indices of a tensor, with which it is copied."""
    if compiled.type_of(node.value) != types.TENSOR:
        return []
    return [e for e in indices(node) if compiled.type_of(e).kind in ("Tensor", "List")]


def _loss(compiled: Compiled, node: ast.AugAssign) -> str | None:
    target = node.target
    if isinstance(target, ast.Subscript) and compiled.type_of(target.value) == types.TENSOR:
        is_stored = selecting(compiled, target) or not all(
            isinstance(each, ast.Slice | ast.Constant) or compiled.type_of(each).known
            for each in indices(target)
        )
        return None if is_stored else "this statement does nothing"
    if not isinstance(target, ast.Name):
        return None
    is_used = any(each is not target for each in flow.readings(compiled, target))
    for binder in flow.binders(compiled, target):
        if isinstance(binder, ast.arg) and not is_used:
            return "the caller's tensor stays as it is"
        for other in _sharing(compiled, binder):
            if not isinstance(other, ast.Name) or flow.is_read_after(compiled, other, node):
                return f"`{advice.text(compiled, other)}` stays as it is"
            if not is_used:
                return f"`{other.id}` stays as it is"
        for value, _ in flow.uses(compiled, binder):
            if isinstance(value, ast.Name) and value.id != target.id and value.lineno > node.lineno:
                return f"`{value.id}` stays as it is"
    return None


def _sharing(compiled: Compiled, binder: ast.AST) -> Iterator[ast.Name | ast.Attribute]:
    """The variable or attribute of which a name is bound to a view."""
    holder = flow.parent(compiled, binder)
    value = holder.iter if isinstance(holder, ast.For) else flow.assigned_value(compiled, binder)
    if isinstance(holder, ast.Tuple) and value is None:
        value = flow.assigned_value(compiled, holder)
    while value:
        match value:
            case ast.Subscript(inner) if not selecting(compiled, value):
                value = inner
            case ast.Call(ast.Attribute(inner, method)) if method in _VIEWS:
                value = inner
            case ast.Attribute(inner, "T" | "data"):
                value = inner
            case ast.Name() | ast.Attribute() if getattr(value, "id", "") != getattr(
                binder, "id", None
            ):
                yield value
                return
            case _:
                return


def _through_a_copy(
    compiled: Compiled, node: ast.Subscript, selectors: list[ast.expr]
) -> Iterator[Finding]:
    """Python takes a tensor without dimensions for an int, and gives a view."""
    if not isinstance(node.ctx, ast.Load) or not all(
        _may_be_an_int(compiled, e) for e in selectors
    ):
        return
    is_sure = all(rank_of(compiled, each).exact == 0 for each in selectors)
    writes = [(value, _writing(compiled, value, user)) for value, user in flow.uses(compiled, node)]
    is_only_written = all(statement for _, statement in writes)
    for value, statement in writes:
        owner = node.value
        is_seen = (
            value is node
            or is_only_written
            or (
                is_sure
                and statement
                and (
                    not isinstance(owner, ast.Name)
                    or flow.is_read_after(compiled, owner, statement)
                )
            )
        )
        if statement and is_seen:
            yield Finding(
                "When scripted, a tensor as index gives a copy, so what is written to it is lost",
                "Convert the index to an int",
                (("it is written to", compiled.site.at(statement)),),
                compiled.site.at(node),
                record=differences.TensorAsIndex(compiled.site.at(node), tuple(selectors), is_sure),
            )
            return


def _may_be_an_int(compiled: Compiled, index: ast.expr) -> bool:
    operand = infer(compiled).tensor(index)
    is_tensor = compiled.type_of(index) == types.TENSOR
    return is_tensor and operand.dtypes != {"bool"} and not rank_of(compiled, index).least


def _writing(compiled: Compiled, value: ast.expr, user: ast.AST | None) -> ast.AST | None:
    """The statement in which a use changes a tensor in place, if it does."""
    match user:
        case ast.Subscript(owner, _, ctx) if owner is value:
            outer = flow.parent(compiled, user)
            return outer if isinstance(ctx, ast.Store) else _writing(compiled, user, outer)
        case ast.AugAssign(target) if target is value:
            return user
        case ast.Attribute(attr=method) if method.endswith("_"):
            call = flow.parent(compiled, user)
            statement = call and flow.parent(compiled, call)
            return statement if isinstance(statement, ast.Expr) else None
    return None


@rule("TS832", "in-place-remainder", "warning", on=ast.AugAssign)
def in_place_remainder(node: ast.AugAssign, compiled: Compiled) -> Iterator[Finding]:
    target = node.target
    found = compiled.type_of(target)
    if not isinstance(node.op, ast.Mod) or found not in (types.TENSOR, types.INT, types.FLOAT):
        return
    divisor = evidence.constant(compiled, node.value)
    if _is_never_negative(compiled, target) and not (
        isinstance(divisor, int | float) and divisor < 0
    ):
        return
    is_number = found != types.TENSOR
    yield Finding(
        f"When scripted, `%=` is `fmod`, whose result {'is a float and ' * (found == types.INT)}"
        "has the sign of the dividend",
        "Write `x = x % y`" if is_number else "Call `remainder_`",
        at=compiled.site.at(node),
        record=differences.LostUpdate(compiled.site.at(node)),
    )


def _is_never_negative(compiled: Compiled, node: ast.expr) -> bool:
    calls = [compiled.calls.get(each) for each in flow.sources(compiled, node)]
    return all(
        call and call.callee.rpartition(".")[2] in _NEVER_NEGATIVE and len(call.arguments) < 2
        for call in calls
    )
