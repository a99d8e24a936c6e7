"""Keywords that a wrapper hands on with `**`, to modules of which only some take them."""

import ast
from collections.abc import Iterator, Sequence

from tslint.infer.script.units import Compiled
from tslint.intents import AddParameter, Intent
from tslint.repairs.context import Context
from tslint.repairs.reach import reached
from tslint.repairs.signatures.calls import callee_of
from tslint.syntax.nodes import defaults, is_literal, parameters
from tslint.syntax.scopes import fresh_name, occurrences
from tslint.syntax.sites import Site
from tslint.syntax.uses import receiving_call


def default_of(key: str, call: ast.Call, ctx: Context) -> str | None:
    """The default that a keyword has wherever it ends up, if they all agree."""
    found = set()
    for taker in _ends(call, ctx.units, ctx, set()):
        if taker is None:
            return None
        assert isinstance(taker.node, ast.FunctionDef)
        if key in (each.arg for each in parameters(taker.node)):
            value = defaults(taker.node).get(key)
            found.add(taker.at(value).text if value and is_literal(value) else None)
    return found.pop() if len(found) == 1 else None


def accepting(added: dict[str, str | None], call: ast.Call, ctx: Context) -> list[Intent] | None:
    """A call is compiled for every instance, so a callee that lacks a keyword now ignores it."""
    intents: list[Intent] = []
    for callee in filter(None, dict.fromkeys(_callees(call, ctx.units))):
        function = callee.node
        if not isinstance(function, ast.FunctionDef) or function.args.kwarg:
            continue
        for key in (e for e in added if e not in (each.arg for each in parameters(function))):
            is_free = fresh_name(key, function) == key and not function.args.vararg
            if not added[key] or not is_free or not ctx.project.owns(callee.source.path):
                return None
            intents.append(AddParameter(callee.span, f"{key}={added[key]}"))
    return intents


def _callees(call: ast.Call, units: Sequence[Compiled]) -> Iterator[Site | None]:
    """None for one that is not written in source."""
    for function in (callee_of(call, unit) for unit in units):
        yield function.site if function and isinstance(function.node, ast.FunctionDef) else None


def _ends(
    call: ast.Call, units: Sequence[Compiled], ctx: Context, seen: set[Site]
) -> Iterator[Site | None]:
    """The functions that a call's keywords reach, through any further wrappers."""
    for callee in _callees(call, units):
        yield callee
        if callee is None or callee in seen:
            continue
        seen.add(callee)
        assert isinstance(callee.node, ast.FunctionDef)
        rest = callee.node.args.kwarg
        for use in map(callee.at, occurrences(rest.arg, callee.node) if rest else ()):
            if isinstance(use.parent, ast.keyword) and (onward := receiving_call(use)):
                inner = [each for each in reached(ctx) if each.site == callee]
                yield from _ends(onward, inner, ctx, seen)
