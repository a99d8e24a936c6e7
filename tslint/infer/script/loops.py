"""Loops. One over modules or a tuple is unrolled, and its variables outlive it."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from itertools import groupby

from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script import assignments, blame, classes, expressions, variables
from tslint.infer.script.body import Block, Body, Variable
from tslint.infer.script.values import (
    STR,
    TENSOR,
    UNKNOWN,
    Held,
    Iteration,
    Submodule,
    Typed,
    Unrolled,
    Value,
)
from tslint.syntax.nodes import walk
from tslint.syntax.sites import Site

_UNKNOWN_ITEMS = Iteration("unknown", UNKNOWN)


def iterate(body: Body, value: Value, node: ast.expr) -> Iteration | Unrolled:
    """What a loop over a value gives."""
    match value:
        case Iteration() | Unrolled():
            return value
        case Submodule(module_type) if module_type.container:
            items = module_type.items().values()
            keyed = module_type.container.endswith("Dict")
            return Unrolled(
                tuple(STR if keyed else item for item in items), not module_type.instance.open
            )
        case Held(eager.Class() as cls) if any(
            type(v) is eager.Member for v in cls.variables.values()
        ):
            return Iteration("enum", Typed(classes.class_type(body.compiler, cls) or types.UNKNOWN))
    given = expressions.as_typed(body, value, node)
    found, site = given.type, body.site(node)
    kinds = ("empty", "mixed", "first-class")
    origin = given.origin if given.origin and given.origin.kind in kinds else None
    match found.kind:
        case "Tuple":
            return Unrolled(tuple(Typed(element, origin) for element in found.args))
        case "List" | "Dict":
            return Iteration("list", Typed(found.args[0], origin))
        case "Tensor":
            return Iteration("list", TENSOR)
        case "str":
            return Iteration("list", STR)
        case "Unknown" | "list" | "tuple":
            return _UNKNOWN_ITEMS
    if found.kind == "module" and found.definition.instance.open:
        return _UNKNOWN_ITEMS
    body.report(blame.of_value(given, site, None) or problems.NotIterable(site, found))
    return _UNKNOWN_ITEMS


def repeat(
    body: Body,
    target: ast.expr,
    source: ast.expr,
    compile_round: Callable[[], None],
    loop: ast.For | None,
) -> None:
    """Compile a `for` statement, or a comprehension's clause if `loop` is None."""
    items = iterate(body, expressions.sugared(body, source), source)
    outer = body.loop
    if isinstance(items, Unrolled):
        body.loop = "unrolled"
        # After two rounds with the same item the types have settled.
        for _, run in groupby(items.items or (() if items.exact else (UNKNOWN,))):
            for item in list(run)[:2]:
                assignments.assign(body, target, item, source)
                compile_round()
    else:
        body.loop = "ordinary"
        with body.block() as block:
            if items.name == "unknown":
                _loosen(body, loop)
            assignments.assign(body, target, items.item, source)
            compile_round()
        if loop:
            leave(body, block, body.site(loop), unsure=items.name == "unknown")
    body.loop = outer


def _loosen(body: Body, loop: ast.For | None) -> None:
    """A loop over something unknown may be unrolled, and then its variables may change type."""
    for name in _assigned(loop) if loop else ():
        variable = body.find(name)
        holder = body.blocks[-2]
        if variable and isinstance(variable.value, Typed):
            body.blocks[-1].typed[name] = variable
            holder.typed[name] = Variable(UNKNOWN, variable.node)


def _assigned(loop: ast.AST) -> set[str]:
    return {n.id for n in walk(loop) if type(n) is ast.Name and type(n.ctx) is ast.Store}


def leave(body: Body, block: Block, loop: Site, *, unsure: bool = False) -> None:
    """What a loop's body alone has set does not exist after it."""
    for name, variable in (block.typed | block.untyped).items():
        if unsure:
            body.blocks[-1].typed[name] = (
                variable if name in block.typed else Variable(UNKNOWN, variable.node)
            )
        elif not body.find(name):
            variables.lose(body, name, partial(unset, loop, name, variable))


def unset(at: Site, name: str, variable: Variable, use: Site) -> problems.Problem:
    if isinstance(variable.value, Submodule):
        return problems.ModuleAsValue(use, "rebound", at.at(variable.node))
    if not isinstance(variable.value, Typed):
        return problems.NotAValue(use, expressions.noun(variable.value), at.at(variable.node))
    return problems.UnsetVariable(at, name, use, variable.value, at.at(variable.node))
