"""What Python can look up or build beforehand, though it is no constant, kept in an attribute."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import arrays
from tslint.infer.python import values as eager
from tslint.intents import AddDefinition, Intent, ref
from tslint.repairs.annotate.declarations import declare
from tslint.repairs.building import SCRIPTING, fix, together
from tslint.repairs.classes.assumptions import NEW_CHILD, for_constant, for_new_attribute
from tslint.repairs.classes.constants import is_changed_when_scripted
from tslint.repairs.classes.constructors import in_constructor
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of, in_snake_case, module_types_of
from tslint.repairs.classes.methods import as_one, on_scripting
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.conversions import is_stateless_layer
from tslint.repairs.hoist.fixed import built_value, is_fixed
from tslint.repairs.hoist.naming import names_for
from tslint.repairs.inline.variables import substitution
from tslint.repairs.registry import repair
from tslint.repairs.repeatability import is_repeatable
from tslint.repairs.signatures.calls import compiled_calls
from tslint.syntax.nodes import (
    argument_values,
    double_quoted,
    is_plain,
    last_name,
    nodes_in,
    own_attribute,
    walk,
)
from tslint.syntax.places import place_of
from tslint.syntax.scopes import binders_of, local_scope, occurrences
from tslint.syntax.uses import is_looped_over

_FROM_ARRAYS = [
    f"torch.{name}"
    for name in ("from_numpy", "tensor", "as_tensor", "Tensor", "FloatTensor", "LongTensor")
]
_WRAPS = "TorchScript can loop over modules, but not over functions."
_WRAPPER = f'''\
class _Function({ref("torch.nn.Module")}):
    """{_WRAPS}"""

    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)
'''


@repair(problems.UnconvertibleAttribute, problems.GlobalValue, problems.ComputedName, turn="last")
@repair(problems.NotAValue, problems.ModuleInForward, turn="last")
def hold_callee(ctx: Context) -> Fix | None:
    """`get_activation("relu")(x)`, `self.table[self.kind](x)` and `Swish()(x)`."""
    return _for_all(map(_held, _lookups(ctx)))


def _for_all(found: Iterable[Fix | None]) -> Fix | None:
    """One call that is left would still bring the same function in."""
    fixes: list[Fix] = []
    for each in found:
        if not each:
            return None
        fixes.append(each)
    if not fixes:
        return None
    intents = as_one(intent for each in fixes for intent in each.intents)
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
        yield from _callers(ctx)


def _callers(ctx: Context) -> Iterator[Context]:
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
    (calls, removal), code = found, double_quoted(node)
    name = _attribute_for(node, classes, _callee_name)
    assumption = together(
        f"`{code}` gives the same each time",
        f"it has no state, and {NEW_CHILD}" if is_module else None,
        for_new_attribute(classes, name),
        for_constant(classes, *sorted(read)),
    )
    message, line = "Keep what is called in an attribute", f"self.{name} = {code}"
    if not occurrences("self", node):
        setting = in_constructor(classes, line, node)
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
    if not isinstance(value, eager.Instance):
        return False
    if not isinstance(value.cls, eager.Class):
        return is_stateless_layer(value)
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


@repair(problems.UnconvertibleAttribute)
def wrap_functions(ctx: RepairContext[problems.UnconvertibleAttribute]) -> Fix | None:
    """For `for f in self.functions`. Eager mode calls the modules as it did the functions."""
    name, held, classes = ctx.problem.name, ctx.problem.slot.value, hierarchy_of(ctx)
    items = held.items if isinstance(held, eager.Items) else []
    if not classes or not items or not all(map(_is_function, items)):
        return None
    if not all(own_attribute(each.node) and is_looped_over(each) for each in ctx.sighted_sites):
        return None
    line = f"self.{name} = {ref('torch.nn.ModuleList')}(_Function(f) for f in self.{name})"
    if not (intents := on_scripting(classes, line)):
        return None
    match binders_of("_Function", classes.source.tree):
        case []:
            tops = classes.source.tree.body
            first = next((e for e in tops if isinstance(e, ast.ClassDef)), classes.node)
            intents.append(AddDefinition(classes.source.span(first), _WRAPPER))
        case [other, *_] if (
            not isinstance(other, ast.ClassDef) or ast.get_docstring(other) != _WRAPS
        ):
            return None
    assumption = together(f"the items of `{name}` are only called, with one tensor", NEW_CHILD)
    return fix("Put each function into a module on scripting", *intents, assuming=assumption)


@repair(problems.PythonOnlyCall, problems.UnsupportedFunction, turn="last")
def hold_tensor(ctx: Context) -> Fix | None:
    """`torch.from_numpy(self.kernel)` and `gaussian(self.size)`, which NumPy works out."""
    made = (e for e in ctx.outline.outwards(ctx.node) if ctx.is_call(e, *_FROM_ARRAYS))
    if (node := next(made, None)) and (found := _held_tensor(ctx.at(node))):
        return found
    if not ctx.compiled or ctx.compiled.function.owner:
        return None
    return _for_all(map(_held_tensor, _callers(ctx)))


def _held_tensor(ctx: Context) -> Fix | None:
    node, classes = ctx.node, hierarchy_of(ctx)
    assert isinstance(node, ast.Call)
    names = nodes_in(node, ast.Name)
    read = [name for each in names if (name := own_attribute(ctx.at(each).parent))]
    if not classes or sum(bool(local_scope(e, ctx.source)) for e in names) > len(read):
        return None
    if any(is_changed_when_scripted(each, classes, ctx) for each in read):
        return None
    members = (holder.members.get(each) for holder in module_types_of(ctx) for each in read)
    if not all(each and _is_setting(each.slot.value) for each in members):
        return None
    if not all(isinstance(built_value(node, unit, ctx), eager.Tensor) for unit in ctx.units):
        return None
    if not is_repeatable(ctx.site, ctx):
        return None
    name = _attribute_for(node, classes, _tensor_name)
    if not (intents := on_scripting(classes, f"self.{name} = {double_quoted(node)}")):
        return None
    change = ctx.replace(node, f"self.{name}.clone() if {SCRIPTING} else {ctx.keep(node)}")
    assumption = together(
        f"`{ctx.site.text}` gives the same each time", for_constant(classes, *read)
    )
    return fix("Work the tensor out on scripting", *intents, change, assuming=assumption)


def _attribute_for(node: ast.expr, classes: Hierarchy, naming: Callable[[ast.expr], str]) -> str:
    """Other code of the class may be getting an attribute in the same round, and needs another."""
    wanted = naming(node)
    namesakes = (each for each in nodes_in(classes.node, type(node)) if naming(each) == wanted)
    number = [*dict.fromkeys(map(ast.unparse, namesakes))].index(ast.unparse(node))
    subjects = (name for each in walk(node) if (name := last_name(each)) and name != "self")
    return classes.fresh(
        *classes.told_apart([f"_{wanted}{number + 1 if number else ''}"], subjects)
    )


def _callee_name(node: ast.expr) -> str:
    called = last_name(getattr(node, "func", node)) or ""
    if called[:1].isupper():
        return in_snake_case(called)
    return re.sub("^get(attr)?_", "", names_for(node, is_test=False)[0])


def _tensor_name(node: ast.expr) -> str:
    called = last_name(getattr(node, "func", node)) or ""
    read = filter(None, map(own_attribute, walk(node)))
    stem = next(read, "constant") if f"torch.{called}" in _FROM_ARRAYS else called
    return f"{stem.strip('_')}_tensor"


def _is_setting(value: eager.Value) -> bool:
    """Whether training and loading leave it alone."""
    if isinstance(value, eager.Items):
        return all(map(_is_setting, value.items))
    return (
        isinstance(value, eager.Const)
        or arrays.is_array(value)
        or bool(eager.kind_of(value) in (int, float))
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
