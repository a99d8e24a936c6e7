"""Lambdas, partials and bound methods that are stored as attributes."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script import casting, members
from tslint.infer.script.module_types import ModuleType
from tslint.intents import (
    AddArgument,
    AddDefinition,
    AddMethod,
    DeleteStatement,
    InsertBefore,
    Intent,
    Replace,
    keep,
    ref,
)
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.building import fix, together
from tslint.repairs.classes.assumptions import for_copy
from tslint.repairs.classes.constructors import sole_value
from tslint.repairs.classes.hierarchy import hierarchy_of, in_snake_case
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.fixed import Constant, as_fix, constant_for
from tslint.repairs.registry import repair
from tslint.syntax.nodes import (
    defaults,
    double_quoted,
    is_literal,
    is_plain,
    nodes_in,
    own_attribute,
    signature,
)
from tslint.syntax.outline import outline
from tslint.syntax.places import place_of
from tslint.syntax.scopes import binders_of, call_of, fresh_name, local_scope
from tslint.syntax.sites import Site
from tslint.syntax.source import Source

_Unconvertible = problems.UnconvertibleAttribute


@repair(_Unconvertible)
def name_lambda(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    """A named function can be an attribute. A lambda that needs `self` becomes a method."""
    if not (found := _plain_lambda(ctx.problem.slot.value)):
        return None
    held, node = found
    match _captured(held.site, node):
        case []:
            return _as_functions(ctx, held.site.source)
        case ["self"]:
            return _as_method(ctx, node)
        case captured:
            return _with_defaults(ctx, held, captured)


@repair(problems.UnscriptableHook)
def name_hook(ctx: RepairContext[problems.UnscriptableHook]) -> Fix | None:
    """A hook must say that it takes the tuple of what `forward` does."""
    held, module = ctx.problem.hook.function, ctx.sightings[0].unit
    if not isinstance(held, eager.Function) or not isinstance(node := held.node, ast.Lambda):
        return None
    forward = isinstance(module, ModuleType) and members.forward_overloads(ctx.compiler, module)
    names = [each.arg for each in node.args.args]
    if not forward or _captured(held.site, node) or signature(node) != ", ".join(names):
        return None
    kinds = [types.tuple_of(each.type for each in forward[0].formals), forward[0].result]
    annotations = [spelled(each, held.site, ctx.compiler) for each in kinds]
    typed = (f"{name}: {code}" for name, code in zip(names[1:], annotations, strict=False))
    if not all(annotations[: len(names) - 1]):
        return None
    if not _can_leave(held.site):
        return None
    name = _function_name(held.site, "hook")
    definition = AddDefinition(held.site.span, as_def(held.site, node, name, *names[:1], *typed))
    return fix(f"Make it a function `{name}`", definition, Replace(held.site.span, name))


@repair(_Unconvertible)
def call_function_itself(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    """For a bound method, or one of torch's functions that no attribute can hold.

    Where the attribute may hold something else, a constant says whether it does.
    """
    problem, classes, calls = ctx.problem, hierarchy_of(ctx), _calls(ctx)
    if not classes or not calls:
        return None
    name, stored = problem.name, sole_value(classes, problem.name)
    match problem.slot.value:
        case eager.Bound(function, receiver) if receiver is problem.module_type.instance:
            word, callee = function.name, f"self.{function.name}"
            if not classes.defining(word) or word.startswith("__"):
                return None
            is_sure = own_attribute(stored) == word and not for_copy(classes, name, word)
        case eager.External(dotted) if dotted.startswith("torch.") and "autograd" not in dotted:
            word, callee = dotted.rpartition(".")[2], ref(dotted)
            is_torchs = stored is not None and ctx.dotted(stored).startswith("torch.")
            is_sure = is_torchs and not for_copy(classes, name)
        case _:
            return None
    if is_sure:
        return fix(f"Call `{word}` itself", *(ctx.replace(call.func, callee) for call in calls))
    wanted = f"{name}_is_{word.strip('_').lower()}"
    flag = constant_for(ctx.site, f"self.{name} == {callee}", [wanted], ctx)
    if flag is None:
        return None
    intents = []
    for call in calls:
        given = ctx.keep_all([*call.args, *call.keywords])
        code = f"{callee}({given}) if self.{flag.name} else self.{name}({given})"
        intents.append(ctx.replace(call, code))
    return as_fix([flag], *intents)


@repair(_Unconvertible)
def spread_partial(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    """The function is called itself, with the arguments that were bound to it."""
    name, classes, calls = ctx.problem.name, hierarchy_of(ctx), _calls(ctx)
    if not isinstance(ctx.problem.slot.value, eager.Partial) or not classes or not calls:
        return None
    made = sole_value(classes, name)
    if not isinstance(made, ast.Call) or not ctx.is_call(made, "functools.partial"):
        return None
    callee = place_of(made.args[0]) if is_plain(made) and made.args else None
    scopes = (classes.constructor or ctx.function, ctx.function)
    if not callee or (callee.variable != "self" and any(binders_of(callee[0], s) for s in scopes)):
        return None
    given = ctx.problem.slot.value.arguments
    constants: list[Constant] = []
    intents: list[Intent] = [ctx.replace(call.func, str(callee)) for call in calls]
    for key, value in (*enumerate(made.args[1:]), *((k.arg, k.value) for k in made.keywords)):
        code = double_quoted(value)
        if not is_literal(value):
            bound = f'keywords["{key}"]' if isinstance(key, str) else f"args[{key}]"
            constant = constant_for(ctx.site, f"self.{name}.{bound}", [f"{name}_{key}"], ctx)
            held = given.keywords.get(key) if isinstance(key, str) else given.get(key or 0, "")
            if not constant or not held or not casting.constant_of(ctx.compiler, held):
                return None
            constants.append(constant)
            code = f"self.{constant.name}"
        intents += _passing(ctx, calls, key, code)
    copied = filter(None, (name, own_attribute(made.args[0])))
    assuming = together(for_copy(classes, *copied), *(each.assumption for each in constants))
    whole = as_fix(constants, *intents) or fix("", *intents)
    return replace(whole, message=f"Call `{callee}` itself", assumption=assuming)


def _passing(
    ctx: Context, calls: list[ast.Call], key: int | str | None, code: str
) -> Iterator[Intent]:
    for call in calls:
        if isinstance(key, int):
            yield AddArgument(ctx.span(call), code, index=key)
        elif all(each.arg != key for each in call.keywords):
            yield AddArgument(ctx.span(call), code, key)


def _calls(ctx: Context) -> list[ast.Call]:
    """The plain calls of the attribute, if compiled code does nothing else with it."""
    owner = ctx.site.enclosing(ast.ClassDef)
    own = (s for s in ctx.sighted_sites if own_attribute(s.node))
    calls = (call_of(s.node, s.source) for s in own if s.enclosing(ast.ClassDef) is owner)
    plain = [each for each in calls if each and is_plain(each)]
    return plain if len(plain) == len(ctx.sighted_sites) else []


def _captured(site: Site, node: ast.Lambda) -> list[str]:
    """The variables of the functions around a lambda that it reads."""
    outer = (e for e in nodes_in(node, ast.Name) if local_scope(e, site.source) not in (None, node))
    return list(dict.fromkeys(each.id for each in outer))


def _is_repeated(site: Site) -> bool:
    around = outline(site.source).ancestors(site.node)
    return any(isinstance(e, ast.For | ast.While) or hasattr(e, "generators") for e in around)


def as_def(site: Site, node: ast.Lambda, name: str, *parameters: str) -> str:
    """The `def` that does what a lambda does."""
    header = f"def {name}({', '.join(filter(None, parameters))}):"
    return f"{header}\n    return {keep(site.at(node.body).span)}"


def _plain_lambda(held: eager.Value) -> tuple[eager.Function, ast.Lambda] | None:
    if not isinstance(held, eager.Function) or not isinstance(node := held.node, ast.Lambda):
        return None
    if node.args.vararg or node.args.kwarg or not all(map(is_literal, defaults(node).values())):
        return None
    return held, node


def _can_leave(site: Site) -> bool:
    """Outside a function, what a lambda reads may be a comprehension's variable."""
    return not _is_repeated(site) or site.enclosing(ast.FunctionDef) is not None


def _function_name(site: Site, wanted: str, taken: Collection[str] = ()) -> str:
    owner = site.enclosing(ast.ClassDef)
    prefix = f"_{in_snake_case(owner.name)}" if owner else ""
    return fresh_name(f"{prefix}_{wanted}", site.source.tree, taken)


def _as_functions(ctx: RepairContext[_Unconvertible], home: Source) -> Fix | None:
    """Each instance may hold a lambda of its own. Those that are alike become one function."""
    alike: defaultdict[object, dict[ast.Lambda, Site]] = defaultdict(dict)
    seen = set()
    for problem in (each for each, _ in ctx.sightings if type(each) is _Unconvertible):
        if (found := _plain_lambda(problem.slot.value)) and found[1] not in seen:
            site, node = found[0].site, found[1]
            seen.add(node)
            if site.source is home and _can_leave(site) and not _captured(site, node):
                # Another class may call it with other types.
                key = ast.dump(node), site.enclosing(ast.ClassDef), problem.module_type.cls
                alike[key][node] = site
    names: list[str] = []
    intents: list[Intent] = []
    for group in alike.values():
        node, first = min(group.items(), key=lambda item: item[1].span)
        names.append(name := _function_name(first, ctx.problem.name.strip("_"), names))
        intents.append(AddDefinition(first.span, as_def(first, node, name, signature(node))))
        intents += (Replace(site.span, name) for site in group.values())
    if len(names) > 1:
        return fix("Make each lambda a function", *intents)
    return fix(f"Make it a function `{names[0]}`", *intents) if names else None


def _as_method(ctx: RepairContext[_Unconvertible], node: ast.Lambda) -> Fix | None:
    name, classes = ctx.problem.name, hierarchy_of(ctx)
    if not classes or sole_value(classes, name) is not node:
        return None
    return fix(
        "Make it a method",
        DeleteStatement(ctx.span(ctx.at(node).statement)),
        AddMethod(classes.cls.site.span, as_def(ctx.site, node, name, "self", signature(node))),
        assuming=f"in a deep copy of the module, `{name}` is meant to read the copy",
    )


def _with_defaults(ctx: Context, held: eager.Function, captured: list[str]) -> Fix | None:
    """A local function can be compiled if it takes what it needs as defaults."""
    site, node = held.site, held.node
    scope, statement = site.enclosing(ast.FunctionDef), site.statement
    if not isinstance(node, ast.Lambda) or not scope or node.args.kwonlyargs or _is_repeated(site):
        return None
    parameters = [signature(node)]
    for name in captured:
        # A default is read at once, and a captured variable whenever the function runs.
        binders = binders_of(name, scope)
        is_set = any(isinstance(e, ast.arg) or site.at(e).parent in scope.body for e in binders)
        is_settled = is_set and all(getattr(e, "lineno", 0) < statement.lineno for e in binders)
        kind = (value := held.frame.find(name)) and casting.type_of(ctx.compiler, value)
        annotation = kind and spelled(kind, site, ctx.compiler)
        if not kind or kind.kind in ("List", "Dict") or not annotation or not is_settled:
            return None
        parameters.append(f"{name}: {annotation} = {name}")
    name = fresh_name(ctx.problem.name.strip("_"), scope)
    definition = InsertBefore(site.at(statement).span, as_def(site, node, name, *parameters) + "\n")
    return fix(f"Make it a function `{name}`", definition, Replace(site.span, name))
