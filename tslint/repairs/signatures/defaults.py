"""Defaults that are lists or dicts."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import AnnotateParameter, InsertBefore, Replace, ref
from tslint.project.index import is_mutation
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.nodes import parameters, without_docstring
from tslint.syntax.scopes import occurrences
from tslint.syntax.sites import Site


@repair(problems.MutableDefault)
def default_to_none(ctx: RepairContext[problems.MutableDefault]) -> Fix | None:
    """Each call then builds its own list, where all calls shared one."""
    problem = ctx.problem
    name, function = problem.parameter, problem.function.node
    default = ctx.node
    if not isinstance(function, ast.FunctionDef) or not isinstance(default, ast.List | ast.Dict):
        return None
    parameter = next(each for each in parameters(function) if each.arg == name)
    declared = ctx.units[0].type_of(parameter)
    plain, optional = (
        spelled(t, problem.at, ctx.compiler) for t in (declared, types.optional(declared))
    )
    has_names = any(isinstance(each, ast.Name) for each in ast.walk(default))
    if not parameter.annotation or not optional or declared.kind == "Optional" or has_names:
        return None
    value = ctx.text(default, {})
    if value in ("[]", "{}") and str(declared) not in ("List[Tensor]", "Dict[str, Tensor]"):
        value = f"{ref('torch.jit.annotate')}({plain}, {value})"
    if not (body := without_docstring(function)):
        return None
    # Reading an item that is itself a container hands out something that can be changed.
    is_flat = sum(isinstance(each, ast.List | ast.Dict) for each in ast.walk(default)) == 1
    is_read_only = is_flat and all(_only_reads(ctx.at(e)) for e in occurrences(name, function))
    return fix(
        "Default to `None`",
        AnnotateParameter(ctx.span(function), name, optional),
        Replace(ctx.span(default), "None"),
        InsertBefore(ctx.span(body[0]), f"if {name} is None:\n    {name} = {value}"),
        assuming=None if is_read_only else "no call relies on what an earlier one left in it",
    )


def _only_reads(ctx: Context) -> bool:
    """Whether a use neither changes the container nor lets it go where it might be changed."""
    assert isinstance(ctx.node, ast.Name)
    parent = ctx.parent
    match ctx.outline.parent(parent) if isinstance(parent, ast.keyword) else parent:
        case ast.Subscript() | ast.Attribute():
            is_changing = getattr(parent, "attr", "") in ("reverse", "setdefault", "popitem")
            return not is_changing and not is_mutation(Site(ctx.source, ctx.node))
        case ast.Call(callee) as call:
            return ctx.is_torch_call(call) or ctx.dotted(callee).startswith("builtins.")
        case ast.Compare(comparators=[ast.Constant(None)]):
            return False
        case ast.For() | ast.comprehension() | ast.Compare() | ast.BinOp() | ast.If():
            return True
    return False
