"""Declaring the type of an attribute whose first value gives the compiler another."""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems, relations, types
from tslint.infer.python import values as eager
from tslint.infer.script import classes
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Origin
from tslint.infer.types import Type
from tslint.intents import AnnotateVariable
from tslint.repairs.annotate import recorded, supplies
from tslint.repairs.annotate.declarations import declare
from tslint.repairs.annotate.inference import inference
from tslint.repairs.annotate.joining import join
from tslint.repairs.annotate.spelling import shown, spelled
from tslint.repairs.annotate.trials import passed
from tslint.repairs.annotate.variables import reannotate
from tslint.repairs.building import fix
from tslint.repairs.classes.hierarchy import Hierarchy, holder_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair


@repair(problems.AttributeTypeChange)
def declare_attribute(ctx: RepairContext[problems.AttributeTypeChange]) -> Fix | None:
    """For an attribute that starts as None and gets a value, or as an int and gets a float."""
    problem = ctx.problem
    sighted = (each.problem for each in ctx.sightings)
    owners = [p.owner.type.definition for p in sighted if isinstance(p, type(problem))]
    found = [problem.before.type, *(t for o in owners for t in _assigned(o, problem.name, ctx))]
    if not all(each.known for each in found) and isinstance(owners[0].cls, eager.Class):
        found += recorded.of_attribute(ctx.compiler, owners[0].cls, problem.name)
    kind = join(found)
    stored = [each for each in found if each != types.INT or kind != types.FLOAT]
    if kind == problem.before.type or not all(relations.is_subtype(t, kind) for t in stored):
        return None
    if kind.present.kind == "Union":
        return None
    if isinstance(owners[0], ModuleType):
        return _declared(owners, problem.name, kind, ctx)
    first = problem.before.origin.site if problem.before.origin else None
    code = first and isinstance(first.node, ast.Attribute) and spelled(kind, first, ctx.compiler)
    if not first or not code or kind.kind != "Optional":
        return None
    statement = first.at(first.statement)
    return fix(f"Declare `{problem.name}` as {shown(kind)}", AnnotateVariable(statement.span, code))


@repair(problems.AnnotationMismatch)
def correct_attribute(ctx: RepairContext[problems.AnnotationMismatch]) -> Fix | None:
    """For a class-level annotation that the constructor's value does not fit."""
    problem = ctx.problem
    if problem.role != "attribute" or not isinstance(problem.annotation.node, ast.expr):
        return None
    kind = join([problem.declared, problem.value.type])
    if kind == problem.declared or kind.present.kind == "Union":
        return None
    return reannotate(problem.annotation, kind, ctx)


@repair(problems.NumberMismatch)
def hold_a_float(ctx: RepairContext[problems.NumberMismatch]) -> Fix | None:
    """For an attribute that holds an int, and that compiled code only ever wants as a float."""
    problem = ctx.problem
    origin = problem.value.origin
    if (problem.value.type, problem.wanted) != (types.INT, types.FLOAT):
        return None
    if not origin or not origin.module_type or not isinstance(ctx.node, ast.Attribute):
        return None
    if origin.module_type.members[origin.name].kind != "attribute":
        return None
    if not all(_takes_a_float(*read) for read in _reads(origin.module_type, origin.name)):
        return None
    sighted = (getattr(each.problem, "value", problem.value).origin for each in ctx.sightings)
    holders = [each.module_type for each in sighted if each and each.module_type]
    return _declared(holders, origin.name, types.FLOAT, ctx)


@repair(problems.ArgumentType, problems.MissingMethod)
def declare_class(ctx: RepairContext[problems.ArgumentType | problems.MissingMethod]) -> Fix | None:
    """An enum's member may be taken for a plain `str`, and a named tuple for a plain tuple."""
    problem = ctx.problem
    for value in (
        [each.value for each in problem.call.arguments]
        if isinstance(problem, problems.ArgumentType)
        else [problem.receiver]
    ):
        match value.origin:
            case Origin(
                name=name,
                module_type=ModuleType() as holder,
                held=eager.Member(cls) | eager.Items(cls=eager.Class() as cls),
            ):
                kind = classes.class_type(ctx.compiler, cls)
                # The fields of a `collections.namedtuple` would all be taken for tensors.
                if kind and kind != value.type and isinstance(cls.node, ast.ClassDef):
                    return _declared([holder], name, kind, ctx)
    return None


def _declared(holders: list[ModuleType], name: str, kind: Type, ctx: Context) -> Fix | None:
    """A class-level annotation speaks for every instance, and not only for these."""
    cls, assumption = holders[0].cls, None
    if not isinstance(cls, eager.Class):
        return None
    # The annotation may go to the base that sets the attribute, and so reach its other subclasses.
    member = holders[0].members.get(name)
    cls = (member and holder_of(member.slot.site, cls)) or cls
    for found, site in supplies.first_values(ctx.compiler, Hierarchy(cls, ctx.project), name):
        if found == types.UNKNOWN and kind == types.FLOAT:
            assumption = f"`{site.text}` is a number in every instance"
        elif join([found, kind]) != kind and not kind.name:
            return None
    if not (intents := declare(ctx.compiler, holders, name, kind)):
        return None
    return fix(f"Declare `{name}` as {shown(kind)}", *intents, assuming=assumption)


def _assigned(owner: ModuleType, name: str, ctx: Context) -> Iterator[Type]:
    """What the methods that are compiled for a module or a class store in an attribute."""
    for unit in _methods(owner):
        for problem in inference(ctx).settled(unit).problems:
            if isinstance(problem, problems.AttributeTypeChange) and problem.name == name:
                yield problem.after.type


def _methods(owner: ModuleType) -> Iterator[Compiled]:
    units = (unit for unit, _ in owner.closure() if isinstance(unit, Compiled))
    return (unit for unit in units if unit.receiver == owner.type)


def _reads(module_type: ModuleType, name: str) -> Iterator[tuple[Compiled, ast.Attribute]]:
    for unit in _methods(module_type):
        yield from ((unit, n) for n in unit.values if type(n) is ast.Attribute and n.attr == name)


def _takes_a_float(unit: Compiled, read: ast.Attribute) -> bool:
    if isinstance(unit.site.at(read).parent, ast.Compare | ast.If):
        return True
    wanted = [f.type for c in unit.calls.values() for a, f in passed(c) if a.node is read]
    mismatches = (p for p in unit.problems if isinstance(p, problems.NumberMismatch))
    wanted = [p.wanted for p in mismatches if p.at.node is read] or wanted
    return bool(wanted) and all(each.present == types.FLOAT for each in wanted)
