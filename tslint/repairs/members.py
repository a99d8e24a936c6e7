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
from tslint.intents import AddMethod, AnnotateParameter, Intent, Replace, ReplaceStatement, Wrap
from tslint.project.index import is_spelled
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.classes.assumptions import for_new_method
from tslint.repairs.classes.constants import list_name, may_be_compiled
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_at, hierarchy_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.reach import ERRORS_IN_CODE, idle_properties
from tslint.repairs.registry import repair
from tslint.syntax.nodes import (
    bound_arguments,
    defaults,
    is_mangled,
    method_named,
    nodes_in,
    own_attribute,
    positional_names,
)
from tslint.syntax.scopes import occurrences
from tslint.syntax.sites import Site
from tslint.syntax.uses import is_looped_over, is_test, receiving_call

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
def make_call_the_forward(ctx: RepairContext[problems.MissingForward]) -> Fix | None:
    """A second name for `__call__`. To rename it would start hooks that have never run."""
    cls = ctx.problem.module_type.cls
    ancestors = (each for each in getattr(cls, "mro", ()) if isinstance(each, eager.Class))
    owners = [each for each in ancestors if "__call__" in each.variables]
    if not owners or not lineage.inherits(owners[-1], "torch.nn.Module"):
        return None
    classes = Hierarchy(owners[-1], ctx.project)
    if classes.defining("forward") or classes.own_uses("forward"):
        return None
    intents: list[Intent] = []
    for owner in classes.defining("__call__"):
        method = method_named(owner.node, "__call__")
        # `super().__call__` would now lead back to the same method.
        if not method or any(each.attr == "__call__" for each in nodes_in(method, ast.Attribute)):
            return None
        intents.append(AddMethod(owner.span, "forward = __call__", owner.at(method).span))
        # Once it is an entry, a parameter that is taken for a tensor refuses `True`.
        flags = (each for each in method.args.args[1:] if _is_flag(each, method, owner, 2))
        intents += (AnnotateParameter(owner.at(method).span, each.arg, "bool") for each in flags)
    return fix("Make `__call__` the `forward` too", *intents)


def _is_flag(parameter: ast.arg, method: ast.FunctionDef, owner: Site, depth: int) -> bool:
    """Whether only its truth is asked for, in this method and in those that it is handed to."""

    def is_only_tested(use: Site) -> bool:
        call = receiving_call(use)
        callee = call and method_named(owner.node, own_attribute(call.func) or "")
        if not call or not callee or not depth:
            return is_test(use)
        given = bound_arguments(call, positional_names(callee)[1:])
        taking = [each for each in callee.args.args if given.get(each.arg) is use.node]
        return any(_is_flag(each, callee, owner, depth - 1) for each in taking)

    uses = occurrences(parameter.arg, method)
    is_open = not parameter.annotation and parameter.arg not in defaults(method)
    return is_open and bool(uses) and all(is_only_tested(owner.at(each)) for each in uses)


@repair(*ERRORS_IN_CODE, *_IN_ANY_BRANCH, turn="last")
def leave_property_out(ctx: RepairContext[Problem]) -> Fix | None:
    """Every property is compiled, even one that no compiled code reads."""
    found = [idle_properties(unit, ctx) for unit in ctx.units]
    functions = dict.fromkeys(each.function for part in found for each in part)
    intents: list[Intent] = []
    for function in functions:
        if not function.owner or not lineage.inherits(function.owner, "torch.nn.Module"):
            return None
        classes = Hierarchy(function.owner, ctx.project)
        intents += list_name(classes, "__jit_unused_properties__", function.name)
    names = " and ".join(f"`{function.name}`" for function in functions)
    message = f"Leave {names} to eager mode, since no compiled code reads it"
    return fix(message, *intents) if intents and all(found) else None


@repair(problems.UnreadableAttribute)
def leave_attribute_out(ctx: RepairContext[problems.UnreadableAttribute]) -> Fix | None:
    name, module = ctx.problem.name, ctx.sightings[0].unit
    if ctx.problem.reason == "raises" or not isinstance(module, ModuleType):
        return None
    classes = hierarchy_at(ctx.site, module, ctx.project)
    # Another instance may hold something there that its compiled code can read.
    if not classes or any(may_be_compiled(use, classes) for use in classes.own_uses(name)):
        return None
    intents = list_name(classes, "__jit_ignored_attributes__", name)
    return fix(f"Hide `{name}` from the compiler", *intents)


@repair(problems.MissingAttribute, problems.ConditionalAttribute)
def spell_private_name(ctx: Context) -> Fix | None:
    """Python renames `self.__x` after its class, and the compiler does not."""
    name, classes = ctx.problem.name, hierarchy_of(ctx)
    if not classes or not is_mangled(name):
        return None
    assert isinstance(ctx.node, ast.Attribute)
    real = f"_{classes.node.name.lstrip('_')}{name}"
    method = method_named(classes.node, name)
    is_only_here = method and not is_spelled(real, ctx.source, ctx.project)
    if method and is_only_here and not occurrences(name, classes.node):
        new = classes.fresh(*classes.told_apart([name[1:]], [name]), classes.qualified(name))
        uses = (each for each in nodes_in(classes.node, ast.Attribute) if each.attr == name)
        return fix(
            f"Rename it to `{new}`",
            Replace(ctx.source.name_span(method), new),
            *(ctx.replace(use, f"{ctx.keep(use.value)}.{new}") for use in uses),
            assuming=for_new_method(classes, new),
        )
    # Renaming an attribute would change its key in a checkpoint.
    change = ctx.replace(ctx.node, f"{ctx.keep(ctx.node.value)}.{real}")
    return fix(f"Write the name that Python gives it, `{real}`", change)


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
            is_sequence = ctx.problem.module_type.container in ("Sequential", "ModuleList")
            if how == "values" and is_sequence and _loops_over_itself(ctx, node.value, listing):
                return fix("Loop over the container", ctx.replace(listing, owner))
            method = "children" if how == "values" else "named_children"
            assuming = "no submodule is None, or registered twice"
            change = ctx.replace(listing, f"{owner}.{method}()")
            return fix(f"Use `{method}`", change, assuming=assuming)
        case "eval" | "train", ast.Call(args=[], keywords=[]), ast.Expr() as statement:
            if _is_leaf(ctx.problem.module_type):
                line = f"{owner}.training = {node.attr == 'train'}"
                assuming = f"`{ast.unparse(node.value)}` is always a layer without submodules"
                return fix(
                    "Set the flag", ReplaceStatement(ctx.span(statement), line), assuming=assuming
                )
        case "parameters", ast.Call(args=[], keywords=[]) as listing, user:
            return _name_parameters(ctx, listing, user, ast.unparse(node.value))
    return None


def _is_leaf(module: ModuleType) -> bool:
    """Whether it is one of torch's layers, and has no others in it."""
    layer = module.instance.layer
    if not layer or isinstance(module.cls, eager.Class) or module.container:
        return False
    return all(each.kind != "submodule" for each in layer.details.attributes.values())


def _loops_over_itself(ctx: Context, owner: ast.expr, listing: ast.Call) -> bool:
    """Of another object, or with an `__iter__` of its own, another instance may differ."""
    classes = hierarchy_of(ctx)
    is_own = classes and classes.is_self(ctx.site.at(owner)) and not classes.defining("__iter__")
    return bool(is_own) and is_looped_over(ctx.site.at(listing))


def _name_parameters(
    ctx: Context, listing: ast.Call, user: ast.AST | None, owner: str
) -> Fix | None:
    paths = list(_parameters(ctx.problem.module_type, owner))
    if isinstance(user, ast.Call) and ctx.is_call(user, "builtins.next") and paths and paths[0]:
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
        if not layer.exact or module_type.members or {"parameter", "submodule"} & set(others):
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
