"""A submodule that is picked at run time, by a method that goes through all the candidates."""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import AnnotateParameter, DeleteStatement, Intent, ReplaceStatement
from tslint.repairs.building import fix
from tslint.repairs.classes.assumptions import for_new_method
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.classes.methods import add_method
from tslint.repairs.context import Context
from tslint.repairs.registry import repair
from tslint.repairs.unroll.candidates import values_of
from tslint.repairs.unroll.containers import free_name
from tslint.repairs.unroll.names import alias_uses, changes_before
from tslint.repairs.unroll.paths import Step, modules_at, steps_from, within_modules
from tslint.repairs.unroll.picker import picker
from tslint.syntax.nodes import defaults, is_none, is_plain, last_name, nodes_in
from tslint.syntax.scopes import binders_of


@repair(problems.ModuleIndex, problems.ComputedName, problems.ModuleMethod, turn="last")
def pick_in_a_method(ctx: Context) -> Fix | None:
    """`self.layers[i](x)`, `getattr(self, name).scale`, and the same through a variable."""
    classes = hierarchy_of(ctx)
    starts = (
        e for e in nodes_in(ctx.node, ast.Name) if classes and classes.is_self(ctx.site.at(e))
    )
    paths = (steps_from(ctx, each) for each in starts)
    path = next((p for p in paths if p and ctx.span(p[-1].node).contains(ctx.site.span)), [])
    if not classes or not any(step.varies for step in path):
        return None
    keys = {step.key: ctx.keep(step.key) for step in path if step.varies}
    routes, intents = [path], list(_annotations(ctx, path))
    assignment = ctx.at(path[-1].node).parent
    if isinstance(assignment, ast.Assign) and modules_at(ctx, path):
        uses = alias_uses(ctx, assignment)
        if not uses or not (replacement := _keeping_keys(ctx, path, assignment, uses, keys)):
            return None
        intents.append(replacement)
        routes = [[*path[:-1], path[-1]._replace(node=use), *steps_from(ctx, use)] for use in uses]
    names: dict[str, str] = {}
    for route in routes:
        if not (routed := _through_method(ctx, classes, within_modules(ctx, route), keys, names)):
            return None
        intents += routed
    assuming = for_new_method(classes, next(iter(names.values())))
    return fix("Pick the module in a method", *dict.fromkeys(intents), assuming=assuming)


def _keeping_keys(
    ctx: Context,
    path: list[Step],
    assignment: ast.Assign,
    uses: list[ast.expr],
    keys: dict[ast.expr, str],
) -> Intent | None:
    """Each use of the variable picks anew, so a key that may change gets a variable instead."""
    holders = [step.node for step in path[: [each.varies for each in path].index(True)]]
    if holders and changes_before(ctx, holders[-1], assignment, uses):
        return None
    lines, alias = [], last_name(uses[0])
    for key in [each for each in keys if changes_before(ctx, each, assignment, uses)]:
        name = free_name(ctx.function, f"{alias}_key", f"{alias}_inner_key", taken=keys.values())
        lines.append(f"{name} = {keys[key]}")
        keys[key] = name
    at = ctx.span(assignment)
    return ReplaceStatement(at, "\n".join(lines)) if lines else DeleteStatement(at)


def _through_method(
    ctx: Context,
    classes: Hierarchy,
    path: list[Step],
    keys: dict[ast.expr, str],
    names: dict[str, str],
) -> list[Intent] | None:
    """Send one use through a method. `names` has those that this fix has asked for, by code."""
    end = path[-1].node
    call = ctx.call_of(end)
    is_read = isinstance(getattr(end, "ctx", ast.Load()), ast.Load)
    # No method can hand a module back.
    if not (is_plain(call) if call else is_read and not modules_at(ctx, path)):
        return None
    if (template := picker(ctx, path, call)) is None:
        return None
    values = values_of(call)
    intents: list[Intent] = []
    if template not in names:
        words = [str(step.literal).lstrip("_") for step in path if not step.varies]
        stem = "_".join(["_call" if call else "_get", *(words or ["by_name"])]).lower()
        stem = "".join(letter if letter.isalnum() else "_" for letter in stem)
        extras = "_and_".join(last_name(each) or "value" for each in values[1:] or values)
        wanted = [stem, f"{stem}_with_{extras or 'key'}"]
        subjects = words[:1] or ["getattr", "_modules"]
        names[template], intents = add_method(classes, wanted, template, subjects, names.values())
    given = [keys.get(step.key) or ctx.keep(step.key) for step in path if step.varies]
    given += (ctx.keep(each) for each in values if not is_none(each))
    return [*intents, ctx.replace(call or end, f"self.{names[template]}({', '.join(given)})")]


def _annotations(ctx: Context, path: list[Step]) -> Iterator[Intent]:
    """A parameter that is used as a key, and has no default to go by, is no tensor."""
    function = ctx.function
    assert isinstance(function, ast.FunctionDef)
    for place, (_, how, key) in enumerate(path):
        if not isinstance(key, ast.Name) or not ctx.is_assumed(key) or key.id in defaults(function):
            continue
        if [type(each) for each in binders_of(key.id, function)] == [ast.arg]:
            kinds = {each.container for each in modules_at(ctx, path[:place])}
            is_text = how != "item" or "ModuleDict" in kinds
            yield AnnotateParameter(ctx.span(function), key.id, "str" if is_text else "int")
