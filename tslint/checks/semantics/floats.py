"""Ints of Python that are floats when scripted, and the uses that tell the two apart."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple, cast

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import advice, evidence, flow
from tslint.checks.semantics.flow import Fate
from tslint.infer import differences, types
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Call, Typed
from tslint.syntax.nodes import defaults
from tslint.syntax.sites import Site

_WHOLE = (types.INT, types.BOOL)
_TAKE_DTYPE_FROM_NUMBERS = frozenset({"arange", "full", "tensor", "as_tensor"})
_PROMOTING = frozenset("add sub mul pow clamp clamp_min clamp_max remainder fmod where".split())
_KEEP_DTYPE = frozenset(
    "view reshape flatten squeeze unsqueeze expand repeat permute transpose contiguous clone sum"
    " cumsum abs cat stack".split()
)
_TAKE_INDICES = frozenset("embedding one_hot gather index_select scatter scatter_ bincount".split())


class _Widened(NamedTuple):
    node: ast.expr | ast.arg
    at: Site
    message: str
    help: str
    record: differences.WidenedInt | None = None


@rule("TS812", "int-becomes-float", "warning", on=Compiled)
def int_becomes_float(compiled: Compiled) -> Iterator[Finding]:
    for each in (*_computed(compiled), *_declared(compiled)):
        if use := flow.shown_at(compiled, each.node, _as_float):
            related = advice.shown(compiled, use)
            yield Finding(each.message, each.help, related, each.at, record=each.record)


def _computed(compiled: Compiled) -> Iterator[_Widened]:
    for node, call in compiled.calls.items():
        name = call.callee
        if name not in ("**", "pow", "round", "min", "max") or not call.match:
            continue
        if call.match.result not in (types.FLOAT, types.NUMBER) or not isinstance(node, ast.expr):
            continue
        if isinstance(node, ast.Call) and not evidence.builtin_called(compiled, node):
            continue
        given = [each.value.type for each in call.arguments]
        if name in ("min", "max"):
            if set(given) == {types.INT, types.FLOAT}:
                message = f"When scripted, `{name}` of an int and a float is always a float"
                yield _Widened(node, call.site, message, "Give it numbers of one type")
        elif name == "round":
            yield _cast_back(compiled, node, "When scripted, `round` gives a float")
        elif all(each in _WHOLE for each in given):
            exponent = call.arguments[1].node
            value = evidence.constant(compiled, exponent)
            if not isinstance(exponent, ast.UnaryOp) and not (isinstance(value, int) and value < 0):
                message = "When scripted, a power of ints is a float"
                yield _cast_back(compiled, node, message)


def _cast_back(compiled: Compiled, node: ast.expr, message: str) -> _Widened:
    at = compiled.site.at(node)
    return _Widened(node, at, message, "Convert it to an int", differences.WidenedInt(at))


def _declared(compiled: Compiled) -> Iterator[_Widened]:
    """A default or an attribute takes the type of its annotation."""
    help = "Write the value as a float, or annotate it `int`"
    function = cast(ast.FunctionDef, compiled.site.node)
    for node, value in compiled.values.items():
        if type(value) is not Typed or value.type != types.FLOAT or not value.origin:
            continue
        if isinstance(node, ast.arg):
            default = defaults(function).get(node.arg)
            if isinstance(default, ast.Constant) and type(default.value) is int:
                message = f"When scripted, the default of `{node.arg}` is {default.value}.0"
                yield _Widened(node, compiled.site.at(default), message, help)
        elif (
            isinstance(node, ast.Attribute)
            and eager.kind_of(value.origin.held or eager.NONE) is int
        ):
            message = f"`{node.attr}` is given an int, which is a float when scripted"
            yield _Widened(node, value.origin.site, message, help)


def _as_float(compiled: Compiled, value: ast.expr, user: ast.AST) -> Fate:
    """`value` is a number, or a tensor that such a number has made floating."""
    match user:
        case ast.BinOp(op=ast.Div()) | ast.AugAssign(op=ast.Div()):
            return "hidden"
        case ast.BinOp() | ast.AugAssign():
            return _with_operand(compiled, user, flow.other_operand(user, value))
        case ast.Return():
            is_declared = compiled.overload.result == types.FLOAT and flow.declares_result(compiled)
            return "hidden" if is_declared else "shown"
        case ast.UnaryOp() | ast.Tuple() | ast.List() | ast.ListComp() | ast.Dict():
            return "carried"
        case ast.Subscript(owner):
            return (
                "carried"
                if value is owner
                else "shown"
                if _is_tensor(compiled, value)
                else "hidden"
            )
        case ast.Attribute(attr=method):
            return "carried" if method in _KEEP_DTYPE else "hidden"
        case ast.FormattedValue():
            return "hidden" if flow.is_in_message(compiled, user) else "shown"
        case ast.Call(func) if call := compiled.calls.get(user):
            return "carried" if value is func else _in_call(compiled, value, call)
    return "hidden"


def _is_tensor(compiled: Compiled, node: ast.expr) -> bool:
    return compiled.type_of(node) == types.TENSOR


def _with_operand(compiled: Compiled, user: ast.BinOp | ast.AugAssign, other: ast.expr) -> Fate:
    typed = compiled.typed(other)
    if typed is None or not typed.type.known:
        return "hidden"
    if typed.type == types.FLOAT:
        return "carried" if typed.origin and typed.origin.kind == "power" else "hidden"
    integral = evidence.is_integral(compiled, other) if typed.type == types.TENSOR else True
    if isinstance(user, ast.AugAssign) and _is_tensor(compiled, user.target):
        return "shown" if integral else "hidden"
    return "hidden" if integral is False else "carried"


def _in_call(compiled: Compiled, value: ast.expr, call: Call) -> Fate:
    name, subject = call.callee.rpartition(".")[2], call.argument("self")
    if call.callee in ("abs", "min", "max"):
        return "carried"
    if call.callee in ("str", "str.format"):
        return "hidden" if flow.is_in_message(compiled, call.site.node) else "shown"
    if _is_tensor(compiled, value) and (name in _TAKE_INDICES or "Embedding" in call.callee):
        return "hidden" if subject and subject.node is value and name != "one_hot" else "shown"
    if not call.symbol or call.argument("dtype") or not call.callee.startswith(("torch", "Tensor")):
        return "hidden"
    if name in _TAKE_DTYPE_FROM_NUMBERS:
        others = (each.value.type for each in call.arguments if each.node is not value)
        return "hidden" if types.FLOAT in others else "carried"
    if name in _PROMOTING and subject:
        return "hidden" if evidence.is_integral(compiled, subject.node) is False else "carried"
    return "carried" if name in ("cat", "stack") else "hidden"
