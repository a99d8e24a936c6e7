"""Globals, and variables of an enclosing function, that compiled code reads."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script import casting
from tslint.intents import AddParameter, ReplaceStatement, ref
from tslint.project.index import is_mutation, is_spelled
from tslint.project.words import nodes_near
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.building import also_assuming, fix, together
from tslint.repairs.classes.assumptions import for_new_attribute, is_set_from_outside
from tslint.repairs.classes.constructors import in_constructor
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.callables import as_def
from tslint.repairs.hoist.naming import names_for
from tslint.repairs.hoist.values import fixed_around, hoist_values
from tslint.repairs.registry import repair
from tslint.syntax.nodes import (
    double_quoted,
    first_row,
    is_same,
    nodes_in,
    receiver_name,
    signature,
    walk,
)
from tslint.syntax.scopes import binders_of, local_scope, occurrences
from tslint.syntax.source import Source, kept_with_source


@repair(problems.GlobalValue)
def bring_global_in(ctx: RepairContext[problems.GlobalValue]) -> Fix | None:
    """A module gets a constant or else an attribute, and a function gets a parameter."""
    node, held = ctx.node, ctx.problem.value
    dotted = ctx.dotted(node) if isinstance(node, ast.Name) else ""
    if isinstance(node, ast.Name) and dotted.startswith(("math.", "numpy.", "torch.")):
        # The compiler takes `math.pi` for a constant, though not a bare `pi`.
        module, _, name = dotted.rpartition(".")
        return fix(f"Write `{dotted}`", ctx.replace(node, f"{ref(module)}.{name}"))
    if isinstance(held, eager.Function):
        return _define(held)
    classes = hierarchy_of(ctx)
    if classes and (made := hoist_values(ctx)):
        is_rebound = isinstance(node, ast.Name) and node.id in _shared_names(ctx.source)
        doubt = f"`{ctx.site.text}` does not change after scripting" if is_rebound else None
        return also_assuming(made, doubt)
    function = ctx.function
    if not isinstance(node, ast.Name) or not isinstance(function, ast.FunctionDef):
        return None
    if not _is_settled(ctx, node):
        return None
    if not classes:
        return _as_parameter(ctx, node, function)
    reads = [use for part in function.body for use in occurrences(node.id, part)]
    is_storable = receiver_name(function) == "self" and casting.type_of(ctx.compiler, held)
    return _as_attribute(ctx, reads, classes) if is_storable else None


def _define(held: eager.Function) -> Fix | None:
    site, node = held.site, held.node
    match site.parent:
        case ast.Assign([ast.Name(name)]) as statement if isinstance(node, ast.Lambda):
            code = as_def(site, node, name, signature(node))
            change = ReplaceStatement(site.at(statement).span, code)
            return fix(f"Define `{name}` with `def`", change)
    return None


def _as_attribute(
    ctx: RepairContext[problems.GlobalValue], reads: list[ast.Name], classes: Hierarchy
) -> Fix | None:
    variable, held = reads[0].id, ctx.problem.value
    # A parameter would be registered, and so add a key to the `state_dict`.
    if held == eager.Tensor("parameter"):
        return None
    name = classes.fresh(variable.lower())
    if not (setting := in_constructor(classes, f"self.{name} = {variable}", reads[0])):
        return None
    # It is a tensor or a container, which a deep copy of the module no longer shares.
    unchanged = f"nothing changes `{variable}` once the module is built"
    return fix(
        f"Keep it in an attribute `{name}`",
        setting,
        *(ctx.replace(read, f"self.{name}") for read in reads),
        assuming=together(unchanged, for_new_attribute(classes, name)),
    )


def _as_parameter(ctx: Context, variable: ast.Name, function: ast.FunctionDef) -> Fix | None:
    """The default is the global; if that cannot be one, the smallest expression on it that can."""
    if not _takes_another(ctx, function):
        return None
    around = fixed_around(ctx.site, ctx.units[0], ctx) if ctx.units else ()
    options = ((site.node, _as_default(ctx, value)) for site, value in around)
    node, annotation = next((each for each in options if each[1]), (None, None))
    if not isinstance(node, ast.expr):
        return None
    wanted = names_for(node, is_test=False)[0].lstrip("_")
    # Code that fills a function's parameters from a configuration must not find a new one.
    if any(is_spelled(each, ctx.source, ctx.project) for each in ("signature", "getfullargspec")):
        wanted = f"_{wanted}"
    name = wanted if wanted == variable.id else ctx.fresh(wanted)
    nodes = (each for part in function.body for each in walk(part))
    reads = (each for each in nodes if isinstance(each, ast.expr) and is_same(each, node))
    is_fixed = node is variable and not _may_be_rebound(ctx, variable, function)
    unchanged = f"nothing changes `{variable.id}` once the function is defined"
    return fix(
        f"Make it the default of a parameter `{name}`",
        AddParameter(ctx.span(function), f"{name}: {annotation} = {double_quoted(node)}"),
        *(ctx.replace(read, name) for read in reads if name != variable.id),
        assuming=None if is_fixed else unchanged,
    )


@repair(problems.UnsupportedFunction, turn="last")
def ask_on_import(ctx: RepairContext[problems.UnsupportedFunction]) -> Fix | None:
    """A function has no constants to hold `torch.cuda.is_available()`, but it has defaults."""
    call, function = ctx.node, ctx.function
    if not isinstance(call, ast.Call) or not ctx.is_call(call, "torch.cuda.is_available"):
        return None
    if not isinstance(function, ast.FunctionDef) or hierarchy_of(ctx):
        return None
    if not _takes_another(ctx, function):
        return None
    name = ctx.fresh("cuda_is_available")
    return fix(
        f"Make it the default of a parameter `{name}`",
        AddParameter(ctx.span(function), f"{name}: bool = {double_quoted(call)}"),
        ctx.replace(call, name),
        assuming="CUDA may be looked for on import, and the saved model runs on a like machine",
    )


def _takes_another(ctx: Context, function: ast.FunctionDef) -> bool:
    spec, has_comment = function.args, "# type:" in ctx.source.segment(function)
    return not (spec.vararg or spec.kwarg or spec.kwonlyargs or has_comment)


def _may_be_rebound(ctx: Context, variable: ast.Name, function: ast.FunctionDef) -> bool:
    """A global may be: by an `import *` further down, by `exec`, or from another file."""
    if local_scope(variable, ctx.source):
        return False
    tree = ctx.source.tree
    later = (each.name for each in nodes_in(tree, ast.alias) if each.lineno > function.lineno)
    if "*" in later or occurrences("exec", tree):
        return True
    return is_set_from_outside(variable.id, ctx.source, ctx.project)


def _as_default(ctx: Context, value: eager.Value) -> str | None:
    """The annotation for a value, unless the compiler refuses it as a default."""
    kind = None if isinstance(value, eager.Instance) else casting.type_of(ctx.compiler, value)
    is_refused = not kind or kind.kind in ("List", "Dict") or kind == types.NONE
    return spelled(kind, ctx.site, ctx.compiler) if kind and not is_refused else None


def _is_settled(ctx: Context, name: ast.Name) -> bool:
    """Whether a variable has its last value before the function that reads it is defined."""
    scope = local_scope(name, ctx.source) or ctx.source.tree
    definition = next(e for e in ctx.outline.ancestors(name) if ctx.outline.parent(e) is scope)
    binders = binders_of(name.id, scope)
    assert isinstance(definition, ast.stmt)
    if not binders or any(getattr(each, "lineno", 0) >= first_row(definition) for each in binders):
        return False
    is_changed = any(is_mutation(ctx.site.at(use)) for use in occurrences(name.id, definition))
    return not is_changed and name.id not in _shared_names(ctx.source)


@kept_with_source
def _shared_names(source: Source) -> set[str]:
    """The names that are declared `global` or `nonlocal` anywhere in a file."""
    nodes = nodes_near(source, "global", "nonlocal")
    return {name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names}
