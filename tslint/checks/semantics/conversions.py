"""Tensors and `item()` results that the compiler silently turns into an int or a float."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import cast

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import advice, evidence, flow
from tslint.checks.semantics.flow import Fate
from tslint.infer import differences, types
from tslint.infer.problems import Problem
from tslint.infer.script.overloads import Formal
from tslint.infer.script.units import Compiled, Conversion
from tslint.infer.script.values import Argument, Call
from tslint.infer.tensors.flow import infer, rank_of
from tslint.infer.tensors.promotion import INEXACT
from tslint.infer.types import Type
from tslint.syntax.nodes import walk

_NUMBERS = (types.INT, types.FLOAT, types.NUMBER)
_STORING = ("list.append", "list.insert", "[]=")


@rule("TS821", "tensor-becomes-number", "warning", on=Compiled)
def tensor_becomes_number(compiled: Compiled) -> Iterator[Finding]:
    for conversion in compiled.conversions:
        if conversion.value.type == types.TENSOR:
            is_variable = isinstance(getattr(conversion.site.node, "ctx", None), ast.Store)
            yield from (_rebound if is_variable else _returned)(compiled, conversion)
    for call, argument, formal in _converted(compiled, types.TENSOR):
        assert call.match
        if call.match.overload.signature is None:
            yield from _passed(compiled, call, argument, formal)
        elif call.callee in _STORING and formal.name == "el":
            yield _finding(compiled, argument.node, formal.type, "in a list of numbers", None)
        elif call.symbol == "aten::as_tensor":
            # Once the device needs converting too, the first form that fits is for a number.
            record = differences.TensorAsScalar(call.site)
            yield _finding(
                compiled, argument.node, formal.type, "in `as_tensor`", "Use `to`", record
            )
        elif formal.name == "alpha" and not argument.name and len(call.arguments) > 1:
            # Eager mode still reads `x.add_(2, y)` as it did before `alpha` came last.
            record, help = differences.TensorAsScalar(call.site), "Pass the factor as `alpha=`"
            yield _finding(
                compiled, argument.node, formal.type, f"in `{call.callee}`", help, record
            )
        elif call.match.result.kind in ("Tensor", "List"):
            # Python's operators take any tensor of one element for a number.
            if rank_of(compiled, argument.node).least > 0 and call.symbol:
                yield _finding(compiled, argument.node, formal.type, f"in `{call.callee}`", None)
        elif isinstance(call.site.node, ast.BinOp | ast.Compare) and call.callee[-2:] != "in":
            yield from _operand(compiled, call, argument, formal.type)
        elif call.callee in ("min", "max") and len(call.arguments) > 1:
            yield from _extreme(compiled, call, argument, formal.type)


def _converted(compiled: Compiled, given: Type) -> Iterator[tuple[Call, Argument, Formal]]:
    """In each call, the first argument of a type that is converted to another number type."""
    for call in compiled.calls.values():
        for argument, formal in zip(
            call.arguments, call.match.formals if call.match else (), strict=False
        ):
            if argument.value.type == given and formal and formal.type.present in _NUMBERS:
                yield call, argument, formal._replace(type=formal.type.present)
                break


def _finding(
    compiled: Compiled,
    node: ast.expr,
    to: Type,
    where: str,
    help: str | None,
    record: Problem | None = None,
) -> Finding:
    is_float = to == types.INT and evidence.is_integral(compiled, node) is False
    risk = (
        "has dimensions, requires grad or holds floats"
        if to == types.INT
        else ("has dimensions or requires grad")
    )
    return Finding(
        f"When scripted, this tensor becomes {'an' if to == types.INT else 'a'} {to} {where},"
        f" which raises if it {risk}",
        help or "Convert it yourself, or keep it a tensor",
        at=compiled.site.at(node),
        severity=advice.severity(compiled, node, raises=_must_raise(compiled, node, is_float)),
        record=record,
    )


def _must_raise(compiled: Compiled, node: ast.expr, is_float: bool) -> bool:
    dtypes = infer(compiled).tensor(node).dtypes
    return (is_float and dtypes <= INEXACT) or rank_of(compiled, node).least > 0


def _matters(compiled: Compiled, tensor: ast.expr, to: Type, result: ast.expr) -> bool:
    """Whether the conversion can raise, or its result is used where a tensor would differ."""
    integral = evidence.is_integral(compiled, tensor)
    if (to == types.INT and integral is False) or rank_of(compiled, tensor).least > 0:
        return True
    is_count = (integral and rank_of(compiled, tensor).exact == 0) or any(
        isinstance(user, ast.Slice) for _, user in flow.uses(compiled, result)
    )
    return bool(flow.shown_at(compiled, result, _as_count if is_count else _as_number))


def _as_count(compiled: Compiled, value: ast.expr, user: ast.AST) -> Fate:
    """One integer computes like a tensor that holds it, so only its type can show."""
    if isinstance(user, ast.BinOp | ast.AugAssign):
        is_tensor = compiled.type_of(flow.other_operand(user, value)) == types.TENSOR
        return "hidden" if is_tensor else "carried"
    if isinstance(user, ast.Return):
        return "hidden" if flow.declares_result(compiled) else "shown"
    if isinstance(user, ast.Call):
        call = compiled.calls.get(user)
        return "carried" if call and call.callee in ("abs", "min", "max") else "hidden"
    return (
        "carried" if isinstance(user, ast.UnaryOp | ast.Tuple | ast.List | ast.Dict) else "hidden"
    )


def _as_number(compiled: Compiled, value: ast.expr, user: ast.AST) -> Fate:
    """Where Python wants a number too, the tensor must have been one."""
    other = flow.other_operand(user, value) if isinstance(user, ast.BinOp | ast.AugAssign) else None
    meets_tensor = other and compiled.type_of(other) == types.TENSOR
    return "shown" if meets_tensor else _as_count(compiled, value, user)


def _rebound(compiled: Compiled, conversion: Conversion) -> Iterator[Finding]:
    target = cast(ast.Name, conversion.site.node)
    statement = flow.parent(compiled, target)
    value = statement.value if isinstance(statement, ast.AugAssign) else None
    value = value or flow.assigned_value(compiled, target)
    if value and _matters(compiled, value, conversion.to, target):
        name, start = target.id, conversion.because
        where, help = f"because `{name}` started as one", f"Start `{name}` as a tensor"
        record = differences.StartsAsNumber(start, "tensor")
        found = _finding(compiled, value, conversion.to, where, help, record)
        related = (f"`{name}` starts", start), ("it is also given a tensor", start.at(value))
        yield found._replace(related=related, cause=start)


def _returned(compiled: Compiled, conversion: Conversion) -> Iterator[Finding]:
    value, record = cast(ast.expr, conversion.site.node), None
    if evidence.is_assumed(compiled, value):
        return
    returns = (each.value for each in compiled.statements if isinstance(each, ast.Return))
    if isinstance(conversion.because.node, ast.expr) and all(
        each and compiled.type_of(each) == types.TENSOR for each in returns
    ):
        record = differences.DeclaredNumber(compiled.site, None)
    help = f"Annotate the result `Tensor`, or return `{conversion.to}(...)`"
    yield _finding(compiled, value, conversion.to, "as it is returned", help, record)


def _passed(
    compiled: Compiled, call: Call, argument: Argument, formal: Formal
) -> Iterator[Finding]:
    parameter = formal.origin.site if formal.origin else None
    units = (each for each in compiled.reaches if isinstance(each, Compiled))
    callee = next((u for u in units if parameter and parameter.node in u.values), None)
    node = argument.node
    if isinstance(node, ast.Starred):
        return
    if not callee or not parameter:
        if call.match and call.match.result.fields and formal.type == types.FLOAT:
            yield _finding(compiled, node, formal.type, f"for the field `{formal.name}`", None)
        return
    if evidence.is_assumed(compiled, node) and formal.type == types.INT:
        return
    integral = evidence.is_integral(compiled, node)
    effect = _as_count if integral and rank_of(compiled, node).exact == 0 else _as_number
    use = flow.shown_at(callee, cast(ast.arg, parameter.node), effect)
    if use or _must_raise(compiled, node, formal.type == types.INT):
        is_declared = use and formal.required and getattr(parameter.node, "annotation", None)
        record = differences.DeclaredNumber(callee.site, formal.name) if is_declared else None
        help = f"Annotate `{formal.name}` as a tensor, or pass `{formal.type}(...)`"
        found = _finding(compiled, node, formal.type, f"for `{formal.name}`", help, record)
        yield found._replace(related=((f"`{formal.name}` is declared", parameter),))


def _operand(compiled: Compiled, call: Call, tensor: Argument, to: Type) -> Iterator[Finding]:
    """With a number on the left, the compiler may know the operator only for two numbers."""
    node, sign, number = cast(ast.expr, call.site.node), call.callee, call.arguments[0]
    is_flag_or_item = number.value.type in (types.BOOL, types.NUMBER)
    if not is_flag_or_item and not _matters(compiled, tensor.node, to, node):
        return
    is_exact = (
        len(getattr(infer(compiled).number(number.node), "kinds", ())) == 1
        if number.value.type == types.NUMBER
        else number.value.type == types.INT and rank_of(compiled, tensor.node).least > 0
    )
    is_integral = bool(evidence.is_integral(compiled, number.node))
    is_binary = tensor is not number and len(getattr(node, "ops", ())) < 2
    record = (
        differences.NumberFirst(call.site, number.node, is_integral, is_exact)
        if is_binary
        else None
    )
    where = f"after `{advice.text(compiled, number.node)} {sign}`"
    help = "Put the tensor first, or make the left operand a tensor"
    yield _finding(compiled, tensor.node, to, where, help, record)


def _extreme(compiled: Compiled, call: Call, tensor: Argument, to: Type) -> Iterator[Finding]:
    node, name = cast(ast.Call, call.site.node), call.callee
    tensors = [each.node for each in call.arguments if each.value.type == types.TENSOR]
    if not evidence.builtin_called(compiled, node):
        return
    if not any(_matters(compiled, each, to, node) for each in tensors):
        return
    spelling = f"torch.{name}" if len(tensors) == 2 else "clamp"
    record = differences.TensorExtreme(call.site)
    yield _finding(compiled, tensor.node, to, f"in `{name}`", f"Use `{spelling}`", record)


@rule("TS822", "item-truncated", "warning", on=Compiled)
def item_truncated(compiled: Compiled) -> Iterator[Finding]:
    message = "When scripted, this loses its fraction, because {} an int"
    for conversion in compiled.conversions:
        if conversion.value.type != types.NUMBER or conversion.to != types.INT:
            continue
        node = cast(ast.expr, conversion.site.node)
        if not isinstance(getattr(node, "ctx", None), ast.Store):
            if evidence.is_integral(compiled, node) is False:
                help = "Annotate the result `float`, or return `int(...)`"
                yield Finding(message.format("the result is declared"), help, at=conversion.site)
        elif found := _accumulated(compiled, conversion, node, message):
            yield found
    for call, argument, formal in _converted(compiled, types.NUMBER):
        is_kept = formal.type == types.INT and (call.symbol is None or call.callee in _STORING)
        if is_kept and evidence.is_integral(compiled, argument.node) is False:
            at = compiled.site.at(argument.node)
            yield Finding(message.format(f"`{call.callee}` takes"), "Pass `int(...)`", at=at)


@rule("TS825", "item-of-bool", on=ast.Call)
def item_of_bool(node: ast.Call, compiled: Compiled) -> Iterator[Finding]:
    call = compiled.calls.get(node)
    tensor = call.receiver if call and call.symbol == "aten::item" else None
    if not tensor or infer(compiled).tensor(tensor.node).dtype != "bool":
        return
    if use := flow.shown_at(compiled, node, _as_operand):
        is_operand = all(
            _as_operand(compiled, *each) == "shown" for each in flow.uses(compiled, node)
        )
        yield Finding(
            "When scripted, `item()` of a bool tensor is no number, and computing with it raises",
            "Convert it to an int",
            (("it is used", compiled.site.at(use)),),
            compiled.site.at(node),
            severity=advice.severity(compiled, use),
            record=differences.BoolItem(compiled.site.at(node)) if is_operand else None,
        )


def _as_operand(compiled: Compiled, value: ast.expr, user: ast.AST) -> Fate:
    call = compiled.calls.get(user)
    if not call or not isinstance(user, ast.BinOp | ast.AugAssign | ast.Compare):
        return "shown" if call and call.callee == "float" else "hidden"
    others = {each.value.type for each in call.arguments if each.node is not value}
    return "shown" if others <= {types.INT, types.FLOAT} else "hidden"


def _accumulated(
    compiled: Compiled, conversion: Conversion, target: ast.expr, message: str
) -> Finding | None:
    statement, name = flow.parent(compiled, target), conversion.site.text
    value = getattr(statement, "value", None)
    items = [
        each
        for each in (walk(value) if value else ())
        if isinstance(each, ast.Call | ast.Name) and compiled.type_of(each) == types.NUMBER
    ]
    if not value or all(evidence.is_integral(compiled, each) for each in items):
        return None
    if not flow.shown_at(compiled, target, _as_number):
        return None
    return Finding(
        message.format(f"`{name}` started as"),
        f"Start `{name}` as a float",
        ((f"`{name}` starts", conversion.because),),
        compiled.site.at(value),
        record=differences.StartsAsNumber(conversion.because, "float"),
    )
