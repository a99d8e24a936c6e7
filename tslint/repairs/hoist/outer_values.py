"""Globals, variables of an enclosing function and class attributes, read in compiled code."""

import ast
from collections.abc import Callable
from functools import cache

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script import casting
from tslint.intents import AddParameter, Intent, Replace, ReplaceStatement, keep, ref
from tslint.project.index import attribute_uses, is_mutation, is_write, receiver_of
from tslint.project.words import nodes_near
from tslint.repairs.building import annotation, fix
from tslint.repairs.classes.constants import declare_constant
from tslint.repairs.classes.constructors import in_constructor
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of, module_types_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.reach import is_compiled
from tslint.repairs.registry import repair
from tslint.syntax.nodes import first_row, method_named, own_attribute, receiver_name
from tslint.syntax.outline import outline
from tslint.syntax.scopes import binders_of, local_scope, occurrences, self_class
from tslint.syntax.sites import Site
from tslint.syntax.source import Source, kept_with_source

_SCALARS = (types.INT, types.FLOAT, types.BOOL, types.STR)


@repair(problems.GlobalValue)
def read_through_module(ctx: RepairContext[problems.GlobalValue]) -> Fix | None:
    """The compiler takes `math.pi` for a constant, though not a bare `pi`."""
    node = ctx.node
    dotted = ctx.dotted(node) if isinstance(node, ast.Name) else ""
    if isinstance(node, ast.Name) and dotted.startswith(("math.", "numpy.", "torch.")):
        module, _, name = dotted.rpartition(".")
        return fix(f"Write `{dotted}`", ctx.replace(node, f"{ref(module)}.{name}"))
    return None


@repair(problems.GlobalValue)
def bring_global_in(ctx: RepairContext[problems.GlobalValue]) -> Fix | None:
    """A value that never changes becomes an attribute of the module, or a parameter's default."""
    problem = ctx.problem
    node, function = ctx.node, ctx.function
    kind = casting.type_of(ctx.compiler, problem.value)
    if not isinstance(node, ast.Name) or not isinstance(function, ast.FunctionDef) or not kind:
        return None
    if read_through_module(ctx) or not _is_settled(ctx, node):
        return None
    start = first_row(function.body[0]), function.body[0].col_offset
    reads = [use for use in occurrences(node.id, function) if (use.lineno, use.col_offset) >= start]
    wanted, family = node.id.lower(), hierarchy_of(ctx)
    if family and _has_self(ctx):
        name, setting = _attribute_for(node.id, family)
        if setting is not None:
            changes = (ctx.replace(read, f"self.{name}") for read in reads)
            # A copy of the model gets its own object, which later changes would not reach.
            is_object = isinstance(problem.value, eager.Instance)
            assuming = f"nothing changes `{node.id}` once the model is built" if is_object else None
            return fix(f"Keep it in an attribute `{name}`", *setting, *changes, assuming=assuming)
    spec, spelled = function.args, annotation(str(kind))
    is_typed_in_comment = "# type:" in ctx.source.segment(function)
    if not spelled or kind.kind in ("List", "Dict") or is_typed_in_comment:
        return None
    if spec.vararg or spec.kwarg or spec.kwonlyargs or kind == types.NONE:
        return None
    name = wanted if wanted == node.id else ctx.fresh(wanted)
    changes = (ctx.replace(read, name) for read in reads if name != node.id)
    parameter = AddParameter(ctx.span(function), f"{name}: {spelled} = {node.id}")
    return fix(f"Make it the default of a parameter `{name}`", parameter, *changes)


@repair(problems.GlobalValue)
def name_global_lambda(ctx: RepairContext[problems.GlobalValue]) -> Fix | None:
    held = ctx.problem.value
    if not isinstance(held, eager.Function) or not isinstance(held.node, ast.Lambda):
        return None
    source = held.site.source
    match outline(source).parent(held.node):
        case ast.Assign([ast.Name(name)]) as statement:
            code = f"def {name}({ast.unparse(held.node.args)}):\n"
            code += f"    return {keep(source.span(held.node.body))}"
            return fix(
                f"Define `{name}` with `def`", ReplaceStatement(source.span(statement), code)
            )
    return None


@repair(problems.ClassAttribute)
def declare_class_constant(ctx: RepairContext[problems.ClassAttribute]) -> Fix | None:
    """A constant is read from the class when the module is scripted, so no copy can go stale."""
    problem = ctx.problem
    name = problem.name
    family, node = hierarchy_of(ctx), ctx.node
    constant = problem.value and casting.constant_of(ctx.compiler, problem.value)
    if not family or not constant or not isinstance(node, ast.Attribute):
        return None
    if not all(
        problem.cls in getattr(module_type.cls, "mro", ()) for module_type in module_types_of(ctx)
    ):
        return None
    writes = family.writes(name)
    if is_compiled(writes, ctx):
        return None
    home = family if problem.cls in family.cls.mro else Hierarchy(problem.cls, ctx.project)
    is_own = name in home.cls.variables and constant.type in _SCALARS
    intents = declare_constant(home, name, str(constant.type) if is_own and not writes else None)
    if not own_attribute(node):
        is_shadowed = len(family.defining(name)) > 1 or any(map(family.is_own, writes))
        if is_shadowed or not _has_self(ctx):
            return None
        intents.append(Replace(ctx.span(node.value), "self"))
    return fix(f"Declare `{name}` constant", *intents)


def _has_self(ctx: Context) -> bool:
    function = ctx.function
    return isinstance(function, ast.FunctionDef) and receiver_name(function) == "self"


def _is_settled(ctx: Context, name: ast.Name) -> bool:
    """Whether a variable has its last value before the function that reads it is defined."""
    scope = local_scope(name, ctx.source) or ctx.source.tree
    definition = next(e for e in ctx.outline.ancestors(name) if ctx.outline.parent(e) is scope)
    binders = binders_of(name.id, scope)
    assert isinstance(definition, ast.stmt)
    if not binders or any(getattr(each, "lineno", 0) >= first_row(definition) for each in binders):
        return False
    if name.id in _shared_names(ctx.source)(scope):
        return False
    if any(is_mutation(Site(ctx.source, use)) for use in occurrences(name.id, definition)):
        return False
    outside = attribute_uses(name.id, ctx.source, ctx.project) if scope is ctx.source.tree else []
    return not any(
        is_write(use) and not self_class(receiver_of(use), use.source) for use in outside
    )


@kept_with_source
def _shared_names(source: Source) -> Callable[[ast.AST], set[str]]:
    """The names that are declared `global` or `nonlocal` anywhere in a scope."""

    @cache
    def below(scope: ast.AST) -> set[str]:
        nodes = nodes_near(source, "global") if scope is source.tree else ast.walk(scope)
        return {name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names}

    return below


def _attribute_for(variable: str, family: Hierarchy) -> tuple[str, list[Intent] | None]:
    """The attribute that holds a global, and what sets it unless the constructor does already."""
    constructor = method_named(family.node, "__init__")
    if constructor and binders_of(variable, constructor):
        return "", None
    for statement in constructor.body if constructor else ():
        match statement:
            case ast.Assign([target], ast.Name(given)) if given == variable:
                name = own_attribute(target)
                if name and len(family.writes(name)) == 1:
                    return name, []
    name = family.fresh(variable.lower())
    intent = in_constructor(family, f"self.{name} = {variable}")
    return name, [intent] if intent else None
