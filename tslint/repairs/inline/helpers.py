"""Helpers that cannot be compiled for what they are given: any type, a function, or a module."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.infer.script.members import forward_of
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Held, Method, Overloaded, Submodule
from tslint.intents import AddDecorator, AddDefinition, AddMethod, InsertAfter, Intent, ref
from tslint.project import index
from tslint.repairs.building import fix
from tslint.repairs.certainty import origins
from tslint.repairs.classes.assumptions import is_set_indirectly, together
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.inline.closures import definition_code
from tslint.repairs.inline.expansion import Callee, CannotInlineError, Expansion, is_generic
from tslint.repairs.inline.variables import may_have_changed
from tslint.repairs.reach import reached
from tslint.repairs.registry import repair
from tslint.syntax.nodes import is_none, is_same, last_name, nodes_in
from tslint.syntax.places import place_of
from tslint.syntax.scopes import (
    binders_in,
    binders_of,
    fresh_name,
    is_static,
    readings,
    self_class,
)
from tslint.syntax.sites import Site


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
    turn="first",
)
def inline_helper(ctx: Context) -> Iterator[Fix]:
    """`default(mask, lambda: ones)` becomes `mask if mask is not None else ones`."""
    by_assumption: dict[tuple[str, str | None], list[Intent]] = defaultdict(list)
    for call in dict.fromkeys(_calls_concerned(ctx)):
        here = ctx.everywhere().at(call.node, call.source)
        if not ctx.project.owns(call.source.path) or not (callee := _callee(here)):
            continue
        assert callee.function
        expansion, name = Expansion(here), callee.function.name
        with suppress(CannotInlineError):
            try:
                message, intents = f"Do what `{name}` does in place", expansion.intents(callee)
            except CannotInlineError:
                message, intents = f"Give `{name}` a copy of its own", _specialised(here, callee)
            if name == "forward" and not callee.function.marks:
                # A submodule's `forward` is compiled even if nothing calls it.
                intents.append(AddDecorator(callee.function.site.span, ref("torch.jit.unused")))
            assuming = together(*expansion.assumptions, _may_be_another(here, callee.function))
            by_assumption[message, assuming] += intents
    for (message, assuming), intents in by_assumption.items():
        yield fix(message, *dict.fromkeys(intents), assuming=assuming)


def _calls_concerned(ctx: Context) -> Iterator[Site]:
    """Those that hand over what has the problem, and those of the helper in which it lies."""
    parent = ctx.at(ctx.parent).parent if isinstance(ctx.parent, ast.keyword) else ctx.parent
    if isinstance(ctx.node, ast.FunctionDef):
        users = (ctx.at(each).parent for each in readings(ctx.node.name, ctx.function))
        yield from (ctx.site.at(each) for each in users if isinstance(each, ast.Call))
    elif isinstance(parent, ast.Call) and any(_is_no_value(e, ctx.node) for e in ctx.units):
        yield ctx.site.at(parent)
    for problem, unit in ctx.sightings:
        function = getattr(problem, "function", getattr(unit, "function", None))
        if function and is_generic(function):
            yield from (site for _, site in ctx.shared(_calls_by_callee).get(function.node, ()))
        elif function and isinstance(ctx.node, ast.arg) and _is_no_tensor(problem):
            for caller, site in ctx.shared(_calls_by_callee).get(function.node, ()):
                assert isinstance(site.node, ast.Call)
                given = (*site.node.args, *(each.value for each in site.node.keywords))
                yield from [site] * any(_is_no_value(caller, each) for each in given)
        elif isinstance(unit, Compiled) and isinstance(problem, problems.UncheckedOptional):
            for call in unit.nodes(ast.Call):
                tested = _function_at(unit, call) if is_same(call.args, [ctx.node]) else None
                yield from [unit.site.at(call)] * bool(tested and is_generic(tested))


def _is_no_tensor(problem: problems.Problem) -> bool:
    evidence = getattr(problem, "evidence", None)
    return evidence is None or "module" in (each.kind for each in evidence.members)


def _is_no_value(unit: Compiled, argument: ast.AST) -> bool:
    value = unit.values.get(argument)
    is_function = isinstance(value, Held) and isinstance(
        value.value, eager.Function | eager.External
    )
    is_callable = isinstance(value, Submodule | Method | Overloaded)
    return isinstance(argument, ast.Lambda) or is_function or is_callable


def _calls_by_callee(ctx: Context) -> dict[ast.AST, list[tuple[Compiled, Site]]]:
    found: dict[ast.AST, list[tuple[Compiled, Site]]] = defaultdict(list)
    for unit in reached(ctx):
        for call in unit.nodes(ast.Call):
            if function := _function_at(unit, call):
                found[function.node].append((unit, unit.site.at(call)))
    return found


def _function_at(unit: Compiled, call: ast.Call) -> eager.Function | None:
    match unit.values.get(call.func):
        case Held(eager.Function() as function) | Method(function):
            return function
        case Submodule(module) if not module.instance.hooks:
            return forward_of(module)
    return None


def _callee(ctx: Context) -> Callee | None:
    """The one function that a call reaches in all that was compiled."""
    call = ctx.node
    assert isinstance(call, ast.Call)
    units = [unit for unit in ctx.units if call in unit.values]
    functions = {_function_at(unit, call) for unit in units}
    function = functions.pop() if len(functions) == 1 else None
    if not function or not isinstance(node := function.node, ast.FunctionDef):
        return None
    if (
        len(node.decorator_list) > is_static(node) + ("unused" in function.marks)
        or function.wrappers
    ):
        return None
    value = units[0].values[call.func]
    receiver = call.func if isinstance(value, Submodule) else getattr(call.func, "value", None)
    is_bound = not isinstance(value, Held) and not is_static(node)
    return Callee(node, function.site.source, function, receiver if is_bound else None)


def _may_be_another(ctx: Context, function: eager.Function) -> str | None:
    """What must be assumed for the call to reach this function and no other."""
    call = ctx.node
    assert isinstance(call, ast.Call)
    name, source, owner = function.name, function.site.source, function.owner
    if (owner and not self_class(getattr(call.func, "value", call.func), ctx.source)) or (
        owner and last_name(call.func) != name
    ):
        return (
            f"`{ctx.site.at(call.func).text}` is always `{function.qualified_name}`, without hooks"
        )
    # A subclass that overrides a method need not be in the project.
    is_open = owner and (
        not name.startswith("_") or len(Hierarchy(owner, ctx.project).defining(name)) > 1
    )
    is_replaced = (
        (not owner and len(binders_of(name, source.tree)) != 1)
        or any(name in each.names for each in nodes_in(source.tree, ast.Global))
        or index.outside_changes(name, source, ctx.project)
        or is_set_indirectly(name, source, ctx.project)
    )
    return f"nothing overrides or replaces `{name}`" if is_open or is_replaced else None


def _specialised(ctx: Context, callee: Callee) -> list[Intent]:
    """A copy of a longer helper, which names the functions and modules that it was handed."""
    call, helper = ctx.node, callee.node
    assert isinstance(call, ast.Call) and isinstance(helper, ast.FunctionDef)
    given, unit = callee.arguments(call), next(each for each in ctx.units if call in each.values)
    handed = {name: _named(ctx, e) for name, e in given.items() if _is_no_value(unit, e)}
    places = [place_of(value) for value in handed.values()]
    if not all(places) or not handed.keys() - {
        each.arg for each in helper.args.args[: bool(callee.receiver)]
    }:
        raise CannotInlineError
    fixed = handed | {name: value for name, value in given.items() if is_none(value)}
    here, classes = ctx.at(helper, callee.source), hierarchy_of(replace(ctx, units=(unit,)))
    own = {"self"} if classes else set()
    changes: dict[ast.expr, str] = {}
    for node in nodes_in(helper, ast.Name):
        if node.id in fixed and not isinstance(node.ctx, ast.Load):
            raise CannotInlineError
        if node.id in fixed:
            changes[node] = ast.unparse(fixed[node.id])
        elif node.id not in binders_in(helper):
            changes[node] = callee.meaning(node, ctx.at(ctx.source.tree))
    variables = {place.variable for place in places if place}
    is_captured = variables & (binders_in(helper).keys() - fixed.keys())
    is_local = any(binders_of(each, ctx.function) for each in variables - own)
    if is_captured or is_local or any(may_have_changed(ctx, e, [helper]) for e in handed.values()):
        raise CannotInlineError
    suffix = "_".join(
        str(last_name(e)).strip("_") for e in handed.values() if e is not callee.receiver
    )
    wanted = f"_{helper.name.strip('_')}_{suffix}"
    passed = [ctx.keep(each) for each in call.args if each not in map(given.get, fixed)]
    passed += (ctx.keep(each) for each in call.keywords if each.arg not in fixed)
    name = classes.fresh(wanted) if classes else fresh_name(wanted, ctx.source.tree)
    code = definition_code(here, helper, name, sorted(own), without=fixed, changes=changes)
    at = ctx.span(ctx.outline.enclosing(call, ast.FunctionDef) or call)
    return [
        AddMethod(classes.cls.site.span, code, after=at) if classes else AddDefinition(at, code),
        ctx.replace(call, f"{'self.' * bool(classes)}{name}({', '.join(passed)})"),
    ]


def _named(ctx: Context, value: ast.expr) -> ast.expr:
    """The `self.layers` behind a variable that is only another name for it."""
    match origins(ctx, value):
        case [ast.Attribute() as held] if not may_have_changed(ctx, held, [ctx.function]):
            return held
    return value


@repair(problems.UncheckedOptional)
def raise_at_the_end(ctx: RepairContext[problems.UncheckedOptional]) -> Fix | None:
    """For the result of a function that returns None only by running off its end."""
    value = ctx.parent.value if isinstance(ctx.parent, ast.Assign) else ctx.node
    sources = origins(ctx, value) if isinstance(value, ast.expr) else []
    calls = (unit.calls.get(each) for unit in ctx.units for each in sources)
    overloads = {overload for each in calls if each for overload in each.overloads}
    callees = (u for unit in ctx.units for u in unit.reaches if isinstance(u, Compiled))
    callee = next((each for each in callees if each.overload in overloads), None)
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
