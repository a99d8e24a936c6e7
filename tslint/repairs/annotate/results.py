"""Correcting a function's return annotation."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.types import Type
from tslint.intents import AnnotateReturn, InsertAfter, Intent
from tslint.repairs.annotate.inference import inference
from tslint.repairs.annotate.spelling import shown, spelled
from tslint.repairs.annotate.variables import lasting
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.reach import reached
from tslint.repairs.registry import repair


@repair(problems.AnnotationMismatch)
def correct_result(ctx: RepairContext[problems.AnnotationMismatch]) -> Fix | None:
    problem = ctx.problem
    if problem.role != "return":
        return None
    if all(each.at != problem.at for each in lasting(problems.AnnotationMismatch, ctx)):
        return None
    function = problem.at.node
    if not isinstance(function, ast.FunctionDef):
        return None if _returns_otherwise(ctx) else annotate_result(returned(ctx), ctx)
    ending = InsertAfter(problem.at.at(function.body[-1]).span, "return None")
    return annotate_result(types.optional(problem.declared), ctx, ending)


def _returns_otherwise(ctx: Context) -> bool:
    """Whether a module of another type leaves by other statements, which the annotation fits."""
    sighted = ctx.units
    units = (unit for unit in reached(ctx) if unit.site == sighted[0].site)
    own = sighted[0].nodes(ast.Return)
    return any(unit not in sighted and unit.nodes(ast.Return) != own for unit in units)


def returned(ctx: Context) -> Type:
    """What the function would be found to return if it had no return annotation."""
    found = []
    for trial in (inference(ctx).settled(unit, free_result=True) for unit in ctx.units):
        results = (each.value for each in trial.statements if isinstance(each, ast.Return))
        several = types.union(trial.type_of(each) if each else types.NONE for each in results)
        found.append(trial.overload.result if trial.overload.result.known else several)
    return types.union(found)


def annotate_result(kind: Type, ctx: Context, *more: Intent) -> Fix | None:
    function = ctx.compiled and ctx.compiled.site
    code = (
        function
        and getattr(function.node, "returns", None)
        and spelled(kind, function, ctx.compiler)
    )
    if not function or not code:
        return None
    intent = AnnotateReturn(function.tight_span, code)
    return fix(f"Declare that it returns {shown(kind)}", intent, *more)
