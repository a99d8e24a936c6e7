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
from tslint.intents import AnnotateVariable, Replace
from tslint.project.index import attribute_uses, callers
from tslint.repairs.annotate.declarations import declare
from tslint.repairs.annotate.inference import inference
from tslint.repairs.annotate.joining import join
from tslint.repairs.annotate.spelling import shown, spelled
from tslint.repairs.annotate.trials import passed
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.nodes import defaults, number
from tslint.syntax.outline import outline


@repair(problems.AttributeTypeChange)
def declare_attribute(ctx: RepairContext[problems.AttributeTypeChange]) -> Fix | None:
    """For an attribute that starts as None and gets a value, or as an int and gets a float."""
    problem = ctx.problem
    sighted = (each.problem for each in ctx.sightings)
    owners = [p.owner.type.definition for p in sighted if isinstance(p, type(problem))]
    found = [problem.before.type, *(t for o in owners for t in _assigned(o, problem.name, ctx))]
    kind = join(found)
    stored = [each for each in found if each != types.INT or kind != types.FLOAT]
    if kind == problem.before.type or not all(relations.is_subtype(t, kind) for t in stored):
        return None
    message = f"Declare `{problem.name}` as {shown(kind)}"
    if kind.present.kind == "Union":
        return None
    if isinstance(owners[0], ModuleType):
        intents = declare(ctx.compiler, owners, problem.name, kind)
        return fix(message, *intents) if intents else None
    first = problem.before.origin.site if problem.before.origin else None
    code = first and isinstance(first.node, ast.Attribute) and spelled(kind, first, ctx.compiler)
    if not first or not code or kind.kind != "Optional":
        return None
    statement = first.at(outline(first.source).statement(first.node))
    return fix(message, AnnotateVariable(statement.span, code))


@repair(problems.AnnotationMismatch)
def correct_attribute(ctx: RepairContext[problems.AnnotationMismatch]) -> Fix | None:
    """For a class-level annotation that the constructor's value does not fit."""
    problem = ctx.problem
    if problem.role != "attribute" or not isinstance(problem.annotation.node, ast.expr):
        return None
    kind = join([problem.declared, problem.value.type])
    code = spelled(kind, problem.annotation, ctx.compiler)
    if not code or kind == problem.declared or kind.present.kind == "Union":
        return None
    return fix(f"Annotate it as {shown(kind)}", Replace(problem.annotation.span, code))


@repair(problems.NumberMismatch)
def hold_a_float(ctx: RepairContext[problems.NumberMismatch]) -> Fix | None:
    """For an attribute that holds an int, and that compiled code only ever wants as a float."""
    problem = ctx.problem
    origin = problem.value.origin
    is_int = problem.value.type == types.INT and problem.wanted == types.FLOAT
    if (
        not is_int
        or not origin
        or not origin.module_type
        or type(problem.at.node) is not ast.Attribute
    ):
        return None
    reads = list(_reads(origin.module_type, origin.name))
    if not all(_takes_a_float(unit, node) for unit, node in reads):
        return None
    site, nodes = origin.site, {node for _, node in reads}
    value = getattr(site.node, "value", site.node)
    others = (use.node for use in attribute_uses(origin.name, site.source, ctx.project))
    if (literal := number(value)) is not None and len(set(others) - nodes) == 1:
        intent = Replace(site.at(value).span, repr(float(literal)))
        return fix(f"Set `{origin.name}` to a float", intent)
    if origin.module_type.members[origin.name].kind != "attribute" or not _is_always_a_number(
        origin, ctx
    ):
        return None
    sighted = (getattr(each.problem, "value", problem.value).origin for each in ctx.sightings)
    holders = [each.module_type for each in sighted if each and each.module_type]
    intents = declare(ctx.compiler, holders, origin.name, types.FLOAT)
    return fix(f"Declare `{origin.name}` as `float`", *intents) if intents else None


@repair(problems.ArgumentType)
def declare_enum(ctx: RepairContext[problems.ArgumentType]) -> Fix | None:
    """The member of an enum that derives from `str` or `int` is taken for a plain one of those."""
    problem = ctx.problem
    for argument in problem.call.arguments:
        match argument.value.origin:
            case Origin(name=name, module_type=ModuleType() as module_type, held=eager.Member(cls)):
                kind = classes.class_type(ctx.compiler, cls)
                if kind and kind != argument.value.type:
                    intents = declare(ctx.compiler, [module_type], name, kind)
                    return fix(f"Declare `{name}` as {shown(kind)}", *intents) if intents else None
    return None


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
    if isinstance(outline(unit.site.source).parent(read), ast.Compare | ast.If):
        return True
    wanted = [f.type for c in unit.calls.values() for a, f in passed(c) if a.node is read]
    mismatches = (p for p in unit.problems if isinstance(p, problems.NumberMismatch))
    wanted = [p.wanted for p in mismatches if p.at.node is read] or wanted
    return bool(wanted) and all(each.present == types.FLOAT for each in wanted)


def _is_always_a_number(origin: Origin, ctx: Context) -> bool:
    """Whether no instance is seen to hold None or a tuple, which would no longer script."""
    site = origin.site
    constructor = outline(site.source).enclosing(site.node, ast.FunctionDef)
    value = getattr(site.node, "value", site.node)
    if not constructor or not isinstance(value, ast.Name):
        return isinstance(origin.held, eager.Const) and not isinstance(
            value, ast.IfExp | ast.BoolOp
        )
    given = [defaults(constructor).get(value.id)]
    for caller in callers(constructor, site.source, ctx.project).calls:
        given.append((caller.arguments or {}).get(value.id))
    others = (each for each in given if isinstance(each, ast.Constant | ast.Tuple | ast.List))
    return all(number(each) is not None for each in others)
