"""What Python can look up or build beforehand, though it is no constant, kept in an attribute."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.intents import Intent, ref
from tslint.repairs.annotate.declarations import declare
from tslint.repairs.building import SCRIPTING, fix, together
from tslint.repairs.classes.assumptions import NEW_CHILD, for_new_attribute
from tslint.repairs.classes.constants import is_changed_when_scripted
from tslint.repairs.classes.constructors import in_constructor
from tslint.repairs.classes.hierarchy import hierarchy_of, in_snake_case, module_types_of
from tslint.repairs.classes.methods import on_scripting
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.fixed import built_value, is_fixed
from tslint.repairs.hoist.naming import names_for
from tslint.repairs.inline.variables import substitution
from tslint.repairs.registry import repair
from tslint.repairs.signatures.calls import compiled_calls
from tslint.syntax.nodes import (
    argument_values,
    double_quoted,
    is_plain,
    last_name,
    nodes_in,
    own_attribute,
)
from tslint.syntax.places import place_of
from tslint.syntax.scopes import occurrences


@repair(problems.UnconvertibleAttribute, problems.GlobalValue, problems.ComputedName, turn="last")
@repair(problems.NotAValue, problems.ModuleInForward, turn="last")
def hold_callee(ctx: Context) -> Fix | None:
    """`get_activation("relu")(x)`, `self.table[self.kind](x)` and `Swish()(x)`."""
    found = [_held(each) for each in _lookups(ctx)]
    fixes = list(filter(None, found))
    # Another call would still bring the same function in.
    if not fixes or len(fixes) < len(found):
        return None
    intents = dict.fromkeys(intent for each in fixes for intent in each.intents)
    return fix(fixes[0].message, *intents, assuming=together(*(e.assumption for e in fixes)))


def _lookups(ctx: Context) -> Iterator[Context]:
    """The expression around the problem that gives a callee, or else the calls of its function."""
    node = ctx.node
    while isinstance(parent := ctx.at(node).parent, ast.Subscript) and parent.value is node:
        node = parent
    if isinstance(ctx.problem, problems.ModuleInForward) and not isinstance(node, ast.Call):
        node = parent or node
    if isinstance(node, ast.Call | ast.Subscript) and _calls(ctx.at(node)):
        yield ctx.at(node)
    else:
        calls = compiled_calls(ctx.function, ctx)
        for call in dict.fromkeys(call for _, call in calls):
            units = tuple(dict.fromkeys(unit for unit, each in calls if each is call))
            yield replace(ctx, units=units).at(call, units[0].site.source)


def _calls(ctx: Context) -> tuple[list[ast.Call], list[Intent]] | None:
    """The calls of a value, if nothing else is done with it, and what removes its variable."""
    assert isinstance(ctx.node, ast.expr)
    uses, removal = substitution(ctx, ctx.node) or ([], [])
    calls = ctx.calls_among(uses)
    return (calls, removal) if calls and len(calls) == len(uses) else None


def _held(ctx: Context) -> Fix | None:
    node = ctx.node
    assert isinstance(node, ast.expr)
    parts = [node.func, *argument_values(node)] if isinstance(node, ast.Call) else [node]
    if isinstance(node, ast.Call) and not is_plain(node):
        return None
    if not all(is_fixed(ctx.site.at(each)) for each in parts) or not (found := _calls(ctx)):
        return None
    read = {name for each in nodes_in(node, ast.Attribute) if (name := own_attribute(each))}
    values = [built_value(node, unit, ctx) for unit in ctx.units]
    is_module = all(map(_is_stateless, values))
    if not (is_module or all(map(_is_function, values))) or not (classes := hierarchy_of(ctx)):
        return None
    if any(is_changed_when_scripted(each, classes, ctx) for each in read):
        return None
    wanted = re.sub("^get(attr)?_", "", names_for(node, is_test=False)[0])
    if is_module:
        wanted = in_snake_case(last_name(getattr(node, "func", node)) or wanted)
    (calls, removal), code = found, double_quoted(node)
    name = classes.fresh(*classes.told_apart([f"_{wanted}"], read or [wanted]))
    assumption = together(
        f"`{code}` gives the same each time",
        f"it has no state, and {NEW_CHILD}" if is_module else None,
        for_new_attribute(classes, name),
    )
    message, line = "Keep what is called in an attribute", f"self.{name} = {code}"
    if not occurrences("self", node):
        setting = in_constructor(classes, line)
        uses = (ctx.replace(call.func, f"self.{name}") for call in calls)
        return fix(message, setting, *removal, *uses, assuming=assumption) if setting else None
    # The attributes may change until then, and another instance may never look the callee up.
    if not (intents := on_scripting(classes, line)) or not all(map(is_plain, calls)):
        return None
    for call in calls:
        given = ctx.keep_all([*call.args, *call.keywords])
        choice = f"self.{name}({given}) if {SCRIPTING} else {ctx.keep(call.func)}({given})"
        intents.append(ctx.replace(call, choice))
    if removal:
        intents.append(ctx.replace(node, f"None if {SCRIPTING} else {ctx.keep(node)}"))
    return fix(message, *intents, assuming=assumption)


def _is_function(value: eager.Value | None) -> bool:
    if isinstance(value, eager.External):
        return value.name.startswith("torch.") and value.name.rpartition(".")[2].islower()
    return isinstance(value, eager.Function)


def _is_stateless(value: eager.Value | None) -> bool:
    """Whether it is a module with only settings, so that to keep one is as good as a new one."""
    if not isinstance(value, eager.Instance) or not isinstance(value.cls, eager.Class):
        return False
    settings = (isinstance(each.value, eager.Const) for each in value.attributes.values())
    if not value.is_module or value.open or value.layer or not all(settings):
        return False
    # A new module is in training mode, and knows nothing of earlier calls.
    written = (each for each in value.cls.mro if isinstance(each, eager.Class))
    methods = (e for cls in written for e in nodes_in(cls.node, ast.FunctionDef))
    uses = (u for e in methods if e.name != "__init__" for u in nodes_in(e, ast.Attribute))
    return not any(
        own_attribute(use) and (use.attr == "training" or type(use.ctx) is not ast.Load)
        for use in uses
    )


@repair(problems.ModuleMethod, turn="last")
def list_parameters_on_scripting(ctx: RepairContext[problems.ModuleMethod]) -> Fix | None:
    """The list holds the parameters themselves, and so follows training, loading and `to`."""
    listing, place = ctx.call_of(ctx.node), place_of(ctx.node)
    if ctx.problem.name not in ("parameters", "named_parameters") or not listing or not place:
        return None
    classes, is_plain_listing = hierarchy_of(ctx), not argument_values(listing)
    if not classes or place.variable != "self" or not is_plain_listing:
        return None
    wanted = "_" + "_".join(each.strip("_") for each in place.attributes).removesuffix("s")
    name = classes.fresh(*classes.told_apart([f"{wanted}_list"], place.attributes))
    if not (intents := on_scripting(classes, f"self.{name} = {ref('builtins.list')}({place}())")):
        return None
    # Without a type, what is done with the list could be neither checked nor repaired.
    named = types.tuple_of([types.STR, types.TENSOR])
    kind = types.list_of(named if ctx.problem.name == "named_parameters" else types.TENSOR)
    intents += declare(ctx.compiler, module_types_of(ctx), name, kind) or ()
    whole, code = ctx.at(listing).parent, f"self.{name}[0]"
    if not isinstance(whole, ast.Call) or not ctx.is_call(whole, "builtins.next"):
        whole, code = listing, f"self.{name}"
    change = ctx.replace(whole, f"{code} if {SCRIPTING} else {ctx.keep(whole)}")
    assumption = "no parameter is replaced by another once the module is scripted"
    return fix("List the parameters on scripting", *intents, change, assuming=assumption)
