"""Helpers that cannot be compiled for what they are given: any type, a function, or a module."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Held, Method, Overloaded, Submodule
from tslint.intents import AddDecorator, AddDefinition, AddMethod, InsertAfter, Intent, ref
from tslint.repairs.building import fix, together
from tslint.repairs.certainty import origins
from tslint.repairs.classes.assumptions import for_new_method, is_set_from_outside
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.inline.closures import copy_of
from tslint.repairs.inline.expansion import Callee, CannotInlineError, Expansion, is_generic
from tslint.repairs.inline.variables import substitution
from tslint.repairs.registry import repair
from tslint.repairs.signatures.calls import callee_of, compiled_calls, sole_callee
from tslint.repairs.unroll.containers import submodules
from tslint.syntax.effects import may_change
from tslint.syntax.guards import Guard
from tslint.syntax.nodes import argument_values, assigned_by, is_none, is_same, last_name
from tslint.syntax.places import Place, place_of
from tslint.syntax.scopes import binders_in, binders_of, fresh_name, is_static, self_class
from tslint.syntax.sites import Site
from tslint.syntax.uses import receiving_call


@repair(
    problems.TakenForTensor,
    problems.NoneDefault,
    problems.UncheckedOptional,
    problems.ArgumentType,
    problems.PythonOnlyCall,
    problems.NotCallable,
    problems.NestedFunction,
    problems.NotAValue,
    problems.ModuleAsValue,
    problems.BranchTypes,
    problems.ReturnTypes,
    problems.UnsupportedAnnotation,
    turn="first",
)
def inline_helper(ctx: Context) -> Iterator[Fix]:
    """`default(mask, lambda: ones)` becomes `mask if mask is not None else ones`."""
    by_assumption: dict[tuple[str, str | None], list[Intent]] = defaultdict(list)
    callers: dict[Site, dict[Compiled, None]] = defaultdict(dict)
    for unit, call in _calls_concerned(ctx):
        callers[unit.site.at(call)][unit] = None
    copies: dict[object, str] = {}
    for site, units in callers.items():
        here = replace(ctx, units=tuple(units)).at(site.node, site.source)
        if not ctx.project.owns(site.source.path) or not (callee := _callee(here)):
            continue
        assert callee.function
        with suppress(CannotInlineError):
            message, intents, doubt = _without_call(here, callee, copies)
            if callee.function.name == "forward" and not callee.function.marks:
                # A submodule's `forward` is compiled even if nothing calls it.
                intents.append(AddDecorator(callee.function.site.span, ref("torch.jit.unused")))
            assuming = together(doubt, _may_be_another(here, callee.function))
            by_assumption[message, assuming] += intents
    for (message, assuming), intents in by_assumption.items():
        yield fix(message, *dict.fromkeys(intents), assuming=assuming)


def _without_call(
    ctx: Context, callee: Callee, copies: dict[object, str]
) -> tuple[str, list[Intent], str | None]:
    """A message, edits and an assumption. Several steps read better in a copy than on one line."""
    assert callee.function
    name, expansion = callee.function.name, Expansion(ctx)
    try:
        intents = expansion.intents(callee)
    except CannotInlineError:
        with suppress(CannotInlineError):
            return f"Give `{name}` a copy of its own", *_specialised(ctx, callee, copies)
        expansion = Expansion(ctx, joins_steps=True)
        intents = expansion.intents(callee)
    return f"Do what `{name}` does in place", intents, together(*expansion.assumptions)


def _calls_concerned(ctx: Context) -> Iterator[tuple[Compiled, ast.Call]]:
    """Those that hand over what has the problem, and those of the helper in which it lies."""
    node = ctx.node
    is_function = isinstance(node, ast.FunctionDef | ast.Lambda)
    found = substitution(ctx, node) if isinstance(node, ast.FunctionDef | ast.Lambda) else None
    for value in found[0] if found else [node]:
        if call := receiving_call(ctx.site.at(value)):
            yield from ((e, call) for e in ctx.units if is_function or _is_no_value(e, node))
    for problem, unit in ctx.sightings:
        function = getattr(problem, "function", getattr(unit, "function", None))
        if function and is_generic(function) and not isinstance(problem, problems.NotAValue):
            yield from compiled_calls(function.node, ctx)
        elif function and _is_about_a_module(ctx, problem):
            calls = compiled_calls(function.node, ctx)
            handing = {call for caller, call in calls if _handed([caller], call)}
            yield from (each for each in calls if each[1] in handing)
        elif isinstance(unit, Compiled) and isinstance(problem, problems.UncheckedOptional):
            for test in unit.nodes(ast.Call):
                helper = callee_of(test, unit) if is_same(test.args, [node]) else None
                if helper and is_generic(helper):
                    yield unit, test


def _handed(units: Sequence[Compiled], call: ast.Call) -> list[ast.expr]:
    """The arguments that are functions or modules, for some instance."""
    return [
        each for each in argument_values(call) if any(_is_no_value(unit, each) for unit in units)
    ]


def _is_about_a_module(ctx: Context, problem: problems.Problem) -> bool:
    if isinstance(problem, problems.UnsupportedAnnotation):
        return problem.reason == "module"
    evidence = getattr(problem, "evidence", None)
    is_module = evidence is None or "module" in (each.kind for each in evidence.members)
    return is_module and isinstance(ctx.node, ast.arg)


def _is_no_value(unit: Compiled, argument: ast.AST) -> bool:
    match value := unit.values.get(argument):
        case Held(eager.External(name)):
            return name.startswith("torch.") and name.rpartition(".")[2].islower()
        case Held(eager.Function()):
            return True
    return isinstance(argument, ast.Lambda) or isinstance(value, Submodule | Method | Overloaded)


def _callee(ctx: Context) -> Callee | None:
    """The one function that a call reaches in all that was compiled."""
    call = ctx.node
    assert isinstance(call, ast.Call)
    function = sole_callee(call, ctx)
    if not function or not isinstance(node := function.node, ast.FunctionDef):
        return None
    value = ctx.units[0].values[call.func]
    is_hooked = isinstance(value, Submodule) and value.module_type.instance.hooks
    if is_hooked or len(node.decorator_list) > is_static(node) + ("unused" in function.marks):
        return None
    receiver = call.func if isinstance(value, Submodule) else getattr(call.func, "value", None)
    is_bound = not isinstance(value, Held) and not is_static(node)
    return Callee(node, function.site.source, function, receiver if is_bound else None)


def _may_be_another(ctx: Context, function: eager.Function) -> str | None:
    """What must be assumed for the call to reach this function and no other."""
    assert isinstance(ctx.node, ast.Call)
    callee, name, source, owner = ctx.node.func, function.name, function.site.source, function.owner
    is_on_self = isinstance(callee, ast.Attribute) and self_class(callee.value, ctx.source)
    if owner and not (is_on_self and last_name(callee) == name):
        return f"`{ctx.site.at(callee).text}` is always `{function.qualified_name}`, without hooks"
    if owner:
        # A subclass that overrides a public method need not be in the project.
        is_alone = name.startswith("_") and len(Hierarchy(owner, ctx.project).defining(name)) == 1
    else:
        is_alone = len(binders_of(name, source.tree)) == 1
    if is_alone and not is_set_from_outside(name, source, ctx.project):
        return None
    return f"nothing overrides or replaces `{name}`"


def _specialised(
    ctx: Context, callee: Callee, copies: dict[object, str]
) -> tuple[list[Intent], str | None]:
    """A copy of a longer helper, which names the functions and modules that it was handed.

    `copies` has the names of those that this fix adds. The second result is its assumption.
    """
    call, helper = ctx.node, callee.node
    assert isinstance(call, ast.Call) and isinstance(helper, ast.FunctionDef)
    given, classes = callee.arguments(call), hierarchy_of(ctx)
    handed = _handed(ctx.units, call)
    named = [last_name(each) or "" for each in handed]
    handed += filter(None, [callee.receiver])
    fixed = {name: each for name, each in given.items() if each in handed or is_none(each)}
    own = ["self"] if classes else []
    for value in handed:
        variable = place.variable if (place := place_of(value)) else ""
        is_local = variable not in own and binders_of(variable, ctx.function)
        is_captured = variable in binders_in(helper) and variable not in fixed
        if not variable or is_local or is_captured or may_change(value, [helper], ctx.source):
            raise CannotInlineError
    absent = {name for name, each in fixed.items() if is_none(each)}
    body = [each for each in helper.body if not _needs_one_of(absent, each)]
    if not named or any(len(binders_of(name, helper)) > 1 for name in fixed):
        raise CannotInlineError
    wanted = "_" + "_".join(each.strip("_") for each in (helper.name, *named))
    codes = {parameter: ast.unparse(value) for parameter, value in fixed.items()}
    if (key := (ctx.function, helper, *codes.items())) not in copies:
        taken = copies.values()
        copies[key] = (
            classes.fresh(*classes.told_apart([wanted], [helper.name]), taken=taken)
            if classes
            else fresh_name(wanted, ctx.source.tree, taken)
        )
    name = copies[key]
    code = copy_of(ctx, callee, name, own, body, codes)
    passed = [ctx.keep(each) for each in call.args if each not in fixed.values()]
    passed += (ctx.keep(each) for each in call.keywords if each.arg not in fixed)
    at = ctx.span(ctx.outline.enclosing(call, ast.FunctionDef) or call)
    return [
        AddMethod(classes.cls.site.span, code) if classes else AddDefinition(at, code),
        ctx.replace(call, f"{'.'.join([*own, name])}({', '.join(passed)})"),
    ], for_new_method(classes, name) if classes else None


def _needs_one_of(absent: set[str], statement: ast.stmt) -> bool:
    """Whether a statement does nothing when these parameters are None."""
    match statement:
        case ast.If(ast.Name(name), _, []):
            return name in absent
        case ast.If(test, _, []):
            return any(Guard(test, True, statement).excludes_none(Place(each)) for each in absent)
    return False


@repair(problems.UncheckedOptional)
def raise_at_the_end(ctx: RepairContext[problems.UncheckedOptional]) -> Fix | None:
    """For the result of a function that returns None only by running off its end."""
    sources = origins(ctx, assigned_by(ctx.parent) or ctx.node)
    calls = (unit.calls.get(each) for unit in ctx.units for each in sources)
    overloads = {overload for each in calls if each for overload in each.overloads}
    callees = (u for unit in ctx.units for u in unit.reaches if isinstance(u, Compiled))
    return _ending(next((each for each in callees if each.overload in overloads), None))


@repair(problems.SequentialInput)
def raise_at_the_end_of_layer(ctx: RepairContext[problems.SequentialInput]) -> Fix | None:
    """Inside a `Sequential` there is no place for an `assert`."""
    units = (unit for layer in submodules(ctx.problem.module_type) for unit in layer.reaches)
    methods = (e for e in units if isinstance(e, Compiled) and e.function.name == "forward")
    found = (_ending(each) for each in methods if each.overload.result == ctx.problem.given)
    return next(filter(None, found), None) if ctx.problem.given.kind == "Optional" else None


def _ending(callee: Compiled | None) -> Fix | None:
    function = callee and callee.site.node
    if not callee or not isinstance(function, ast.FunctionDef) or function.returns:
        return None
    returns = callee.nodes(ast.Return)
    kinds = {callee.type_of(each.value).kind if each.value else "NoneType" for each in returns}
    if not isinstance(last := function.body[-1], ast.If) or kinds & {"NoneType", "Optional"}:
        return None
    subject = last_name(getattr(last.test, "left", last)) or "argument"
    return fix(
        f"End `{function.name}` with `raise`",
        InsertAfter(callee.site.at(last).span, f'raise ValueError("unexpected {subject}")'),
        assuming=f"nothing relies on `{function.name}` returning None",
    )
