"""`f(**options)`, with the dict built nearby, becomes a call that names its keywords."""

import ast
from keyword import iskeyword
from typing import Any

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import (
    AddElse,
    DeleteStatement,
    InsertAfter,
    Intent,
    RemoveArgument,
    ReplaceStatement,
)
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure, may_change
from tslint.syntax.guards import leaves
from tslint.syntax.nodes import nodes_in, walk
from tslint.syntax.scopes import binders_of, occurrences

_Entries = dict[str, ast.expr]


@repair(problems.VariadicParameters)
def name_keywords(ctx: RepairContext[problems.VariadicParameters]) -> Fix | None:
    """If the branches just before it fill the dict differently, the call moves into each."""
    spread = ctx.node
    if not isinstance(spread, ast.keyword):
        return None
    if (entries := _displayed(spread.value, ctx)) is not None:
        is_new = _named_beside([spread], ctx).isdisjoint(entries)
        return fix("Name the keywords", _naming(spread, entries, ctx)) if is_new else None
    if not isinstance(spread.value, ast.Name):
        return None
    name, binders = spread.value.id, binders_of(spread.value.id, ctx.function)
    if ctx.function is ctx.source.tree or not all(isinstance(e, ast.Name) for e in binders):
        return None
    parents = {ctx.at(each).parent: each for each in occurrences(name, ctx.function)}
    spreads = [each for each in parents if isinstance(each, ast.keyword) and not each.arg]
    setters = [ctx.outline.statement(use) for each, use in parents.items() if each not in spreads]
    filling = _Filling(name, setters, _named_beside(spreads, ctx), ctx)
    tops = [ctx.at(each).statement for each in spreads]
    block = ctx.outline.block(tops[0])
    before = block[: block.index(tops[0])]
    branch = before[-1] if before and len(spreads) == 1 else None
    if isinstance(branch, ast.If) and occurrences(name, branch):
        is_simple = isinstance(tops[0], ast.Assign | ast.Return | ast.Expr | ast.AugAssign)
        if not is_simple or not filling.sink(branch, filling.run(before[:-1], None), spread):
            return None
        filling.intents.append(DeleteStatement(ctx.span(tops[0])))
    elif setters:
        # The calls may stand in any block below the one that builds the dict.
        block = ctx.outline.block(setters[-1])
        end = block.index(setters[-1]) + 1
        later = [node for statement in block[end:] for node in walk(statement)]
        entries = filling.run(block[:end], None)
        last = max(ctx.span(each).end for each in tops)
        between = [each for each in block[end:] if ctx.span(each).start < last]
        if entries is None or not all(each in later for each in spreads):
            return None
        passed = _before_result(between)
        if any(may_change(value, passed, ctx.source) for value in entries.values()):
            return None
        filling.intents += (_naming(each, entries, ctx) for each in spreads)
    if filling.left or not setters:
        return None
    return fix(f"Name the keywords, in place of `{name}`", *filling.intents)


class _Filling:
    """Follows the statements that build a dict, and removes them."""

    def __init__(
        self, name: str, setters: list[ast.stmt], taken: set[str | None], ctx: Context
    ) -> None:
        self.name, self.left, self.taken, self.ctx = name, set(setters), taken, ctx
        self.intents: list[Intent] = []

    def run(self, block: list[ast.stmt], entries: _Entries | None) -> _Entries | None:
        """What the dict holds after some statements, as expressions that still have their value."""
        for statement in block:
            if statement in self.left and (after := self._after(statement, entries)) is not None:
                self.left.remove(statement)
                self.intents.append(DeleteStatement(self.ctx.span(statement)))
                entries = after
            elif any(may_change(e, [statement], self.ctx.source) for e in (entries or {}).values()):
                entries = None
        return entries

    def sink(self, branch: ast.If, entries: _Entries | None, spread: ast.keyword) -> bool:
        """End each arm with the statement that holds the call."""
        ctx = self.ctx
        for arm in (branch.body, branch.orelse):
            if arm and isinstance(arm[0], ast.If) and ctx.outline.is_elif(arm[0]):
                return self.sink(arm[0], entries, spread)
            if (found := self.run(arm, entries)) is None and not leaves(arm):
                return False
            if found is None or leaves(arm):
                continue
            call = ctx.at(spread).parent
            assert isinstance(call, ast.Call)
            passed = [branch.test, *_before_result([ctx.statement])]
            if any(may_change(each, passed, ctx.source) for each in found.values()):
                return False
            change: dict[Any, str] = {spread: _keywords(found, ctx)}
            if not found:
                every: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
                others = ", ".join(ctx.keep(each) for each in every if each is not spread)
                change = {call: f"{ctx.keep(call.func)}({others})"}
            code = ctx.text(ctx.statement, change)
            if not arm:
                self.intents.append(AddElse(ctx.span(branch), code))
            elif (deletion := DeleteStatement(ctx.span(arm[-1]))) in self.intents:
                self.intents[self.intents.index(deletion)] = ReplaceStatement(
                    deletion.statement, code
                )
            else:
                self.intents.append(InsertAfter(ctx.span(arm[-1]), code))
        return True

    def _after(self, statement: ast.stmt, entries: _Entries | None) -> _Entries | None:
        added: _Entries | None = None
        match statement:
            case ast.Assign([ast.Name(self.name)], value) | ast.AnnAssign(
                ast.Name(self.name), _, ast.expr() as value
            ):
                entries, added = {}, _displayed(value, self.ctx)
            case ast.Assign([ast.Subscript(ast.Name(self.name), ast.Constant(str(key)))], value):
                added = {key: value}
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(self.name), "update"), [], keywords)):
                added = {each.arg or "": each.value for each in keywords}
        if entries is None or added is None or self.taken & added.keys():
            return None
        if not all(map(_is_keyword, added)):
            return None
        return entries | added if all(map(self._can_wait, added.values())) else None

    def _can_wait(self, value: ast.expr) -> bool:
        """What is computed from a tensor might miss a change that a call makes in place."""
        parts = (self.ctx.type_of(each) for each in nodes_in(value, ast.BinOp))
        is_plain = all(each in (types.INT, types.FLOAT) for each in parts)
        return is_plain and is_pure(value) and not occurrences(self.name, value)


def _displayed(node: ast.expr, ctx: Context) -> _Entries | None:
    match node:
        case ast.Dict(keys, values):
            entries = {getattr(k, "value", ""): v for k, v in zip(keys, values, strict=True)}
        case ast.Call(_, [], keywords) if ctx.is_call(node, "builtins.dict"):
            entries, values = {e.arg or "": e.value for e in keywords}, [e.value for e in keywords]
        case _:
            return None
    return entries if len(entries) == len(values) and all(map(_is_keyword, entries)) else None


def _named_beside(spreads: list[ast.keyword], ctx: Context) -> set[str | None]:
    """To write one of these a second time would be a syntax error."""
    calls = (ctx.at(each).parent for each in spreads)
    return {each.arg for call in calls for each in getattr(call, "keywords", ())}


def _is_keyword(key: object) -> bool:
    return isinstance(key, str) and key.isidentifier() and not iskeyword(key)


def _before_result(statements: list[ast.stmt]) -> list[ast.AST]:
    """The last statement assigns its targets only after its call."""
    *first, last = statements
    return [*first, last.value if isinstance(last, ast.Assign) else last]


def _keywords(entries: _Entries, ctx: Context) -> str:
    return ", ".join(f"{key}={ctx.keep(value)}" for key, value in entries.items())


def _naming(spread: ast.keyword, entries: _Entries, ctx: Context) -> Intent:
    call = ctx.at(spread).parent
    assert isinstance(call, ast.Call)
    if entries:
        return ctx.replace(spread, _keywords(entries, ctx))
    return RemoveArgument(ctx.span(call), ctx.span(spread))
