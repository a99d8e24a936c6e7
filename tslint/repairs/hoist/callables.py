"""Lambdas, partials and bound methods that are stored as attributes."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.intents import (
    AddArgument,
    AddDecorator,
    AddDefinition,
    AddMethod,
    DeleteStatement,
    InsertBefore,
    Intent,
    RemoveParameter,
    Replace,
    keep,
    ref,
)
from tslint.repairs.building import fix
from tslint.repairs.classes.assumptions import is_in_constructor
from tslint.repairs.classes.constructors import assigned_value
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_at, in_snake_case
from tslint.repairs.context import RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.nodes import (
    defaults,
    double_quoted,
    is_plain,
    method_named,
    own_attribute,
    receiver_name,
)
from tslint.syntax.outline import outline
from tslint.syntax.scopes import call_of, fresh_name, local_scope, occurrences
from tslint.syntax.sites import Site

_Unconvertible = problems.UnconvertibleAttribute


@repair(_Unconvertible)
def name_lambda(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    """A named function can be an attribute. A lambda that needs `self` becomes a method."""
    problem = ctx.problem
    held = problem.slot.value
    if not isinstance(held, eager.Function) or not isinstance(held.node, ast.Lambda):
        return None
    site, node, name = held.site, held.node, problem.name
    is_variadic = node.args.vararg or node.args.kwarg
    if is_variadic or not all(isinstance(each, ast.Constant) for each in defaults(node).values()):
        return None
    names = (each for each in ast.walk(node.body) if isinstance(each, ast.Name))
    captured = {each.id for each in names if local_scope(each, site.source) not in (None, node)}
    family = hierarchy_at(problem.slot.site, problem.module_type, ctx.project)
    parameters, body = ast.unparse(node.args), keep(site.at(node.body).span)
    if not captured:
        if family and parameters == ast.unparse(node.body) and _may_be_module(site, name, family):
            return fix("Use `nn.Identity`", Replace(site.span, f"{ref('torch.nn.Identity')}()"))
        function = _function_name(site, name)
        code = f"def {function}({parameters}):\n    return {body}"
        definition = AddDefinition(site.span, code)
        return fix(f"Make it a function `{function}`", definition, Replace(site.span, function))
    statement = family and _sole_assignment(name, family)
    if not family or not statement or statement.value is not node or captured != {"self"}:
        return None
    code = f"def {name}({', '.join(filter(None, ['self', parameters]))}):\n    return {body}"
    removal = DeleteStatement(site.at(statement).span)
    return fix("Make it a method", removal, AddMethod(family.cls.site.span, code))


@repair(_Unconvertible)
def unbind_method(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    problem = ctx.problem
    held = problem.slot.value
    if not isinstance(held, eager.Bound) or held.receiver is not problem.module_type.instance:
        return None
    method, owner = held.function.node, held.function.owner
    if not owner or not isinstance(method, ast.FunctionDef) or method.decorator_list:
        return None
    family = Hierarchy(owner, ctx.project)
    statement = _sole_assignment(problem.name, family)
    if statement and own_attribute(statement.value) == method.name:
        reads = ctx.sighted_sites
        changes = (Replace(at.span, f"{ast.unparse(at.node.value)}.{method.name}") for at in reads)  # type: ignore[attr-defined]
        return fix(f"Call `{method.name}` itself", *changes)
    uses = family.uses(method.name)
    is_alone = len(family.defining(method.name)) == 1 and all(map(family.is_own, uses))
    if not is_alone or receiver_name(method) != "self":
        return None
    if occurrences("self", method) or occurrences("super", method):
        return None
    at = held.function.site.span
    intents = AddDecorator(at, "staticmethod"), RemoveParameter(at, "self")
    return fix(f"Make `{method.name}` a static method", *intents)


@repair(_Unconvertible)
def spread_partial(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    """The function is called itself, with the keywords that were bound to it."""
    problem = ctx.problem
    family = hierarchy_at(problem.slot.site, problem.module_type, ctx.project)
    statement = family and _sole_assignment(problem.name, family, always=False)
    made = statement and statement.value
    if not family or not statement or not isinstance(problem.slot.value, eager.Partial):
        return None
    if not isinstance(made, ast.Call) or not is_plain(made) or len(made.args) != 1:
        return None
    callee = _as_seen_from_methods(made.args[0], family)
    if not callee:
        return None
    intents: list[Intent] = []
    given: dict[str, str] = {}
    for keyword in made.keywords:
        code = double_quoted(keyword.value)
        if any(isinstance(node, ast.Name) for node in ast.walk(keyword.value)):
            attribute = family.fresh(f"{problem.name}_{keyword.arg}")
            at = family.source.span(keyword.value)
            intents.append(
                InsertBefore(family.source.span(statement), f"self.{attribute} = {keep(at)}")
            )
            intents.append(Replace(at, f"self.{attribute}"))
            code = f"self.{attribute}"
        given[keyword.arg or ""] = code
    for site in ctx.sighted_sites:
        call = call_of(site.node, site.source)
        if not call or not is_plain(call):
            return None
        if not own_attribute(site.node) or site.source is not family.source:
            return None
        passed = {each.arg for each in call.keywords}
        at = site.at(call).span
        intents.append(Replace(site.span, callee))
        intents += (
            AddArgument(at, code, name) for name, code in given.items() if name not in passed
        )
    return fix(f"Call `{callee}` itself", *intents)


def _as_seen_from_methods(callee: ast.expr, family: Hierarchy) -> str | None:
    """The code for a function, if it means the same outside the constructor."""
    if name := own_attribute(callee):
        return None if family.writes(name) else ast.unparse(callee)
    names = [node for node in ast.walk(callee) if isinstance(node, ast.Name)]
    is_local = any(local_scope(name, family.source) for name in names)
    is_path = all(isinstance(n, ast.Name | ast.Attribute | ast.Load) for n in ast.walk(callee))
    return ast.unparse(callee) if is_path and not is_local else None


def _sole_assignment(name: str, family: Hierarchy, always: bool = True) -> ast.Assign | None:
    """The one statement that sets an attribute, if it is the constructor's, and `always` runs."""
    writes, constructor = family.writes(name), method_named(family.node, "__init__")
    if len(writes) != 1 or family.defining(name) or constructor is None:
        return None
    statement = writes[0].parent
    if not isinstance(statement, ast.Assign) or len(statement.targets) > 1:
        return None
    return (
        statement if statement in (constructor.body if always else ast.walk(constructor)) else None
    )


def _may_be_module(site: Site, name: str, family: Hierarchy) -> bool:
    """Once an attribute holds a module, torch refuses anything else for it."""
    statement = outline(site.source).statement(site.node)
    if not any(use.parent is statement for use in family.writes(name)):
        return False
    others = [use for use in family.writes(name) if use.parent is not statement]
    return all(_builds(use) for use in others) and not _counts_children(family)


def _builds(write: Site) -> bool:
    value = assigned_value(write)
    callee = ast.unparse(value.func).rpartition(".")[2] if isinstance(value, ast.Call) else ""
    return callee[:1].isupper() and is_in_constructor(write)


def _function_name(site: Site, attribute: str) -> str:

    owner = outline(site.source).enclosing(site.node, ast.ClassDef)
    prefix = f"_{in_snake_case(owner.name)}" if owner else ""
    return fresh_name(f"{prefix}_{attribute.strip('_')}", site.source.tree)


def _counts_children(family: Hierarchy) -> bool:
    """Whether one more submodule would be noticed."""
    listings = ("children", "named_children", "_modules")
    is_listed = any(family.is_own(use) for name in listings for use in family.uses(name))
    return is_listed or lineage.container_kind(family.cls) is not None
