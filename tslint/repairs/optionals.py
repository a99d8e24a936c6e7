"""Reading an optional attribute into a variable, as the compiler narrows only variables."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import lineage
from tslint.infer.script.blame import given_by
from tslint.infer.script.overloads import resolve
from tslint.infer.script.values import Call, Method
from tslint.intents import InsertAfter, InsertBefore, Intent
from tslint.repairs.building import fix
from tslint.repairs.classes.assumptions import is_in_constructor
from tslint.repairs.classes.constructors import always_sets, is_always_set
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.conditions import refuses_none
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import can_hoist, is_trivial
from tslint.syntax.guards import is_always_reached
from tslint.syntax.nodes import method_named
from tslint.syntax.scopes import fresh_name

# Callees that may keep a None, or hand it on, without looking at it.
_LENIENT = ("list.", "dict.", "Identity", "Sequential", "is_", "print")


class _Reading(NamedTuple):
    """One variable, and the reads of the attribute that it stands for."""

    name: str
    start: ast.stmt
    reads: list[ast.Attribute]
    asserts: bool


@repair(problems.UncheckedOptional)
def narrow_through_variable(ctx: RepairContext[problems.UncheckedOptional]) -> Fix | None:
    """Uses that one variable can serve all get the same fix."""
    node = ctx.node
    if not isinstance(node, ast.expr) or isinstance(node, ast.Name) or not ctx.units:
        return None
    if not isinstance(node, ast.Attribute) or not is_trivial(node):
        return _hoisted(ctx, node)
    reading = next((each for each in _readings(ctx) if node in each.reads), None)
    if reading is None:
        return None
    name, start, reads, asserts = reading
    attribute = ast.unparse(node)
    ending = f"\nassert {name} is not None" if asserts else "  # TorchScript narrows only variables"
    intents: list[Intent] = [InsertBefore(ctx.span(start), f"{name} = {attribute}{ending}")]
    intents += (ctx.replace(each, name) for each in sorted(reads, key=ctx.span))
    if isinstance(node.ctx, ast.Store):
        intents.append(InsertAfter(ctx.span(start), f"{attribute} = {name}"))
    return fix(f"Read it into `{name}` first", *intents)


@repair(problems.UncheckedOptional)
def assert_not_none(ctx: RepairContext[problems.UncheckedOptional]) -> Fix | None:
    """For an optional variable that is used as if it could not be None."""
    node, call = ctx.node, _call_at(ctx)
    if not isinstance(node, ast.Name) or not is_always_reached(node, ctx.source):
        return None
    is_kept = call and (_takes_none(call, node) or call.callee.startswith(("list.", "dict.", "[]")))
    if not refuses_none(ctx) and (is_kept or not call):
        return None
    return fix(
        f"Assert that `{node.id}` is not `None`",
        InsertBefore(ctx.span(ctx.statement), f"assert {node.id} is not None"),
        assuming=None if _raises_on_none(ctx) else f"`{node.id}` is never None there",
    )


def _readings(ctx: Context) -> Iterator[_Reading]:
    """Those for the whole function, as they are applied together and must not share a name."""
    unchecked = (p for p in ctx.units[0].problems if isinstance(p, problems.UncheckedOptional))
    names: list[str] = []
    served: set[ast.AST] = set()
    for problem in sorted(unchecked, key=lambda each: each.at.span):
        use = problem.at.node
        if not isinstance(use, ast.Attribute) or not is_trivial(use) or use in served:
            continue
        for start, asserts in _starts(replace(ctx, node=use, problem=problem), use):
            is_target = asserts and isinstance(use.ctx, ast.Store)
            reads = [use] if is_target else _reads_from(ctx, start, use, only_here=not asserts)
            if use in reads:
                words = (word.strip("_") for word in ast.unparse(use).split(".")[1:][-2:])
                wanted = name if (name := "_".join(words)).isidentifier() else "value"
                names.append(fresh_name(wanted, ctx.function, names))
                served.update(reads)
                yield _Reading(names[-1], start, reads, asserts)
                break


def _starts(ctx: Context, use: ast.Attribute) -> Iterator[tuple[ast.stmt, bool]]:
    """The statements before which the variable can be set, and whether it needs an `assert`."""
    child: ast.AST = use
    for parent in ctx.outline.ancestors(use):
        if isinstance(parent, ast.FunctionDef):
            break
        if _guards(parent, child, use):
            statement = ctx.outline.statement(parent)
            while ctx.outline.is_elif(statement):
                statement = ctx.outline.enclosing(statement, ast.If) or statement
            if _can_be_read_before(ctx, use, statement):
                yield statement, False
        child = parent
    if _raises_on_none(ctx) and is_always_reached(use, ctx.source):
        yield ctx.statement, True


def _can_be_read_before(ctx: Context, use: ast.Attribute, statement: ast.stmt) -> bool:
    """The statement's own earlier tests may be all that keeps a reading from raising."""
    nodes = [node for node in ast.walk(statement) if isinstance(node, ast.expr)]
    first = min((each for each in nodes if _is_same(each, use)), key=ctx.span)
    if ctx.at(first).statement is statement and is_always_reached(first, ctx.source):
        return True
    root, name, *rest = ast.unparse(use).split(".")
    if root == "self" and (family := hierarchy_of(ctx)):
        return is_always_set(family, name) if rest else not _is_set_in_a_branch(name, family)
    # What is examined by itself, as in `cache is not None`, may lack the attribute.
    earlier = (each for each in nodes if ctx.span(each).end <= ctx.span(first).start)
    return not any(
        ast.unparse(use).startswith(f"{ast.unparse(each)}.")
        and not isinstance(ctx.at(each).parent, ast.Attribute)
        for each in earlier
    )


def _is_set_in_a_branch(name: str, family: Hierarchy) -> bool:
    """Whether some instances may lack an attribute, and not even have it as None."""
    constructors = [*filter(None, (method_named(each.node, "__init__") for each in family.classes))]
    if lineage.find(family.cls, name) or any(always_sets(c.body, name) for c in constructors):
        return False
    registered = rf"\bregister_\w+\((name=)?'{name}'"
    is_registered = any(re.search(registered, ast.unparse(each)) for each in constructors)
    return not is_registered and any(map(is_in_constructor, family.writes(name)))


def _guards(parent: ast.AST, child: ast.AST, use: ast.Attribute) -> bool:
    """Whether a child is evaluated only after a test has found the attribute not to be None."""
    match parent:
        case ast.If(test, body) if child is not test:
            return _implies(test, child in body, use)
        case ast.IfExp(test, chosen) if child is not test:
            return _implies(test, child is chosen, use)
        case ast.BoolOp(operator, operands):
            earlier = operands[: [*map(id, operands)].index(id(child))]
            return any(_implies(each, isinstance(operator, ast.And), use) for each in earlier)
    return False


def _implies(test: ast.expr, outcome: bool, use: ast.Attribute) -> bool:
    match test:
        case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
            return _is_same(left, use) and outcome == isinstance(operator, ast.IsNot)
        case ast.UnaryOp(ast.Not(), operand):
            return _implies(operand, not outcome, use)
        case ast.BoolOp(operator, operands) if outcome == isinstance(operator, ast.And):
            return any(_implies(each, outcome, use) for each in operands)
    return False


def _reads_from(
    ctx: Context, start: ast.stmt, use: ast.Attribute, *, only_here: bool
) -> list[ast.Attribute]:
    """The reads of the attribute from a statement on, up to whatever may change it."""
    block = ctx.outline.block(start)
    statements = [start] if only_here else block[block.index(start) :]
    nodes = [node for statement in statements for node in ast.walk(statement)]
    ends = [_effective_at(ctx, each, statements) for each in nodes if _may_change(ctx, each, use)]
    reads = (n for n in nodes if isinstance(n, ast.Attribute) and _is_same(n, use))
    return [
        each
        for each in reads
        if isinstance(each.ctx, ast.Load) and all(ctx.span(each).end <= end for end in ends)
    ]


def _may_change(ctx: Context, node: ast.AST, use: ast.Attribute) -> bool:
    path = ast.unparse(use).split(".")
    match node:
        case ast.Attribute(attr=name, ctx=ast.Store() | ast.Del()):
            return name in path
        case ast.Name(name, ctx=ast.Store() | ast.Del()):
            return name == path[0]
        case ast.Call(callee):
            is_method = any(isinstance(unit.values.get(callee), Method) for unit in ctx.units)
            # A call of a module that holds the attribute may set it too.
            is_holder = ast.unparse(use).startswith(f"{ast.unparse(callee)}.")
            return (is_method or is_holder) and _is_set_elsewhere(ctx, use.attr)
    return False


def _is_set_elsewhere(ctx: Context, name: str) -> bool:
    """Whether a function that this one reaches assigns to such an attribute."""
    reached = (other for unit in ctx.units for other, _ in unit.closure() if other is not unit)
    nodes = (node for unit in reached for node in getattr(unit, "values", ()))
    return any(getattr(n, "attr", "") == name and isinstance(n.ctx, ast.Store) for n in nodes)


def _effective_at(ctx: Context, change: ast.AST, statements: list[ast.stmt]) -> tuple[int, int]:
    """From where on a change may be seen: in a loop, that is from the loop's start."""
    first = ctx.span(statements[0]).start
    around = (a for a in ctx.outline.ancestors(change) if isinstance(a, ast.For | ast.While))
    if loops := [start for each in around if (start := ctx.span(each).start) >= first]:
        return min(loops)
    return ctx.span(change if isinstance(change, ast.Call) else ctx.outline.statement(change)).end


def _hoisted(ctx: Context, node: ast.expr) -> Fix | None:
    if not _raises_on_none(ctx) or not can_hoist(node, ctx.source):
        return None
    others = (p.at for p in ctx.units[0].problems if isinstance(p, problems.UncheckedOptional))
    rank = sum(not isinstance(at.node, ast.Name) and at.span < ctx.span(node) for at in others)
    name = ctx.fresh(f"value{rank + 1}" if rank else "value")
    code = f"{name} = {ctx.text(node, {})}\nassert {name} is not None"
    intents = InsertBefore(ctx.span(ctx.statement), code), ctx.replace(node, name)
    return fix(f"Put it into `{name}`, and assert that it is not `None`", *intents)


def _raises_on_none(ctx: Context) -> bool:
    """Whether None would be an error in eager mode too, so that an `assert` takes nothing away."""
    call = _call_at(ctx)
    if refuses_none(ctx) or not call or not isinstance(call.site.node, ast.Call):
        return refuses_none(ctx)
    is_torchs = all(overload.signature for overload in call.overloads)
    lets_pass = any(word in call.callee for word in _LENIENT)
    return is_torchs and not lets_pass and not _takes_none(call, ctx.node)


def _call_at(ctx: Context) -> Call | None:
    return ctx.units[0].calls.get(ctx.problem.use.node) if ctx.units else None


def _takes_none(call: Call, node: ast.AST) -> bool:
    given = (types.NONE if each.node is node else types.UNKNOWN for each in call.arguments)
    return bool(resolve(call.overloads, given_by(call)._replace(types=tuple(given))))


def _is_same(first: ast.expr, second: ast.Attribute) -> bool:
    return getattr(first, "attr", "") == second.attr and ast.unparse(first) == ast.unparse(second)
