"""Defaults that are lists or dicts."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import AnnotateParameter, InsertBefore, ref
from tslint.project.index import is_mutation
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.sequences import ignores_kind
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import nodes_in, without_docstring
from tslint.syntax.scopes import parameter_named
from tslint.syntax.uses import receiving_call

# What the compiler takes an empty display for.
_ASSUMED = (types.list_of(types.TENSOR), types.dict_of(types.STR, types.TENSOR))


@repair(problems.MutableDefault)
def replace_mutable_default(ctx: RepairContext[problems.MutableDefault]) -> Fix | None:
    """The compiler takes a tuple as the default of a list. Failing that, each call builds one."""
    name, function, default = ctx.problem.parameter, ctx.problem.function.node, ctx.node
    if not isinstance(function, ast.FunctionDef) or not isinstance(default, ast.List | ast.Dict):
        return None
    parameter, body = parameter_named(name, function), without_docstring(function)
    if not parameter or not parameter.annotation or not body or nodes_in(default, ast.Name):
        return None
    # An item that is itself a container can be changed through a tuple too.
    is_flat = isinstance(default, ast.List) and len(nodes_in(default, ast.List)) == 1
    if is_flat and all(_takes_a_tuple(ctx.at(each)) for each in use_def(function).uses(parameter)):
        assert isinstance(default, ast.List)
        items = ctx.keep_all(default.elts) + "," * (len(default.elts) == 1)
        return fix("Default to a tuple", ctx.replace(default, f"({items})"))
    declared = ctx.units[0].type_of(parameter)
    plain, optional = (
        spelled(t, ctx.site, ctx.compiler) for t in (declared, types.optional(declared))
    )
    if not optional or declared.kind == "Optional":
        return None
    value = ctx.text(default, {})
    if value in ("[]", "{}") and declared not in _ASSUMED:
        value = f"{ref('torch.jit.annotate')}({plain}, {value})"
    return fix(
        "Default to `None`",
        AnnotateParameter(ctx.span(function), name, optional),
        ctx.replace(default, "None"),
        InsertBefore(ctx.span(body[0]), f"if {name} is None:\n    {name} = {value}"),
        assuming="no call passes None, or relies on what an earlier one left in it",
    )


def _takes_a_tuple(ctx: Context) -> bool:
    # An array in a tensor's place refuses a list of axes, but never a tuple.
    call = receiving_call(ctx.site)
    return ctx.is_torch_call(call) or (not is_mutation(ctx.site) and ignores_kind(ctx))
