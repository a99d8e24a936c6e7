"""State that compiled code cannot bring into being, or cannot assign."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.problems import Problem
from tslint.infer.types import Type
from tslint.intents import InsertBefore, ReplaceStatement, ref
from tslint.project.index import is_write
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.classes.assumptions import is_in_constructor
from tslint.repairs.classes.constructors import in_constructor
from tslint.repairs.classes.hierarchy import (
    Hierarchy,
    hierarchy_of,
    module_type_of,
    module_types_of,
)
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.guards import branch_guards
from tslint.repairs.reach import reached
from tslint.repairs.registry import repair
from tslint.repairs.variables import PLACEHOLDERS
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import own_attribute
from tslint.syntax.outline import outline
from tslint.syntax.scopes import occurrences
from tslint.syntax.sites import Site

_PLACEHOLDERS = {
    **PLACEHOLDERS,
    "Device": f'{ref("torch.device")}("cpu")',
    "Optional": "None",
}
_OF_NEW_ATTRIBUTES = (problems.NewAttribute, problems.MissingAttribute)
_IN_PLACE = {ast.Add: "add_", ast.Sub: "sub_", ast.Mult: "mul_", ast.Div: "div_"}
# With numbers as their other arguments, these keep a float tensor's sizes and dtype.
_ELEMENTWISE = ("clamp", "clip", "clamp_min", "clamp_max", "abs", "relu", "sign", "round")


@repair(*_OF_NEW_ATTRIBUTES)
def set_in_constructor(ctx: RepairContext[Problem]) -> Fix | None:
    """An attribute that `forward` adds gets a first value of its type."""
    name, family = own_attribute(ctx.node), hierarchy_of(ctx)
    if not name or not family or family.defining(name) or name.startswith("__"):
        return None
    units = [unit for unit in reached(ctx) if module_type_of(unit) in module_types_of(ctx)]
    found = [each for unit in units for each in unit.problems]
    kinds = {
        each.value.type
        for each in found
        if isinstance(each, problems.NewAttribute) and (each.name, each.reason) == (name, "missing")
    }
    if kinds == {types.UNKNOWN} and all(isinstance(each, _OF_NEW_ATTRIBUTES) for each in found):
        kinds = {types.TENSOR}
    kinds.discard(types.UNKNOWN)
    value = _placeholder(types.union(kinds)) if kinds else None
    if not value or _is_asked_for(name, family):
        return None
    if any(map(is_in_constructor, family.writes(name))):
        return None
    code = f"self.{name} = {value}  # TorchScript cannot add an attribute later"
    intent = in_constructor(family, code)
    return fix(f"Give `{name}` a first value in `__init__`", intent) if intent else None


@repair(problems.UndefinedName)
def set_before_the_loop(ctx: RepairContext[problems.UndefinedName]) -> Fix | None:
    """A variable that one round of a loop sets for the next must exist before the first."""
    name, loop = ctx.problem.name, ctx.outline.enclosing(ctx.node, ast.For)
    stores = [use for use in occurrences(name, ctx.function) if isinstance(use.ctx, ast.Store)]
    if loop is None or not stores or not all(use in ast.walk(loop) for use in stores):
        return None
    kinds = {unit.type_of(use) for unit in ctx.units for use in stores} - {types.UNKNOWN}
    value = _placeholder(types.union(kinds or [types.TENSOR]))
    if not value or value == "None" or not any(branch_guards(ctx.problem.at)):
        return None
    code = f"{name} = {value}  # TorchScript needs a value before the first round"
    return fix(f"Give `{name}` a placeholder first", InsertBefore(ctx.span(loop), code))


@repair(problems.NewAttribute)
def change_in_place(ctx: RepairContext[problems.NewAttribute]) -> Fix | None:
    target, statement = ctx.node, ctx.statement
    if not isinstance(target, ast.Attribute) or ctx.problem.owner.type != types.TENSOR:
        return None
    tensor = ctx.keep(target.value)
    match target.attr, statement:
        case "requires_grad", ast.Assign([_], value):
            code = f"{tensor}.requires_grad_({ctx.keep(value)})"
        case "data", ast.AugAssign(_, operator, value) if type(operator) in _IN_PLACE:
            code = f"{tensor}.data.{_IN_PLACE[type(operator)]}({ctx.keep(value)})"
        case "data", ast.Assign([only], value) if only is target:
            if not _keeps_form(ctx, value, target.value):
                return _swap_storage(ctx, target, value) if is_trivial(target) else None
            code = f"{tensor}.data.copy_({ctx.keep(value)})"
        case _:
            return None
    return fix("Change the tensor in place", ReplaceStatement(ctx.span(statement), code))


def _swap_storage(ctx: Context, target: ast.Attribute, value: ast.expr) -> Fix:
    """`copy_` would keep the old sizes, and autograd notices `set_`, so eager mode has neither."""
    name = value.id if isinstance(value, ast.Name) else ctx.fresh("data")
    code = "" if isinstance(value, ast.Name) else f"{name} = {ctx.keep(value)}\n"
    code += (
        f"if {SCRIPTING}:\n"
        f"    with {ref('torch.no_grad')}():\n"
        f"        {ast.unparse(target.value)}.set_({name})\n"
        f"else:\n"
        f"    {ast.unparse(target)} = {name}"
    )
    return fix("Use `set_` when scripting", ReplaceStatement(ctx.span(ctx.statement), code))


def _keeps_form(ctx: Context, value: ast.expr, tensor: ast.expr) -> bool:
    """Whether a value is a clamp, or the like, of the module's own tensor."""
    match value:
        case ast.Call(ast.Attribute(owner, name), given, keywords) if name in _ELEMENTWISE:
            operands = [*([] if ctx.dotted(owner) else [owner]), *given]
            first, *rest = (*operands, *(each.value for each in keywords))
            is_same = ast.unparse(first).removesuffix(".data") == ast.unparse(tensor)
            are_numbers = all(ctx.type(each) in ("int", "float") for each in rest)
            return is_same and are_numbers and ast.unparse(tensor).startswith("self.")
    return False


def _is_asked_for(name: str, family: Hierarchy) -> bool:
    """Whether code that goes on without the attribute would now find it."""
    asking = [
        Site(member.source, node)
        for member in family.classes
        for node in ast.walk(member.node)
        if isinstance(node, ast.Constant) and node.value == name
    ]
    for use in family.uses(name):
        is_tried = outline(use.source).enclosing(use.node, ast.Try) and not is_write(use)
        asking += [use] if is_tried or isinstance(use.node, ast.Call) else []
    return not all(_demands(outline(use.source).statement(use.node)) for use in asking)


def _demands(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert(test) | ast.If(ast.UnaryOp(ast.Not(), test), [ast.Raise()]):
            return isinstance(test, ast.Call) and ast.unparse(test.func) == "hasattr"
    return False


def _placeholder(kind: Type) -> str | None:
    """An empty list would have no type, so a list gets one item."""
    parts = [_placeholder(each) for each in kind.args]
    if kind.kind == "List" and parts[0] not in (None, "None"):
        return f"[{parts[0]}]"
    if kind.kind == "Tuple" and len(parts) > 1 and not kind.name and all(parts):
        return f"({', '.join(filter(None, parts))})"
    return _PLACEHOLDERS.get(kind.kind)
