"""`*args`, `**kwargs` and keyword-only defaults become parameters that have names."""

import ast
from collections.abc import Container, Iterator, Mapping
from itertools import takewhile
from types import MappingProxyType
from typing import Any, NamedTuple, cast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import lineage
from tslint.intents import (
    AddParameter,
    DeleteStatement,
    InsertBefore,
    Intent,
    RemoveArgument,
    RemoveParameter,
    Replace,
    ReplaceStatement,
)
from tslint.project import index
from tslint.repairs.annotate import recorded
from tslint.repairs.annotate.inference import inference
from tslint.repairs.building import fix
from tslint.repairs.classes.hierarchy import hierarchy_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.reach import is_chained
from tslint.repairs.registry import repair
from tslint.repairs.sequences import concatenation, ignores_kind
from tslint.repairs.signatures.calls import compiled_calls, sole_callee
from tslint.repairs.signatures.forwarding import accepting, default_of
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import (
    defaults,
    has_star,
    is_literal,
    is_plain,
    nodes_in,
    positional_names,
    walk,
    without_docstring,
)
from tslint.syntax.scopes import binders_in, fresh_name, is_static, occurrences
from tslint.syntax.sites import Site
from tslint.syntax.uses import receiving_call


class _Named(NamedTuple):
    """What takes the place of `*args` or `**kwargs`."""

    # Each parameter, with the code of its default if it has one.
    parameters: dict[str, str | None]
    intents: list[Intent]
    # The arguments that stand for each `*` or `**` that passed it on.
    passed: Mapping[ast.AST | None, list[str]] = MappingProxyType({})


class _Extras(NamedTuple):
    """What one call passes beyond the named parameters."""

    call: Site
    positional: list[ast.expr]
    keywords: list[ast.keyword]


@repair(problems.VariadicParameters)
def allow_by_position(ctx: RepairContext[problems.VariadicParameters]) -> Fix | None:
    """Without its `*`, a signature accepts every call that it did before."""
    function = ctx.function
    if ctx.problem.kind != "keyword-only" or not isinstance(function, ast.FunctionDef):
        return None
    if function.args.vararg or not _is_in_order(function, {}):
        return None
    return fix("Remove the `*`", RemoveParameter(ctx.span(function), "*"))


@repair(problems.VariadicParameters)
def name_variadics(ctx: RepairContext[problems.VariadicParameters]) -> Fix | None:
    """The parameters are those that callers pass, that it looks up, or that its callee takes."""
    function = ctx.function
    if not isinstance(function, ast.FunctionDef) or not ctx.units:
        return None
    vararg, kwarg = function.args.vararg, function.args.kwarg
    if not (vararg or kwarg) or (function.decorator_list and not is_static(function)):
        return None
    found = index.callers(function, ctx.source, ctx.project)
    extras = _extras(function, found, ctx)
    if extras is None:
        return None
    first = _positional(vararg.arg, function, extras, ctx) if vararg else _Named({}, [])
    if first is None:
        return None
    rest = _keywords(kwarg.arg, function, extras, first, ctx) if kwarg else _Named({}, [])
    if rest is None or not _is_in_order(function, added := first.parameters | rest.parameters):
        return None
    at, variadics = ctx.span(function), [each for each in (vararg, kwarg) if each]
    intents = [*first.intents, *rest.intents, *(RemoveParameter(at, e.arg) for e in variadics)]
    intents += _passing({**first.passed, **rest.passed}, ctx)
    intents += (AddParameter(at, f"{n}={value}" if value else n) for n, value in added.items())
    names = " and ".join(f"`{'*' if each is vararg else '**'}{each.arg}`" for each in variadics)
    message = f"Replace {names} with `{', '.join(added)}`" if added else f"Remove {names}"
    is_closed = not added and _is_private(function, ctx) and _are_all(function, found, ctx)
    assumption = f"no other caller passes anything{' else' if added else ''} for {names}"
    if rest.passed and (optional := [each for each, value in rest.parameters.items() if value]):
        # They are now handed on even where the caller has left them out.
        taken = ", ".join(f"{each}={added[each]}" for each in optional)
        assumption += f", and what it hands them on to always takes `{taken}`"
    return fix(message, *intents, assuming=None if is_closed else assumption)


@repair(problems.VariadicParameters, turn="first")
def gather_into_list(ctx: RepairContext[problems.VariadicParameters]) -> Fix | None:
    """`def join(*parts)` takes a list, and its callers pass one."""
    function = ctx.function
    if not isinstance(function, ast.FunctionDef) or function.name == "forward":
        return None
    spec, vararg = function.args, function.args.vararg
    if not vararg or vararg.annotation or spec.kwarg or spec.kwonlyargs or spec.defaults:
        return None
    uses = occurrences(vararg.arg, function)
    if function.decorator_list or not uses or not all(_takes_a_list(ctx.at(e)) for e in uses):
        return None
    # An override would still gather its arguments.
    if (classes := hierarchy_of(ctx)) and len(classes.defining(function.name)) > 1:
        return None
    found = index.callers(function, ctx.source, ctx.project)
    if not found.calls or not _are_all(function, found, ctx):
        return None
    at = ctx.span(function)
    intents: list[Intent] = [RemoveParameter(at, vararg.arg), AddParameter(at, vararg.arg)]
    for source, call, _, extra, certain in found.calls:
        where, items = ctx.everywhere().at(call, source), call.args[len(call.args) - len(extra) :]
        fixed = call.args[: len(call.args) - len(items)]
        if not certain or call.keywords or has_star(fixed):
            return None
        if len({where.type_of(each) for each in items} - {types.UNKNOWN}) > 1:
            return None
        arguments = filter(None, (where.keep_all(fixed), concatenation(where, items) or "[]"))
        intents.append(where.replace(call, f"{where.keep(call.func)}({', '.join(arguments)})"))
    assumption = f"`{function.name}` has no caller outside the project"
    assuming = None if _is_private(function, ctx) else assumption
    return fix(f"Take `{vararg.arg}` as a list", *intents, assuming=assuming)


def _extras(function: ast.FunctionDef, found: index.Callers, ctx: Context) -> list[_Extras] | None:
    """None while a caller itself passes on `*` or `**`, which must get names first."""
    # A call that shares only the name of a `forward` is most likely another module's.
    own = [each for each in found.calls if each.certain or function.name != "forward"]
    if any(each.arguments is None or (each.extra and not each.certain) for each in own):
        return None
    calls = {Site(each.source, each.call) for each in found.calls if each.certain}
    calls.update(unit.site.at(call) for unit, call in compiled_calls(function, ctx))
    spec, extras = function.args, list[_Extras]()
    named = {each.arg for each in (*spec.args, *spec.kwonlyargs)}
    if inference(ctx).is_entry(ctx.units[0]):
        # Python may call the scripted function with nothing more.
        extras.append(_Extras(ctx.site, [], []))
    # A wrapper around its own kind hands on only what it was given.
    calls -= {e for e in calls if e.node in walk(function) and not is_plain(cast(ast.Call, e.node))}
    for site in sorted(calls, key=lambda each: each.span):
        if not isinstance(call := site.node, ast.Call) or not is_plain(call):
            return None
        keywords = [each for each in call.keywords if each.arg not in named]
        extras.append(
            _Extras(site, call.args[len(_filled_by_call(function, ctx.site)) :], keywords)
        )
    return extras


def _positional(
    name: str, function: ast.FunctionDef, extras: list[_Extras], ctx: Context
) -> _Named | None:
    uses = occurrences(name, function)
    is_only_input = not _filled_by_call(function, ctx.site)
    counts = {len(each.positional) for each in extras}
    counts.update(len(e.args) for e in recorded.of_parameter(ctx.compiler, ctx.units[0], name))
    counts -= {0} if is_only_input else set()
    counts |= {1} if is_only_input and is_chained(ctx.units[0], ctx) else set()
    dropped = _dropped([(e.call, a) for e in extras for a in e.positional], function, ctx)
    if not uses and not is_only_input and dropped is not None and (dropped or not any(counts)):
        return _Named({}, dropped)
    spreads = [call for use in uses if (call := _spread_in(ctx.at(use)))]
    taken = _taken_by(spreads[0], ctx) if len(spreads) == len(uses) == 1 else None
    is_free = taken and all(fresh_name(each, function) == each for each in taken)
    if taken and is_free and (is_only_input or any(counts)):
        return _Named(taken, [], {ctx.at(uses[0]).parent: [*taken]})
    if is_only_input and not any(counts):
        # Nothing tells what it is given, and nothing reads that. Most modules get one value.
        is_alone = not uses and not index.callers(function, ctx.source, ctx.project).escapes
        return _Named({fresh_name("x", function): "None"}, []) if is_alone else None
    least, most = min(counts, default=0), max(counts, default=0)
    stem = "x" if name == "args" and is_only_input else name.removesuffix("s")
    wanted = [stem] if most == 1 else [f"{stem}{n}" for n in range(most)]
    names = [fresh_name(each, function) for each in wanted]
    parameters = {each: "None" if n >= least else None for n, each in enumerate(names)}
    if least == most and len(spreads) == len(uses):
        return _Named(parameters, [], {ctx.at(use).parent: names for use in uses})
    value = f"({', '.join(names)}{',' * (most == 1)})"
    if least < most:
        if not least or not all(_takes_a_list(ctx.at(use)) for use in uses):
            return None
        shorter = (f"[{', '.join(names[:n])}] if {names[n]} is None" for n in range(least, most))
        value = " else ".join((*shorter, f"[{', '.join(names)}]"))
    start = ctx.span(without_docstring(function)[0])
    return _Named(parameters, [InsertBefore(start, f"{name} = {value}")] * bool(uses))


def _keywords(
    name: str, function: ast.FunctionDef, extras: list[_Extras], first: _Named, ctx: Context
) -> _Named | None:
    uses = [ctx.at(each) for each in occurrences(name, function)]
    given = {
        tuple(k.arg or "" for k in each.keywords if k.arg not in first.parameters)
        for each in extras
    }
    passed = dict.fromkeys(key for keys in sorted(given) for key in keys)
    seen = recorded.of_parameter(ctx.compiler, ctx.units[0], name)
    if not uses and not any(e.keywords for e in extras) and any(e.args[0].known for e in seen):
        # An example passes some by a call that the compiler has yet to get to.
        return None
    spreads = [each for each in uses if _spread_in(each)]
    looked_up = [lookup for each in uses for lookup in _lookups(each)]
    updates = [change for each in uses for change in _updates(each, passed)]
    parameters: dict[str, str | None] = {key: default for key, default, _ in looked_up}
    if len(spreads) + len(looked_up) + len(updates) < len(uses):
        return None
    # What `get` and `pop` fall back on is not what would be passed on.
    if spreads and any(default or key not in passed for key, default, _ in looked_up):
        return None
    intents = [*updates, *(_reading(key, ctx.at(node)) for key, _, node in looked_up)]
    if any(parameters[key] != default for key, default, _ in looked_up):
        return None
    if spreads and passed:
        # A keyword that only some calls pass must get the default that it had.
        call = _spread_in(spreads[0])
        known = (len(spreads) == 1 and call and _taken_by(call, ctx)) or {}
        for key in passed:
            is_given = all(key in keys for keys in given)
            default = call and not spreads[1:] and default_of(key, call, ctx)
            shared = default or (None if is_given else "")
            parameters[key] = known.get(key, shared)
        if (more := accepting(parameters, call, ctx) if call else []) is None:
            return None
        intents += more
    elif passed.keys() - parameters.keys():
        ignored = [(each.call, keyword) for each in extras for keyword in each.keywords]
        dropped = None if parameters else _dropped(ignored, function, ctx)
        parameters |= dict.fromkeys(() if dropped else passed.keys() - parameters.keys(), "None")
        intents += dropped or ()
    onward = {each.parent: [f"{key}={key}" for key in parameters] for each in spreads}
    # A variable of that name may be set from the lookup, but must not be read before.
    clashes = (key for key in parameters if not _is_free(key, looked_up, function, ctx))
    is_default_unknown = "" in parameters.values()
    return None if is_default_unknown or any(clashes) else _Named(parameters, intents, onward)


def _lookups(ctx: Context) -> Iterator[tuple[str, str | None, ast.expr]]:
    """For `kwargs["key"]` and `kwargs.get("key", default)`: the key, the default, the whole."""
    parent = ctx.parent
    match parent, parent and ctx.call_of(parent):
        case ast.Subscript(_, ast.Constant(str(key)), ast.Load()) as item, _:
            yield key, None, item
        case ast.Attribute(attr="get"), ast.Call(_, [ast.Constant(str(key))], []) as call:
            yield key, "None", call
        case ast.Attribute(attr="get" | "pop"), ast.Call(
            _, [ast.Constant(str(key)), value]
        ) as call:
            if is_literal(value):
                yield key, ctx.source.segment(value), call


def _updates(ctx: Context, known: Container[str]) -> Iterator[Intent]:
    """`kwargs["key"] = value` and `kwargs.update(key=value)` assign the parameter."""
    match ctx.statement:
        case ast.Assign([ast.Subscript(holder, ast.Constant(str(key)))], value) | ast.Expr(
            ast.Call(ast.Attribute(holder, "update"), [], [ast.keyword(str(key), value)])
        ) if holder is ctx.node and key in known:
            yield ReplaceStatement(ctx.span(ctx.statement), f"{key} = {ctx.keep(value)}")


def _reading(key: str, lookup: Context) -> Intent:
    match lookup.parent:
        case ast.Assign([ast.Name(name)]) as statement if name == key:
            return DeleteStatement(lookup.span(statement))
    return Replace(lookup.site.span, key)


def _is_free(
    key: str,
    lookups: list[tuple[str, str | None, ast.expr]],
    function: ast.FunctionDef,
    ctx: Context,
) -> bool:
    own = [ctx.outline.statement(node) for each, _, node in lookups if each == key]
    if len(own) == 1 and key in binders_in(function) and (found := occurrences(key, function)):
        block = ctx.outline.block(own[0])
        is_inside = all(ctx.stretch(block).contains(ctx.span(each)) for each in found)
        return ctx.outline.statement(found[0]) is own[0] and is_inside
    return fresh_name(key, function) == key


def _spread_in(ctx: Context) -> ast.Call | None:
    """The call in which a name is the whole of a `*` or `**` argument."""
    match ctx.parent:
        case ast.Starred() | ast.keyword(None) as spread:
            return receiving_call(ctx.site.at(spread))
    return None


def _passing(passed: Mapping[ast.AST | None, list[str]], ctx: Context) -> Iterator[Intent]:
    """One call may hold both `*` and `**`, and is edited once."""
    for call in nodes_in(ctx.function, ast.Call):
        every: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        if any(passed.get(each) for each in every):
            arguments = (code for each in every for code in passed.get(each, [ctx.keep(each)]))
            yield ctx.replace(call, f"{ctx.keep(call.func)}({', '.join(arguments)})")
        else:
            yield from (RemoveArgument(ctx.span(call), ctx.span(e)) for e in every if e in passed)


def _taken_by(call: ast.Call, ctx: Context) -> dict[str, str | None] | None:
    """The parameters that a call leaves to its `*` and `**`, if every instance has one callee."""
    callee = sole_callee(call, ctx)
    if not callee or not isinstance(callee.node, ast.FunctionDef) or callee.node.args.vararg:
        return None
    before = len(call.args) - has_star(call.args)
    given, named = defaults(callee.node), {each.arg for each in call.keywords}
    left = _filled_by_call(callee.node, callee.site)[before:]
    left = [*takewhile(lambda each: each not in named, left)]
    if has_star(call.args[:before]) or not all(is_literal(given[e]) for e in left if e in given):
        return None
    return {
        each: callee.site.source.segment(given[each]) if each in given else None for each in left
    }


def _dropped(
    given: list[tuple[Site, Any]], function: ast.FunctionDef, ctx: Context
) -> list[Intent] | None:
    """Stop passing what is ignored, unless another implementation may be behind the call."""
    named = (isinstance(getattr(call.node, "func", None), ast.Name) for call, _ in given)
    if given and (ctx.at(function).parent is not ctx.source.tree or not all(named)):
        return None
    if not all(is_pure(each) for _, each in given):
        return None
    return [RemoveArgument(call.span, call.at(argument).span) for call, argument in given]


def _filled_by_call(function: ast.FunctionDef, where: Site) -> list[str]:
    """The positional parameters that a call fills."""
    is_method = isinstance(where.at(function).parent, ast.ClassDef) and not is_static(function)
    return positional_names(function)[is_method:]


def _is_in_order(function: ast.FunctionDef, added: dict[str, str | None]) -> bool:
    """Whether no parameter without a default would follow one that has a default."""
    spec, given = function.args, defaults(function)
    optional = [each.arg in given for each in spec.args]
    optional += map(bool, added.values())
    optional += (each.arg in given for each in spec.kwonlyargs)
    return optional == sorted(optional)


def _takes_a_list(ctx: Context) -> bool:
    return isinstance(getattr(ctx.node, "ctx", None), ast.Load) and ignores_kind(ctx)


def _are_all(function: ast.FunctionDef, found: index.Callers, ctx: Context) -> bool:
    """Whether the project can hold no call but those found, be it by a computed name."""
    return not (
        found.escapes
        or any(index.computed_uses(function.name, ctx.source, ctx.project, writes=False))
        or index.has_other_uses(function, ctx.source, found.nodes, ctx.project)
    )


def _is_private(function: ast.FunctionDef, ctx: Context) -> bool:
    """A library's class calls its own private methods, and so those that override them."""
    if classes := hierarchy_of(ctx):
        layer = lineage.library_base(classes.cls, ctx.compiler.table)
        if not classes.is_known or (layer and layer.name != lineage.MODULE.name):
            return False
    return function.name.startswith("_") and not function.name.endswith("__")
