"""What else is compiled along with a problem, and what brings a function into the compilation."""

import ast
from dataclasses import replace

from tslint.infer import problems
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled, Unit
from tslint.infer.script.values import Held, Method, Submodule
from tslint.repairs.context import Context
from tslint.syntax.nodes import decorator_names
from tslint.syntax.sites import Site

# The errors that stand in a function's body, and are not raised for a branch that is skipped.
ERRORS_IN_CODE = (
    problems.ArgumentCount,
    problems.ArgumentType,
    problems.AttributeTypeChange,
    problems.ClassAttribute,
    problems.ComputedName,
    problems.ConditionalAttribute,
    problems.GlobalValue,
    problems.LegacyConstructor,
    problems.MissingAttribute,
    problems.MissingMethod,
    problems.ModuleAsValue,
    problems.ModuleInForward,
    problems.ModuleLoop,
    problems.ModuleMethod,
    problems.NewAttribute,
    problems.NotACondition,
    problems.NotATuple,
    problems.NotAValue,
    problems.NotCallable,
    problems.NotIterable,
    problems.NumberMismatch,
    problems.PythonCallAtSave,
    problems.PythonOnlyCall,
    problems.StarredList,
    problems.SuperCall,
    problems.UncheckedOptional,
    problems.UnconvertibleAttribute,
    problems.UndefinedName,
    problems.UnknownKeyword,
    problems.UnsupportedFunction,
    problems.UnsupportedIndex,
)


def reached(ctx: Context) -> list[Compiled]:
    """Every function that is compiled for the roots that have the problem."""
    return [unit for unit in ctx.shared(_closure) if isinstance(unit, Compiled)]


def with_units(ctx: Context) -> Context:
    """For a problem that shows only in the whole model, though it stands in one function."""
    units = ctx.units or tuple(each for each in reached(ctx) if each.site.node is ctx.function)
    return replace(ctx, units=units)


def callers_of(unit: Compiled, ctx: Context) -> list[tuple[Compiled, Site]]:
    """Each place that names a function. Empty if it is compiled in any case, as `forward` is."""
    found: list[tuple[Compiled, Site]] = []
    for caller in ctx.shared(_closure):
        if unit not in caller.reaches:
            continue
        if not isinstance(caller, Compiled):
            return []
        found += (
            (caller, caller.site.at(node))
            for node, value in caller.values.items()
            if isinstance(node, ast.expr)
            and isinstance(value, Held | Method)
            and value[0] is unit.function
        )
    return found


def is_chained(unit: Compiled, ctx: Context) -> bool:
    """Whether it is the `forward` of a layer of a Sequential, which passes it one value."""
    holders = (each for each in ctx.shared(_closure) if isinstance(each, ModuleType))
    layers = (
        e for each in holders if each.container == "Sequential" for e in each.items().values()
    )
    return unit.function.name == "forward" and any(
        isinstance(each, Submodule) and each.module_type.type == unit.receiver for each in layers
    )


def idle_properties(unit: Compiled, ctx: Context) -> list[Compiled]:
    """The properties that alone bring a function in, if no compiled code reads any of them."""
    needed = ctx.shared(_needed)
    if unit in needed:
        return []
    # A getter and its setter go together.
    used = {each.function.qualified_name for each in reached(ctx) if each in needed}
    idle = (e for e in reached(ctx) if _is_property(e) and e.function.qualified_name not in used)
    return [each for each in idle if any(found is unit for found, _ in each.closure())]


def _needed(ctx: Context) -> set[Unit]:
    """What is compiled without the properties that only their classes bring in."""
    needed: list[Unit] = [build.unit for build in ctx.builds]
    seen = set(needed)
    for each in needed:
        wanted = (u for u in each.reaches if isinstance(each, Compiled) or not _is_property(u))
        needed += (new := [u for u in wanted if u not in seen])
        seen.update(new)
    return seen


def _is_property(unit: Unit) -> bool:
    return isinstance(unit, Compiled) and (
        "property" in unit.function.marks or "setter" in decorator_names(unit.site.node)
    )


def _closure(ctx: Context) -> list[Unit]:
    return list(dict.fromkeys(unit for build in ctx.builds for unit, _ in build.unit.closure()))
