"""Lists, tuples and dicts that are written out, and their comprehensions."""

from __future__ import annotations

import ast

from tslint.infer import problems, relations, types
from tslint.infer.script import conditions, expressions, hints, loops
from tslint.infer.script.body import Body
from tslint.infer.script.values import UNKNOWN, Origin, Typed
from tslint.infer.types import Type

Display = ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.GeneratorExp | ast.DictComp


def compile_display(body: Body, node: Display, hint: Type | None) -> Typed:
    if isinstance(node, ast.ListComp | ast.GeneratorExp | ast.DictComp):
        return _comprehension(body, node, hint)
    if isinstance(node, ast.Dict):
        keys = [expressions.typed(body, key) if key else UNKNOWN for key in node.keys]
        values = [expressions.typed(body, value) for value in node.values]
        return dict_from(body, node, keys, values, hint)
    items: list[Typed] | None = []
    for element in node.elts:
        if isinstance(element, ast.Starred):
            more = expressions.spread(body, element)
        else:
            more = [expressions.typed(body, element)]
        items = None if items is None or more is None else items + more
    if items is None:
        return UNKNOWN
    if isinstance(node, ast.List):
        return list_from(body, node, items, hint)
    return Typed(types.tuple_of(item.type for item in items), _passed_on(items))


def _passed_on(items: list[Typed]) -> Origin | None:
    """The origin that explains a container's type, if that of an item does."""
    origins = (item.origin for item in items if item.origin)
    return next((origin for origin in origins if origin.kind in ("first-class", "power")), None)


def _hinted(hint: Type | None, kind: str) -> Type | None:
    if hint == types.UNKNOWN:
        return hint
    return next((member for member in hint.members if member.kind == kind), None) if hint else None


def empty(body: Body, node: ast.expr, kind: str, hint: Type | None) -> Typed:
    if hinted := _hinted(hint, kind):
        return Typed(hinted)
    origin = Origin("empty", body.site(node))
    if kind == "Dict":
        return Typed(types.dict_of(types.STR, types.TENSOR), origin)
    return Typed(types.list_of(types.TENSOR), origin, constant=[])


def list_from(body: Body, node: ast.expr, items: list[Typed], hint: Type | None) -> Typed:
    if not items:
        return empty(body, node, "List", hint)
    element, origin = _element(body, node, items)
    hinted = _hinted(hint, "List")
    if hinted and hinted.args and relations.is_subtype(element, hinted.args[0]):
        return Typed(hinted)
    return Typed(types.list_of(element), origin)


def _element(body: Body, node: ast.expr, items: list[Typed]) -> tuple[Type, Origin | None]:
    found = [item.type for item in items]
    if merged := relations.unify_all(found):
        return merged, _passed_on(items)
    mixed = relations.unify_all(found, to_union=True) or types.UNKNOWN
    if "mixed-list-literal" not in body.compiler.table.features:
        body.report(problems.MixedContainer(body.site(node), mixed, body.site(node)))
    # Numbers of two kinds are told apart where they are used, as a call may want either.
    is_numeric = set(found) <= {types.INT, types.FLOAT, types.NUMBER, types.TENSOR}
    return mixed, _passed_on(items) if is_numeric else Origin("mixed", body.site(node))


def dict_from(
    body: Body, node: ast.expr, keys: list[Typed], values: list[Typed], hint: Type | None
) -> Typed:
    if not keys:
        return empty(body, node, "Dict", hint)
    key = relations.unify_all([each.type for each in keys])
    if key is None or key.kind not in hints.KEY_KINDS:
        mixed = types.union(each.type for each in keys)
        body.report(problems.MixedContainer(body.site(node), mixed, body.site(node)))
        return UNKNOWN
    value, _ = _element(body, node, values)
    hinted = _hinted(hint, "Dict")
    if hinted and hinted.args and all(map(relations.is_subtype, (key, value), hinted.args)):
        return Typed(hinted)
    origin = Origin("mixed", body.site(node)) if value.present.kind == "Union" else None
    return Typed(types.dict_of(key, value), origin)


def _comprehension(
    body: Body, node: ast.ListComp | ast.GeneratorExp | ast.DictComp, hint: Type | None
) -> Typed:
    parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
    rounds: list[list[Typed]] = []

    def clauses(rest: list[ast.comprehension]) -> None:
        if not rest:
            rounds.append([expressions.typed(body, part) for part in parts])
            return

        def each_round() -> None:
            for test in rest[0].ifs:
                conditions.refine(body, conditions.compile_condition(body, test).if_true)
            clauses(rest[1:])

        loops.repeat(body, rest[0].target, rest[0].iter, each_round, None)

    with body.block():
        clauses(node.generators)
    columns = [[each[index] for each in rounds] for index in range(len(parts))]
    if isinstance(node, ast.DictComp):
        return dict_from(body, node, columns[0], columns[1], hint)
    result = list_from(body, node, columns[0], hint)
    if not rounds:
        return Typed(result.type)
    if not hint and not all(relations.is_subtype(i.type, columns[0][0].type) for i in columns[0]):
        body.report(problems.MixedContainer(body.site(node), result.type, body.site(node)))
        return UNKNOWN
    return result
