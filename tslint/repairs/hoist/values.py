"""Values that compiled code cannot reach: a configuration's fields, globals, class attributes."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import differences, problems
from tslint.infer.python import values as eager
from tslint.infer.script import casting
from tslint.infer.script.units import Compiled
from tslint.intents import AddMethod, Replace, ref
from tslint.repairs.building import also_assuming, fix
from tslint.repairs.classes.assumptions import for_constant
from tslint.repairs.classes.constants import declare_constant, is_changed_when_scripted
from tslint.repairs.classes.constructors import values_given
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_at, hierarchy_of, module_type_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.fixed import (
    Constant,
    as_fix,
    built_value,
    constant_for,
    declared,
    hoist,
    is_fixed,
)
from tslint.repairs.registry import repair
from tslint.syntax.nodes import own_attribute, walk
from tslint.syntax.scopes import call_of
from tslint.syntax.sites import Site
from tslint.syntax.uses import indexed_by

_NAMESPACES = ("argparse.Namespace", "types.SimpleNamespace")


@repair(problems.UnconvertibleAttribute)
def hoist_fields(ctx: RepairContext[problems.UnconvertibleAttribute]) -> Fix | None:
    """`self.config.size` and `self.options["size"]`, though the whole object has no type."""
    match ctx.problem.slot.value:
        case eager.Foreign(kind) if kind not in _NAMESPACES:
            return None
    return hoist_values(ctx)


@repair(problems.ClassAttribute, problems.MissingAttribute)
def hoist_from_class(ctx: Context) -> Fix | None:
    """`Block.expansion` and `self.__class__.__name__`."""
    name = own_attribute(ctx.node)
    if name == "__name__" and _is_in_message(ctx):
        # No instance has it, so this only ever raised.
        made = constant_for(ctx.site, f"{ref('builtins.type')}(self).__name__", ["class_name"], ctx)
        return made and as_fix([made], Replace(ctx.site.span, f"self.{made.name}"))
    is_on_class = isinstance(ctx.problem, problems.ClassAttribute) and not name
    return hoist_values(ctx) if is_on_class or name == "__class__" else None


@repair(problems.ArgumentType, problems.NoneComparison, problems.MissingMethod, turn="last")
@repair(problems.PythonOnlyCall, problems.UnsupportedFunction, turn="last")
def leave_to_python(ctx: Context) -> Fix | None:
    """What the compiler cannot work out: `math.log2(self.bins)`, `self.mode == "a"` with None."""
    problem = ctx.problem
    is_of_operands = isinstance(problem, problems.ArgumentType | problems.NoneComparison)
    if is_of_operands and not isinstance(ctx.node, ast.Compare):
        return None
    # A field of a named tuple is fixed, where a property of a tensor is not.
    if isinstance(problem, problems.MissingMethod) and problem.receiver.type.kind != "Tuple":
        return None
    return hoist_values(ctx)


def hoist_values(ctx: Context) -> Fix | None:
    """The smallest expression around the problem that is fixed, and gives a constant."""
    found: dict[Site, Compiled] = {}
    for problem, unit in ctx.sightings:
        if not isinstance(unit, Compiled) or not module_type_of(unit):
            return None
        around = fixed_around(problem.at, unit, ctx)
        site = next((at for at, value in around if _serves(at, value, ctx)), None)
        if site is None:
            return None
        found.setdefault(site, unit)
    # Where instances differ, the largest expression serves them all.
    inner = {node for site in found for node in list(walk(site.node))[1:]}
    made = [
        hoist(s, replace(ctx, units=(unit,))) for s, unit in found.items() if s.node not in inner
    ]
    # `cfg.T` and `cfg.t` ask for one name. The second gets another in the next round.
    constants = list(filter(None, made))
    definitions = {each.name: each.intents[:1] for each in reversed(constants)}
    firsts = (e for e in constants if e.intents[:1] == definitions[e.name] or not _is_defined_by(e))
    return as_fix(firsts) if all(made) else None


def _is_defined_by(constant: Constant) -> bool:
    return isinstance(constant.intents[0], AddMethod)


@repair(problems.ClassAttribute)
def declare_class_constant(ctx: RepairContext[problems.ClassAttribute]) -> Fix | None:
    """A constant is read from the class when the module is scripted, so no copy can go stale."""
    problem, classes = ctx.problem, hierarchy_of(ctx)
    name, held = problem.name, problem.value
    constant = held and casting.constant_of(ctx.compiler, held)
    if not classes or not constant or not own_attribute(ctx.node):
        return None
    if is_changed_when_scripted(name, classes, ctx):
        return None
    home = classes if problem.cls in classes.cls.mro else Hierarchy(problem.cls, ctx.project)
    writes = classes.writes(name)
    is_final = name in home.cls.variables and not writes
    intents = declare_constant(home, name, constant.type if is_final else None)
    # Only an instance that has its own value could be scripted before.
    assuming = for_constant(classes, name) if any(map(classes.is_own, writes)) else None
    return fix(f"Declare `{name}` constant", *intents, assuming=assuming)


@repair(differences.HiddenAttribute)
def declare_hidden_constant(ctx: RepairContext[differences.HiddenAttribute]) -> Fix | None:
    cls, name = ctx.problem.cls, ctx.problem.name
    constant = cls and casting.constant_of(ctx.compiler, ctx.problem.value)
    if not constant or not cls or not isinstance(cls.node, ast.ClassDef):
        return None
    return as_fix([declared(Hierarchy(cls, ctx.project), name, constant.type, ctx)])


@repair(differences.RuntimeAutocast)
def declare_autocast_setting(ctx: RepairContext[differences.RuntimeAutocast]) -> Fix | None:
    origin = ctx.problem.value.origin
    if not origin or not origin.module_type or ctx.problem.is_dtype:
        return None
    classes = hierarchy_at(origin.site, origin.module_type, ctx.project)
    return as_fix([declared(classes, origin.name, ctx.problem.value.type, ctx)])


@repair(problems.UnconvertibleAttribute)
def write_slice_out(ctx: RepairContext[problems.UnconvertibleAttribute]) -> Fix | None:
    """`x[:, self.part]` becomes `x[:, self.part_start : self.part_stop]`."""
    name, classes, sites = ctx.problem.name, hierarchy_of(ctx), ctx.sighted_sites
    if eager.kind_of(ctx.problem.slot.value) is not slice or not classes:
        return None
    if not all(classes.node is s.enclosing(ast.ClassDef) and indexed_by(s) for s in sites):
        return None
    if not all(own_attribute(each.node) for each in sites):
        return None
    stored = values_given(classes, name)
    is_sure = {each.called for each in stored} == {"builtins.slice"}
    bounds = {"start": "", "stop": "", "step": " or 1"}
    if is_sure and all(len(getattr(each.node, "args", ())) < 3 for each in stored):
        del bounds["step"]
    constants = [
        constant_for(ctx.site, f"self.{name}.{bound}{default}", [f"{name}_{bound}"], ctx)
        for bound, default in bounds.items()
    ]
    code = " : ".join(f"self.{each.name}" for each in constants if each)
    made = as_fix(constants, *(Replace(each.span, code) for each in sites))
    return made and also_assuming(made, None if is_sure else f"`{name}` is always a slice")


def fixed_around(site: Site, unit: Compiled, ctx: Context) -> Iterator[tuple[Site, eager.Value]]:
    """Each fixed expression that is or holds a node, with its value; the smallest first."""
    while isinstance(node := site.node, ast.expr) and is_fixed(site):
        parent = site.at(site.parent or node)
        value = None if call_of(node, site.source) else built_value(node, unit, ctx)
        # What is not known may be a further part of a configuration.
        is_unknown = isinstance(value, eager.Unknown) and not value.kind
        is_part = isinstance(parent.node, ast.Attribute | ast.Subscript)
        if value and not (is_unknown and is_part and is_fixed(parent)):
            yield site, value
        site = parent


def _serves(site: Site, value: eager.Value, ctx: Context) -> bool:
    match value:
        case eager.Unknown("NumPy result") | eager.Items(items=[]):
            return False
        case eager.Items() if site.parent and is_fixed(site.at(site.parent)):
            # As a constant it would be a tuple, which compares and joins differently.
            return False
    return casting.constant_of(ctx.compiler, value) is not None


def _is_in_message(ctx: Context) -> bool:
    message = getattr(ctx.statement, "msg", None) or getattr(ctx.statement, "exc", None)
    return message is not None and ctx.node in walk(message)
