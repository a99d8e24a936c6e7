"""What changes on its way between a Python caller and a scripted root."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import flow
from tslint.checks.semantics.state import changed_by
from tslint.infer.judging import Scripted
from tslint.infer.script.units import Compiled
from tslint.infer.tensors.facts import Dtype
from tslint.infer.tensors.flow import infer
from tslint.syntax.mutators import MUTATING
from tslint.syntax.nodes import items_of
from tslint.syntax.sites import Site


@rule("TS805", "lost-argument-update", "warning", on=Scripted)
def lost_argument_update(root: Scripted) -> Iterator[Finding]:
    for entry in root.entries():
        for parameter in (formal.origin.site for formal in entry.overload.formals if formal.origin):
            assert isinstance(parameter.node, ast.arg)
            if entry.type_of(parameter.node).present.kind not in ("List", "Dict"):
                continue
            change = _change(entry, parameter.node, set())
            if change and not _is_returned(entry, parameter.node):
                yield Finding(
                    f"When scripted, `{parameter.node.arg}` is a copy of what Python passes,"
                    " so the caller never sees this change",
                    "Return it, and have the caller keep the result",
                    (("it is a parameter", parameter),),
                    change,
                )


def _change(compiled: Compiled, parameter: ast.arg, seen: set[ast.arg]) -> Site | None:
    """Where a function, or one that it passes the parameter to, changes it."""
    seen.add(parameter)
    values = {value for value, _ in flow.uses(compiled, parameter)}
    for call in compiled.calls.values():
        subject = changed_by(call, MUTATING)
        # Taking an option out of a dict is for the function's own use.
        if subject and subject.node in values and call.callee != "dict.pop":
            return call.site
        for value in values if call.match and not call.match.overload.signature else ():
            formal, callee = flow.formal_of(call, value), compiled.callee(call)
            given = formal and formal.origin and formal.origin.site.node
            if not callee or not isinstance(given, ast.arg) or given in seen:
                continue
            if found := _change(callee, given, seen):
                return found
    return None


def _is_returned(compiled: Compiled, parameter: ast.arg) -> bool:
    """Or something of its type, which may be it."""
    found, result = compiled.type_of(parameter).present, compiled.overload.result
    return not result.known or found in (each.present for each in (result, *result.args))


@rule("TS806", "dtype-result", "warning", on=Scripted)
def dtype_result(root: Scripted) -> Iterator[Finding]:
    for entry in root.entries():
        for returned in (each.value for each in entry.nodes(ast.Return) if each.value):
            for item in items_of(returned):
                if isinstance(infer(entry).facts.get(item), Dtype):
                    yield Finding(
                        "When scripted, a dtype is an int, and the caller gets that number",
                        "Return a tensor of that dtype, or ask for the dtype outside",
                        at=entry.site.at(item),
                    )
