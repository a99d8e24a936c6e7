"""Built-in and `math` functions, for which the compiler calls its operator of the same name."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import advice, evidence, flow
from tslint.checks.semantics.flow import Fate
from tslint.infer import differences, types
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Call, Form
from tslint.infer.tensors.flow import rank_of

_ITERATING = ("sum", "any", "all", "min", "max")
_GIVE_INTS = ("math.ceil", "math.floor")


@rule("TS823", "builtin-of-tensor", "warning", on=Compiled)
def builtin_of_tensor(compiled: Compiled) -> Iterator[Finding]:
    for node, call in compiled.calls.items():
        name = call.callee
        if name not in _ITERATING and not name.startswith("math."):
            continue
        tensors = [each.node for each in call.arguments if each.value.type == types.TENSOR]
        if not tensors or not call.match or not isinstance(node, ast.Call):
            continue
        if name not in _ITERATING:
            yield from _math(compiled, call, node, tensors)
        elif evidence.builtin_called(compiled, node) and tensors == node.args[:1]:
            yield from _iterating(compiled, call, node)


def _iterating(compiled: Compiled, call: Call, node: ast.Call) -> Iterator[Finding]:
    name, rank = call.callee, rank_of(compiled, node.args[0])
    record = differences.BuiltinOfTensor(call.site)
    if name == "sum" and (rank.exact != 1 or len(node.args) > 1):
        yield Finding(
            "In Python `sum` adds up the rows of a tensor; when scripted, all of its elements",
            "Use `.sum(0)`",
            at=call.site,
            record=record,
        )
    elif name in ("any", "all") and (use := flow.shown_at(compiled, node, _as_tensor)):
        yield Finding(
            f"When scripted, `{name}` of a tensor gives a tensor, not a bool",
            "Convert it to a bool",
            advice.shown(compiled, use),
            call.site,
            record=record,
        )
    elif name in ("min", "max") and len(call.arguments) == 1:
        yield Finding(
            f"When scripted, `{name}` takes a tensor for one number, and raises on a vector",
            f"Use `.{name}()`",
            at=call.site,
            severity=advice.severity(compiled, node, raises=rank.least > 0),
            record=record,
        )


def _math(
    compiled: Compiled, call: Call, node: ast.Call, tensors: list[ast.expr]
) -> Iterator[Finding]:
    if call.match and call.match.result == types.TENSOR:
        effect = _as_float_tensor if call.callee in _GIVE_INTS else _as_tensor
        use = flow.shown_at(compiled, node, effect)
        outcome = "gives a tensor, not a number"
    else:
        formals = [flow.formal_of(call, each) for each in tensors]
        wants_int = any(formal and formal.type == types.INT for formal in formals)
        is_count = all(evidence.is_integral(compiled, each) for each in tensors)
        use = node if wants_int and not is_count and call.callee != "math.gcd" else None
        outcome = "converts it to an int, which raises if it holds floats"
    if use:
        yield Finding(
            f"When scripted, `{call.callee}` of a tensor {outcome}",
            "Convert the tensor to a float",
            advice.shown(compiled, use),
            call.site,
            record=differences.MathOfTensor(call.site, tuple(tensors)),
        )


def _as_tensor(compiled: Compiled, value: ast.expr, user: ast.AST) -> Fate:
    """A tensor without dimensions computes like the number that it holds."""
    match user:
        case ast.BinOp() | ast.AugAssign():
            other = compiled.type_of(flow.other_operand(user, value))
            return "hidden" if other in (types.TENSOR, types.UNKNOWN) else "carried"
        case ast.UnaryOp() | ast.Tuple() | ast.List() | ast.Dict() | ast.Compare():
            return "carried"
        case ast.Return():
            is_converted = compiled.overload.result in (types.INT, types.FLOAT)
            return "hidden" if is_converted else "shown"
    return "hidden"


def _as_float_tensor(compiled: Compiled, value: ast.expr, user: ast.AST) -> Fate:
    """Unlike the int that Python has, a floating tensor is no size and no index."""
    call = compiled.calls.get(user)
    formal = call and flow.formal_of(call, value)
    if isinstance(user, ast.Slice | ast.Subscript) or (formal and formal.type.present == types.INT):
        return "shown"
    if isinstance(user, ast.Return):
        return "hidden" if compiled.overload.result == types.FLOAT else "shown"
    return _as_tensor(compiled, value, user)


@rule("TS824", "shadowed-builtin", "warning", on=Compiled)
def shadowed_builtin(compiled: Compiled) -> Iterator[Finding]:
    for node, value in compiled.values.items():
        if type(value) is not Form or type(node) is not ast.Name or node.id != value.name:
            continue
        meant = evidence.shadowing(compiled, node.id)
        # For torch's other functions of such names, the compiler picks the right operator.
        if isinstance(meant, eager.Function) or (
            meant and meant.name in ("torch.min", "torch.max")
        ):
            defined = meant.site if isinstance(meant, eager.Function) else None
            yield Finding(
                f"When scripted, `{node.id}` is always the built-in function, whatever the file"
                " defines or imports",
                "Call it by another name",
                (("Python calls the function", defined),),
                compiled.site.at(node),
                record=differences.ShadowedBuiltin(compiled.site.at(node), meant),
            )
