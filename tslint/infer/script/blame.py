"""Finding the cause of a mismatch, which is often far from where the compiler would stop."""

from __future__ import annotations

import ast
from typing import Literal

from tslint.infer import problems, relations, types
from tslint.infer.problems import Problem
from tslint.infer.script import signatures
from tslint.infer.script.overloads import EMPTY_LIST, Given
from tslint.infer.script.values import Argument, Call, Origin, Typed
from tslint.infer.types import Type
from tslint.syntax.nodes import nodes_in
from tslint.syntax.sites import Site


def given_by(call: Call) -> Given:
    return given(call.arguments, call.receiver)


def given(arguments: tuple[Argument, ...], receiver: Argument | None) -> Given:
    return Given(
        tuple([EMPTY_LIST if a.value.constant == [] else a.value.type for a in arguments]),
        tuple([a.keyword.arg or "" for a in arguments if a.keyword]),
        receiver and receiver.value.type,
    )


def convert(value: Typed, wanted: Type) -> Typed | None:
    """The value after any implicit conversion, or None if it does not fit."""
    if relations.is_subtype(value.type, wanted):
        return value
    if value.constant == [] and wanted.present.kind == "List":
        return Typed(wanted.present)
    converted = relations.converted(value.type, wanted)
    return Typed(converted) if relations.is_subtype(converted, wanted) else None


def of_parameter(
    origin: Origin | None, use: Site, evidence: Type | None, how: Literal["given", "used"]
) -> Problem | None:
    """Blame a parameter that is a Tensor only for want of a better annotation."""
    if not origin or not origin.function or origin.kind not in ("unannotated", "none-default"):
        return None
    may_be_none = evidence is not None and evidence.present in (types.NONE, types.TENSOR)
    if signatures.defaults_to_none(origin) and (origin.kind == "unannotated" or may_be_none):
        return problems.NoneDefault(origin.site, origin.function, types.TENSOR, use, evidence)
    if origin.kind == "unannotated":
        return problems.TakenForTensor(origin.site, origin.function, use, how, evidence)
    return None


def of_origin(
    value: Typed, use: Site, evidence: Type | None, how: Literal["given", "used"] = "used"
) -> Problem | None:
    """Blame the place that gave a value its type, if the compiler only assumed that type."""
    match value.origin:
        case Origin("empty", site):
            is_whole = value.type.kind in ("List", "Dict")
            # A variable that is rebound to no container at all is only a name used twice.
            if is_whole and how == "given" and evidence and not evidence.present.args:
                return None
            wanted = evidence if is_whole or not evidence else types.list_of(evidence)
            return problems.UntypedContainer(site, value.type, use, wanted)
        case Origin("mixed", site):
            return problems.MixedContainer(site, value.type, use)
    # A tensor parameter that is rebound to something else is only a name used twice. One that
    # takes the place of a None is a tensor all the same.
    if (how == "given" or evidence == types.NONE) and not signatures.defaults_to_none(value.origin):
        return None
    return of_parameter(value.origin, use, evidence, how)


def of_value(
    value: Typed, use: Site, wanted: Type | None, at: Site | None = None
) -> Problem | None:
    """Blame a value for not being what is wanted, if there is more to say than that."""
    if value.type.kind == "Optional" and (not wanted or relations.fits(value.type.present, wanted)):
        return problems.UncheckedOptional(at or use, value, use)
    return of_origin(value, use, wanted)


def of_none(value: Typed, at: Site) -> Problem | None:
    """Blame the constructor, if a value is a module's attribute that it has set to None."""
    origin = value.origin
    if value.type == types.NONE and origin and origin.module_type:
        return problems.ConditionalAttribute(at, origin.module_type, origin.name, origin.site, True)
    return None


def none_test(origin: Origin) -> Site | None:
    assert origin.function and isinstance(origin.site.node, ast.arg)
    for node in nodes_in(origin.function.node, ast.Compare):
        match node:
            case ast.Compare(ast.Name(name), [_], [ast.Constant(None)]) if (
                name == origin.site.node.arg
            ):
                return origin.site.at(node)
    return None
