"""An attribute used as a condition: a submodule, None, or a container."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.infer.script.module_types import ModuleType
from tslint.intents import Intent, Replace, keep
from tslint.repairs.building import fix
from tslint.repairs.classes.assumptions import is_in_constructor
from tslint.repairs.classes.constructors import assigned_value, outcomes
from tslint.repairs.classes.hierarchy import hierarchy_of, module_types_of
from tslint.repairs.conditions import is_a_test
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.settings import new_flag
from tslint.repairs.registry import repair
from tslint.syntax.nodes import method_named, own_attribute
from tslint.syntax.outline import outline
from tslint.syntax.scopes import dotted_name, parameter_named
from tslint.syntax.sites import Site

_CONTAINERS = ("Sequential", "ModuleList", "ModuleDict", "ParameterList", "ParameterDict")


@repair(problems.NotACondition)
def compare_attribute_with_none(ctx: RepairContext[problems.NotACondition]) -> Fix | None:
    """`if self.norm:` is `is not None`, unless it may hold False or an empty container."""
    name, family = own_attribute(ctx.node), hierarchy_of(ctx)
    if not name or not family or not is_a_test(ctx, ctx.node):
        return None
    held = [_held(module_type, name) for module_type in module_types_of(ctx)]
    values = [(use, assigned_value(use)) for use in family.writes(name)]
    given = [Site(use.source, each) for use, value in values if value for each in outcomes(value)]
    is_complete = bool(values) and all(value for _, value in values)
    if is_complete and all(map(_is_container, given)) and not all(map(_is_none_or_true, given)):
        return _rewrite(ctx, "Test its length", "len({}) > 0", "len({}) == 0")
    is_called = family.calls(name)
    if not is_called and not all(isinstance(each, eager.Instance) for each in held):
        return None
    doubtful = [each for each in given if not _is_none_or_true(each)]
    tests = "Compare it with None", "{} is not None", "{} is None"
    # An empty container that is made None can no longer be filled.
    is_opaque = not any(isinstance(use.parent, ast.Attribute) for use in family.uses(name))
    if is_complete and all(is_opaque and _is_argument(each) for each in doubtful):
        spans = (each.span for each in doubtful)
        return _rewrite(ctx, *tests, *(Replace(at, f"{keep(at)} or None") for at in spans))
    if any(isinstance(each.node, ast.Constant) for each in doubtful) or any(map(_is_empty, held)):
        return None
    return _rewrite(ctx, *tests, assuming=f"`{name}` is never False or an empty container")


@repair(problems.NotACondition)
def keep_truth_in_a_flag(ctx: RepairContext[problems.NotACondition]) -> Fix | None:
    """A setting that is None or a tuple here, and something else elsewhere."""
    name, family = own_attribute(ctx.node), hierarchy_of(ctx)
    if not name or not family or not is_a_test(ctx, ctx.node) or family.calls(name):
        return None
    made = new_flag(ctx.problem.at, module_types_of(ctx)[0], family)
    return fix(f"Test the constant flag `{made[0]}`", *made[1]) if made else None


def _rewrite(
    ctx: Context, message: str, test: str, negated: str, *more: Intent, assuming: str | None = None
) -> Fix:
    node, parent = ctx.node, ctx.parent
    assert isinstance(node, ast.expr)
    whole, code = (parent, negated) if isinstance(parent, ast.UnaryOp) else (node, test)
    change = ctx.replace(whole, code.format(ctx.keep(node)))
    return fix(message, change, *more, assuming=assuming)


def _held(module_type: ModuleType, name: str) -> eager.Value | None:
    return module_type.members[name].slot.value if name in module_type.members else None


def _is_empty(value: eager.Value | None) -> bool:
    is_module = isinstance(value, eager.Instance) and value.class_name in _CONTAINERS
    return is_module and not getattr(value, "attributes", None)


def _is_container(value: Site) -> bool:
    callee = dotted_name(value.node.func, value.source) if isinstance(value.node, ast.Call) else ""
    return (callee or "").rpartition(".")[2] in _CONTAINERS


def _is_none_or_true(value: Site, depth: int = 0) -> bool:
    """Whether a value that gets called, if it is not None, is sure to be true."""
    match value.node:
        case ast.Constant(None) | ast.Lambda() | ast.BoolOp(ast.Or(), [*_, ast.Constant(None)]):
            return True
        case ast.Attribute() if name := dotted_name(value.node, value.source):
            return name.startswith("torch.")
        case ast.Call(args=layers) if _is_container(value):
            return any(isinstance(each, ast.Call) for each in layers) and not any(
                getattr(getattr(each, "func", None), "id", "") == "OrderedDict" for each in layers
            )
        case ast.Call(func=callee):
            results = _results(callee, value)
            return depth < 3 and all(_is_none_or_true(each, depth + 1) for each in results)
    return False


def _results(callee: ast.expr, call: Site) -> list[Site]:
    """What a builder function of the same file returns, seen through its local variables."""
    name = getattr(callee, "id", None) or own_attribute(callee) or ""
    scope = outline(call.source).enclosing(callee, ast.ClassDef) if own_attribute(callee) else None
    builder = method_named(scope or call.source.tree, name)
    nodes = list(ast.walk(builder)) if builder else []
    returned = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
    found = []
    for value in returned:
        assigned = [
            node.value
            for node in nodes
            if isinstance(node, ast.Assign) and isinstance(value, ast.Name)
            if any(getattr(target, "id", None) == value.id for target in node.targets)
        ]
        found += [each for one in assigned or [value] for each in outcomes(one)]
    return [Site(call.source, each) for each in found]


def _is_argument(value: Site) -> bool:
    """A constructor's parameter that is stored as it came, and so can be made None if false."""
    method = value.enclosing(ast.FunctionDef)
    is_parameter = method and parameter_named(getattr(value.node, "id", ""), method)
    is_whole = not isinstance(value.parent, ast.IfExp)
    return bool(is_parameter) and is_whole and is_in_constructor(value)
