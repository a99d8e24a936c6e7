"""Having the compiler skip a branch that a module, as it is built, never takes."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.problems import Problem
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.intents import InsertBefore
from tslint.repairs.annotate.supplies import first_values
from tslint.repairs.building import fix
from tslint.repairs.classes.hierarchy import hierarchy_of, module_type_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.fixed import Constant, as_fix, built_outcome, declared, hoist, is_fixed
from tslint.repairs.reach import ERRORS_IN_CODE, callers_of, reached, with_units
from tslint.repairs.registry import repair
from tslint.syntax.effects import can_hoist, may_change
from tslint.syntax.guards import Guard, guards, is_always_reached, operands, truth_of
from tslint.syntax.nodes import is_same, nodes_in, own_attribute, walk
from tslint.syntax.sites import Site

_ABSENCES = (problems.ConditionalAttribute, problems.ModuleIndex)
_DISAGREEMENTS = (
    problems.TypeChange,
    problems.BranchTypes,
    problems.UnsetVariable,
    problems.ReturnTypes,
)
# The constants after which the compiler decides a test itself. Empty if there is no way.
_Way = list[Constant]


@repair(*_ABSENCES, *_DISAGREEMENTS, turn="first")
def declare_flag(ctx: RepairContext[Problem]) -> Fix | None:
    """To declare a flag that the module already has is less than any other repair of these."""
    return _leave_out(ctx, may_add=False)


@repair(*ERRORS_IN_CODE, problems.ModuleIndex, *_DISAGREEMENTS, turn="last")
def skip_dead_branch(ctx: RepairContext[Problem]) -> Fix | None:
    """What cannot be mended need not be compiled, if no module that is built ever runs it."""
    return _assertion_before(ctx) or _leave_out(ctx, may_add=True)


@repair(*ERRORS_IN_CODE, problems.NoneComparison, problems.UnsupportedAnnotation, turn="last")
def hoist_failing_test(ctx: Context) -> Fix | None:
    """Python can test what the compiler cannot, such as whether a function is None."""
    tests = (each.test for each in ctx.outline.ancestors(ctx.node) if hasattr(each, "test"))
    part = next((each for test in tests for each in operands(test) if ctx.node in walk(each)), None)
    if not isinstance(part, ast.Compare | ast.Call) or not is_fixed(site := ctx.site.at(part)):
        return None
    ctx = with_units(ctx)
    is_known = all(built_outcome(part, unit, ctx) is not None for unit in ctx.units)
    return as_fix([hoist_test(site, ctx)]) if is_known else None


@repair(problems.ConditionalAttribute)
def assert_presence(ctx: RepairContext[problems.ConditionalAttribute]) -> Fix | None:
    return _assertion_before(ctx)


def branch_guards(site: Site) -> Iterator[Guard]:
    """The guards by which the compiler can leave code out, if their tests are constant."""
    return (each for each in guards(site) if isinstance(each.owner, ast.If | ast.IfExp))


def hoist_test(test: Site, ctx: Context) -> Constant | None:
    """Make a constant of a test, wherever its method makes it."""
    method = test.enclosing(ast.FunctionDef) or test.node
    tests = [each.test for each in nodes_in(method, ast.If)]
    tests += (each.test for each in nodes_in(method, ast.IfExp))
    parts = [test.node, *tests, *(part for each in tests for part in operands(each))]
    same = (each for each in parts if isinstance(each, ast.expr) and is_same(each, test.node))
    return hoist(test, ctx, dict.fromkeys(same))


def _assertion_before(ctx: Context) -> Fix | None:
    """The compiler skips what follows a failed assertion, so the first serves for a whole block."""
    around = (each for each in ctx.outline.outwards(ctx.node) if isinstance(each, ast.stmt))
    passed = {s for each in around for s in ctx.outline.block(each) if s.lineno <= each.lineno}
    absences = [
        {p.at: p for p in unit.problems if isinstance(p, problems.ConditionalAttribute)}
        for unit in ctx.units
    ]
    for site, problem in absences[0].items() if absences else ():
        statement = site.statement
        if statement in passed and all(site in e for e in absences) and _is_assertable(problem):
            name = problem.name
            test = f"self.{name} is not None" if problem.is_none else f'hasattr(self, "{name}")'
            code = f"assert {test}  # TorchScript skips this branch where it fails"
            return fix(f"Assert that `{name}` is set", InsertBefore(ctx.span(statement), code))
    return None


def _is_assertable(problem: problems.ConditionalAttribute) -> bool:
    """Whether its statement stands in a branch, and is sure to raise for want of the attribute."""
    site = problem.at
    read = site.node.func if isinstance(site.node, ast.Call) else site.node
    if not isinstance(read, ast.Attribute) or own_attribute(read) != problem.name:
        return False
    if not any(branch_guards(site.at(site.statement))) or not is_always_reached(read, site.source):
        return False
    return can_hoist(read, site.source) or not may_change(read, [site.statement], site.source)


def _leave_out(ctx: RepairContext[Problem], *, may_add: bool) -> Fix | None:
    ways, search = [], _Search(ctx, may_add)
    for problem, unit in ctx.sightings:
        if isinstance(unit, Compiled):
            ways.append(_best(_ways(problem, unit, search)))
            if not ways[-1]:
                return None
    return as_fix(each for way in ways for each in way)


def _best(ways: Iterable[_Way]) -> _Way:
    def cost(way: _Way) -> tuple[bool, bool]:
        return any(each.assumption for each in way), any(each.is_new for each in way)

    return min(filter(None, ways), key=cost, default=[])


def _ways(problem: Problem, unit: Compiled, search: "_Search") -> Iterator[_Way]:
    """Ways to leave out the code that has a problem, or one of two paths that disagree."""
    site, node = problem.at, problem.at.node
    match problem:
        case problems.BranchTypes() if isinstance(node, ast.If | ast.IfExp):
            yield search.deciding(site.at(node.test), unit, None)
        case problems.UnsetVariable(assigned=assigned, use=use) if isinstance(node, ast.If):
            sets = Guard(node.test, True, node) in branch_guards(assigned)
            yield search.deciding(site.at(node.test), unit, sets)
            yield search.skipping(use, unit)
        case problems.ReturnTypes(earlier=earlier):
            yield from (search.skipping(each, unit) for each in (earlier, site))
        case problems.TypeChange():
            yield search.skipping(site, unit)
            branch = site.at(site.statement).parent
            if isinstance(branch, ast.If):
                yield search.deciding(site.at(branch.test), unit, None)
        case problems.ModuleIndex(reason="variable") | problems.UnsetVariable():
            pass
        case _:
            yield search.never_reaching(site, unit, frozenset())


class _Search:
    """For tests that can be made constant: by a declaration, or if `may_add` also by a property."""

    def __init__(self, ctx: Context, may_add: bool) -> None:
        self._ctx = ctx
        self._may_add = may_add
        # The modules of a thousand subclasses may meet one test.
        self._made: dict[tuple[Site, bool], Constant | None] = {}

    def never_reaching(self, site: Site, unit: Compiled, above: frozenset[Compiled]) -> _Way:
        """A guard around the site itself, or else around each call that brings its function in."""
        if (way := self.skipping(site, unit)) or not self._may_add or unit in above:
            return way
        # A property that no compiled code reads can then be left out.
        is_property = "property" in unit.function.marks
        readers = ((e, e.reaches[unit]) for e in reached(self._ctx) if unit in e.reaches)
        for caller, call in readers if is_property else callers_of(unit, self._ctx):
            if not (more := self.never_reaching(call, caller, above | {unit})):
                return []
            way += more
        return way

    def skipping(self, site: Site, unit: Compiled) -> _Way:
        around = branch_guards(site)
        return _best(self.deciding(site.at(test), unit, not needs) for test, needs, _ in around)

    def deciding(self, test: Site, unit: Compiled, wanted: bool | None) -> _Way:
        """Make a test static, if it then comes out as wanted for this module. None wants either."""
        node, ctx = test.node, replace(self._ctx, units=(unit,))
        assert isinstance(node, ast.expr)
        undecided = [each for each in operands(node) if static_outcome(each, unit, {}) is None]
        flags = [each for each in undecided if _is_flag(each, unit)]
        choices = [flags]
        if self._may_add:
            # A bare global is a problem of its own, and constant once that is mended.
            fixed = [e for e in undecided if is_fixed(test.at(e)) and not isinstance(e, ast.Name)]
            is_whole = len(flags) < len(fixed) == len(operands(node)) > 1
            choices += [[node] * is_whole, *([each] for each in fixed), fixed]
        for parts in choices:
            outcomes = {part: built_outcome(part, unit, ctx) for part in parts}
            known = {part: outcome for part, outcome in outcomes.items() if outcome is not None}
            outcome = static_outcome(node, unit, known) if known else None
            if outcome is not None and wanted in (None, outcome):
                keys = [(test.at(part), part in flags) for part in known]
                for key in (each for each in keys if each not in self._made):
                    self._made[key] = self._constant(*key, ctx)
                made = [self._made[key] for key in keys]
                if all(made):
                    return list(filter(None, made))
        return []

    def _constant(self, part: Site, is_flag: bool, ctx: Context) -> Constant | None:
        classes, name = hierarchy_of(ctx), own_attribute(part.node)
        # A tensor is no constant, and may be changed in place between two calls.
        if classes and name and types.TENSOR in dict(first_values(ctx.compiler, classes, name)):
            return None
        # What is called is False only here. As `Final`, it could not be a module elsewhere.
        if not classes or not name or not is_flag or classes.calls(name):
            return hoist_test(part, ctx) if self._may_add else None
        return declared(classes, name, types.BOOL, ctx)


def _is_flag(node: ast.expr, unit: Compiled) -> bool:
    module_type, name = module_type_of(unit), own_attribute(node)
    member = module_type.members.get(name) if module_type and name else None
    is_bool = member is not None and eager.kind_of(member.slot.value) is bool
    return is_bool and unit.type_of(node) in (types.BOOL, types.UNKNOWN)


def static_outcome(test: ast.expr, unit: Compiled, known: dict[ast.expr, bool]) -> bool | None:
    """What the compiler would decide about a test, if some parts of it were constants."""

    def of_operand(operand: ast.expr) -> bool | None:
        value = known.get(operand, getattr(unit.typed(operand), "constant", None))
        return value if isinstance(value, bool) else None

    return known[test] if test in known else truth_of(test, of_operand)
