"""Annotating what a function returns."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.types import Type
from tslint.intents import AnnotateReturn, InsertAfter, Intent, Replace
from tslint.repairs.annotate.inference import inference, lasting
from tslint.repairs.annotate.spelling import shown, spelled
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.reach import reached
from tslint.repairs.registry import repair
from tslint.repairs.signatures.calls import compiled_calls
from tslint.syntax.nodes import nodes_in
from tslint.syntax.sites import Site


@repair(problems.AnnotationMismatch)
def correct_result(ctx: RepairContext[problems.AnnotationMismatch]) -> Fix | None:
    problem = ctx.problem
    if problem.role != "return":
        return None
    if all(each.at != problem.at for each in lasting(problems.AnnotationMismatch, ctx)):
        return None
    if isinstance(function := ctx.node, ast.FunctionDef):
        ending = InsertAfter(ctx.span(function.body[-1]), "return None")
        return annotate_result(types.optional(problem.declared), ctx, ending)
    return annotate_result(returned(ctx), ctx)


@repair(problems.ReturnTypes)
def return_a_union(ctx: RepairContext[problems.ReturnTypes]) -> Fix | None:
    # Other repairs may yet change what is returned.
    if not all(isinstance(p, problems.ReturnTypes) for unit in ctx.units for p in unit.errors):
        return None
    return annotate_result(returned(ctx), ctx)


def returned(ctx: Context) -> Type:
    """What the function would be found to return if it had no return annotation."""
    found = []
    for trial in (inference(ctx).settled(unit, free_result=True) for unit in ctx.units):
        results = (each.value for each in trial.nodes(ast.Return))
        several = types.union(trial.type_of(each) if each else types.NONE for each in results)
        found.append(trial.overload.result if trial.overload.result.known else several)
    return types.union(found)


def annotate_result(kind: Type, ctx: Context, *more: Intent) -> Fix | None:
    """The annotation speaks for every instance, and another may leave by other statements."""
    site = ctx.compiled and ctx.compiled.site
    if site and kind.present.kind == "Union" and compiled_calls(site.node, ctx):
        # A caller would have to take it apart. Without an annotation, one branch may be fenced.
        return _without_annotation(site)
    # Such a Union compiles, and its archive does not load.
    lengths = [len(each.args) for each in kind.members if each.kind == "Tuple"]
    if len(set(lengths)) < len(lengths):
        return None
    code = site and spelled(kind, site, ctx.compiler)
    if not site or not code or "# type:" in site.source.segment(site.span):
        return None
    own = {each for unit in ctx.units for each in unit.nodes(ast.Return)}
    namesakes = (unit for unit in reached(ctx) if unit.site == site)
    if not all(own.issuperset(unit.nodes(ast.Return)) for unit in namesakes):
        return None
    others = (each for each in nodes_in(site.node, ast.Return) if each not in own)
    assumption = next((f"`{site.at(each).text}` gives no other type" for each in others), None)
    intent = AnnotateReturn(site.tight_span, code)
    return fix(f"Declare that it returns {shown(kind)}", intent, *more, assuming=assumption)


def _without_annotation(function: Site) -> Fix | None:
    source, annotation = function.source, getattr(function.node, "returns", None)
    if not annotation:
        return None
    span = source.span(annotation)
    head = source.text[: source.offset(span.start)].rstrip()
    if not head.endswith("->"):
        return None
    start = source.position(len(head.removesuffix("->").rstrip()))
    return fix("Remove the annotation of the result", Replace(span._replace(start=start), ""))
