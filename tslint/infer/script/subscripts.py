"""Indexing and slicing, to read and to assign."""

from __future__ import annotations

import ast

from tslint.infer import problems, relations, types
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script import blame, calls, expressions, members
from tslint.infer.script.body import Body
from tslint.infer.script.values import (
    NONE,
    TENSOR,
    UNKNOWN,
    Argument,
    Form,
    Held,
    Origin,
    Submodule,
    Typed,
    Unrolled,
    Value,
)
from tslint.infer.types import Type

_BOUND = types.optional(types.INT)


def read(body: Body, node: ast.Subscript, hint: Type | None = None) -> Value:
    owner = expressions.sugared(body, node.value)
    if isinstance(owner, Held) and isinstance(owner.value, eager.External):
        body.report(problems.GlobalValue(body.site(node.value), owner.value, enclosed=False))
        return UNKNOWN
    if isinstance(owner, Submodule) and owner.module_type.container:
        if not isinstance(node.slice, ast.Slice):
            return _of_container(body, owner, node, hint)
        # A slice is an ordinary tuple, whose modules can no longer be called by name.
        owner = Unrolled(
            tuple(owner.module_type.items().values()), not owner.module_type.instance.open
        )
        if not owner.exact and owner.items:
            _bounds(body, node, node.slice, UNKNOWN)
            return Unrolled((expressions.as_typed(body, owner.items[0], node),), exact=False)
    return _of_value(body, expressions.as_typed(body, owner, node.value), node)


def _of_value(body: Body, owner: Typed, node: ast.Subscript) -> Typed:
    found = owner.type
    if found.kind == "Optional":
        body.report(problems.UncheckedOptional(body.site(node.value), owner, body.site(node)))
        return _of_value(body, owner._replace(type=found.present), node)
    if found.kind in ("Tensor", "Unknown"):
        return _of_tensor(body, owner, node)
    if found.kind == "Tuple":
        return _of_tuple(body, owner, node)
    if isinstance(node.slice, ast.Slice) and found.kind in ("List", "str"):
        _bounds(body, node, node.slice, owner)
        return Typed(found, owner.origin)
    if isinstance(node.slice, ast.Slice | ast.Tuple) or found.kind not in (
        "List",
        "str",
        "Dict",
        "class",
    ):
        return _not_indexable(body, owner, node)
    index = Argument(node.slice, expressions.typed(body, node.slice))
    if found.kind == "class":
        return calls.call_special(body, Argument(node.value, owner), "getitem", (index,), node)
    result = calls.operator(
        body, "[]", "aten::__getitem__", [Argument(node.value, owner), index], node
    )
    inherited = owner.origin and owner.origin.kind in ("empty", "mixed", "first-class")
    return result._replace(origin=owner.origin) if inherited else result


def _not_indexable(body: Body, owner: Typed, node: ast.Subscript) -> Typed:
    origin = owner.origin
    if unset := blame.of_none(owner, body.site(node.value)):
        body.report(unset)
    elif origin and origin.kind == "mixed":
        body.report(blame.of_origin(owner, body.site(node), None))
    elif owner.type.kind == "module" and owner.type.definition.container:
        body.report(problems.ModuleAsValue(body.site(node), "called", origin and origin.site))
    elif owner.type.kind not in ("list", "tuple") and not _may_be_container(owner.type):
        _refuse(body, node, node.slice, owner, "container")
    return UNKNOWN


def _may_be_container(found: Type) -> bool:
    instance = found.definition.instance if found.kind == "module" else None
    return bool(instance and (instance.open or lineage.find(instance.cls, "__getitem__")))


def _refuse(
    body: Body,
    node: ast.Subscript,
    index: ast.expr,
    owner: Typed,
    reason: problems.IndexFault,
    found: Type | None = None,
) -> None:
    body.report(problems.UnsupportedIndex(body.site(node), body.site(index), owner, reason, found))


def _bounds(body: Body, node: ast.Subscript, index: ast.Slice, owner: Typed) -> list[Typed]:
    """The start, stop and step of a slice."""
    bounds = []
    for part in (index.lower, index.upper, index.step):
        bound = expressions.typed(body, part) if part else NONE
        if part and bound.type == types.FLOAT:
            body.report(problems.NumberMismatch(body.site(part), bound, types.INT, None, None))
        elif part and not relations.fits(bound.type, _BOUND):
            _refuse(body, node, part, owner, "type", bound.type)
        bounds.append(bound)
    return bounds


def _of_tensor(body: Body, owner: Typed, node: ast.Subscript) -> Typed:
    indices = (
        node.slice.elts if isinstance(node.slice, ast.Tuple) and node.slice.elts else [node.slice]
    )
    after_ellipsis = False
    unsure = owner.type == types.UNKNOWN
    for index in indices:
        if isinstance(index, ast.Slice):
            _bounds(body, node, index, owner)
        elif isinstance(index, ast.Starred):
            body.report(problems.UnsupportedSyntax(body.site(index), "`*` in an index"))
            unsure = True
        elif getattr(index, "value", None) is Ellipsis or getattr(index, "id", None) == "Ellipsis":
            if after_ellipsis:
                _refuse(body, node, index, owner, "type")
            after_ellipsis = True
        elif (value := expressions.sugared(body, index)) != Form("slice object"):
            given = expressions.as_typed(body, value, index)
            selects = given.type.present == types.TENSOR or given.type.kind == "List"
            if selects and after_ellipsis:
                _refuse(body, node, index, owner, "after-ellipsis")
            elif (
                not (selects or unsure or given.type in (types.INT, types.NONE))
                and given.type.known
            ):
                _wrong_index(body, node, index, owner, given)
                unsure = True
    return UNKNOWN if unsure else TENSOR


def _wrong_index(
    body: Body, node: ast.Subscript, index: ast.expr, owner: Typed, given: Typed
) -> None:
    site = body.site(index)
    if given.type == types.STR and (
        blamed := blame.of_origin(owner, body.site(node), types.dict_of(types.STR, types.TENSOR))
    ):
        body.report(blamed)
    elif given.type in (types.FLOAT, types.NUMBER):
        body.report(problems.NumberMismatch(site, given, types.INT, None, None))
    elif given.type == _BOUND:
        body.report(problems.UncheckedOptional(site, given, body.site(node)))
    else:
        _refuse(body, node, index, owner, "type", given.type)


def _of_tuple(body: Body, owner: Typed, node: ast.Subscript) -> Typed:
    elements = owner.type.args
    origin = owner.origin if owner.origin and owner.origin.kind == "first-class" else None
    if isinstance(node.slice, ast.Slice):
        bounds = _bounds(body, node, node.slice, owner)
        constants = [b.constant for b in bounds if isinstance(b.constant, int | None)]
        if len(constants) == len(bounds) and constants[2] != 0:
            sliced = origin and Origin("first-class", body.site(node))
            return Typed(types.tuple_of(elements[slice(*constants)]), sliced)
        if all(bound.type.known for bound in bounds):
            _refuse(body, node, node.slice, owner, "variable")
        return UNKNOWN
    index = expressions.typed(body, node.slice)
    if type(index.constant) is int:
        if -len(elements) <= index.constant < len(elements):
            return Typed(elements[index.constant], origin)
        _refuse(body, node, node.slice, owner, "range")
    elif index.type not in (types.INT, types.UNKNOWN):
        blamed = blame.of_value(index, body.site(node.slice), types.INT)
        body.report(blamed)
        if not blamed:
            _refuse(body, node, node.slice, owner, "type", index.type)
    elif elements and all(relations.is_subtype(each, elements[0]) for each in elements):
        return Typed(elements[0], origin)
    elif index.type.known:
        _refuse(body, node, node.slice, owner, "variable")
    return UNKNOWN


def _of_container(body: Body, owner: Submodule, node: ast.Subscript, hint: Type | None) -> Value:
    module_type = owner.module_type
    items = module_type.items()
    index = expressions.typed(body, node.slice)
    key, is_open = index.constant, module_type.instance.open
    if isinstance(key, str) and key in items:
        return items[key]
    if isinstance(key, int) and not is_open and -len(items) <= key < len(items):
        return list(items.values())[key]
    if isinstance(key, int) and is_open and len({*items.values()}) == 1:
        return next(iter(items.values()))
    if isinstance(key, int | str):
        if not is_open:
            body.report(problems.ModuleIndex(body.site(node), module_type, "missing"))
    elif hint and hint.kind in ("interface", "Unknown"):
        for item in items.values() if hint.known else ():
            if isinstance(item, Submodule):
                for problem in members.unmet(
                    body.compiler, item.module_type, hint, body.site(node)
                ):
                    body.report(problem)
        return Typed(hint)
    elif index.type.known and not _may_be_constant(index):
        body.report(problems.ModuleIndex(body.site(node), module_type, "variable"))
        # Where all items are alike, what follows can still be judged.
        alike = {getattr(item, "type", None) or item.module_type.cls for item in items.values()}  # type: ignore[union-attr]
        return next(iter(items.values())) if len(alike) == 1 else UNKNOWN
    return UNKNOWN


def _may_be_constant(index: Typed) -> bool:
    """Whether it is a constant attribute whose value is not known."""
    origin = index.origin
    member = origin.module_type.members.get(origin.name) if origin and origin.module_type else None
    return member is not None and member.kind == "constant"


def write(body: Body, target: ast.Subscript, value: Typed, value_node: ast.expr) -> None:
    owner = expressions.typed(body, target.value)
    found, given = owner.type, Argument(value_node, value)
    if found.kind == "Optional":
        body.report(problems.UncheckedOptional(body.site(target.value), owner, body.site(target)))
    elif found.kind in ("Tensor", "Unknown"):
        part = body.compiled.values[target] = _of_tensor(body, owner, target)
        if value.type not in (types.INT, types.FLOAT, types.BOOL, types.NUMBER, types.COMPLEX):
            receiver = Argument(target, part)
            if part.type.known and not relations.is_subtype(value.type, types.TENSOR):
                calls.operator(body, "[]=", "aten::copy_", [receiver, given], target)
    elif found.kind in ("List", "Dict") and not isinstance(target.slice, ast.Slice | ast.Tuple):
        index = Argument(target.slice, expressions.typed(body, target.slice))
        calls.operator(
            body, "[]=", "aten::_set_item", [Argument(target.value, owner), index, given], target
        )
    elif found.kind == "class":
        index = Argument(target.slice, expressions.typed(body, target.slice))
        calls.call_special(body, Argument(target.value, owner), "setitem", (index, given), target)
    else:
        _refuse(body, target, target.slice, owner, "assignment")
