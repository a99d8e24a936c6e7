"""Named tuples without types, and dataclasses that are not scripted."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.types import Type
from tslint.intents import Replace, ReplaceStatement, keep, ref
from tslint.repairs.annotate.inference import inference
from tslint.repairs.annotate.joining import join
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.annotate.trials import passed
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.reach import reached
from tslint.repairs.registry import repair
from tslint.syntax.sites import Site


@repair(problems.ArgumentType, problems.NumberMismatch)
def type_the_fields(
    ctx: RepairContext[problems.ArgumentType | problems.NumberMismatch],
) -> Fix | None:
    """`collections.namedtuple` becomes a `NamedTuple` class, whose fields need not be tensors."""
    problem = ctx.problem
    origin = problem.formal and problem.formal.origin
    if not origin or origin.kind != "field" or not problem.call:
        return None
    site, record = origin.site, problem.call.overloads[0].result
    match site.parent:
        case ast.Assign([ast.Name(name)], ast.Call(args=[_, _], keywords=[])) as statement:
            given = _given_to_fields(site, ctx)
        case _:
            return None
    codes = [spelled(join(given.get(f, [types.TENSOR])), site, ctx.compiler) for f in record.fields]
    if None in codes or name != record.name:
        return None
    fields = "".join(map("\n    {}: {}".format, record.fields, codes))
    code = f"class {name}({ref('typing.NamedTuple')}):{fields}"
    return fix(f"Give `{name}` typed fields", ReplaceStatement(site.at(statement).span, code))


@repair(problems.UnscriptableClass)
def script_dataclass(ctx: RepairContext[problems.UnscriptableClass]) -> Fix | None:
    """The class stays what it was in eager mode, but is compiled as soon as it is defined."""
    problem = ctx.problem
    node, unit = problem.cls.node, ctx.compiler.classes.get(problem.cls)
    if problem.reason != "dataclass" or not isinstance(node, ast.ClassDef) or not unit:
        return None
    # Any other fault would now end the import of the file.
    others = [each for part, _ in unit.closure() for each in part.errors if each != problem]
    if others or node.bases or not node.decorator_list or not _has_plain_defaults(node):
        return None
    first = problem.at.at(node.decorator_list[0]).span
    code = f"{ref('torch.jit.script')}\n@{keep(first)}"
    assumption = "it may be compiled whenever its file is imported, which needs the source"
    return fix(f"Script `{node.name}`", Replace(first, code), assuming=assumption)


def _given_to_fields(definition: Site, ctx: Context) -> dict[str, list[Type]]:
    given: dict[str, list[Type]] = {}
    for unit in reached(ctx):
        classes = (getattr(each, "cls", None) for each in unit.reaches)
        if not any(getattr(cls, "node", None) is definition.node for cls in classes):
            continue
        for call in inference(ctx).settled(unit).calls.values():
            for argument, formal in passed(call):
                if formal.origin and formal.origin.site == definition:
                    given.setdefault(formal.name, []).append(argument.value.type)
    return given


def _has_plain_defaults(node: ast.ClassDef) -> bool:
    fields = (each for each in node.body if isinstance(each, ast.AnnAssign))
    return not any(isinstance(each.value, ast.Call) for each in fields)
