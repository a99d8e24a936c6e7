"""Assignments: plain, annotated, augmented and unpacking."""

from __future__ import annotations

import ast

from tslint.infer import problems, relations, types
from tslint.infer.script import (
    attributes,
    blame,
    calls,
    expressions,
    signatures,
    subscripts,
    variables,
)
from tslint.infer.script.body import Body
from tslint.infer.script.values import UNKNOWN, Argument, Origin, Submodule, Typed, Unrolled, Value

# These go straight to the operators, without the special cases of `+` and `%`.
_DIRECT = {ast.Add: ("Tuple", "str"), ast.Mod: ("Tuple", "str", "int", "float", "number")}
# For a tensor or a list, these operators work in place.
_IN_PLACE = {ast.Add: "add_", ast.Sub: "sub_", ast.Mult: "mul_", ast.Div: "div_", ast.Mod: "fmod_"}


def assign(body: Body, target: ast.expr, value: Value, source: ast.expr) -> None:
    match target:
        case ast.Name():
            if isinstance(value, Unrolled) and all(type(item) is Typed for item in value.items):
                value = expressions.as_typed(body, value, source)
            variables.bind(body, target, value)
        case ast.Attribute():
            attributes.write(body, target, expressions.as_typed(body, value, source))
        case ast.Subscript():
            subscripts.write(body, target, expressions.as_typed(body, value, source), source)
        case ast.Tuple(targets) | ast.List(targets):
            if isinstance(target, ast.List):
                body.report(problems.UnsupportedSyntax(body.site(target), "a list as a target"))
            parts = _unpacked(body, target, value, source) or [UNKNOWN] * len(targets)
            for inner, part in zip(targets, parts, strict=True):
                assign(body, inner.value if isinstance(inner, ast.Starred) else inner, part, source)


def _unpacked(
    body: Body, target: ast.Tuple | ast.List, value: Value, source: ast.expr
) -> list[Value] | None:
    site, targets = body.site(source), target.elts
    star = next((i for i, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
    if isinstance(value, Submodule):
        body.report(problems.ModuleAsValue(site, "unpacked", None))
        items = [*value.module_type.items().values()]
        return [*items] if len(items) == len(targets) and star is None else None
    if isinstance(value, Unrolled):
        parts = list(value.items)
        found = None
    else:
        given = expressions.as_typed(body, value, source)
        found = given.type
        if found.kind == "List" and star is None:
            return [Typed(found.args[0])] * len(targets)
        if found.kind == "List" and star is not None:
            body.report(problems.StarredList(body.site(targets[star]), found))
            return [
                Typed(found if index == star else found.args[0]) for index in range(len(targets))
            ]
        if found.kind != "Tuple":
            if found.kind not in ("Unknown", "tuple", "list"):
                wanted = (
                    types.tuple_of([types.TENSOR] * len(targets)) if found == types.TENSOR else None
                )
                # In a loop or a nested target, what may be None is an item of the source.
                is_whole = body.compiled.type_of(source) == found
                blamed = blame.of_value(given, site, wanted, site if is_whole else site.at(target))
                body.report(blamed or problems.NotATuple(site, found, len(targets)))
            return None
        origin = given.origin if given.origin and given.origin.kind == "first-class" else None
        parts = [Typed(element, origin) for element in found.args]
        if isinstance(source, ast.Tuple) and len(source.elts) == len(parts):
            known = (body.compiled.typed(each) for each in source.elts)
            parts = [exact or part for exact, part in zip(known, parts, strict=True)]
    if len(parts) != len(targets) if star is None else len(parts) < len(targets) - 1:
        body.report(problems.NotATuple(site, found, len(targets)))
        return None
    if star is None:
        return parts
    end = len(parts) - (len(targets) - star - 1)
    return [*parts[:star], Unrolled(tuple(parts[star:end])), *parts[end:]]


def plain(body: Body, node: ast.Assign) -> None:
    value = expressions.sugared(body, node.value)
    for target in node.targets:
        assign(body, target, value, node.value)


def annotated(body: Body, node: ast.AnnAssign) -> None:
    if node.value is None:
        return
    declared = signatures.read_annotation(body, node.annotation)
    value = expressions.sugared(body, node.value, declared)
    at, annotation = body.site(node.value), body.site(node.annotation)
    # For an attribute the annotation is only a hint, so None stays None.
    if isinstance(value, Typed) and isinstance(node.target, ast.Name):
        if not relations.is_subtype(value.type, declared):
            mismatch = problems.AnnotationMismatch(at, annotation, declared, value, "variable")
            body.report(blame.of_value(value, at, declared) or mismatch)
        value = Typed(declared, Origin("annotation", annotation))
    if isinstance(node.target, ast.Name) and (outer := body.find(node.target.id, outer=True)):
        body.report(problems.RepeatedAnnotation(body.site(node), body.site(outer.node)))
        value = UNKNOWN
    assign(body, node.target, value, node.value)


def augmented(body: Body, node: ast.AugAssign) -> None:
    target = node.target
    left = Argument(target, expressions.typed(body, target))
    right = Argument(node.value, expressions.typed(body, node.value))
    found, (sign, _, special) = left.value.type, expressions.OPERATORS[type(node.op)]
    method = calls.special_method(found, f"i{special}")
    if method:
        result = calls.call_function(body, method, found, (right,), node)
    elif found.kind in ("Tensor", "List") and type(node.op) in _IN_PLACE:
        calls.operator(body, f"{sign}=", f"aten::{_IN_PLACE[type(node.op)]}", [left, right], node)
        result = left.value
    elif found.kind in _DIRECT.get(type(node.op), ()):
        symbol = "aten::add" if isinstance(node.op, ast.Add) else "aten::fmod"
        result = calls.operator(body, f"{sign}=", symbol, [left, right], node)
    else:
        result = expressions.binary(body, node.op, left, right, node)
    if isinstance(target, ast.Subscript) and body.compiled.type_of(target.value).kind in (
        "Tensor",
        "Unknown",
    ):
        return
    assign(body, target, result, node.value)
    body.compiled.values[target] = left.value
