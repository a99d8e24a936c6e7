"""Variables that hold modules: unpacked, chosen between, or used a second time."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.script.values import Submodule
from tslint.intents import DeleteStatement, Intent, ReplaceStatement
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.unroll.containers import container, free_name, holds_sequences
from tslint.repairs.unroll.visits import loops_around
from tslint.syntax.effects import is_pure, may_change
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import double_quoted, last_name, nodes_in, walk
from tslint.syntax.scopes import binders_of, occurrences
from tslint.syntax.uses import is_looped_over


@repair(problems.ModuleAsValue, problems.ModuleIndex)
def unpack_by_index(ctx: Context) -> Fix | None:
    match ctx.statement:
        case ast.Assign([ast.Tuple() | ast.List() as target], holder) as statement if (
            holder is ctx.node and is_pure(holder)
        ):
            is_item = isinstance(holder, ast.Subscript) and not isinstance(holder.slice, ast.Slice)
            is_listed = container(ctx, holder) or (
                is_item and holds_sequences(container(ctx, getattr(holder, "value", holder)))
            )
            lines = bindings(target, double_quoted(holder))
            if lines and is_listed and not may_change(holder, [target], ctx.source):
                change = ReplaceStatement(ctx.span(statement), "\n".join(lines))
                return fix("Index it with literals", change)
    return None


@repair(problems.ModuleAsValue, problems.NotCallable, problems.ModuleLoop, turn="first")
def slice_where_used(ctx: Context) -> Fix | None:
    """In `head, rest = self.layers[0], self.layers[1:]`, neither name can be called."""
    users = [ctx.node, *(each.iter for each in loops_around(ctx))]
    names = (name.id for each in users for name in nodes_in(each, ast.Name))
    for statement in (ctx.at(e).statement for n in names for e in binders_of(n, ctx.function)):
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                pairs = list(zip(targets, values, strict=True))
            case ast.Assign([target], ast.Subscript(_, ast.Slice()) as value):
                pairs = [(target, value)]
            case _:
                continue
        if all(_is_part(ctx, value) and isinstance(target, ast.Name) for target, value in pairs):
            return _without_slice_variables(ctx, statement, pairs)
    return None


def _is_part(ctx: Context, value: ast.expr) -> bool:
    """Whether it is a submodule or a slice of a container."""
    if isinstance(value, ast.Subscript) and isinstance(value.slice, ast.Slice):
        return is_pure(value) and container(ctx, value.value) is not None
    return is_pure(value) and all(isinstance(e.values.get(value), Submodule) for e in ctx.units)


def _without_slice_variables(
    ctx: Context, statement: ast.Assign, pairs: list[tuple[ast.expr, ast.expr]]
) -> Fix | None:
    lines, intents = [], list[Intent]()
    for target, value in pairs:
        if occurrences(last_name(target) or "", statement.value):
            return None
        if not isinstance(getattr(value, "slice", None), ast.Slice):
            lines.append(f"{ctx.keep(target)} = {ctx.keep(value)}")
            continue
        uses = alias_uses(ctx, statement, target)
        if not uses or changes_before(ctx, value, statement, uses):
            return None
        if not all(ctx.call_of(each) or is_looped_over(ctx.site.at(each)) for each in uses):
            return None
        intents += (ctx.replace(each, ctx.keep(value)) for each in uses)
    at = ctx.span(statement)
    intents.append(ReplaceStatement(at, "\n".join(lines)) if lines else DeleteStatement(at))
    return fix("Name the modules where they are used", *intents)


@repair(problems.ModuleAsValue, problems.BranchTypes, problems.NotAValue)
def call_in_each_arm(ctx: Context) -> Fix | None:
    """`layer = self.a if test else self.b` and `layer(x)` become a choice between two calls."""
    choice = getattr(ctx.node, "func", ctx.node)
    if isinstance(ctx.problem, problems.NotAValue):
        choice = ctx.parent
    elif isinstance(choice, ast.Name):
        choice = getattr(ctx.at(occurrences(choice.id, ctx.function)[0]).parent, "value", None)
    if not isinstance(choice, ast.IfExp) or not is_pure(choice):
        return None
    intents: list[Intent] = []
    uses: list[ast.expr] = [choice]
    if isinstance(assignment := ctx.at(choice).parent, ast.Assign):
        uses = alias_uses(ctx, assignment)
        if not uses or changes_before(ctx, choice, assignment, uses):
            return None
        intents.append(DeleteStatement(ctx.span(assignment)))
    calls = ctx.calls_among(uses)
    test, first, second = map(ctx.keep, (choice.test, choice.body, choice.orelse))
    for call in calls:
        given = ctx.keep_all([*call.args, *call.keywords])
        intents.append(ctx.replace(call, f"{first}({given}) if {test} else {second}({given})"))
    return fix("Make the call in each arm", *intents) if len(calls) == len(uses) else None


@repair(problems.StaleName, problems.ModuleAsValue)
def rename_second_use(
    ctx: RepairContext[problems.StaleName | problems.ModuleAsValue],
) -> Fix | None:
    """A name that has held a module can take nothing else, nor anything in an inner block."""
    node, function = ctx.node, ctx.function
    if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Store):
        return None
    web = use_def(function).web(node) if isinstance(function, ast.FunctionDef) else set()
    names = [each for each in occurrences(node.id, function) if each in web]
    if len(names) != len(web) or len(names) == len(occurrences(node.id, function)):
        return None
    source = getattr(ctx.statement, "iter", None) or getattr(ctx.statement, "value", node)
    holder = next((each for each in walk(source) if isinstance(each, ast.Attribute)), node)
    hint = "next" if holder is node else (last_name(holder) or "").strip("_")
    name = free_name(function, f"{hint}_{node.id}", f"other_{node.id}")
    return fix(f"Name it `{name}`", *(ctx.replace(each, name) for each in names))


def bindings(target: ast.expr, item: str) -> list[str] | None:
    """`a = item[0]` and `b = item[1]` for `a, b`: modules that are unpacked cannot be called."""
    match target:
        case ast.Name(name):
            return [f"{name} = {item}"]
        case ast.Tuple(parts) | ast.List(parts):
            used = [(i, each) for i, each in enumerate(parts) if last_name(each) != "_"]
            inner = [bindings(each, f"{item}[{i}]") for i, each in used]
            return None if None in inner else [line for each in inner for line in each or ()]
    return None


def alias_uses(
    ctx: Context, assignment: ast.Assign, part: ast.expr | None = None
) -> list[ast.expr]:
    """The readings of what is given a name, if they follow in its block and can be nothing else."""
    match [part] if part else assignment.targets, ctx.function:
        case [ast.Name() as target], ast.FunctionDef() as function:
            web = use_def(function).web(target)
            uses, block = use_def(function).uses(target), ctx.outline.block(assignment)
            rest = ctx.stretch(block[block.index(assignment) :])
            if len(web) == len(uses) + 1 and all(rest.contains(ctx.span(each)) for each in uses):
                return uses
    return []


def changes_before(
    ctx: Context, value: ast.expr, assignment: ast.Assign, uses: list[ast.expr]
) -> bool:
    """Whether an expression may give something else by the time of an alias's last use."""
    block, last = ctx.outline.block(assignment), max(ctx.span(each).start for each in uses)
    between = [s for s in block[block.index(assignment) + 1 :] if ctx.span(s).start <= last]
    return not is_pure(value) or may_change(value, between, ctx.source)
