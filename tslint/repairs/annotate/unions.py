"""A result whose type a flag chooses, where compiled callers choose differently."""

import ast
from collections import defaultdict

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.script.units import Compiled
from tslint.infer.types import Type
from tslint.intents import AnnotateReturn, InsertBefore, Intent, ref
from tslint.repairs.annotate.inference import inference
from tslint.repairs.annotate.spelling import shown, spelled
from tslint.repairs.building import fix
from tslint.repairs.context import RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.signatures.calls import compiled_calls
from tslint.syntax.effects import can_hoist
from tslint.syntax.guards import guards
from tslint.syntax.nodes import bound_arguments, defaults, is_plain, last_name, nodes_in
from tslint.syntax.scopes import fresh_name, is_only_parameter

_CLASSES = {"Tensor": "torch.Tensor", "Tuple": "builtins.tuple", "List": "builtins.list"}


@repair(problems.ReturnTypes, turn="last")
def narrow_at_each_call(ctx: RepairContext[problems.ReturnTypes]) -> Fix | None:
    """The function returns a `Union`, and each caller asserts the part that it asks for."""
    function, calls = ctx.function, compiled_calls(ctx.function, ctx)
    if not isinstance(function, ast.FunctionDef) or len({call for _, call in calls}) < 2:
        return None
    unit = inference(ctx).settled(ctx.units[0], free_result=True)
    if len(set(unit.nodes(ast.Return))) < len(nodes_in(function, ast.Return)):
        return None
    results = {caller.site.at(call): _results(unit, call) for caller, call in calls}
    kinds = {kind for each in results.values() for kind in each}
    classes = {_CLASSES.get(each.kind) for each in kinds}
    if any(len(each) != 1 for each in results.values()) or None in classes:
        return None
    code = spelled(union := types.union(sorted(kinds, key=str)), unit.site, ctx.compiler)
    if not code or not 1 < len(classes) == len(kinds) or kinds != _results(unit, None):
        return None
    intents: list[Intent] = [AnnotateReturn(unit.site.tight_span, code)]
    taken = defaultdict[ast.AST, list[str]](list)
    for site, [kind] in sorted(results.items(), key=lambda each: each[0].span):
        here, call = ctx.at(site.node, site.source), site.node
        assert isinstance(call, ast.Call)
        if not can_hoist(call, site.source):
            return None
        stem, names = (last_name(call.func) or "").strip("_"), taken[here.function]
        names.append(
            name := fresh_name(f"{stem}_{kind.kind.lower()}".lstrip("_"), here.function, names)
        )
        test = f"{ref('builtins.isinstance')}({name}, {ref(_CLASSES[kind.kind])})"
        lines = f"{name} = {here.keep(call)}\nassert {test}"
        intents += InsertBefore(here.span(here.statement), lines), here.replace(call, name)
    assuming = (
        f"those calls always reach this `{function.name}`, get these types from it,"
        " and are not traced with `torch.fx`"
    )
    return fix(f"Declare that it returns {shown(union)}", *intents, assuming=assuming)


def _results(unit: Compiled, call: ast.Call | None) -> set[Type]:
    """The types of the `return`s that a call's literal arguments leave open."""
    function = unit.site.node
    assert isinstance(function, ast.FunctionDef)
    names = [each.name for each in unit.overload.formals]
    given = defaults(function) | bound_arguments(call, names) if call and is_plain(call) else {}
    flags = {
        name: bool(value.value)
        for name, value in given.items()
        if isinstance(value, ast.Constant) and is_only_parameter(name, function)
    }
    return {
        unit.type_of(each.value) if each.value else types.NONE
        for each in unit.nodes(ast.Return)
        for parts in [[part for guard in guards(unit.site.at(each)) for part in guard.parts()]]
        if all(flags.get(getattr(e.test, "id", ""), e.needs) == e.needs for e in parts)
    }
