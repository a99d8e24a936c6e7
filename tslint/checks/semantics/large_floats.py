"""Whole floats that `torch.jit.save` writes without a point, so that they are loaded as ints."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import evidence, flow
from tslint.diagnostics import Severity
from tslint.infer import types
from tslint.infer.python import calls
from tslint.infer.python import values as eager
from tslint.infer.script import mismatches
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import INT
from tslint.infer.tensors.facts import Number
from tslint.infer.tensors.flow import infer
from tslint.syntax.nodes import defaults
from tslint.syntax.sites import Site

_MAKE_TENSORS = ("aten::full", "aten::tensor", "aten::as_tensor", "aten::arange")
# The float, what comes of it, and where it is used.
_Place = tuple[Site, Severity, Site | None]


def _loses_its_point(value: object) -> bool:
    """Smaller ones are written with a point, and larger ones with an exponent."""
    return type(value) is float and 1e10 <= abs(value) < 1e17 and value.is_integer()


@rule("TS604", "float-saved-as-int", on=(Compiled, ModuleType))
def float_saved_as_int(unit: Compiled | ModuleType) -> Iterator[Finding]:
    defined = unit.function if isinstance(unit, Compiled) else unit.cls
    # Old releases write the point.
    if isinstance(defined, eager.External) or defined.frame.namespace.program.table.version < (
        1,
        13,
    ):
        return
    places = _in_function(unit) if isinstance(unit, Compiled) else _in_constants(unit)
    for site, severity, use in places:
        outcome = (
            "cannot be loaded or run" if severity == "error" else "computes with another dtype"
        )
        yield Finding(
            f"This float is saved as an int, so the archive {outcome}",
            "Keep it in a plain attribute, or use a value below 1e10 or from 1e17 on",
            (("it is used", use),),
            site,
            severity=severity,
        )


def _in_constants(module_type: ModuleType) -> Iterator[_Place]:
    for kind, _, (value, site, _) in module_type.members.values():
        if kind == "constant" and isinstance(value, eager.Const) and _loses_its_point(value.value):
            yield value.site or site, "error", site


def _in_function(compiled: Compiled) -> Iterator[_Place]:
    # A function's defaults are saved only with the calls that leave them out.
    saved = [(each, compiled.site) for each in compiled.overload.formals if compiled.receiver]
    for call in compiled.calls.values():
        if call.match and not call.match.overload.signature:
            left_out = (e for e in call.match.overload.formals if not call.argument(e.name))
            saved += ((each, call.site) for each in left_out)
    for formal, use in saved:
        function = formal.origin and formal.origin.function
        if function and not formal.required and formal.type.present == types.FLOAT:
            default = defaults(function.node)[formal.name]
            if _loses_its_point(getattr(calls.default_value(default, function), "value", None)):
                yield function.site.at(default), "error", use
    literals = [each for each in compiled.nodes(ast.Constant) if _loses_its_point(each.value)]
    folded = (n for n, fact in infer(compiled).facts.items() if _is_folded(n, fact))
    for node in (*literals, *folded):
        assert isinstance(node, ast.expr)
        outcomes = {_outcome(compiled, *use) for use in flow.uses(compiled, node)}
        if outcomes - {None}:
            yield compiled.site.at(node), "error" if "error" in outcomes else "warning", None


def _is_folded(node: ast.AST | None, fact: object) -> bool:
    is_large = isinstance(fact, Number) and _loses_its_point(fact.value)
    return is_large and isinstance(node, ast.BinOp | ast.UnaryOp)


def _outcome(compiled: Compiled, value: ast.expr, user: ast.AST) -> Severity | None:
    """What comes of an int in this place."""
    if isinstance(user, ast.Return):
        return "error"
    if isinstance(value, ast.Name) and len(flow.binders(compiled, value)) > 1:
        return "error"
    call = compiled.calls.get(user)
    given = next((each for each in call.arguments if each.node is value), None) if call else None
    if not (call and call.match and given):
        return None
    if not mismatches.retry(call, [(given, INT)]):
        return "error"
    if call.symbol in _MAKE_TENSORS:
        return None if call.argument("dtype") else "warning"
    if isinstance(user, ast.BinOp) and call.match.result == types.TENSOR:
        is_integral = evidence.is_integral(compiled, flow.other_operand(user, value))
        return "warning" if is_integral and not isinstance(user.op, ast.Div) else None
    return None
