"""Python's numbers and truth values, which the compiler has only approximately."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator

from tslint.checks.rule import Finding, finder, rule
from tslint.checks.semantics import evidence, flow
from tslint.checks.semantics.flow import Fate
from tslint.infer import types
from tslint.infer.differences import BooleanAsValue
from tslint.infer.script.units import Compiled
from tslint.infer.tensors.flow import infer

_INT64 = range(-(2**63), 2**63)
_GROWING: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.LShift: lambda value, by: value << max(0, min(by, 64)),
}
# No size or count is multiplied by as much as this; the state of a hash or a generator is.
_HUGE_FACTOR = 2**40


@finder
def booleans_as_values(compiled: Compiled) -> Iterator[BooleanAsValue]:
    for node in compiled.nodes(ast.BoolOp):
        # All that `and` can give of its earlier operands is a zero, which is as good as False.
        operands = node.values if isinstance(node.op, ast.Or) else node.values[-1:]
        if all(compiled.type_of(each) in (types.BOOL, types.UNKNOWN) for each in operands):
            continue
        if any(problem.at.node in node.values for problem in compiled.problems):
            continue
        if use := flow.shown_at(compiled, node, _as_bool):
            yield BooleanAsValue(compiled.site.at(node), compiled.site.at(use))


@rule("TS811", "boolean-as-value", "warning")
def boolean_as_value(problem: BooleanAsValue) -> Finding:
    word = "or" if isinstance(getattr(problem.at.node, "op", None), ast.Or) else "and"
    return Finding(
        f"When scripted, `{word}` gives True or False, not an operand",
        "Write a conditional expression",
        (("the difference shows", problem.shown),),
    )


def _as_bool(compiled: Compiled, value: ast.expr, user: ast.AST) -> Fate:
    if isinstance(user, ast.BoolOp):
        # The outer expression has a finding of its own.
        return "hidden" if value in user.values and isinstance(value, ast.BoolOp) else "carried"
    if isinstance(user, ast.Return) and compiled.overload.result == types.BOOL:
        return "hidden" if flow.declares_result(compiled) else "shown"
    call = compiled.calls.get(user)
    formal = call and flow.formal_of(call, value)
    wants_truth = call and (call.callee == "bool" or (formal and formal.type == types.BOOL))
    return "hidden" if wants_truth and isinstance(user, ast.Call) else "shown"


@rule("TS813", "int-overflow", "warning", on=Compiled)
def int_overflow(compiled: Compiled) -> Iterator[Finding]:
    for node, call in compiled.calls.items():
        if not call.match or call.match.result != types.INT:
            continue
        if isinstance(node, ast.BinOp | ast.AugAssign) and type(node.op) in _GROWING:
            left, right = (_known_int(compiled, each.node) for each in call.arguments)
            if left is None or right is None:
                factors = {
                    ast.Mult: left or right,
                    ast.LShift: right and _GROWING[ast.LShift](1, right),
                }
                overflows = abs(factors.get(type(node.op)) or 0) >= _HUGE_FACTOR
            else:
                overflows = _GROWING[type(node.op)](left, right) not in _INT64
        elif call.callee == "math.factorial":
            overflows = (_known_int(compiled, call.arguments[0].node) or 0) > 20
        else:
            continue
        carrier = node.target if isinstance(node, ast.AugAssign) else node
        if (
            overflows
            and isinstance(carrier, ast.expr)
            and flow.shown_at(compiled, carrier, _wrapped)
        ):
            yield Finding(
                "When scripted, ints have 64 bits, and this one wraps around",
                "Reduce the operands first, or compute with floats",
                at=call.site,
            )


def _known_int(compiled: Compiled, node: ast.expr) -> int | None:
    number = infer(compiled).number(node)
    value = number.value if number else None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.LShift):
        left, right = _known_int(compiled, node.left), _known_int(compiled, node.right)
        value = None if left is None or right is None else _GROWING[ast.LShift](left, right)
    return value if type(value) is int and value in _INT64 else None


def _wrapped(compiled: Compiled, value: ast.expr, user: ast.AST) -> Fate:
    """The low bits of a sum or a product are right, and a mask keeps no others."""
    match user:
        case ast.BinOp(op=ast.BitAnd()) | ast.AugAssign(op=ast.BitAnd()):
            return "hidden"
        case ast.BinOp(op=ast.Mod()) | ast.AugAssign(op=ast.Mod()):
            modulus = _known_int(compiled, flow.other_operand(user, value))
            return "hidden" if modulus and modulus.bit_count() == 1 else "shown"
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.BitXor() | ast.BitOr()):
            return "carried"
    return "shown"


@rule("TS814", "float-floor-division", "warning", on=Compiled)
def float_floor_division(compiled: Compiled) -> Iterator[Finding]:
    for call in compiled.calls.values():
        if call.callee not in ("//", "divmod") or not call.match or len(call.arguments) != 2:
            continue
        dividend, divisor = call.arguments
        if divisor.value.type != types.FLOAT or dividend.value.type in (
            types.TENSOR,
            types.UNKNOWN,
        ):
            continue
        step = evidence.constant(compiled, divisor.node)
        # The two ways agree where the divisor is a short binary fraction, such as 2.0 or 0.25.
        if isinstance(step, float) and not (step * 1024).is_integer():
            yield Finding(
                f"When scripted, this floors the rounded quotient, so a multiple of {step} can give"
                " one more than in Python",
                "Say which is meant: `math.floor(a / b)` is the same in both modes",
                at=call.site,
            )
