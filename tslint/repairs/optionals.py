"""Showing the compiler that a value is not None. It narrows variables, and nothing else."""

import ast
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script.blame import given_by
from tslint.infer.script.overloads import resolve
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Call
from tslint.intents import InsertAfter, InsertBefore, Intent
from tslint.project import index
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_certain
from tslint.repairs.classes.assumptions import is_in_constructor
from tslint.repairs.classes.hierarchy import hierarchy_of, is_write
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.reach import reached
from tslint.repairs.registry import repair
from tslint.syntax.effects import can_hoist, is_pure
from tslint.syntax.flow import use_def
from tslint.syntax.guards import guards, is_always_reached
from tslint.syntax.nodes import (
    assigned_by,
    is_same,
    is_target,
    last_name,
    method_named,
    nodes_in,
    number,
    own_attribute,
    walk,
)
from tslint.syntax.places import Place, place_of
from tslint.syntax.scopes import binders_of, fresh_name, occurrences
from tslint.syntax.uses import is_test

# Callees that take a None in eager mode, whatever their signatures say.
_LENIENT = ("list.", "dict.", "Identity", "Sequential", "is_", "print", "Tensor.to", "Tensor.type")
# Callees whose ints are sizes. Elsewhere None for an int often means "all" or "the default".
_SIZED = ("view", "reshape", "expand", "repeat", "permute", "transpose", "unsqueeze", "narrow")
_FACTORIES = ("zeros", "ones", "empty", "full", "rand", "randn")
_NUMBERS = (types.INT, types.FLOAT)
_REPEATING = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp, ast.DictComp)


class _Reading(NamedTuple):
    """One variable, and the reads of the attribute that it stands for."""

    name: str
    start: ast.stmt
    reads: list[ast.Attribute]
    asserts: bool
    assumption: str | None


@repair(problems.UncheckedOptional)
def narrow_through_variable(ctx: RepairContext[problems.UncheckedOptional]) -> Fix | None:
    """Uses that one variable can serve all get the same fix."""
    node, place = ctx.node, place_of(ctx.node)
    if not isinstance(node, ast.expr) or isinstance(node, ast.Name) or not ctx.units:
        return None
    if not place:
        return _hoisted(ctx, node)
    reading = next((each for each in _readings(ctx) if node in each.reads), None)
    if reading is None:
        return None
    name, start, reads, asserts, assumption = reading
    ending = f"\nassert {name} is not None" if asserts else "  # TorchScript narrows only variables"
    intents: list[Intent] = [InsertBefore(ctx.span(start), f"{name} = {place}{ending}")]
    intents += (ctx.replace(each, name) for each in sorted(reads, key=ctx.span))
    if isinstance(reads[0].ctx, ast.Store):
        intents.append(InsertAfter(ctx.span(start), f"{place} = {name}"))
    return fix(f"Read it into `{name}` first", *intents, assuming=assumption)


@repair(problems.UncheckedOptional, turn="last")
def assert_not_none(ctx: RepairContext[problems.UncheckedOptional]) -> Fix | None:
    """For an optional variable that is used as if it could not be None."""
    node = ctx.node
    if not isinstance(node, ast.Name) or not _is_evaluated(ctx, node):
        return None
    if not _needs_a_value(ctx):
        return None
    first = _first_needing(ctx, node)
    return _asserting(first, [node.id], _assumption(first))


@repair(problems.ArgumentType)
def assert_items(ctx: RepairContext[problems.ArgumentType]) -> Fix | None:
    """For `torch.cat([x, skip])` and `x.view([n, size])`, where an item is optional."""
    argument, formal = ctx.problem.argument, ctx.problem.formal
    items = getattr(argument and argument.node, "elts", [])
    optional = [each for each in items if ctx.type_of(each).kind == "Optional"]
    if not optional or not formal or not ctx.is_torch_call(ctx.problem.call.site.node):
        return None
    if formal.type.present not in map(types.list_of, (types.TENSOR, types.INT)):
        return None
    names = [e.id for e in optional if type(e) is ast.Name and is_always_reached(e, ctx.source)]
    if len(names) < len(optional):
        return None
    callee = ctx.problem.call.callee
    # For an adaptive pool, None stands for the size of the input.
    if "adaptive" in callee:
        return None
    is_needed = formal.type.present.args[0] == types.TENSOR or callee.endswith(_SIZED + _FACTORIES)
    return _asserting(ctx, names, None if is_needed else f"`{names[0]}` is never None there")


@repair(problems.NoneComparison, turn="last")
def assert_compared_tensor(ctx: RepairContext[problems.NoneComparison]) -> Fix | None:
    """`mask == 0` is a tensor, and is meant for a mask that is there."""
    match ctx.node:
        case ast.Compare(ast.Name(name) as tensor, [_], [other]) if number(other) is not None:
            is_optional = ctx.type_of(tensor) == types.optional(types.TENSOR)
            if is_optional and is_always_reached(tensor, ctx.source) and not is_test(ctx.site):
                return _asserting(ctx, [name], f"`{name}` is never None there")
    return None


def _is_evaluated(ctx: Context, node: ast.expr) -> bool:
    """An assertion is left out only along with the one that is put before it."""
    statement = ctx.statement
    if isinstance(statement, ast.Assert):
        return node in walk(statement.test) and can_hoist(node, ctx.source, within=statement.test)
    return is_always_reached(node, ctx.source)


def _asserting(ctx: Context, names: list[str], assuming: str | None) -> Fix:
    at = ctx.span(ctx.statement)
    intents = (InsertBefore(at, f"assert {each} is not None") for each in dict.fromkeys(names))
    message = f"Assert that `{'` and `'.join(dict.fromkeys(names))}` is not `None`"
    return fix(message, *intents, assuming=assuming)


def _first_needing(ctx: Context, use: ast.Name) -> Context:
    """One assertion serves all that follows it, for as long as the variable keeps its value."""
    assert isinstance(ctx.function, ast.FunctionDef)
    definitions, tree = use_def(ctx.function).definitions, ctx.outline
    around = (each for each in tree.ancestors(use) if isinstance(each, ast.stmt))
    passed = {s for each in around for s in tree.block(each) if s.lineno < each.lineno}
    for problem in ctx.units[0].problems if ctx.units else ():
        node = problem.at.node
        if isinstance(problem, problems.UncheckedOptional) and is_same(node, use):
            here = replace(ctx, node=node, problem=problem)
            is_earlier = here.statement in passed and definitions(node) == definitions(use)
            assert isinstance(node, ast.Name)
            if is_earlier and _is_evaluated(here, node) and _needs_a_value(here):
                return here
    return ctx


@repair(problems.UncheckedOptional, turn="last")
def guard_operand(ctx: RepairContext[problems.UncheckedOptional]) -> Fix | None:
    """In `stale or cache.device != device`, there is no statement to put an `assert` before."""
    place, passed = place_of(ctx.node), [*guards(ctx.site)]
    whole = passed[0].owner if passed else None
    if not place or not isinstance(whole, ast.BoolOp) or not is_test(ctx.site.at(whole)):
        return None
    if not _raises_on_none(ctx) or any(each.excludes_none(place) for each in passed):
        return None
    if not is_pure(operand := whole.values[whole.values.index(passed[0].test) + 1]):
        return None
    test = "is None or" if isinstance(whole.op, ast.Or) else "is not None and"
    return fix("Test for `None` first", ctx.replace(operand, f"{place} {test} {ctx.keep(operand)}"))


@repair(problems.NoneComparison)
def compare_with_optional(ctx: RepairContext[problems.NoneComparison]) -> Fix | None:
    """`n != self.cached` becomes `cached is None or n != cached`."""
    test = ctx.node
    if not isinstance(test, ast.Compare) or len(test.ops) > 1:
        return None
    sides = test.left, test.comparators[0]
    other, held = sides if ctx.type_of(sides[1]).kind == "Optional" else sides[::-1]
    kind, place = ctx.type_of(other), place_of(held)
    if not place or kind == types.TENSOR or ctx.type_of(held) != types.optional(kind):
        return None
    if not is_pure(other) or (place.attributes and not can_hoist(held, ctx.source)):
        return None
    name, intents = place.variable, list[Intent]()
    if place.attributes:
        name = _name(ctx, place, ctx.statement, [])
        intents.append(InsertBefore(ctx.span(ctx.statement), f"{name} = {place}"))
    guard, sign = ("is not None and", "==") if type(test.ops[0]) is ast.Eq else ("is None or", "!=")
    code = f"{name} {guard} " + f" {sign} ".join(name if e is held else ctx.keep(e) for e in sides)
    assumption = None if is_certain(ctx, other) else f"`{ctx.at(other).site.text}` is never None"
    return fix("Test for `None` first", *intents, ctx.replace(test, code), assuming=assumption)


def _readings(ctx: Context) -> Iterator[_Reading]:
    """Those for the whole function, as they are applied together and their names must agree."""
    unchecked = (p for p in ctx.units[0].problems if isinstance(p, problems.UncheckedOptional))
    found: list[_Reading] = []
    for problem in sorted(unchecked, key=lambda each: each.at.span):
        use, place = problem.at.node, place_of(problem.at.node)
        if not isinstance(use, ast.Attribute) or not place or any(use in e.reads for e in found):
            continue
        at = replace(ctx, node=use, problem=problem)
        for start, asserts in _starts(at, use, place):
            reads = [use] if asserts and is_target(use) else _reads_from(ctx, start, place)
            if use in reads:
                name = _name(ctx, place, start, found)
                assumption = _assumption(at) if asserts else None
                found.append(_Reading(name, start, reads, asserts, assumption))
                yield found[-1]
                break


def _name(ctx: Context, place: Place, start: ast.stmt, earlier: list[_Reading]) -> str:
    """An attribute's name serves again, except in an inner block, where its type cannot change."""
    stem = "_".join(word.strip("_") for word in place.attributes[-2:])
    stem = stem if stem.isidentifier() else "value"
    around = {*ctx.outline.ancestors(start)} - {ctx.outline.parent(start)}
    taken = [
        each.name
        for each in earlier
        if place_of(each.reads[0]) != place or ctx.outline.parent(each.start) in around
    ]
    # What an earlier round has written counts too.
    written = [ctx.outline.statement(each) for each in binders_of(stem, ctx.function)]
    is_spent = written and all(
        place_of(getattr(each, "value", None)) == place and ctx.outline.parent(each) not in around
        for each in written
    )
    is_spent = is_spent and occurrences(stem, ctx.function)[-1].lineno < start.lineno
    if stem not in taken and (is_spent or ctx.fresh(stem) == stem):
        return stem
    return fresh_name(f"stored_{stem}", ctx.function, taken)


def _starts(ctx: Context, use: ast.Attribute, place: Place) -> Iterator[tuple[ast.stmt, bool]]:
    """The statements before which the variable can be set, and whether it needs an `assert`."""
    for guard in guards(ctx.site):
        if guard.excludes_none(place) and not isinstance(guard.owner, ast.While):
            statement = ctx.outline.statement(guard.owner)
            while ctx.outline.is_elif(statement):
                statement = ctx.outline.enclosing(statement, ast.If) or statement
            if _can_be_read_before(ctx, use, statement):
                yield statement, False
    if _needs_a_value(ctx) and is_always_reached(use, ctx.source):
        yield ctx.statement, True


def _can_be_read_before(ctx: Context, use: ast.Attribute, statement: ast.stmt) -> bool:
    """The statement's own earlier tests may be all that keeps a reading from raising."""
    first = min((e for e in nodes_in(statement, ast.Attribute) if is_same(e, use)), key=ctx.span)
    if ctx.at(first).statement is statement and is_always_reached(first, ctx.source):
        return True
    name, classes = own_attribute(use), hierarchy_of(ctx)
    if not name or not classes:
        return False
    writes = {use.statement for use in list(filter(is_write, classes.own_uses(name)))}
    ancestors = (each.node for each in classes.cls.mro if isinstance(each, eager.Class))
    constructors = filter(None, (method_named(each, "__init__") for each in ancestors))
    # Torch's layers have a `bias` and their like in any case, if only as None.
    is_inherited = not writes and bool(lineage.library_base(classes.cls, ctx.compiler.table))
    is_on_class = bool(lineage.find(classes.cls, name))
    return is_inherited or is_on_class or any(_always_runs(writes, e.body) for e in constructors)


def _always_runs(any_of: Container[ast.stmt], block: list[ast.stmt]) -> bool:
    return any(
        _always_runs(any_of, each.body) and _always_runs(any_of, each.orelse)
        if isinstance(each, ast.If)
        else each in any_of
        for each in block
    )


def _reads_from(ctx: Context, start: ast.stmt, place: Place) -> list[ast.Attribute]:
    """The reads of the attribute from a statement on, up to whatever may change it."""
    nodes = [node for statement in (start, *ctx.outline.after(start)) for node in walk(statement)]
    ends = [_effective_at(ctx, each, start) for each in nodes if _may_change(ctx, each, place)]
    return [
        each
        for each in nodes
        if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Load)
        if place_of(each) == place and all(ctx.span(each).end <= end for end in ends)
    ]


def _may_change(ctx: Context, node: ast.AST, place: Place) -> bool:
    match node:
        case ast.Attribute(attr=name, ctx=ast.Store() | ast.Del()):
            return name in place.attributes or _is_computed(ctx, place)
        case ast.Name(name, ctx=ast.Store() | ast.Del()):
            return name == place.variable
        case ast.Call() if not ctx.is_torch_call(node) and not is_pure(node):
            # The methods of the module that holds it are not all in sight.
            holder = place._replace(attributes=place.attributes[:-1])
            reads = {place_of(e) for e in nodes_in(node, ast.Attribute) if e is not node.func}
            if holder in reads and place not in reads:
                return True
            return _is_computed(ctx, place) or any(_is_reassigned(ctx, e) for e in place.attributes)
    return False


def _is_computed(ctx: Context, place: Place) -> bool:
    """A property may depend on anything."""
    functions = (each.function for each in ctx.units[0].reaches if isinstance(each, Compiled))
    return any("property" in each.marks and each.name in place.attributes for each in functions)


def _is_reassigned(ctx: Context, name: str) -> bool:
    """Whether any function but a constructor assigns such an attribute, compiled or not."""
    classes = hierarchy_of(ctx)
    sources = {unit.site.source for unit in reached(ctx)}
    uses = [use for each in sources for use in index.attribute_uses_in(name, each)]
    uses += classes.writes(name) if classes else ()
    computed = index.computed_uses(name, ctx.source, ctx.project, writes=True)
    writes = chain(filter(is_write, uses), filter(classes.is_self, computed) if classes else ())
    return any(
        use.enclosing(ast.Lambda) or (use.enclosing(ast.FunctionDef) and not is_in_constructor(use))
        for use in writes
    )


def _effective_at(ctx: Context, change: ast.AST, start: ast.stmt) -> tuple[int, int]:
    """From where on a change may be seen: in a loop, that is from the loop's start."""
    first = ctx.span(start).start
    around = (a for a in ctx.outline.ancestors(change) if isinstance(a, _REPEATING))
    if loops := [head for each in around if (head := ctx.span(each).start) >= first]:
        return min(loops)
    # The first arm of a choice is written before its test.
    choice = ctx.outline.enclosing(change, ast.IfExp)
    if choice and change in walk(choice.test):
        return ctx.span(choice).start
    return ctx.span(change if isinstance(change, ast.Call) else ctx.outline.statement(change)).end


def _hoisted(ctx: Context, node: ast.expr) -> Fix | None:
    if not _needs_a_value(ctx) or not can_hoist(node, ctx.source):
        return None
    # The fixes of one round must not share a name.
    others = (p.at for p in ctx.units[0].problems if isinstance(p, problems.UncheckedOptional))
    names: list[str] = []
    for at in sorted({at for at in others if at.span <= ctx.span(node)}, key=lambda at: at.span):
        held = last_name(getattr(at.node, "func", getattr(at.node, "value", at.node))) or ""
        role = "item" if isinstance(at.node, ast.Subscript) else "result"
        names.append(fresh_name(f"{held}_{role}".lstrip("_"), ctx.function, names))
    name = names[-1]
    code = f"{name} = {ctx.text(node, {})}\nassert {name} is not None"
    intents = InsertBefore(ctx.span(ctx.statement), code), ctx.replace(node, name)
    message = f"Put it into `{name}`, and assert that it is not `None`"
    return fix(message, *intents, assuming=_assumption(ctx))


def _assumption(ctx: Context) -> str | None:
    return None if _raises_on_none(ctx) else f"`{ctx.site.text}` is never None there"


def _needs_a_value(ctx: Context) -> bool:
    """False where a None is kept or has a meaning, so that an `assert` is not what is wanted."""
    call = _call_at(ctx)
    is_kept = (
        not call or call.callee.startswith(("list.", "dict.", "[]")) or _takes_none(call, ctx.node)
    )
    return not is_kept or _raises_on_none(ctx)


def _raises_on_none(ctx: Context) -> bool:
    """Whether None would be an error in eager mode too, so that an `assert` takes nothing away."""
    match ctx.parent:
        case ast.BinOp(op=operator) | ast.UnaryOp(op=operator) | ast.AugAssign(op=operator):
            # A string takes None for its `%s`.
            is_text = ctx.type_of(getattr(ctx.parent, "left", ctx.node)).present not in _NUMBERS
            return (
                not is_text if isinstance(operator, ast.Mod) else not isinstance(operator, ast.Not)
            )
        case ast.Attribute(value) | ast.Subscript(value) | ast.For(iter=value):
            return value is ctx.node
        # To the compiler, an operator with `out` is another operator.
        case ast.keyword("out"):
            return False
        case (
            ast.Assign([ast.Tuple()])
            | ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()])
        ):
            return True
    if ctx.is_call(ctx.parent, *(f"builtins.{each}" for each in ("len", "range", "int", "float"))):
        return True
    call = _call_at(ctx)
    if not call or not isinstance(call.site.node, ast.Call) or _takes_none(call, ctx.node):
        return False
    kind = ctx.problem.value.type.present
    holds_data = kind in (types.TENSOR, types.list_of(types.TENSOR))
    is_torchs = ctx.is_torch_call(call.site.node) or _is_always_a_layer(ctx, call.site.node.func)
    lets_pass = any(word in call.callee for word in _LENIENT)
    return is_torchs and not lets_pass and (holds_data or call.callee.endswith(_SIZED))


def _is_always_a_layer(ctx: Context, callee: ast.expr) -> bool:
    """Whether every instance holds one of torch's layers there, and never one that takes None."""
    name, classes = own_attribute(callee), hierarchy_of(ctx)
    writes = classes.writes(name) if name and classes else []
    names = [use.at(assigned_by(use.parent) or use.node).called for use in writes]
    return bool(names) and all(
        each.startswith("torch.nn.") and not each.endswith(_LENIENT) for each in names
    )


def _call_at(ctx: Context) -> Call | None:
    return ctx.units[0].calls.get(ctx.problem.use.node) if ctx.units else None


def _takes_none(call: Call, node: ast.AST) -> bool:
    given = (types.NONE if each.node is node else types.UNKNOWN for each in call.arguments)
    return bool(resolve(call.overloads, given_by(call)._replace(types=tuple(given))))
