"""State that compiled code cannot bring into being, or cannot assign."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.problems import Problem
from tslint.infer.types import Type
from tslint.intents import InsertBefore, ReplaceStatement, ref
from tslint.repairs.modules import families
from tslint.repairs.modules.families import Family, own_attribute
from tslint.repairs.modules.guards import guards
from tslint.repairs.modules.reach import reached
from tslint.repairs.registry import Case, repair
from tslint.repairs.spot import SCRIPTING, Spot, fix, mends, spot_of
from tslint.repairs.uses import Use
from tslint.repairs.variables import PLACEHOLDERS
from tslint.syntax.effects import is_trivial
from tslint.syntax.outline import outline
from tslint.syntax.scopes import occurrences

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
def set_in_constructor(problem: Problem, case: Case) -> Fix | None:
    """An attribute that `forward` adds gets a first value of its type."""
    spot = spot_of(problem, case)
    name, family = own_attribute(spot.node), families.family_of(spot)
    if not name or not family or family.defining(name) or name.startswith("__"):
        return None
    units = [unit for unit in reached(case) if families.shape_of(unit) in families.shapes_of(spot)]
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
    if any(map(families.is_in_constructor, family.writes(name))):
        return None
    code = f"self.{name} = {value}  # TorchScript cannot add an attribute later"
    intent = family.in_constructor(code)
    return fix(f"Give `{name}` a first value in `__init__`", intent) if intent else None


@mends(problems.UndefinedName)
def set_before_the_loop(spot: Spot) -> Fix | None:
    """A variable that one round of a loop sets for the next must exist before the first."""
    name, loop = spot.problem.name, spot.outline.enclosing(spot.node, ast.For)
    stores = [use for use in occurrences(name, spot.function) if isinstance(use.ctx, ast.Store)]
    if loop is None or not stores or not all(use in ast.walk(loop) for use in stores):
        return None
    kinds = {unit.type_of(use) for unit in spot.units for use in stores} - {types.UNKNOWN}
    value = _placeholder(types.union(kinds or [types.TENSOR]))
    if not value or value == "None" or not any(guards(spot.problem.at)):
        return None
    code = f"{name} = {value}  # TorchScript needs a value before the first round"
    return fix(f"Give `{name}` a placeholder first", InsertBefore(spot.span(loop), code))


@mends(problems.NewAttribute)
def change_in_place(spot: Spot) -> Fix | None:
    target, statement = spot.node, spot.statement
    if not isinstance(target, ast.Attribute) or spot.problem.owner.type != types.TENSOR:
        return None
    tensor = spot.keep(target.value)
    match target.attr, statement:
        case "requires_grad", ast.Assign([_], value):
            code = f"{tensor}.requires_grad_({spot.keep(value)})"
        case "data", ast.AugAssign(_, operator, value) if type(operator) in _IN_PLACE:
            code = f"{tensor}.data.{_IN_PLACE[type(operator)]}({spot.keep(value)})"
        case "data", ast.Assign([only], value) if only is target:
            if not _keeps_form(spot, value, target.value):
                return _swap_storage(spot, target, value) if is_trivial(target) else None
            code = f"{tensor}.data.copy_({spot.keep(value)})"
        case _:
            return None
    return fix("Change the tensor in place", ReplaceStatement(spot.span(statement), code))


def _swap_storage(spot: Spot, target: ast.Attribute, value: ast.expr) -> Fix:
    """`copy_` would keep the old sizes, and autograd notices `set_`, so eager mode has neither."""
    name = value.id if isinstance(value, ast.Name) else spot.fresh("data")
    code = "" if isinstance(value, ast.Name) else f"{name} = {spot.keep(value)}\n"
    code += (
        f"if {SCRIPTING}:\n"
        f"    with {ref('torch.no_grad')}():\n"
        f"        {ast.unparse(target.value)}.set_({name})\n"
        f"else:\n"
        f"    {ast.unparse(target)} = {name}"
    )
    return fix("Use `set_` when scripting", ReplaceStatement(spot.span(spot.statement), code))


def _keeps_form(spot: Spot, value: ast.expr, tensor: ast.expr) -> bool:
    """Whether a value is a clamp, or the like, of the module's own tensor."""
    match value:
        case ast.Call(ast.Attribute(owner, name), given, keywords) if name in _ELEMENTWISE:
            operands = [*([] if spot.dotted(owner) else [owner]), *given]
            first, *rest = (*operands, *(each.value for each in keywords))
            is_same = ast.unparse(first).removesuffix(".data") == ast.unparse(tensor)
            are_numbers = all(spot.type(each) in ("int", "float") for each in rest)
            return is_same and are_numbers and ast.unparse(tensor).startswith("self.")
    return False


def _is_asked_for(name: str, family: Family) -> bool:
    """Whether code that goes on without the attribute would now find it."""
    asking = [
        Use(member.source, node)
        for member in family.members
        for node in ast.walk(member.node)
        if isinstance(node, ast.Constant) and node.value == name
    ]
    for use in family.uses(name):
        is_tried = outline(use.source).enclosing(use.node, ast.Try) and not families.is_write(use)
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
