"""A list of submodules that a method writes out, as in `[self.first, self.second]`."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.script.values import Submodule
from tslint.intents import DeleteStatement, Intent
from tslint.repairs.building import fix
from tslint.repairs.classes.assumptions import for_new_method
from tslint.repairs.classes.hierarchy import hierarchy_of
from tslint.repairs.classes.methods import add_method
from tslint.repairs.context import Context
from tslint.repairs.registry import repair
from tslint.repairs.unroll.names import alias_uses
from tslint.repairs.unroll.picker import chooser
from tslint.syntax.effects import may_change
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import argument_values, is_none, is_plain, last_name, own_attribute
from tslint.syntax.scopes import binders_of

# A call of one of the modules, and the expression that says which.
_Choice = tuple[ast.Call, ast.expr]


@repair(problems.ModuleAsValue, problems.MixedContainer)
def choose_in_a_method(ctx: Context) -> Fix | None:
    """The modules' positions take their place, and a method calls the one at a position."""
    origin, classes = getattr(ctx.problem, "came_from", None) or ctx.site, hierarchy_of(ctx)
    display = origin.node if isinstance(origin.node, ast.List | ast.Tuple) else origin.parent
    if not classes or origin.source is not ctx.source:
        return None
    if not isinstance(display, ast.List | ast.Tuple) or not _holds_modules(ctx, display):
        return None
    intents: list[Intent] = []
    uses: list[ast.expr] = [display]
    if isinstance(assignment := ctx.at(display).parent, ast.Assign):
        uses = alias_uses(ctx, assignment)
        intents.append(DeleteStatement(ctx.span(assignment)))
    choices: list[_Choice] = []
    for use in uses:
        if (found := _choices(ctx, use, len(display.elts), intents)) is None:
            return None
        choices += found
    names: dict[str, str] = {}
    for call, position in choices:
        if (template := chooser(ctx, display.elts, call)) not in names:
            stem = (last_name(uses[0]) or last_name(position) or "layer").strip("_").lower()
            subjects = [own_attribute(each) or "" for each in display.elts]
            listed = f"_call_{subjects[0]}_to_{subjects[-1]}"
            wanted = [f"_call_{stem}", listed] if len(stem) > 2 else [listed]
            names[template], added = add_method(classes, wanted, template, subjects, names.values())
            intents += added
        given = [ctx.keep(e) for e in (position, *argument_values(call)) if not is_none(e)]
        intents.append(ctx.replace(call, f"self.{names[template]}({', '.join(given)})"))
    assuming = for_new_method(classes, next(iter(names.values()))) if names else None
    return fix("Choose the module in a method", *intents, assuming=assuming) if names else None


def _holds_modules(ctx: Context, display: ast.List | ast.Tuple) -> bool:
    values = (unit.values.get(each) for unit in ctx.units for each in display.elts)
    are_own = all(map(own_attribute, display.elts))
    are_modules = are_own and all(isinstance(each, Submodule) for each in values)
    return are_modules and not may_change(display, ctx.function.body, ctx.source)


def _choices(
    ctx: Context, use: ast.expr, count: int, intents: list[Intent]
) -> list[_Choice] | None:
    """The calls that one use of the list leads to. It adds the edits that the use itself needs."""
    user, loop = ctx.at(use).parent, ctx.at(use).statement
    if isinstance(user, ast.Subscript) and not isinstance(user.slice, ast.Slice):
        call = ctx.call_of(user)
        return [(call, user.slice)] if call and is_plain(call) else None
    if isinstance(user, ast.Call) and ctx.is_call(user, "builtins.len"):
        intents.append(ctx.replace(user, str(count)))
        return []
    item = _target_of(ctx, use, loop.target, loop.iter) if isinstance(loop, ast.For) else None
    if not isinstance(item, ast.Name) or not isinstance(ctx.function, ast.FunctionDef):
        return None
    flow = use_def(ctx.function)
    readings = flow.uses(item)
    calls = ctx.calls_among(readings)
    is_own = len(binders_of(item.id, ctx.function)) == 1 or len(flow.web(item)) == len(readings) + 1
    if len(calls) < len(readings) or not all(map(is_plain, calls)) or not is_own:
        return None
    intents.append(ctx.replace(use, f"range({count})"))
    return [(each, each.func) for each in calls]


def _target_of(ctx: Context, use: ast.expr, target: ast.expr, source: ast.expr) -> ast.expr | None:
    """What takes the items of one of the things that a loop goes over."""
    match target, source:
        case ast.Tuple([_, item]), ast.Call(_, [inner, *_]) if ctx.is_call(
            source, "builtins.enumerate"
        ):
            return _target_of(ctx, use, item, inner)
        case ast.Tuple(items), ast.Call(_, sources) if ctx.is_call(source, "builtins.zip"):
            found = (_target_of(ctx, use, *pair) for pair in zip(items, sources, strict=False))
            return next(filter(None, found), None)
    return target if source is use else None
