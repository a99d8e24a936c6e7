"""Members of a module that compiled code does not have, or has under another name."""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.problems import Problem
from tslint.infer.python import layers, lineage
from tslint.infer.python import values as eager
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.values import Submodule
from tslint.intents import Intent, Replace, Wrap
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.classes.constants import list_name
from tslint.repairs.classes.constructors import in_constructor
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.reach import ERRORS_IN_CODE, idle_properties
from tslint.repairs.registry import repair
from tslint.syntax.nodes import method_named, own_attribute

_MOST_PARAMETERS = 8
_LAYER_PARAMETERS = ("weight", "bias")
_IN_ANY_BRANCH = (
    problems.ComprehensionClause,
    problems.ModuleIndex,
    problems.NestedFunction,
    problems.UnsupportedSyntax,
    problems.VariadicParameters,
)


@repair(problems.MissingForward)
def rename_call_to_forward(ctx: RepairContext[problems.MissingForward]) -> Fix | None:
    problem = ctx.problem
    cls = problem.module_type.cls
    ancestors = (each for each in getattr(cls, "mro", ()) if isinstance(each, eager.Class))
    owners = [each for each in ancestors if "__call__" in each.variables]
    if not owners or not lineage.inherits(owners[-1], "torch.nn.Module"):
        return None
    family = Hierarchy(owners[-1], ctx.project)
    if family.defining("forward") or any(map(family.is_own, family.uses("forward"))):
        return None
    intents = []
    for owner in family.defining("__call__"):
        method = method_named(owner.node, "__call__")
        # `super().__call__` would now lead back to the same method.
        if not method or any(getattr(each, "attr", "") == "__call__" for each in ast.walk(method)):
            return None
        intents.append(Replace(owner.source.name_span(method), "forward"))
    return fix("Rename `__call__` to `forward`", *intents)


@repair(*ERRORS_IN_CODE, *_IN_ANY_BRANCH, turn="last")
def leave_property_out(ctx: RepairContext[Problem]) -> Fix | None:
    """Every property is compiled, even one that no compiled code reads."""
    found = [idle_properties(unit, ctx) for unit in ctx.units]
    functions = dict.fromkeys(each.function for part in found for each in part)
    intents: list[Intent] = []
    for function in functions:
        if not function.owner or not lineage.inherits(function.owner, "torch.nn.Module"):
            return None
        family = Hierarchy(function.owner, ctx.project)
        intents += list_name(family, "__jit_unused_properties__", function.name)
    names = " and ".join(f"`{function.name}`" for function in functions)
    return (
        fix(f"Leave {names} to eager mode, where alone it is read", *intents)
        if intents and all(found)
        else None
    )


@repair(problems.MissingAttribute, problems.ConditionalAttribute)
def spell_private_name(ctx: Context) -> Fix | None:
    """Python renames `self.__x` after its class, and the compiler does not."""
    name, family = ctx.problem.name, hierarchy_of(ctx)
    if not family or not name.startswith("__") or name.endswith("__"):
        return None
    assert isinstance(ctx.node, ast.Attribute)
    if method := method_named(family.node, name):
        new = family.fresh(name[1:])
        uses = (n for n in ast.walk(family.node) if isinstance(n, ast.Attribute) and n.attr == name)
        changes = (ctx.replace(use, f"{ctx.keep(use.value)}.{new}") for use in uses)
        return fix(f"Rename it to `{new}`", Replace(ctx.source.name_span(method), new), *changes)
    # Renaming the attribute would change its key in a checkpoint.
    real = f"_{family.node.name.lstrip('_')}{name}"
    change = ctx.replace(ctx.node, f"{ctx.keep(ctx.node.value)}.{real}")
    return fix(f"Write the name that Python gives it, `{real}`", change)


@repair(problems.MissingAttribute)
def write_class_name(ctx: RepairContext[problems.MissingAttribute]) -> Fix | None:
    family = hierarchy_of(ctx)
    whole = ctx.parent if own_attribute(ctx.node) == "__class__" else ctx.node
    if not family or not isinstance(whole, ast.Attribute) or whole.attr != "__name__":
        return None
    if whole is ctx.node and not isinstance(ctx.statement, ast.Raise | ast.Assert):
        return None
    name = family.node.name
    if family.subclasses:
        attribute = family.fresh("class_name")
        setting = in_constructor(family, f"self.{attribute} = type(self).__name__")
        change = ctx.replace(whole, f"self.{attribute}")
        return fix("Keep the name in an attribute", setting, change) if setting else None
    field = ctx.at(whole).parent
    if not isinstance(field, ast.FormattedValue):
        return fix("Write the name out", ctx.replace(whole, f'"{name}"'))
    string = ctx.at(field).parent
    assert isinstance(string, ast.JoinedStr)
    text = ctx.source.segment(string)
    changed = text.replace(f"{{{ast.unparse(whole)}}}", name)
    if (
        sum(isinstance(each, ast.FormattedValue) for each in string.values) == 1
        and "{" not in changed
    ):
        changed = changed.removeprefix("f")
    return fix("Write the name out", ctx.replace(string, changed)) if changed != text else None


@repair(problems.ModuleMethod)
def replace_module_method(ctx: RepairContext[problems.ModuleMethod]) -> Fix | None:
    node, call = ctx.node, ctx.parent
    if not isinstance(node, ast.Attribute):
        return None
    owner = ctx.keep(node.value)
    match node.attr, call, ctx.at(call).parent if call else None:
        case "flatten_parameters", ast.Call(), ast.Expr() as statement:
            guard = Wrap(ctx.span(statement), f"if not {SCRIPTING}:")
            return fix("Compact the weights in eager mode only; it changes no result", guard)
        case "_modules", ast.Subscript(_, ast.Constant(str(key)), ast.Load()) as item, _:
            if key.isidentifier() and key in ctx.problem.module_type.members:
                return fix("Use the attribute", ctx.replace(item, f"{owner}.{key}"))
        case "_modules", ast.Attribute(attr="values" | "items" as how), ast.Call() as listing:
            if how == "values" and ctx.problem.module_type.container in (
                "Sequential",
                "ModuleList",
            ):
                return fix("Loop over the container", ctx.replace(listing, owner))
            method = "children" if how == "values" else "named_children"
            assuming = "no submodule is None, or registered twice"
            change = ctx.replace(listing, f"{owner}.{method}()")
            return fix(f"Use `{method}`", change, assuming=assuming)
        case "parameters", ast.Call(args=[], keywords=[]) as listing, user:
            return _name_parameters(ctx, listing, user, ast.unparse(node.value))
    return None


def _name_parameters(
    ctx: Context, listing: ast.Call, user: ast.AST | None, owner: str
) -> Fix | None:
    paths = list(_parameters(ctx.problem.module_type, owner))
    if isinstance(user, ast.Call) and ast.unparse(user.func) == "next" and paths and paths[0]:
        assuming = f"`{paths[0]}` is always the first parameter"
        return fix(f"Use `{paths[0]}`", ctx.replace(user, paths[0]), assuming=assuming)
    if not 0 < len(paths) <= _MOST_PARAMETERS or not all(paths):
        return None
    change = ctx.replace(listing, f"[{', '.join(filter(None, paths))}]")
    return fix("List the parameters", change, assuming="the module always has just these, untied")


def _parameters(module_type: ModuleType, path: str) -> Iterator[str | None]:
    """The code for each parameter, in torch's order. None stands for any that are not known."""
    instance = module_type.instance
    if instance.open or instance.hooks or (module_type.container or "").startswith("Parameter"):
        yield None
    if layer := instance.layer:
        kinds = {name: attribute.kind for name, attribute in layer.details.attributes.items()}
        others = (kind for name, kind in kinds.items() if name not in _LAYER_PARAMETERS)
        if not layer.exact or {"parameter", "submodule"}.intersection(others):
            yield None
        for name in (each for each in _LAYER_PARAMETERS if each in kinds):
            held = layers.attribute(instance, name)
            if not isinstance(held, eager.Const):
                yield f"{path}.{name}" if held == eager.Tensor("parameter") else None
    for name, member in module_type.members.items():
        if member.slot.kind == "parameter" and isinstance(member.slot.value, eager.Tensor):
            yield f"{path}.{name}"
        elif isinstance(member.slot.value, eager.Unknown) and not member.slot.value.kind:
            yield None
    for name, item in module_type.items().items():
        step = f"[{name}]" if name.isdigit() else f".{name}"
        yield from (
            _parameters(item.module_type, path + step) if isinstance(item, Submodule) else [None]
        )
