"""Making a condition constant, so that the compiler skips the branch that a module never takes."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.problems import Problem
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.intents import InsertBefore, Intent
from tslint.repairs.building import fix
from tslint.repairs.classes.constants import declare_constant
from tslint.repairs.classes.hierarchy import Hierarchy, holder_of, module_type_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.guards import branch_guards, built_outcome, is_setting, static_outcome
from tslint.repairs.hoist.settings import new_flag
from tslint.repairs.reach import ERRORS_IN_CODE, callers_of, is_compiled
from tslint.repairs.registry import repair
from tslint.syntax.guards import Guard, may_be_skipped, operands
from tslint.syntax.nodes import own_attribute
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site


class _Frozen(NamedTuple):
    """Edits after which the compiler decides a test itself."""

    flags: tuple[str, ...]
    intents: tuple[Intent, ...]
    adds_flag: bool


@repair(problems.ConditionalAttribute, problems.ModuleIndex, turn="first")
def freeze_guarding_flag(ctx: RepairContext[Problem]) -> Fix | None:
    problem = ctx.problem
    if isinstance(problem, problems.ModuleIndex) and problem.reason != "missing":
        return None
    skips = (_skipping(problem.at, unit, ctx) for unit in ctx.units)
    return _as_fix(filter(None, skips))


@repair(problems.ConditionalAttribute)
def assert_presence(ctx: RepairContext[problems.ConditionalAttribute]) -> Fix | None:
    """Where no flag can be made constant: the compiler skips what follows a failed assertion."""
    problem = ctx.problem
    site, tree = problem.at, outline(problem.at.source)
    read = site.node.func if isinstance(site.node, ast.Call) else site.node
    holder = holder_of(problem.assigned, problem.module_type.cls)
    statement = tree.statement(read)
    if (
        own_attribute(read) != problem.name
        or not holder
        or not any(branch_guards(site.at(statement)))
    ):
        return None
    writes = Hierarchy(holder, ctx.project).writes(problem.name)
    if is_compiled([*writes, problem.assigned], ctx):
        return None
    if may_be_skipped(read, site.source):
        return None
    name = problem.name
    test = f"self.{name} is not None" if problem.is_none else f'hasattr(self, "{name}")'
    code = f"assert {test}  # TorchScript skips this branch where it fails"
    return fix(f"Assert that `{name}` is set", InsertBefore(site.at(statement).span, code))


_DISAGREEMENTS = (
    problems.TypeChange,
    problems.BranchTypes,
    problems.UnsetVariable,
    problems.ReturnTypes,
)


@repair(*_DISAGREEMENTS, turn="first")
def freeze_disagreeing_flag(ctx: RepairContext[Problem]) -> Fix | None:
    """Declaring a flag constant is less than any other repair of these; a new flag is more."""
    problem = ctx.problem
    found = _settling(problem, ctx)
    return None if any(each.adds_flag for each in found) else _as_fix(found)


@repair(*_DISAGREEMENTS, turn="last")
def freeze_disagreeing_setting(ctx: RepairContext[Problem]) -> Fix | None:
    problem = ctx.problem
    return _as_fix(_settling(problem, ctx))


@repair(*ERRORS_IN_CODE, turn="last")
def skip_dead_branch(ctx: RepairContext[Problem]) -> Fix | None:
    """What cannot be mended need not be compiled, if no module that is built ever runs it."""
    problem = ctx.problem
    found = [_never_reached(problem.at, unit, ctx, frozenset()) for unit in ctx.units]
    return _as_fix(each for part in found for each in part) if all(found) else None


def _as_fix(frozen: Iterable[_Frozen]) -> Fix | None:
    parts = list(frozen)
    flags = dict.fromkeys(f"`{flag}`" for each in parts for flag in each.flags)
    intents = dict.fromkeys(intent for each in parts for intent in each.intents)
    verb = "Test the constant flag {}" if any(p.adds_flag for p in parts) else "Declare {} constant"
    return fix(verb.format(" and ".join(flags)), *intents) if intents else None


def _never_reached(
    site: Site, unit: Compiled, ctx: Context, above: frozenset[Compiled]
) -> list[_Frozen]:
    """A guard around the site itself, or else around each call that brings its function in."""
    if frozen := _skipping(site, unit, ctx):
        return [frozen]
    calls = [] if unit in above else callers_of(unit, ctx)
    found = [_never_reached(call, caller, ctx, above | {unit}) for caller, call in calls]
    return [each for part in found for each in part] if all(found) else []


def _skipping(site: Site, unit: Compiled, ctx: Context) -> _Frozen | None:
    options = (
        _freeze(site.at(test), unit, ctx, not needs) for test, needs, _ in branch_guards(site)
    )
    return min(filter(None, options), key=lambda each: each.adds_flag, default=None)


def _settling(problem: Problem, ctx: Context) -> list[_Frozen]:
    found = [
        min(_ways_to_settle(each, unit, ctx), key=lambda way: way.adds_flag, default=None)
        for each, unit in ctx.sightings
        if isinstance(unit, Compiled)
    ]
    return list(filter(None, found)) if all(found) else []


def _ways_to_settle(problem: Problem, unit: Compiled, ctx: Context) -> Iterator[_Frozen]:
    """Ways to leave the compiler with only one of two disagreeing paths."""
    site, node = problem.at, problem.at.node
    options: list[_Frozen | None] = []
    match problem:
        case problems.BranchTypes() if isinstance(node, ast.If | ast.IfExp):
            options = [_freeze(site.at(node.test), unit, ctx, None)]
        case problems.UnsetVariable(assigned=assigned, use=use) if isinstance(node, ast.If):
            sets = Guard(node.test, True, node) in branch_guards(assigned)
            options = [_freeze(site.at(node.test), unit, ctx, sets), _skipping(use, unit, ctx)]
        case problems.ReturnTypes(earlier=earlier):
            options = [_skipping(each, unit, ctx) for each in (earlier, site)]
        case problems.TypeChange():
            options = [_skipping(site, unit, ctx)]
            branch = outline(site.source).parent(outline(site.source).statement(node))
            if isinstance(branch, ast.If):
                options.append(_freeze(site.at(branch.test), unit, ctx, None))
    return filter(None, options)


def _freeze(test: Site, unit: Compiled, ctx: Context, wanted: bool | None) -> _Frozen | None:
    """Make a test static, if it then comes out as wanted for this module. None wants either."""
    module_type, cls, node = module_type_of(unit), unit.function.original.owner, test.node
    assert isinstance(node, ast.expr)
    if not module_type or not cls or not isinstance(cls.node, ast.ClassDef):
        return None
    open_parts = [each for each in operands(node) if static_outcome(each, unit, {}) is None]
    settings = [each for each in open_parts if is_setting(each)]
    flags = [each for each in settings if _is_flag(each, unit)]
    is_whole = len(flags) < len(settings) == len(operands(node)) > 1
    for parts in (flags, [node] if is_whole else [], *([each] for each in settings), settings):
        outcomes = {part: built_outcome(part, unit, ctx.builds) for part in parts}
        known = {part: outcome for part, outcome in outcomes.items() if outcome is not None}
        outcome = static_outcome(node, unit, known) if known else None
        if outcome is None or wanted not in (None, outcome):
            continue
        family = Hierarchy(cls, ctx.project)
        found = [_constant(test.at(part), unit, family, ctx) for part in known]
        if len(frozen := list(filter(None, found))) == len(found):
            return _Frozen(
                tuple(flag for each in frozen for flag in each.flags),
                tuple(intent for each in frozen for intent in each.intents),
                any(each.adds_flag for each in frozen),
            )
    return None


def _is_flag(node: ast.expr, unit: Compiled) -> bool:
    module_type, name = module_type_of(unit), own_attribute(node)
    member = module_type.members.get(name) if module_type and name else None
    is_bool = member is not None and eager.kind_of(member.slot.value) is bool
    return is_bool and unit.type_of(node) in (types.BOOL, types.UNKNOWN)


def _constant(part: Site, unit: Compiled, family: Hierarchy, ctx: Context) -> _Frozen | None:
    module_type, node = module_type_of(unit), part.node
    assert module_type and isinstance(node, ast.expr)
    if not (name := own_attribute(node)) or not _is_flag(node, unit):
        made = new_flag(part, module_type, family)
        return made and _Frozen((made[0],), tuple(made[1]), adds_flag=True)
    # What is called is False only here. As `Final`, it could not be a module elsewhere.
    if is_compiled(family.writes(name), ctx) or family.calls(name):
        return None
    return _Frozen((name,), tuple(declare_constant(family, name, "bool")), adds_flag=False)
