"""`getattr` and `setattr` with a name that is the same in every instance."""

import ast
from keyword import iskeyword

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.intents import ReplaceStatement, ref
from tslint.repairs.annotate.supplies import first_values
from tslint.repairs.building import fix
from tslint.repairs.classes.assumptions import changes_later
from tslint.repairs.classes.constants import may_be_compiled
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.classes.methods import on_scripting
from tslint.repairs.context import Context
from tslint.repairs.hoist.fixed import built_value, is_fixed
from tslint.repairs.registry import repair
from tslint.syntax.nodes import is_mangled, is_same, is_target, nodes_in, own_attribute
from tslint.syntax.places import place_of
from tslint.syntax.sites import Site

_ACCESSORS = ("builtins.getattr", "builtins.setattr")


@repair(problems.ComputedName, problems.PythonOnlyCall, turn="last")
def spell_fixed_name(ctx: Context) -> Fix | None:
    """`getattr(self.layer, self.name + "_u")` becomes `self.layer.weight_u`."""
    call = ctx.node
    if not isinstance(call, ast.Call) or ctx.site.called not in _ACCESSORS:
        return None
    place, classes = place_of(call.args[0]), hierarchy_of(ctx)
    if not place or place.variable != "self" or not classes or not (name := _name(call, ctx)):
        return None
    assumption = f"`{ctx.site.at(call.args[1]).text}` is `{name}` in every instance"
    message, target = f"Write `{place}.{name}`", f"{place}.{name}"
    match call.args, ctx.parent:
        case [_, _], _:
            return fix(message, ctx.replace(call, target), assuming=assumption)
        case [_, _, value], ast.Expr() as statement if ctx.is_call(call, "builtins.setattr"):
            # The first call may be what adds the attribute, which compiled code cannot do.
            first = f'{target} = getattr({place}, "{name}", {ref("torch.empty")}(0))'
            is_tensor = ctx.type_of(value) in (types.TENSOR, types.UNKNOWN)
            intents = on_scripting(classes, first) if is_tensor else None
            if intents and not _is_read(call, name, classes):
                change = ReplaceStatement(ctx.span(statement), f"{target} = {ctx.keep(value)}")
                return fix(message, change, *intents, assuming=assumption)
    return None


def _is_read(setting: ast.Call, name: str, classes: Hierarchy) -> bool:
    """Whether compiled code reads what a `setattr` sets, and so might get the placeholder."""
    calls = nodes_in(classes.node, ast.Call)
    reads: list[ast.AST] = [
        e for e in calls if e is not setting and is_same(e.args[:2], setting.args[:2])
    ]
    reads += (
        e for e in nodes_in(classes.node, ast.Attribute) if e.attr == name and not is_target(e)
    )
    return any(may_be_compiled(Site(classes.source, each), classes) for each in reads)


def _name(call: ast.Call, ctx: Context) -> str | None:
    """The name, if the project builds no instance that has another."""
    classes = hierarchy_of(ctx)
    if not classes or len(call.args) < 2 or not is_fixed(ctx.site.at(key := call.args[1])):
        return None
    names = {eager.text_of(built_value(key, unit, ctx)) for unit in ctx.units}
    name = names.pop() if len(names) == 1 else None
    if not name or not name.isidentifier() or iskeyword(name) or is_mangled(name):
        return None
    for read in filter(None, map(own_attribute, nodes_in(key, ast.Attribute))):
        match list(first_values(ctx.compiler, classes, read)):
            case [(types.STR, site)] if isinstance(site.node, ast.Constant | ast.Name):
                if not changes_later(classes, read):
                    continue
        return None
    return name
